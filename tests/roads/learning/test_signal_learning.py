"""Signals that learn while drivers do, and the events that attack them."""

import copy
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from signal_cases import BEST_GREEN, junction, random_roads, scipy_minimum

import equilearn as el
from equilearn.roads.model.generated_city import city

EVERY = el.Record(every=1)


def run(roads, *events, rounds=400, replicates=1, record=None, threads=None, **options):
    game = el.RoutingGame(roads, events=events, **options)
    return el.play(
        game, el.Hedge(), rounds, seed=0, replicates=replicates, record=record, threads=threads
    )


def first_green(result):
    return result.data.green.values[:, 0, 0]


@pytest.mark.parametrize("rule", [None, el.Hedge(0.2), el.Replicator(), el.Accelerated()])
def test_rules_on_simplices_learn_the_best_split(rule):
    result = run(junction(rule=rule), rounds=1000)
    assert el.status(result) == "converged"
    assert result.data.final_green[0, 0] == approx(BEST_GREEN)
    assert result.data.total_travel_time[-1, 0] == approx(263_881.76, abs=0.005)
    assert el.link_table(result)["capacity"][0] == approx(8000 * BEST_GREEN)


@pytest.mark.parametrize("seed", range(8))
def test_hedge_reaches_the_minimum_that_scipy_finds(seed):
    result, least = run(random_roads(seed), rounds=2000), scipy_minimum(seed)
    found = least.potential(result.data.final_flow.values[0], result.data.final_green.values[0])
    assert (el.status(result), found) == ("converged", approx(least.value, rel=1e-8))


def test_the_objective_is_the_joint_potential():
    data = run(random_roads(1, plain=True), rounds=5, routes="all").data.isel(replicate=0)
    flow, green, potential = data.flow.values, data.green.values, scipy_minimum(1, True).potential
    assert_allclose(data.objective, list(map(potential, flow, green)))
    assert data.average_objective[-1] == approx(potential(flow.mean(axis=0), green.mean(axis=0)))


@pytest.mark.parametrize("options", [{}, {"relative_noise": 0.05}, {"green": [0.1, 0.9]}])
def test_seeking_finds_the_best_split_from_one_reading(options):
    result = run(junction(rule=el.Seeking(), **options), rounds=6000, replicates=8)
    best = BEST_GREEN if "green" not in options else el.solve(junction(**options)).data.green[0]
    assert_allclose(result.data.final_green[:, 0], best, atol=0.03)


@pytest.mark.slow
def test_seeking_comes_near_the_greens_of_random_networks():
    for seed in range(10):
        roads, least = random_roads(seed, plain=True, rule=el.Seeking()), scipy_minimum(seed, True)
        table, result = roads.network.signal_table, run(roads, rounds=6000, record=el.Record(at=[]))
        used = np.bincount(table.approach_signal, least.flow[table.link]) > 1e-6
        assert (
            abs(result.data.final_green.values[0] - least.green)[used[table.phase_signal]].max()
            < 0.03
        )


def test_fixed_signals_change_no_number():
    roads = random_roads(2, rule="fixed")
    plain = roads.changed(network=roads.network.changed(signals=[]))
    without, fixed = (run(r, rounds=50, replicates=3, noise=0.1) for r in (plain, roads))
    for name, values in without.data.items():
        assert_array_equal(fixed.data[name], values)


def test_no_number_depends_on_the_threads():
    roads = random_roads(3, rule=el.Seeking(), relative_noise=0.1)
    one, two = (run(roads, rounds=100, replicates=17, threads=n).data for n in (1, 2))
    assert_array_equal(one.green, two.green)
    assert len(np.unique(one.final_green[:, 0])) > 1


def test_the_verdict_waits_for_the_signals():
    result = run(junction(rule=el.Hedge(1e-9)), rounds=2000)
    assert result.data.relative_gap[-1, 0] < 1e-8
    assert el.status(result) != "converged"
    with pytest.raises(el.InputError, match="record both"):
        el.status(run(junction(), record=el.Record(keep=["relative_gap"])))


def test_play_from_the_equilibrium_stays_there():
    roads = random_roads(4)
    data = run(roads, start=el.solve(roads, 1e-12)).data
    assert max(data.signal_gap.max(), data.relative_gap.max()) < 1e-6


def test_a_start_gives_each_phase_the_green_of_its_own_links():
    roads = junction()
    swapped = roads.changed(network=roads.network.changed(signals=[el.Signal("s", [[2], [1]])]))
    green = run(swapped, start=el.solve(roads), rounds=1).data.green[0, 0]
    assert_allclose(green, [1 - BEST_GREEN, BEST_GREEN])


@pytest.mark.parametrize("updated", [True, False])
def test_marginal_tolls_lead_to_the_joint_optimum(updated):
    data = run(random_roads(0, plain=True), el.MarginalTolls(updated), rounds=2000).data
    assert data.total_travel_time[-1, 0] == approx(scipy_minimum(0, True, True).value)


class Listener:
    """Keeps an even split, and notes what it is told."""

    def __init__(self, told, shares=(0.5, 0.5)):
        self.note, self.shares = told.append, shares

    def __deepcopy__(self, memo):
        return self

    def ask(self):
        return self.shares

    def tell(self, loss):
        self.note(loss)


def test_a_rule_is_told_its_own_marginal_delays_and_nothing_while_it_is_held():
    told = []
    events = el.FrozenSignal(rounds=(2, 3)), el.FalseDetectors([1], 0.5, 100, rounds=(4,))
    flow = run(junction(rule=Listener(told)), *events, rounds=4).data.flow.values[[0, 3], 0, :2]
    flow[1, 0] = 0.5 * flow[1, 0] + 100
    marginal = [20, 30] * flow**5 / np.array([4000, 3000]) ** 4
    assert_allclose(told, 2 - marginal / marginal.max(axis=1, keepdims=True))


def test_an_unfit_rule_is_refused():
    with pytest.raises(el.InputError, match="Among the signals: In round 1 the rule of player 0"):
        run(junction(rule=Listener([], (0.5, 0.7))))
    with pytest.raises(el.InputError, match="learns from a gradient"):
        run(junction(rule=el.GradientPlay()))
    with pytest.raises(el.InputError, match="shares alone give no costs"):
        el.RoutingGame(junction()).loss([0.5, 0.5, 1])


@pytest.mark.parametrize("rule", [None, "fixed"])
def test_a_forced_split_has_its_known_equilibrium(rule):
    data = run(junction(rule=rule), el.ForcedGreen("junction", [0.1, 0.9]), rounds=1000).data
    assert_allclose(data.final_flow[0, :2], [1394.612, 7605.388], atol=5e-4)
    assert data.total_travel_time[-1, 0] == approx(429_354.89, abs=0.005)


def test_a_held_rule_goes_on_with_the_step_that_it_had():
    # The trips from M have no choice, so the signal meets the same traffic whenever it plays.
    roads = junction(rule=el.Hedge(el.Schedule(0.1, 0.5)))
    roads = roads.changed(demand=el.Demand(["M"], ["B"], [2000]))
    usual = first_green(run(roads, rounds=20, record=EVERY))
    for event, held in (el.FrozenSignal, usual[5]), (lambda **k: el.ForcedGreen(phase=1, **k), 0.9):
        green = first_green(run(roads, event(rounds=(6, 105)), rounds=120, record=EVERY))
        assert_allclose(green, [*usual[:5], *[held] * 100, *usual[5:]])


@pytest.mark.parametrize("rule", [None, el.Hedge(0.2)])
@pytest.mark.parametrize(
    "attack",
    [el.ForcedGreen(phase=2, rounds=(100, 3000)), el.FalseDetectors([1], 0, rounds=(100, 3000))],
)
def test_recovery_takes_far_less_time_than_a_long_attack(rule, attack):
    game = el.RoutingGame(junction(rule=rule), events=[attack])
    result = el.play_disturbed(game, el.Hedge(), 3600, seed=0)
    assert result.data.daily_travel_time[0, 2999, 0] == approx(429_354.89, abs=0.01)
    assert el.resilience(result)["rounds_to_recover"] < 300


def test_a_run_agrees_with_its_undisturbed_twin_until_the_hijack():
    roads = random_roads(0, rule=el.Seeking(), relative_noise=0.1)
    game = el.RoutingGame(roads, events=[el.ForcedGreen("at 7", phase=1, rounds=(40, 50))])
    data = el.play_disturbed(game, el.Hedge(), 60, seed=0).data
    assert_array_equal(data.daily_travel_time[0, :39], data.undisturbed_travel_time[0, :39])


def test_phantom_traffic_is_reported_under_the_greens():
    events = el.ForcedGreen(phase=1), el.PhantomTraffic([2], 600)
    believed = run(junction(), *events).data.final_believed_cost[0, 0, 1]
    assert believed == approx(30 * (1 + 0.15 * (2600 / 600) ** 4))


def test_signals_follow_a_timed_change():
    roads, events = el.schedule_changes(junction(), el.Change([2], capacity=2000, rounds=[50]))
    ratio = BEST_GREEN / (1 - BEST_GREEN) * (2 / 3) ** 0.8
    assert run(roads, *events, rounds=600).data.final_green[0, 0] == approx(ratio / (1 + ratio))


@dataclass(frozen=True)
class HalfForced(el.Event):
    def apply(self, now):
        now.forced_green[1] = 1.0


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (el.ForcedGreen("junktion", phase=1), "no signal junktion. Give a name such as junction"),
        (el.ForcedGreen(phase=3), "at signal junction: phase must be at most 2"),
        (el.ForcedGreen(green=[0.2, 0.3, 0.5]), "a share for each of the 2 phases"),
        (el.FalseDetectors([3]), "No link of the false detectors on link 3 has a signal"),
        (HalfForced(), "must force a signal to shares above 0"),
    ],
)
def test_a_faulty_attack_is_refused(event, message):
    with pytest.raises(el.InputError, match=message):
        el.RoutingGame(junction(), events=[event])


def test_signals_learn_in_an_environment_and_in_its_copy():
    game = el.RoutingGame(junction(), events=[el.FrozenSignal(rounds=(2, 3))], routes="all")
    pytest.importorskip("pettingzoo")
    env = el.GameEnv(game)
    env.reset(seed=0)
    straight = next(
        x
        for x in ([1, 0], [0, 1])
        if env.step({"player_0": x, "player_1": [1]})[1]["player_0"] > -99
    )
    for rounds in 5, 300:
        env = copy.deepcopy(env)
        for _ in range(rounds):
            rewards = env.step({"player_0": straight, "player_1": [1]})[1]
    assert list(rewards.values()) == approx([-26.565, -38.962], abs=5e-4)


@pytest.mark.large
def test_a_city_learns_its_joint_equilibrium_with_the_defaults():
    roads = city(16)
    roads = roads.changed(network=roads.network.changed(signals=el.signals_at(roads.network)))
    result = run(roads, rounds=500)
    assert el.status(result) == "converged"
    assert result.data.total_travel_time[-1, 0] == approx(
        el.solve(roads).total_travel_time, rel=1e-5
    )
