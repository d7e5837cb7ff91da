"""Shortest paths from several origins at once, by PHAST on a contraction hierarchy.

PHAST (Delling, Goldberg, Nowatzyk and Werneck, 2011) searches upwards from an origin, and then
scans the vertices once from the top down. That scan is the same for every origin, so LANES origins
share it, each in one lane of the processor's vector registers.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import inner, kernel, unsigned
from equilearn._numba.simd import LANES, relax_lanes
from equilearn._util.types import Floats, Ints
from equilearn.roads.paths.hierarchy import Hierarchy, Index, Metric

_CACHE_LINE_BYTES, _FLOAT_BYTES = 64, 8


class Search(NamedTuple):
    """One thread's working arrays."""

    distance: Floats  # (vertices, LANES)
    parent_edge: Index  # (LANES, vertices) the edge by which the upward search reached a vertex
    label: Floats  # (vertices,) inf between upward searches
    listed: np.ndarray  # (vertices,) False between upward searches
    stack: Index


@kernel
def new_search(hierarchy: Hierarchy) -> Search:
    size = len(hierarchy.first) - 1
    memory = np.empty(size * LANES + _CACHE_LINE_BYTES // _FLOAT_BYTES)
    # Rows load fastest if they start on cache lines.
    skip = (-np.int64(memory.ctypes.data) % _CACHE_LINE_BYTES) // _FLOAT_BYTES
    return Search(
        memory[skip : skip + size * LANES].reshape(size, LANES),
        np.empty((LANES, size), np.uint32),
        np.full(size, np.inf),
        np.zeros(size, np.bool_),
        np.empty(size + 1, np.uint32),
    )


@inner
def _upward_search(
    hierarchy: Hierarchy, metric: Metric, search: Search, root: int, lane: int
) -> None:
    """Find the distances from a root to all vertices above it.

    These are its ancestors in the elimination tree, in which a vertex's parent is its lowest upper
    neighbour. Scanning them in order needs no priority queue.
    """
    first, upper, label, listed = hierarchy.first, hierarchy.upper, search.label, search.listed
    stack, parent_edge, up = search.stack, search.parent_edge[lane], metric.up
    free, spare = len(stack), unsigned(root)  # discarded writes go to `spare`, to save a branch
    for edge in range(first[root], first[root + 1]):
        vertex, length = upper[edge], 0
        label[vertex], parent_edge[vertex] = metric.weight[2 * edge], edge
        while not listed[vertex]:
            listed[vertex], stack[length] = True, vertex
            length += 1
            if first[vertex] < first[vertex + 1] and vertex >= 2 * hierarchy.zones:
                vertex = upper[first[vertex]]
        # A later chain runs into the earlier ones, so it must be scanned before them.
        for place in range(length - 1, -1, -1):
            free -= 1
            stack[free] = stack[place]
    for vertex in stack[free:]:
        here = search.distance[vertex, lane] = label[vertex]
        label[vertex], listed[vertex] = np.inf, False
        if here == np.inf:
            continue
        for i in range(up.first[vertex], up.first[vertex + 1]):
            there, above, edge = here + up.weight[i], up.upper[i], up.edge[i]
            better = there < label[above]
            parent_edge[above if better else spare], label[above] = edge, min(there, label[above])


@inner
def phast(hierarchy: Hierarchy, metric: Metric, search: Search, roots: Ints) -> None:
    """Fill `search.distance` at every sink, with a lane for each of up to LANES `roots`."""
    down, distance = metric.down, search.distance
    for vertex in hierarchy.descent:
        for lane in range(LANES):
            distance[vertex, lane] = np.inf
    for lane in range(len(roots)):
        _upward_search(hierarchy, metric, search, roots[lane], lane)
    for vertex in hierarchy.descent:
        for i in range(down.first[vertex], down.first[vertex + 1]):
            relax_lanes(distance, vertex, down.upper[i], down.weight[i])


@inner
def trace(
    hierarchy: Hierarchy,
    metric: Metric,
    search: Search,
    lane: int,
    sink: int,
    tail: Ints,
    known: Floats,
    slack: float,
    arcs: Index,
) -> int:
    """Write the shortest path to `sink` into `arcs`, last arc first, and return their number.

    It follows shortcuts backwards, and unpacks each into arcs. It stops early at a node that a
    known route reaches for at most `slack` more. `known` has that route's cost for each node.
    """
    first, upper, distance, stack = hierarchy.first, hierarchy.upper, search.distance, search.stack
    weight, halves, cost = metric.weight, metric.halves, metric.cost
    vertex, count, descending = unsigned(sink), 0, True
    left = distance[vertex, lane] + slack  # the cost of the part not yet traced, plus the slack
    while vertex >= hierarchy.zones:
        shortcut = -1
        if descending:
            here = distance[vertex, lane]
            for edge in range(first[vertex], first[vertex + 1]):
                if distance[upper[edge], lane] + weight[np.uint64(2 * edge + 1)] == here:
                    shortcut, vertex = 2 * edge + 1, upper[edge]
                    break
        if shortcut < 0:
            edge, descending = search.parent_edge[lane, vertex], False
            shortcut, vertex = 2 * edge, hierarchy.lower[edge]
        depth = 0
        while True:
            while halves[shortcut, 0] >= 0:
                stack[depth], shortcut = halves[shortcut, 0], halves[shortcut, 1]
                depth += 1
            arc = unsigned(halves[shortcut, 1])
            arcs[count] = arc
            count += 1
            left -= cost[arc]
            if known[tail[arc]] <= left:
                return count
            if depth == 0:
                break
            depth -= 1
            shortcut = int(stack[depth])
    return count


@kernel
def skim(
    hierarchy: Hierarchy, metric: Metric, origin: Ints, first: Ints, destination: Ints
) -> Floats:
    """Find the shortest-path cost of each OD pair.

    The zone `origin[i]` has the destinations `destination[first[i]:first[i + 1]]`.
    """
    search, cheapest = new_search(hierarchy), np.empty(first[-1] - first[0])
    at_sinks = search.distance[hierarchy.zones :]
    for batch in range(0, len(origin), LANES):
        roots = origin[batch : batch + LANES]
        phast(hierarchy, metric, search, roots)
        for lane in range(len(roots)):
            for pair in range(first[batch + lane], first[batch + lane + 1]):
                cheapest[pair - first[0]] = at_sinks[destination[pair], lane]
    return cheapest
