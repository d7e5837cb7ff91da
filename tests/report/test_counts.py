"""The scatter plot and the map of a fit to counts."""

import numpy as np
import pytest
from pytest import approx
from town import TRIPS, town

import equilearn as el
from equilearn.report.counts.figures import count_chart, count_pins
from equilearn.roads.results.count_fit import geh


def test_the_band_of_the_scatter_plot_ends_where_geh_is_5():
    chart = count_chart({"": el.CountFit([900, 10], [1000, 20])})
    assert (chart.marks[0].x.tolist(), chart.marks[0].y.tolist()) == ([1000, 20], [900, 10])
    for edge in chart.lines[0].band:
        inside = (edge > 0) & (edge < chart.x[-1])
        assert inside.sum() > 20 and geh(edge, chart.x)[inside] == approx(5)


def test_pins_grade_every_counted_link_by_the_size_and_the_sign_of_its_error():
    counts = el.Counts([0, 18, 200, TRIPS, 2000], link=["up", "down", "high:ba", "high", "in"])
    flow = np.array([0, 0, 0, TRIPS, TRIPS])
    pins = count_pins(el.CountFit(flow, counts.count), counts.on(town().network).matrix)
    assert pins.link.tolist() == [3, 4, 2, 1, 2, 0]
    good, labels = "GEH under 5", [pins.kinds[kind].label for kind in pins.kind]
    assert labels == [good, "flow low", "very low", good, good, "flow high"]


@pytest.mark.slow
def test_matplotlib_draws_the_counts_and_refuses_them_beside_another_view():
    solution, counts = el.solve(town()), el.Counts([100, 0], link=["high:ab", "up"])
    dots = el.plot_map(solution, counts=counts).axes[0].lines
    assert [dot.get_label() for dot in dots if len(dot.get_xdata()) == 1] == [
        "GEH under 5",
        "very high",
    ]
    with pytest.raises(el.InputError, match="without a view"):
        el.plot_map(solution, "flow", counts=counts)
