"""Shifting flow on many pairs of alternative segments (PASs) at once.

PASs that share a link with a steep delay undo each other's shifts, so shifting one at a time is
slow. They need a joint move that hardly changes that link's flow: the Newton step on all of them.
Conjugate gradients (Hestenes and Stiefel, 1952) find that step without forming the Hessian.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.assignment.segment_pairs import SegmentPairs

#: Gives d(time)/d(flow) at the flows last evaluated, as a sparse matrix by (link, link). It is
#: needed only where a link's time depends on other links' flows, as it does at a signal.
Jacobian = Callable[[], Any]

#: The most iterations of conjugate gradients, and the most halvings of the line search.
_ITERATIONS, _HALVINGS = 400, 30
#: The line search ends when its lower bound reaches this share of its upper bound.
_CLOSE_ENOUGH = 0.9
#: The preconditioner's diagonal is at least _MIN_DIAGONAL x the mean slope + _TINY.
_MIN_DIAGONAL, _TINY = 1e-12, 1e-100
#: When a PAS meets a bound it is frozen, and so are all that would meet theirs within this many
#: times the current step. Otherwise the iteration would restart for each of them.
_NEAR_BOUND = 8


def joint_move(
    pas_set: SegmentPairs,
    chosen: np.ndarray,
    low: Floats,
    high: Floats,
    flow: Floats,
    evaluate: Callable[[Floats], tuple[Floats, Floats]],
    enough: float,
    jacobian: Jacobian | None = None,
) -> tuple[Floats, Floats]:
    """Return how much each `chosen` PAS should shift to its right, and the new link flows.

    The shifts lie between `low` and `high`. `evaluate` gives the times and slopes at link flows.
    The search ends when the excess cost is below `enough`.
    """
    from scipy.sparse import csr_array

    start = pas_set.start.astype(np.int64)
    sides = csr_array((np.ones(start[-1]), pas_set.links, start), (len(start) - 1, len(flow)))
    # By (PAS, link), this is 1 on the left segment and -1 on the right.
    signed, offset = sides[2 * chosen] - sides[2 * chosen + 1], pas_set.offset[chosen]
    transposed, (time, slope) = signed.T.tocsr(), evaluate(flow)
    rise = jacobian().dot if jacobian else slope.__mul__
    move = _conjugate_gradients(
        lambda direction: signed @ rise(transposed @ direction),
        1 / np.maximum(abs(signed) @ slope, _MIN_DIAGONAL * slope.mean() + _TINY),
        signed @ time + offset,
        low,
        high,
        enough,
    )
    # That move assumes linear link times. Follow it only while the Beckmann objective falls.
    change, short, long = transposed @ move, 0.0, 1.0
    for halving in range(_HALVINGS):
        part = (short + long) / 2 if halving else 1.0
        falling = (signed @ evaluate(flow - part * change)[0] + offset) @ move >= 0
        short, long = (part, long) if falling else (short, part)
        if short >= _CLOSE_ENOUGH * long:
            break
    return short * move, flow - short * change


def _conjugate_gradients(
    response: Callable[[Floats], Floats],
    scale: Floats,
    difference: Floats,
    low: Floats,
    high: Floats,
    enough: float,
) -> Floats:
    """Solve Hessian x move = `difference` within bounds, restarting whenever one is met.

    `response` multiplies by the Hessian, and `scale` is the inverse of its diagonal.
    """
    move, direction, last_norm = np.zeros_like(low), np.zeros_like(low), np.inf
    free = np.ones(len(low), bool)
    for _ in range(_ITERATIONS):
        if last_norm == np.inf:  # a start or restart, which also discards the old direction
            free &= np.where(difference > 0, move < high, move > low)
        residual = difference * scale * free
        norm = float(residual @ difference)
        if (
            not norm > 0
            or difference * free @ (np.where(difference > 0, high, low) - move) < enough
        ):
            break
        direction, last_norm = residual + norm / last_norm * direction, norm
        curvature, bound = response(direction), np.where(direction > 0, high, low)
        with np.errstate(all="ignore"):
            reach = np.where(direction != 0, (bound - move) / direction, np.inf)
            step = np.minimum(
                difference @ direction / np.maximum(direction @ curvature, 0), reach.min()
            )
        if not 0 <= step < np.inf:
            break
        met = reach <= step
        move = np.where(met, bound, move + step * direction)
        difference = difference - step * curvature
        if met.any():
            free, last_norm = free & (reach > _NEAR_BOUND * step), np.inf
    return np.clip(move, low, high)
