"""The payoff −(SINR in dB − target)²."""

import numpy as np
import pytest
from radio_helpers import agrees, rounds_at, uplink, uplink_gains
from scipy import integrate, stats

from equilearn import (
    BoxJudge,
    Channel,
    GradientPlay,
    InputError,
    Rayleigh,
    Rician,
    WirelessGame,
    play,
)
from equilearn.games.box import Expectation

TARGETS, DBM = np.linspace(-3, 6, 7), np.linspace(15, -20, 7)
FADINGS = [None, Rayleigh(), Rician(4)]


def aiming(seed=0, unit="dBm", **options):
    return uplink(seed, unit, **{"payoff": "sinr-target", "target_db": TARGETS} | options)


@pytest.mark.parametrize("unit", ["dBm", "linear"])
def test_a_round_pays_the_squared_miss_in_decibels_less_the_price(unit):
    powers = 10 ** (DBM / 10)
    heard = uplink_gains(0) * powers
    sinr = heard.diagonal() / (heard.sum(axis=1) - heard.diagonal() + 10**-11.6)
    game = aiming(unit=unit, bandwidth=2, price=0.3)
    payoffs, _ = rounds_at(game, DBM if unit == "dBm" else powers, width=3)
    expected = -2 * (10 * np.log10(sinr) - TARGETS) ** 2 - 0.3 * powers
    assert payoffs[0, :, -1] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("fading", FADINGS)
@pytest.mark.parametrize("unit", ["dBm", "linear"])
def test_the_expected_payoffs_and_gradients_are_the_means_of_the_rounds(unit, fading):
    game = aiming(unit=unit, fading=fading, bandwidth=2, price=0.3)
    action, expected = DBM if unit == "dBm" else 10 ** (DBM / 10), game.expectation()
    for kind, mean in ("payoff", expected.payoffs(action)), ("gradient", expected.gradient(action)):
        draws = rounds_at(game, action, width=40_000 if fading else 1, kind=kind)[0][0]
        assert agrees(draws, mean) if fading else draws[:, 0] == pytest.approx(mean)


@pytest.mark.parametrize("fading", FADINGS)
def test_the_exact_derivatives_match_differences(fading):
    expected = aiming(fading=fading, price=0.3).expectation()
    for method in "gradient", "total_gradient":
        by_differences = getattr(Expectation, method)(expected, DBM)
        assert getattr(expected, method)(DBM) == pytest.approx(by_differences, abs=1e-5)
    by_differences = Expectation.jacobian(expected, DBM)
    assert expected.jacobian(DBM).toarray() == pytest.approx(by_differences, abs=1e-5)


@pytest.mark.parametrize("k_factor", [0, 0.5, 10, 1e4])
def test_a_lone_faded_link_puts_its_mean_decibels_on_the_target(k_factor):
    fade = stats.ncx2(2, 2 * k_factor, scale=1 / (2 + 2 * k_factor))

    def mean(function):
        return integrate.quad(lambda share: function(10 * np.log10(fade.ppf(share))), 0, 1)[0]

    keys = {"noise": 0, "power_unit": "dBm", "payoff": "sinr-target", "target_db": 3}
    game = WirelessGame(Channel.symmetric(1, 0), (-30, 30), fading=Rician(k_factor), **keys)
    found, loss = BoxJudge(game).equilibrium(), mean(lambda db: db)
    assert found.action == pytest.approx([3 - loss], abs=1e-6)
    assert found.welfare == pytest.approx(-mean(lambda db: (db - loss) ** 2), rel=1e-5)


@pytest.mark.parametrize("unit", ["dBm", "linear"])
@pytest.mark.parametrize("seed", range(6))
def test_the_equilibrium_is_where_gradient_play_ends_whether_targets_are_feasible_or_not(
    seed, unit
):
    result = play(aiming(seed, target_db=3), GradientPlay(0.5), 5000, threads=1)
    found = BoxJudge(aiming(seed, unit, target_db=3)).equilibrium().action
    dbm = found if unit == "dBm" else 10 * np.log10(found)
    assert dbm == pytest.approx(result.data["final_estimate"].values[0], abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_db": None}, "go together"),
        ({"payoff": "rate"}, "go together"),
        ({"target_db": [1, 2]}, "each of the 7"),
        ({"target_db": 1000}, "is in dB"),
        ({"unit": "linear", "bounds": (0, 200)}, "must be above 0"),
    ],
)
def test_targets_that_make_no_sense_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        aiming(**options)


def test_a_link_that_a_frame_leaves_unheard_can_have_no_target():
    channel = Channel.from_pairs([0, 1], [0, 1], [[1, 1], [1, 0]], unit="linear")
    with pytest.raises(InputError, match="Link 1 has no gain"):
        WirelessGame(channel, (1, 2), noise=1, payoff="sinr-target", target_db=0)
