"""The solver's loop, and its choice between two methods.

The fast method is gradient projection with column generation. Each iteration searches for shortest
paths, which also gives the relative gap, and then equalizes the costs of the known routes. It finds
at most one new route for an OD pair in an iteration, so it is slow where a pair needs hundreds, or
where most links are jammed. Algorithm B, which converges whatever the demand, then takes over. The
choice rests on the gaps alone, so it is the same on every run that has the memory for bushes.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.machine import Workers
from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.roads.assignment.gradient_projection import equilibrate
from equilearn.roads.assignment.greens import Forced, Greens
from equilearn.roads.assignment.origin_based import BushSolver
from equilearn.roads.assignment.segment_pairs import find_segment_pairs
from equilearn.roads.assignment.shifting import LinkTimes, refresh_all
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.results.audit import AuditedRoutes, audit
from equilearn.roads.results.signals import signal_gap
from equilearn.roads.results.totals import gap_of_flows, relative_gap, travel_time
from equilearn.roads.routes.column_generation import ALL_OR_NOTHING, Tolerances
from equilearn.roads.routes.pool import RoutePool
from equilearn.roads.routes.storing import restore_routes
from equilearn.roads.schemes.delays import with_capacity_factor

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: A new route is added if it saves this share of its cost: max(_GAIN x gap, aim / _BELOW_AIM).
#: `aim` is the gap that ends the solve. Routes that save less would only fill the pool.
_GAIN, _BELOW_AIM = 0.1, 10
#: Equilibration stops when the share clip(_OF_UNDONE x undone, _DEEPEST, _SHALLOWEST) of the gap is
#: left. `undone` is how much of the gap the last search's new routes brought back. The next search
#: will bring back about as much, so finer work would be lost.
_DEEPEST, _SHALLOWEST, _OF_UNDONE = 0.003, 0.03, 0.2
#: If that share is below _SHALLOWEST and would leave a gap under _NEAR x aim, equilibration stops
#: at _BELOW_TARGET x aim instead, which can save a whole iteration.
_NEAR, _BELOW_TARGET = 10, 0.3
#: Savings below this share of a route's cost are rounding.
_ROUNDING = 2e-15
#: Algorithm B takes over when _ROUTE_PATIENCE iterations of gradient projection leave more than
#: the share _ROUTE_PROGRESS of the best earlier gap.
_ROUTE_PATIENCE, _ROUTE_PROGRESS = 3, 0.5
#: For the other two patience limits, progress is a gap below this share of the best earlier gap.
_PROGRESS = 0.9
#: Gradient projection takes over again after this many iterations of Algorithm B without progress.
#: Momentum can build up for a long time before the gap falls.
_BUSH_PATIENCE = 100
#: Bushes are not used below this gap, since converting them to routes would lose it to rounding.
_MIN_BUSH_GAP = 1e-13
#: A solve has stalled after this many iterations without progress, plus _BUSH_PATIENCE as long as
#: the best gap is above _MIN_BUSH_GAP.
_PATIENCE = 30
#: What a warm start's gap is taken to be, until it is measured.
_WARM_GAP = 1e-4


def _is_slow(gaps: Sequence[float], iterations: int, share: float) -> bool:
    """Whether the last `iterations` have left more than `share` of the best gap before them."""
    return len(gaps) > iterations and min(gaps[-iterations:]) > share * min(gaps[:-iterations])


class Solver:
    """The state of one solve, which improves route flows until their relative gap is `target`.

    Call `begin` or `resume`, and then `converge`. `fixed_cost` and `barred` are by (class, link).
    The signals of the graph's network respond to the flows, except those that are `forced`, and
    their gap must reach the target too.

    Attributes:
        pool: The known routes and their flows.
        arc_flow: The flow by (class, arc) in car equivalents, as of the last search.
        gaps: The relative gap at each iteration.
    """

    def __init__(
        self,
        graph: SearchGraph,
        delay: Delay,
        fixed_cost: Floats,
        barred: np.ndarray,
        target: float,
        workers: Workers,
        forced: Forced | None = None,
    ) -> None:
        self.graph, self.pool = graph, RoutePool(graph, workers)
        self.fixed_cost, self.target = fixed_cost, target
        self.arc_flow = np.zeros((len(fixed_cost), len(graph.arcs)))
        self.gaps: list[float] = []
        self._barred, self._fixed_or_barred = barred, np.where(barred, np.inf, fixed_cost)
        self._trips = graph.layout.demand.sum()
        # The gap that ends the solve. It is below `target` if a few dear trips dominate the cost.
        self._aim = target
        self._gap, self._total_cost = 1.0, 0.0  # as of the last search
        self._gap_before, self._gap_after = 1.0, 0.0  # around the last equilibration
        times = delay.bind(np.zeros((graph.arcs.link_count, 1)))
        self._greens, state = Greens(graph.network, times, forced or {}, target), times.state
        flow, time, slope = state.flow.ravel(), state.time.ravel(), state.slope.ravel()
        anchor, refresh = np.zeros_like(flow), self._greens.update_times.addresses
        self._links = LinkTimes(flow, time, slope, anchor, state.links, state.how_many, refresh)

    @property
    def flow(self) -> Floats:
        """The flow by (class, link), in car equivalents."""
        return self.graph.arcs.link_flows(self.arc_flow)

    @property
    def time(self) -> Floats:
        """The time of each link at `flow`, once `converge` has returned."""
        return self._links.time

    @property
    def slope(self) -> Floats:
        """Likewise d(time)/d(flow) of each link, if the greens stay as they are."""
        return self._links.slope

    @property
    def green(self) -> Floats:
        """The share of each phase of the signals."""
        return self._greens.green

    @property
    def capacity_factor(self) -> Floats:
        """What the greens multiply each link's capacity by."""
        return self._greens.capacity_factor

    @property
    def signal_gap(self) -> float:
        """The signals' gap at `flow` and `green`, by the independent check."""
        if not (free := self._greens.free).any():
            return 0.0
        return float(signal_gap(self.graph.network, self.flow.sum(axis=0), self.green, free))

    def time_jacobian(self) -> "csr_array":
        """Return d(time)/d(flow) by (link, link), with the greens following the flows."""
        return self._greens.time_jacobian()

    @property
    def turn_time(self) -> Floats:
        """The sum of flow x turn penalty for each class, in car equivalents."""
        return self.graph.arcs.turn_time(self.arc_flow)

    @property
    def travel_time(self) -> float:
        """The sum of vehicles x time over links and turns, once `converge` has returned."""
        by_class = travel_time(self.flow, self.time, by_class=True) + self.turn_time
        return float(by_class @ (1 / self.graph.car_equivalents))

    def begin(self, start: Result | None = None, class_names: Sequence[str] = ()) -> None:
        """Load all-or-nothing at free flow, or take up the routes of `start` that are still legal.

        `class_names` names, for each user class, the class in `start` whose routes it takes.
        """
        if start is None:
            self.pool.search(self._link_costs(), ALL_OR_NOTHING)
        else:
            restore_routes(self.pool, start.data, class_names)
            self._repair_routes(self.pool.load(), _WARM_GAP)

    def resume(self, other: "Solver") -> None:
        """Begin from a copy of the routes and greens of another solver on the same graph."""
        self._greens.take_over(other._greens)
        self.pool.copy_routes(other.pool)
        if self.graph is other.graph and np.array_equal(self._barred, other._barred):
            self.arc_flow, self._gap = other.arc_flow, _WARM_GAP  # every route is still legal
        else:
            self._repair_routes(other.arc_flow, _WARM_GAP)

    def converge(self, max_iterations: int, stop: Callable[[], str] = lambda: "") -> str:
        """Iterate to the target, check the answer, and return its status.

        `stop` is asked after each iteration, and ends the solve by returning a status.
        """

        def status() -> str:
            if self.gaps[-1] <= self._aim and self.signal_gap <= self.target:
                return "converged"
            if len(self.gaps) >= max_iterations:
                return stop() or "capped"
            patience = _PATIENCE + (_BUSH_PATIENCE if min(self.gaps) > _MIN_BUSH_GAP else 0)
            return stop() or ("stalled" if _is_slow(self.gaps, patience, _PROGRESS) else "")

        self.gaps.append(self._generate_columns())
        since = 0  # the iteration at which routes last took over
        while not (ending := status()):
            slow = _is_slow(self.gaps[since:], _ROUTE_PATIENCE, _ROUTE_PROGRESS)
            if slow and self._gap > _MIN_BUSH_GAP:
                self._run_algorithm_b(status, stop)
                since = len(self.gaps) - 1
            else:
                if self._gap > 0:  # or else only the signals are short of the target
                    self._equilibrate()
                self.gaps.append(self._generate_columns())
        self._audit()
        return ending

    def _generate_columns(self) -> float:
        """Load the routes, look for cheaper ones, and return the relative gap of that loading."""
        self.arc_flow, found = self.pool.load(), self.pool.found
        gain = max(_GAIN * self._gap, self._aim / _BELOW_AIM, _ROUNDING)
        self.pool.search(self._link_costs(), Tolerances(gain, slack=self._gap))
        self._total_cost = found.paid.sum()
        self._gap = float(relative_gap(self._total_cost, found.excess.sum()))
        # A few very dear trips can make the gap small while all others are far from equilibrium.
        # So the mean of the trips' own gaps must be within the square root of the target too.
        mean_gap, allowed = found.trip_gaps.sum() / self._trips, math.sqrt(self.target)
        self._aim = self.target
        if mean_gap > allowed:
            self._aim = min(self.target, self._gap * allowed / mean_gap)
        return self._gap

    def _equilibrate(self) -> None:
        """Equalize the costs of each OD pair's known routes, as far as is useful until a search."""
        nonbasic, pas_set = find_segment_pairs(self.pool, self.fixed_cost)
        undone = (self._gap - self._gap_after) / self._gap_before
        share = min(max(_OF_UNDONE * undone, _DEEPEST), _SHALLOWEST)
        last = share < _SHALLOWEST and share * self._gap < _NEAR * self._aim
        allowed_excess = (
            _BELOW_TARGET * self._aim if last else share * self._gap
        ) * self._total_cost
        flow = self.pool.routes.flow
        coupling = self.time_jacobian if self._greens.free.any() else None
        excess = equilibrate(nonbasic, pas_set, flow, self._links, allowed_excess, coupling)
        self._gap_before, self._gap_after = self._gap, excess / self._total_cost

    def _run_algorithm_b(self, status: Callable[[], str], stop: Callable[[], str]) -> None:
        """Iterate on bushes until the solve ends or they are slow too, and go back to routes."""
        try:
            bushes = BushSolver(self.pool, self._fixed_or_barred)
        except InputError:  # without the memory for bushes, routes may still get there
            return
        since = len(self.gaps)
        self._gap_at(bushes.load())
        while True:
            bushes.improve(self._links, stop)
            self.gaps.append(self._gap_at(bushes.load()))
            slow = _is_slow(self.gaps[since:], _BUSH_PATIENCE, _PROGRESS)
            if slow or self.gaps[-1] <= _MIN_BUSH_GAP or status():
                break
        bushes.to_routes()
        self._repair_routes(self.arc_flow, max(self.gaps[-1], _ROUNDING))
        self.gaps[-1] = self._generate_columns()

    def _gap_at(self, arc_flow: Floats) -> float:
        """Take these flows as the current ones, and return their relative gap."""
        self.arc_flow, graph = arc_flow, self.graph
        cheapest = graph.cheapest_of_all(self._link_costs(), self.pool.workers)
        least = (graph.layout.demand * cheapest).sum(where=cheapest < np.inf)
        return float(gap_of_flows(arc_flow, graph.arcs.costs(self.time + self.fixed_cost), least))

    def _repair_routes(self, arc_flow: Floats, gap: float) -> None:
        """Drop the routes over barred links, and give any pair without a route its cheapest."""
        self.arc_flow, self._gap = arc_flow, gap
        self._gap_before, self._gap_after = 1.0, 0.0
        self.pool.search(self._link_costs(), ALL_OR_NOTHING)
        self.pool.rescale()

    def _link_costs(self) -> Floats:
        """Update the times to `flow`, and return the costs by (class, link); inf where barred."""
        links = self._links
        links.flow[:] = self.flow.sum(axis=0)
        refresh_all(links)
        if not (links.time < np.inf).all():
            link = int(np.argmin(links.time < np.inf))
            raise InputError(
                f"Link {self.graph.network.links[link]} takes a time of {links.time[link]} at "
                f"a flow of {links.flow[link]:g}. Check its delay function and its capacity."
            )
        return links.time + self._fixed_or_barred

    def _audit(self) -> None:
        """Hand the answer to the independent check, which raises unless it is feasible."""
        network, (trees, routes) = self.graph.network, self.pool.on_links()
        delay = with_capacity_factor(network, self.capacity_factor).preloaded_delay
        delay.check_up_to(self.flow.sum(axis=0), network.links)
        answer = AuditedRoutes(
            first_tree_node=trees.start,
            tree_nodes=trees.size,
            first_route=routes.start,
            routes=routes.size,
            parent=trees.parent,
            link=trees.arc,
            end=routes.end,
            pair=routes.pair,
            flow=routes.flow,
        )
        pairs = self.graph.pairs._replace(trips=self.graph.layout.demand)  # in car equivalents
        audit(network, pairs, self._barred, answer, self.flow, self.pool.workers)
