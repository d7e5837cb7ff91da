"""The pairs of alternative segments (PASs) that carry flow on both sides.

At an equilibrium the two sides of such a pair cost the same, so a small change moves flow only
between them. The solver's own PASs compare whole routes, and most are sums of others. These are
elementary: there is one wherever two used paths from an origin merge, onto a link or at their
destination. Of those, an independent set of the shortest is kept, which spans the same moves.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from equilearn._numba.kernels import inner, kernel, unsigned
from equilearn._util.types import Floats
from equilearn.roads.paths.ordering import enlarged
from equilearn.roads.routes.route_trees import Routes, RouteTrees, longest, routes_of, tree_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: A route with less than this share of its pair's trips is rounding, and counts as unused.
_UNUSED = 1e-9
#: The slots of the table of PASs already seen, for each link. A PAS that is pushed out of its slot
#: is traced again, which costs only time.
_SLOTS_PER_LINK = 8
#: Elimination works on small whole numbers and their quotients, so anything below this is 0.
_ZERO = 1e-9


class UsedSegments(NamedTuple):
    """Independent PASs that span all moves between used routes."""

    matrix: "csr_array"  # by (PAS, link), 1 on the left segment and -1 on the right
    user_class: np.ndarray  # a class that uses both segments


class _FirstPaths(NamedTuple):
    """By link, the first used path onto it from one origin. The last entry is the origin."""

    before: np.ndarray  # the link before it
    order: np.ndarray  # its tree node, which is above that of the link before it
    key: np.ndarray  # the sum of the path's random keys
    tree: np.ndarray  # the tree for which the others hold


@inner
def _list_merges(
    trees: RouteTrees,
    routes: Routes,
    tree: int,
    work: tuple[Floats, np.ndarray, np.ndarray, np.ndarray],
    paths: _FirstPaths,
    merges: np.ndarray,
) -> int:
    """Fill in `paths` for a tree, list the two links of each merge, and return their number."""
    (trips, link_key, used, arrival), origin, count = work, len(paths.key) - 1, 0
    parent, link = tree_of(trees, tree)
    for tree_node in range(len(parent)):
        used[tree_node] = False
    for route in routes_of(routes, tree):
        pair, end = routes.pair[route], routes.end[route]
        if routes.flow[route] > _UNUSED * trips[pair]:
            used[end] = True
            if arrival[pair] < 0:
                arrival[pair] = link[end]
            elif arrival[pair] != link[end]:
                merges[count, 0], merges[count, 1] = link[end], arrival[pair]
                count += 1
    for tree_node in range(len(parent) - 1, 0, -1):
        used[parent[unsigned(tree_node)]] |= used[unsigned(tree_node)]
    for tree_node in range(unsigned(1), unsigned(len(parent))):
        if not used[tree_node]:
            continue
        own, above = link[tree_node], parent[tree_node]
        before = link[above] if above else unsigned(origin)
        if paths.tree[own] != tree:
            paths.tree[own], paths.before[own], paths.order[own] = tree, before, tree_node
            paths.key[own] = paths.key[before] + link_key[own]
        elif paths.before[own] != before:
            merges[count, 0], merges[count, 1] = before, paths.before[own]
            count += 1
    return count


@kernel
def _trace(
    trees: RouteTrees, routes: Routes, trips: Floats, link_key: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the PASs' entries, as 2 x link + side, and the end and the tree of each in turn."""
    size, most = len(link_key) + 1, longest(trees.size, 0, len(trees.size))
    before, order = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    paths = _FirstPaths(before, order, np.zeros(size, np.int64), np.full(size, -1))
    work = trips, link_key, np.empty(most, np.bool_), np.full(len(trips), -1)
    merges = np.empty((most + longest(routes.size, 0, len(routes.size)), 2), np.uint32)
    seen = np.zeros(_SLOTS_PER_LINK * size, np.int64)
    entries, facts, used, found = np.zeros(size, np.int64), np.zeros(size, np.int64), 0, 0
    for tree in range(len(trees.size)):
        for merge in range(_list_merges(trees, routes, tree, work, paths, merges)):
            left, right = merges[merge, 0], merges[merge, 1]
            key = abs(paths.key[left] - paths.key[right])
            if seen[key % len(seen)] == key:
                continue
            seen[key % len(seen)] = key
            if used + size > len(entries):
                entries = enlarged(entries, used + size)
            if found + 2 > len(facts):
                facts = enlarged(facts, found + 2)
            while left != right:  # back to where the two paths part
                if order[left] > order[right]:
                    entries[used], left = 2 * left, before[left]
                else:
                    entries[used], right = 2 * right + 1, before[right]
                used += 1
            facts[found], facts[found + 1] = used, tree
            found += 2
    return entries[:used], facts[:found]


@kernel
def _independent(
    start: np.ndarray, entries: np.ndarray, order: np.ndarray, crossings: np.ndarray
) -> np.ndarray:
    """Mark each PAS that is no combination of those before it in `order`, by Gaussian elimination.

    A row's pivot is its link with the fewest `crossings` by PASs, which keeps later rows sparse.
    """
    size, rank = len(crossings), 0
    kept, row = np.zeros(len(order), np.bool_), np.zeros(size)
    touched, touched_by = np.zeros(size, np.int64), np.full(size, -1)
    # Reduced row r has the entries first[r]:first[r + 1], and is 1 at its pivot.
    first, pivots = np.zeros(len(order) + 1, np.int64), np.zeros(len(order), np.uint32)
    links, values = np.zeros(size, np.int64), np.zeros(size)
    for pas in order:
        count = 0
        for entry in entries[start[pas] : start[pas + 1]]:
            link = entry // 2
            row[link], touched[count], touched_by[link] = 1 - 2 * (entry % 2), link, pas
            count += 1
        for earlier in range(unsigned(rank)):
            factor = row[pivots[earlier]]
            if abs(factor) > _ZERO:
                for at in range(first[earlier], first[earlier + 1]):
                    link = links[at]
                    row[link] -= factor * values[at]
                    if touched_by[link] != pas:
                        touched[count], touched_by[link] = link, pas
                        count += 1
        end, pivot = first[rank], -1
        for link in touched[:count]:
            if abs(row[link]) > _ZERO and (pivot < 0 or crossings[link] < crossings[pivot]):
                pivot = link
        if end + count > len(links):
            links, values = enlarged(links, end + count), enlarged(values, end + count)
        scale = row[pivot]
        for link in touched[:count]:
            if abs(row[link]) > _ZERO:
                links[end], values[end] = link, row[link] / scale
                end += 1
            row[link] = 0.0
        if pivot >= 0:
            kept[pas], pivots[rank], first[rank + 1] = True, pivot, end
            rank += 1
    return kept


def find_used_segments(
    trees: RouteTrees, routes: Routes, user_class: np.ndarray, trips: Floats, link_count: int
) -> UsedSegments:
    """Find the PASs of routes on links. `user_class` is by tree, and `trips` by OD pair."""
    from scipy.sparse import csr_array

    link_key = np.random.default_rng(0).bit_generator.random_raw(link_count).view(np.int64)
    entries, facts = _trace(trees, routes, trips, link_key)
    start, tree = np.r_[0, facts[::2]], facts[1::2]
    links, shortest_first = entries // 2, np.argsort(np.diff(start), kind="stable")
    kept = _independent(start, entries, shortest_first, np.bincount(links, minlength=link_count))
    matrix = csr_array((1.0 - 2 * (entries % 2), links, start), (len(tree), link_count))
    return UsedSegments(matrix[np.flatnonzero(kept)], user_class[tree[kept]])
