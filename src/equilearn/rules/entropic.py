"""The entropic geometry, whose mirror step is Hedge."""

import math
from dataclasses import dataclass

import numpy as np

from equilearn.engine.arguments import checked
from equilearn.engine.kernels import Floats, inline, lean, unsigned
from equilearn.engine.rule import Players, Stage
from equilearn.rules.geometry import Geometry
from equilearn.rules.memory import SCORE

_TAYLOR = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52


@checked
@dataclass(frozen=True)
class Entropic(Geometry):
    """D is the Kullback-Leibler divergence: x⁺ ∝ x exp(−g).

    It keeps logarithms, so that a share that has underflowed can return.
    """

    @property
    def keeps_zeros(self) -> bool:
        return True

    def _divergence(self, x: Floats, y: Floats) -> Floats:
        from scipy.special import kl_div

        return kl_div(x, y)

    def stage(self) -> Stage:
        return Stage(_hedge)


@inline
def _exp(x: float) -> float:
    """exp(x) for x <= 0, to rounding, and 0 below 1e-260. Unlike the library's, it vectorises."""
    bounded = max(x, -600.0)
    rounded = bounded * (1 / math.log(2)) + _ROUNDER
    halvings = rounded - _ROUNDER
    rest = bounded - halvings * _LN2_HIGH - halvings * _LN2_LOW
    square, odd, even = rest * rest, _TAYLOR[0], _TAYLOR[1]
    for k in range(2, len(_TAYLOR), 2):  # two chains, which run side by side
        odd, even = odd * square + _TAYLOR[k], even * square + _TAYLOR[k + 1]
    series = even + rest * odd
    power_of_two = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return series * power_of_two if x > -600.0 else 0.0


@inline
def _softmin(me: Players, width: int) -> None:
    shares, loss, score = me.estimate, me.feedback, me.row_memory[SCORE]
    # A player's first row of losses is spent once read, and then holds a value per replicate.
    for p in range(len(me.ids)):
        top, end = unsigned(me.first[p]), unsigned(me.first[p + 1])
        for r in range(width):
            score[top, r] -= loss[top, r]
            loss[top, r] = score[top, r]
        for i in range(unsigned(top + 1), end):
            for r in range(width):
                score[i, r] -= loss[i, r]
                loss[top, r] = max(loss[top, r], score[i, r])
        for i in range(top, end):
            for r in range(width):
                score[i, r] -= loss[top, r]
    weights, logs = shares.flat, score.flat
    for i in range(shares.size):
        weights[i] = _exp(logs[i])
    for p in range(len(me.ids)):
        top, end = unsigned(me.first[p]), unsigned(me.first[p + 1])
        for r in range(width):
            loss[top, r] = shares[top, r]
        for i in range(unsigned(top + 1), end):
            for r in range(width):
                loss[top, r] += shares[i, r]
        for i in range(top, end):
            for r in range(width):
                shares[i, r] /= loss[top, r]


@lean
def _hedge(me: Players, t: int) -> None:
    width = me.estimate.shape[1]
    if width == 1:
        _softmin(me, 1)  # the constant removes the inner loops
    else:
        _softmin(me, width)
