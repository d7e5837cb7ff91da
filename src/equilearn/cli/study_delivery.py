"""Delivers a calibration, a plan of tolls or an attack: to the terminal, and to a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

import typer

from equilearn.cli.exit_status import INTERRUPTED
from equilearn.cli.flags import OutputFlags
from equilearn.cli.printing import print_json
from equilearn.report.studies.brief import Brief, brief_in_words
from equilearn.scenarios.inputs import input_files
from equilearn.scenarios.outputs.folder import check_folder
from equilearn.scenarios.outputs.run_files import Writers, folder_for_interrupted
from equilearn.scenarios.outputs.study_files import PAGE, REPLAY, write_study
from equilearn.scenarios.scenario import Scenario


class StudyDelivery:
    """The outputs of one study. A folder that could not take the files `names` is refused at once.

    No output may replace a file that the scenario reads, nor one of the further `inputs`.
    """

    def __init__(
        self,
        flags: OutputFlags,
        scenario: Scenario,
        names: Sequence[str],
        inputs: Sequence[Path] = (),
    ) -> None:
        self._flags, self._names, self._inputs = flags, list(names), list(inputs)
        if flags.out is not None:
            self._inputs += input_files(scenario)
            check_folder(flags.out, names, self._inputs)

    def deliver(self, brief: Brief, writers: Callable[[Path], Writers]) -> None:
        """Print the findings, and write the files that `writers` gives for their folder."""
        folder, as_json = self._flags.out, self._flags.as_json
        interrupted = brief.summary["status"] == "interrupted"
        if not as_json:
            print(*brief_in_words(brief), sep="\n")
        if folder is not None:
            if interrupted:
                folder = folder_for_interrupted(folder, self._names, self._inputs)
            write_study(brief, writers(folder), folder, self._inputs)
            if not as_json:
                print(f"Open {folder / PAGE} for the report.")
                print(f"The whole model with this answer is the scenario {folder / REPLAY}.")
        if as_json:
            print_json(dict(brief.summary))
        if interrupted:
            raise typer.Exit(INTERRUPTED)
