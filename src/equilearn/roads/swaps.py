"""Swaps: the ways in which flow can move between the known routes of a pair.

Each of a pair's other routes is set against its busiest one, the base. Only the links on which the
two differ matter, and many pairs differ on the same links. These share one swap, so that the solver
balances it once for all of them.
"""

from typing import NamedTuple

import numpy as np

from equilearn.engine.kernels import Floats, Ints, inline, kernel, unsigned
from equilearn.roads.discovery import Layout
from equilearn.roads.hierarchy import Index
from equilearn.roads.ordering import enlarged
from equilearn.roads.tree import Routes, Steps, routes_of, steps_of


class Swaps(NamedTuple):
    # Side k has links[edges[k]:edges[k + 1]]. Swap s has the left side 2s and the right 2s + 1.
    edges: Index
    links: Index
    offset: Floats  # the fixed cost of the left less that of the right
    # The members, with those of one base next to each other:
    route: Index
    base: Index
    side: Index  # 2s if the route takes the left of swap s, and 2s + 1 if it takes the right


@inline
def _differ(
    parent: Index, link: Index, left: int, right: int, mark: np.ndarray, links: Index, used: int
) -> tuple[int, int]:
    """Append the links that only the way to the step `left` has, then those only `right` has."""
    a, b = unsigned(left), unsigned(right)
    while a != b:
        if a > b:
            mark[link[a]] += 1
            a = parent[a]
        else:
            mark[link[b]] -= 1
            b = parent[b]
    middle = used
    for end in (unsigned(left), unsigned(right)):
        middle, step = used, end
        while step != a:
            links[used] = link[step]
            used += mark[link[step]] != 0
            mark[link[step]] = 0
            step = parent[step]
    return middle, used


@kernel
def find_swaps(layout: Layout, steps: Steps, routes: Routes, traffic: Ints, fixed: Floats) -> Swaps:
    """`traffic` is the class of each source, and `fixed` the fixed cost by (class, link)."""
    most = 0
    for source in range(len(traffic)):
        most += routes.size[source]
    most = max(most - len(layout.demand), 0) + 1
    route, base, side = (
        np.empty(most, np.uint32),
        np.empty(most, np.uint32),
        np.empty(most, np.uint32),
    )
    edges, offset, keys = (
        np.zeros(2 * most + 1, np.uint32),
        np.empty(most),
        np.empty(most, np.int64),
    )
    slots = 16
    while slots < 2 * most:
        slots *= 2
    table = np.zeros(slots, np.uint32)  # open addressing: the swap with a key, plus 1
    links, mark = (
        np.empty(8 * most + 2 * layout.nodes, np.uint32),
        np.zeros(len(layout.tail), np.int8),
    )
    busiest, later = np.empty(layout.nodes, np.int64), np.empty(layout.nodes, np.int64)
    members = count = used = 0
    for source in range(len(traffic)):
        first, pairs = (
            layout.first_pair[source],
            layout.first_pair[source + 1] - layout.first_pair[source],
        )
        if routes.size[source] == pairs:
            continue
        for i in range(pairs):
            busiest[i], later[i] = -1, -1
        for r in routes_of(routes, source):
            i = routes.pair[r] - first
            later[i] += 1
            if busiest[i] < 0 or routes.flow[r] > routes.flow[busiest[i]]:
                busiest[i] = r
        for i in range(pairs):
            members, later[i] = members + later[i], members
        parent, link = steps_of(steps, source)
        for r in routes_of(routes, source):
            i = routes.pair[r] - first
            b = busiest[i]
            if b == r:
                continue
            difference = routes.key[r] - routes.key[b]
            key = abs(difference) ^ traffic[source]
            slot = key & (slots - 1)
            while table[slot] and keys[table[slot] - 1] != key:
                slot = (slot + 1) & (slots - 1)
            if not table[slot]:
                if used + 2 * layout.nodes > len(links):
                    links = enlarged(links, used + 2 * layout.nodes)
                left, right = routes.end[r], routes.end[b]
                if difference < 0:
                    left, right = right, left
                middle, end = _differ(parent, link, left, right, mark, links, used)
                offset[count] = 0.0
                for k in range(used, end):
                    offset[count] += fixed[traffic[source], links[k]] * (1 if k < middle else -1)
                keys[count], edges[2 * count + 1], edges[2 * count + 2], used = (
                    key,
                    middle,
                    end,
                    end,
                )
                count += 1
                table[slot] = count
            member = later[i]
            later[i] += 1
            route[member], base[member], side[member] = (
                r,
                b,
                2 * (table[slot] - 1) + (difference < 0),
            )
    return Swaps(
        edges[: 2 * count + 1],
        links,
        offset[:count],
        route[:members],
        base[:members],
        side[:members],
    )
