"""The joint equilibrium of drivers and signals, as the solver finds it."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy.optimize import minimize_scalar
from signal_cases import BEST_GREEN, junction, random_roads, scipy_minimum

import equilearn as el
from equilearn.roads.assignment import greens, solver
from equilearn.roads.model.generated_city import city
from equilearn.roads.results.signals import signal_gap


def test_the_junction_has_its_closed_form():
    solution = el.solve(junction(), 1e-12)
    assert (solution.status, BEST_GREEN) == ("converged", approx(0.719407, abs=5e-7))
    assert_allclose(solution.data.green, [BEST_GREEN, 1 - BEST_GREEN])
    assert solution.total_travel_time == approx(263_881.76, abs=0.005)
    links = solution.links()[:2]
    assert_allclose(links[["flow", "time"]], [[7000, 26.565], [2000, 38.962]], atol=5e-4)
    assert_allclose(links["capacity"], [8000 * BEST_GREEN, 6000 * (1 - BEST_GREEN)])


@pytest.mark.parametrize("seed", range(8))
def test_the_joint_potential_is_as_low_as_scipy_finds_it(seed):
    solution, least = el.solve(random_roads(seed), 1e-12), scipy_minimum(seed)
    assert (solution.status, solution.signal_gap) == ("converged", approx(0, abs=1e-12))
    found = least.potential(solution.data.flow.values, solution.data.green.values)
    assert found == approx(least.value, rel=1e-10)


@pytest.mark.parametrize("seed", range(3))
def test_the_system_optimum_is_over_flows_and_greens(seed):
    optimum = el.solve(random_roads(seed, plain=True), 1e-12, objective="system")
    assert optimum.total_travel_time == approx(scipy_minimum(seed, True, True).value, rel=1e-10)


def test_algorithm_b_reaches_it_too(monkeypatch):
    monkeypatch.setattr(solver, "_ROUTE_PATIENCE", 1)
    monkeypatch.setattr(solver, "_ROUTE_PROGRESS", 0.0)
    solution, least = el.solve(random_roads(0), 1e-10), scipy_minimum(0)
    found = least.potential(solution.data.flow.values, solution.data.green.values)
    assert (solution.status, found) == ("converged", approx(least.value, rel=1e-9))


@pytest.mark.parametrize(
    "delay",
    [
        el.BPR([20, 30, 0], [4000, 3000, 1], power=[5.5, 2, 1]),
        el.Conical([20, 30, 0], [4000, 3000, 1], 12),
        el.Polynomial([[20, 1, 0, 2], [30, 0, 4], [0]], [4000, 3000, 1]),
    ],
)
def test_under_any_delay_no_signal_can_gain_alone(delay):
    roads = junction(green=[0.4, 0.6])
    solution = el.solve(roads.changed(network=roads.network.changed(delay=delay)), 1e-12)
    flow = solution.data.flow.values

    def own_delay(green):
        return flow @ delay.evaluate(flow / [green / 0.4, (1 - green) / 0.6, 1])[0]

    best = minimize_scalar(own_delay, bounds=(0.1, 0.9), options={"xatol": 1e-9})
    assert (solution.status, solution.data.green[0]) == ("converged", approx(best.x, abs=1e-6))


def test_a_signal_counts_car_equivalents():
    half = junction(0.25).classes[0]
    classes = [replace(half, name=n, car_equivalents=e) for n, e in (("car", 1), ("truck", 3))]
    assert el.solve(junction().changed(demand=classes), 1e-12).data.green[0] == approx(BEST_GREEN)


def test_an_empty_phase_gets_its_least_share_and_an_empty_signal_its_start():
    roads = junction(green=[0.3, 0.7])
    for origin, destination, green in ("M", "B", [0.1, 0.9]), ("A", "M", [0.3, 0.7]):
        solution = el.solve(roads.changed(demand=el.Demand([origin], [destination], [5])))
        assert_allclose(solution.data.green, green)


@pytest.mark.parametrize("options", [{"rule": "fixed"}, {"least_green": 0.5}])
def test_signals_that_cannot_move_change_no_number(options):
    roads = junction(**options)
    plain, fixed = map(el.solve, (roads.changed(network=roads.network.changed(signals=[])), roads))
    for name, values in plain.data.items():
        assert_array_equal(fixed.data[name], values)
    assert_allclose(fixed.data.flow[:2], [5957.422, 3042.578], atol=5e-4)
    assert fixed.total_travel_time == approx(312_848.65, abs=0.005)


def test_the_status_waits_for_the_signals(monkeypatch):
    monkeypatch.setattr(greens, "_COARSEST", 0.5)
    monkeypatch.setattr(greens, "_FINEST", 0.5)
    solution = el.solve(junction(), max_sweeps=5)
    assert (solution.relative_gap < 1e-8, solution.status) == (True, "capped")


def test_the_gap_is_the_share_of_marginal_delay_that_could_be_saved():
    # The marginal delays are in the ratio (w1 / g1)^5 to (w2 / g2)^5, and 0.4 of green could move.
    network, ratio = junction().network, ((1 - BEST_GREEN) / BEST_GREEN) ** 5
    gap = signal_gap(network, np.array([7000.0, 2000, 0]), np.full(2, 0.5), np.ones(1, bool))
    assert gap == approx(0.4 * (1 - ratio))


@pytest.mark.parametrize("seed", range(4))
def test_the_linear_response_is_that_of_finite_differences(seed):
    network = random_roads(seed).network
    flow = np.random.default_rng(seed).uniform(0.3, 2, len(network.links))
    times = network.preloaded_delay.bind(flow[:, None].copy())
    state = greens.Greens(network, times, {}, 0.0)

    def respond(flow):
        times.state.flow[:, 0] = flow
        state.update_times(0)
        return np.array([state.capacity_factor, times.state.time[:, 0]])

    steps = 1e-6 * np.eye(len(flow))
    slopes = np.stack([respond(flow + s) - respond(flow - s) for s in steps], axis=-1) / 2e-6
    respond(flow)
    assert_allclose(state.response().toarray(), slopes[0], atol=1e-5)
    assert_allclose(state.time_jacobian().toarray(), slopes[1], rtol=1e-4, atol=1e-4)


def test_what_the_model_cannot_hold_is_refused():
    roads = junction()
    preloaded = roads.network.changed(preload=100)
    with pytest.raises(el.InputError, match="counts the delay to its preload"):
        el.price_of_anarchy(roads.changed(network=preloaded))
    own = preloaded.changed(delay=el.CustomDelay(lambda load, link: 1 + load, 1, 1))
    with pytest.raises(el.InputError, match="with a preload on a signal's link"):
        el.solve(roads.changed(network=own))
    with pytest.raises(el.InputError, match="cannot plan for signals"):
        el.Controller(roads, 0.1)


def test_signals_are_ranked_by_their_worst_split():
    row = el.rank_links(junction(), "signal", gap=1e-12).table.iloc[0]
    total = 7000 * 20 * (1 + 0.15 * (7000 / 7200) ** 4) + 2000 * 30 * (1 + 0.15 * (2000 / 600) ** 4)
    assert (row["signal"], row["phase"], row["total_travel_time"]) == ("junction", 1, approx(total))
    assert row["excess_travel_time"] == approx(total - 263_881.76)
    with pytest.raises(el.InputError, match="names of signals"):
        el.rank_links(junction(), "signal", links=[1])


def test_signals_respond_to_a_closure_in_a_ranking():
    row = el.rank_links(junction(), links=[1], gap=1e-12).table.iloc[0]
    assert row["total_travel_time"] == approx(9000 * 30 * (1 + 0.15 * (9000 / 5400) ** 4))


@pytest.mark.large
def test_a_city_with_turns_takes_few_iterations_whatever_the_threads():
    roads = city(16)
    network = roads.network.changed(signals=el.signals_at(roads.network), u_turns="forbid")
    roads = roads.changed(network=network)
    one, two = (el.solve(roads, 1e-10, threads=threads) for threads in (1, 2))
    assert (one.status, one.meta["sweeps"] < 20) == ("converged", True)
    assert_array_equal(one.data.green, two.data.green)
