"""Draws the report's charts and map as Matplotlib figures."""

import math
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads, RunOrSolution
from equilearn.live.seeker import Seeker
from equilearn.report.charts import COLOURS, Chart, charts
from equilearn.report.charts.model import Marks
from equilearn.report.charts.of_seeker import seeker_charts
from equilearn.report.charts.of_signals import signal_charts
from equilearn.report.counts.figures import count_chart, count_pins
from equilearn.report.cut_through import curve_charts
from equilearn.report.maps.figure import draw_map
from equilearn.report.maps.frames import known_rounds, peak_round
from equilearn.report.maps.layout import layout_of
from equilearn.report.maps.scene import scene_of, scene_of_comparison
from equilearn.report.maps.views import views_of
from equilearn.roads.model.counts import Counts
from equilearn.roads.results.count_fit import CountFit, count_fit, counted_links
from equilearn.roads.studies.app_shares import CutThroughCurve
from equilearn.roads.studies.comparison import Comparison

#: The size of one chart, in inches.
_CHART_WIDTH, _CHART_HEIGHT = 4.8, 3.4
#: More charts than the first number are drawn smaller by the factor, in the last number of columns.
_MANY_CHARTS, _SMALLER, _MANY_COLUMNS = 12, 0.65, 6


@checked
def plot(result: RunOrSolution | Seeker | CutThroughCurve | CountFit, *names: str) -> Figure:
    """Plot the charts of a result's report side by side.

    Each line is a mean over the replicates, with a band from their 10th to their 90th percentile.
    A dashed line marks the equilibrium where it is known, and the rounds of events are shaded.

    A `Seeker` has a chart for each of its first 60 knobs, with the actions, the estimate and its
    interval. Its last chart, "payoff", has the readings, and crosses where they failed.

    Args:
        result: A result of `play` or `solve`, a `Seeker`, a `CutThroughCurve`, or a `CountFit`,
            which has a scatter plot.
        *names: The variables to plot, such as "relative_gap" or "estimate", or a seeker's knobs.
            By default, all that the report shows.

    Returns:
        A Matplotlib figure with one axes for each chart.
    """
    if isinstance(result, CutThroughCurve):
        every = curve_charts(result)
    elif isinstance(result, CountFit):
        every = [count_chart({"a count": result})]
    elif isinstance(result, Seeker):
        every = seeker_charts(result, names)
    else:
        every = charts(result) + signal_charts(result)
    known = {chart.name: chart for chart in every}
    if not known or set(names) - set(known):
        raise InputError(f"This result has the charts {list(known)}; names asks for {list(names)}.")
    chosen = [known[name] for name in names or known]
    columns = 2 if len(chosen) == 4 else min(len(chosen), 3)
    columns, scale = (_MANY_COLUMNS, _SMALLER) if len(chosen) > _MANY_CHARTS else (columns, 1)
    rows = math.ceil(len(chosen) / columns)
    size = scale * _CHART_WIDTH * columns, scale * _CHART_HEIGHT * rows
    figure = plt.figure(figsize=size, layout="constrained")
    for index, chart in enumerate(chosen, 1):
        # The knobs of a seeker all have the same legend, which the first of them shows.
        is_repeat = isinstance(result, Seeker) and index > 1 and chart.lines and chosen[0].lines
        _draw_chart(figure.add_subplot(rows, columns, index), chart, with_legend=not is_repeat)
    return figure


def _draw_chart(axes: Axes, chart: Chart, with_legend: bool) -> None:
    legend: dict[str, Artist] = {}
    marker = "o" if len(chart.x) == 1 or chart.dots else ""
    for line, colour in zip(chart.lines, COLOURS, strict=False):
        (legend[line.label],) = axes.plot(chart.x, line.mean, color=colour, marker=marker)
        if line.band is not None:
            axes.fill_between(chart.x, line.band[0], line.band[1], color=colour, alpha=0.16, lw=0)
        if line.level is not None:
            axes.axhline(line.level, color=colour, linestyle="--", linewidth=1)
    for marks in chart.marks:
        legend[marks.label] = _draw_marks(axes, marks)
    if chart.lines and chart.lines[0].level is not None:
        legend["equilibrium"] = Line2D([], [], color="grey", linestyle="--", linewidth=1)
    for label, first, last in chart.events:
        legend[label] = axes.axvspan(first, last, color="#f2c14e", alpha=0.22)
    axes.set_title(chart.title, parse_math=False)
    axes.set_xlabel(chart.x_label)
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    legend.pop("", None)
    if legend and with_legend:
        for text in axes.legend(legend.values(), legend.keys(), fontsize="small").get_texts():
            text.set_parse_math(False)  # a user's names may hold dollar signs


def _draw_marks(axes: Axes, marks: Marks) -> Artist:
    style: dict[str, Any] = {"color": marks.colour, "linestyle": "", "markersize": 4, "zorder": 1.5}
    style["marker"] = "x" if marks.crosses else "."
    if marks.y is not None:
        return axes.plot(marks.x, marks.y, **style)[0]
    foot = axes.get_xaxis_transform()
    return axes.plot(marks.x, np.zeros(len(marks.x)), transform=foot, clip_on=False, **style)[0]


@checked
def plot_map(
    result: Comparison | OnRoads,
    view: Literal["flow", "volume_over_capacity", "change"] | None = None,
    *,
    round: int | Literal["peak"] | None = None,
    counts: Counts | None = None,
) -> Figure:
    """Draw a map of the traffic, with street names, a scale and keys, as the report does.

    Signals are marked, and so are closed, changed and misreported links. Centroid connectors are
    left out. The numbers are means over the replicates. A network without coordinates is drawn as
    a schematic if it has at most 300 nodes, and is refused otherwise.

    Args:
        result: A result of `play` or `solve` on a road network, or of `compare`.
        view: In "flow", the default, a link's width shows its flow, and its colour its travel time
            over its free-flow time. "volume_over_capacity" colours by that instead. "change" shows
            how the flow differs from that of the base or the undisturbed run, and is the default
            for a comparison.
        round: Which recorded round of a run to draw, or "peak" for the worst. By default, the last.
        counts: Traffic counts. The map then colours the counted links by their GEH, so it takes
            no `view` and no `round`.

    Returns:
        A Matplotlib figure.
    """
    pins = []
    if counts is not None:
        if isinstance(result, Comparison) or view or round:
            raise InputError("counts are for a run or a solve, without a view or a round.")
        pins = [count_pins(count_fit(result, counts), counted_links(result, counts).matrix)]
    if isinstance(result, Comparison):
        _chosen_round(result.scheme, round)  # which refuses any
        scene, view = scene_of_comparison(result), view or "change"
    else:
        scene = scene_of(result, _chosen_round(result, round), pins)
    views = views_of(scene)
    if view == "change" and view not in views:
        raise InputError(
            'The view "change" needs a comparison, or a result of play_disturbed or of a '
            "scenario with events."
        )
    if view == "change" and np.isnan(np.asarray(scene.change)).any():
        raise InputError("This result holds the undisturbed flows of its last round only.")
    if (layout := layout_of(scene)) is None:
        raise InputError("A map needs a result on roads, with coordinates for the nodes.")
    return draw_map(scene, layout, views[pins[0].view if pins else view or "flow"])


def _chosen_round(result: Result, wanted: int | str | None) -> list[int]:
    """Return the round to draw in a list, which is empty for a solution."""
    known = known_rounds(result)
    if wanted is None:
        return known[-1:]
    if not known:
        raise InputError("round is for a result of play, and this one has no rounds.")
    if isinstance(wanted, str):
        return [peak_round(result) or known[-1]]
    if wanted not in known:
        nearest = min(known, key=lambda t: abs(t - wanted))
        raise InputError(
            f"The flows of round {wanted:,} were not recorded. The nearest that were are those of "
            f"round {nearest:,}. Choose the rounds to keep with Record."
        )
    return [wanted]
