"""The solver's state, and the two halves of its sweep."""

from collections.abc import Callable, Sequence

import numpy as np

from equilearn.engine.errors import InputError
from equilearn.engine.kernels import Floats
from equilearn.engine.machine import Workers
from equilearn.engine.result import Result
from equilearn.roads.atlas import Atlas
from equilearn.roads.balance import Links, balance, refresh_all
from equilearn.roads.delay import Delay
from equilearn.roads.discovery import Standards
from equilearn.roads.pool import RoutePool
from equilearn.roads.stored import restore_routes
from equilearn.roads.swaps import find_swaps

#: A new route must save this part of the last gap, as a share of its cost.
_GAIN = 0.1
#: The least and the most of its gap that balancing is to leave.
_DEEPEST, _SHALLOWEST = 0.003, 0.03
#: Savings below this share of a route's cost are rounding.
_ROUNDING = 2e-15
#: A run has stalled when this many sweeps have not taken a tenth off its best gap.
_PATIENCE = 30
#: What a warm start's gap is taken to be, until it is measured.
_WARM_GAP = 1e-4
_FIRST_ROUTES = Standards(gain=np.inf, slack=np.inf)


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
        self._gap, self._earlier, self._left, self._paid = 1.0, 1.0, 0.0, 0.0
        #: The relative gap at each sweep of `converge`.
        self.gaps: list[float] = []
        self._congest = delay.bind(np.zeros((fixed_cost.shape[1], 1)))
        state = self._congest.state
        flow, time, slope = state.flow.ravel(), state.time.ravel(), state.slope.ravel()
        anchor, refresh = np.zeros_like(flow), self._congest.addresses
        self._links = Links(flow, time, slope, anchor, state.links, state.due, refresh)

    def begin(self, start: Result | None, names: Sequence[str]) -> None:
        """Give every pair a route: those that it has in `start`, or else the cheapest."""
        if start is None:
            self.pool.search(self._costs(), _FIRST_ROUTES)
        else:
            restore_routes(self.pool, start.data, names)
            self._take_up(self.pool.load())

    def resume(self, other: "Assignment") -> None:
        """Begin from a copy of the routes of another assignment on the same atlas."""
        self.pool.copy_routes(other.pool)
        self._take_up(other.flow)

    def converge(self, max_sweeps: int, stop: Callable[[], str] = str) -> str:
        """Sweep until the target is met, and return the status. `stop` may name one to end with."""
        while True:
            self.gaps.append(self.search())
            if self.gaps[-1] <= self.target:
                return "converged"
            if status := stop():
                return status
            if len(self.gaps) >= max_sweeps:
                return "capped"
            if min(self.gaps[-_PATIENCE:]) > 0.9 * min(self.gaps[:-_PATIENCE], default=np.inf):
                return "stalled"
            self.balance()

    def search(self) -> float:
        """Load the routes, look for cheaper ones, and return the relative gap of that loading."""
        self.flow = self.pool.load()
        gain = max(_GAIN * self._gap, self.target / 10, _ROUNDING)
        self.pool.search(self._costs(), Standards(gain, slack=self._gap))
        self._paid, excess = self.pool.found.paid.sum(), self.pool.found.excess.sum()
        self._gap = max(float(excess / self._paid), 0.0) if self._paid > 0 else 0.0
        return self._gap

    def balance(self) -> None:
        """Level the costs of each pair's known routes, as far as pays before a new search."""
        pool = self.pool
        members, swaps = find_swaps(pool, self.fixed_cost)
        # Balance as far as the routes that the next search finds are likely to undo it.
        undone = (self._gap - self._left) / self._earlier
        part = min(max(0.2 * undone, _DEEPEST), _SHALLOWEST)
        goal = max(part * self._gap, 0.3 * self.target) * self._paid
        left = balance(members, swaps, pool.routes.flow, self._links, goal)
        self._left, self._earlier = left / self._paid, self._gap

    def _take_up(self, flow: Floats) -> None:
        """Move the trips off barred links, and give those that then lack a route the cheapest."""
        self.flow, self._gap = flow, _WARM_GAP
        self.pool.search(self._costs(), _FIRST_ROUTES)
        self.pool.rescale()

    def _costs(self) -> Floats:
        links = self._links
        links.flow[:] = self.flow.sum(axis=0)
        refresh_all(links)
        if not (links.time < np.inf).all():
            link = int(np.argmin(links.time < np.inf))
            raise InputError(
                f"Link {self.pool.atlas.network.links[link]} takes a time of {links.time[link]} at "
                f"a flow of {links.flow[link]:g}. Check its delay function and its capacity."
            )
        return links.time + self._surcharge
