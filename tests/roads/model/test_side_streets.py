"""Drivers who follow signs choose by perceived costs, and pay the true ones."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from road_checks import bpr_time, cheapest_costs, two_links

import equilearn as el


def bypass(**options):
    """30 trips choose between a main road of 10 + x and a street of 10 + y."""
    return two_links([10, 1], [10, 1], 30, link_type=["main", "Street"], length=1, **options)


def mix(app, **more):
    return [el.Group("signs", 1 - app, avoid={"street": 2}, **more), el.Group("app", app)]


# Sign followers take the street while x - y > 20, and app users while x > y.
@pytest.mark.parametrize(("app", "street"), [(0, 5), (0.1, 5), (0.3, 9), (0.5, 15), (1, 15)])
def test_solver_and_learners_reach_the_closed_form(app, street):
    roads = bypass()
    game = el.RoutingGame(roads, groups=mix(app), daily=True)
    times = np.array([40 - street, 10 + street])
    total = times @ [30 - street, street]
    solution, run = el.solve(roads, 1e-12, groups=mix(app)), el.play(game, el.Hedge(0.05), 4000)
    for result in solution, run:
        links, groups = el.link_table(result), el.group_table(result)
        assert_allclose(links["flow"], [30 - street, street], atol=0.02)
        assert_allclose(links["cost"], links["time"])
        assert_allclose(groups["cost"], groups["time"])
        assert (groups["cost"] * groups["trips"]).sum() == pytest.approx(total, rel=1e-4)
        assert el.summarize(result)["relative_gap"] < 1e-5
        skims = el.skim_table(result)
        assert_allclose(skims["cost"], skims["time"])
    assert_allclose(run.data["daily_cost"], run.data["daily_travel_time"], atol=1e-9)
    assert solution.meta["total_cost"] == pytest.approx(total)
    assert_allclose(solution.skims()["cheapest"], times.min())


def test_what_is_perceived_is_neither_paid_nor_revenue():
    # With a toll worth 4 on the street, 10 + x = 10 + y + 20 + 4 gives y = 3.
    solution = el.solve(bypass(toll=[0, 2]), 1e-12, groups=mix(0, toll_factor=2))
    signs = el.group_table(solution).iloc[0]
    assert solution.meta["revenue"] == pytest.approx(3 * 2)
    assert signs["time"] == pytest.approx((27 * 37 + 3 * 13) / 30)
    assert signs["cost"] == pytest.approx((27 * 37 + 3 * 17) / 30)
    assert signs["believed_cost"] == pytest.approx(37)


def test_skims_follow_the_routes_that_each_group_chooses_at_their_true_cost():
    roads = bypass().split(mix(0.3))
    run = el.play(el.RoutingGame(bypass(), groups=mix(0.3)), el.Hedge(0.05), 2000)
    for own, result in (roads, el.solve(roads, 1e-12)), (bypass(), run):
        skims = el.skim_matrices(own, result).sel(origin=1, destination=2)
        costs = el.skim_matrix(own, result).sel(origin=1, destination=2)
        assert_allclose([skims["time"], skims["cost"], costs], [[31, 19]] * 3, rtol=1e-6)


def test_the_system_optimum_goes_by_true_costs():
    roads = bypass().split(mix(0))
    assert_allclose(el.solve(roads, objective="system").data["flow"], 15)
    assert el.price_of_anarchy(roads) == pytest.approx((25 * 35 + 5 * 15) / (30 * 25))


@pytest.mark.parametrize("seed", range(4))
def test_on_a_seeded_city_no_group_perceives_a_cheaper_route(seed):
    rng, city = np.random.default_rng(seed), el.EXAMPLES["city"](12, seed)
    network, cars = city.network, replace(city.classes[0], name="car")
    trucks = replace(cars, name="truck", car_equivalents=2, avoid={"street": 5, "arterial": 0.5})
    street, app = rng.uniform(0.5, 3), rng.uniform(0.2, 0.8)
    groups = el.Group("signs", 1 - app, avoid={"STREET": street}), el.Group("app", app)
    solution = el.solve(city.changed(demand=[cars, trucks]), 1e-10, groups=groups)
    time, pairs = bpr_time(network.delay, solution.data["flow"].values), city.pairs
    multiples = [(street, 0), (street, 0.5), (0, 0), (5, 0.5)]
    shares = [1 - app, 1 - app, app, app]
    for flow, own, share in zip(solution.data["class_flow"].values, multiples, shares, strict=True):
        by_link = np.select([network.link_type == kind for kind in ("street", "arterial")], own)
        seen = time + by_link * network.delay.free_time
        least = np.array([cheapest_costs(network, seen, z) for z in range(len(network.zones))])
        best = share * pairs.trips @ least[pairs.origin, pairs.destination]
        assert flow @ seen == pytest.approx(best, rel=1e-8)
    assert_allclose(solution.data["class_cost"], [time] * 4)
    assert list(el.group_table(solution)["group"]) == ["signs", "app"]


@pytest.mark.parametrize(
    ("avoid", "message"),
    [
        ({"lane": 1}, "avoid of signs.*type 'lane'.*Street, main"),
        ({"street": -1}, "avoid.street of signs"),
        ({"street": 1, "Street": 2}, "twice"),
    ],
)
@pytest.mark.parametrize("use", [el.solve, el.RoutingGame])
def test_a_faulty_link_type_or_multiple_is_named(avoid, message, use):
    with pytest.raises(el.InputError, match=message):
        use(bypass(), groups=[el.Group("signs", avoid=avoid)])


def test_a_network_without_types_is_refused():
    with pytest.raises(el.InputError, match="have no types"):
        el.solve(two_links([1, 1], [1, 1], 1), groups=mix(0.5))


def test_a_groups_time_and_cost_include_its_turn_penalties():
    turns = el.Turns([1], [2], [3.0])
    network = el.Network([1, 2], [2, 3], el.BPR(1, np.inf), link_type=["street", "a"], turns=turns)
    roads = el.Roads(network, el.Demand([1], [3], [10])).split(mix(0.5))
    solution = el.solve(roads)
    figures = el.group_table(solution)[["time", "cost", "believed_cost"]]
    assert_allclose(figures, [[5, 5, 7], [5, 5, 5]])
    assert_allclose(el.skim_matrix(roads, solution).sel(origin=1, destination=3), 5)
