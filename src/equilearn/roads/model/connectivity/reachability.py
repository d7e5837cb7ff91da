"""Whether an OD pair has any route at all, which decides if its demand is feasible."""

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn._util.types import Ints
from equilearn.engine.space import offsets
from equilearn.roads.model.connectivity.junctions import split_junctions
from equilearn.roads.model.network import Network

#: Origins are searched together, each as one bit of a signed 64-bit word.
_ORIGINS_AT_ONCE = 63


def grouped(keys: np.ndarray, count: int) -> tuple[Ints, Ints]:
    """Group positions by their keys, as adjacency lists are. Returns `first` and `members`.

    The positions with the key k are `members[first[k]:first[k + 1]]`, in rising order.
    """
    first = offsets(np.bincount(keys, minlength=count))
    return first, np.argsort(keys, kind="stable").astype(np.int32)


def connected(network: Network, usable: np.ndarray, origin: Ints, destination: Ints) -> np.ndarray:
    """Tell for each pair of zones whether the `usable` links join it. Fastest sorted by origin."""
    tail, head, through, zone_of, turns = split_junctions(network)
    usable = np.r_[usable, np.ones(len(turns.penalty), bool)]
    tail, head, zones = tail[usable], head[usable], len(network.zones)
    first, order = grouped(tail, len(through))
    joined = np.zeros(len(origin), bool)
    if np.count_nonzero(np.diff(origin)) > 2 * _ORIGINS_AT_ONCE:
        to_hub, from_hub = _joined_with_hub(tail, head, through, zone_of, zones)
        joined = to_hub[origin] & from_hub[destination]
    ends = origin[~joined], destination[~joined]
    joined[~joined] = _breadth_first(first, head[order], through, zone_of, zones, *ends)
    return joined


def _joined_with_hub(
    tail: Ints, head: Ints, through: np.ndarray, zone_of: Ints, zones: int
) -> list[np.ndarray]:
    """Mark the zones that reach one busy junction, and those that it reaches.

    On most networks, these two searches show a route for nearly every pair.
    """
    hub = np.argmax(np.bincount(tail, minlength=len(through)) * through)
    zone_of, every = zone_of.copy(), np.arange(zones, dtype=np.int32)
    zone_of[hub] = zones  # a zone of its own, to search from
    marks = []
    for leaves, enters in (head, tail), (tail, head):
        first, order = grouped(leaves, len(through))
        ends = np.full_like(every, zones), every
        marks.append(_breadth_first(first, enters[order], through, zone_of, zones + 1, *ends))
    return [mark & through[hub] for mark in marks]


@kernel
def _breadth_first(
    first: Ints,
    heads: Ints,
    through: np.ndarray,
    zone_of: Ints,
    zones: int,
    origin: Ints,
    destination: Ints,
) -> np.ndarray:
    """Search breadth first from many origins at once, with a bit for each of them."""
    joined, nodes, start = np.zeros(len(origin), np.bool_), len(through), 0
    queue, queued = np.empty(nodes + 1, np.int32), np.zeros(nodes, np.bool_)
    while start < len(origin):
        # Arrays by zone have an extra last entry, for the nodes whose zone is -1.
        bit, end, count = np.zeros(zones + 1, np.int64), start, 0
        while end < len(origin) and (bit[origin[end]] or count < _ORIGINS_AT_ONCE):
            if not bit[origin[end]]:
                bit[origin[end]] = 1 << count
                count += 1
            end += 1
        leaving, arrived = np.zeros(nodes, np.int64), np.zeros(zones + 1, np.int64)
        front = back = 0
        for node in range(nodes):
            leaving[node] = bit[zone_of[node]]
            if leaving[node]:
                queue[back], queued[node] = node, True
                back += 1
        while front != back:
            node = queue[front]
            front, queued[node] = (0 if front == nodes else front + 1), False
            for i in range(first[node], first[node + 1]):
                head = heads[i]
                arrived[zone_of[head]] |= leaving[node]
                if through[head] and leaving[node] & ~leaving[head]:
                    leaving[head] |= leaving[node]
                    if not queued[head]:
                        queue[back], queued[head] = head, True
                        back = 0 if back == nodes else back + 1
        for pair in range(start, end):
            joined[pair] = arrived[destination[pair]] & bit[origin[pair]]
        start = end
    return joined
