"""The many warm solves of a search, with their count, their progress bar and Ctrl-C."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from equilearn._util.errors import FellShortError
from equilearn._util.machine import Workers, deferred_interrupt, serial_linear_algebra
from equilearn._util.progress import progress_bar
from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.linearization import (
    Linearization,
    linearize,
    travel_time_by_flow,
)
from equilearn.roads.assignment.greens import Forced
from equilearn.roads.assignment.solver import Solver
from equilearn.roads.model.roads import Roads
from equilearn.roads.paths.search_graph import SearchGraph

#: A search's choice: how much of each option, such as the toll on each candidate link.
Choice = Mapping[int, float]
#: Turns a choice into the cost that it adds by (class, link), and the signals that it holds.
Effect = Callable[[Choice], tuple[Floats, Forced]]

#: The relative gap of the equilibrium from which a search sets out.
BASE_GAP = 1e-10
#: Totals tie if they differ by less than _TIE of a choice's effect, or _NOISE of the whole total.
_TIE, _NOISE = 3e-4, 1e-7
#: The error of a total is a few times the gap. Trials are solved to this share of the effect
#: that is looked for, as a share of the total, but at least to _LOOSEST_GAP.
_OF_EFFECT, _LOOSEST_GAP = 1e-4, 1e-5
#: The largest cost that a search may add. No real one comes near, and sums of it stay finite.
LARGEST_COST = 1e12
#: A solve that takes more iterations than this is given up.
_MOST_ITERATIONS = 1000
#: By default a search makes _WORK / (origins x arcs) solves for each ten links, within these
#: bounds. So a large city gets the fewest, and a small network is searched much more widely.
_WORK, _FEWEST_SOLVES, _MOST_SOLVES, _LINKS = 1e9, 280, 2000, 10
#: A sure answer is worth more solves than a local search is.
_MOST_FOR_ALL = 10_000


class Trial(NamedTuple):
    """A choice and its equilibrium. The total travel time is NaN if the solve fell short."""

    choice: Choice
    total: float
    borne: float  # the added costs that drivers bear sooner than avoid them
    solver: Solver


class Trials:
    """Solves the roads under one choice after another. Make it with `trying`.

    Attributes:
        base: The equilibrium without any choice.
        gap: The relative gap of the next solves.
        budget: How many solves to make.
        most: How many it may make instead, if that tries every choice.
        made: How many have been made.
    """

    def __init__(
        self, roads: Roads, effect: Effect, workers: Workers, pressed: threading.Event
    ) -> None:
        self.roads, self._effect, self._pressed = roads, effect, pressed
        self.workers, self._alone = workers, Workers(1)
        self.graph = SearchGraph(roads.network, roads.pairs, roads.car_equivalents)
        self.gap, self.budget, self.most, self.made = BASE_GAP, 0, 0, 0
        self.report: Callable[[float], None] = lambda done: None
        self.base = self._solve({}, None, workers)
        if self.interrupted:
            raise KeyboardInterrupt
        if math.isnan(self.base.total):
            raise FellShortError(
                f"The search needs the equilibrium of {roads.network.name} to a gap of "
                f"{BASE_GAP:g}, and the solver stopped at {self.base.solver.gaps[-1]:.1e}."
            )

    @property
    def interrupted(self) -> bool:
        return self._pressed.is_set()

    def differ(self, total: float, other: float) -> bool:
        """Whether two totals differ by enough to prefer one choice to the other."""
        return abs(total - other) > _TIE * abs(other - self.base.total) + _NOISE * self.base.total

    def resolve(self, effect: float) -> None:
        """Solve from now on only as exactly as is needed to compare effects of this size."""
        share = abs(effect) / (self.base.total or 1.0)
        self.gap = min(max(_OF_EFFECT * share, BASE_GAP), _LOOSEST_GAP)

    def allow(self, links: int, solves: int | None) -> None:
        """Set the budget to `solves`, or else to the default of a search for so many links."""
        size = len(self.graph.user_class) * len(self.graph.arcs)
        affordable = max(_WORK / size, _FEWEST_SOLVES)
        self.budget = solves or round(min(affordable, _MOST_SOLVES) * max(links / _LINKS, 1))
        self.most = solves or round(min(affordable, _MOST_FOR_ALL))

    def solve(self, choice: Choice, start: Trial) -> Trial:
        """Solve one choice from the equilibrium of another, on all threads."""
        self._count(1)
        return self._solve(choice, start.solver, self.workers)

    def best_of(
        self, choices: Sequence[Choice], start: Trial, sign: float
    ) -> tuple[Trial | None, list[tuple[float, float]]]:
        """Solve choices side by side.

        Returns that of the largest `sign` x total, and the `total` and `borne` of each.
        """
        best: list[tuple[tuple[float, int], Trial]] = []
        lock = threading.Lock()

        def attempt(numbered: tuple[int, Choice]) -> tuple[float, float]:
            if self.interrupted:
                return math.nan, 0.0
            trial = self._solve(numbered[1], start.solver, self._alone)
            with lock:  # only the best is kept, since a city's routes take much memory
                self._count(1)
                merit = sign * trial.total, -numbered[0]
                if not math.isnan(trial.total) and (not best or merit > best[0][0]):
                    best[:] = [(merit, trial)]
            return trial.total, trial.borne

        totals = self.workers.map(attempt, enumerate(choices))
        return (best[0][1] if best else None), totals

    def slopes(self, trial: Trial, felt: Floats) -> tuple[Linearization, Floats]:
        """Linearize an equilibrium, and differentiate its total travel time by each link's cost."""
        solver, equivalents = trial.solver, self.roads.car_equivalents
        linear, vehicles = linearize(solver), (1 / equivalents) @ solver.flow
        by_flow = travel_time_by_flow(-solver.fixed_cost, linear.jacobian, vehicles, equivalents)
        return linear, linear.gradient(by_flow, felt)

    def _count(self, solves: int) -> None:
        self.made += solves
        self.report(self.made / self.budget)

    def _solve(self, choice: Choice, start: Solver | None, workers: Workers) -> Trial:
        roads, (added, forced) = self.roads, self._effect(choice)
        delay, cost = roads.network.preloaded_delay, roads.fixed_cost + added
        solver = Solver(self.graph, delay, cost, roads.barred, self.gap, workers, forced)
        solver.begin() if start is None else solver.resume(start)
        status = solver.converge(_MOST_ITERATIONS, lambda: "interrupted" * self.interrupted)
        borne = float((added * solver.flow).sum(axis=1) @ (1 / roads.car_equivalents))
        return Trial(choice, solver.travel_time if status == "converged" else np.nan, borne, solver)


@contextmanager
def trying(
    title: str,
    roads: Roads,
    effect: Effect,
    links: int,
    solves: int | None,
    threads: int | None,
    progress: bool | None,
) -> Iterator[Trials]:
    """Yield the trials of a search for so many `links`. Within it, Ctrl-C only ends the search."""
    roads.check_trips()
    with Workers(threads) as workers, serial_linear_algebra(), deferred_interrupt() as pressed:
        trials = Trials(roads, effect, workers, pressed)
        trials.allow(links, solves)
        with progress_bar(title, 1, progress) as trials.report:
            yield trials
