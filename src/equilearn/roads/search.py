"""Cheapest routes through a hierarchy, from several origins at once."""

from typing import NamedTuple

import numpy as np

from equilearn.engine.kernels import Floats, Ints, inner, kernel, unsigned
from equilearn.roads.hierarchy import Hierarchy, Index, Metric

#: Origins that descend the hierarchy side by side, in vector registers.
LANES = 16


class Search(NamedTuple):
    """One thread's working arrays."""

    distance: Floats  # (vertices, LANES)
    came: Index  # (LANES, vertices) the edge by which the climb reached a vertex
    label: Floats  # (vertices,) inf between climbs
    listed: np.ndarray  # (vertices,) False between climbs
    stack: Index


@kernel
def new_search(hierarchy: Hierarchy) -> Search:
    size = len(hierarchy.first) - 1
    return Search(
        np.empty((size, LANES)),
        np.empty((LANES, size), np.uint32),
        np.full(size, np.inf),
        np.zeros(size, np.bool_),
        np.empty(size + 1, np.uint32),
    )


@inner
def _climb(hierarchy: Hierarchy, weight: Floats, search: Search, source: int, lane: int) -> None:
    """Search upwards. All that lies above a node lies on the chain of its lowest neighbours."""
    first, upper, label, listed = hierarchy.first, hierarchy.upper, search.label, search.listed
    stack, came, both = search.stack, search.came[lane], weight
    free = len(stack)
    for edge in range(first[source], first[source + 1]):
        vertex, length = upper[edge], 0
        label[vertex], came[vertex] = weight[2 * edge], edge
        while not listed[vertex]:
            listed[vertex], stack[length] = True, vertex
            length += 1
            if first[vertex] < first[vertex + 1] and vertex >= 2 * hierarchy.zones:
                vertex = upper[first[vertex]]
        # A later chain runs into the earlier ones, so it must be scanned before them.
        for i in range(length - 1, -1, -1):
            free -= 1
            stack[free] = stack[i]
    for vertex in stack[free:]:
        here = search.distance[vertex, lane] = label[vertex]
        label[vertex], listed[vertex] = np.inf, False
        for edge in range(first[vertex], first[vertex + 1]):
            there, above = here + both[np.uint64(2 * edge)], upper[edge]
            if there < label[above]:
                label[above], came[above] = there, edge


@inner
def spread(hierarchy: Hierarchy, metric: Metric, search: Search, sources: Ints) -> None:
    """Fill `search.distance` at every sink, with a lane for each of up to LANES zones."""
    first, upper, weight, distance = (
        hierarchy.first,
        hierarchy.upper,
        metric.weight,
        search.distance,
    )
    for vertex in hierarchy.descent:
        for lane in range(LANES):
            distance[vertex, lane] = np.inf
    for lane in range(len(sources)):
        _climb(hierarchy, weight, search, sources[lane], lane)
    lanes = distance.shape[1]
    for vertex in hierarchy.descent:
        for edge in range(first[vertex], first[vertex + 1]):
            down, above = weight[np.uint64(2 * edge + 1)], upper[edge]
            for lane in range(lanes):
                there, here = distance[above, lane] + down, distance[vertex, lane]
                distance[vertex, lane] = there if there < here else here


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
    links: Index,
) -> int:
    """Write the cheapest route to `sink` into `links`, last link first, and return how many.

    It stops at the first node that a `known` route reaches for at most `slack` more.
    """
    first, upper, distance, stack = hierarchy.first, hierarchy.upper, search.distance, search.stack
    weight, halves, cost = metric.weight, metric.halves, metric.cost
    vertex, count, descending = unsigned(sink), 0, True
    left = distance[vertex, lane] + slack
    while vertex >= hierarchy.zones:
        arc = -1
        if descending:
            here = distance[vertex, lane]
            for edge in range(first[vertex], first[vertex + 1]):
                if distance[upper[edge], lane] + weight[np.uint64(2 * edge + 1)] == here:
                    arc, vertex = 2 * edge + 1, upper[edge]
                    break
        if arc < 0:
            edge, descending = search.came[lane, vertex], False
            arc, vertex = 2 * edge, hierarchy.lower[edge]
        depth = 0
        while True:
            while halves[arc, 0] >= 0:
                stack[depth], arc = halves[arc, 0], halves[arc, 1]
                depth += 1
            link = unsigned(halves[arc, 1])
            links[count] = link
            count += 1
            left -= cost[link]
            if known[tail[link]] <= left:
                return count
            if depth == 0:
                break
            depth -= 1
            arc = int(stack[depth])
    return count


@kernel
def skim(
    hierarchy: Hierarchy, metric: Metric, origin: Ints, first: Ints, destination: Ints
) -> Floats:
    """The cheapest cost of each pair. `origin[i]` has `destination[first[i]:first[i + 1]]`."""
    search, cheapest = new_search(hierarchy), np.empty(first[-1] - first[0])
    at_sinks = search.distance[hierarchy.zones :]
    for batch in range(0, len(origin), LANES):
        sources = origin[batch : batch + LANES]
        spread(hierarchy, metric, search, sources)
        for lane in range(len(sources)):
            for pair in range(first[batch + lane], first[batch + lane + 1]):
                cheapest[pair - first[0]] = at_sinks[destination[pair], lane]
    return cheapest
