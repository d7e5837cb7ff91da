"""How routes are stored: as a prefix tree for each origin of each user class.

Tree node 0 is the root, and any other extends its parent by one arc. A route is the path from the
root to a tree node. Routes that begin alike share tree nodes, so one pass over a tree finds the
cost of all its routes, or loads them. It is no shortest-path tree: several tree nodes may stand for
the same node of the graph.

All trees share flat arrays. Each owns a range of them, with spare room at the end to grow into.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import inner, kernel, view
from equilearn._util.types import Floats, Ints
from equilearn.roads.paths.hierarchy import Index


class RouteTrees(NamedTuple):
    """The tree nodes of all trees. A parent always stands before its children."""

    start: np.ndarray  # (trees + 1,) where each tree's range begins
    size: np.ndarray  # (trees,) how much of it is in use
    parent: Index  # counted from the start of the range
    arc: Index  # the arc from the parent


class Routes(NamedTuple):
    """The routes of all trees, in ranges like those of `RouteTrees`."""

    start: np.ndarray
    size: np.ndarray
    end: Index  # the route's last tree node
    pair: Index  # the OD pair that it serves
    flow: Floats  # in car equivalents
    cost: Floats  # as of the last search
    key: np.ndarray  # the sum of its arcs' random keys, which identifies its set of arcs
    row: Ints  # its place among the learners' options, or -1

    @classmethod
    def of_flows(cls, start: np.ndarray, end: Index, flow: Floats) -> "Routes":
        """Make routes without spare room, for kernels that read only their ends and flows."""
        keys, rows = np.zeros(0, np.int64), np.zeros(0, np.int32)
        return cls(start, np.diff(start), end, end[:0], flow, np.zeros(0), keys, rows)


@view
def tree_of(trees: RouteTrees, tree: int) -> tuple[Index, Index]:
    """Return the parent and the arc of each node of one tree, as views."""
    start = trees.start[tree]
    end = start + trees.size[tree]
    return trees.parent[start:end], trees.arc[start:end]


@inner
def routes_of(routes: Routes, tree: int) -> range:
    return range(np.uint64(routes.start[tree]), np.uint64(routes.start[tree] + routes.size[tree]))


@inner
def accumulate(parent: Index, arc: Index, value: Floats, total: Floats, width: int) -> None:
    """Sum a value per arc along the path to every tree node, into `total`.

    Both arrays are flat, with `width` replicates side by side.
    """
    for r in range(width):
        total[r] = 0.0
    for tree_node in range(1, len(parent)):
        before, over = np.int64(parent[tree_node]) * width, np.int64(arc[tree_node]) * width
        for r in range(width):
            total[tree_node * width + r] = total[np.uint64(before + r)] + value[np.uint64(over + r)]


@inner
def load_arcs(parent: Index, arc: Index, carried: Floats, flow: Floats, width: int) -> None:
    """Add the flow that is `carried` to each tree node to all arcs on the path there.

    This clears `carried`. Both arrays are flat, with `width` replicates side by side.
    """
    for tree_node in range(len(parent) - 1, 0, -1):
        before = np.int64(parent[np.uint64(tree_node)]) * width
        over = np.int64(arc[np.uint64(tree_node)]) * width
        for r in range(width):
            amount = carried[np.uint64(tree_node * width + r)]
            carried[np.uint64(before + r)] += amount
            flow[np.uint64(over + r)] += amount
    for i in range(len(parent) * width):
        carried[i] = 0.0


@inner
def keep_marked(parent: Index, arc: Index, place: Index, new_parent: Index, new_arc: Index) -> int:
    """Copy the tree nodes whose `place` is 1 and their ancestors, and return their number.

    `place` must be 0 elsewhere. Afterwards it holds the new position of each node that was kept.
    """
    for tree_node in range(len(parent) - 1, 0, -1):
        place[parent[tree_node]] |= place[tree_node]
    place[0], count = 0, 1
    for tree_node in range(1, len(parent)):
        new_parent[count], new_arc[count] = place[parent[tree_node]], arc[tree_node]
        marked, place[tree_node] = place[tree_node], count
        count += marked
    return count


@inner
def prune(trees: RouteTrees, routes: Routes, tree: int, place: Index) -> None:
    """Remove the nodes of a tree that no route uses any more. `place` is working space."""
    parent, arc = tree_of(trees, tree)
    for tree_node in range(len(parent)):
        place[tree_node] = 0
    for route in routes_of(routes, tree):
        place[routes.end[route]] = 1
    trees.size[tree] = keep_marked(parent, arc, place, parent, arc)
    for route in routes_of(routes, tree):
        routes.end[route] = place[routes.end[route]]


@kernel
def longest(size: np.ndarray, first: int, last: int) -> int:
    """Return the largest size among the trees `first` to `last - 1`."""
    most = 1
    for tree in range(first, last):
        most = max(most, size[tree])
    return most


@kernel
def prune_all(trees: RouteTrees, routes: Routes) -> None:
    place = np.empty(longest(trees.size, 0, len(trees.size)), np.uint32)
    for tree in range(len(trees.size)):
        prune(trees, routes, tree, place)


@kernel
def drop_virtual_arcs(trees: RouteTrees, routes: Routes, link_count: int) -> None:
    """Take the arcs that are no links out of all trees, so that each route lists its links."""
    place = np.zeros(longest(trees.size, 0, len(trees.size)), np.uint32)
    for tree in range(len(trees.size)):
        parent, arc = tree_of(trees, tree)
        count = 1
        for tree_node in range(1, len(parent)):
            place[tree_node] = above = place[parent[tree_node]]
            if arc[tree_node] < link_count:
                parent[count], arc[count], place[tree_node] = above, arc[tree_node], count
                count += 1
        trees.size[tree] = count
        for route in routes_of(routes, tree):
            routes.end[route] = place[routes.end[route]]


@kernel
def load(trees: RouteTrees, routes: Routes, first: int, last: int, arcs: int) -> Floats:
    """Return the flow that the routes of the trees `first` to `last - 1` put on each arc."""
    flow, carried = np.zeros(arcs), np.zeros(longest(trees.size, first, last))
    for tree in range(first, last):
        parent, arc = tree_of(trees, tree)
        for route in routes_of(routes, tree):
            carried[routes.end[route]] += routes.flow[route]
        load_arcs(parent, arc, carried, flow, 1)
    return flow


@kernel
def rescale(routes: Routes, first_pair: Ints, demand: Floats, first: int, last: int) -> None:
    """Scale each pair's route flows to its demand. If they are all 0, split the demand evenly."""
    for tree in range(first, last):
        start, pairs = first_pair[tree], first_pair[tree + 1] - first_pair[tree]
        total, count = np.zeros(pairs), np.zeros(pairs)
        for route in routes_of(routes, tree):
            total[routes.pair[route] - start] += routes.flow[route]
            count[routes.pair[route] - start] += 1
        for route in routes_of(routes, tree):
            i = routes.pair[route] - start
            share = routes.flow[route] / total[i] if total[i] > 0 else 1 / count[i]
            routes.flow[route] = share * demand[start + i]


@kernel
def route_sums(trees: RouteTrees, start: np.ndarray, end: Index, value: np.ndarray) -> np.ndarray:
    """Sum a value per arc over each route. Tree t has the routes `start[t]:start[t + 1]`."""
    sums = np.empty(len(end), value.dtype)
    total = np.empty(longest(trees.size, 0, len(trees.size)), value.dtype)
    for tree in range(len(trees.size)):
        parent, arc = tree_of(trees, tree)
        accumulate(parent, arc, value, total, 1)
        for route in range(start[tree], start[tree + 1]):
            sums[route] = total[end[route]]
    return sums


@kernel
def copy_ranges(
    old: np.ndarray, start: np.ndarray, size: np.ndarray, new: np.ndarray, to: np.ndarray
) -> None:
    """Copy the used part of each tree's range of `old` to `new`, where the ranges begin at `to`."""
    for tree in range(len(size)):
        given, taken = old[start[tree] :], new[to[tree] :]
        for i in range(size[tree]):
            taken[i] = given[i]
