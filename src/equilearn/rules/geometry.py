"""Mirror steps on a simplex: x⁺ = argmin ⟨g, x⟩ + D(x, estimate), with g in `feedback`."""

from dataclasses import dataclass

import numpy as np

from equilearn.engine.kernels import lean
from equilearn.engine.rule import Players, Stage
from equilearn.rules.steps import STEP_ROW_SLOTS

#: The slot of row memory that a geometry may use.
SCORE = STEP_ROW_SLOTS


class Geometry:
    """A Bregman divergence D, given by its mirror step."""

    def stage(self) -> Stage:
        raise NotImplementedError

    def adopt(self, me: Players) -> None:
        """Bring the slot `SCORE` in line with the estimate."""


@dataclass(frozen=True)
class Euclidean(Geometry):
    """D(x, y) = ½‖x − y‖²: projected gradient descent."""

    def stage(self) -> Stage:
        return Stage(_project)


@lean
def _project(me: Players, t: int) -> None:
    """Michelot's method: raise the level until the options above it sum to 1."""
    shares, loss = me.estimate, me.feedback
    for p in range(len(me.ids)):
        rows = range(me.first[p], me.first[p + 1])
        for r in range(shares.shape[1]):
            least = np.inf
            for i in rows:
                least = min(least, loss[i, r])
            for i in rows:
                shares[i, r] -= loss[i, r] - least
            level, above = -1.0, len(rows) + 1
            while True:
                total, count = 0.0, 0
                for i in rows:
                    if shares[i, r] > level:
                        total += shares[i, r]
                        count += 1
                if count >= above:
                    break
                level, above = (total - 1) / count, count
            for i in rows:
                shares[i, r] = max(shares[i, r] - level, 0.0)
