"""A seeker with its defaults, where the payoff still rises at a limit that it must not pass."""

from collections import deque

import numpy as np
import pytest

from equilearn import Seeker

SEEDS = range(10)


def miss(seed, sign, *, dead=0, limit_dead=0, dropouts=0.0):
    """How far short of a random limit the estimate ends."""
    rng = np.random.default_rng(seed)
    limit, seeker, past = rng.uniform(0.3, 0.8), Seeker((0, 1), seed=seed), deque([0.1] * 9, 9)
    for _ in range(3000):
        past.appendleft(seeker.ask())
        broken, noise = past[limit_dead] > limit, 0.01 * rng.standard_normal()
        if rng.random() < dropouts or (broken and sign == "none"):
            seeker.tell(None)
        elif broken and sign == "zero":
            seeker.tell(noise)
        else:
            seeker.tell(2 + past[dead] + noise, feasible=not broken)
    return limit - seeker.estimate


@pytest.mark.parametrize("sign", ["none", "flag"])
@pytest.mark.parametrize(("dead", "limit_dead"), [(3, 0), (0, 3), (2, 6)])
def test_a_limit_may_show_sooner_or_later_than_the_payoff(sign, dead, limit_dead):
    for seed in SEEDS:
        assert 0 <= miss(seed, sign, dead=dead, limit_dead=limit_dead) < 0.02


@pytest.mark.parametrize("dead", [1, 3, 6])
def test_a_late_crash_to_zero_is_kept_clear_of(dead):
    for seed in SEEDS:
        assert 0 <= miss(seed, "zero", dead=dead, limit_dead=dead) < 0.02


@pytest.mark.parametrize("sign", ["flag", "zero"])
def test_dropouts_do_not_move_a_limit(sign):
    for seed in SEEDS:
        assert 0 <= miss(seed, sign, dropouts=0.3) < 0.02


def test_a_crash_to_zero_beyond_a_slanted_limit_is_taken_for_a_limit():
    for seed in SEEDS:
        seeker, rng = Seeker([(0, 1)] * 2, seed=seed), np.random.default_rng(seed)
        for _ in range(3000):
            x = seeker.ask()
            seeker.tell((x.sum() <= 1.2) * (3 - np.sum((x - 0.9) ** 2)) + 0.003 * rng.normal())
        assert 0.58 < seeker.estimate.mean() <= 0.6  # within 2% of the range, on the good side
        assert seeker.status.startswith("Keeping to the edge")


def estimate_within(is_feasible, peak, seed):
    seeker, rng = Seeker([(0, 1)] * len(peak), seed=seed), np.random.default_rng(seed)
    for _ in range(3000):
        x = seeker.ask()
        seeker.tell(-np.sum((x - peak) ** 2) + 0.003 * rng.normal(), feasible=is_feasible(x))
    return seeker.estimate


@pytest.mark.parametrize("seed", SEEDS)
def test_two_knobs_slide_to_the_best_place_on_a_limit_of_any_slant(seed):
    rng = np.random.default_rng(seed)
    best, angle = rng.uniform(0.3, 0.7, 2), rng.uniform(0, 2 * np.pi)
    normal = np.array([np.cos(angle), np.sin(angle)])
    found = estimate_within(lambda x: (x - best) @ normal <= 0, best + 0.3 * normal, seed)
    assert (found - best) @ normal <= 0
    assert found == pytest.approx(best, abs=0.05)


@pytest.mark.parametrize("seed", SEEDS)
def test_three_knobs_do_not_get_lost_in_a_corner(seed):
    corner = np.random.default_rng(seed).uniform(0.25, 0.6, 3)
    found = estimate_within(lambda x: (x <= corner).all(), corner + 0.3, seed)
    assert np.sqrt(np.mean((found - corner) ** 2)) < 0.08
