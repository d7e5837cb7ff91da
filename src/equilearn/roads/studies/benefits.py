"""Users' benefit from a scheme by OD pair, and a bound on its error from imperfect convergence.

With fixed demand, the benefit is the sum over OD pairs of trips x (cost before - cost after).
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.schemes.access import whole_classes

#: A trip wins or loses if its cost changes by more than this share. Less would go unnoticed.
NOTICEABLE = 1e-3
#: Trips that were split among groups and summed again agree to this share.
_SAME_TRIPS = 1e-9
#: The share of the total cost that rounding can leave unexplained, whatever the gap.
_ROUNDING = 1e-13
_POOLED = "all"


class Side(NamedTuple):
    """The base or the scheme: its roads and their equilibrium."""

    roads: Roads
    solution: Solution


class MatchedPairs:
    """The OD pairs of both sides, matched by class, origin and destination.

    Sides with other trips are refused. If they split the same trips differently among classes
    that all weigh costs alike, as with another share of app users, the classes are pooled.

    Attributes:
        classes, zones: The names of the classes and the ids of the zones.
        user_class, origin: For each pair, positions among those.
        trips: By (side, pair), the trips that are assigned.
    """

    def __init__(self, base: Roads, scheme: Roads) -> None:
        self._sides = base, scheme
        both = [*base.network.zones.tolist(), *scheme.network.zones.tolist()]
        self.zones = pd.unique(id_array(both))
        names = [whole_classes([traffic.name for traffic in side.classes]) for side in self._sides]
        if fault := self._match(names):
            names = [[_POOLED] * len(own) for own in names]
            if self._match(names) or self._weighed_differently(names):
                raise InputError(
                    f"Base and scheme have different demand: {fault}. A benefit needs the same "
                    "trips before and after. Give both the same demand, or solve each on its own."
                )
        if name := self._weighed_differently(names):
            raise InputError(
                f"Base and scheme weigh tolls or distance differently for the class {name}, so "
                "their costs do not compare. Give both the same toll_factor and distance_factor."
            )

    def outcomes(self, base: Solution, scheme: Solution) -> pd.DataFrame:
        """Tabulate by pair the trips, those stranded or newly served, and what the rest gain."""
        served = self.trips > 0
        before, after = (
            np.bincount(row, roads.pairs.trips * _trip_costs(solution), len(self.origin))
            for row, roads, solution in zip(self._rows, self._sides, (base, scheme), strict=True)
        )
        gain = np.where(served.all(axis=0), before - after, 0.0)
        trips = self.trips.max(axis=0)
        columns = {
            "trips": trips,
            "stranded": trips * (served[0] & ~served[1]),
            "newly_served": trips * (served[1] & ~served[0]),
            "remaining_benefit": gain,
            "winners": trips * (gain > NOTICEABLE * before),
            "losers": trips * (gain < -NOTICEABLE * before),
        }
        return pd.DataFrame(columns)

    def _match(self, names: list[list[str]]) -> str:
        """Match the pairs under these class names, and say how the demand differs if it does."""
        self.classes = np.array(list(dict.fromkeys([*names[0], *names[1]])), object)
        shape, keys = (len(self.classes), len(self.zones), len(self.zones)), []
        for roads, own in zip(self._sides, names, strict=True):
            zone, pairs = positions(self.zones, roads.network.zones), roads.pairs
            user_class = pd.Index(self.classes).get_indexer(own)[pairs.traffic]
            ends = zone[pairs.origin], zone[pairs.destination]
            keys.append(np.ravel_multi_index((user_class, *ends), shape))
        rows, distinct = pd.factorize(np.concatenate(keys))
        self._rows = np.split(rows, [len(keys[0])])
        self.user_class, self.origin, destination = np.unravel_index(distinct, shape)
        self.trips = before, after = np.array(
            [
                np.bincount(row, roads.pairs.trips, len(distinct))
                for row, roads in zip(self._rows, self._sides, strict=True)
            ]
        )
        differs = ~np.isclose(before, after, rtol=_SAME_TRIPS, atol=0)
        # A pair may be missing on one side only if that side left it out for want of a route.
        dropped = np.array([roads.balance["dropped"] for roads in self._sides])
        missing = np.array([after[before == 0].sum(), before[after == 0].sum()])
        slack = _SAME_TRIPS * before.sum()
        if (missing <= dropped + slack).all() and abs(np.ptp(dropped - missing)) <= slack:
            differs &= (before > 0) & (after > 0)
        if not differs.any():
            return ""
        pair = np.argmax(differs)
        whose = f" of class {self.classes[self.user_class[pair]]}" * (len(self.classes) > 1)
        return (
            f"from zone {self.zones[self.origin[pair]]} to zone {self.zones[destination[pair]]} "
            f"there are {before[pair]:,.10g} trips{whose} before, and {after[pair]:,.10g} after"
        )

    def _weighed_differently(self, names: list[list[str]]) -> str:
        """Name a class whose costs are not on one scale. Without tolls, their weight is moot."""
        weights: dict[tuple[str, str], float] = {}
        for roads, own in zip(self._sides, names, strict=True):
            for traffic, name, toll in zip(roads.classes, own, roads.toll, strict=True):
                for key in ["distance_factor"] + ["toll_factor"] * bool(toll.any()):
                    if weights.setdefault((name, key), getattr(traffic, key)) != getattr(
                        traffic, key
                    ):
                        return name
        return ""


def _trip_costs(solution: Solution) -> Floats:
    """Return each pair's true cost. Drivers who follow signs may not take their cheapest route."""
    if "class_bias" in solution.data:
        return solution.skims()["cost"].to_numpy()
    return solution.data["pair_cheapest"].values


def tally(
    outcomes: pd.DataFrame, name: str, labels: np.ndarray, of_pair: np.ndarray
) -> pd.DataFrame:
    """Sum the pairs' outcomes by zone or by class. A row with stranded trips has no benefit."""
    table = outcomes.groupby(of_pair).sum()
    table.insert(0, name, labels[table.index])
    table.insert(2, "benefit", table["remaining_benefit"].where(table["stranded"] == 0))
    table.insert(3, "benefit_per_trip", table["benefit"] / (table["trips"] - table["newly_served"]))
    return table.reset_index(drop=True)


def noise_bound(side: Side) -> float:
    """Bound how far the sum of trips x cheapest cost can be from that of the exact equilibrium.

    Let E be the excess cost, which is the relative gap times the total cost. The variational
    inequality of the equilibrium gives sum(error in time x error in flow) <= E over the links. To
    first order, an error in time is the slope times that in flow. The sum in question errs by at
    most E plus sum(vehicles x error in time), and by the Cauchy-Schwarz inequality the latter is
    at most sqrt(E x sum(vehicles^2 x slope)).
    """
    data, meta = side.solution.data, side.solution.meta
    vehicles, equivalents = data["class_flow"].values, side.roads.car_equivalents
    perceived = meta["total_cost"]
    if "class_bias" in data:
        perceived += (equivalents @ (vehicles * data["class_bias"].values)).sum()
    excess, driven = max(meta["relative_gap"], 0) * perceived, vehicles.sum(axis=0)
    flow = data["flow"].values
    # Signals that respond only flatten the times, so the slopes at fixed greens bound theirs.
    slope = data["marginal_toll"].values / np.where(flow > 0, flow, 1.0)
    steepness = (driven[driven > 0] ** 2 * slope[driven > 0]).sum()
    return float(np.sqrt(excess * steepness) + (excess + _ROUNDING * perceived) / equivalents.min())
