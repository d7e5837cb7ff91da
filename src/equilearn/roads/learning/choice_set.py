"""Choice sets: the routes that each OD pair knows during a run.

`ChoiceSet` keeps the same routes throughout. `GrowingChoiceSet` adds routes by column generation
and drops those that have fallen out of use, which the game calls discovery.
"""

import copy

import numpy as np

from equilearn._numba.kernels import lean, unsigned
from equilearn._util.types import Floats, Ints
from equilearn.engine.game import NEVER, Revision, Variables
from equilearn.roads.learning.active_routes import (
    ActiveRoutes,
    incidence,
    price_routes,
    select_active_routes,
)
from equilearn.roads.learning.events import Conditions
from equilearn.roads.learning.listed_routes import TINY_FLOW
from equilearn.roads.routes.column_generation import ALL_OR_NOTHING, Tolerances
from equilearn.roads.routes.pool import RoutePool
from equilearn.roads.routes.route_trees import Routes
from equilearn.roads.routes.storing import store_routes

#: A search follows each of the first _EARLY_ROUNDS rounds, and then every _SEARCH_INTERVAL rounds.
#: Others come _AFTER_CHANGE rounds after an event starts or ends. Searches cost far more than
#: rounds, and find less as traffic settles.
_EARLY_ROUNDS, _SEARCH_INTERVAL, _AFTER_CHANGE = 20, 10, (1, 2, 4)
#: After this round, regular searches are half as frequent.
_LATE_ROUND = 200
#: Up to this share a route counts as unused. A search drops an unused route that is dearer than its
#: pair's cheapest, and introduces the cheapest as a new option if that is unused.
_UNUSED_SHARE = 1e-5
#: Learners discover any route that saves more than rounding, and keep those that nearly tie.
_TOLERANCES = Tolerances(gain=1e-11, slack=1e-7)


class ChoiceSet:
    """The same routes for the whole run. Play starts from `shares`."""

    active: ActiveRoutes
    #: Whether the set holds every route, so that the judge need not search.
    complete = True

    def __init__(self, pool: RoutePool, active: ActiveRoutes, shares: Floats) -> None:
        self.pool, self.active, self.shares = copy.copy(pool), active, shares

    def begin(self, believed: Floats, now: Conditions) -> Floats:
        """Set `active` for round 1, and return the shares (options, 1) to start from."""
        self._set_demand(now)
        demand = self.pool.layout.demand.repeat(np.diff(self.active.first))
        self.active = self.active._replace(options=self.active.options._replace(demand=demand))
        return self.shares[:, None]

    def next_search(self, t: int) -> int:
        """Return the first round from `t` on that a search for new routes must precede."""
        return NEVER

    def revise(
        self, t: int, believed: Floats, now: Conditions, estimate: Floats, driven: Floats
    ) -> tuple[Revision | None, Floats]:
        """Update `active` before round `t`. Returns how the options changed, and the driven shares.

        `believed` has the costs to search by. `estimate` has the shares that the rule has learned,
        and `driven` those that are on the road.
        """
        self.begin(believed, now)
        return None, driven

    def stranded(self) -> Floats:
        """Return the demand of each user class that has no open route."""
        graph, lost = self.pool.graph, self.pool.stranded()
        user_class, demand = graph.pairs.traffic[lost], self.pool.layout.demand[lost]
        return np.bincount(user_class, demand, len(graph.car_equivalents)).astype(float)

    def least_cost(self, cost: Floats) -> Floats:
        """Sum demand x shortest-path cost by (class, case), for costs by (class, link, case)."""
        if not self.complete:
            return self._least_by_search(cost)
        options, first = self.active.options, self.active.first
        loss = np.empty((len(options.end), cost.shape[2]))
        price_routes(incidence(options, loss, np.ascontiguousarray(cost)), 0)
        loss += self.active.penalty[:, None]
        least = np.minimum.reduceat(loss, first[:-1]) * self.pool.layout.demand[:, None]
        graph = self.pool.graph
        return np.array(
            [least[graph.pairs_of(user_class)].sum(axis=0) for user_class in range(len(cost))]
        )

    def store(self, driven: Floats) -> Variables:
        """Return the routes as a result's variables, with the flows of the first replicate."""
        flow = self.pool.routes.flow.copy()
        flow[self.active.route] = driven[:, 0] * self.active.options.demand
        pool = copy.copy(self.pool)
        pool.routes = pool.routes._replace(flow=flow)
        return store_routes(pool)

    def _least_by_search(self, cost: Floats) -> Floats:
        graph, demand = self.pool.graph, self.pool.layout.demand

        least = np.empty((len(cost), cost.shape[2]))
        for user_class, case in np.ndindex(least.shape):
            usable = np.where(self._now.barred[user_class], np.inf, cost[user_class, :, case])
            cheapest = graph.cheapest(user_class, usable, self.pool.workers)
            cheapest[cheapest == np.inf] = 0.0
            least[user_class, case] = (demand[graph.pairs_of(user_class)] * cheapest).sum()
        return least

    def _set_demand(self, now: Conditions) -> None:
        self._now: Conditions = now
        graph = self.pool.graph
        demand = now.class_trips * graph.car_equivalents[graph.pairs.traffic]
        self.pool.layout = graph.layout._replace(demand=demand)


class GrowingChoiceSet(ChoiceSet):
    """Each OD pair discovers from time to time the route that is cheapest by its reported costs.

    `pool` has the routes and flows to start from, if any. `new_route_share` is the share that a
    route gets when it is discovered, whatever it costs.
    """

    complete = False

    def __init__(self, pool: RoutePool, new_route_share: float) -> None:
        self.pool, self._new_route_share, self._changed = pool, float(new_route_share), 1

    def begin(self, believed: Floats, now: Conditions) -> Floats:
        self._set_demand(now)
        self._search(believed, now, ALL_OR_NOTHING)
        return self._revision(np.zeros((0, 1)))[1]

    def next_search(self, t: int) -> int:
        if t <= _EARLY_ROUNDS + 1:
            return max(t, 2)
        soon = (self._changed + wait for wait in _AFTER_CHANGE if self._changed + wait >= t)
        every = _SEARCH_INTERVAL if t <= _LATE_ROUND + 1 else 2 * _SEARCH_INTERVAL
        return min([t + (1 - t) % every, *soon])

    def revise(
        self, t: int, believed: Floats, now: Conditions, estimate: Floats, driven: Floats
    ) -> tuple[Revision | None, Floats]:
        _write_flows(
            self.pool.routes, self.active.route, self.active.options.demand, estimate, driven
        )
        if now is not self._now:
            self._changed = t
            self._set_demand(now)
        self._search(believed, now, _TOLERANCES)
        return self._revision(estimate)

    def _search(self, believed: Floats, now: Conditions, tolerances: Tolerances) -> None:
        self.pool.search(np.where(now.barred, np.inf, believed), tolerances)
        self.pool.rescale()
        self.active = select_active_routes(self.pool, 2, getattr(self, "active", None))

    def _revision(self, estimate: Floats) -> tuple[Revision, Floats]:
        """Carry the shares over to the new options. Returns the revision and the driven shares."""
        routes, route, first = self.pool.routes, self.active.route, self.active.first
        earlier_row = np.empty_like(route, np.int32)
        shares, driven = np.empty((2, len(route), 1))
        _carry_over(routes, route, first, estimate, earlier_row, shares, driven)
        _introduce_cheapest(routes, route, first, self._new_route_share, earlier_row, shares)
        return Revision(earlier_row, shares), driven


@lean
def _write_flows(
    routes: Routes, route: np.ndarray, demand: Floats, estimate: Floats, driven: Floats
) -> None:
    """Write the options' flows to the pool. Unused routes get none, so a search may drop them."""
    for row in range(len(route)):
        in_use = max(estimate[row, 0], driven[row, 0]) > _UNUSED_SHARE
        routes.flow[route[row]] = in_use * max(driven[row, 0], TINY_FLOW) * demand[row]
        routes.row[route[row]] = row


@lean
def _carry_over(
    routes: Routes,
    route: np.ndarray,
    first: Ints,
    estimate: Floats,
    earlier_row: Ints,
    shares: Floats,
    driven: Floats,
) -> None:
    """Fill in each option's earlier row, and the shares that were learned and driven."""
    for player in range(len(first) - 1):
        rows = range(unsigned(first[player]), unsigned(first[player + 1]))
        flow = total = 0.0
        for i in rows:
            driven[i, 0] = max(routes.flow[route[i]], TINY_FLOW)
            flow += driven[i, 0]
        for i in rows:
            driven[i, 0] /= flow
            row = earlier_row[i] = routes.row[route[i]]
            shares[i, 0] = max(estimate[row, 0] if row >= 0 else driven[i, 0], TINY_FLOW)
            total += shares[i, 0]
        for i in rows:
            shares[i, 0] /= total


@lean
def _introduce_cheapest(
    routes: Routes, route: np.ndarray, first: Ints, share: float, earlier_row: Ints, shares: Floats
) -> None:
    """Make each pair's cheapest route a new option with at least `share`, if it is unused."""
    for player in range(len(first) - 1):
        rows = range(unsigned(first[player]), unsigned(first[player + 1]))
        best = unsigned(first[player])
        for i in rows:
            best = unsigned(i) if routes.cost[route[i]] < routes.cost[route[best]] else best
        had = shares[best, 0]
        if had > _UNUSED_SHARE:
            continue
        earlier_row[best] = -1
        if had < share:
            for i in rows:
                shares[i, 0] *= (1 - share) / (1 - had)
            shares[best, 0] = share
