"""The default rule for games over boxes: sinusoidal seeking with no constant to tune."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from equilearn.engine.kernels import lean
from equilearn.engine.rule import Players, Rule, Stage

FREQUENCY, PHASE, CENTRE, MEAN, WIDTH, PAYOFF, POWER, SECOND, THIRD = range(9)


@lean
def _ask(me: Players, t: int) -> None:
    memory = me.row_memory
    for row in range(len(me.action)):
        low, high = me.bounds[row]
        for r in range(me.action.shape[1]):
            own = memory[:, row, r]
            room = min(1, 2 * t ** (-1 / 6)) * min(own[CENTRE], 1 - own[CENTRE])
            width = own[WIDTH] = max(min(0.25, 0.3 * t ** (-1 / 3)), room)
            wave = math.sin(own[FREQUENCY] * t + own[PHASE])
            probe = min(max(own[CENTRE], width), 1 - width) + width * wave
            me.action[row, r] = min(max(low + (high - low) * probe, low), high)


@lean
def _tell(me: Players, t: int) -> None:
    for p in range(len(me.ids)):
        for row in range(me.first[p], me.first[p + 1]):
            low, high = me.bounds[row]
            for r in range(me.action.shape[1]):
                own = me.row_memory[:, row, r]
                change, own[PAYOFF] = me.feedback[p, r] - own[PAYOFF], me.feedback[p, r]
                if t == 1:
                    continue
                turn, weight = own[FREQUENCY], 3 / (t + 1)
                now = turn * t + own[PHASE]
                sine, before = math.sin(now), math.sin(now - turn)
                second = -8 * change * (sine**2 - before**2) / (1 - math.cos(2 * turn))
                third = math.sin(3 * now) - math.sin(3 * (now - turn))
                own[POWER] += weight * (change**2 - own[POWER])
                own[SECOND] += weight * (second - own[SECOND])
                own[THIRD] += weight * (change * third / (1 - math.cos(3 * turn)) - own[THIRD])
                if own[POWER] > 0:
                    slope = change * (sine - before) / (1 - math.cos(turn))
                    slope += 3 * own[THIRD] * max(0, 1 - 25 * own[POWER] / (t * own[THIRD] ** 2))
                    bend = max(own[SECOND], 0) + 8 * math.sqrt(own[POWER] / (t + 10))
                    step = 4 / (t + 10) * own[WIDTH] * slope / bend
                    own[CENTRE] = min(max(own[CENTRE] + step, 0), 1)
                own[MEAN] += 4 / (t + 2) * (own[CENTRE] - own[MEAN])
                me.estimate[row, r] = low + (high - low) * own[MEAN]


@dataclass(frozen=True)
class Seeking(Rule):
    """Each player adds a sinusoid to its action, and climbs what comes back in its own payoff."""

    feedback = "payoff"

    def slots(self, states: int) -> tuple[int, int]:
        return THIRD + 1, 0

    def ask(self) -> Sequence[Stage]:
        return [Stage(_ask)]

    def tell(self) -> Sequence[Stage]:
        return [Stage(_tell)]

    def start(self, me: Players) -> None:
        memory, low, high = me.row_memory, me.bounds[:, :1], me.bounds[:, 1:]
        index = me.ids[0] + np.arange(len(me.action))[:, None]
        memory[FREQUENCY] = np.pi * (0.7 + 0.2 * ((index + 1) * (5**0.5 - 1) / 2 % 1))
        memory[PHASE] = me.rng.uniform(0, 2 * np.pi, me.action.shape)
        place = (me.estimate - low) / np.where(high > low, high - low, 1)
        memory[CENTRE] = memory[MEAN] = np.clip(place, 0.25, 0.75)
