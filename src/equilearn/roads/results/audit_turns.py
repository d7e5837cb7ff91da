"""The part of the independent check that knows which turns are legal.

It reads the network's list of turns and its switch for U-turns, and nothing of the search graph.
"""

from typing import NamedTuple

import numpy as np

from equilearn._util.types import Ints
from equilearn.roads.model.network import Network


class LegalTurns(NamedTuple):
    """The turns that a route may take. Link i leads on to `after[first[i]:first[i + 1]]`."""

    first: np.ndarray
    before: Ints
    after: Ints


def legal_turns(network: Network, closed: np.ndarray) -> LegalTurns:
    """List the turns that are not banned, between links that are not `closed`."""
    link, listed, count = np.flatnonzero(~closed), network.turns, np.int64(len(closed))
    leaving = link[np.argsort(network.tail[link])]
    low, high = (
        np.searchsorted(network.tail[leaving], network.head[link], side)
        for side in ("left", "right")
    )
    before = link.repeat(high - low)
    after = leaving[np.arange(len(before)) - np.repeat(np.cumsum(high - low) - high, high - low)]
    turn, named = before * count + after, listed.before * count + listed.after
    legal = network.through[network.head[before]] & ~np.isin(turn, named[np.isinf(listed.penalty)])
    if network.u_turns == "forbid":
        legal &= (network.tail[before] != network.head[after]) | np.isin(turn, named)
    before, after = before[legal].astype(np.int32), after[legal].astype(np.int32)
    return LegalTurns(np.searchsorted(before, np.arange(count + 1)), before, after)
