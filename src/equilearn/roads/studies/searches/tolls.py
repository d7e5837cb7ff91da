"""`best_tolls`: which few links to toll, and how much."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn._numba.kernels import stopwatch
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.machine import deferred_interrupt
from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.linearization import linearize
from equilearn.roads.assignment.solve import solve_fully
from equilearn.roads.assignment.solver import Solver
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.schemes.selection import LinkChoice
from equilearn.roads.studies.added_costs import with_costs
from equilearn.roads.studies.comparison import Comparison
from equilearn.roads.studies.searches.candidates import Candidates
from equilearn.roads.studies.searches.confirming import GAP, confirmed
from equilearn.roads.studies.searches.local_search import search
from equilearn.roads.studies.searches.toll_moves import Optimum, TollMoves
from equilearn.roads.studies.searches.trials import LARGEST_COST, Choice, Trials, trying

#: Tolls are given to this many digits, and the totals are those of the tolls as they are given.
_DIGITS = 5


@checked
@dataclass(frozen=True, eq=False, repr=False)
class TollPlan:
    """What `best_tolls` found.

    Attributes:
        links: A row for each tolled link, the largest revenue first. It has the `link`, its ends,
            the toll `add` in the unit of time, and its `base_flow` and `flow` in car equivalents.
        comparison: The equilibria without and with the tolls, as `compare` gives them.
        meta: The status and the totals, as JSON values. They are `base_travel_time`,
            `total_travel_time`, `optimum_travel_time`, the `saving`, its `share` of the optimum's
            saving, or None if that saves no time, and the `revenue` in the unit of time.
    """

    links: pd.DataFrame
    comparison: Comparison
    meta: dict[str, Any]

    def __repr__(self) -> str:
        return f"<TollPlan: {len(self.links):,} tolls save {self.meta['saving']:,.7g}>"


@checked
def best_tolls(
    roads: Roads,
    links: int,
    *,
    candidates: LinkChoice | None = None,
    cap: float | None = None,
    weights: ArrayLike = 1.0,
    solves: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> TollPlan:
    """Search for the tolls on a few links that make the total travel time least.

    This is second-best toll location and pricing (Verhoef, 2002). The search is local, so better
    tolls may exist. It gives fewer tolls than it may if no further one saves time. Ctrl-C ends it
    with the best tolls so far, and the status "interrupted". Cold solves confirm every total.

    Args:
        roads: The network and its demand.
        links: The most links to toll. Each direction of a two-way link counts as one.
        candidates: The links that may be tolled, as their ids or as a `Links`. By default, all but
            centroid connectors.
        cap: The highest toll, in the unit of time.
        weights: How many times each class counts a toll, for all classes or for each.
        solves: About how many warm solves to make. By default small networks get more than cities.
        threads: How many threads to use, by default one for each core. The answer is the same.
        progress: Whether to show a progress bar. By default it is shown on a terminal.
    """
    if cap is not None:
        check_number("cap", cap, above=0)
    if solves is not None:
        check_count("solves", solves)
    among, felt = Candidates(roads.network, candidates, links), _by_class(weights, roads)
    options: dict[str, Any] = {"threads": threads, "progress": progress}

    def added(choice: Choice) -> Floats:
        return np.outer(felt, among.by_link(choice))

    with stopwatch() as watch:
        optimum = solve_fully(roads, GAP, objective="system", **options)
        with trying("Tolling", roads, lambda c: (added(c), {}), links, solves, **options) as trials:
            trials.resolve(trials.base.total - optimum.total_travel_time)
            moves = TollMoves(trials, among, cap or math.inf, felt, _optimum(trials, optimum))
            best = search(trials, moves, links, trials.base, trials.budget)
            trials.resolve(0.0)
            exact = trials.solve(best.choice, best)
            best = best if math.isnan(exact.total) else moves.tuned(exact)
        tolls = {c: min(float(f"{t:.{_DIGITS}g}"), cap or math.inf) for c, t in best.choice.items()}
        with deferred_interrupt():  # the answer is found, and must not be lost now
            comparison = confirmed(roads, with_costs(roads, added(tolls)), options)
    base, tolled = comparison.base, comparison.scheme
    saving, most = (base.total_travel_time - s.total_travel_time for s in (tolled, optimum))
    can_save = most > 0 and trials.differ(optimum.total_travel_time, base.total_travel_time)
    table = among.table(tolls, base, tolled)
    meta = {
        "status": "interrupted" if trials.interrupted else "converged",
        "most_links": links,
        "candidates": len(among),
        "cap": cap,
        "base_travel_time": base.total_travel_time,
        "total_travel_time": tolled.total_travel_time,
        "optimum_travel_time": optimum.total_travel_time,
        "saving": saving,
        "share": saving / most if can_save else None,
        "revenue": float(tolled.data["class_flow"].values.sum(axis=0) @ among.by_link(tolls)),
        "solves": trials.made,
        "seconds": watch.seconds,
    }
    order = np.argsort(-table["add"] * table["flow"], kind="stable")
    return TollPlan(table.iloc[order].reset_index(drop=True), comparison, meta)


def _by_class(weights: ArrayLike, roads: Roads) -> Floats:
    given = np.asarray(weights, float)
    if (
        given.shape not in ((), (len(roads.classes),))
        or not 0 <= given.min() <= given.max() <= LARGEST_COST
    ):
        raise InputError(f"weights must be from 0 to {LARGEST_COST:g}, for all classes or each.")
    return np.broadcast_to(given, len(roads.classes))


def _optimum(trials: Trials, solution: Solution) -> Optimum:
    """Linearize the equilibrium under the marginal tolls of the system optimum."""
    roads, tolls = trials.roads, solution.data["marginal_toll"].values
    cost, delay = roads.fixed_cost - roads.bias + tolls, roads.network.preloaded_delay
    solver = Solver(trials.graph, delay, cost, roads.barred, GAP, trials.workers)
    solver.begin(solution, [traffic.name for traffic in roads.classes])
    solver.converge(1)  # it starts at that equilibrium, and this only loads the routes
    return Optimum(solution.data["flow"].values, tolls, linearize(solver))
