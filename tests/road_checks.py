"""Slow and obvious computations on roads, on NumPy and SciPy alone, to check the fast ones by."""

import numpy as np
from numpy.testing import assert_allclose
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
    """The relative gap under BPR delays of link flows, or of those by (class, link)."""
    pairs, loads, least = roads.pairs, np.atleast_2d(flow), 0.0
    cost = bpr_time(roads.network.delay, loads.sum(axis=0)) + roads.fixed_cost
    for traffic, origin in set(zip(pairs.traffic, pairs.origin, strict=True)):
        own = (pairs.traffic == traffic) & (pairs.origin == origin)
        open_cost = np.where(roads.barred[traffic], np.inf, cost[traffic])
        cheapest = cheapest_costs(roads.network, open_cost, origin)[pairs.destination[own]]
        least += roads.car_equivalents[traffic] * pairs.trips[own] @ cheapest
    paid = (loads * cost).sum()
    return 1 - least / paid if paid else 0.0


def check_routes(roads, result):
    """Each route is legal and has no loop, and they make all trips. The links are 1, 2, ..."""
    network, routes = roads.network, el.route_table(result)
    names, zones = [traffic.name for traffic in roads.classes], network.zones
    for name, origin, destination, _, _, ids in routes.itertuples(index=False):
        links = np.array(ids) - 1
        tails, heads = network.tail[links], network.head[links]
        assert (tails[1:] == heads[:-1]).all() and network.through[tails[1:]].all()
        assert len({tails[0], *heads}) == len(links) + 1
        assert not roads.barred[names.index(name), links].any()
        ends = network.zone_of[[tails[0], heads[-1]]]
        assert ends.min() >= 0 and tuple(zones[ends]) == (origin, destination)
    made = routes.groupby(["class", "origin", "destination"], sort=False)["flow"].sum()
    assert_allclose(made, roads.pairs.trips, rtol=1e-12)
    vehicles = el.link_table(result).filter(like="flow_" if len(names) > 1 else "flow").sum(axis=1)
    assert_allclose(flows_of_routes(result), vehicles, rtol=1e-12, atol=1e-11)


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
