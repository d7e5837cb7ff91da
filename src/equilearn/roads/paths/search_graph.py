"""The search graph: a network's arcs and OD pairs, prepared for shortest-path searches."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from equilearn._util.machine import Workers
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.connectivity.reachability import grouped
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Pairs
from equilearn.roads.paths.arcs import Arcs
from equilearn.roads.paths.hierarchy import Metric, build_hierarchy, customize
from equilearn.roads.paths.phast import LANES, skim

#: A user class's trees fall into at most this many shards, whatever the number of threads, so that
#: sums over shards do not depend on that number.
_MAX_SHARDS = 8
#: Roughly the least work of a shard, in pairs x arcs. Smaller ones are not worth a thread's call.
_MIN_SHARD_WORK = 2_000_000


class Layout(NamedTuple):
    """The arcs and the OD pairs as kernels read them. Zones are numbered as in the hierarchy."""

    tail: Ints  # (arcs,)
    head: Ints
    key: np.ndarray  # (arcs,) random numbers, whose sum over a route identifies it
    first_node: Ints  # zone z has the nodes zone_node[first_node[z]:first_node[z + 1]]
    zone_node: Ints
    nodes: int
    origin: Ints  # (trees,)
    first_pair: Ints  # tree t serves the pairs first_pair[t]:first_pair[t + 1]
    destination: Ints  # (pairs,)
    demand: Floats  # (pairs,) in car equivalents


class Shard(NamedTuple):
    """A thread's piece of work: the trees `first` to `last - 1`, which are of one user class."""

    user_class: int
    first: int
    last: int


class SearchGraph:
    """All that searches need and that does not depend on costs. Threads can share it.

    The OD pairs of one user class from one origin are searched together, and their routes form one
    tree. So the work is counted in trees, in the order of the pairs.

    Attributes:
        network: The user's network, for the ids of links and zones. Searches read only `arcs`.
        arcs: The nodes and arcs.
        user_class: The user class of each tree.
        first_tree: User class c has the trees `first_tree[c]:first_tree[c + 1]`.
        shards: The pieces of work for threads.
        large: Whether there is enough work to gain from threads.
    """

    def __init__(self, network: Network, pairs: Pairs, car_equivalents: Floats) -> None:
        self.network, self.pairs, self.car_equivalents = network, pairs, car_equivalents
        self.arcs = arcs = Arcs.of(network)
        # Only zones with trips are numbered. The extra entry is for the nodes whose zone is -1.
        used = np.zeros(len(network.zones) + 1, bool)
        used[pairs.origin] = used[pairs.destination] = True
        zones = np.flatnonzero(used).astype(np.int32)
        number = np.where(used, np.cumsum(used) - 1, len(zones)).astype(np.int32)
        self.hierarchy = build_hierarchy(arcs, zones, network.name)
        new_tree = (np.diff(pairs.origin) != 0) | (np.diff(pairs.traffic) != 0)
        first_pair = np.flatnonzero(np.r_[True, new_tree, True]).astype(np.int32)
        self.user_class: Ints = pairs.traffic[first_pair[:-1]]
        self.first_tree = np.searchsorted(self.user_class, np.arange(len(car_equivalents) + 1))
        first_node, zone_node = grouped(number[arcs.zone_of], len(zones) + 1)
        self.layout = Layout(
            tail=arcs.tail,
            head=arcs.head,
            key=np.random.default_rng(0).bit_generator.random_raw(len(arcs)).view(np.int64),
            first_node=first_node,
            zone_node=zone_node,
            nodes=arcs.node_count,
            origin=number[pairs.origin[first_pair[:-1]]],
            first_pair=first_pair,
            destination=number[pairs.destination],
            demand=pairs.trips * car_equivalents[pairs.traffic],
        )
        work = len(pairs.trips) * len(arcs) // len(car_equivalents)
        self.large = work > _MIN_SHARD_WORK
        self.shards = self._split(min(max(work // _MIN_SHARD_WORK, 1), _MAX_SHARDS))

    def pairs_of(self, user_class: int) -> slice:
        return slice(*self.layout.first_pair[self.first_tree[user_class : user_class + 2]])

    def metric(self, link_cost: Floats) -> Metric:
        """Customize the hierarchy for one user class's link costs, which are inf where barred."""
        return customize(self.hierarchy, np.ascontiguousarray(self.arcs.costs(link_cost)))

    def cheapest(self, user_class: int, link_cost: Floats, workers: Workers) -> Floats:
        """Find the shortest-path cost of each OD pair of a user class; inf if it has no route."""
        layout, metric = self.layout, self.metric(link_cost)

        def run(shard: Shard) -> Floats:
            origin = layout.origin[shard.first : shard.last]
            first_pair = layout.first_pair[shard.first : shard.last + 1]
            return skim(self.hierarchy, metric, origin, first_pair, layout.destination)

        parts = workers.map(run, [s for s in self.shards if s.user_class == user_class])
        return np.concatenate([np.zeros(0), *parts])  # a class may have no trips

    def cheapest_of_all(self, link_cost: Floats, workers: Workers) -> Floats:
        """Find `cheapest` for the OD pairs of all user classes, under costs by (class, link)."""
        return np.concatenate([self.cheapest(c, cost, workers) for c, cost in enumerate(link_cost)])

    def with_zone_arcs(self) -> Arcs:
        """Return the arcs with one node to start from and one to end at for each zone.

        The nodes gain a root for each zone, and then a sink for each. The arcs gain one from the
        root to each node of its zone, and then one from each of those nodes to the sink, all free.
        """
        layout, zones = self.layout, self.hierarchy.zones
        node = layout.zone_node[: layout.first_node[zones]]
        root = layout.nodes + np.repeat(np.arange(zones), np.diff(layout.first_node[: zones + 1]))
        tail, head = np.r_[root, node], np.r_[node, root + zones]
        return self.arcs.with_nodes(2 * zones).with_virtual_arcs(tail, head, np.zeros(len(tail)))

    def _split(self, pieces: int) -> list[Shard]:
        """Cut each user class's trees into at most `pieces` shards, of whole batches of LANES."""
        shards = []
        for user_class, (begin, end) in enumerate(pairwise(self.first_tree.tolist())):
            size = LANES * max(math.ceil((end - begin) / (LANES * pieces)), 1)
            shards += [Shard(user_class, at, min(at + size, end)) for at in range(begin, end, size)]
        return shards
