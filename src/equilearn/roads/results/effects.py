"""What events had done to the links in given rounds of a run, as its result stores it."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.roads.results.tables import link_capacity


class Effect(IntEnum):
    """What an event or a scheme does to a link. Each is a bit, so that they can be added."""

    CLOSED = 1
    CHANGED = 2
    MISREPORTED = 4
    NEW = 8


class LinkConditions(NamedTuple):
    """The state of the links by (round, link)."""

    capacity: Floats
    free_time: Floats
    effects: np.ndarray  # sums of `Effect`


def link_conditions(result: Result, rounds: Sequence[int]) -> LinkConditions:
    """Return the links' conditions in these rounds. A solution has them in one row."""
    data, count = result.data, max(len(rounds), 1)
    capacity, free_time = (np.tile(data[n].values, (count, 1)) for n in ("capacity", "free_time"))
    effects = np.zeros(capacity.shape, np.int8)
    if "effect" not in data.dims:
        if "final_capacity" in data:  # such a result tells the capacity of its last round only
            cut = link_capacity(result) != capacity
            is_last = np.equal(rounds, result.meta["rounds"])[:, None]
            capacity = np.where(cut, np.where(is_last, link_capacity(result), np.nan), capacity)
        return LinkConditions(capacity, free_time, effects)
    first, last, links = (data[f"effect_{name}"].values for name in ("first", "last", "link"))
    stored = [data[f"effect_{name}"].values for name in ("capacity", "free_time", "kind")]
    for row, t in enumerate(rounds):
        now = (first <= t) & (t <= last)
        for table, values in zip((capacity, free_time, effects), stored, strict=True):
            table[row, links[now]] = values[now]
    return LinkConditions(capacity, free_time, effects)
