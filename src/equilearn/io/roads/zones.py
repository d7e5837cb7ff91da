"""Settles where trips start and end, and whether routes may pass through those places."""

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.words import counted
from equilearn.io.roads.options import how_to
from equilearn.io.roads.parts import Supply
from equilearn.roads.model.connectivity.reachability import connected
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.through_zones import through_zones_matter

# The demand's ids are taken as nodes only if over this share of them lie in the zone of that id.
_OWN_ZONE_SHARE = 0.9
# Modellers give connectors a capacity like these, or one above the last, which no road has.
_NOMINAL_CAPACITIES = 9_999, 49_500, 99_999


def fit_zones(supply: Supply, demands: list[Demand]) -> Supply:
    """Take the demand's ids as node ids if they cannot be zone ids.

    For most ids, the node with that id must lie in the zone with that id. Otherwise one mistyped
    zone would move all trips to unrelated nodes.
    """
    network = supply.network
    if not supply.with_zones or not network.zones_declared:
        return supply
    ends = [pd.unique(ids[d.trips > 0]) for d in demands for ids in (d.origin, d.destination)]
    named = id_array(list(dict.fromkeys(str(one) for ids in ends for one in ids)))
    zone, node = positions(network.zones, named), positions(network.nodes, named)
    known = zone >= 0
    if known.all() or (node < 0).any():
        return supply
    in_own_zone = network.zone_of[node[known]] == zone[known]
    if in_own_zone.sum() <= _OWN_ZONE_SHARE * len(named):
        return supply
    note = (
        f"The demand's ids are taken as node ids: all {len(named):,} are nodes, and "
        f"{(~known).sum():,} of them are not zones."
    )
    zones = {one: one for one in network.nodes[np.sort(node)].tolist()}
    # The node table's zones are areas, so their nodes are junctions.
    network, notes = supply.with_zones(zones=zones), [*supply.notes, note]
    return supply._replace(network=network, notes=notes, asks_through_zones=False)


def zone_notes(supply: Supply) -> list[str]:
    """Tell the user where trips start and end, and which nodes carry no through traffic."""
    network, notes = supply.network, []
    if not network.zones_declared:
        notes.append("No zones are declared, so trips start and end at the node of the same id.")
    if several := (np.bincount(network.zone_of[network.zone_of >= 0]) > 1).sum():
        notes.append(
            f"Several nodes make up {counted(several, 'zone')}: a trip starts and ends at "
            "whichever of them is cheapest."
        )
    if closed := (~network.through).sum():
        notes.append(f"No through traffic passes {counted(closed, 'centroid node')}.")
    return notes


def with_through_zones(network: Network, demands: list[Demand], rule: str | None) -> Network:
    """Open all nodes if `rule` is "allow", and close those of the zones if it is "forbid"."""
    if rule is None:
        return network
    if rule == "allow":
        return network.changed(no_through=[])
    closed = _zone_nodes(network, demands)
    return network.changed(no_through=network.nodes[closed | ~network.through])


def refuse_unclear_through_zones(roads: Roads) -> None:
    """Ask whether routes may pass through zones, if these may be centroids and it would matter.

    There is nothing to ask if closing them would leave trips without a route.
    """
    network, pairs = roads.network, roads.pairs
    nodes = network.nodes[_possible_centroids(roads)]
    if not len(nodes) or not through_zones_matter(roads, nodes):
        return
    closed = network.changed(no_through=nodes)
    for index, barred in enumerate(roads.barred):
        own = pairs.traffic == index
        if not connected(closed, ~barred, pairs.origin[own], pairs.destination[own]).all():
            return
    raise InputError(
        f"It is not stated whether routes may pass through the nodes of zones, such as node "
        f"{nodes[0]}, and the flows may depend on it. Give --through-zones forbid if they are "
        f"centroids, or {how_to('through-zones allow')} if they are junctions."
    )


def _zone_nodes(network: Network, demands: list[Demand]) -> np.ndarray:
    """Return a mask of the zones' nodes.

    Without declared zones, they are those that the demand names, and the centroids of zones that
    have no trips: nodes that only connectors touch, and that are no neighbours of a named one.
    """
    if network.zones_declared:
        return network.zone_of >= 0
    named = np.zeros(len(network.nodes) + 1, bool)  # the last entry is for unknown ids
    for demand in demands:
        for ids in demand.origin, demand.destination:
            named[positions(network.nodes, pd.unique(ids))] = True
    other = ~network.connector | named[network.tail] | named[network.head]
    idle = np.ones(len(network.nodes), bool)
    idle[network.tail[other]] = idle[network.head[other]] = False
    return named[:-1] | idle


def _possible_centroids(roads: Roads) -> np.ndarray:
    """Return a mask of the nodes that may be centroids, though the files do not call them so.

    They are the ends of trips that only connectors touch, and all zones' nodes if each zone has
    just one. A network that marks any centroid, or in which this holds for every node, has none.
    """
    network = roads.network
    ends = _zone_nodes(network, [traffic.demand for traffic in roads.classes])
    single = network.zones_declared and np.bincount(network.zone_of[ends]).max(initial=0) == 1
    if not single:
        road = ~_like_connectors(network)
        ends[network.tail[road]] = ends[network.head[road]] = False
    return ends & network.through.all() & ~ends.all()


def _like_connectors(network: Network) -> np.ndarray:
    """Return a mask of the links that are connectors by their type, time or capacity."""
    instant = network.delay.evaluate(np.zeros(len(network.links)))[0] == 0
    return network.connector | is_nominal(network.capacity) | instant


def is_nominal(capacity: np.ndarray) -> np.ndarray:
    """Return a mask of the capacities that stand for no limit."""
    return np.isin(capacity, _NOMINAL_CAPACITIES) | (capacity >= _NOMINAL_CAPACITIES[-1])
