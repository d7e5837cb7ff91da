"""The social optimum of games that are not concave, and the prices that lead to it."""

from dataclasses import replace

import numpy as np
import pytest
from radio_helpers import uplink, uplink_gains

import equilearn as el

BITS = 1 / np.log(2)


def crowd(seed, unit):
    """Twenty links in a small square, of which the optimum silences many."""
    ends = el.scattered_links(20, side=400, seed=seed)
    bounds, noise = ((-20, 40), -102) if unit == "dBm" else ((0, 1e4), 10**-10.2)
    channel = el.channel_from_positions(*ends, el.ShortRange())
    return el.WirelessGame(channel, bounds, noise=noise, power_unit=unit, fading=None)


@pytest.mark.parametrize("seed", range(5))
def test_a_link_pays_the_harm_that_one_more_milliwatt_does_to_the_others(seed):
    judge = el.BoxJudge(uplink(seed))
    optimum = judge.optimum().action
    gains, powers = uplink_gains(seed), 10 ** (optimum / 10)
    total = gains @ powers + 10**-11.6
    loss = 1 / (total - gains.diagonal() * powers) - 1 / total  # of rate, per mW of interference
    harm = loss @ (gains - np.diag(gains.diagonal()))
    assert judge.optimal_prices(optimum) == pytest.approx(harm, rel=1e-4)


@pytest.mark.parametrize("unit", ["dBm", "linear"])
@pytest.mark.parametrize("layout", [uplink, crowd])
@pytest.mark.parametrize("seed", [2, 3, 4])
def test_the_optimum_matches_wmmse_and_its_prices_lead_gradient_play_there(layout, unit, seed):
    game = layout(seed, unit)
    judge = el.BoxJudge(game)
    best = judge.optimum(starts=2)
    assert best.welfare >= judge.payoffs(el.wmmse(game)).sum() - 1e-9
    priced = replace(game, price=judge.optimal_prices(best.action))
    learned = el.play(priced, el.GradientPlay(), 20_000, threads=1).data["final_estimate"]
    assert judge.payoffs(learned.values[0]).sum() == pytest.approx(best.welfare, rel=1e-3)


@pytest.mark.parametrize("fading", [None, el.Rayleigh()])
@pytest.mark.parametrize("seed", range(5))
def test_the_prices_lead_learners_who_see_only_payoffs_to_the_optimum(seed, fading):
    game = uplink(seed, bandwidth=BITS, fading=fading)
    judge = el.BoxJudge(game)
    best = judge.optimum(starts=4)
    priced = replace(game, price=judge.optimal_prices(best.action))
    learned = el.play(priced, el.Seeking(), 30_000, seed=1, threads=1).data["final_estimate"]
    assert judge.payoffs(learned.values[0]).sum() > 0.98 * best.welfare > judge.payoffs(23).sum()


def test_a_firm_that_the_optimum_shuts_is_charged_more_than_would_leave_it_indifferent():
    # The cheap firm makes 6 and the price is 6. The other would gain 4 a unit, and cost it 6.
    judge = el.BoxJudge(el.CournotGame([0, 2], (0, 12), intercept=12))
    assert judge.optimum().action == pytest.approx([6, 0])
    assert judge.optimal_prices() == pytest.approx([0, 6], abs=1e-6)


def test_a_player_who_would_jump_off_its_bound_is_charged_enough_to_stay():
    # The first player's gain and harm are both 0 at the margin, but it gains 1 by a jump to 1.
    game = el.BoxGame(lambda a, rng: [a[0] ** 2, -3 * a[0] ** 2 - (a[1] - 0.5) ** 2], 2, (0, 1))
    judge = el.BoxJudge(game)
    assert judge.optimum().action == pytest.approx([0, 0.5], abs=1e-4)
    assert judge.optimal_prices()[0] > 1


def test_the_optimum_finds_a_switch_that_no_local_search_sees():
    # Each player has a broad peak of 0 at 0.5, and earns 1 only at the very bottom of its range.
    game = el.BoxGame(lambda a, rng: 1.25 * np.exp(-200 * a) - (a - 0.5) ** 2, 6, (0, 1))
    assert el.BoxJudge(game).optimum(starts=2).welfare == pytest.approx(6)


@pytest.mark.slow
def test_the_prices_lead_to_the_optimum_of_a_network_too_large_for_a_local_search_to_finish():
    ends = el.scattered_links(1200, side=3100, seed=1)
    channel = el.channel_from_positions(*ends, el.LogDistance(), reach=300)
    game = el.WirelessGame(channel, (-37, 23), noise=-100, power_unit="dBm", fading=None)
    judge = el.BoxJudge(game)
    best = judge.optimum(starts=2)
    priced = replace(game, price=judge.optimal_prices(best.action))
    learned = el.play(priced, el.GradientPlay(), 5000, threads=1).data["final_estimate"]
    assert judge.payoffs(learned.values[0]).sum() == pytest.approx(best.welfare, rel=1e-3)
