"""A stand-in demand for a network that has none, from a gravity model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.arrays import numbers
from equilearn._util.errors import InputError, check_number
from equilearn._util.machine import Workers, check_memory
from equilearn._util.types import Floats
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Pairs
from equilearn.roads.paths.search_graph import SearchGraph

#: Roughly what an OD pair takes here and in the `Roads` that are made of it.
_PAIR_BYTES = 150.0
#: Without a decay time, it is this share of the mean time between zones that ignores distance.
_DECAY_SHARE = 0.5
#: Balancing ends when all but the first share of the trips end where they should, or after so many
#: rounds. The totals are refused if more than the second share then do not.
_BALANCED, _UNBALANCED, _MOST_ROUNDS = 1e-9, 0.01, 1000
#: The least pull between connected zones, which keeps remote ones from dropping out by underflow.
_LEAST_PULL = 1e-100
_TOTALS = "zone", "productions", "attractions"


@checked
@dataclass(frozen=True, eq=False)
class Gravity:
    """Synthetic demand from a gravity model with exponential deterrence.

    A zone shares its trips among the other zones that it can reach, in proportion to
    exp(-free-flow time / `decay_time`). With `totals`, the trips are then balanced (Furness, 1965)
    until each zone sends and receives its own. Without, every zone sends the same number, which
    shows how a network behaves and forecasts nothing. `read_roads` takes a `Gravity` as its demand.

    Args:
        trips: The trips of all zones together, in the period that capacities refer to. With
            `totals`, it is by default the sum of the productions.
        decay_time: A zone that is this much farther away gets 1/e of the trips. It is in the
            network's unit of time. By default it is half the mean time between zones.
        totals: A table with the columns `zone`, `productions` and `attractions`, as
            `read_zone_totals` gives it. The attractions are scaled to the sum of the productions.
    """

    trips: float | None = None
    decay_time: float | None = None
    totals: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if self.trips is None and self.totals is None:
            raise InputError("A gravity model needs trips, or the zones' totals.")
        for name in "trips", "decay_time":
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), above=0)
        if self.totals is not None and not set(_TOTALS) <= set(self.totals):
            raise InputError(f"totals needs the columns {', '.join(_TOTALS)}.")

    def demand(self, network: Network) -> Demand:
        """Distribute the trips between the zones of a network.

        Args:
            network: The network. If it declares no zones, each node is one.
        """
        zones = network.zones
        check_memory(_PAIR_BYTES * len(zones) ** 2, "The gravity model", "Give fewer zones.")
        sent, received = self._ends(network)
        time = np.where(np.outer(sent, received) > 0, _free_flow_times(network), np.inf)
        if not (joined := np.isfinite(time)).any():
            raise InputError(f"No route joins any two zones of {network.name}.")
        origin, destination = np.nonzero(joined)
        mean = np.average(time[joined], weights=sent[origin] * received[destination])
        beyond = time[joined] - time.min(axis=1)[origin]
        pull = np.zeros_like(time)
        pull[joined] = np.exp(-beyond / (self.decay_time or _DECAY_SHARE * mean or 1.0))
        if self.totals is None:
            trips = pull / pull.sum(axis=1, keepdims=True).clip(1)
        else:
            trips = _balanced(pull.clip(_LEAST_PULL * joined), sent, received, zones)
        trips *= (self.trips or sent.sum()) / trips.sum()
        origin, destination = np.nonzero(trips)
        return Demand(zones[origin], zones[destination], trips[origin, destination])

    def note(self) -> str:
        """Return the sentence by which results say that their demand is synthetic."""
        what = "the zones' totals"
        if self.totals is None:
            what = f"{self.trips:,.10g} trips from zones of equal size"
        decay = f"{self.decay_time:g}" if self.decay_time else "half the mean time between zones"
        model = f"a gravity model spreads {what}, with a decay time of {decay}"
        return f"The demand is synthetic: {model}."

    def _ends(self, network: Network) -> Floats:
        """Return the trips that each zone of the network sends, and that each receives."""
        if self.totals is None:
            return np.ones((2, len(network.zones)))
        ids = id_array(self.totals["zone"].tolist())
        if ((zone := positions(network.zones, ids)) < 0).any():
            raise InputError(f"totals: {network.name} has no zone {ids[np.argmin(zone)]}.")
        ends = np.array([numbers(name, self.totals[name]) for name in _TOTALS[1:]], float)
        if not (np.isfinite(ends).all() and ends.min(initial=0) >= 0 < ends.sum(axis=1).min()):
            raise InputError("totals must have finite numbers of at least 0, and some trips.")
        return np.array([np.bincount(zone, column, len(network.zones)) for column in ends])


def _balanced(pull: Floats, sent: Floats, received: Floats, zones: np.ndarray) -> Floats:
    """Scale the columns and the rows in turn, until they sum to the totals."""
    received = received * (sent.sum() / received.sum())
    for axis, totals, way in (1, sent, "from it to any"), (0, received, "to it from any"):
        if (cut_off := (totals > 0) & ~pull.any(axis=axis)).any():
            raise InputError(
                f"totals: zone {zones[np.argmax(cut_off)]} has trips, and no route leads {way} "
                "other zone with trips. Connect it, or set its total to 0."
            )
    trips, tiny = pull.copy(), np.finfo(float).tiny
    for _ in range(_MOST_ROUNDS):
        trips *= received / trips.sum(axis=0).clip(tiny * received.max())
        trips *= (sent / trips.sum(axis=1).clip(tiny * sent.max()))[:, None]
        if (missed := np.abs(trips.sum(axis=0) - received)).sum() <= _BALANCED * sent.sum():
            break
    if missed.sum() > _UNBALANCED * sent.sum():
        raise InputError(
            f"totals: no trips between different zones have these totals, and zone "
            f"{zones[np.argmax(missed)]} misses most. Take off the trips that stay within a zone."
        )
    return trips


def _free_flow_times(network: Network) -> Floats:
    """Return the times between zones on empty roads: inf within a zone, and without a route."""
    time = np.full((len(network.zones),) * 2, np.inf)
    placed = np.isin(np.arange(len(time)), network.zone_of)
    apart = np.outer(placed, placed) & ~np.eye(len(time), dtype=bool)
    origin, destination = (end.astype(np.int32) for end in np.nonzero(apart))
    if len(origin):
        pairs = Pairs(np.zeros_like(origin), origin, destination, np.ones(len(origin)))
        empty = network.preloaded_delay.evaluate(np.zeros(len(network.links)))[0]
        with Workers(None) as workers:
            graph = SearchGraph(network, pairs, np.ones(1))
            time[apart] = graph.cheapest_of_all(empty[None], workers)
    return time
