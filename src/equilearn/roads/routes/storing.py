"""Writing routes to a result, and reading them back for tables and warm starts.

A result holds the route trees without spare room, and on links rather than arcs. Its format calls a
tree a `source`, and a tree node a `step`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from equilearn._numba.kernels import kernel
from equilearn._util.errors import InputError
from equilearn._util.types import Floats, Ints
from equilearn.engine.game import Variables
from equilearn.roads.model.ids import positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.turns import TURN_COORDS, TurnTable
from equilearn.roads.paths.hierarchy import Index
from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.routes.pool import RoutePool, resized
from equilearn.roads.routes.route_trees import RouteTrees, route_sums, tree_of
from equilearn.roads.routes.turns_taken import route_penalties
from equilearn.roads.schemes.access import whole_classes
from equilearn.roads.schemes.matching import mostly_shared, stored_links


def store_routes(pool: RoutePool) -> Variables:
    """Return the pairs and their routes. Flows are in vehicles, and `pair_class` is a position."""
    graph, pairs, zones = pool.graph, pool.graph.pairs, pool.graph.network.zones
    trees, routes = pool.on_links()
    trees, used = resized(trees, trees.size), range_positions(routes.start, routes.size)
    pair, flow = routes.pair[used], routes.flow[used]
    if (graph.car_equivalents != 1).any():
        flow /= graph.car_equivalents[pairs.traffic[pair]]
    return {
        "pair_class": (("pair",), pairs.traffic),
        "pair_origin": (("pair",), zones[pairs.origin]),
        "pair_destination": (("pair",), zones[pairs.destination]),
        "source_steps": (("source",), trees.size),
        "source_routes": (("source",), routes.size),
        "step_parent": (("step",), trees.parent),
        "step_link": (("step",), trees.arc),
        "route_end": (("route",), routes.end[used]),
        "route_pair": (("route",), pair),
        "route_flow": (("route",), flow),
    }


def no_routes(network: Network) -> Variables:
    """Return the variables of `store_routes` for roads on which nobody travels."""
    counts = "source_steps", "source_routes", "step_parent", "step_link", "route_end", "route_pair"
    arrays: dict[str, np.ndarray] = {n: np.zeros(0, np.int32) for n in ("pair_class", *counts)}
    arrays |= dict.fromkeys(("pair_origin", "pair_destination"), network.zones[:0])
    arrays["route_flow"] = np.zeros(0)
    return {name: ((name.partition("_")[0],), values) for name, values in arrays.items()}


def range_positions(start: np.ndarray, size: np.ndarray) -> np.ndarray:
    """List the positions start[0], ..., start[0] + size[0] - 1, start[1], and so on."""
    before = np.cumsum(size) - size
    return np.repeat(start[: len(size)] - before, size) + np.arange(size.sum())


class StoredRoutes:
    """The routes of a result. They may come from a file, so they are checked before any kernel."""

    def __init__(self, data: xr.Dataset) -> None:
        if "route_flow" not in data:
            raise InputError("This result holds no routes: it is not one of a road network.")
        self.data, self.flow = data, data["route_flow"].values
        self.end, self.pair, parent, link = (
            data[name].values.astype(np.uint32, copy=False)
            for name in ("route_end", "route_pair", "step_parent", "step_link")
        )
        size, self.size = (data[f"source_{n}"].values.astype(np.int64) for n in ("steps", "routes"))
        self.trees = RouteTrees(np.r_[0, np.cumsum(size)], size, parent, link)
        self.start = np.r_[0, np.cumsum(self.size)]
        sound = (
            size.min(initial=1) > 0 <= self.size.min(initial=0)
            and (self.trees.start[-1], self.start[-1]) == (len(parent), len(self.end))
            and link.max(initial=0) < data.sizes["link"]
            and (self.pair < data.sizes["pair"]).all()
            and np.isfinite(self.flow).all()
            and _parents_come_first(self.trees)
            and (self.end < np.repeat(size, self.size)).all()
        )
        if not sound:
            raise InputError("The routes in this result are damaged.")

    def sums(self, value: np.ndarray) -> np.ndarray:
        """Sum a value per link over each route."""
        return route_sums(self.trees, self.start, self.end, np.array(value))

    def penalties(self) -> Floats:
        """Sum the turn penalties over each route."""
        turns = TurnTable.of(*(self.data[name].values for name in TURN_COORDS if name in self.data))
        timed = turns.where(np.isfinite(turns.penalty))
        return route_penalties(self.trees, self.start, self.end, timed, self.data.sizes["link"])

    def renumber(self, position: Ints) -> None:
        """Move each link to a new position. Routes over a link at -1 lose their flow."""
        if np.array_equal(position, np.arange(len(position))):
            return
        trees, end = self.trees, self.end.copy()
        self.flow = np.where(self.sums((position < 0).astype(np.int64)) > 0, 0.0, self.flow)
        self.trees = RouteTrees(
            trees.start, trees.size.copy(), trees.parent.copy(), trees.arc.copy()
        )
        _renumber(self.trees, self.start, end, position)
        self.end = end

    def mean_by_pair(self, value: Floats) -> Floats:
        """Average a value per route over each OD pair's trips."""
        pairs = self.data.sizes["pair"]
        with np.errstate(invalid="ignore"):
            total = np.bincount(self.pair, self.flow * value, pairs)
            return total / np.bincount(self.pair, self.flow, pairs)


@kernel
def _parents_come_first(trees: RouteTrees) -> bool:
    in_order = True
    for tree in range(len(trees.size)):
        parent, _ = tree_of(trees, tree)
        for tree_node in range(1, len(parent)):
            in_order &= parent[tree_node] < tree_node
    return in_order


@kernel
def _renumber(trees: RouteTrees, start: np.ndarray, end: Index, position: Ints) -> None:
    """Renumber the trees' links in place, and cut off each branch at a link that is gone."""
    moved_to = np.zeros(trees.size.max(), np.uint32)  # 0, the root, for what is cut off
    for tree in range(len(trees.size)):
        parent, link = tree_of(trees, tree)
        size = 1
        for tree_node in range(1, len(parent)):
            above, new_link = parent[tree_node], position[link[tree_node]]
            moved_to[tree_node] = 0
            if new_link >= 0 and (above == 0 or moved_to[above] > 0):
                parent[size], link[size], moved_to[tree_node] = moved_to[above], new_link, size
                size += 1
        trees.size[tree] = size
        for route in range(start[tree], start[tree + 1]):
            end[route] = moved_to[end[route]]


def restore_routes(pool: RoutePool, data: xr.Dataset, names: Sequence[str]) -> None:
    """Fill a new pool with those routes of a result that still serve one of its pairs.

    `names` names, for each of the pool's user classes, the stored class whose routes it takes. An
    unknown name means the first stored class. Links may have been added or removed since, and a
    pair may be left without any route.
    """
    stored, graph = StoredRoutes(data), pool.graph
    if not len(stored.size):
        raise InputError("Nobody travels in the start, so it has no routes. Choose another start.")
    position = stored_links(graph.network, data)
    if not mostly_shared(graph.network, position):
        raise InputError(
            f"The earlier result has other links than the roads of {graph.network.name}. A scheme "
            "may add and remove some, but most must have the same ids and ends."
        )
    stored.renumber(position)
    stored_pair = _match_pairs(graph, data, names)
    stored_tree = np.repeat(np.arange(len(stored.size)), stored.size)
    # All pairs of a tree match pairs of one stored tree, if any.
    tree_of_pair = np.full(data.sizes["pair"] + 1, -1)
    tree_of_pair[stored.pair] = stored_tree
    first_pair = graph.layout.first_pair
    tree = np.maximum.reduceat(tree_of_pair[stored_pair], first_pair[:-1])
    trees = stored.trees._replace(
        start=np.r_[stored.trees.start[tree.clip(0)], 0],
        size=np.where(tree >= 0, stored.trees.size[tree], 1),
    )

    # Take the used routes of each matched pair, and keep those that still join its zones.
    used = np.flatnonzero(stored.flow > 0)
    used = used[np.argsort(stored.pair[used], kind="stable")]
    counts = np.bincount(stored.pair[used], minlength=data.sizes["pair"] + 1)
    taken = used[range_positions((np.cumsum(counts) - counts)[stored_pair], counts[stored_pair])]
    pair = np.repeat(np.arange(len(stored_pair), dtype=np.uint32), counts[stored_pair])
    owner = np.repeat(np.arange(len(tree)), np.diff(first_pair))[pair]
    origin, destination = (zone[taken] for zone in _zones_joined(stored, graph.network))
    fits = (origin == graph.pairs.origin[pair]) & (destination == graph.pairs.destination[pair])
    fits &= stored_tree[taken] == tree[owner]
    taken, size = taken[fits], np.bincount(owner[fits], minlength=len(tree))
    pool.set_link_routes(trees, size, stored.end[taken], pair[fits], stored.flow[taken])


def _zones_joined(stored: StoredRoutes, network: Network) -> tuple[np.ndarray, np.ndarray]:
    """Return the zones in which each route now starts and ends.

    The start is -1 if the route passes through a node that it may not.
    """
    last_tree_node = np.repeat(stored.trees.start[:-1], stored.size) + stored.end
    zone_of, closed = network.zone_of.astype(np.int64), (~network.through).astype(np.int64)
    last_node = network.head[stored.trees.arc[last_tree_node]]
    legal = stored.sums(closed[network.head]) == closed[last_node]
    # Summed along a route, the differences in zone number telescope to last zone - first zone.
    origin = zone_of[last_node] - stored.sums(zone_of[network.head] - zone_of[network.tail])
    return np.where(legal, origin, -1), zone_of[last_node]


def _match_pairs(graph: SearchGraph, data: xr.Dataset, names: Sequence[str]) -> np.ndarray:
    """Find the stored OD pair for each of the graph's, or -1."""
    zones, pairs, count = graph.network.zones, graph.pairs, len(graph.network.zones) + 1
    # Access-only streets split a class by its pairs, so those are matched within whole classes.
    stored_class, stored_names = pd.factorize(np.array(whole_classes(list(data["class"].values))))
    follows = pd.Index(stored_names).get_indexer(whole_classes(names)).clip(0)
    origin, destination = (
        positions(zones, data[f"pair_{e}"].values) for e in ("origin", "destination")
    )
    known = np.flatnonzero((origin >= 0) & (destination >= 0))
    theirs = (stored_class[data["pair_class"].values] * count + origin) * count + destination
    ours = (follows[pairs.traffic] * count + pairs.origin) * count + pairs.destination
    known = known[~pd.Index(theirs[known]).duplicated()]
    return np.r_[known, -1][pd.Index(theirs[known]).get_indexer(ours)]
