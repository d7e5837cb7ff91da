"""Turning the pool's routes into bushes when Algorithm B takes over, and back afterwards."""

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn._util.machine import check_memory
from equilearn._util.types import Floats
from equilearn.roads.assignment.bush import Bushes, BushGraph, new_scratch, sort_topologically
from equilearn.roads.model.connectivity.reachability import grouped
from equilearn.roads.paths.hierarchy import Index
from equilearn.roads.paths.search_graph import Layout, SearchGraph
from equilearn.roads.routes.pool import RoutePool
from equilearn.roads.routes.route_trees import Routes, RouteTrees, routes_of, tree_of

#: A remainder below this share of an arc's flow is rounding error, and gets no route of its own.
_ROUNDING = 1e-13
#: For each arc a bush holds its number and two flows.
_BYTES_PER_ARC = 20.0


def bush_graph(graph: SearchGraph, fixed_cost: Floats) -> BushGraph:
    """Prepare a search graph for bushes. `fixed_cost` is by (class, link), and inf if barred."""
    arcs, first_root = graph.with_zone_arcs(), graph.arcs.node_count
    # Only the trips that start in its zone may leave a node that is closed to through traffic.
    from_root, nobody = arcs.tail >= first_root, arcs.node_count
    owner = np.full(arcs.node_count, nobody)
    owner[arcs.head[from_root]] = arcs.tail[from_root]
    only_for = np.where(arcs.through, -1, owner)[arcs.tail]
    only_for[len(graph.arcs) :] = -1  # the zone arcs are open to all, so a trip can end at any node
    first_in, arcs_in = grouped(arcs.head, arcs.node_count)
    first_out, arcs_out = grouped(arcs.tail, arcs.node_count)
    return BushGraph(
        tail=arcs.tail.astype(np.uint32),
        head=arcs.head.astype(np.uint32),
        first_in=first_in,
        arcs_in=arcs_in.astype(np.uint32),
        first_out=first_out,
        arcs_out=arcs_out.astype(np.uint32),
        only_for=only_for.astype(np.int32),
        fixed_cost=arcs.costs(fixed_cost),
        root=graph.layout.origin + np.int32(first_root),
        user_class=graph.user_class,
    )


def bushes_of(pool: RoutePool, graph: BushGraph) -> Bushes:
    """Build the bushes that carry the flow of a pool's routes, less any flow in cycles."""
    bush_count = len(graph.root)
    shape = bush_count, len(graph.tail) + 1
    check_memory(
        _BYTES_PER_ARC * shape[0] * shape[1],
        "So congested a network",
        "Use fewer classes or zones.",
    )
    size, branching = np.zeros((2, bush_count), np.int64)
    flow, earlier = np.empty((2, *shape))
    bushes = Bushes(
        np.empty(shape, np.uint32), flow, earlier, size, branching, np.zeros(bush_count)
    )
    known = pool.layout, pool.trees, pool.routes
    pool.workers.map(
        lambda shard: _load_bushes(graph, *known, bushes, *shard[1:]), pool.graph.shards
    )
    return bushes


@kernel
def _load_bushes(
    graph: BushGraph,
    layout: Layout,
    trees: RouteTrees,
    routes: Routes,
    bushes: Bushes,
    first: int,
    last: int,
) -> None:
    """Load the routes of the trees `first` to `last - 1`, each onto its own bush."""
    work, first_zone_arc = new_scratch(graph), len(layout.tail)
    zone_arcs = (len(graph.tail) - first_zone_arc) // 2
    from_root = np.empty(layout.nodes, np.int64)  # the arc to a sink stands `zone_arcs` further on
    for zone_arc in range(first_zone_arc, first_zone_arc + zone_arcs):
        from_root[graph.head[zone_arc]] = zone_arc
    for tree in range(first, last):
        parent, tree_arc = tree_of(trees, tree)
        carried = np.zeros(len(parent))
        for route in routes_of(routes, tree):
            end = routes.end[route]
            carried[end] += routes.flow[route]
            work.flow[from_root[layout.head[tree_arc[end]]] + zone_arcs] += routes.flow[route]
        for tree_node in range(len(parent) - 1, 0, -1):
            carried[parent[tree_node]] += carried[tree_node]
            work.flow[tree_arc[tree_node]] += carried[tree_node]
            if parent[tree_node] == 0 and carried[tree_node] > 0:
                work.flow[from_root[layout.tail[tree_arc[tree_node]]]] += carried[tree_node]
        for arc in range(len(work.flow)):
            work.member[arc], work.earlier[arc] = work.flow[arc] > 0, work.flow[arc]
        sort_topologically(graph, bushes, tree, work)


@kernel
def bush_flows(graph: BushGraph, bushes: Bushes) -> Floats:
    """Sum the bushes' flows by (class, arc)."""
    flow = np.zeros(graph.fixed_cost.shape)
    for tree in range(len(bushes.size)):
        own, arcs, carried = flow[graph.user_class[tree]], bushes.arc[tree], bushes.flow[tree]
        for place in range(bushes.size[tree]):
            own[arcs[place]] += carried[place]
    return flow


def routes_from(bushes: Bushes, graph: BushGraph, pool: RoutePool) -> None:
    """Replace a pool's routes by a small set that carries the bushes' flow, up to rounding."""
    layout = pool.layout
    parts = pool.workers.map(
        lambda tree: _decompose(graph, layout, bushes, tree), range(len(bushes.size))
    )
    tree_nodes, routes = (np.array([len(part[i]) for part in parts]) for i in (0, 2))
    parent, arc, end, pair, flow = map(np.concatenate, zip(*parts, strict=True))
    trees = RouteTrees(np.r_[0, np.cumsum(tree_nodes)], tree_nodes, parent, arc)
    pool.set_routes(trees, routes, end, pair, flow)


@kernel
def _decompose(
    graph: BushGraph, layout: Layout, bushes: Bushes, tree: int
) -> tuple[Index, Index, Index, Index, Floats]:
    """Decompose one bush's flow into a tree (parent, arc) and its routes (end, pair, flow).

    Trips move through the bush in packets that have come the same way. Each arc draws its flow from
    the packets that wait at its tail, and splits at most one.
    """
    first_sink = (len(graph.first_in) - 1 + layout.nodes) // 2
    waiting, pair_at = np.full((2, len(graph.first_in)), -1)
    for pair in range(layout.first_pair[tree], layout.first_pair[tree + 1]):
        pair_at[first_sink + layout.destination[pair]] = pair
    parent, tree_arc = [0], [0]
    tree_node, trips, behind = [0], [np.inf], [-1]  # by packet; `behind` is the next at its node
    waiting[graph.root[tree]] = 0
    for place in range(bushes.size[tree]):
        arc, wanted = bushes.arc[tree, place], bushes.flow[tree, place]
        tail, head, rounding = graph.tail[arc], graph.head[arc], _ROUNDING * wanted
        while wanted > rounding and waiting[tail] >= 0:
            packet = waiting[tail]
            drawn = wanted if trips[packet] > wanted + rounding else trips[packet]
            wanted, trips[packet] = wanted - drawn, trips[packet] - drawn
            if trips[packet] == 0:
                waiting[tail] = behind[packet]
            if arc < len(layout.tail):
                parent.append(tree_node[packet])
                tree_arc.append(arc)
            tree_node.append(len(parent) - 1 if arc < len(layout.tail) else tree_node[packet])
            trips.append(drawn)
            behind.append(waiting[head])
            waiting[head] = len(tree_node) - 1
    arrived, pairs = [0][:0], [0][:0]  # empty lists that Numba knows to hold integers
    for sink in range(first_sink, len(waiting)):
        packet = waiting[sink] if pair_at[sink] >= 0 else -1
        while packet >= 0:
            arrived.append(packet)
            pairs.append(pair_at[sink])
            packet = behind[packet]
    return (
        np.array(parent, np.uint32),
        np.array(tree_arc, np.uint32),
        np.array([tree_node[packet] for packet in arrived], np.uint32),
        np.array(pairs, np.uint32),
        np.array([trips[packet] for packet in arrived]),
    )
