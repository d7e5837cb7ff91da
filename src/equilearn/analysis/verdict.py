"""The status of a run, as its summary states it."""

import numpy as np

from equilearn.analysis.status import Status, status
from equilearn.engine.errors import InputError
from equilearn.engine.game import Game
from equilearn.engine.result import Result

#: A gap in a box takes a best response of every player, so only so many are worked out.
_MOST_ROUNDS, _MOST_REPLICATES = 25, 2


def verdict(result: Result, game: Game | None = None) -> Status | None:
    """`status` of the rounds since conditions last changed, or None if too little is recorded.

    Over the whole run, the way into an event and out of it would pass for an oscillation.
    """
    data, rounds = result.data, result.data["round"].values
    events = result.meta["game"].get("events", ())
    turns = (t for event in events for t in (event["first"], (event["last"] or 0) + 1))
    if before := max((t - 1 for t in turns if t <= rounds[-1]), default=0):
        data = data.isel(round=slice(np.searchsorted(rounds, before, "right"), None))
        data = data.assign_coords(round=data["round"] - before)
    if game is not None and game.space.states == 1:
        picked = np.unique(np.linspace(0, data.sizes["round"] - 1, _MOST_ROUNDS).astype(int))
        data = data.isel(round=picked, replicate=slice(_MOST_REPLICATES), missing_dims="ignore")
    else:
        game = None
    try:
        return status(Result(data, result.meta), game)
    except InputError:
        return None
