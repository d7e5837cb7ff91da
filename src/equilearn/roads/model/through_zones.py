"""Whether it matters if routes may pass through zones."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from equilearn.roads.model.connectivity.junctions import nodes_to_split
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads


def passable_zone_nodes(network: Network, nodes: Iterable[Any] | None = None) -> np.ndarray:
    """Return the ids of those `nodes` that a route could pass through, if they were open.

    `nodes` are by default those of the zones. If none is returned, opening or closing them changes
    no flow, whatever the demand and the costs. A route has no loop, so it can pass a node only by
    coming from one neighbour and leaving for another, and never a centroid with one connector.
    The exception is a route that turns back there, to avoid a ban or a penalty at the neighbour.
    """
    count, proper = len(network.nodes), network.tail != network.head
    tail, head = network.tail[proper], network.head[proper]
    enters, leaves = (np.bincount(end, minlength=count) > 0 for end in (head, tail))
    neighbours = pd.unique(np.r_[tail, head].astype(np.int64) * count + np.r_[head, tail])
    passable = enters & leaves & (np.bincount(neighbours // count, minlength=count) > 1)
    if network.has_turns and network.u_turns == "allow":
        passable[head[nodes_to_split(network, network.turns)[tail] & leaves[head]]] = True
    if nodes is None:
        return network.nodes[passable & (network.zone_of >= 0)]
    named = positions(network.nodes, id_array(nodes))
    return network.nodes[np.intersect1d(named, np.flatnonzero(passable))]


def through_zones_matter(roads: Roads, nodes: Iterable[Any] | None = None) -> bool:
    """Tell whether opening or closing these nodes to through traffic could change the flows.

    False is certain. It means that no route can pass any of them, or that each one which can be
    passed lies in a zone where all trips start or end.
    """
    network, pairs = roads.network, roads.pairs
    zone = network.zone_of[positions(network.nodes, passable_zone_nodes(network, nodes))]
    # The extra last entry is for the nodes whose zone is -1.
    ends = np.bincount(np.r_[pairs.origin, pairs.destination], minlength=len(network.zones) + 1)
    return bool((ends[zone] < len(pairs.trips)).any())
