"""Delivers the result of a run or a solve: to the terminal, and to the files that flags ask for."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
import typer

from equilearn._util.errors import InputError
from equilearn.cli.exit_status import INTERRUPTED
from equilearn.cli.flags import CountFlags, RunOutputFlags
from equilearn.cli.loading import named_counts
from equilearn.cli.printing import compile_notice, print_json
from equilearn.engine.result import Result
from equilearn.report.counts.words import counts_in_words
from equilearn.report.signals import signals_in_words
from equilearn.report.summary import summarize
from equilearn.report.words import what_happened, what_looks_wrong, what_was_read
from equilearn.report.worth import worth_in_words
from equilearn.scenarios.inputs import input_files
from equilearn.scenarios.outputs import choice_logs, run_files
from equilearn.scenarios.outputs.folder import check_folder
from equilearn.scenarios.scenario import Scenario

if TYPE_CHECKING:
    from equilearn.roads.learning.game import RoutingGame
    from equilearn.roads.model.network import Network

_OWN_COORDINATES = (
    "The network states no reference system, so links.geojson keeps its coordinates. If they are "
    "not longitude and latitude, give --crs, such as EPSG:2263, to have them converted."
)


class Delivery:
    """The outputs of one scenario. Check them before the run, and deliver them after it.

    No output may replace a file that the scenario reads, nor the counts, nor `start`, the warm
    start of a solve.
    """

    def __init__(
        self,
        flags: RunOutputFlags,
        scenario: Scenario,
        counts: CountFlags,
        start: Path | None = None,
    ) -> None:
        self._flags, self._on_roads = flags, scenario.on_roads
        self._counts = named_counts(counts, scenario)
        self._inputs: list[Path] = []
        if flags.out is not None:
            self._inputs = [*input_files(scenario), *filter(None, [start, counts.counts])]

    def check_files(self, extra_names: Sequence[str] = ()) -> None:
        """Refuse now any file that could not be written after the run."""
        flags = self._flags
        names = [
            *run_files.file_names(self._on_roads, flags.geojson, flags.tntp, flags.gpkg),
            *extra_names,
        ]
        of_links = flags.geojson or flags.gpkg or flags.tntp
        if of_links and not self._on_roads:
            raise InputError("--geojson, --gpkg and --tntp are for games on roads.")
        if flags.out is not None:
            of_counts = run_files.count_file_names(self._counts) if self._counts else []
            check_folder(flags.out, names + of_counts, self._inputs)
        elif of_links or extra_names:
            raise InputError(f"{names[-1]} needs a folder to go to. Add --out DIR.")

    def check_map(self, network: "Network") -> None:
        """Refuse now counts that do not fit this network, and files that could not be written."""
        flags = self._flags
        if self._counts:
            self._counts.on(network)
        if flags.out is not None:
            needed = {run_files.TURN_FLOWS: network.has_turns, run_files.GREENS: network.signals}
            self.check_files([name for name in needed if needed[name]])
        if flags.geojson or flags.gpkg:
            known = np.zeros((0, 2)), network.xy, network.shapes and network.shapes.points
            points = np.vstack([part for part in known if part is not None])
            run_files.check_gis_files(points, network.crs, flags.geojson, flags.gpkg)
            if flags.geojson and network.crs is None:
                print(_OWN_COORDINATES, file=sys.stderr)

    def deliver(self, result: Result, extra_writers: run_files.Writers | None = None) -> None:
        """Print the summary, and write the files if there is a folder for them."""
        flags, summary = self._flags, summarize(result, counts=self._counts)
        if not flags.as_json:
            print(
                *what_was_read(summary),
                *what_happened(summary),
                *signals_in_words(result),
                *counts_in_words(summary.get("counts")),
                *worth_in_words(summary.get("worth")),
                *what_looks_wrong(summary),
                sep="\n",
            )
            seed = f", with seed {summary['seed']}" if "seed" in summary else ""
            print(f"It took {summary['seconds']:.3g} s{seed}.")
        if flags.out is not None:
            folder = run_files.write_outputs(
                result,
                flags.out,
                geojson=flags.geojson,
                gpkg=flags.gpkg,
                tntp=flags.tntp,
                counts=self._counts,
                more=extra_writers,
                inputs=self._inputs,
            )
            if not flags.as_json:
                print(f"Open {folder / 'report.html'} for the report.")
            elif folder != flags.out:
                print(f"The interrupted run is in {folder}.", file=sys.stderr)
        if flags.as_json:
            print_json(summary)


def play_and_deliver(
    scenario: Scenario,
    flags: RunOutputFlags,
    counts: CountFlags,
    threads: int | None,
    log: bool = False,
) -> None:
    """Play a scenario and deliver its result. With `log`, also write the log of its choices."""
    delivery = Delivery(flags, scenario, counts)
    delivery.check_files([choice_logs.FILE_NAME] if log else [])
    with compile_notice():
        setup = scenario.build()
        if scenario.on_roads:
            delivery.check_map(cast("RoutingGame", setup.game).roads.network)
        if log:
            scenario = choice_logs.recording(scenario, setup)
        result = scenario.run(setup, threads=threads)
        delivery.deliver(result, choice_logs.writers(result, setup) if log else None)
    if result.status == "interrupted":
        raise typer.Exit(INTERRUPTED)
