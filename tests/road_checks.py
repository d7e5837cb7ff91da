"""Slow and obvious computations on roads, on NumPy and SciPy alone, to check the fast ones by."""

import numpy as np
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

import equilearn as el


def bpr_time(delay, flow):
    return delay.free_time * (1 + delay.b * (np.maximum(flow, 0) / delay.capacity) ** delay.power)


def cheapest_costs(network, cost, origin):
    """The cheapest cost from one zone to every zone."""
    nodes, own = len(network.nodes), network.zone_of == origin
    usable = network.through[network.tail] | own[network.tail]
    dense = np.full((nodes, nodes), np.inf)
    np.minimum.at(dense, (network.tail[usable], network.head[usable]), cost[usable])
    graph = csgraph_from_dense(dense, null_value=np.inf)
    distance = dijkstra(graph, indices=np.flatnonzero(own), min_only=True)
    by_zone = np.full(len(network.zones) + 1, np.inf)
    np.minimum.at(by_zone, network.zone_of, distance)
    return by_zone[:-1]


def true_gap(roads, flow):
    """The relative gap of one class's link flows under BPR delays."""
    pairs, cost = roads.pairs, bpr_time(roads.network.delay, flow) + roads.fixed_cost[0]
    least = 0.0
    for origin in np.unique(pairs.origin):
        own = pairs.origin == origin
        least += (
            pairs.trips[own] @ cheapest_costs(roads.network, cost, origin)[pairs.destination[own]]
        )
    return 1 - least / (flow @ cost) if flow @ cost else 0.0


def imbalance(roads, flow):
    """The most flow that appears or vanishes at a node, where each zone is one node."""
    network, pairs = roads.network, roads.pairs
    nodes, zones = len(network.nodes), len(network.zones)
    net = np.bincount(network.tail, flow, nodes) - np.bincount(network.head, flow, nodes)
    made = np.bincount(pairs.origin, pairs.trips, zones) - np.bincount(
        pairs.destination, pairs.trips, zones
    )
    return np.abs(net - np.append(made, 0.0)[network.zone_of]).max()


def flows_of_routes(result):
    """Link flows, summed from the table of routes."""
    place = {name: i for i, name in enumerate(result.data["link_id"].values.tolist())}
    flow, routes = np.zeros(len(place)), el.route_table(result)
    for links, amount in zip(routes["links"], routes["flow"], strict=True):
        np.add.at(flow, [place[link] for link in links], amount)
    return flow


def two_links(first, second, trips, **options):
    """Two parallel links with these polynomial costs."""
    network = el.Network([1, 1], [2, 2], el.Polynomial([first, second]), **options)
    return el.Roads(network, el.Demand([1], [2], [trips]))
