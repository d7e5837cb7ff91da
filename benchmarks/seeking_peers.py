"""Other payoff-only learners, each run as one independent learner per player."""

from dataclasses import dataclass

import numba
import numpy as np

import equilearn as el

POINT, SIGN, FIRST, SCALE, AVERAGE = range(5)
#: Pairs of rounds in which SPSA only measures how large its slopes are.
CALIBRATION = 10


@dataclass(frozen=True)
class SPSA(el.Rule):
    """Two-sided SPSA on a range scaled to [0, 1], with Spall's exponents and iterate averaging.

    step: the size of the first steps, to which the gain is calibrated from the first slopes.
    width: the first perturbation.
    """

    step: float = 0.05
    width: float = 0.1

    feedback = "payoff"

    def slots(self, states):
        return AVERAGE + 1, 0

    def start(self, me):
        me.row_memory[[POINT, AVERAGE]] = (me.estimate - me.bounds[:, :1]) / np.diff(me.bounds)

    def ask(self):
        return [el.Stage(_perturb, [self.width])]

    def tell(self):
        return [el.Stage(_ascend, [self.width, self.step])]


@numba.njit(nogil=True)
def _perturb(me, t):
    memory, action, bounds, rng = me.row_memory, me.action, me.bounds, me.rng
    width = me.parameters[0] / ((t + 1) // 2) ** 0.101
    for j in range(len(action)):
        for r in range(action.shape[1]):
            sign = -memory[SIGN, j, r] if t % 2 == 0 else 1.0 - 2.0 * (rng.random() < 0.5)
            memory[SIGN, j, r] = sign
            place = min(max(memory[POINT, j, r], width), 1 - width) + sign * width
            action[j, r] = bounds[j, 0] + (bounds[j, 1] - bounds[j, 0]) * place


@numba.njit(nogil=True)
def _ascend(me, t):
    memory, payoff, bounds, estimate = me.row_memory, me.feedback, me.bounds, me.estimate
    if t % 2:
        memory[FIRST] = payoff
        return
    pair = t // 2
    width = me.parameters[0] / pair**0.101
    gain = me.parameters[1] * (2 * CALIBRATION / (pair + CALIBRATION)) ** 0.602
    for j in range(len(payoff)):
        for r in range(payoff.shape[1]):
            slope = (payoff[j, r] - memory[FIRST, j, r]) * memory[SIGN, j, r] / (2 * width)
            if pair <= CALIBRATION:
                memory[SCALE, j, r] += abs(slope) / CALIBRATION
                continue
            point = memory[POINT, j, r] + gain * slope / memory[SCALE, j, r]
            memory[POINT, j, r] = point = min(max(point, 0.0), 1.0)
            memory[AVERAGE, j, r] += 4 / (pair - CALIBRATION + 3) * (point - memory[AVERAGE, j, r])
            estimate[j, r] = bounds[j, 0] + (bounds[j, 1] - bounds[j, 0]) * memory[AVERAGE, j, r]


class Cernml:
    """cernml-extremum-seeking at its defaults, on a range scaled to [0, 1].

    It has no estimate apart from its probes, so it is credited with their weighted average.
    """

    def __init__(self, low, high, start):
        self.low, self.span, self.estimate = low, high - low, start
        self.rounds, self.steps = 0, None

    def ask(self):
        if self.steps is None:
            from cernml.extremum_seeking import ExtremumSeeker

            start = np.array([(self.estimate - self.low) / self.span])
            self.steps = ExtremumSeeker().make_generator(start, bounds=(np.zeros(1), np.ones(1)))
            self.step = next(self.steps)
        return self.low + self.span * self.step.params[0]

    def tell(self, payoff):
        self.rounds += 1
        self.estimate += 4 / (self.rounds + 3) * (self.ask() - self.estimate)
        self.step = self.steps.send(-payoff)


class Nevergrad:
    """nevergrad's TBPSA, its optimiser for noisy functions, at its defaults."""

    def __init__(self, low, high, start, seeds):
        self.low, self.high, self.start, self.optimiser = low, high, start, None
        # A function survives the deep copy for each player, so that each draws its own seed.
        self.next_seed = lambda: int(seeds.integers(2**32))

    def ask(self):
        if self.optimiser is None:
            import nevergrad

            number = nevergrad.p.Scalar(init=self.start, lower=self.low, upper=self.high)
            number.random_state = np.random.RandomState(self.next_seed())
            self.optimiser = nevergrad.optimizers.TBPSA(number)
        self.candidate = self.optimiser.ask()
        return self.candidate.value

    def tell(self, payoff):
        self.optimiser.tell(self.candidate, -float(payoff))

    @property
    def estimate(self):
        return self.optimiser.recommend().value
