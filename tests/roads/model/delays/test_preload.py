"""A preload adds to the delay wherever times are computed, and is itself never assigned."""

from dataclasses import replace

import numba
import numpy as np
import pytest
from road_checks import bpr_time, cheapest_costs
from road_families import uniform_grid
from scipy.integrate import quad
from scipy.optimize import minimize

import equilearn as el
from equilearn.roads.assignment.origin_based import BushSolver

#: The links of a diamond with a crossing, and which of them each of its three routes takes.
TAIL, HEAD = [1, 1, 2, 2, 3], [2, 3, 3, 4, 4]
ROUTES = np.array([[1, 0, 0, 1, 0], [0, 1, 0, 0, 1], [1, 0, 1, 0, 1]], float)
TRIPS = 20.0


def conical(load, alpha=4.0):
    beta = (2 * alpha - 1) / (2 * alpha - 2)
    return 2 + np.hypot(alpha * (1 - load), beta) - alpha * (1 - load) - beta


#: Each kind of delay from its free times and capacities, and its shape written out anew.
DELAYS = {
    "bpr": (lambda t, c: el.BPR(t, c, 0.5, 3.5), lambda v: 1 + 0.5 * v**3.5),
    "conical": (el.Conical, conical),
    "polynomial": (
        lambda t, c: el.Polynomial(np.outer(t, [1, 0.3, 0, 0, 0, 0.2]), c),
        lambda v: 1 + 0.3 * v + 0.2 * v**5,
    ),
    "custom": (lambda t, c: el.CustomDelay(lambda v, link: np.exp(v), t, c), np.exp),
    "compiled": (
        lambda t, c: el.CustomDelay(numba.njit(lambda v, link: np.exp(v)), t, c),
        np.exp,
    ),
}
KINDS = [
    *("bpr", "conical", "polynomial"),
    *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("custom", "compiled")),
]


def diamond(kind, seed):
    """Random roads with preloads, and the links' times as a plain function of their flows."""
    rng, (make, shape) = np.random.default_rng(seed), DELAYS[kind]
    free, capacity = rng.uniform(1, 3, 5), rng.uniform(8, 20, 5)
    preload = rng.uniform(0, 12, 5) * (np.arange(5) != seed % 5)
    capacity[2] = np.inf
    network = el.Network(TAIL, HEAD, make(free, capacity), preload=preload)
    roads = el.Roads(network, el.Demand([1], [4], [TRIPS]))
    return roads, lambda flow: free * shape((flow + preload) / capacity)


def least(objective):
    """The link flows that minimise a function of them, by SciPy."""
    found = minimize(
        lambda shares: objective(TRIPS * shares @ ROUTES) / TRIPS,
        np.full(3, 1 / 3),
        method="SLSQP",
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
        options={"ftol": 1e-14},
    )
    return TRIPS * found.x @ ROUTES


def beckmann(time):
    return lambda flow: quad(lambda part: time(part * flow) @ flow, 0, 1)[0]


def two_roads(preload=(4.0, 0.0)):
    """The times are 1 + (x + preload) / 2 and 5 + y / 2, for 10 trips."""
    delay = el.Polynomial([[1, 1], [5, 1]], 2.0)
    network = el.Network([1, 1], [2, 2], delay, preload=preload)
    return el.Roads(network, el.Demand([1], [2], [10]))


@pytest.mark.parametrize("kind", KINDS)
def test_equilibrium_and_optimum_are_those_that_scipy_finds(kind):
    for seed in range(4 if kind in ("bpr", "conical", "polynomial") else 1):
        roads, time = diamond(kind, seed)
        user = el.solve(roads, 1e-11)
        flow = user.data["flow"].values
        assert flow == pytest.approx(least(beckmann(time)), abs=1e-3)
        assert user.data["time"].values == pytest.approx(time(flow))
        assert user.objective == pytest.approx(beckmann(time)(flow))
        assert user.total_travel_time == pytest.approx(time(flow) @ flow)
        system = el.solve(roads, 1e-9, objective="system", start=user)
        best = least(lambda flow, time=time: time(flow) @ flow)
        assert system.data["flow"].values == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("kind", ["bpr", "conical", "polynomial"])
def test_the_marginal_delay_has_the_slope_and_integral_of_its_own_times(kind):
    roads, time = diamond(kind, 1)
    marginal, flow, h = roads.network.preloaded_delay.marginal(), np.linspace(1, 15, 5), 1e-5
    above, below = (marginal.evaluate(flow + d)[0] for d in (h, -h))
    assert marginal.evaluate(flow)[1] == pytest.approx((above - below) / (2 * h), abs=1e-7)
    assert marginal.integral(flow) == pytest.approx(flow * time(flow))


def test_flows_leave_the_preload_out_and_volume_over_capacity_counts_it():
    solution = el.solve(two_roads())
    links = solution.links()
    assert links["flow"].tolist() == pytest.approx([7, 3])
    assert links["preload"].tolist() == [4, 0]
    assert links["volume_over_capacity"].tolist() == pytest.approx([5.5, 1.5])
    assert el.skim_matrix(two_roads(), solution).values[0, 0, 1] == pytest.approx(6.5)
    with pytest.raises(el.InputError, match="not one of these roads"):
        el.skim_matrix(two_roads(0.0), solution)


@pytest.mark.parametrize(
    ("events", "first"),
    [
        ([], 7),
        ([el.MarginalTolls()], 6),  # 3 + x = 5 + y
        ([el.MarginalTolls(updated=False)], 6),
        ([el.CapacityCut([1], 0.5)], 10 / 3),  # 1 + x + 4 = 5 + y / 2
        ([el.Surge(2)], 12),  # the preload stays as it is
    ],
)
def test_learners_settle_where_the_preloaded_costs_are_equal(events, first):
    run = el.play(el.RoutingGame(two_roads(), events=events), el.Hedge(), 400, seed=0)
    assert el.link_table(run)["flow"][0] == pytest.approx(first, abs=1e-3)
    assert run.data["relative_gap"].values[-1, 0] < 1e-4


def test_a_capacity_cut_shows_in_the_links_of_the_last_round():
    game = el.RoutingGame(two_roads(), events=[el.CapacityCut([1], 0.5)])
    links = el.link_table(el.play(game, el.Hedge(), 5, seed=0))
    assert links["capacity"].tolist() == [1, 2]
    assert links["volume_over_capacity"][0] == pytest.approx(links["time"][0] - 1)


def test_a_ranking_counts_the_preload_and_not_its_time():
    table = el.rank_links(two_roads()).table.set_index("link")
    assert table["total_travel_time"][[1, 2]].tolist() == pytest.approx([10 * 10, 10 * 8])


def test_a_controller_of_all_trips_reaches_the_optimum_of_the_assigned_ones():
    controller = el.Controller(two_roads(), 1.0, 3, progress=False)
    assert controller.costs["adjoint"] == pytest.approx(6 * 6 + 4 * 7, rel=1e-5)


def test_a_changed_delay_keeps_the_preload():
    roads = two_roads()
    wider = roads.network.changed(delay=replace(roads.network.delay, capacity=[4, 2]))
    assert el.solve(roads.changed(network=wider)).links()["time"][0] == pytest.approx(1 + 14 / 4)


def test_a_negative_preload_is_refused():
    with pytest.raises(el.InputError, match="Link 2 has a preload of -1"):
        two_roads([0, -1])


def test_algorithm_b_counts_the_preload(monkeypatch):
    turns, improve = [], BushSolver.improve
    monkeypatch.setattr(BushSolver, "improve", lambda *given: turns.append(improve(*given)))
    grid, rng = uniform_grid(8), np.random.default_rng(0)
    preload = rng.uniform(0, 1, len(grid.links)) * grid.capacity
    demand = el.Demand(grid.nodes[:1], grid.nodes[-1:], [20 * grid.capacity[0]])
    flow = el.solve(el.Roads(grid.changed(preload=preload), demand), 1e-9).data["flow"].values
    time = bpr_time(grid.delay, flow + preload)
    assert turns
    assert flow @ time == pytest.approx(demand.trips[0] * cheapest_costs(grid, time, 0)[-1], 1e-8)
