"""The routes that a table's players know: all there are, or those that they have heard of."""

import copy

import numpy as np
import xarray as xr

from equilearn.engine.game import NEVER, Revision, Variables
from equilearn.engine.kernels import Floats
from equilearn.roads.discovery import Standards
from equilearn.roads.events import Conditions
from equilearn.roads.options import Lineup, exchange, line_up, price_options
from equilearn.roads.pool import RoutePool
from equilearn.roads.stored import restore_routes, store_routes

#: A search follows each of the first rounds, every so many after, and these rounds of a change.
_EARLY, _EVERY, _AFTER_CHANGE = 20, 10, (1, 2, 4)
#: A dearer route is forgotten below this share.
_FORGOTTEN = 1e-5
#: The cheapest route gets the share _LURE x (the share of cost that it saves)^1.5, up to a limit.
#: Were it linear in the saving, the many pairs that find one tie together would overshoot.
_LURE, _MOST_LURED = 100.0, 0.05
_STANDARDS = Standards(gain=1e-11, slack=1e-7)


class Repertoire:
    """The same routes for the whole run. `shares` is where play starts."""

    lineup: Lineup
    #: Whether there are no other routes, so that the judge need not search.
    complete = True

    def __init__(self, pool: RoutePool, lineup: Lineup, shares: Floats) -> None:
        self.pool, self.lineup, self.shares = copy.copy(pool), lineup, shares

    def begin(self, believed: Floats, now: Conditions) -> Floats:
        """Set `lineup` for round 1, and return the shares (options, 1) to start from."""
        self._set_demand(now)
        mass = self.pool.layout.demand.repeat(np.diff(self.lineup.first))
        self.lineup = self.lineup._replace(options=self.lineup.options._replace(mass=mass))
        return self.shares[:, None]

    def next_search(self, t: int) -> int:
        return NEVER

    def revise(
        self, t: int, believed: Floats, now: Conditions, estimate: Floats, driven: Floats
    ) -> tuple[Revision | None, Floats]:
        """Bring `lineup` up to date. Returns how the options changed, and the shares driven."""
        self.begin(believed, now)
        return None, driven

    def stranded(self) -> Floats:
        """The demand of each stream that has no route."""
        atlas, lost = self.pool.atlas, np.isinf(self.pool.found.cheapest)
        streams = len(atlas.car_equivalents)
        return np.bincount(
            atlas.pairs.traffic[lost], self.pool.layout.demand[lost], streams
        ).astype(float)

    def least_cost(self, cost: Floats) -> Floats:
        """Demand x cheapest cost by (stream, case), for costs by (stream, link, case)."""
        if not self.complete:
            return self._least_by_search(cost)
        options, first = self.lineup.options, self.lineup.first
        loss = np.empty((len(options.end), cost.shape[2]))
        price_options(exchange(options, loss, np.ascontiguousarray(cost)), 0)
        least = np.minimum.reduceat(loss, first[:-1]) * self.pool.layout.demand[:, None]
        atlas = self.pool.atlas
        return np.array([least[atlas.pairs_of(stream)].sum(axis=0) for stream in range(len(cost))])

    def store(self, driven: Floats) -> Variables:
        """The routes, with the flows of the first replicate."""
        flow = self.pool.routes.flow.copy()
        flow[self.lineup.route] = driven[:, 0] * self.lineup.options.mass
        pool = copy.copy(self.pool)
        pool.routes = pool.routes._replace(flow=flow)
        return store_routes(pool)

    def _least_by_search(self, cost: Floats) -> Floats:
        atlas, demand = self.pool.atlas, self.pool.layout.demand

        def least(job: tuple[int, ...]) -> float:
            stream, case = job
            cheapest = atlas.cheapest(
                stream, np.where(self._now.barred[stream], np.inf, cost[stream, :, case])
            )
            return float(
                (demand[atlas.pairs_of(stream)] * np.where(cheapest < np.inf, cheapest, 0)).sum()
            )

        shape = len(cost), cost.shape[2]
        return np.reshape(self.pool.workers.map(least, np.ndindex(shape)), shape)

    def _set_demand(self, now: Conditions) -> None:
        self._now: Conditions = now
        atlas = self.pool.atlas
        demand = now.trips * atlas.car_equivalents[atlas.pairs.traffic]
        self.pool.layout = atlas.layout._replace(demand=demand)


class Discovering(Repertoire):
    """Each pair hears from time to time of its cheapest route, by the costs that it believes."""

    complete = False

    def __init__(self, pool: RoutePool, start: xr.Dataset | None, names: list[str]) -> None:
        self.pool, self._changed = pool, 1
        if start is not None:
            restore_routes(pool, start, names)

    def begin(self, believed: Floats, now: Conditions) -> Floats:
        self._set_demand(now)
        self._search(believed, now, Standards(gain=np.inf, slack=np.inf))
        return self._driven()

    def next_search(self, t: int) -> int:
        if t <= _EARLY + 1:
            return max(t, 2)
        soon = (self._changed + wait for wait in _AFTER_CHANGE if self._changed + wait >= t)
        return min([t + (1 - t) % _EVERY, *soon])

    def revise(
        self, t: int, believed: Floats, now: Conditions, estimate: Floats, driven: Floats
    ) -> tuple[Revision | None, Floats]:
        routes, old = self.pool.routes, self.lineup
        in_use = np.maximum(estimate[:, 0], driven[:, 0]) > _FORGOTTEN
        routes.flow[old.route] = in_use * np.maximum(driven[:, 0], 1e-100) * old.options.mass
        routes.row[old.route] = np.arange(len(old.route))
        if now is not self._now:
            self._changed = t
            self._set_demand(now)
        self._search(believed, now, _STANDARDS)
        routes, new = self.pool.routes, self.lineup
        source, driven = routes.row[new.route], self._driven()
        routes.row[:] = -1
        shares = np.where(source >= 0, np.append(estimate, 0.0)[source], driven[:, 0])
        return Revision(source, self._lure(shares)[:, None]), driven

    def _search(self, believed: Floats, now: Conditions, standards: Standards) -> None:
        self.pool.search(np.where(now.barred, np.inf, believed), standards)
        self.pool.rescale()
        self.lineup = line_up(self.pool, 2, getattr(self, "lineup", None))

    def _driven(self) -> Floats:
        return self._normalised(self.pool.routes.flow[self.lineup.route])[:, None]

    def _by_pair(self, reduce: np.ufunc, values: Floats) -> Floats:
        first = self.lineup.first
        return reduce.reduceat(values, first[:-1]).repeat(np.diff(first))

    def _normalised(self, weights: Floats) -> Floats:
        weights = np.maximum(weights, 1e-200)
        return weights / self._by_pair(np.add, weights)

    def _lure(self, shares: Floats) -> Floats:
        """Give each pair's cheapest route a small share, if it is new or has sunk very low."""
        shares, cost = self._normalised(shares), self.pool.routes.cost[self.lineup.route]
        mean, least = self._by_pair(np.add, shares * cost), self._by_pair(np.minimum, cost)
        saving = np.maximum(mean - cost, 0.0) / np.maximum(mean, 1e-300)
        floor = np.minimum(_LURE * saving * np.sqrt(saving), _MOST_LURED) * (cost == least)
        return self._normalised(np.maximum(shares, floor))
