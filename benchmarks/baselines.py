"""What a careful user writes in NumPy and SciPy: the yardsticks for the speed of learning."""

import numpy as np
from scipy.sparse import csr_matrix, vstack
from scipy.sparse.csgraph import dijkstra

from benchmarks.check import Instance

# The strongly convex example: each link's cost polynomial, lowest power first, and the six routes.
COSTS = 0.7 * np.array(
    [
        [2.5, 0, 1, 0],
        [0, 1 / 2, 0, 0],
        [1, 1, 0, 0],
        [0.5, 0, 0, 0],
        [0, 0, 3, 0],
        [0, 0, 0, 1],
        [0, 1 / 3, 0, 0],
        [0, 1 / 4, 0, 0],
        [0, 0, 1 / 2, 0],
        [0, 1, 0, 0],
    ]
)
ROUTES = [[0], [1, 4, 6], [1, 5, 8], [2], [3, 4, 7], [3, 5, 9]]


def hedge_ensemble(replicates: int = 1000, rounds: int = 10_000) -> np.ndarray:
    """Hedge with step 1/sqrt(t) under link noise of 0.1; returns the mean final route shares."""
    rng = np.random.default_rng(0)
    incidence = np.array([[link in route for route in ROUTES] for link in range(len(COSTS))], float)
    c0, c1, c2, c3 = COSTS.T[:, :, None]
    scores = np.zeros((2, 3, replicates))
    shares = np.full_like(scores, 1 / 3)
    for t in range(1, rounds + 1):
        flow = incidence @ shares.reshape(6, -1)
        cost = c0 + flow * (c1 + flow * (c2 + flow * c3)) + 0.1 * rng.standard_normal(flow.shape)
        scores -= t**-0.5 * (incidence.T @ cost).reshape(scores.shape)
        scores -= scores.max(axis=1, keepdims=True)
        shares = np.exp(scores)
        shares /= shares.sum(axis=1, keepdims=True)
    return shares.mean(axis=2).ravel()


def day_to_day(instance: Instance, rounds: int = 1000) -> np.ndarray:
    """Adaptive-step Hedge per OD pair, with route discovery; needs a net without parallel links."""
    origin, destination = np.nonzero(instance.demand)
    trips, source, links = (
        instance.demand[origin, destination],
        instance.sources,
        len(instance.tail),
    )
    link_at = csr_matrix((np.arange(links), (instance.open_tail, instance.head)))

    def cheapest(cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distance, parent = dijkstra(instance.graph(cost), indices=source, return_predecessors=True)
        return distance[origin, destination], parent

    def trace(pairs: np.ndarray, parent: np.ndarray) -> csr_matrix:
        row, node, rows, columns = np.arange(len(pairs)), destination[pairs], [], []
        while len(row):
            before = parent[origin[pairs[row]], node]
            rows.append(row)
            columns.append(np.asarray(link_at[before, node]).ravel())
            going = before != source[origin[pairs[row]]]
            row, node = row[going], before[going]
        entries = np.concatenate(rows), np.concatenate(columns)
        return csr_matrix((np.ones(len(entries[0])), entries), shape=(len(pairs), links))

    pair = np.arange(len(trips))
    routes = trace(pair, cheapest(instance.cost(np.zeros(links)))[1])
    weight, spread = np.ones(len(pair)), np.zeros(len(pair))
    for t in range(1, rounds + 1):
        weight /= np.bincount(pair, weight)[pair]
        flow = routes.T @ (weight * trips[pair])
        cost = instance.cost(flow)
        loss = routes @ cost
        mean = np.bincount(pair, weight * loss)
        excess = loss - mean[pair]
        spread += np.bincount(pair, weight * excess**2)
        step = 3 / np.sqrt(spread + (1e-3 * mean) ** 2 + 1e-300)
        weight = np.maximum(weight * np.exp(-np.clip(step[pair] * excess, -2, 2)), 1e-200)
        if t <= 20 or t % 10 == 0:
            distance, parent = cheapest(cost)
            best = np.full(len(trips), np.inf)
            np.minimum.at(best, pair, loss)
            found = np.flatnonzero(distance < best * (1 - 1e-9))
            if len(found):
                routes = vstack([routes, trace(found, parent)], format="csr")
                pair, weight = np.r_[pair, found], np.r_[weight, np.full(len(found), 0.05)]
    return flow
