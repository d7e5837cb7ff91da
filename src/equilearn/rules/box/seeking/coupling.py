"""Measures how the knobs of one learner act together, and allows for it in steps and intervals.

Along a ridge each knob may be at its own best while the peak is still far off. So the products of
the probes are regressed too, which gives the whole Hessian.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking.means import SURE, TINY, add
from equilearn.rules.box.seeking.memory import MOST_COUPLED
from equilearn.rules.box.seeking.regression import Fit, dot, whiten


@inner
def applies(own: Any, knobs: Any) -> bool:
    """Whether the Hessian is used. Many knobs have too many pairs, and a wall has its own say."""
    return 1 < len(knobs) <= MOST_COUPLED and not own.confined


@kernel
def measure(own: Any, knobs: Any, kept: np.ndarray, fit: Fit, noise: float) -> None:
    """Add an epoch's cross terms to the means. `noise` sets their weight."""
    product = np.empty(len(kept))
    for j, knob in enumerate(knobs):
        for k in range(j):
            other = knobs[k]
            for i, probe in enumerate(kept):
                product[i] = (knob.places[probe] - fit.place[j]) * (
                    other.places[probe] - fit.place[k]
                )
            whiten(product, own.correlation)
            # The fit has absorbed the part of this term that is not spare.
            information = dot(product, product) * fit.spare
            if fit.information[j, 0] and fit.information[k, 0] and information:
                found = -dot(fit.residuals, product) / information
                add(knob.coupling[k], found, information / noise, fit.noise / information)


@kernel
def amplify(knobs: Any, curvatures: np.ndarray) -> tuple[np.ndarray, bool]:
    """The matrix that turns each knob's own Newton step into the joint one, and whether it is sure.

    It is the Hessian's inverse times its diagonal, by Gauss-Jordan elimination. A pivot that is
    lost in its error is raised to that error, which damps the step along a flat ridge.
    """
    size, sure = len(knobs), True
    rows, errors = np.zeros((size, 2 * size)), np.zeros(size)
    for j, knob in enumerate(knobs):
        rows[j, j] = rows[j, size + j] = 1.0
        errors[j] += knob.curvature.variance / curvatures[j] ** 2
        for k in range(j):
            cross = knob.coupling[k]
            if cross.weight and _is_free(knob) and _is_free(knobs[k]):
                belief = max(1 - SURE * cross.variance / (cross.value**2 + TINY), 0.0)
                rows[j, k] = belief * cross.value / curvatures[j]
                rows[k, j] = belief * cross.value / curvatures[k]
                errors[j] += 4 * belief * cross.variance / (curvatures[j] * curvatures[k])
    for j in range(size):
        error = min(math.sqrt(errors[j]), 1.0)
        sure &= rows[j, j] == 1 or rows[j, j] > SURE * error
        pivot = min(math.hypot(max(rows[j, j], 0.0), error * (1 - rows[j, j])), 1.0) + TINY
        for column in range(2 * size):
            rows[j, column] /= pivot
        for other in range(size):
            factor = rows[other, j] * (other != j)
            for column in range(2 * size):
                rows[other, column] -= factor * rows[j, column]
    return rows[:, size:], sure


@inner
def _is_free(knob: Any) -> bool:
    return 0 < knob.estimate < 1 and knob.curvature.value > 0
