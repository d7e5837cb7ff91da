"""Step sizes. On a simplex, a step's stage turns each loss into step x loss, in place."""

from dataclasses import dataclass

import numpy as np

from equilearn.engine.errors import check_number
from equilearn.engine.kernels import Floats, inline, lean, unsigned
from equilearn.engine.rule import Players, Stage

#: The memory that a step may use. A rule's own slots follow these.
STEP_ROW_SLOTS, STEP_PLAYER_SLOTS = 1, 3

_GROW, _SHRINK = 1.15, 0.7  # of the adaptive step, each round
_FLOOR = 0.5  # over the root of the summed variance
_RESUME = 5.0  # over the mean loss: the first step from a state of rest
_HEED = 0.3  # the least weight of an option that is better than the mean
_SURGE, _FADE = 1.2, 0.95  # how far a move may exceed the recent ones, and how their squares fade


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
    is what noise calls for. Step x d is clipped to ±1, and its size cannot jump.
    """

    def stage(self) -> Stage:
        return Stage(_scale_adaptively)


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
    first, shares, loss, previous = me.first, me.estimate, me.feedback, me.row_memory[0]
    steps, spreads, moves = me.player_memory[0], me.player_memory[1], me.player_memory[2]
    for r in range(loss.shape[1]):
        for p in range(len(me.ids)):
            rows = range(unsigned(first[p]), unsigned(first[p + 1]))
            mean = variance = agreement = 0.0
            for i in rows:
                mean += shares[i, r] * loss[i, r]
            for i in rows:
                excess = loss[i, r] - mean
                # A better option counts even without a share, since that is where play will move.
                weight = max(shares[i, r], _HEED if excess < 0 else 0.0)
                variance += weight * excess * excess
                agreement += weight * excess * previous[i, r]
                previous[i, r] = excess
            step, spread = steps[p, r] * (_GROW if agreement > 0 else _SHRINK), spreads[p, r]
            if me.warm and spread == 0 and mean != 0:
                # At rest the losses differ by mere rounding, so their size must give the scale.
                step, spread = _RESUME / abs(mean), mean * mean
            spread += variance
            most = _SURGE**2 * moves[p, r] if 0 < moves[p, r] < 1 / _SURGE**2 else 1.0
            if step * step * variance > most:
                step = np.sqrt(most / variance)
            if spread > 0 and step * step * spread < _FLOOR**2:
                step = _FLOOR / np.sqrt(spread)
            moves[p, r] = max(_FADE * moves[p, r], step * step * variance)
            steps[p, r], spreads[p, r] = step, spread
            for i in rows:
                loss[i, r] = min(max(step * previous[i, r], -1.0), 1.0)
