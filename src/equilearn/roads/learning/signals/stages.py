"""The kernels of the signals' part of a round, with the named tuples of their arrays.

A capacity of f times the network's gives the time that 1 / f times the flow would. So a second
bound delay, the *probe*, is evaluated at those flows on the signals' links alone.
"""

from typing import NamedTuple

from equilearn._numba.kernels import inner, lean
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.delays.kernels import DelayArrays
from equilearn.roads.model.signals import SignalTable

#: A phase with this share of the spare green has none to give. It is then told no worse a loss than
#: the mean, or a rule's weights would run away, and take as long to come back when it is needed.
LEAST_SHARE = 1e-9


class Choice(NamedTuple):
    """What the signals `ids` have chosen, and the greens that this stands for."""

    signals: SignalTable
    ids: Ints
    first: Ints  # the i-th of them owns the rows first[i]:first[i + 1]
    chosen: Floats  # (rows, replicates)
    green: Floats  # (phases, replicates) of all signals


@lean
def set_greens(choice: Choice, t: int) -> None:
    """Give each phase its least share, and its part of the spare green.

    On a simplex, a row is a phase's part. In a box, the first knob is the first phase's green. Each
    further one says, on the same scale, how much its phase takes of what is left.
    """
    least, first_phase, green = choice.signals.least, choice.signals.first_phase, choice.green
    for i, s in enumerate(choice.ids):
        first, last, spare = first_phase[s], first_phase[s + 1] - 1, 1.0
        for phase in range(first, last + 1):
            spare -= least[phase]
        shift, on_simplex = choice.first[i] - first, _on_simplex(choice, i)
        for r in range(green.shape[1]):
            left = spare
            for phase in range(first, last):
                chosen = choice.chosen[phase + shift, r]
                part = spare * chosen if on_simplex else left * (chosen - least[phase]) / spare
                part = min(max(part, 0.0), left)
                green[phase, r], left = least[phase] + part, left - part
            green[last, r] = least[last] + left


@inner
def _on_simplex(choice: Choice, i: int) -> bool:
    s, first_phase = choice.ids[i], choice.signals.first_phase
    return choice.first[i + 1] - choice.first[i] == first_phase[s + 1] - first_phase[s]


class Approaches(NamedTuple):
    """How the flows on the signals' links are counted, for a probe."""

    signals: SignalTable
    green: Floats  # (phases, replicates)
    links: DelayArrays  # the flows to count, with their times at the network's capacities
    counted: Floats  # (approaches,) the count is this x the assigned flow ...
    added: Floats  # (approaches,) ... plus this
    factor: Floats  # (approaches, replicates) on the capacity
    probe: DelayArrays


@lean
def load_probe(state: Approaches, t: int) -> None:
    """Work out the capacity factors, and give the probe the counts divided by them."""
    signals, factor, flow = state.signals, state.factor, state.links.flow
    for s in range(len(signals.adapts)):
        first = signals.first_phase[s]
        for a in range(signals.first_approach[s], signals.first_approach[s + 1]):
            link = signals.link[a]
            for r in range(factor.shape[1]):
                green = 0.0
                for k in range(signals.first_phase[s + 1] - first):
                    green += signals.serves[a, k] * state.green[first + k, r]
                factor[a, r] = green / signals.start_green[a]
                count = state.counted[a] * max(flow[link, r], 0.0) + state.added[a]
                state.probe.flow[link, r] = max(count, 0.0) / factor[a, r]


@lean
def apply_probe(state: Approaches, t: int) -> None:
    """Replace the times and slopes of the signals' links by those under their greens."""
    links, probe = state.links, state.probe
    for a, link in enumerate(state.signals.link):
        for r in range(state.factor.shape[1]):
            links.time[link, r] = probe.time[link, r]
            links.slope[link, r] = probe.slope[link, r] / state.factor[a, r]


class Readings(NamedTuple):
    """What the detectors of some signals measure, and the feedback that follows."""

    learned: Choice  # `chosen` is the rule's estimate
    detectors: Approaches
    empty_time: Floats  # (links,)
    noise: Floats  # (signals,) relative
    draws: Floats  # (phases, replicates) standard normal
    sign: float  # of the delay in a payoff
    feedback: Floats  # (rows, replicates) of losses, or (signals of the team, replicates)


@inner
def _tell_losses(state: Readings, i: int, r: int) -> None:
    """Write 2 − each phase's marginal delay / the highest. That is alike in any traffic."""
    learned, signals, probe = state.learned, state.learned.signals, state.detectors.probe
    s, loss, highest = learned.ids[i], state.feedback, 0.0
    rows = range(learned.first[i], learned.first[i + 1])
    for k, row in enumerate(rows):
        marginal = 0.0
        for a in range(signals.first_approach[s], signals.first_approach[s + 1]):
            if signals.serves[a, k]:
                link = signals.link[a]
                marginal += probe.flow[link, r] ** 2 * probe.slope[link, r] / signals.start_green[a]
        loss[row, r] = marginal * (1 + state.noise[s] * state.draws[signals.first_phase[s] + k, r])
        highest = max(highest, abs(loss[row, r]))
    mean = 0.0
    for row in rows:
        loss[row, r] = 2 - (loss[row, r] / highest if highest > 0 else 1.0)
        mean += learned.chosen[row, r] * loss[row, r]
    for row in rows:
        if learned.chosen[row, r] <= LEAST_SHARE:
            loss[row, r] = min(loss[row, r], mean)


@inner
def _tell_payoff(state: Readings, i: int, r: int) -> None:
    """Write one reading of the signal's delay."""
    signals, probe, delay = state.learned.signals, state.detectors.probe, 0.0
    s = state.learned.ids[i]
    for a in range(signals.first_approach[s], signals.first_approach[s + 1]):
        link = signals.link[a]
        count = probe.flow[link, r] * state.detectors.factor[a, r]
        delay += count * (probe.time[link, r] - state.empty_time[link])
    error = state.noise[s] * state.draws[signals.first_phase[s], r]
    state.feedback[i, r] = state.sign * delay * (1 + error)


@lean
def give_feedback(state: Readings, t: int) -> None:
    """Tell each signal what its own detectors have measured."""
    for i in range(len(state.learned.ids)):
        for r in range(state.feedback.shape[1]):
            if _on_simplex(state.learned, i):
                _tell_losses(state, i, r)
            else:
                _tell_payoff(state, i, r)
