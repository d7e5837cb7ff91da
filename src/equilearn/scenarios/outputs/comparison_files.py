"""The files that a comparison writes: its summary, its tables, both solutions and its page."""

import json
from collections.abc import Sequence
from pathlib import Path

from equilearn._util.files import PathLike
from equilearn.io.export.tables import write_csv
from equilearn.report.comparison import summarize_comparison
from equilearn.report.page import write_report
from equilearn.roads.studies.comparison import Comparison
from equilearn.scenarios.outputs.folder import SUMMARY, replacing_run

_TABLES = "links", "by_type", "by_class", "by_zone"
_SIDES, _PAGE = ("base", "scheme"), "report.html"
FILES = SUMMARY, _PAGE, *(f"{name}.csv" for name in _TABLES), *(f"{side}.nc" for side in _SIDES)


def write_comparison(comparison: Comparison, folder: PathLike, inputs: Sequence[Path] = ()) -> None:
    """Write all the files or none, in place of the folder's earlier run and never of `inputs`."""
    summary = summarize_comparison(comparison) | {"files": FILES}
    with replacing_run(folder, inputs) as draft:
        for name in _TABLES:
            write_csv(getattr(comparison, name), draft / f"{name}.csv")
        for side in _SIDES:
            getattr(comparison, side).save(draft / f"{side}.nc")
        write_report(comparison, draft / _PAGE)
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
