"""The factors by which calibration may multiply each OD pair's trips.

The logarithm of a pair's factor is a sum of effects: one for all pairs, one that varies smoothly
with the trip's cost, and one each for its origin, its destination and itself. A count therefore
also corrects the pairs that never pass it. All classes share the factors.
"""

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.model.roads import Pairs

#: The kinds of effect, in the order of their columns.
KINDS = "overall", "distance", "origin", "destination", "pair"
#: The effect of distance is linear between so many costs, which split the trips evenly.
_KNOTS = 5
#: To estimate their spread, the pairs' own effects are summed at random into so many columns.
_SKETCH = 8192


class Factors:
    """The design matrix of the effects. `cost` is that of each pair's trips.

    Attributes:
        matrix: By (pair, effect), how much of the effect is in the pair's logarithm.
        kind: The position in `KINDS` of each effect.
        sketch: A narrower `matrix`, with nearly the same product with its own transpose.
        sketch_kind: The kind of each of its columns.
    """

    def __init__(self, pairs: Pairs, cost: Floats) -> None:
        from scipy.sparse import csr_array, hstack

        def indicator(values: np.ndarray, sign: Floats | None = None) -> csr_array:
            column, rows = np.unique(values, return_inverse=True)[1], np.arange(len(values))
            return csr_array((np.ones(len(values)) if sign is None else sign, (rows, column)))

        key = pairs.origin.astype(np.int64) * (pairs.destination.max() + 1) + pairs.destination
        _, first, number = np.unique(key, return_index=True, return_inverse=True)
        shared = [
            indicator(0 * key),
            csr_array(_hats(cost[first][number], pairs.trips)),
            indicator(pairs.origin),
            indicator(pairs.destination),
        ]
        rng = np.random.default_rng(0)
        column, sign = rng.permutation(len(first)) % _SKETCH, rng.choice([-1.0, 1.0], len(first))
        exact, narrow = [*shared, indicator(key)], [*shared, indicator(column[number], sign[number])]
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
