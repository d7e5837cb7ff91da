"""A customizable contraction hierarchy (Dibbelt, Strasser and Wagner, 2016).

The nodes are ranked, and contracted from the lowest up: each one's higher neighbours are joined by
shortcuts. Every shortest path can then be found as one that first climbs in rank and then descends.
Which shortcuts exist does not depend on costs, so `build_hierarchy` runs once, and `customize`
gives them their weights for each new set of costs.

The hierarchy's vertices are, from the bottom up: a root for each zone, a sink for each zone, and
the graph's nodes. Edge e joins a vertex to a higher one. Shortcut 2e leads up that edge, and
shortcut 2e + 1 down. A shortcut stands for a single arc, or for two lower shortcuts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from equilearn._numba.kernels import inner, kernel, unsigned
from equilearn._util.errors import InputError
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.connectivity.reachability import grouped
from equilearn.roads.paths.arcs import Arcs
from equilearn.roads.paths.ordering import minimum_degree_order
from equilearn.roads.paths.turn_ordering import order_by_regions

Index = NDArray[np.uint32]  # unsigned, so that kernels need not allow for negative positions

#: The most steps that one customization may take, counted as ordered pairs of edges that meet at a
#: node. Road networks stay far below it.
MOST_WORK = 2 * 10**10


class Hierarchy(NamedTuple):
    """The vertices and edges, without weights."""

    zones: int  # zone z has the root z and the sink zones + z
    first: Index  # vertex v has the edges first[v]:first[v + 1], in rising order of `upper`
    upper: Index  # (edges,) the higher end
    lower: Index  # (edges,) the lower end
    first_below: Index  # the edges that reach v from through nodes below it are ...
    below: Index  # ... below[first_below[v]:first_below[v + 1]]
    descent: Index  # the vertices from which a sink can be reached downwards, highest first
    arc: Index  # the graph's arc `arc[i]` can serve as the shortcut `shortcut[i]`
    shortcut: Index


class OpenShortcuts(NamedTuple):
    """The shortcuts of one direction, up or down, that have a finite weight.

    One-way links and split junctions leave about half of all shortcuts without a path, and searches
    gain by skipping those (Buchhold, Wagner, Zeitz and Zündorf, 2020).
    """

    first: Index  # those at the lower end v are first[v]:first[v + 1], in rising order of `upper`
    edge: Index
    upper: Index
    weight: Floats


class Metric(NamedTuple):
    """The weights of a hierarchy's shortcuts under one set of arc costs."""

    cost: Floats  # (arcs,)
    weight: Floats  # (shortcuts,)
    halves: Ints  # (shortcuts, 2) the two shortcuts that each stands for, or (-1, arc)
    up: OpenShortcuts
    down: OpenShortcuts


def build_hierarchy(arcs: Arcs, zones: Ints, name: str) -> Hierarchy:
    """Contract a graph for trips between `zones`. An error calls the network `name`."""
    rank, low, high = _contract(arcs, name)
    terminals = 2 * len(zones)
    vertex, size = rank + np.int64(terminals), arcs.node_count + terminals
    arc, start, end = _arc_ends(arcs, zones, vertex)
    bottom, top = np.minimum(start, end), np.maximum(start, end)
    lower, upper = _distinct(np.r_[vertex[low], bottom], np.r_[vertex[high], top], size)
    edge = np.searchsorted(lower * size + upper, bottom * size + top)
    first = grouped(lower, size)[0]
    first_below, below = grouped(upper[first[terminals] :], size)
    hierarchy = Hierarchy(
        zones=len(zones),
        first=first.astype(np.uint32),
        upper=upper.astype(np.uint32),
        lower=lower.astype(np.uint32),
        first_below=first_below.astype(np.uint32),
        below=(below + first[terminals]).astype(np.uint32),
        descent=np.zeros(0, np.uint32),
        arc=arc.astype(np.uint32),
        shortcut=(2 * edge + (start > end)).astype(np.uint32),
    )
    return hierarchy._replace(descent=_descent(hierarchy))


def _contract(arcs: Arcs, name: str) -> tuple[Ints, Ints, Ints]:
    """Return each node's rank, and the lower and upper ends of the edges among through nodes."""
    passable = arcs.through[arcs.tail] & arcs.through[arcs.head] & (arcs.tail != arcs.head)
    if arcs.has_virtual and arcs.is_mostly_split:
        rank, low, high = order_by_regions(arcs, passable, MOST_WORK)
    else:
        tail, head, nodes = arcs.tail[passable], arcs.head[passable], arcs.node_count
        near, far = _distinct(np.r_[tail, head], np.r_[head, tail], nodes)
        first, adjacent = grouped(near, nodes)[0], far.astype(np.int32)
        rank, low, high = minimum_degree_order(first, adjacent, MOST_WORK)
    if not len(rank):
        raise InputError(
            f"{name} is too densely interwoven to search: it has no small cuts, as a road "
            "network has. Check that the links' end nodes are right."
        )
    return rank, low, high


def _arc_ends(arcs: Arcs, zones: Ints, vertex: np.ndarray) -> tuple[np.ndarray, ...]:
    """List the ways in which arcs join vertices, as the arrays arc, start and end.

    An arc starts at its tail's vertex if routes may pass there, and at a root if its tail lies in
    that zone. It ends likewise at a vertex or a sink, which makes up to four ways.
    """
    number = np.full(max(arcs.zone_of.max(), zones.max()) + 2, -1)  # the last is for no zone
    number[zones] = np.arange(len(zones))
    root, passable = number[arcs.zone_of], np.where(arcs.through, vertex, -1)
    sink = np.where(root < 0, -1, root + len(zones))
    start = np.concatenate([passable[arcs.tail], root[arcs.tail]] * 2)
    end = np.repeat([passable[arcs.head], sink[arcs.head]], 2, axis=0).ravel()
    real = np.flatnonzero((start >= 0) & (end >= 0) & np.tile(arcs.tail != arcs.head, 4))
    return real % len(arcs), start[real], end[real]


def _distinct(major: np.ndarray, minor: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs of numbers below `size`, sorted."""
    keys = np.sort(major.astype(np.int64) * size + minor)
    return np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)


@kernel
def _descent(hierarchy: Hierarchy) -> Index:
    """List the sinks and all vertices above them, highest first. No others need a distance."""
    first, upper, zones = hierarchy.first, hierarchy.upper, hierarchy.zones
    size = len(first) - 1
    needed, descent, free = np.zeros(size, np.bool_), np.empty(size, np.uint32), size
    for vertex in range(zones, size):
        if needed[vertex] or vertex < 2 * zones:
            free -= 1
            descent[free] = vertex
            for edge in range(first[vertex], first[vertex + 1]):
                needed[upper[edge]] = True
    return descent[free:]


@kernel
def customize(hierarchy: Hierarchy, cost: Floats) -> Metric:
    """Weigh each shortcut as the cheapest path between its ends over lower vertices.

    `cost` is by arc. Vertices are taken from the bottom up, and each edge is compared with the two
    other sides of every triangle that it forms with a lower vertex.
    """
    first, upper, lower = hierarchy.first, hierarchy.upper, hierarchy.lower
    weight, halves = np.full(2 * len(upper), np.inf), np.empty((2 * len(upper), 2), np.int32)
    for i in range(len(hierarchy.arc)):
        arc, shortcut = hierarchy.arc[i], hierarchy.shortcut[i]
        if cost[arc] < weight[shortcut]:
            weight[shortcut], halves[shortcut, 0], halves[shortcut, 1] = cost[arc], -1, arc
    up, down = _no_shortcuts(hierarchy), _no_shortcuts(hierarchy)
    up_to, next_up, next_down = first.copy(), first.copy(), first.copy()
    for vertex in range(len(first) - 1):
        for edge in range(first[vertex], first[vertex + 1]):
            up_to[upper[edge]] = 2 * edge
        for i in range(hierarchy.first_below[vertex], hierarchy.first_below[vertex + 1]):
            near = hierarchy.below[i]
            low, to_vertex, from_vertex = lower[near], weight[2 * near], weight[2 * near + 1]
            # Vertices come in rising order, so these move on to the shortcuts beyond this one.
            next_up[low] += to_vertex < np.inf
            next_down[low] += from_vertex < np.inf
            if from_vertex < np.inf:
                for far in range(next_up[low], up.first[low + 1]):
                    over, rising = from_vertex + up.weight[far], up_to[up.upper[far]]
                    if over < weight[rising]:
                        weight[rising] = over
                        halves[rising, 0], halves[rising, 1] = 2 * near + 1, 2 * up.edge[far]
            if to_vertex < np.inf:
                for far in range(next_down[low], down.first[low + 1]):
                    over, falling = down.weight[far] + to_vertex, up_to[down.upper[far]] + 1
                    if over < weight[unsigned(falling)]:
                        weight[falling] = over
                        halves[falling, 0], halves[falling, 1] = 2 * down.edge[far] + 1, 2 * near
        next_up[vertex], next_down[vertex] = up.first[vertex], down.first[vertex]
        _list_open(hierarchy, weight, vertex, 0, up)
        _list_open(hierarchy, weight, vertex, 1, down)
    return Metric(cost, weight, halves, up, down)


@kernel
def _no_shortcuts(hierarchy: Hierarchy) -> OpenShortcuts:
    first, room = np.zeros(len(hierarchy.first), np.uint32), len(hierarchy.upper)
    return OpenShortcuts(
        first, np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room)
    )


@inner
def _list_open(
    hierarchy: Hierarchy, weight: Floats, vertex: int, way: int, found: OpenShortcuts
) -> None:
    """Append a vertex's open shortcuts that lead up (`way` 0) or down (1)."""
    count = unsigned(found.first[vertex])
    for edge in range(hierarchy.first[vertex], hierarchy.first[vertex + 1]):
        own = weight[np.uint64(2 * edge + way)]
        found.edge[count], found.upper[count], found.weight[count] = (
            edge,
            hierarchy.upper[edge],
            own,
        )
        count = unsigned(count + (own < np.inf))
    found.first[vertex + 1] = count
