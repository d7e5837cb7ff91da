import numba
import numpy as np
import pytest

import equilearn as el
from equilearn.games.cournot import CournotGame
from equilearn.games.quadratic import QuadraticGame
from equilearn.games.wireless.channel import Channel
from equilearn.games.wireless.game import WirelessGame
from equilearn.rules.box.seeking.rule import Seeking


def estimates(game, rounds, rule=None, replicates=16):
    result = el.play(game, rule or Seeking(), rounds, replicates=replicates, seed=1)
    return result.data.final_estimate.values


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_it_finds_the_equilibrium_under_fading_and_not_that_of_the_mean_gains():
    assert rms(estimates(WirelessGame.paper(), 100_000) - 3.064132) < 0.15


@pytest.mark.parametrize(("last_cost", "price"), [(18, 170 / 6), (40, 30.4)])
def test_firms_reach_the_cournot_equilibrium_even_on_a_bound(last_cost, price):
    costs = np.array([10, 12, 14, 16, last_cost])
    found = estimates(CournotGame(costs, (0, 50), noise=10, start=35), 10_000)
    assert rms(found - np.maximum(price - costs, 0)) < 0.25


def test_without_noise_the_probe_narrows_and_its_bias_goes():
    result = el.play(WirelessGame.paper(fading=None), Seeking(), 100_000, seed=1)
    assert np.abs(result.data.final_estimate - 4 / 1.01).max() < 0.002
    assert np.abs(result.data.final_action - 4 / 1.01).max() < 0.2


def test_an_equilibrium_close_to_a_bound_is_not_mistaken_for_the_bound():
    game = QuadraticGame([0.03, 0.97], (0, 1), noise=0.001)
    assert np.abs(estimates(game, 10_000) - [0.03, 0.97]).max() < 0.003


def test_rare_prizes_count_and_are_not_dropped_as_outliers():
    @numba.njit
    def lottery(effort, rng):
        return 20.0 * (rng.random(1) < effort * (1 - effort / 2) / 20) - 0.4 * effort

    assert abs(np.median(estimates(el.BoxGame(lottery, 1, (0, 1)), 100_000)) - 0.6) < 0.05


def test_players_with_vector_actions_of_different_sizes():
    best = np.array([0.2, 5.0, -1.0, 0.7])

    @numba.njit
    def payoff(action, rng):
        u = action - best
        first = -(u[0] ** 2) - 0.01 * u[1] ** 2 - u[2] ** 2 + 0.05 * u[0] * u[1] + u[3]
        return np.array([first, u[3] * (0.5 * u[0] - u[3])]) + 0.01 * rng.standard_normal(2)

    bounds = np.array([(0, 1), (0, 10), (-2, -0.5), (0, 1)])
    found = estimates(el.BoxGame(payoff, 2, bounds, sizes=[3, 1]), 10_000)
    assert np.abs((found - best) / np.diff(bounds).T).max() < 0.01


def test_each_observed_state_gets_its_own_action():
    # With the gain g known, 10 ln(1 + g p) − 2 p is highest at p = 5 − 1 / g.
    channel = Channel.from_pairs([0], [0], [[0.5], [2.0], [2.0], [0.5]], unit="linear")
    game = WirelessGame(channel, (0, 20), noise=1, bandwidth=10, price=2, fading=None, states=2)
    result = el.play(game, Seeking(), 20_000, seed=1, record=el.Record(at=range(19_997, 20_000)))
    assert result.data.estimate.values.ravel() == pytest.approx([3, 4.5, 4.5, 3], abs=0.02)


def test_the_error_does_not_grow_with_the_number_of_links():
    def error(links):
        gains = np.eye(links) + 0.01 * np.roll(np.eye(links), 1, axis=1)
        channel = Channel.from_matrix(gains, unit="linear", rows="receivers")
        game = WirelessGame(channel, (0, 20), noise=1, bandwidth=10, price=2, start=14)
        return rms(estimates(game, 3000, replicates=1000 // links) - 3.064132)

    assert error(1000) < 1.5 * error(20)


def test_explicit_frequencies_are_the_ones_played():
    game = QuadraticGame([0.5, 0.5], (0, 1), noise=0.02)  # without noise the probes soon vanish
    result = el.play(game, Seeking(frequencies=[0.9, 1.0]), 2000, seed=1, record=el.Record(every=1))
    probes = result.data.action.values[:, 0] - 0.5
    peaks = np.abs(np.fft.rfft(probes, axis=0)).argmax(axis=0) * 2 * np.pi / 2000
    assert peaks == pytest.approx([0.9, 1.0], abs=0.005)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frequencies": [1.0, 1.0 + 2 * np.pi]}, "alias"),
        ({"frequencies": [0.9]}, "one for each"),
        ({"max_probe": 0}, "above 0"),
        ({"max_probe": "wide"}, "finite number"),
        ({"max_change": [1, 2]}, "each coordinate"),
        ({"track": 2}, "at least 30"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(el.InputError, match=message):
        el.play(QuadraticGame([0.5, 0.5], (0, 1)), Seeking(**options), 1)


def test_infinite_bounds_are_refused():
    with pytest.raises(el.InputError, match="finite"):
        el.play(QuadraticGame([0.5], (0, np.inf), start=1), Seeking(), 1)
