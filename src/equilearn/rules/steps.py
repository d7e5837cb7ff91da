"""Step sizes. On a simplex, a step's stage turns each loss into step x loss, in place."""

from dataclasses import dataclass

import numpy as np

from equilearn.engine.errors import check_number
from equilearn.engine.kernels import Floats, inline, lean, unsigned
from equilearn.engine.rule import Players, Stage

#: The memory that a step may use. A rule's own slots follow these.
STEP_ROW_SLOTS, STEP_PLAYER_SLOTS = 1, 2


@dataclass(frozen=True)
class Schedule:
    """The step θ / (t + offset)^α in round t = 1, 2, ... It is constant for α = 0."""

    theta: float = 1.0
    alpha: float = 0.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        check_number("theta", self.theta, least=0)
        check_number("alpha", self.alpha, least=0)
        check_number("offset", self.offset, above=-1)

    @property
    def parameters(self) -> tuple[float, float, float]:
        return self.theta, self.alpha, self.offset

    def stage(self) -> Stage:
        return Stage(_scale_by_schedule, self.parameters)


@dataclass(frozen=True)
class Adaptive:
    """A step that each player finds from its own losses, whatever their unit and their origin.

    With d the losses less their mean, it grows while d keeps its direction from one round to the
    next, and shrinks when d turns. It never falls below 0.5 / √(Σ variance of the losses), which
    is what noise calls for.
    """

    def stage(self) -> Stage:
        return Stage(_scale_adaptively, (1.1, 0.5, 0.5, 2.0, 10.0))


Step = float | Schedule | Adaptive


def as_step(step: Step) -> Schedule | Adaptive:
    """A plain number stands for a constant step."""
    if isinstance(step, Schedule | Adaptive):
        return step
    check_number("step", step, least=0)
    return Schedule(step)


@inline
def scheduled(parameters: Floats, t: int) -> float:
    """The step of the `Schedule` whose parameters lead the array."""
    return parameters[0] / (t + parameters[2]) ** parameters[1]


@lean
def _scale_by_schedule(me: Players, t: int) -> None:
    step, loss = scheduled(me.parameters, t), me.feedback.flat
    for i in range(me.feedback.size):
        loss[i] *= step


@lean
def _scale_adaptively(me: Players, t: int) -> None:
    shares, loss, previous = me.estimate, me.feedback, me.row_memory[0]
    steps, spreads = me.player_memory[0], me.player_memory[1]
    grow, shrink, floor, most = (
        me.parameters[0],
        me.parameters[1],
        me.parameters[2],
        me.parameters[3],
    )
    for r in range(loss.shape[1]):
        for p in range(len(me.ids)):
            rows = range(unsigned(me.first[p]), unsigned(me.first[p + 1]))
            mean = variance = agreement = 0.0
            for i in rows:
                mean += shares[i, r] * loss[i, r]
            for i in rows:
                excess = loss[i, r] - mean
                variance += shares[i, r] * excess * excess
                agreement += shares[i, r] * excess * previous[i, r]
                previous[i, r] = excess
            if me.warm and spreads[p, r] == 0:
                spreads[p, r] = mean * mean  # at rest the losses' differences are mere rounding
                steps[p, r] = me.parameters[4] / (abs(mean) + 1e-150)
            spreads[p, r] += variance
            step = steps[p, r] * (grow if agreement > 0 else shrink)
            step = max(step, floor / np.sqrt(spreads[p, r] + 1e-300))
            steps[p, r] = step
            for i in rows:
                loss[i, r] = min(max(step * previous[i, r], -most), most)
