"""Listing every loop-free route of a small network, by depth-first search.

A route passes a junction twice only if that avoids a ban or a penalty there.
"""

import numpy as np

from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.routes.pool import RoutePool
from equilearn.roads.routes.route_trees import Routes, RouteTrees

#: Tree nodes as (parent, arc), or routes as (pair, last tree node).
Rows = list[tuple[int, int]]
#: Dead ends can make a search long though it finds few routes. So it gives up beyond this many
#: tree nodes for each route that is allowed, and a few to spare.
_TREE_NODES_PER_ROUTE, _SPARE_TREE_NODES = 20, 1000


def enumerate_routes(pool: RoutePool, barred: np.ndarray, most: int) -> bool:
    """Fill a pool with all routes, in the order of the arcs. `barred` is by (class, link).

    Returns False, and leaves the pool as it was, if there are more than `most` or the search is
    too long.
    """
    graph, first_pair = pool.graph, pool.layout.first_pair
    arcs, pairs = graph.arcs, graph.pairs
    if len(pairs.trips) > most:
        return False
    closed = np.isinf(arcs.costs(np.where(barred, np.inf, 0.0)))
    leaving: list[list[int]] = [[] for _ in range(arcs.node_count)]
    for arc, node in enumerate(arcs.tail.tolist()):
        leaving[node].append(arc)
    trees, found, budget = [], [], _TREE_NODES_PER_ROUTE * most + _SPARE_TREE_NODES
    for tree, user_class in enumerate(graph.user_class):
        own = range(first_pair[tree], first_pair[tree + 1])
        pair_to = {int(pairs.destination[pair]): pair for pair in own}
        walked = _walk(graph, leaving, closed[user_class], pairs.origin[own[0]], pair_to, budget)
        if walked is None:
            return False
        trees.append(walked[0])
        found.append(walked[1])
        budget -= len(walked[0])
    if sum(map(len, found)) > most:
        return False
    size, columns = _stack(trees)
    pool.trees = RouteTrees(np.r_[0, np.cumsum(size)], size, *columns)
    size, (pair, end) = _stack(found)
    flow, key, row = np.zeros(len(end)), np.zeros(len(end), np.int64), np.zeros(len(end), np.int32)
    pool.routes = Routes(np.r_[0, np.cumsum(size)], size, end, pair, flow, flow.copy(), key, row)
    return True


def _stack(parts: list[Rows]) -> tuple[np.ndarray, np.ndarray]:
    """Return the number of rows of each tree, and the two columns of all their rows."""
    rows = np.array([row for part in parts for row in part], np.uint32)
    return np.array([len(part) for part in parts]), rows.T.copy()


def _walk(
    graph: SearchGraph,
    leaving: list[list[int]],
    closed: np.ndarray,
    origin: int,
    pair_to: dict[int, int],
    budget: int,
) -> tuple[Rows, Rows] | None:
    """Return the tree nodes and the routes from one zone, or None beyond `budget` tree nodes."""
    arcs, junction = graph.arcs, graph.network.head
    links, starts = arcs.link_count, np.flatnonzero(arcs.zone_of == origin).tolist()
    tree, routes = [(0, 0)], []
    waiting = [(0, arc, frozenset(starts)) for node in starts for arc in leaving[node]][::-1]
    while waiting:
        parent, arc, seen = waiting.pop()
        node = int(arcs.head[arc])
        if closed[arc] or node in seen:
            continue
        if len(tree) >= budget:
            return None
        tree.append((parent, arc))
        further = seen | {node}
        if arc >= links:  # it is no use to come back for a turn that is free now
            turns = leaving[arcs.tail[arc]]
            further |= {int(arcs.head[t]) for t in turns if not arcs.virtual_cost[t - links]}
        elif junction[arc] not in seen:
            further |= {int(junction[arc])}
            if (pair := pair_to.get(arcs.zone_of[node])) is not None:
                routes.append((pair, len(tree) - 1))
        if arcs.through[node]:
            waiting += [(len(tree) - 1, onward, further) for onward in reversed(leaving[node])]
    return tree, routes
