"""The files that `equilearn tune` writes to its folder of results: a summary and a report."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from equilearn._util.errors import InputError
from equilearn._util.files import real_path
from equilearn.scenarios.outputs.folder import SUMMARY, check_folder, replacing_run

if TYPE_CHECKING:
    from equilearn.live.seeker import Seeker

_REPORT = "report.html"
_FILES = SUMMARY, _REPORT


def check_tuning_folder(folder: Path, state: Path) -> None:
    """Refuse, before the first round, a folder that could not take the files after the last."""
    if real_path(state) in {real_path(path) for path in (folder, *map(folder.joinpath, _FILES))}:
        raise InputError(f"The results would take the place of {state}. Name another --out.")
    check_folder(folder, _FILES, [state])


def write_tuning(seeker: "Seeker", outcome: dict[str, Any], folder: Path, state: Path) -> Path:
    """Write both files or neither, in place of the folder's earlier run. Return the report."""
    # The report's libraries are slow to import, and the first round must not wait for them.
    from equilearn.report.seeker_page import seeker_html
    from equilearn.report.summary import FORMAT_VERSION

    game = {"kind": "live", "settings": seeker.settings}
    summary = {"format": FORMAT_VERSION, **outcome, "game": game, "files": _FILES}
    page = seeker_html(seeker, outcome["message"])
    with replacing_run(folder, [state]) as draft:
        (draft / _REPORT).write_text(page, encoding="utf-8", errors="replace")
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    return folder / _REPORT
