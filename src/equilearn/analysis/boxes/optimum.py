"""Searches for the social optimum of an expected game, by local searches from many starts."""

import numpy as np

from equilearn._util.errors import check_count
from equilearn._util.types import Floats
from equilearn.games.box import Expectation

#: The most starting points. Each takes a local search of its own.
_MOST_STARTS = 10**6
#: Random starts follow a beta distribution with these parameters. It favours the corners, since
#: an optimum often switches some players off and runs others at their limit.
_START_BETA = 0.3, 0.5
#: Ends a search on sampled payoffs, whose gradient may never vanish.
_MOST_EVALUATIONS = 500
#: Every pass of switching raises the welfare, but later ones seldom find anything.
_MOST_SWITCHING_PASSES = 4
#: A pass takes two evaluations for each coordinate. With more, it would outweigh the searches.
_MOST_SWITCHED_COORDINATES = 1000


def starting_points(game: Expectation, count: int, seed: int) -> list[Floats]:
    """Return `count` points: the game's start, the top corner, and then random ones."""
    check_count("starts", count, most=_MOST_STARTS)
    rng = np.random.default_rng(seed)
    low = np.where(np.isfinite(game.low), game.low, game.space.start)
    shares = [np.ones(len(low)), *rng.beta(*_START_BETA, (count, len(low)))]
    points = [np.minimum(low + share * game.scale, game.high) for share in shares]
    return [game.space.start, *points][:count]


def best_optimum(game: Expectation, starts: list[Floats]) -> Floats:
    """Return the best local optimum from these starts, bettered by switching single coordinates."""
    optima = [local_optimum(game, start) for start in starts]
    best = max(optima, key=lambda action: game.payoffs(action).sum())
    if len(best) > _MOST_SWITCHED_COORDINATES:
        return best
    for _ in range(_MOST_SWITCHING_PASSES):
        switched = _switch_to_bounds(game, best)
        if (switched == best).all():
            break
        best = local_optimum(game, switched)
    return best


def _switch_to_bounds(game: Expectation, action: Floats) -> Floats:
    """Move each coordinate in turn to either of its bounds, if that raises the sum of payoffs.

    A local search cannot see that a player had better be switched off or on. It also stops short
    of a bound where the payoffs flatten out, as they do at low powers in decibels.
    """
    welfare = game.payoffs(action).sum()
    for row, side in np.argwhere(np.isfinite(game.space.bounds)):
        trial = action.copy()
        trial[row] = game.space.bounds[row, side]
        if trial[row] != action[row] and (tried := game.payoffs(trial).sum()) > welfare:
            action, welfare = trial, tried
    return action


def local_optimum(game: Expectation, start: Floats) -> Floats:
    """Maximise the sum of payoffs from `start`, by L-BFGS-B (Byrd, Lu, Nocedal and Zhu, 1995)."""
    from scipy.optimize import minimize

    # The search runs on actions and payoffs that are both scaled to a size of about 1.
    scale = game.scale
    payoff_unit = np.abs(game.total_gradient(start) * scale).max() or 1.0

    def cost_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        action = np.clip(scaled * scale, game.low, game.high)
        slope = game.total_gradient(action) * scale
        return -game.payoffs(action).sum() / payoff_unit, -slope / payoff_unit

    bounds = game.space.bounds / scale[:, None]
    options = {"ftol": 0.0, "gtol": game.difference_width**2, "maxfun": _MOST_EVALUATIONS}
    found = minimize(cost_and_gradient, start / scale, jac=True, bounds=bounds, options=options)
    return np.clip(found.x * scale, game.low, game.high)
