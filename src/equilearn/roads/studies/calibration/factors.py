"""The factors by which calibration may multiply each OD pair's trips.

The logarithm of a pair's factor is a sum of effects: one for all pairs, one that varies smoothly
with the trip's cost, one for the districts that it joins, and one each for its origin, its
destination and itself. A count therefore also corrects pairs that never pass it. All classes share
the factors.
"""

from collections.abc import Iterator

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.model.roads import Roads

#: The kinds of effect, in the order of their columns.
KINDS = "overall", "distance", "district", "origin", "destination", "pair"
#: The effect of distance is linear between so many costs, which split the trips evenly.
_KNOTS = 5
#: Nobody says where the districts are, so the zones are split at random several times, into so many
#: each. Pairs then share the more of this effect, the nearer their ends are.
_DISTRICTS = 4, 4, 8, 8, 8, 16, 16
#: To estimate their spread, the pairs' own effects are summed at random into so many columns.
_SKETCH = 8192


class Factors:
    """The design matrix of the effects. `cost` is by pair, and `time` by link.

    Attributes:
        matrix: By (pair, effect), how much of the effect is in the pair's logarithm.
        kind: The position in `KINDS` of each effect.
        sketch: A narrower `matrix`, with nearly the same product with its own transpose.
        sketch_kind: The kind of each of its columns.
    """

    def __init__(self, roads: Roads, cost: Floats, time: Floats) -> None:
        from scipy.sparse import csr_array, hstack

        def indicator(values: np.ndarray, sign: Floats | None = None) -> csr_array:
            column, rows = np.unique(values, return_inverse=True)[1], np.arange(len(values))
            return csr_array((np.ones(len(values)) if sign is None else sign, (rows, column)))

        pairs, rng = roads.pairs, np.random.default_rng(0)
        joined = [
            indicator(district[pairs.origin] * len(district) + district[pairs.destination])
            for district in _districts(roads, time, rng)
        ]
        key = pairs.origin.astype(np.int64) * (pairs.destination.max() + 1) + pairs.destination
        _, first, number = np.unique(key, return_index=True, return_inverse=True)
        shared = [
            indicator(0 * key),
            csr_array(_hats(cost[first][number], pairs.trips)),
            hstack(joined) / np.sqrt(len(joined)),
            indicator(pairs.origin),
            indicator(pairs.destination),
        ]
        column, sign = rng.permutation(len(first)) % _SKETCH, rng.choice([-1.0, 1.0], len(first))
        exact, narrow = (
            [*shared, indicator(key)],
            [*shared, indicator(column[number], sign[number])],
        )
        self.matrix, self.sketch = hstack(exact, "csr"), hstack(narrow, "csr")
        self.kind, self.sketch_kind = (
            np.repeat(np.arange(len(KINDS)), [block.shape[1] for block in blocks])
            for blocks in (exact, narrow)
        )


def _hats(cost: Floats, trips: Floats) -> Floats:
    """Return by (pair, knot) the weights that interpolate between the knots."""
    shares = (np.arange(_KNOTS) + 0.5) / _KNOTS
    inner = np.quantile(cost, shares, weights=trips, method="inverted_cdf")
    knots = np.unique(inner)
    return np.transpose([np.interp(cost, knots, unit) for unit in np.eye(len(knots))])


def _districts(roads: Roads, time: Floats, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield each zone's district, which is the nearest of some zones drawn by their trips."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    network, (_, origin, destination, trips) = roads.network, roads.pairs
    shape, zoned = (len(network.nodes),) * 2, np.flatnonzero(network.zone_of >= 0)
    graph = csr_array((time + np.finfo(float).tiny, (network.tail, network.head)), shape)
    node = np.zeros(len(network.zones), np.int64)
    node[network.zone_of[zoned]] = zoned
    for count in _DISTRICTS:
        drawn = rng.choice(np.r_[origin, destination], count, p=np.tile(trips / trips.sum() / 2, 2))
        nearest = dijkstra(graph, False, node[drawn], return_predecessors=True, min_only=True)[2]
        yield np.unique(nearest[node], return_inverse=True)[1]
