"""The solver's state, and the two halves of its sweep."""

from collections.abc import Sequence

import numpy as np

from equilearn.engine.errors import InputError
from equilearn.engine.kernels import Floats
from equilearn.engine.machine import Workers
from equilearn.engine.result import Result
from equilearn.roads.atlas import Atlas
from equilearn.roads.balance import Links, balance
from equilearn.roads.delay import Delay
from equilearn.roads.discovery import Standards
from equilearn.roads.pool import RoutePool
from equilearn.roads.stored import restore_routes
from equilearn.roads.swaps import find_swaps

K: dict = {"frac": 0.05, "gain": 0.001, "slack": 1.0, "knobs": (6, 0.3, 20, 1.0, 0.1, 0.0)}
STATS = np.zeros(6)

#: Savings below this share of a route's cost are rounding.
ROUNDING = 2e-15


class Assignment:
    """Route flows on their way to a relative gap of `target`."""

    def __init__(
        self,
        atlas: Atlas,
        delay: Delay,
        fixed_cost: Floats,
        barred: np.ndarray,
        target: float,
        workers: Workers,
    ) -> None:
        self.pool, self.fixed_cost, self.target = RoutePool(atlas, workers), fixed_cost, target
        self._surcharge = np.where(barred, np.inf, fixed_cost)
        #: (class, link) in car equivalents, as of the last search.
        self.flow = np.zeros_like(fixed_cost)
        self._gap, self._paid = 1.0, 0.0
        self._congest = delay.bind(np.zeros((fixed_cost.shape[1], 1)))
        state = self._congest.state
        flow, time, slope = state.flow.ravel(), state.time.ravel(), state.slope.ravel()
        anchor, refresh = np.zeros_like(flow), self._congest.addresses
        self._links = Links(flow, time, slope, anchor, state.links, state.due, refresh)

    def begin(self, start: Result | None, names: Sequence[str]) -> None:
        """Give every pair a route: those that it has in `start`, or else the cheapest."""
        if start is not None:
            restore_routes(self.pool, start.data, names)
            self.flow = self.pool.load()
        self.pool.search(self._costs(), Standards(gain=np.inf, slack=np.inf))
        if start is not None:
            self.pool.rescale()

    def search(self) -> float:
        """Load the routes, look for cheaper ones, and return the relative gap of that loading."""
        self.flow = self.pool.load()
        gain = max(K["gain"] * self._gap, self.target / 10, ROUNDING)
        self.pool.search(self._costs(), Standards(gain, K["slack"] * self._gap))
        self._paid, excess = self.pool.found.paid.sum(), self.pool.found.excess.sum()
        self._gap = max(float(excess / self._paid), 0.0) if self._paid > 0 else 0.0
        return self._gap

    def balance(self) -> None:
        """Level the costs of each pair's known routes, as far as pays before a new search."""
        pool = self.pool
        swaps = find_swaps(
            pool.layout, pool.steps, pool.routes, pool.atlas.traffic, self.fixed_cost
        )
        goal = max(K["frac"] * self._gap, 0.3 * self.target) * self._paid
        balance(swaps, pool.routes.flow, self._links, goal, np.array(K["knobs"], float), STATS)
        STATS[2:] += len(swaps.base), len(swaps.offset), pool.steps.size.sum(), 1

    def _costs(self) -> Floats:
        links = self._links
        links.flow[:], links.stale[:] = self.flow.sum(axis=0), np.arange(len(links.flow))
        links.due[0] = len(links.flow)
        self._congest(0)
        if not (links.time < np.inf).all():
            link = int(np.argmin(links.time < np.inf))
            raise InputError(
                f"Link {self.pool.atlas.network.links[link]} takes a time of {links.time[link]} at "
                f"a flow of {links.flow[link]:g}. Check its delay function and its capacity."
            )
        return links.time + self._surcharge
