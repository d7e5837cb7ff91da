"""The share of each OD pair's trips that uses each link, as a linear map and its transpose."""

from itertools import pairwise
from typing import Self

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.used_segments import UsedSegments, find_used_segments
from equilearn.roads.model.roads import Pairs, Roads
from equilearn.roads.routes.route_trees import Routes, RouteTrees, load, route_sums
from equilearn.roads.routes.storing import StoredRoutes, range_positions


class RouteShares:
    """The routes of an equilibrium, on links. `shape` is the number of classes and of links."""

    def __init__(
        self, trees: RouteTrees, routes: Routes, pairs: Pairs, shape: tuple[int, ...]
    ) -> None:
        used = range_positions(routes.start, routes.size)
        self._trees, self._shape, self._pair_count = trees, shape, len(pairs.trips)
        self._start, self._end = np.r_[0, np.cumsum(routes.size)], routes.end[used]
        self._pair, flow = routes.pair[used], routes.flow[used]
        total = np.bincount(self._pair, flow, self._pair_count)
        self._share = flow / np.where(total > 0, total, 1.0)[self._pair]
        self._user_class = _tree_classes(pairs)
        self._first_tree = np.searchsorted(self._user_class, np.arange(shape[0] + 1)).tolist()

    @classmethod
    def of_result(cls, stored: StoredRoutes, roads: Roads) -> Self:
        """Take the routes of a solution of these roads."""
        routes = Routes.of_flows(stored.start, stored.end, stored.flow)._replace(pair=stored.pair)
        return cls(stored.trees, routes, roads.pairs, roads.barred.shape)

    def segments(self) -> UsedSegments:
        """Find the moves between the used routes."""
        routes = Routes.of_flows(self._start, self._end, self._share)._replace(pair=self._pair)
        whole = np.ones(self._pair_count)
        return find_used_segments(self._trees, routes, self._user_class, whole, self._shape[1])

    def load(self, trips: Floats) -> Floats:
        """Return the flows by (class, link) of these trips by pair, on their present routes."""
        routes = Routes.of_flows(self._start, self._end, self._share * trips[self._pair])
        ranges = pairwise(self._first_tree)
        return np.array([load(self._trees, routes, *trees, self._shape[1]) for trees in ranges])

    def mean_sums(self, value: Floats) -> Floats:
        """Sum a value by (class, link) along each route, and average that over each pair."""
        trees, sums = self._trees, np.empty(len(self._end))
        for own, (first, last) in zip(value, pairwise(self._first_tree), strict=True):
            part = trees._replace(start=trees.start[first : last + 1], size=trees.size[first:last])
            start = self._start[first : last + 1]
            routes = slice(start[0], start[-1])
            sums[routes] = route_sums(part, start - start[0], self._end[routes], np.array(own))
        return np.asarray(np.bincount(self._pair, self._share * sums, self._pair_count), float)


def _tree_classes(pairs: Pairs) -> np.ndarray:
    """Return the user class of each tree, which holds the routes of one class from one origin."""
    new_tree = (np.diff(pairs.origin) != 0) | (np.diff(pairs.traffic) != 0)
    return pairs.traffic[np.r_[True, new_tree]]
