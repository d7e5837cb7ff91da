"""The kernels that count turn penalties in a round. A game without penalties binds none of them.

A penalty does not depend on flow, so each route has a constant sum of them. Rounds therefore run on
links alone, and add that sum to the route's loss.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import lean
from equilearn._numba.pointers import Bound
from equilearn._util.types import Floats, Ints
from equilearn.roads.learning.active_routes import ActiveRoutes


class _Penalties(NamedTuple):
    penalty: Floats  # (options,)
    loss: Floats  # (options, replicates)


@lean
def _add_penalties(state: _Penalties, t: int) -> None:
    penalty, loss = state.penalty, state.loss
    for option in range(len(loss)):
        for r in range(loss.shape[1]):
            loss[option, r] += penalty[option]


def add_penalties(active: ActiveRoutes, loss: Floats) -> Bound:
    """Bind the stage that adds each option's penalties to its loss."""
    return Bound(_add_penalties, _Penalties(active.penalty, loss))


class _TurnTime(NamedTuple):
    user_class: Ints  # (options,)
    weight: Floats  # (options,) the pair's demand x the route's penalties
    fixed: Floats  # (class,) the time of the pairs that are not players
    driven: Floats  # (options, replicates)
    spent: Floats  # (2, class, replicate) in this round, and summed over the rounds
    daily: Floats  # as `DailyTotals.entries`; it may have no rounds


@lean
def _count_turn_time(state: _TurnTime, t: int) -> None:
    spent, driven, weight, daily = state.spent, state.driven, state.weight, state.daily
    for c in range(spent.shape[1]):
        for r in range(spent.shape[2]):
            spent[0, c, r] = state.fixed[c]
    for option in range(len(driven)):
        for r in range(driven.shape[1]):
            spent[0, state.user_class[option], r] += weight[option] * driven[option, r]
    for c in range(spent.shape[1]):
        for r in range(spent.shape[2]):
            spent[1, c, r] += spent[0, c, r]
            if len(daily):
                daily[t - 1, 0, c, r] += spent[0, c, r]
                daily[t - 1, 1, c, r] += spent[0, c, r]


def count_turn_time(active: ActiveRoutes, driven: Floats, spent: Floats, daily: Floats) -> Bound:
    """Bind the stage that sums each class's time in turns, and adds it to the day's totals."""
    options = active.options
    user_class = options.user_class.repeat(np.diff(options.start))
    weight = options.demand * active.penalty
    state = _TurnTime(user_class, weight, active.fixed_turn_time, driven, spent, daily)
    return Bound(_count_turn_time, state)
