"""Counts on links, and the statistics of a fit to them."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from town import TRIPS, town

import equilearn as el


def covered(network, **named):
    on = el.Counts([1], **{name: [one] for name, one in named.items()}).on(network)
    return on.label[0], network.labels[on.matrix.toarray()[0] == 1].tolist()


def test_a_count_covers_both_directions_one_direction_or_all_parallel_links():
    network, corridor = town().network, el.EXAMPLES["corridor"]().network
    assert covered(network, link="high") == ("high", ["high:ab", "high:ba"])
    assert covered(network, link="high:ba") == ("high:ba", ["high:ba"])
    assert covered(network, link="high", from_node="b", to_node="a") == ("high:ba", ["high:ba"])
    assert covered(corridor, from_node="1", to_node=2) == ("1 to 2", [1, 2])


@pytest.mark.parametrize(
    ("count", "named", "message"),
    [
        ([1, 1, 1], {"link": ["up", "x", "y"]}, r"count\[1\]: .* no link with the id x"),
        ([1], {"link": ["up:ba"]}, "one way only"),
        ([1], {"from_node": ["c"], "to_node": ["a"]}, "no link leads from node c to node a"),
        ([1], {"link": ["up"], "from_node": ["a"], "to_node": ["b"]}, "link up does not lead"),
        ([1, -2], {"link": ["up", "up"]}, r"count\[1\]: the count -2"),
        ([math.inf], {"link": ["up"]}, "the count inf"),
        ([1, math.nan], {"link": ["up", "up"]}, "NaN at position 1"),
        ([], {"link": []}, "at least one count"),
        ([1, 2], {"link": ["up"]}, "same length"),
        ([1], {"from_node": ["a"]}, "both from_node and to_node"),
    ],
)
def test_bad_counts_are_refused_by_their_row(count, named, message):
    with pytest.raises(el.InputError, match=message):
        el.Counts(count, **named).on(town().network)


def test_the_statistics_are_those_of_their_definitions():
    flow, count = np.array([150.0, 0, 1000, 0, 75]), np.array([50.0, 0, 1000, 18, 125])
    fit = el.CountFit(flow, count)
    assert fit.table()["geh"].tolist() == approx([10, 0, 0, 6, 5])
    assert fit.summary() == approx(
        {
            "counts": 5,
            "percent_rmse": 100 * math.sqrt((100**2 + 18**2 + 50**2) / 5) / (1193 / 5),
            "geh_under_5": 2 / 5,
            "geh_under_10": 4 / 5,
            "total_flow": 1225,
            "total_count": 1193,
            "flow_over_count": 1225 / 1193,
            "r_squared": stats.pearsonr(flow, count).statistic ** 2,
            "slope": np.linalg.lstsq(count[:, None], flow)[0][0],
        }
    )
    undefined = {name for name, value in el.CountFit([3], [0]).summary().items() if value is None}
    assert undefined == {"percent_rmse", "flow_over_count", "r_squared", "slope"}


def test_a_screenline_takes_a_link_once_at_its_mean_count():
    lines = ["river", "river", "river", None]
    fit = el.CountFit([100, 100, 50, 9], [20, 40, 20, 9], label=[1, 1, 2, 3], screenline=lines)
    assert len(fit.table()) == 4
    assert fit.screenlines().to_numpy().tolist() == [["river", 2, 150, 50, 100, 10, 3]]


def test_flows_are_vehicles_without_the_preload_in_a_solution_and_a_run():
    roads = town(preload=[0, 300, 0, 0, 0])
    cars = roads.classes[0]
    lorries = el.Traffic(el.Demand(["home"], ["b"], [100]), name="lorries", car_equivalents=3)
    roads = roads.changed(demand=[cars, lorries])
    counts = el.Counts([2000, 0], link=["high", "up"])
    solution = el.solve(roads)
    for result in solution, el.play(el.RoutingGame(roads, start=solution), el.Hedge(), 3):
        fit = el.count_fit(result, counts)
        assert fit.flow == approx([TRIPS + 100, 0])
        assert "preload on the links of 1 count" in fit.notes[-1]
