"""Finding which links of two networks are the same, after some were added or removed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.types import Ints
from equilearn.roads.model.ids import positions
from equilearn.roads.model.network import Network

#: Two networks are versions of one if they share more than this part of the smaller one's links.
_LEAST_SHARED = 0.5


def same_links(network: Network, ids: np.ndarray, tails: np.ndarray, heads: np.ndarray) -> Ints:
    """Return the position in `network` of each link with these ids and ends, or -1.

    Links are the same if they have the same ends and the same id. If the links were renumbered, as
    those of a TNTP file are when a row is deleted, the ends alone decide, and then the order.
    """
    tail, head = (positions(network.nodes, nodes).astype(np.int64) for nodes in (tails, heads))
    if np.array_equal(tail, network.tail) and np.array_equal(head, network.head):
        return np.arange(len(ids), dtype=np.int32)
    nodes, (own_ids, distinct) = len(network.nodes), pd.factorize(network.links)
    own_ends = network.tail.astype(np.int64) * nodes + network.head
    ends = np.where((tail < 0) | (head < 0), -1, tail * nodes + head)
    other_ids = positions(distinct, ids)
    found = _match(
        own_ends * len(distinct) + own_ids,
        np.where(other_ids < 0, -1, ends * len(distinct) + other_ids),
    )
    by_ends = _match(own_ends, ends)
    moved = (found < 0) & (by_ends >= 0) & (other_ids >= 0)
    return by_ends if moved.any() or (other_ids < 0).all() else found


def _match(own: np.ndarray, other: np.ndarray) -> Ints:
    """Find each of the `other` keys among the `own`. The nth of equal keys matches the nth."""
    order = np.argsort(own, kind="stable")
    earlier = pd.Series(other).groupby(other).cumcount().to_numpy()
    at = np.searchsorted(own[order], other) + earlier
    place = order[at.clip(max=len(own) - 1)]
    return np.where((at < len(own)) & (own[place] == other), place, -1).astype(np.int32)


def stored_links(network: Network, data: Mapping[Any, Any]) -> Ints:
    """Return the position in `network` of each link of a result, or -1."""
    return same_links(network, *(data[name].values for name in ("link_id", "from", "to")))


def mostly_shared(network: Network, position: Ints) -> bool:
    """Whether links at these positions in `network` are a version of it, and not another place."""
    return bool((position >= 0).sum() > _LEAST_SHARED * min(len(position), len(network.links)))
