"""The files of a curve of cut-through: its summary, its table, its plot and its page."""

import json
from collections.abc import Sequence
from pathlib import Path

from equilearn._util.files import PathLike
from equilearn.io.export.tables import write_csv
from equilearn.report.cut_through import curve_html, summarize_curve
from equilearn.roads.studies.app_shares import CutThroughCurve
from equilearn.scenarios.outputs.folder import SUMMARY, replacing_run

_TABLE, _PLOT, _PAGE = "curve.csv", "curve.png", "report.html"
FILES = SUMMARY, _TABLE, _PLOT, _PAGE
#: Dots per inch, which are enough for print.
_RESOLUTION = 150


def write_curve(curve: CutThroughCurve, folder: PathLike, inputs: Sequence[Path]) -> None:
    """Write all the files or none, in place of the folder's earlier run."""
    import matplotlib.pyplot as plt

    from equilearn.report.figures import plot

    summary = summarize_curve(curve) | {"files": FILES}
    with replacing_run(folder, inputs) as draft:
        write_csv(curve.table, draft / _TABLE)
        figure = plot(curve)
        figure.savefig(draft / _PLOT, dpi=_RESOLUTION)
        plt.close(figure)
        (draft / _PAGE).write_text(curve_html(curve), encoding="utf-8")
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
