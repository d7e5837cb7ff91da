"""What the charts show of made-up results, and where the page draws it."""

import numpy as np
import pytest
import xarray as xr

from equilearn._util.errors import InputError
from equilearn.engine.result import Result
from equilearn.report import svg
from equilearn.report.charts import charts, sweep_charts
from equilearn.report.figures import plot, plot_map
from equilearn.report.page import report_html
from equilearn.report.summary import summarize


def box_result(history, **game):
    """A result whose actions along (round, replicate, coordinate) are given."""
    history = np.array(history, float)
    variables = {
        "action": (("round", "replicate", "coordinate"), history),
        "final_estimate": (("replicate", "coordinate"), history[-1]),
    }
    owner = np.minimum(np.arange(history.shape[2]), 1)
    coords = {"round": 1 + np.arange(len(history)), "owner": ("coordinate", owner)}
    meta = {"status": "done", "rounds": len(history), "seconds": 0.1, "version": "0"}
    return Result(xr.Dataset(variables, coords), meta | {"game": {"kind": "box"} | game})


def test_lines_are_means_with_bands_against_the_equilibrium():
    spread = np.arange(101.0)[None, :, None] + np.zeros((3, 1, 3)) + [0, 1000, 2000]
    result = box_result(spread, equilibrium=[1, [2, 3]], players=["Ann", "Bo"])
    assert summarize(result)["estimate"] == [50, [1050, 2050]]
    ((first, _, last),) = (chart.lines for chart in charts(result))
    assert (first.label, first.mean[0], *first.band[:, 0], first.level) == ("Ann", 50, 10, 90, 1)
    assert (last.label, last.level) == ("Bo, coordinate 1", 3)
    (axes,) = plot(result, "action").axes
    assert [line.get_ydata()[0] for line in axes.lines] == [50, 1, 1050, 2, 2050, 3]


def test_a_long_and_wide_history_is_thinned_and_says_so():
    (chart,) = charts(box_result(np.zeros((5000, 1, 30))))
    assert (len(chart.x), chart.x[0], chart.x[-1]) == (400, 1, 5000)
    assert "first 8 of 30" in chart.title


def test_events_are_marked_as_far_as_the_run_went():
    events = [
        {"label": "toll", "first": 6, "last": None},
        {"label": "late", "first": 50, "last": 60},
    ]
    result = box_result(np.zeros((11, 1, 1)), events=events)
    middle = (svg.LEFT + svg.RIGHT) / 2
    assert svg.draw(charts(result)[0])["events"] == [("toll from round 6", middle, svg.RIGHT)]
    assert [(p.get_x(), p.get_width()) for p in plot(result).axes[0].patches] == [(6, 5)]


@pytest.mark.parametrize("values", [[0], [0, 0], [1, np.nan], [np.inf, 2], [1e-200, 1e200]])
def test_flat_or_broken_histories_stay_inside_the_frame(values):
    (line,) = svg.draw(charts(box_result(np.reshape(values, (-1, 1, 1))))[0])["lines"]
    x, y = np.array([point.split(",") for point in line["points"].split()], float).T
    assert len(x) == np.isfinite(values).sum()
    assert ((x >= svg.LEFT) & (x <= svg.RIGHT) & (y >= svg.TOP) & (y <= svg.BOTTOM)).all()


@pytest.mark.parametrize(
    ("ends", "log", "ticks"),
    [
        ([0, 1], False, "0 0.2 0.4 0.6 0.8 1"),
        ([1e6, 3e6], False, "1M 1.5M 2M 2.5M 3M"),
        ([1e-9, 1], True, "10⁻⁸ 10⁻⁶ 10⁻⁴ 0.01 1"),
        ([1, 60], True, "1 2 5 10 20 50"),
    ],
)
def test_ticks_are_round_numbers(ends, log, ticks):
    axis = svg.Axis(np.array(ends, float), log, 0, 100, 0)
    assert [label for _, label in axis.ticks()] == ticks.split()


def test_a_user_game_is_reported_by_what_it_holds_and_not_by_its_kind():
    page = report_html(box_result([[[1]], [[2]]], kind="roads"))
    assert "estimates are 2" in page and "<canvas" not in page


def test_a_map_needs_links():
    with pytest.raises(InputError, match="on roads"):
        plot_map(box_result([[[1]]]))


def test_a_sweep_over_names_is_charted_by_dots_above_the_names():
    names = ["hedge", "a rule with a very long name"]
    gap = ("rule", "replicate"), [[1.0, 3.0], [10.0, 30.0]]
    result = Result(xr.Dataset({"gap": gap}, {"rule": names}), {"vary": {"rule": names}})
    (chart,) = sweep_charts(result)
    assert chart.lines[0].mean.tolist() == [2, 20] and chart.dots
    assert svg.draw(chart)["x_ticks"] == [(svg.LEFT, "hedge"), (svg.RIGHT, "a rule with a…")]
