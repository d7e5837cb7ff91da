"""The routes that learners choose among, packed so that a round touches no others.

Under discovery, an OD pair with one route has no choice to make, so its trips are added as a fixed
flow. All other routes are the game's options. `load_routes` turns their shares into link flows, and
`price_routes` turns link costs into their losses. Both run on links alone, and leave turn penalties
to turn_stages.py.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import inner, kernel, lean
from equilearn._util.types import Floats, Ints
from equilearn.engine.space import offsets
from equilearn.roads.paths.arcs import Arcs
from equilearn.roads.paths.hierarchy import Index
from equilearn.roads.routes.pool import RoutePool
from equilearn.roads.routes.route_trees import (
    Routes,
    RouteTrees,
    accumulate,
    drop_virtual_arcs,
    keep_marked,
    load_arcs,
    longest,
    route_sums,
    routes_of,
    tree_of,
)
from equilearn.roads.routes.storing import range_positions


class Options(NamedTuple):
    """The routes that players choose among, grouped by OD pair."""

    trees: RouteTrees  # with only the tree nodes that lead to an option
    user_class: Ints  # (trees,)
    start: np.ndarray  # tree t has the options start[t]:start[t + 1]
    end: Index  # (options,) the route's last tree node
    demand: Floats  # (options,) the demand of the route's OD pair
    fixed_flow: Floats  # (class, link) the flow of the pairs that are not players


class ActiveRoutes(NamedTuple):
    """The options, and how they map to the pool's routes and to the game's players."""

    options: Options
    route: np.ndarray  # each option's place in the pool
    pairs: Ints  # the pairs that are players
    first: Ints  # player p has the options first[p]:first[p + 1]
    penalty: Floats  # (options,) the sum of the route's turn penalties
    fixed_turn_time: Floats  # (class,) flow x penalty of the pairs that are not players


class Incidence(NamedTuple):
    """The route-link incidence, with the two arrays between which a kernel applies it."""

    options: Options
    by_option: Floats  # (options, replicates)
    by_link: Floats  # (classes, links, replicates)
    scratch: Floats  # (tree nodes x replicates,)


def incidence(options: Options, by_option: Floats, by_link: Floats) -> Incidence:
    scratch = np.zeros(options.trees.size.max() * by_option.shape[1])
    return Incidence(options, by_option, by_link, scratch)


@inner
def _load(state: Incidence, width: int) -> None:
    options, shares, carried = state.options, state.by_option, state.scratch
    start, end, demand, fixed_flow = options.start, options.end, options.demand, options.fixed_flow
    for user_class in range(len(fixed_flow)):
        flow = state.by_link[user_class]
        for i in range(len(flow)):
            for r in range(width):
                flow[i, r] = fixed_flow[user_class, i]
    for tree in range(len(options.user_class)):
        for option in range(np.uint64(start[tree]), np.uint64(start[tree + 1])):
            for r in range(width):
                carried[np.uint64(end[option] * width + r)] += demand[option] * shares[option, r]
        parent, arc = tree_of(options.trees, tree)
        load_arcs(parent, arc, carried, state.by_link[options.user_class[tree]].flat, width)


@inner
def _price(state: Incidence, width: int) -> None:
    options, loss, label = state.options, state.by_option, state.scratch
    start, end = options.start, options.end
    for tree in range(len(options.user_class)):
        parent, arc = tree_of(options.trees, tree)
        accumulate(parent, arc, state.by_link[options.user_class[tree]].flat, label, width)
        for option in range(np.uint64(start[tree]), np.uint64(start[tree + 1])):
            for r in range(width):
                loss[option, r] = label[np.uint64(end[option] * width + r)]


@lean
def load_routes(state: Incidence, t: int) -> None:
    """Compute the links' flows from the options' shares."""
    if state.by_option.shape[1] == 1:
        _load(state, 1)  # a constant width lets the compiler remove the inner loops
    else:
        _load(state, state.by_option.shape[1])


@lean
def price_routes(state: Incidence, t: int) -> None:
    """Compute the options' losses from the links' costs."""
    if state.by_option.shape[1] == 1:
        _price(state, 1)
    else:
        _price(state, state.by_option.shape[1])


class _Selection(NamedTuple):
    """The options while they are being selected, in the same ranges as the pool's arrays."""

    trees: RouteTrees
    size: np.ndarray  # (trees,) the number of options
    route: Index
    end: Index
    choices: Ints  # (pairs,) how many routes each has


@kernel
def _select(
    trees: RouteTrees,
    routes: Routes,
    first_pair: Ints,
    first: int,
    last: int,
    fewest: int,
    arcs: int,
    selection: _Selection,
) -> Floats:
    """Select the routes of pairs with at least `fewest` routes. Returns the others' flow by arc."""
    room = longest(trees.size, first, last)
    flow, carried, place = np.zeros(arcs), np.zeros(room), np.empty(room, np.uint32)
    choices, slot = selection.choices, np.empty(len(selection.choices), np.int64)
    for tree in range(first, last):
        parent, arc = tree_of(trees, tree)
        for route in routes_of(routes, tree):
            choices[routes.pair[route]] += 1
        # Reserve a run of places for each pair's options, and then fill them.
        begin = free = routes.start[tree]
        for pair in range(first_pair[tree], first_pair[tree + 1]):
            slot[pair] = free
            free += choices[pair] if choices[pair] >= fewest else 0
        for tree_node in range(len(parent)):
            place[tree_node] = 0
        for route in routes_of(routes, tree):
            pair, end = routes.pair[route], routes.end[route]
            if choices[pair] >= fewest:
                selection.route[slot[pair]], place[end] = route, 1
                slot[pair] += 1
            else:
                carried[end] += routes.flow[route]
                routes.row[route] = -1
        load_arcs(parent, arc, carried, flow, 1)
        at = trees.start[tree]
        kept = keep_marked(
            parent, arc, place, selection.trees.parent[at:], selection.trees.arc[at:]
        )
        selection.trees.size[tree], selection.size[tree] = kept, free - begin
        for option in range(begin, free):
            selection.end[option] = place[routes.end[selection.route[option]]]
    return flow


def select_active_routes(
    pool: RoutePool, fewest: int, earlier: ActiveRoutes | None = None
) -> ActiveRoutes:
    """Make options of the routes of each OD pair that has at least `fewest` routes.

    This reuses the memory of `earlier`, which must not be used afterwards.
    """
    trees, routes, layout, graph = pool.trees, pool.routes, pool.layout, pool.graph
    if earlier is not None and earlier.options.trees.start is trees.start:
        kept = earlier.options.trees
    else:
        kept = RouteTrees(trees.start, *map(np.empty_like, trees[1:]))
    choices, arcs = np.zeros(len(layout.demand), np.int32), len(layout.tail)
    selection = _Selection(
        kept,
        np.empty_like(routes.size),
        np.empty_like(routes.end),
        np.empty_like(routes.end),
        choices,
    )
    fixed_flow = pool.sum_shards(
        lambda first, last: _select(
            trees, routes, layout.first_pair, first, last, fewest, arcs, selection
        )
    )
    used = range_positions(routes.start, selection.size)
    pairs = np.flatnonzero(choices >= fewest).astype(np.int32)
    demand = np.repeat(layout.demand[pairs], choices[pairs])
    start, route = np.r_[0, np.cumsum(selection.size)], selection.route[used].astype(np.int64)
    end, on_links = selection.end[used], np.ascontiguousarray(graph.arcs.link_flows(fixed_flow))
    turn_times = _take_out_turns(graph.arcs, kept, start, end), graph.arcs.turn_time(fixed_flow)
    options = Options(kept, graph.user_class, start, end, demand, on_links)
    return ActiveRoutes(options, route, pairs, offsets(choices[pairs]), *turn_times)


def _take_out_turns(arcs: Arcs, trees: RouteTrees, start: np.ndarray, end: Index) -> Floats:
    """Leave only links in the options' trees and ends, and return each option's penalties."""
    if not arcs.has_virtual:
        return np.zeros(len(end))
    penalty = route_sums(trees, start, end, arcs.costs(np.zeros(arcs.link_count)))
    drop_virtual_arcs(trees, Routes.of_flows(start, end, np.zeros(0)), arcs.link_count)
    return penalty
