"""Appraising a scheme: the equilibria without and with it, and what differs between them."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_number
from equilearn._util.units import MINUTES, vehicle_distance
from equilearn.roads.assignment.empty import empty_solution
from equilearn.roads.assignment.solve import solve
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.schemes.changes import Changes
from equilearn.roads.studies.benefits import MatchedPairs, Side, noise_bound, tally
from equilearn.roads.studies.changing import apply_changes
from equilearn.roads.studies.link_differences import LinkDifferences

#: No bound covers the true costs of drivers who follow signs. Their error is estimated by how far
#: those costs move from a gap this many times as wide.
_COARSER = 100


@checked
@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. Every change is the scheme's figure less the base's.

    Attributes:
        base: The equilibrium without the scheme.
        scheme: The equilibrium with it.
        links: A row for each link of either, with its flows and times in both. Its `status` is
            "same", "changed", "added" or "removed".
        base_position: For each of those rows, the link's position in `base`, or -1.
        scheme_position: The same in `scheme`.
        by_type: The vehicles' time and distance on each type of link, in hours and in kilometres
            or miles if the network's units are known. `meta["units"]` says which they are in.
        by_class: For each user class its `trips`, their `benefit`, and how many of them are
            `winners`, `losers` and `stranded`.
        by_zone: The same for the trips that start in each zone.
        meta: The status and the totals, as JSON values.
    """

    base: Solution
    scheme: Solution
    links: pd.DataFrame
    base_position: np.ndarray
    scheme_position: np.ndarray
    by_type: pd.DataFrame
    by_class: pd.DataFrame
    by_zone: pd.DataFrame
    meta: dict[str, Any]

    @property
    def benefit(self) -> float | None:
        """What all users gain, in the network's unit of time, or None if trips are stranded."""
        return self.meta["benefit"]

    @property
    def noise(self) -> float:
        """How much of the benefit could be due to the two solves' imperfect convergence."""
        return self.meta["noise"]

    @property
    def stranded(self) -> float:
        """The trips that have a route in the base and none in the scheme."""
        return self.meta["stranded"]

    def __repr__(self) -> str:
        if self.benefit is None:
            return f"<Comparison: no benefit, as {self.stranded:,.10g} trips are stranded>"
        return f"<Comparison: a benefit of {self.benefit:,.7g} ± {self.noise:.2g}>"


@checked
def compare(
    base: Roads,
    scheme: Roads | Changes,
    gap: float = 1e-8,
    *,
    threads: int | None = None,
    max_sweeps: int = 1000,
    progress: bool | None = None,
) -> Comparison:
    """Solve for the user equilibrium without and with a scheme, and compare the two.

    The users' benefit is the sum over OD pairs of trips x (cheapest cost before - after). A cost
    includes tolls as each class weighs them, so revenue is a transfer that stands beside the
    benefit. For drivers who follow signs, it is the true cost of the routes that they drive.

    Args:
        base: The roads without the scheme.
        scheme: The changes to make, or other roads with the same trips.
        gap: The relative gap of both solves. The bound on the noise falls with its square root.
        threads: How many threads to use, by default one for each core.
        max_sweeps: The most iterations of each solve.
        progress: Whether to show progress bars. By default they are shown on a terminal.

    Returns:
        The comparison. Its `meta["status"]` is "converged" only if both solves reached the gap.
    """
    check_number("gap", gap, least=0, most=1)
    base.check_trips()
    if not isinstance(scheme, Roads):
        scheme = apply_changes(base, scheme, drop_unreachable=True)
    options = {"threads": threads, "max_sweeps": max_sweeps, "progress": progress}
    return compare_roads(base, scheme, gap, options)


def compare_roads(
    base: Roads, scheme: Roads, gap: float, options: dict[str, Any], warm: bool = True
) -> Comparison:
    """Do as `compare` does. `options` go to `solve`. Unless `warm`, the scheme is solved cold."""
    began = time.perf_counter()
    pairs, links = MatchedPairs(base, scheme), LinkDifferences(base, scheme)
    units, per_hour, per_distance = _units(base, scheme)
    before, noise = _solved(base, gap, None, options)
    start = before if warm and links.mostly_shared else None
    after, more_noise = _solved(scheme, gap, start, options)
    outcomes, by_type = (
        pairs.outcomes(before, after),
        links.by_type(before, after, per_hour, per_distance),
    )
    totals = {name: float(total) for name, total in outcomes.sum().items()}
    meta = {
        "status": after.status if before.status == "converged" else before.status,
        "target_gap": float(gap),
        "benefit": None if totals["stranded"] else totals["remaining_benefit"],
        **totals,
        "noise": noise + more_noise,
        "revenue_change": after.meta["revenue"] - before.meta["revenue"],
        "toll_cost_change": _toll_cost(scheme, after) - _toll_cost(base, before),
        **{name: float(by_type[name].sum()) for name in ("time_change", "distance_change")},
        "units": units,
        "scales": {"time": per_hour, "distance": per_distance},
        "changes": [note for note in scheme.notes if note not in base.notes]
        + _retimed(base.network, scheme.network),
        "seconds": time.perf_counter() - began,
    }
    by_class = tally(outcomes, "class", pairs.classes, pairs.user_class)
    by_zone = tally(outcomes, "zone", pairs.zones, pairs.origin)
    table = links.table(before, after)
    return Comparison(before, after, table, *links.positions, by_type, by_class, by_zone, meta)


def _solved(
    roads: Roads, gap: float, start: Solution | None, options: dict[str, Any]
) -> tuple[Solution, float]:
    """Return the equilibrium, and how far its users' total cost may be from the exact one."""
    if not len(roads.pairs.trips):
        return empty_solution(roads, gap), 0.0
    gaps = [min(_COARSER * gap, 1), gap] if roads.bias.any() else [gap]
    costs = []
    for target in gaps:
        start = solution = solve(roads, target, start=start, **options)
        if solution.status == "interrupted":
            raise KeyboardInterrupt
        costs.append(solution.meta["total_cost"] / roads.car_equivalents.min())
    return solution, noise_bound(Side(roads, solution)) + float(np.ptp(costs))


def _retimed(base: Network, scheme: Network) -> list[str]:
    """Say if a signal starts from another split, which alone changes no capacity."""
    splits = {signal.name: signal.start.tolist() for signal in base.signals}
    table = scheme.signal_table
    for s, signal in enumerate(scheme.signals if np.array_equal(base.links, scheme.links) else ()):
        links, start = table.link[table.approaches(s)], signal.start.tolist()
        if splits.get(signal.name, start) != start and all(
            base.capacity[links] == scheme.capacity[links]
        ):
            return [
                f"Signal {signal.name} has another green, which only says at what split its links "
                "have their capacities. To retime it, keep green and add a forced-green event."
            ]
    return []


def _toll_cost(roads: Roads, solution: Solution) -> float:
    """Return the tolls that users pay, in the time that these are worth to them."""
    paid = (solution.data["class_flow"].values * roads.toll).sum(axis=1)
    return float(paid @ [traffic.toll_factor for traffic in roads.classes])


def _units(base: Roads, scheme: Roads) -> tuple[dict[str, str], float, float]:
    """Return what the totals are in, and the factors to those units of time and distance."""
    known = []
    for name in "time_unit", "length_unit":
        stated = {getattr(roads.network, name) for roads in (base, scheme)}
        if len(stated - {None}) > 1:
            raise InputError(
                f"Base and scheme differ in their {name}. Give both in the same units."
            )
        known.append(stated.pop() if len(stated) == 1 else None)
    clock, length = known
    words = {"s": "seconds", "min": "minutes", "h": "hours"}
    distance, factor = vehicle_distance(length) if length else ("vehicles x length units", 1.0)
    units = {
        "time": "vehicle-hours" if clock else "vehicles x time units",
        "distance": distance,
        "cost": f"vehicle-{words[clock]}" if clock else "vehicles x time units",
    }
    per_hour = MINUTES[clock] / MINUTES["h"] if clock else 1.0
    return units, per_hour, factor
