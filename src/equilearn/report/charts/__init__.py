"""Decides what to plot, apart from how it is drawn.

`model.py` defines a chart. `of_run.py` makes the charts of a run or a solve, `of_signals.py`
those of its signals, `of_sweep.py` those of a sweep, and `of_seeker.py` those of a live seeker.
"""

from equilearn.report.charts.model import BAND, COLOURS, Chart, Line
from equilearn.report.charts.of_run import charts
from equilearn.report.charts.of_sweep import sweep_charts

__all__ = ["BAND", "COLOURS", "Chart", "Line", "charts", "sweep_charts"]
