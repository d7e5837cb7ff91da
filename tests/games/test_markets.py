"""The Cournot and the quadratic game."""

import numpy as np
import pytest
from radio_helpers import agrees, rounds_at

from equilearn import InputError
from equilearn.games.box import Expectation
from equilearn.games.cournot import CournotGame
from equilearn.games.quadratic import QuadraticGame

COSTS, CENTRE = np.array([10, 12, 14, 16]), np.array([0.2, 0.4, 0.6, 0.8])
ACTION = np.array([0.7, 0.1, 0.5, 0.9])
LOPSIDED = np.arange(16.0).reshape(4, 4) * (1 - np.eye(4)) / 50
COURNOT = CournotGame(COSTS, (0, 50), slope=2, noise=10)
QUADRATIC = QuadraticGame(
    CENTRE, (0, 1), coupling=0.3, spillover=0.5, offset=1e6, scale=1e4, noise=0.1
)
UNEVEN = QuadraticGame(
    CENTRE, (0, 1), curvature=[1, 2, 3, 4], coupling=LOPSIDED, spillover=-LOPSIDED
)


def test_firms_share_one_shock_to_the_price():
    payoffs = rounds_at(COURNOT, ACTION, width=20_000)[0][0]
    shocks = payoffs / ACTION[:, None] - (100 - 2 * ACTION.sum() - COSTS)[:, None]
    assert np.ptp(shocks, axis=0).max() < 1e-10
    assert agrees(shocks, 0)
    assert shocks.std() == pytest.approx(10, rel=0.02)


def test_quadratic_payoffs_follow_their_formula_with_separate_noise():
    u, payoffs = ACTION - CENTRE, rounds_at(QUADRATIC, ACTION, width=20_000)[0][0]
    assert agrees(payoffs, 1e6 + 1e4 * (-(u**2) + (0.3 * u + 0.5) * (u.sum() - u)))
    assert np.cov(payoffs) == pytest.approx(1e6 * np.eye(4), abs=4e4)


@pytest.mark.parametrize("game", [COURNOT, QUADRATIC, UNEVEN])
def test_the_expected_game_matches_the_play_and_its_own_differences(game):
    exact, plain = game.expectation(), Expectation(game.space)
    plain.payoffs = exact.payoffs
    assert agrees(rounds_at(game, ACTION, width=5000)[0][0], exact.payoffs(ACTION))
    told = rounds_at(game, ACTION, width=5000, kind="gradient")[0][0]
    assert agrees(told - exact.gradient(ACTION)[:, None], 0)
    for name in "gradient", "total_gradient", "jacobian":
        assert getattr(exact, name)(ACTION) == pytest.approx(getattr(plain, name)(ACTION), rel=1e-4)
    assert exact.deviations(ACTION, CENTRE) == pytest.approx(plain.deviations(ACTION, CENTRE))


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: CournotGame([], (0, 1)), "each firm"),
        (lambda: CournotGame([1, np.nan], (0, 1)), "finite"),
        (lambda: QuadraticGame([0, 0], (0, 1), coupling=[[0, 1]]), "2 x 2"),
        (lambda: QuadraticGame([0, 0], (0, 1), coupling=np.ones((2, 2))), "diagonal"),
    ],
)
def test_bad_input_is_refused_with_the_cause(build, words):
    with pytest.raises(InputError, match=words):
        build()
