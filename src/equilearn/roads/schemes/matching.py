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
    if all(map(np.array_equal, (tail, head, ids), (network.tail, network.head, network.links))):
        return np.arange(len(ids), dtype=np.int32)
    own_ends = network.tail.astype(np.int64) * len(network.nodes) + network.head
    ends = np.where((tail < 0) | (head < 0), -1, tail * len(network.nodes) + head)
    by_ends = _match(own_ends, ends)
    matched = by_ends >= 0
    old, new = (list(map(str, i.tolist())) for i in (ids[matched], network.links[by_ends[matched]]))
    if old == new:
        return by_ends
    own_ids, distinct = pd.factorize(network.links)
    other_ids = positions(distinct, ids)
    keys = np.where(other_ids < 0, -1, ends * len(distinct) + other_ids)
    found = _match(own_ends * len(distinct) + own_ids, keys)
    # An id that one direction of its link still has was not given to another link.
    moved = matched & (other_ids >= 0) & ~np.isin(other_ids, other_ids[found >= 0])
    return by_ends if moved.any() or (other_ids < 0).all() else found


def _match(own: np.ndarray, other: np.ndarray) -> Ints:
    """Find each of the `other` keys among the `own`. The nth of equal keys matches the nth."""
    own_order, order = (np.argsort(keys, kind="stable") for keys in (own, other))
    own, other = own[own_order], other[order]
    earlier = np.arange(len(other)) - np.searchsorted(other, other)
    at = (np.searchsorted(own, other) + earlier).clip(max=len(own))
    found = np.empty(len(other), np.int32)
    found[order] = np.where(np.append(own, -1)[at] == other, np.append(own_order, -1)[at], -1)
    return found


def stored_links(network: Network, data: Mapping[Any, Any]) -> Ints:
    """Return the position in `network` of each link of a result, or -1."""
    return same_links(network, *(data[name].values for name in ("link_id", "from", "to")))


def mostly_shared(network: Network, position: Ints) -> bool:
    """Whether links at these positions in `network` are a version of it, and not another place."""
    return bool((position >= 0).sum() > _LEAST_SHARED * min(len(position), len(network.links)))
