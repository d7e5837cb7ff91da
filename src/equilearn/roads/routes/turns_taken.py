"""Finding the turns that routes take, in trees that hold only links."""

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.turns import TurnTable
from equilearn.roads.paths.hierarchy import Index
from equilearn.roads.routes.route_trees import RouteTrees, route_sums, tree_of


def turns_taken(trees: RouteTrees, turns: TurnTable, links: int) -> Index:
    """Number the turn onto each tree node's link: from 1 as in `turns`, or 0 if it is not there."""
    return _number_turns(trees, np.searchsorted(turns.before, np.arange(links + 1)), turns.after)


@kernel
def _number_turns(trees: RouteTrees, first: np.ndarray, after: Ints) -> Index:
    number = np.zeros(len(trees.arc), np.uint32)
    for tree in range(len(trees.size)):
        parent, link = tree_of(trees, tree)
        for tree_node in range(1, len(parent)):
            if parent[tree_node]:
                before = link[parent[tree_node]]
                for turn in range(first[before], first[before + 1]):
                    if after[turn] == link[tree_node]:
                        number[trees.start[tree] + tree_node] = turn + 1
    return number


def route_penalties(
    trees: RouteTrees, start: np.ndarray, end: Index, turns: TurnTable, links: int
) -> Floats:
    """Sum the penalties along each route, as `route_sums` does. A banned turn makes it inf."""
    if not turns.penalty.any():
        return np.zeros(len(end))
    by_turn = trees._replace(arc=turns_taken(trees, turns, links))
    return route_sums(by_turn, start, end, np.r_[0.0, turns.penalty])


def with_turn_arcs(
    trees: RouteTrees, size: np.ndarray, end: Index, turns: TurnTable, links: int
) -> tuple[RouteTrees, Index]:
    """Put a tree node with the arc `links + i` before each that follows turn i of `turns`.

    The trees have no spare room, and `size` routes each. Returns them, and the routes' new ends.
    """
    number = turns_taken(trees, turns, links)
    turning = number > 0
    place = np.cumsum(1 + turning) - 1  # of each old tree node, counted over all trees
    start = np.r_[place[trees.start[:-1]], place[-1] + 1]
    old_root, root = trees.start[:-1].repeat(trees.size), start[:-1].repeat(trees.size)
    above = place[old_root + trees.parent] - root
    parent, arc = np.empty((2, start[-1]), np.uint32)
    parent[place], arc[place] = np.where(turning, place - root - 1, above), trees.arc
    inserted = place[turning] - 1
    parent[inserted], arc[inserted] = above[turning], number[turning] + (links - 1)
    new_end = (place - root)[trees.start[:-1].repeat(size) + end]
    return RouteTrees(start, np.diff(start), parent, arc), new_end.astype(np.uint32)
