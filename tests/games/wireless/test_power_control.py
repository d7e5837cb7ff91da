"""Foschini-Miljanic and WMMSE."""

import re

import numpy as np
import pytest
from radio_helpers import uplink, uplink_gains
from scipy import optimize, stats

from equilearn import BoxJudge, Channel, InputError, WirelessGame, foschini_miljanic, wmmse

NOISE = 10**-11.6


def least_by_linear_program(gains, target_db, low, high):
    """The least total power in mW that meets the targets, or None."""
    alone = 10 ** (np.asarray(target_db) / 10) / gains.diagonal()
    coupling = alone[:, None] * (gains - np.diag(gains.diagonal()))
    bounds = 10 ** (low / 10), 10 ** (high / 10)
    return optimize.linprog(np.ones(7), coupling - np.eye(7), -alone * NOISE, bounds=bounds).x


@pytest.mark.parametrize("bounds", [(-37, 23), (0, 23), (-37, 5)])
def test_the_least_powers_are_those_of_a_linear_program(bounds):
    feasible = []
    for seed in range(20):
        targets = np.random.default_rng(seed).uniform(-3, 6, 7)
        game = uplink(seed, bounds=bounds, payoff="sinr-target", target_db=targets)
        least = least_by_linear_program(uplink_gains(seed), targets, *bounds)
        feasible.append(least is not None)
        if feasible[-1]:
            assert foschini_miljanic(game) == pytest.approx(10 * np.log10(least), abs=1e-5)
            continue
        with pytest.raises(InputError, match="infeasible") as caught:
            foschini_miljanic(game)
        cut = float(re.search(r"at least (\S+) dB", str(caught.value))[1])
        assert least_by_linear_program(uplink_gains(seed), targets - cut, *bounds) is not None
        assert least_by_linear_program(uplink_gains(seed), targets - cut + 0.011, *bounds) is None
    assert any(feasible) and not all(feasible)


def test_infeasible_targets_are_told_apart_by_their_cause():
    # Two links with the cross gain 0.1 reach an SINR of p / (1 + 0.1 p), which stays below 10.
    game = WirelessGame(Channel.symmetric(2, 0.1), (0, 5), noise=1)
    assert foschini_miljanic(game, 10 * np.log10(2)) == pytest.approx([2.5, 2.5])
    assert foschini_miljanic(game, 10 * np.log10(10 / 3)) == pytest.approx([5, 5])
    with pytest.raises(InputError, match=r"needs a power of 10, and its most is 5\. .* 1\.77 dB"):
        foschini_miljanic(game, 10 * np.log10(5))
    for target_db in 10, 20:
        with pytest.raises(InputError, match="interfere too much"):
            foschini_miljanic(game, target_db)


def test_each_method_refuses_a_game_that_does_not_suit_it():
    with pytest.raises(InputError, match="give target_db"):
        foschini_miljanic(uplink(0))
    with pytest.raises(InputError, match="maximises rates"):
        wmmse(uplink(0, payoff="goodput"))


@pytest.mark.parametrize("seed", range(4))
def test_wmmse_follows_the_published_updates(seed):
    h, top = np.sqrt(uplink_gains(seed) / NOISE), 10 ** (23 / 20)
    v, own = np.full(7, top), h.diagonal()
    for _ in range(300):
        u = own * v / (h**2 @ v**2 + 1)
        w = 1 / (1 - u * own * v)
        v = np.clip(w * u * own / (h.T**2 @ (w * u**2)), 10 ** (-37 / 20), top)
    assert wmmse(uplink(seed), 300) == pytest.approx(20 * np.log10(v), abs=1e-6)
    assert wmmse(uplink(seed, "linear"), 300) == pytest.approx(v**2, rel=1e-6)


@pytest.mark.parametrize(("links", "published"), [(10, 2.828), (20, 3.641), (30, 4.153)])
def test_wmmse_reaches_the_known_mean_sum_rates_on_gaussian_channels(links, published):
    rng, rates = np.random.default_rng(links), []
    for gains in rng.exponential(size=(200, links, links)):
        channel = Channel.from_matrix(gains, unit="linear", rows="receivers")
        game = WirelessGame(channel, (0, 1), noise=1, fading=None)
        rates.append(np.log2(1 + game.sinr(wmmse(game, 100))).sum())
    assert abs(np.mean(rates) - published) < 3 * stats.sem(rates)


@pytest.mark.parametrize("price", [2, -50])
def test_wmmse_counts_the_price_of_power(price):
    game = WirelessGame.paper(3, 0.1, fading=None, price=price)
    judge = BoxJudge(game)
    best = optimize.minimize_scalar(lambda p: -judge.payoffs(p).sum(), bounds=(0, 20))
    assert wmmse(game) == pytest.approx([best.x] * 3, abs=1e-4)
