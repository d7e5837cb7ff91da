"""Finds the prices under which a chosen action is an equilibrium of an expected game.

At the social optimum, each coordinate is charged the harm that one more unit of it does to the
other players. This is a Pigouvian tax, and in radio networks it is the interference price of Huang,
Berry and Honig (2006). Each player's own gradient then equals that of the welfare. So a player whom
the optimum puts on a bound is pressed against that bound, and is not left indifferent there.
"""

from collections.abc import Callable

import numpy as np

from equilearn._util.types import Floats
from equilearn.analysis.boxes.best_response import Responses, best_responses
from equilearn.games.box import Expectation

#: The amount on which each coordinate is charged, and its derivative in the action.
Usage = Callable[[Floats], tuple[Floats, Floats]]
#: How often the prices of players who would jump off their bounds are raised.
_MOST_RAISES = 8
#: The most rounds of pricing. Each takes a search for best responses, and few are needed.
_MOST_PRICING_ROUNDS = 20


def refine_by_pricing(game: Expectation, action: Floats, usage: Usage) -> Floats:
    """Let all players respond best to the prices of their harm, for as long as the welfare rises.

    In a large game, a local search leaves many players short of their bounds, where the welfare is
    nearly flat. That costs little welfare, but prices that held them there would be far too low.
    """
    welfare = game.payoffs(action).sum()
    for _ in range(_MOST_PRICING_ROUNDS):
        harm = (game.gradient(action) - game.total_gradient(action)) / usage(action)[1]
        response = _respond(game, action, harm, usage).action
        if not (raised := game.payoffs(response).sum()) > welfare:
            break
        action, welfare = response, raised
    return action


def steering_prices(game: Expectation, action: Floats, usage: Usage) -> Floats | None:
    """Return a charge for each unit of usage that holds all players at `action`, or None."""
    near = game.difference_width * game.scale
    side = 1.0 * (action <= game.low + near) - (action >= game.high - near)  # +1 at the low bound
    used, used_slope = usage(action)
    # The harm to the others is the own gradient less that of the welfare. At an optimum, the latter
    # is 0 inside the bounds and points outward on them. This form holds other actions too.
    prices = (game.gradient(action) + side * np.abs(game.total_gradient(action))) / used_slope
    for _ in range(_MOST_RAISES):
        best = _respond(game, action, prices, usage)
        if not best.matters.any():
            return prices
        # A payoff that is not concave can tempt a player far from its bound. The charge for that
        # jump is raised by twice its gain, so that it loses what it would have won.
        jump = _by_player(game, np.abs(side * (usage(best.action)[0] - used)))
        if not jump[best.matters].all():
            return None
        raises = np.divide(2 * best.gain, jump, out=np.zeros(len(jump)), where=best.matters)
        prices += side * raises[game.space.owner]
    return None


def _respond(game: Expectation, action: Floats, prices: Floats, usage: Usage) -> Responses:
    return best_responses(game, action, lambda own: _by_player(game, prices * usage(own)[0]))


def _by_player(game: Expectation, values: Floats) -> Floats:
    return np.add.reduceat(values, game.space.first[:-1])
