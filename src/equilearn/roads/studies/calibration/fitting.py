"""Fitting the factors to some counts, by Gauss-Newton steps on the equilibrium.

What is minimised is the sum of the counts' squared errors and of the squared effects, each in
units of its own standard deviation. The derivatives include the drivers' change of routes.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from equilearn._util.errors import FellShortError
from equilearn._util.machine import Workers
from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.linearization import linearize
from equilearn.roads.assignment.derivatives.route_shares import RouteShares
from equilearn.roads.assignment.solver import Solver
from equilearn.roads.model.roads import Roads
from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.studies.calibration.factors import Factors
from equilearn.roads.studies.calibration.spreads import USUAL, likeliest_spreads, unsupported

#: The relative gap of the solves within a fit, and their most iterations.
_GAP, _MOST_ITERATIONS = 1e-7, 1000


class _Stage(NamedTuple):
    steps: int  # the most; a fit mostly needs fewer
    settled: float  # it ends when a step lowers the objective by less than this share
    iterations: int  # of LSQR in a step. The next step goes on from there, so few are enough
    rerouting: tuple[float, ...]


#: A route that empties takes no further part, so over a whole step drivers change routes less than
#: the derivative says. A step first counts on half of that, and if it gains too little, on all.
_PARTLY, _WHOLLY = 0.5, 1.0
#: The stages before the spreads are estimated, and after.
_ROUGH, _FULL = _Stage(8, 0.3, 30, (_PARTLY,)), _Stage(12, 0.02, 80, (_PARTLY, _WHOLLY))
STEPS = _ROUGH.steps + _FULL.steps
#: A step is halved at most this often. No pair's logarithm changes by more than _LONGEST in one.
_HALVINGS, _LONGEST = 3, 2.0
#: The spreads are estimated from at most this many counts, since the work is cubic in them.
_SAMPLE = 400
#: A count whose error is this many times the typical one gets half its weight, as under Student's
#: t distribution. So a mistyped count cannot pull the demand far.
_OUTLYING = 4.0
#: A count is suspect if it is this many times its flow, or the reverse, with so many vehicles added
#: to both. If more than this share of the counts are, the fault is the prior's.
_SUSPECT, _FEW_VEHICLES, _MOST_SUSPECT = 2.5, 25.0, 0.3
#: The median of the absolute value of a standard normal variable.
_MEDIAN_ERROR = 0.6745


def count_spread(vehicles: Floats, relative_error: float) -> Floats:
    """Return the standard deviation of a count: Poisson's, and a share of the count."""
    return np.sqrt(np.maximum(vehicles, 1.0) + (relative_error * vehicles) ** 2)


class State(NamedTuple):
    """Some effects, and the equilibrium of the demand under them."""

    effects: Floats
    solver: Solver
    vehicles: Floats  # by link


class Problem:
    """What the fits to all the counts and to some of them share.

    Attributes:
        prior: The equilibrium of the demand as it was given.
    """

    def __init__(self, roads: Roads, workers: Workers, stop: Callable[[], bool]) -> None:
        self.roads, self.stop = roads, stop
        self._graph = SearchGraph(roads.network, roads.pairs, roads.car_equivalents)
        solver = self._solve(self._graph, None, workers)
        if stop():
            raise KeyboardInterrupt
        if solver is None:
            raise FellShortError(f"The prior demand could not be solved to a gap of {_GAP:g}.")
        self.factors = Factors(roads, solver.pool.found.cheapest, solver.time)
        self.prior = self._state(np.zeros(len(self.factors.kind)), solver)

    def state(self, effects: Floats, start: State, workers: Workers) -> State | None:
        """Solve the demand under these effects. Returns None if the solve falls short."""
        graph, factor = copy.copy(self._graph), np.exp(self.factors.matrix @ effects)
        graph.layout = graph.layout._replace(demand=graph.layout.demand * factor)
        solver = self._solve(graph, start.solver, workers)
        return None if solver is None else self._state(effects, solver)

    def _state(self, effects: Floats, solver: Solver) -> State:
        return State(effects, solver, (1 / self.roads.car_equivalents) @ solver.flow)

    def _solve(self, graph: SearchGraph, start: Solver | None, workers: Workers) -> Solver | None:
        roads = self.roads
        delay = roads.network.preloaded_delay
        solver = Solver(graph, delay, roads.fixed_cost, roads.barred, _GAP, workers)
        solver.begin() if start is None else solver.resume(start)
        status = solver.converge(_MOST_ITERATIONS, lambda: "interrupted" * self.stop())
        return solver if status == "converged" else None


class _Slopes:
    """The derivatives of the links' vehicles by the logarithms of the pairs' trips.

    `rerouting` is how much of the drivers' change of routes they include, from 0 to 1.
    """

    def __init__(self, roads: Roads, solver: Solver, rerouting: float) -> None:
        self._rerouting = rerouting
        self._linear, self._demand = linearize(solver), solver.graph.layout.demand
        self._shares = RouteShares.of_pool(roads, solver.pool)
        self._per_vehicle, self._transposed = 1 / roads.car_equivalents, self._linear.jacobian.T

    def forward(self, by_pair: Floats) -> Floats:
        loaded = self._shares.load(self._demand * by_pair)
        dearer = self._linear.jacobian @ (self._rerouting * loaded.sum(axis=0))
        return self._per_vehicle @ loaded + self._linear.response(dearer, counted=self._per_vehicle)

    def backward(self, by_link: Floats) -> Floats:
        direct = np.outer(self._per_vehicle, by_link)
        through_costs = self._transposed @ (self._rerouting * self._linear.gradient(direct))
        return self._demand * self._shares.mean_sums(direct + through_costs)


class Fit:
    """A fit to the counts `count`. `matrix` has their links, and `relative_error` their error.

    Attributes:
        state: The best so far.
        spreads: The standard deviation of each kind of effect, and the multiple of the counts' own.
    """

    def __init__(
        self, problem: Problem, matrix: Any, count: Floats, relative_error: float, workers: Workers
    ) -> None:
        self._problem, self._matrix, self._count = problem, matrix, count
        self._relative_error, self._workers = relative_error, workers
        self.state, self.spreads = problem.prior, USUAL

    def run(self, report: Callable[[int], None]) -> None:
        """Fit roughly, estimate the spreads there, and fit fully. `report` gets the steps made."""
        self._scale()
        self._set_mistakes_aside()
        for stage in _ROUGH, _FULL:
            if stage is _FULL and not self._problem.stop():
                self.spreads = self._estimate_spreads()
            steps, settled, iterations, shares = stage
            while steps and any(self._step(share, iterations) > settled for share in shares):
                steps -= 1
                report(1)
            report(steps)

    def _scale(self) -> None:
        """Multiply all trips by the median of count / flow, which a linear step cannot reach."""
        flow = self._matrix @ self.state.vehicles
        if (both := (flow > 0) & (self._count > 0)).any():
            effects, weights = self.state.effects.copy(), np.sqrt(self._count[both])
            ratios = np.log(self._count[both] / flow[both])
            effects[0] = np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf")
            self.state = self._problem.state(effects, self.state, self._workers) or self.state

    def _errors(self) -> Floats:
        """Return the standard deviation of each count at its stated error, widened for outliers."""
        flow = self._matrix @ self.state.vehicles
        spread = count_spread((flow + self._count) / 2, self._relative_error)
        error = np.abs(flow - self._count) / spread
        typical = max(np.median(error) / _MEDIAN_ERROR, self.spreads[-1])
        return spread * np.hypot(1, error / (_OUTLYING * typical))

    def _step(self, rerouting: float, iterations: int) -> float:
        """Take one step, and return the share by which the objective fell."""
        from scipy.sparse.linalg import LinearOperator, lsqr

        if self._problem.stop():
            return 0.0
        problem, now, matrix = self._problem, self.state, self._matrix
        design, slopes = problem.factors.matrix, _Slopes(problem.roads, now.solver, rerouting)
        error, spread = self.spreads[-1] * self._errors(), self.spreads[problem.factors.kind]

        def residuals(state: State) -> Floats:
            return np.r_[(self._count - matrix @ state.vehicles) / error, -state.effects / spread]

        def forward(step: Floats) -> Floats:
            return np.r_[matrix @ slopes.forward(design @ (spread * step)) / error, step]

        def backward(values: Floats) -> Floats:
            by_pair = slopes.backward((values[: len(error)] / error) @ matrix)
            return spread * (by_pair @ design) + values[len(error) :]

        before = residuals(now)
        linear = LinearOperator((len(before), len(spread)), forward, backward, dtype=float)
        step = spread * lsqr(linear, before, iter_lim=iterations)[0]
        step /= max(np.abs(design @ step).max() / _LONGEST, 1)
        for halvings in range(_HALVINGS + 1):
            state = problem.state(now.effects + step / 2**halvings, now, self._workers)
            if state and (left := (residuals(state) ** 2).sum()) < before @ before:
                self.state = state
                return 1 - left / (before @ before)
        return 0.0

    def _sampled(self) -> tuple[np.ndarray, Floats, _Slopes]:
        """Return some of the counts, their derivatives by the sketched effects, and the slopes."""
        sample = np.random.default_rng(0).permutation(len(self._count))[:_SAMPLE]
        slopes = _Slopes(self._problem.roads, self.state.solver, _PARTLY)
        sketch, covers = self._problem.factors.sketch.T.tocsr(), self._matrix[sample].toarray()
        return sample, np.array([sketch @ slopes.backward(links) for links in covers]), slopes

    def _set_mistakes_aside(self) -> None:
        """Drop the counts that are several times off, if the others do not bear that out.

        Among few counts, the factors could explain such a one by a few pairs. Among many, they
        cannot, and it loses its weight in the fit.
        """
        flow = self._matrix @ self.state.vehicles + _FEW_VEHICLES
        ratio = np.log((self._count + _FEW_VEHICLES) / flow)
        suspect = (np.abs(ratio) > np.log(_SUSPECT)) & (flow > _FEW_VEHICLES)
        if not (suspect.any() and suspect.mean() < _MOST_SUSPECT and len(flow) <= _SAMPLE):
            return
        sample, rows, _ = self._sampled()
        error = count_spread(flow, self._relative_error)[sample]
        model = rows / error[:, None], self._problem.factors.sketch_kind
        wrong = sample[unsupported(*model, (flow * ratio)[sample] / error, suspect[sample])]
        kept = np.setdiff1d(sample, wrong)
        self._matrix, self._count = self._matrix[kept], self._count[kept]

    def _estimate_spreads(self) -> Floats:
        factors, (sample, rows, slopes) = self._problem.factors, self._sampled()
        at_prior = self.state.vehicles - slopes.forward(factors.matrix @ self.state.effects)
        misfit, error = (self._count - self._matrix @ at_prior)[sample], self._errors()[sample]
        return likeliest_spreads(rows / error[:, None], factors.sketch_kind, misfit / error)
