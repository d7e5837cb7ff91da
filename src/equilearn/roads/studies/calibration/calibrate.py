"""`calibrate`, which fits the demand to counts and tests the fit on counts that it held out."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from equilearn._numba.kernels import stopwatch
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.machine import Workers, deferred_interrupt, serial_linear_algebra
from equilearn._util.progress import progress_bar
from equilearn._util.types import Floats
from equilearn.roads.assignment.solve import solve_fully
from equilearn.roads.model.counts import CountedLinks, Counts
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.ids import positions
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.count_fit import CountFit, count_fit
from equilearn.roads.results.solution import Solution
from equilearn.roads.studies.added_costs import with_costs_of
from equilearn.roads.studies.calibration.contradictions import contradictions
from equilearn.roads.studies.calibration.factors import KINDS
from equilearn.roads.studies.calibration.fitting import STEPS, Fit, Problem, count_spread

#: A usual error of an automatic count, as a share of it, on top of that of a Poisson process.
COUNT_ERROR = 0.03
FOLDS = 5
#: Counts contradict each other if they cannot all hold to within so many standard deviations.
_TOLERANCE = 2.5
#: The relative gap of the solutions that are reported.
_GAP = 1e-8


@checked
@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """What `calibrate` found.

    Attributes:
        roads: The roads with the calibrated demand.
        counts: The counts that were given.
        prior: The equilibrium of the demand as it was given.
        solution: The equilibrium of the calibrated demand.
        factors: A row for each OD pair, with its `origin`, `destination`, `prior` trips, `factor`
            and calibrated `trips`, summed over the classes.
        prior_fit: How the prior fits the counts.
        fit: How the calibrated demand fits the counts that it was fitted to.
        held_out: How each count is fitted by a calibration that did not see it. This is the error
            to expect on links that are not counted. It is None if no count was held out.
        contradictions: The counts that no demand can fit together, each with the number of its
            `group`, and the `shortfall` in vehicles by which that group must at least be wrong.
        meta: The status, the `spreads` of the factors and how far the demand `moved`.
    """

    roads: Roads
    counts: Counts
    prior: Solution
    solution: Solution
    factors: pd.DataFrame
    prior_fit: CountFit
    fit: CountFit
    held_out: CountFit | None
    contradictions: pd.DataFrame
    meta: dict[str, Any]

    def adjusted(self, demand: Demand) -> Demand:
        """Multiply a demand by the factors. A pair that was not assigned keeps its trips.

        Args:
            demand: The trips, such as those of one class, or of a later year.
        """
        return _adjusted(demand, self.factors, self.roads.network.zones)

    def __repr__(self) -> str:
        moved = self.meta["moved"]["share"]
        return f"<Calibration to {len(self.fit.count):,} counts, which moved {moved:.1%} of trips>"


@checked
def calibrate(
    roads: Roads,
    counts: Counts,
    *,
    count_error: float = COUNT_ERROR,
    folds: int = FOLDS,
    threads: int | None = None,
    progress: bool | None = None,
) -> Calibration:
    """Adjust the demand so that its user equilibrium fits traffic counts.

    Each OD pair's trips are multiplied by factors for its origin, its destination, its districts,
    its cost and itself. They are the most likely ones, given the counts and a roughly right prior.

    The search is local. A pair without trips gets none. Ctrl-C ends the fit with the best
    demand so far, and the status "interrupted". Cold solves confirm the flows that are reported.

    Args:
        roads: The network and the prior demand.
        counts: The counts, as `read_counts` returns them.
        count_error: A count's standard error as a share of it, besides the square root of the
            count. The fit estimates a multiple of it, and the search for contradictions does not.
        folds: Into how many parts the counts are split. Each part is held out of a fit of its own.
            With 0, none is.
        threads: How many threads to use, by default one for each core. The answer is the same.
        progress: Whether to show a progress bar. By default it is shown on a terminal.
    """
    check_number("count_error", count_error, least=0, most=1)
    check_count("folds", folds, least=0)
    if folds == 1:
        raise InputError("folds must be 0, or at least 2, so that some counts are left to fit.")
    roads.check_trips()
    counted = counts.on(roads.network)
    options: dict[str, Any] = {"threads": threads, "progress": progress}
    with stopwatch() as watch:
        tolerance = _TOLERANCE * count_spread(counted.count, count_error)
        conflicts = contradictions(roads, counted, tolerance)
        factor, spreads, unseen, status = _fit(roads, counted, count_error, folds, **options)
        table, zones = _factor_table(roads, factor), roads.network.zones
        classes = [replace(c, demand=_adjusted(c.demand, table, zones)) for c in roads.classes]
        changed = with_costs_of(roads, roads.changed(demand=classes))
        with deferred_interrupt():  # the answer is found, and must not be lost now
            prior, solution = (solve_fully(side, _GAP, **options) for side in (roads, changed))
    names: dict[str, Any] = {"label": counted.label, "screenline": counted.screenline}
    held_out = None if unseen is None else CountFit(unseen, counted.count, **names)
    meta = {
        "status": status,
        "count_error": count_error,
        "spreads": dict(zip([*KINDS[1:], "count"], spreads[1:].tolist(), strict=True)),
        "moved": _moved(roads, factor, prior),
        "seconds": watch.seconds,
    }
    fits = count_fit(prior, counts), count_fit(solution, counts), held_out
    return Calibration(changed, counts, prior, solution, table, *fits, conflicts, meta)


def _fit(
    roads: Roads,
    counts: CountedLinks,
    count_error: float,
    folds: int,
    threads: int | None,
    progress: bool | None,
) -> tuple[Floats, Floats, Floats | None, str]:
    """Return each pair's factor, the spreads, the flows at the held-out counts, and the status."""
    parts, done = _parts(counts, folds), itertools.count(1)
    with (
        Workers(threads) as workers,
        serial_linear_algebra(),
        deferred_interrupt() as pressed,
        progress_bar("Calibrating", STEPS * (len(parts) + 1), progress) as report,
    ):
        problem = Problem(roads, workers, pressed.is_set)
        unseen = np.zeros(len(counts.count))

        def without(part: np.ndarray) -> tuple[Floats, Floats]:
            seen = np.setdiff1d(np.arange(len(unseen)), part)
            own = Workers(1) if parts else workers
            fit = Fit(problem, counts.matrix[seen], counts.count[seen], count_error, own)
            fit.run(lambda steps: report(max([next(done) for _ in range(steps)], default=0)))
            unseen[part] = counts.matrix[part] @ fit.state.vehicles.clip(0)
            return fit.state.effects, fit.spreads

        effects, spreads = workers.map(without, [np.zeros(0, int), *parts])[0]
    factor, is_whole = np.exp(problem.factors.matrix @ effects), not pressed.is_set()
    status = "converged" if is_whole else "interrupted"
    return factor, spreads, unseen if parts and is_whole else None, status


def _parts(counts: CountedLinks, folds: int) -> list[np.ndarray]:
    """Split the counts at random. Those that share a link stay together."""
    from scipy.sparse.csgraph import connected_components

    sites, site = connected_components(counts.matrix @ counts.matrix.T)
    if (folds := min(folds, sites)) < 2:
        return []
    part = np.random.default_rng(0).permutation(sites)[site] % folds
    return [np.flatnonzero(part == k) for k in range(folds)]


def _factor_table(roads: Roads, factor: Floats) -> pd.DataFrame:
    pairs, zones = roads.pairs, roads.network.zones
    rows = pd.DataFrame(pairs._asdict()).assign(factor=factor).groupby(["origin", "destination"])
    table = rows.agg(prior=("trips", "sum"), factor=("factor", "first")).reset_index()
    ends = {end: zones[table[end]] for end in ("origin", "destination")}
    return table.assign(**ends, trips=table["prior"] * table["factor"])


def _adjusted(demand: Demand, factors: pd.DataFrame, zones: np.ndarray) -> Demand:
    def keys(*ends: np.ndarray) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([positions(zones, ids) for ids in ends])

    known = keys(factors["origin"].to_numpy(), factors["destination"].to_numpy())
    row = known.get_indexer(keys(demand.origin, demand.destination))
    return demand.scaled(np.r_[factors["factor"], 1.0][row])


def _moved(roads: Roads, factor: Floats, prior: Solution) -> dict[str, float]:
    """Say how far the demand moved. Mean costs are at the prior's, so they show only that."""
    before, cost = roads.pairs.trips, prior.data["pair_cheapest"].values
    after = before * factor
    low, high = np.quantile(factor, [0.05, 0.95], weights=before, method="inverted_cdf")
    figures = {
        "prior_trips": before.sum(),
        "trips": after.sum(),
        "share": np.abs(after - before).sum() / before.sum(),
        "low_factor": low,
        "high_factor": high,
        "prior_mean_cost": before @ cost / before.sum(),
        "mean_cost": after @ cost / after.sum(),
    }
    return {name: float(value) for name, value in figures.items()}
