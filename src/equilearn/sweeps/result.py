"""The result of a sweep: its dataset, its table of cells, and its files."""

import itertools
import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.files import PathLike
from equilearn.engine.play import installed_version
from equilearn.engine.result import Result
from equilearn.io.export.tables import write_csv
from equilearn.report.summary import FORMAT_VERSION, as_json_values
from equilearn.report.sweep_page import sweep_html
from equilearn.scenarios.outputs.folder import SUMMARY, replacing_run
from equilearn.scenarios.scenario import Scenario
from equilearn.sweeps.grid import Cell, Grid, labels
from equilearn.sweeps.outcomes import gather

FILES = SUMMARY, "result.nc", "table.csv", "report.html"


@checked
class Sweep(Result):
    """The outcomes of all cells of a sweep, as `sweep` returns them.

    `Sweep.load` reads one back from the file result.nc.

    Attributes:
        data: A dataset with a dimension for each varied key. Each recorded variable holds the last
            round of every replicate, and `NAME_by_round` holds its mean over the replicates at the
            recorded rounds. What a cell lacks is NaN.
        meta: The `status` ("done", or "partial" if a cell failed), the values in `vary`, the
            counts `played`, `reused` and `failed`, and a row for each cell in `cells`. `seconds`
            is the sum over the cells, and `elapsed` is the wall time.
    """

    @property
    def table(self) -> pd.DataFrame:
        """A row for each cell, with its values, its status, its verdict and its measures."""
        table, vary = pd.DataFrame(self.meta["cells"]), self.meta["vary"]
        # The missing values of failed cells must not turn whole numbers into floats.
        whole = "rounds", "replicates", "peak_round", "rounds_to_recover"
        table = table.astype({n: "Int64" for n in whole if n in table and n not in vary})
        idle = [n for n in ("dropped", "revenue") if n in table and not table[n].any()]
        table = table.drop(columns=idle)
        if "seed" not in map(str.lower, vary):
            table["seed"] = self.meta["scenario"]["keys"]["seed"]
        last = [name for name in ("seed", "seconds", "error") if name not in vary]
        first = [name for name in table if name not in last]
        return table[first + [name for name in last if name in table]]

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The values and the `error` of each cell that failed."""
        return [row for row in self.meta["cells"] if row["status"] == "failed"]

    def summary(self) -> dict[str, Any]:
        """Return `meta` without the scenario, as `equilearn sweep --json` prints it."""
        return {"format": FORMAT_VERSION} | {k: v for k, v in self.meta.items() if k != "scenario"}

    def write(self, folder: PathLike) -> None:
        """Write summary.json, result.nc, table.csv and report.html: all of them or none.

        Args:
            folder: Where to write them. The files of an earlier run there are replaced.
        """
        table, summary = self.table, json.dumps(self.summary() | {"files": FILES}, indent=2)
        with replacing_run(folder) as draft:
            self.save(draft / "result.nc")
            write_csv(table, draft / "table.csv")
            page = sweep_html(self, table)
            (draft / "report.html").write_text(page, encoding="utf-8", errors="replace")
            (draft / SUMMARY).write_text(summary + "\n", encoding="utf-8")


def assemble(
    scenario: Scenario, grid: Grid, cells: Sequence[Cell], reused: int, seconds: float
) -> Sweep:
    """Build the result from the finished cells, `reused` of which were loaded from the store."""
    # netCDF reads a slash in a name as a group.
    axes = {key.replace("/", "_"): labels(values) for key, values in grid.items()}
    rows = []
    for cell, values in zip(cells, itertools.product(*axes.values()), strict=True):
        varied = dict(zip(axes, values, strict=True))
        if cell.outcome:
            rows.append(varied | {"status": "done"} | cell.outcome.numbers | varied)
        else:
            rows.append(varied | {"status": "failed", "error": str(cell.error)})
    failed = sum(cell.outcome is None for cell in cells)
    meta = {
        "status": "partial" if failed else "done",
        "seconds": sum(cell.outcome.numbers["seconds"] for cell in cells if cell.outcome),
        "elapsed": seconds,
        "version": installed_version(),
        "game": {"kind": scenario.kind} | _common_units(cells),
        "vary": axes,
        "played": len(cells) - failed - reused,
        "reused": reused,
        "failed": failed,
        "cells": rows,
        "scenario": scenario.describe(),
    }
    return Sweep(gather([cell.outcome for cell in cells], axes), as_json_values(meta))


def _common_units(cells: Sequence[Cell]) -> dict[str, str]:
    """Return the units of time and length on which the networks of all finished cells agree."""
    stated = [set(cell.outcome.units.items()) for cell in cells if cell.outcome]
    return dict(sorted(set.intersection(*stated))) if stated else {}
