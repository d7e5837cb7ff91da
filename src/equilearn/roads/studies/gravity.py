"""A stand-in demand for a network that has none, from a gravity model."""

from dataclasses import dataclass

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_number
from equilearn._util.machine import Workers, check_memory
from equilearn._util.types import Floats
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Pairs
from equilearn.roads.paths.search_graph import SearchGraph

#: Roughly what an OD pair takes here and in the `Roads` that are made of it.
_PAIR_BYTES = 150.0


@checked
@dataclass(frozen=True)
class Gravity:
    """Synthetic demand from a production-constrained gravity model with exponential deterrence.

    Every zone sends the same number of trips. It shares them among the other zones that it can
    reach, in proportion to exp(-free-flow time / `decay_time`). No survey or count stands behind
    such trips, so they show how a network behaves, and forecast nothing. `read_roads` takes a
    `Gravity` as its demand.

    Args:
        trips: The trips of all zones together, in the period that capacities refer to.
        decay_time: A zone that is this much farther away gets 1/e of the trips. It is in the
            network's unit of time.
    """

    trips: float
    decay_time: float

    def __post_init__(self) -> None:
        check_number("trips", self.trips, above=0)
        check_number("decay_time", self.decay_time, above=0)

    def demand(self, network: Network) -> Demand:
        """Distribute the trips between the zones of a network.

        Args:
            network: The network. If it declares no zones, each node is one.
        """
        zones = network.zones
        check_memory(_PAIR_BYTES * len(zones) ** 2, "The gravity model", "Give fewer zones.")
        time = _free_flow_times(network)
        if not (sends := np.isfinite(time).any(axis=1)).any():
            raise InputError(f"No route joins any two zones of {network.name}.")
        time = time[sends]
        pull = np.exp((time.min(axis=1, keepdims=True) - time) / self.decay_time)
        trips = self.trips / len(pull) * pull / pull.sum(axis=1, keepdims=True)
        origin, destination = np.nonzero(trips)
        return Demand(zones[sends][origin], zones[destination], trips[origin, destination])

    def note(self) -> str:
        """Return the sentence by which results say that their demand is synthetic."""
        return (
            f"The demand is synthetic: a gravity model spreads {self.trips:,.10g} trips from zones "
            f"of equal size, with a decay time of {self.decay_time:g}."
        )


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
