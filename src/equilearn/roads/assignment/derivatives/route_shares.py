"""The share of each OD pair's trips that uses each link, as a linear map and its transpose."""

from itertools import pairwise
from typing import Self

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.used_segments import UsedSegments, find_used_segments
from equilearn.roads.model.roads import Roads
from equilearn.roads.routes.pool import RoutePool, resized
from equilearn.roads.routes.route_trees import Routes, RouteTrees, load, route_sums
from equilearn.roads.routes.storing import StoredRoutes


class RouteShares:
    """The routes of an equilibrium, on links and without spare room.

    `trips` is what each pair's route flows sum to.
    """

    def __init__(self, roads: Roads, trees: RouteTrees, routes: Routes, trips: Floats) -> None:
        self._trees, self._routes, self._trips = trees, routes, trips
        self._link_count = len(roads.network.links)
        self._user_class = roads.pairs.traffic[routes.pair[routes.start[:-1]]]
        first_tree = np.searchsorted(self._user_class, np.arange(len(roads.classes) + 1))
        self._trees_by_class = list(pairwise(first_tree.tolist()))

    @classmethod
    def of_result(cls, roads: Roads, stored: StoredRoutes) -> Self:
        """Take the routes of a solution of these roads."""
        routes = Routes.of_flows(stored.start, stored.end, stored.flow)._replace(pair=stored.pair)
        return cls(roads, stored.trees, routes, roads.pairs.trips)

    @classmethod
    def of_pool(cls, roads: Roads, pool: RoutePool) -> Self:
        """Take the routes of a solver, whose demand may differ from that of the roads."""
        trees, routes = pool.on_links()
        return cls(roads, trees, resized(routes, routes.size), pool.layout.demand)

    def segments(self) -> UsedSegments:
        """Find the moves between the used routes."""
        known = self._trees, self._routes, self._user_class, self._trips
        return find_used_segments(*known, self._link_count)

    def load(self, trips: Floats) -> Floats:
        """Return the flows by (class, link) of these trips by pair, on their present routes."""
        scale = (trips / self._trips)[self._routes.pair]
        known = self._trees, self._routes._replace(flow=scale * self._routes.flow)
        return np.array([load(*known, *own, self._link_count) for own in self._trees_by_class])

    def mean_sums(self, value: Floats) -> Floats:
        """Sum a value by (class, link) along each route, and average that over each pair."""
        trees, routes, sums = self._trees, self._routes, []
        for own, (first, last) in zip(value, self._trees_by_class, strict=True):
            part = trees._replace(start=trees.start[first : last + 1], size=trees.size[first:last])
            start = routes.start[first : last + 1]
            ends = routes.end[start[0] : start[-1]]
            sums.append(route_sums(part, start - start[0], ends, np.array(own)))
        totals = np.bincount(routes.pair, routes.flow * np.concatenate(sums), len(self._trips))
        return totals / self._trips
