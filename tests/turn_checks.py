"""Networks with random turns, and checks on a graph of links and turns that SciPy searches."""

from itertools import pairwise

import numpy as np
from road_checks import bpr_time
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

import equilearn as el


class Turned:
    """Roads whose links are 1, 2, ..., with random turns that it also holds as a dense matrix."""

    def __init__(self, plain, seed, share=0.5, u_turns="allow"):
        rng, network = np.random.default_rng(seed), plain.network
        meet = network.head[:, None] == network.tail
        before, after = np.nonzero(meet & (rng.random(meet.shape) < share))
        scale = network.delay.free_time.mean()
        penalty = scale * rng.uniform(0, 2, len(before)) * rng.choice([0, 1, 1], len(before))
        penalty[rng.random(len(before)) < 0.5] = np.inf
        self.penalty = np.where(meet, 0.0, np.inf)
        if u_turns == "forbid":
            self.penalty[network.tail[:, None] == network.head] = np.inf
        self.penalty[before, after] = penalty
        self.penalty[~network.through[network.head]] = np.inf
        turned = network.changed(turns=el.Turns(before + 1, after + 1, penalty), u_turns=u_turns)
        self.roads = plain.changed(network=turned, drop_unreachable=True)

    def cheapest(self, cost):
        """The least cost by (origin, destination), for link costs that are inf where closed."""
        network = self.roads.network
        graph = csgraph_from_dense(self.penalty + cost, null_value=np.inf)
        between = cost[:, None] + dijkstra(graph)
        least = np.full((len(network.zones) + 1,) * 2, np.inf)
        ends = network.zone_of[network.tail][:, None], network.zone_of[network.head]
        np.minimum.at(least, ends, between)
        return least[:-1, :-1]

    def totals(self, result, closed=(), marginal=False):
        """The gap, the total travel time and the total cost, from a result's routes alone."""
        roads, pairs, delay = self.roads, self.roads.pairs, self.roads.network.delay
        names = [traffic.name for traffic in roads.classes]
        vehicles, in_turns = np.zeros(roads.barred.shape), np.zeros(len(names))
        for name, _, _, flow, _, ids in el.route_table(result).itertuples(index=False):
            own, links = names.index(name) if len(names) > 1 else 0, np.array(ids) - 1
            np.add.at(vehicles[own], links, flow)
            in_turns[own] += flow * sum(self.penalty[turn] for turn in pairwise(links))
        time = bpr_time(delay, roads.car_equivalents @ vehicles)
        cost = time + roads.fixed_cost + marginal * delay.power * (time - delay.free_time)
        paid, least = roads.car_equivalents @ ((vehicles * cost).sum(axis=1) + in_turns), 0.0
        barred = roads.barred | roads.network.select(closed)
        for index, weight in enumerate(roads.car_equivalents):
            own = pairs.traffic == index
            matrix = self.cheapest(np.where(barred[index], np.inf, cost[index]))
            best = matrix[pairs.origin[own], pairs.destination[own]]
            least += weight * pairs.trips[own] @ np.where(best < np.inf, best, 0)
        return 1 - least / paid, (vehicles * time).sum() + in_turns.sum(), paid


def passes_a_node_twice(network, result):
    heads = (network.head[np.array(ids) - 1] for ids in el.route_table(result)["links"])
    return any(len(set(nodes)) < len(nodes) for nodes in heads)
