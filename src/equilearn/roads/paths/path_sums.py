"""Sums of values by arc, such as lengths and tolls, along the shortest paths between all zones.

The paths are never unpacked into arcs. Each shortcut gets the sums of its two halves once, and the
paths from one origin share the sums at the vertices that they have in common.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn._numba.simd import LANES
from equilearn._util.types import Floats, Ints
from equilearn.roads.paths.hierarchy import Hierarchy, Metric
from equilearn.roads.paths.phast import Search, new_search, phast


class _Sums(NamedTuple):
    of_shortcut: Floats  # (shortcuts, values)
    at_vertex: Floats  # (vertices, values) along the path from the root `root_of[vertex]`
    root_of: Ints
    stack: Ints  # the shortcuts between a sink and a vertex whose sums are known


@kernel
def skim_with_sums(hierarchy: Hierarchy, metric: Metric, values: Floats, skims: Floats) -> None:
    """Fill `skims` by (cost and then each value, origin, destination), with inf for no route.

    `values` is by (arc, value).
    """
    zones, size, search = hierarchy.zones, len(hierarchy.first) - 1, new_search(hierarchy)
    at_vertex, root_of = np.empty((size, values.shape[1])), np.full(size, -1, np.int32)
    sums = _Sums(_shortcut_sums(metric, values), at_vertex, root_of, np.empty(size, np.int32))
    roots = np.empty(LANES, np.int32)
    for batch in range(0, zones, LANES):
        lanes = min(LANES, zones - batch)
        for lane in range(lanes):
            roots[lane] = batch + lane
        phast(hierarchy, metric, search, roots[:lanes])
        for lane in range(lanes):
            root = batch + lane
            for zone in range(zones):
                cost = skims[0, root, zone] = search.distance[zones + zone, lane]
                if cost < np.inf:
                    _sum_to(hierarchy, metric, search, sums, lane, root, zones + zone)
                for k in range(values.shape[1]):
                    skims[k + 1, root, zone] = at_vertex[zones + zone, k] if cost < np.inf else cost


@kernel
def _shortcut_sums(metric: Metric, values: Floats) -> Floats:
    """Sum the values along each shortcut. Its halves come before it, as their lower end does."""
    sums = np.zeros((len(metric.weight), values.shape[1]))
    for shortcut in range(len(sums)):
        if metric.weight[shortcut] < np.inf:
            one, other = metric.halves[shortcut, 0], metric.halves[shortcut, 1]
            for k in range(values.shape[1]):
                sums[shortcut, k] = values[other, k] if one < 0 else sums[one, k] + sums[other, k]
    return sums


@inner
def _last_descent(
    hierarchy: Hierarchy, metric: Metric, search: Search, lane: int, vertex: int
) -> int:
    """Return the edge down which the shortest path reaches a vertex, or -1 if it climbs there."""
    first, upper, distance = hierarchy.first, hierarchy.upper, search.distance
    here, weight = distance[vertex, lane], metric.weight
    for edge in range(first[vertex], first[vertex + 1]):
        if distance[upper[edge], lane] + weight[np.uint64(2 * edge + 1)] == here:
            return np.int64(edge)  # type: ignore[return-value]
    return -1


@inner
def _sum_to(
    hierarchy: Hierarchy,
    metric: Metric,
    search: Search,
    sums: _Sums,
    lane: int,
    root: int,
    sink: int,
) -> None:
    """Find the sums at a sink, and at the vertices by which its path descends to it."""
    of_shortcut, at_vertex, root_of, stack = sums
    vertex, depth, width = np.int64(sink), 0, at_vertex.shape[1]
    while root_of[vertex] != root:
        root_of[vertex] = root
        edge = _last_descent(hierarchy, metric, search, lane, int(vertex))
        if edge < 0:  # the top of the path, which the upward search reached
            for k in range(width):
                at_vertex[vertex, k] = 0.0
            below = vertex
            while below >= hierarchy.zones:
                rise = np.int64(search.parent_edge[lane, below])
                for k in range(width):
                    at_vertex[vertex, k] += of_shortcut[2 * rise, k]
                below = np.int64(hierarchy.lower[rise])
        else:
            stack[depth], vertex = edge, np.int64(hierarchy.upper[edge])
            depth += 1
    for i in range(depth - 1, -1, -1):
        above, lower = hierarchy.upper[stack[i]], hierarchy.lower[stack[i]]
        for k in range(width):
            at_vertex[lower, k] = at_vertex[above, k] + of_shortcut[2 * stack[i] + 1, k]
