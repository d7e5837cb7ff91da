from dataclasses import replace

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from road_checks import bpr_time, cheapest_costs, flows_of_routes, imbalance, true_gap, two_links
from scipy.integrate import quad
from scipy.optimize import brentq, minimize_scalar

import equilearn as el
from equilearn.roads.model.generated_city import city

# Link flows, potential and price of anarchy.
SMALL = {
    "strongly-convex": (
        [
            0,
            1,
            0.51270858,
            0.48729142,
            0.56144297,
            0.92584846,
            0.2932271,
            0.26821586,
            0.7067729,
            0.21907556,
        ],
        1.1232370494,
        1.12242562,
    ),
    "weakly-convex": (
        [1, 0.47756029, 0.52243971, 0.56731913, 0.91024117, 1.08975883],
        0.922234005,
        1.02529167,
    ),
    "affine": (np.array([0, 16, 68, 19, 65, 20, 61, 84, 4]) / 84, 167 / 112, 1.01937789),
    "parallel": ([0.8, 0.2, 0.4, 0.6, 0.9, 0.1], 0.695, 1.12852665),
    "braess": ([4, 2, 2, 2, 4], 386, 552 / 498),
}


@pytest.fixture(scope="module")
def town():
    roads = city(13)
    return roads.changed(demand=roads.classes[0].demand.scaled(2.5))


@pytest.mark.parametrize("name", SMALL)
def test_small_networks_have_their_known_equilibria(name):
    flow, potential, anarchy = SMALL[name]
    roads = el.EXAMPLES[name]()
    solution = el.solve(roads, 1e-12)
    assert solution.status == "converged"
    assert_allclose(solution.data.flow, flow, atol=1e-8)
    assert solution.objective == pytest.approx(potential, abs=1e-10)
    assert el.price_of_anarchy(roads) == pytest.approx(anarchy, abs=1e-8)


def test_marginal_tolls_make_the_optimum_an_equilibrium():
    roads = el.EXAMPLES["braess"]()
    optimum = el.solve(roads, 1e-12, objective="system")
    assert optimum.total_travel_time == pytest.approx(498)
    assert_allclose(optimum.data.marginal_toll, [30, 3, 3, 0, 30], atol=1e-8)
    tolled = roads.network.changed(toll=optimum.data.marginal_toll)
    again = el.solve(el.Roads(tolled, roads.classes, toll_factor=1), 1e-12)
    assert again.total_travel_time == pytest.approx(498)
    assert optimum.skims()["cheapest"].item() == pytest.approx(70)  # over the unused middle link


def test_corridor():
    roads = el.EXAMPLES["corridor"]()
    for objective, freeway, total in (
        ("user", 5447.853, 212257.134),
        ("system", 4418.58, 191920.086),
    ):
        solution = el.solve(roads, 1e-12, objective=objective)
        assert solution.data.flow[0] == pytest.approx(freeway, abs=1e-3)
        assert solution.total_travel_time == pytest.approx(total, abs=1e-3)


def test_parallel_links_keep_their_own_rows():
    links = el.solve(two_links([1, 1], [2, 1], 3)).links()
    assert_allclose(links[["flow", "cost"]], [[2, 3], [1, 3]])


def test_any_ids_and_a_connector_without_time():
    network = el.Network([7, 900], [900, 5414342274], el.BPR([0, 2], 10), links=["a b", "=c"])
    links = el.solve(el.Roads(network, el.Demand([7], [5414342274], [10]))).links()
    assert links.loc[:, :"cost"].values.tolist() == [
        ["a b", 7, 900, 10, 0, 0],
        ["=c", 900, 5414342274, 10, 2.3, 2.3],
    ]


@pytest.mark.parametrize("power", [0.1, 0.5, 1.5, 16])
def test_awkward_powers(power):
    network = el.Network([1, 1], [2, 2], el.BPR([1, 1.5], 1, 1, power))
    assert np.isfinite(network.delay.evaluate(np.array([-1e-17, 0]))).all()
    solution = el.solve(el.Roads(network, el.Demand([1], [2], [3])), 1e-12)
    first = brentq(lambda x: 1 + x**power - 1.5 * (1 + (3 - x) ** power), 0, 3, xtol=1e-14)
    assert solution.status == "converged"
    assert solution.data.flow[0] == pytest.approx(first, abs=1e-9)


def conical(load, link):
    return 2 + np.sqrt(16 * (1 - load) ** 2 + (7 / 6) ** 2) - 4 * (1 - load) - 7 / 6


@pytest.mark.parametrize(
    "delay",
    [
        el.Conical([20, 30], [4000, 3000], 4),
        el.CustomDelay(conical, [20, 30], [4000, 3000]),
        el.CustomDelay(numba.njit(conical), [20, 30], [4000, 3000]),
    ],
    ids=["conical", "numpy", "numba"],
)
def test_other_delay_functions(delay):
    def freeway(x):
        return 20 * conical(x / 4000, 0)

    def arterial(x):
        return 30 * conical(x / 3000, 1)

    roads = el.Roads(el.Network([1, 1], [2, 2], delay), el.Demand([1], [2], [7000]))
    x, solution = brentq(lambda x: freeway(x) - arterial(7000 - x), 0, 7000), el.solve(roads, 1e-12)
    assert solution.data.flow[0] == pytest.approx(x, abs=1e-6)
    assert solution.objective == pytest.approx(
        quad(freeway, 0, x)[0] + quad(arterial, 0, 7000 - x)[0]
    )
    best = minimize_scalar(lambda x: x * freeway(x) + (7000 - x) * arterial(7000 - x), (3000, 5000))
    assert el.solve(roads, objective="system").total_travel_time == pytest.approx(
        best.fun, rel=1e-10
    )
    learned = el.play(el.RoutingGame(roads), el.Hedge(), 300).data.final_flow[0, 0]
    assert learned == pytest.approx(x, abs=1e-4)


def test_classes_weigh_tolls_differently():
    network, one = two_links([1, 1], [1, 1], 1, toll=[1, 0]).network, el.Demand([1], [2], [1])
    classes = [el.Traffic(one, "rich"), el.Traffic(one, "thrifty", toll_factor=10)]
    solution = el.solve(el.Roads(network, classes), 1e-12)
    assert_allclose(solution.data.class_flow, [[1, 0], [0, 1]], atol=1e-9)
    assert_allclose(solution.data.time, 2)
    assert solution.meta["revenue"] == pytest.approx(1)


def test_lorries_count_as_several_cars_and_keep_to_their_links():
    network = two_links([1, 1], [1, 1], 1).network
    lorries = el.Traffic(el.Demand([1], [2], [1]), "lorry", car_equivalents=3, barred=[1])
    solution = el.solve(el.Roads(network, [el.Traffic(el.Demand([1], [2], [5]), "car"), lorries]))
    assert_allclose(solution.links()[["flow", "flow_car", "flow_lorry"]], [[4, 4, 0], [4, 1, 1]])
    assert solution.total_travel_time == pytest.approx(6 * 5)
    assert_allclose(solution.skims()["trips"], [5, 1])


def test_zones_carry_no_through_traffic_and_may_have_several_nodes():
    delay = el.Polynomial([[1], [1], [5, 1], [6, 1]])
    zones = {"A": [1, 4], "B": 2, "C": 3}
    network = el.Network([1, 2, 1, 4], [2, 3, 3, 3], delay, zones=zones, no_through=[2])
    solution = el.solve(el.Roads(network, el.Demand(["A", "A"], ["C", "B"], [3, 1])))
    assert_allclose(solution.data.flow, [1, 0, 2, 1])


def test_a_run_that_stops_short_says_so_with_the_gap_of_its_flows(town):
    capped = el.solve(town, 1e-12, max_sweeps=2)
    assert capped.status == "capped"
    assert capped.relative_gap > 1e-6
    assert capped.relative_gap == pytest.approx(true_gap(town, capped.data.flow.values), rel=1e-9)
    assert el.solve(town, 1e-12, max_seconds=0).status == "capped"
    assert el.solve(town, 0).status == "stalled"


def test_the_tables_agree_with_each_other(town):
    solution = el.solve(town, 1e-10)
    flow, skims = solution.data.flow.values, solution.skims()
    assert true_gap(town, flow) <= 1e-10
    assert imbalance(town, flow) < 1e-9
    assert_allclose(flows_of_routes(solution), flow, atol=1e-9)
    assert_allclose(skims["trips"], town.pairs.trips)
    assert skims["trips"] @ skims["time"] == pytest.approx(solution.total_travel_time)
    assert skims["trips"] @ skims["length"] == pytest.approx(flow @ town.network.length)
    assert_allclose(skims["cost"], skims["cheapest"], rtol=1e-6)
    busiest = town.network.links[np.argsort(flow)[-2:]]
    by_link = solution.select_link(busiest).groupby("link")["flow"].sum()
    assert_allclose(by_link[busiest], np.sort(flow)[-2:])
    expected = cheapest_costs(town.network, bpr_time(town.network.delay, flow), 3)
    assert_allclose(el.skim_matrix(town, solution)[0, 3], expected)


def test_threads_do_not_change_the_flows():
    roads = city(22)
    assert_array_equal(*(el.solve(roads, threads=n).data.flow for n in (1, 2)))


@pytest.mark.parametrize("change", ["demand", "capacity", "toll"])
def test_a_warm_start_from_a_file_reaches_the_same_flows_sooner(town, change, tmp_path):
    el.solve(town, 1e-10).save(tmp_path / "base.nc")
    network, demand = town.network, town.classes[0].demand
    if change == "demand":
        after = town.changed(demand=demand.scaled(1.01))
    elif change == "capacity":
        after = town.changed(
            network=network.changed(
                delay=replace(network.delay, capacity=network.delay.capacity * 0.99)
            )
        )
    else:
        after = el.Roads(
            network.changed(toll=network.link_type == "ring"), demand, toll_factor=0.01
        )
    cold, warm = (
        el.solve(after, 1e-11),
        el.solve(after, 1e-11, start=el.Solution.load(tmp_path / "base.nc")),
    )
    assert warm.data.relative_gap[0] < cold.data.relative_gap[0] / 10
    assert warm.objective == pytest.approx(cold.objective, rel=1e-10)


def test_a_warm_start_may_have_other_origins(town):
    demand = town.classes[0].demand
    earlier, now = (town.changed(demand=demand.scaled(demand.origin != zone)) for zone in (2, 5))
    flow = el.solve(now, 1e-10, start=el.solve(earlier)).data.flow.values
    assert true_gap(now, flow) <= 1e-10
    assert imbalance(now, flow) < 1e-9


def test_a_warm_start_leaves_links_that_are_now_barred(town):
    base = el.solve(town)
    ring = town.network.links[town.network.link_type == "ring"]
    after = town.changed(demand=replace(town.classes[0], barred=ring))
    warm = el.solve(after, 1e-10, start=base)
    assert warm.data.flow.values[ring - 1].max() == 0
    assert imbalance(town, warm.data.flow.values) < 1e-9
    assert warm.objective == pytest.approx(el.solve(after, 1e-10).objective, rel=1e-9)


def test_a_start_from_other_links_or_with_damaged_routes_is_refused(town):
    with pytest.raises(el.InputError, match="other links"):
        el.solve(town, start=el.solve(el.EXAMPLES["braess"]()))
    damaged = el.solve(town, 1e-3)
    damaged.data["route_end"][0] = 10**6
    with pytest.raises(el.InputError, match="damaged"):
        el.solve(town, start=damaged)
