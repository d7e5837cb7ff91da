"""The pool of known routes, with their flows. It owns the arrays, and runs kernels on threads."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from equilearn._util.machine import Workers, check_memory
from equilearn._util.types import Floats
from equilearn.roads.model.connectivity.junctions import turn_rules
from equilearn.roads.paths.hierarchy import Index
from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.routes.column_generation import (
    ROUTES_FULL,
    TREE_FULL,
    SearchResult,
    Tolerances,
    generate_columns,
)
from equilearn.roads.routes.route_trees import (
    Routes,
    RouteTrees,
    copy_ranges,
    drop_virtual_arcs,
    load,
    prune_all,
    rescale,
    route_sums,
)
from equilearn.roads.routes.turns_taken import route_penalties, with_turn_arcs

#: Arrays in which each tree owns a range.
Ragged = TypeVar("Ragged", RouteTrees, Routes)

#: The room that a tree starts with, for each of its OD pairs and to spare. These are guesses that
#: save most networks from growing the arrays, and change no answer.
_TREE_NODES_PER_PAIR, _SPARE_TREE_NODES = 40, 200
_ROUTES_PER_PAIR, _SPARE_ROUTES = 3, 8


def expected_tree_nodes(graph: SearchGraph) -> np.ndarray:
    """Guess how many tree nodes each tree will need."""
    pairs = np.diff(graph.layout.first_pair)
    return np.minimum(2 * graph.layout.nodes, _TREE_NODES_PER_PAIR * pairs)


def resized(ragged: Ragged, room: np.ndarray) -> Ragged:
    """Return a copy in which each tree's range has the length `room`."""
    start = np.concatenate([[0], np.cumsum(room, dtype=np.int64)])
    old: Any = ragged[2:]
    check_memory(
        float(start[-1]) * sum(column.itemsize for column in old),
        "Keeping the routes",
        "Use fewer classes, groups or replicates at once.",
    )
    columns: Any = [np.empty(start[-1], column.dtype) for column in old]
    for given, taken in zip(old, columns, strict=True):
        copy_ranges(given, ragged.start, ragged.size, taken, start)
    return type(ragged)(start, ragged.size.copy(), *columns)


def _grown(ragged: Ragged, lacking: np.ndarray) -> Ragged:
    """Add the room that is `lacking`, and more for the trees that will soon run out."""
    return resized(ragged, np.maximum(np.diff(ragged.start) + lacking, ragged.size * 3 // 2))


class RoutePool:
    """The known routes of all OD pairs of a search graph. It starts without any.

    Attributes:
        trees: The routes' arcs.
        routes: Their pairs, flows and costs.
        found: What the last search found.
        layout: The graph's layout, with the demand as any events have changed it.
    """

    def __init__(self, graph: SearchGraph, workers: Workers) -> None:
        self.graph = graph
        self.layout = layout = graph.layout
        count, pairs = len(layout.origin), np.diff(layout.first_pair)
        self.workers = workers if graph.large else Workers(1)
        start, none = np.zeros(count + 1, np.int64), np.zeros(1, np.uint32)
        roots = RouteTrees(start, np.ones(count, np.int64), none, none)
        room = np.minimum(2 * layout.nodes, expected_tree_nodes(graph) + _SPARE_TREE_NODES)
        self.trees = resized(roots, room)
        reals, keys, rows = np.zeros(0), np.zeros(0, np.int64), np.zeros(0, np.int32)
        routes = Routes(start, np.zeros(count, np.int64), none, none, reals, reals, keys, rows)
        self.routes = resized(routes, _ROUTES_PER_PAIR * pairs + _SPARE_ROUTES)
        self.found = SearchResult(
            cheapest=np.zeros(len(layout.demand)),
            paid=np.zeros(count),
            excess=np.zeros(count),
            trip_gaps=np.zeros(count),
            dropped=np.zeros(count, np.int64),
            ran_out=np.zeros(count, np.int8),
        )

    def search(self, link_cost: Floats, tolerances: Tolerances) -> None:
        """Run column generation under costs by (class, link), and fill in `found`."""
        graph, ran_out = self.graph, self.found.ran_out
        metrics = self.workers.map(graph.metric, list(link_cost))
        jobs = [(c, np.arange(first, last, dtype=np.int32)) for c, first, last in graph.shards]

        def run(job: tuple[int, np.ndarray]) -> None:
            user_class, tree_ids = job
            known = graph.hierarchy, metrics[user_class], self.layout, self.trees, self.routes
            generate_columns(*known, tree_ids, tolerances, self.found)

        self.workers.map(run, jobs)
        while ran_out.any():  # make room, and search again for the trees that lacked it
            if (full := ran_out == TREE_FULL).any():
                self.trees = _grown(self.trees, full * (self.layout.nodes // 2 + 1))
            if (full := ran_out == ROUTES_FULL).any():
                self.routes = _grown(self.routes, full * np.diff(self.layout.first_pair))
            jobs = [(c, ids[ran_out[ids] > 0]) for c, ids in jobs if ran_out[ids].any()]
            self.workers.map(run, jobs)

    def stranded(self) -> np.ndarray:
        """Return a mask of the OD pairs for which the last search found no open route."""
        return np.isinf(self.found.cheapest)

    def on_links(self) -> tuple[RouteTrees, Routes]:
        """Return the trees and routes without virtual arcs, as results and their check see them."""
        if not self.graph.arcs.has_virtual:
            return self.trees, self.routes
        trees, routes = resized(self.trees, self.trees.size), resized(self.routes, self.routes.size)
        drop_virtual_arcs(trees, routes, self.graph.arcs.link_count)
        return trees, routes

    def copy_routes(self, other: "RoutePool") -> None:
        """Take a copy of the routes of a pool on the same graph."""
        self.trees = RouteTrees._make(array.copy() for array in other.trees)
        self.routes = Routes._make(array.copy() for array in other.routes)

    def set_routes(
        self, trees: RouteTrees, size: np.ndarray, end: Index, pair: Index, flow: Floats
    ) -> None:
        """Take these routes, `size` for each tree in turn, and scale their flows to the demand."""
        start = np.r_[0, np.cumsum(size)]
        self.trees = resized(trees, trees.size * 3 // 2 + _SPARE_TREE_NODES)
        key, row = route_sums(self.trees, start, end, self.layout.key), np.full(len(end), -1, "i4")
        routes = Routes(start, size, end, pair, flow, np.zeros(len(end)), key, row)
        self.routes = resized(routes, size + 2 * np.diff(self.layout.first_pair) + _SPARE_ROUTES)
        prune_all(self.trees, self.routes)  # so that no new route branches off an illegal one
        self.rescale()

    def set_link_routes(
        self, trees: RouteTrees, size: np.ndarray, end: Index, pair: Index, flow: Floats
    ) -> None:
        """Call `set_routes` for trees of links alone, but drop routes that take a banned turn."""
        network, arcs = self.graph.network, self.graph.arcs
        if network.has_turns:
            trees, start = resized(trees, trees.size), np.r_[0, np.cumsum(size)]
            legal = (
                route_penalties(trees, start, end, turn_rules(network), arcs.link_count) < np.inf
            )
            size = np.diff(np.r_[0, np.cumsum(legal)][start])
            trees, end = with_turn_arcs(trees, size, end[legal], arcs.turns, arcs.link_count)
            pair, flow = pair[legal], flow[legal]
        self.set_routes(trees, size, end, pair, flow)

    def rescale(self) -> None:
        """Make each pair's route flows sum to its demand, as after some were closed."""
        pairs = self.layout.first_pair, self.layout.demand
        self.workers.map(lambda shard: rescale(self.routes, *pairs, *shard[1:]), self.graph.shards)

    def load(self) -> Floats:
        """Return the flow by (class, arc) that the routes carry, in car equivalents."""
        arcs = len(self.layout.tail)
        return self.sum_shards(lambda first, last: load(self.trees, self.routes, first, last, arcs))

    def sum_shards(self, function: Callable[[int, int], Floats]) -> Floats:
        """Sum by (class, arc) what `function` gives for each shard's range of trees.

        The sum runs in the order of the shards, so it does not depend on the threads.
        """
        shards = self.graph.shards
        parts = self.workers.map(lambda shard: function(*shard[1:]), shards)
        total = np.zeros((len(self.graph.car_equivalents), len(self.layout.tail)))
        for (user_class, _, _), part in zip(shards, parts, strict=True):
            total[user_class] += part
        return total
