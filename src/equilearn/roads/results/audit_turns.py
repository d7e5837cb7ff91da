"""The part of the independent check that knows which turns are legal.

It reads the network's list of turns and its switch for U-turns, and nothing of the search graph.
"""

import numpy as np
import pandas as pd

from equilearn.roads.model.network import Network


class Bans:
    """The banned turns of a network."""

    def __init__(self, network: Network) -> None:
        self._network, self._links, turns = network, np.int64(len(network.links)), network.turns
        self._listed = pd.Index(turns.before * self._links + turns.after)
        self._banned = np.r_[np.isinf(turns.penalty), False]  # the last is for a turn not listed

    def hold_for(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Tell for each pair of links whether the turn from the first to the second is banned."""
        network, row = self._network, self._listed.get_indexer(before * self._links + after)
        if network.u_turns == "allow":
            return self._banned[row]
        return self._banned[row] | (row < 0) & (network.tail[before] == network.head[after])


def legal_turns(network: Network, closed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two links of each turn that a route may take, given the `closed` links."""
    link = np.flatnonzero(~closed).astype(np.int32)
    arriving = pd.DataFrame({"before": link, "node": network.head[link]})
    met = arriving.merge(pd.DataFrame({"after": link, "node": network.tail[link]}))
    before, node, after = (met[column].to_numpy() for column in ("before", "node", "after"))
    legal = network.through[node] & ~Bans(network).hold_for(before, after)
    return before[legal], after[legal]
