"""A seeker with its defaults, on plants that are late, noisy, fragile or changing."""

import json
from collections import deque
from math import exp, log10, nan
from pathlib import Path

import numpy as np
import pytest

from equilearn import InputError, Seeker

SEEDS = range(7)


def tune(seeker, payoff, rounds=3000):
    """The actions and the readings of a run."""
    actions, readings = [], []
    for _ in range(rounds):
        actions.append(seeker.ask())
        readings.append(payoff(actions[-1]))
        seeker.tell(readings[-1])
    return np.array(actions), np.array(readings)


def noisy(payoff, noise, seed):
    rng = np.random.default_rng(seed)
    return lambda x: payoff(x) + noise * rng.standard_normal()


def hill(top):
    return lambda x: -float(np.sum((x - top) ** 2))


def random_top(seed):
    return np.random.default_rng([seed, 1]).uniform(0.1, 0.9)


def sluggish(payoff, dead=0, lag=0, average=1):
    """The payoff after a first-order lag, a dead time and a sensor that averages."""
    past, kept = deque(maxlen=dead + average), exp(-1 / lag) if lag else 0

    def reading(x):
        past.append(kept * past[-1] + (1 - kept) * payoff(x) if past else payoff(x))
        return np.mean(list(past)[:average])

    return reading


def play(seekers, payoffs, rounds=3000):
    for _ in range(rounds):
        found = payoffs(np.array([seeker.ask() for seeker in seekers]))
        for seeker, payoff in zip(seekers, found, strict=True):
            seeker.tell(payoff)
    return np.array([seeker.estimate for seeker in seekers])


def cournot(seed):
    """With n firms, each makes 12 / (n + 1) at the equilibrium."""
    rng = np.random.default_rng(seed)
    return lambda q: q * (12 - q.sum()) + 0.2 * rng.standard_normal(len(q))


@pytest.mark.parametrize("index", [None, 2])
@pytest.mark.parametrize("dead", range(9))
def test_it_finds_the_dead_time(dead, index):
    seeker, top = Seeker((0, 1), index, seed=dead), random_top(dead)
    tune(seeker, noisy(sluggish(hill(top), dead), 0.003, dead), 1500)
    assert seeker.delay == dead
    assert seeker.estimate == pytest.approx(top, abs=0.02)
    assert (f"{dead} round" in seeker.status) == (dead > 0)


def test_it_finds_a_longer_dead_time_if_told():
    seeker = Seeker((0, 1), seed=1, max_delay=30)
    tune(seeker, noisy(sluggish(hill(0.3), 25), 0.003, 1))
    assert (seeker.delay, seeker.estimate) == (25, pytest.approx(0.3, abs=0.02))


@pytest.mark.parametrize("seed", SEEDS)
def test_it_copes_with_lag_and_averaging_sensors(seed):
    rng, top = np.random.default_rng(seed), random_top(seed)
    plant = sluggish(hill(top), seed % 4, rng.uniform(1, 5), int(rng.integers(1, 5)))
    tune(seeker := Seeker((0, 1), seed=seed), noisy(plant, 0.003, seed))
    assert seeker.estimate == pytest.approx(top, abs=0.02)


def test_it_stops_holding_its_probes_when_the_lag_is_gone():
    seeker, harm = Seeker((0, 1), seed=1), sluggish(lambda x: x, dead=3)
    held, _ = tune(seeker, lambda x: hill(0.8)(x) - harm(x), 1000)
    quick, _ = tune(seeker, hill(0.3), 2000)
    assert np.mean(np.diff(held[-200:]) == 0) > 0.8
    assert np.all(np.diff(quick[-200:]) != 0)


def test_a_late_harm_counts_against_a_prompt_gain():
    past = deque([0.5] * 4, maxlen=4)

    def payoff(x):
        past.append(x)
        return -((x - 0.8) ** 2) - 0.8 * past[0]  # at rest, this peaks at 0.4

    tune(seeker := Seeker((0, 1), seed=1), noisy(payoff, 0.003, 1))
    assert seeker.estimate == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_probe_narrows_with_the_noise(seed):
    top = random_top(seed)
    actions, _ = tune(Seeker((0, 1), seed=seed), noisy(hill(top), 0.001, seed))
    assert np.abs(actions[-500:] - top).max() < 0.06


def test_probes_that_bias_each_other_are_narrowed():
    def ridge(x):
        return -((x[0] - 0.5) ** 2) - (x[1] - 0.2 - 2 * (x[0] - 0.5) ** 2) ** 2

    tune(seeker := Seeker([(0, 1)] * 2, start=[0.5, 0.2], seed=1), noisy(ridge, 0.01, 1))
    assert seeker.estimate == pytest.approx([0.5, 0.2], abs=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_first_sweep_finds_the_higher_of_two_narrow_peaks(seed):
    high, low = np.random.default_rng(seed).permutation([0.2, 0.7]) + 0.02 * seed

    def peaks(x):
        return exp(-(((x - high) / 0.07) ** 2)) + 0.5 * exp(-(((x - low) / 0.07) ** 2))

    tune(seeker := Seeker((0, 1), seed=seed), noisy(peaks, 0.01, seed), 500)
    assert seeker.estimate == pytest.approx(high, abs=0.01)


@pytest.mark.parametrize("noise", [0, 0.003])
def test_a_late_jump_is_noticed(noise):
    seeker = Seeker((0, 1), seed=1)
    tune(seeker, noisy(hill(0.3), noise, 1), 10_000)
    tune(seeker, noisy(hill(0.7), noise, 2), 600)
    assert seeker.estimate == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("before", [0, 1e-4])
def test_the_probe_widens_when_a_quiet_plant_turns_noisy_and_moves(before):
    for seed in range(30, 70):
        seeker = Seeker((0, 1), seed=seed)
        tune(seeker, noisy(hill(0.4), before, seed), 1000)
        tune(seeker, noisy(hill(0.6), 0.01, seed + 100))
        assert seeker.estimate == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("options", [{}, {"max_probe": 3}])
@pytest.mark.parametrize("crash", [nan, 0.0])
@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_to_the_good_side_of_a_cliff(seed, crash, options):
    edge, seeker = 60 + 10 * seed, Seeker((0, 100), seed=seed, **options)
    actions, _ = tune(seeker, noisy(lambda x: x if x <= edge else crash, 1, seed))
    assert edge - 2 < seeker.estimate <= edge
    assert (actions[1500:] > edge).mean() < 0.1
    assert seeker.interval[0] <= edge <= seeker.interval[1]


@pytest.mark.parametrize("later", [40, 90])
def test_it_follows_a_cliff_that_moves(later):
    seeker = Seeker((0, 100), seed=1)
    tune(seeker, noisy(lambda x: x if x <= 70 else nan, 1, 1), 1000)
    tune(seeker, noisy(lambda x: x if x <= later else nan, 1, 2), 2000)
    assert later - 2 < seeker.estimate <= later


def test_it_slides_along_a_constraint_on_two_knobs():
    seeker, payoff = Seeker([(0, 1)] * 2, seed=1), noisy(hill([0.9, 0.7]), 0.002, 1)
    for _ in range(3000):
        x = seeker.ask()
        seeker.tell(payoff(x), feasible=x.sum() <= 1.2)
    assert seeker.estimate == pytest.approx([0.7, 0.5], abs=0.03)
    assert seeker.failed == 0 and 0 < seeker.infeasible < 300


@pytest.mark.parametrize("seed", range(3))
def test_it_leaves_a_region_in_which_a_constraint_breaks_only_now_and_then(seed):
    seeker, rng = Seeker((0, 1), seed=seed), np.random.default_rng(seed)
    for _ in range(3000):
        x = seeker.ask()
        seeker.tell(x + 0.02 * rng.standard_normal(), feasible=x <= 0.6 or rng.random() < 0.5)
    assert seeker.estimate == pytest.approx(0.6, abs=0.02)


def test_a_region_in_which_half_of_the_readings_fail_is_not_taken_for_dropouts():
    def estimate(seed):
        rng, payoff = np.random.default_rng(seed), noisy(lambda x: x, 0.02, seed + 1)
        seeker = Seeker((0, 1), seed=seed)
        tune(seeker, lambda x: nan if x > 0.6 and rng.random() < 0.5 else payoff(x))
        return seeker.estimate

    assert np.median([estimate(seed) for seed in SEEDS]) == pytest.approx(0.6, abs=0.02)


def test_a_capped_probe_retreats_from_a_cliff_that_moves_in():
    seeker = Seeker((0, 100), seed=1, max_probe=5)
    tune(seeker, noisy(lambda x: x if x <= 75 else nan, 1, 1), 1000)
    tune(seeker, noisy(lambda x: x if x <= 60 else nan, 1, 2), 1000)
    assert 58 < seeker.estimate <= 60


@pytest.mark.parametrize("seed", SEEDS)
def test_a_capped_probe_does_not_rest_on_the_slope(seed):
    seeker = Seeker((0, 1), seed=seed, max_change=0.02, tolerance=0.05)
    tune(seeker, noisy(hill(0.75), 0.005, seed), 1000)
    assert seeker.interval[0] <= 0.75 <= seeker.interval[1]


@pytest.mark.parametrize("seed", range(3))
def test_coupled_knobs_follow_their_ridge_and_do_not_claim_too_much(seed):
    def ridge(x):
        u, v = x - [0.7, 0.3]
        return -(u**2 + v**2 + 1.8 * u * v)

    tune(seeker := Seeker([(0, 1)] * 2, seed=seed), noisy(ridge, 0.003, seed))
    low, high = seeker.interval
    assert seeker.estimate == pytest.approx([0.7, 0.3], abs=0.03)
    assert (low <= [0.7, 0.3]).all() and (high >= [0.7, 0.3]).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_random_dropouts_do_not_move_the_answer(seed):
    rng, top = np.random.default_rng(seed), random_top(seed)
    payoff = noisy(hill(top), 0.003, seed)
    tune(seeker := Seeker((0, 1), seed=seed), lambda x: nan if rng.random() < 0.3 else payoff(x))
    assert seeker.estimate == pytest.approx(top, abs=0.02)


def test_it_says_when_readings_stop_and_goes_on_when_they_return():
    seeker, payoff = Seeker((0, 1), seed=1), noisy(hill(0.3), 0.003, 1)
    tune(seeker, payoff, 500)
    tune(seeker, lambda _: None, 200)
    assert seeker.status.startswith("Cannot get readings")
    tune(seeker, payoff, 500)
    assert seeker.status.startswith("Refining")
    assert seeker.estimate == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("options", [{}, {"max_probe": 0.4, "start": 32}])
def test_it_says_when_the_readings_do_not_respond(options):
    tune(seeker := Seeker((1, 64), seed=1, **options), lambda _: 5.0, 200)
    assert "do not respond" in seeker.status
    assert seeker.interval == (1, 64)


def test_devices_without_an_index_find_the_equilibrium_even_with_one_seed():
    found = [play([Seeker((0, 6), seed=s) for _ in range(2)], cournot(s)) for s in SEEDS]
    assert np.median(np.abs(np.array(found) - 4)) < 0.06  # a cartel would make 3 each


def test_devices_make_room_for_a_newcomer():
    def error(seed):
        firms, market = [Seeker((0, 6), seed=10 * seed + j) for j in range(3)], cournot(seed)
        play(firms[:2], market, 5000)
        return np.abs(play(firms, market) - 3).max()

    assert np.median([error(seed) for seed in range(5)]) < 0.12


def miss_of_least_powers(cross, noise, seed):
    """The error in dB of the worst of some radios that each want an SINR of 2."""
    least = 10 * np.log10(np.linalg.solve(np.eye(len(noise)) - 2 * cross, 2 * noise))

    def payoffs(dbm):
        power = 10 ** (dbm / 10)
        return -((10 * np.log10(power / (cross @ power + noise) / 2)) ** 2)

    seekers = [Seeker((-37, 23), seed=10 * seed + j) for j in range(len(noise))]
    return np.abs(play(seekers, payoffs) - least).max()


@pytest.mark.parametrize("seed", range(3))
def test_radios_find_the_least_powers_that_meet_their_targets(seed):
    rng = np.random.default_rng(seed)
    cross = 10 ** rng.uniform(-2.5, -1, (5, 5)) * (1 - np.eye(5))
    assert miss_of_least_powers(cross, 10 ** rng.uniform(-2, 0, 5), seed) < 1


def test_radios_near_the_limit_of_their_targets_keep_moving():
    """Each best reply closes only a seventh of the way, so the others never stop changing."""
    for seed in range(10):
        rng = np.random.default_rng(seed)
        cross = 10 ** rng.uniform(-2, 0, (7, 7)) * (1 - np.eye(7))
        cross *= 0.85 / 2 / np.abs(np.linalg.eigvals(cross)).max()
        assert miss_of_least_powers(cross, 10 ** rng.uniform(-3, -2, 7), seed) < 1


def test_the_interval_covers_the_optimum_about_95_times_in_100():
    covered, widths = [], []
    for seed in range(300):
        rng, top = np.random.default_rng(seed), random_top(seed)
        skew, noise = rng.uniform(-3, 3), 10 ** rng.uniform(-3, -1.5)

        def peak(x, skew=skew, top=top):
            return -2 * (exp(skew * (x - top)) - 1 - skew * (x - top)) / skew**2

        tune(seeker := Seeker((0, 1), seed=seed), noisy(peak, noise, seed), 600)
        low, high = seeker.interval
        covered.append(low <= top <= high)
        widths.append(high - low)
    assert 0.9 <= np.mean(covered) <= 0.99
    assert np.median(widths) < 0.1


def test_it_rests_within_the_tolerance_and_wakes_after_a_change():
    seeker = Seeker((0, 1), seed=1, tolerance=0.05)
    actions, _ = tune(seeker, noisy(hill(0.3), 0.001, 1), 2000)
    assert seeker.resting and set(actions[-200:]) == {seeker.estimate}
    assert np.ptp(seeker.interval) <= 0.05
    tune(seeker, noisy(hill(0.5), 0.001, 2), 2000)
    assert seeker.resting and seeker.estimate == pytest.approx(0.5, abs=0.025)


def test_knobs_on_log_and_integer_scales_are_minimised_together():
    def loss(x):
        return (log10(x[0]) + 3.5) ** 2 + ((x[1] - 14) / 8) ** 2

    flags = {"log": [True, False], "integer": [False, True]}
    seeker = Seeker([(1e-7, 1), (1, 64)], seed=1, minimize=True, **flags)
    actions, _ = tune(seeker, noisy(loss, 0.01, 1), 1500)
    assert (actions[:, 1] % 1 == 0).all()
    assert log10(seeker.estimate[0]) == pytest.approx(-3.5, abs=0.05)
    assert seeker.estimate[1] == 14


@pytest.mark.parametrize("caps", [{}, {"max_change": 1}, {"max_probe": 1.5}])
def test_an_integer_knob_finds_the_best_number_of_threads(caps):
    seeker = Seeker((1, 64), seed=1, integer=True, **caps)
    actions, _ = tune(seeker, lambda n: n / (1 + 0.03 * (n - 1) + 0.005 * n * (n - 1)))
    assert seeker.estimate == 14
    assert np.abs(np.diff(actions)).max() <= caps.get("max_change", 64)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": (1, 64), "integer": True, "max_probe": 0.4}, "at least 1"),
        ({"bounds": (0.2, 0.8), "integer": True}, "whole number"),
        ({"bounds": (0, 1), "log": True}, "above 0"),
        ({"bounds": (1, 2), "log": [True, False]}, "each"),
        ({"bounds": (0, 1), "max_delay": 101}, "at most 100"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Seeker(**options)


def test_a_file_of_format_1_keeps_its_estimate_its_caps_and_its_pending_action(tmp_path):
    saved = json.loads((Path(__file__).parents[1] / "stored/1/seeker.json").read_text())
    saved["settings"] |= {"max_probe": 1.5, "max_change": 2.0}
    (tmp_path / "old.json").write_text(json.dumps(saved))
    seeker = Seeker.load(tmp_path / "old.json")
    assert (seeker.estimate, seeker.ask()) == (saved["estimate"][0], saved["action"][0])
    actions, _ = tune(seeker, hill(6), 300)
    assert np.abs(actions - 6).max() < 1.51 and np.abs(np.diff(actions)).max() <= 2
    assert seeker.estimate == pytest.approx(6, abs=0.01)
