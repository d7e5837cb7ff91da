"""Says what replicates that are not at equilibrium are doing instead.

These tests are heuristics. `benchmarks/verdicts.py` measures how often they are right, on random
runs whose outcome is known. Fractions such as `1 / 4` are shares of the run, as in `trends.py`.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from equilearn.analysis.convergence.trace import Measure, Trace
from equilearn.analysis.convergence.trends import (
    TINY,
    crossings,
    extent,
    gap_fall,
    gap_trend,
    may_alias,
    rounding_move,
    speed,
)

Status = Literal[
    "converged", "still converging", "oscillating", "stalled", "diverged", "cannot tell yet"
]

#: The fewest recorded rounds that make a trend.
_FEWEST_RECORDS = 6
#: Play swings if it crosses its range this often: there, back, and halfway there again.
_SWING_CROSSINGS = 2.5
#: Play has made a round trip if it crosses its range this often. There and back in full is 2.
_ROUND_TRIP_CROSSINGS = 1.6
#: Play that crosses its range less often than this has hardly turned back at all.
_STRAIGHT_CROSSINGS = 1.05
#: A gap whose logarithm fell by more than this in the second half is not about to stop falling.
_SMALL_FALL = 0.2
#: A gap is level if it falls more slowly than t to this power, which halves as t grows 100-fold.
_LEVEL_POWER = -0.15
#: A gap that varies by less than this share of itself shows neither progress nor noise.
_CONSTANT_GAP = 0.02
#: A relative gap cannot exceed 1, so wild swings seem to calm as they leave that ceiling. Above
#: this gap, only a recent fall counts.
_WILD_RELATIVE_GAP = 0.1
#: A quantity has not shrunk if it is still at least this share of what it is compared with.
_UNSHRUNK = 0.9
#: Swings that keep their size to this share while the rounds double are a limit cycle.
_SAME_SWING = 0.005
#: Play explodes if each doubling of the rounds widens it so many times. A steady drift gives 2.
_EXPLOSIVE_GROWTH = 3


def diagnose(trace: Trace) -> Status:
    """Return the status of replicates that have not arrived at equilibrium."""
    has_gap = not np.isnan(trace.gap).any()
    never_moved = np.maximum(extent(trace, 0), trace.last_move) == 0
    if has_gap and never_moved.all():
        return "stalled"
    if len(trace.rounds) < _FEWEST_RECORDS:
        return "cannot tell yet"
    # Shares and flows are bounded, so only a distance can grow without end.
    if trace.measure is Measure.DISTANCE and _exploding(trace).any():
        return "diverged"
    if _cycling_unseen(trace).any():
        return "oscillating"
    swinging = crossings(trace, 1 / 4) > _SWING_CROSSINGS
    if _half_or_more(swinging):
        return _diagnose_swings(trace.select(swinging), has_gap)
    # If the average play has about as large a gap, the rounds between the records are no better.
    confirmed = np.isfinite(trace.last_move) | (trace.average_gap[-1] >= _UNSHRUNK * trace.gap[-1])
    if not has_gap or (may_alias(trace) and (trace.unrepresentative | ~confirmed).any()):
        return "cannot tell yet"
    return _diagnose_steady_play(trace)


def _half_or_more(replicates: np.ndarray) -> bool:
    return bool(replicates.mean() >= 1 / 2)


def _exploding(trace: Trace) -> np.ndarray:
    """(replicate,) Whether play widens faster and faster, and is not heading for an equilibrium."""
    late, before, early = extent(trace, 1 / 2), extent(trace, 0, 1 / 2), extent(trace, 0, 1 / 4)
    faster = (late > _EXPLOSIVE_GROWTH * before) & (before > _EXPLOSIVE_GROWTH * early / 2)
    # Play that leaves one equilibrium for another speeds up too, but never turns back.
    turning = (crossings(trace, 1 / 2) > _SWING_CROSSINGS) | (trace.last_move > late / 2)
    return faster & (turning | (trace.gap[-1] > _EXPLOSIVE_GROWTH * trace.gap[0]))


def _cycling_unseen(trace: Trace) -> np.ndarray:
    """(replicate,) Whether play cycles with the period of the record, and so seems to stand still.

    Either the last update leaps far beyond all that the record shows, or the average play has a
    far smaller gap than any recorded round.
    """
    leaps = trace.last_move > 2 * extent(trace, 1 / 2) + rounding_move(trace)
    average_is_better = trace.average_gap[-1] < trace.gap[-1] / 2
    return leaps | (may_alias(trace) & _gap_is_constant(trace) & average_is_better)


def _diagnose_swings(trace: Trace, has_gap: bool) -> Status:
    """Return the status of play that goes to and fro, by whether the swings are dying down."""
    late = extent(trace, 1 / 2)
    as_wide_as_ever = late.mean() > _UNSHRUNK * extent(trace, 0).mean()
    limit_cycle = np.allclose(late, extent(trace, 1 / 4, 1 / 2), rtol=_SAME_SWING, atol=0)
    if as_wide_as_ever or limit_cycle:
        return "oscillating"
    if not has_gap:  # the size of the swings stands in, though it cannot show where they end
        centre = trace.play[trace.window(1 / 2)].mean(axis=0)
        trace = replace(trace, gap=np.abs(trace.play - centre).max(axis=-1))
    course = _course_of_gap(trace)
    if course == "falling" and has_gap:
        return "still converging"
    return "oscillating" if course == "level" else "cannot tell yet"


def _course_of_gap(trace: Trace) -> Literal["falling", "level", "unclear"]:
    """Say what the gap does, if that stands out from its scatter."""
    # The long window has more records, and the recent one less of the transient from the start.
    long, recent = gap_trend(trace, 1 / 32), gap_trend(trace, 1 / 4)
    if recent.power + recent.margin < _LEVEL_POWER:
        return "falling"
    # An average of noisy steps wanders for long stretches, so a level gap needs twice the margin.
    if recent.power - 2 * recent.margin > _LEVEL_POWER or _is_wild(trace):
        return "level"
    if long.power + long.margin < _LEVEL_POWER and recent.power < 0:
        return "falling"
    return "level" if long.power - long.margin > _LEVEL_POWER else "unclear"


def _is_wild(trace: Trace) -> bool:
    """Whether the gap is a relative gap whose median over the second half is large."""
    if trace.measure is not Measure.RELATIVE_GAP:
        return False
    return bool(np.median(trace.gap[trace.window(1 / 2)]) > _WILD_RELATIVE_GAP)


def _diagnose_steady_play(trace: Trace) -> Status:
    """Return the status of play that has lately kept its direction, or stood still."""
    second_half = trace.window(1 / 2)
    first_half = slice(second_half.start + 1)
    stopped = speed(trace, 1 / 2, 1) <= rounding_move(trace)
    stopping = _stopping_short(trace) & ~stopped
    # Each turn of a cycle may take longer than all before it, and then looks like a stop.
    earlier = trace.gap[first_half]
    no_better = trace.gap[second_half].max(axis=0) > _UNSHRUNK * np.median(earlier, axis=0)
    no_new_low = trace.gap[-1] > earlier.min(axis=0) / 2
    came_round = (crossings(trace, 0) > _ROUND_TRIP_CROSSINGS) & no_better & no_new_low
    if _half_or_more(came_round & ~stopping):
        return "oscillating"
    if (stopped | stopping).any():
        # A draw has a gap even where the shares that it is drawn from have none.
        return "cannot tell yet" if trace.sampled[second_half].any() else "stalled"
    log_gap = np.log(trace.gap + TINY).mean(axis=1)
    # A gap that rises may be on its way out of a saddle, or on the first turn of a cycle.
    last = log_gap[-1]
    at_its_best = last < log_gap[first_half].min() and last <= np.median(log_gap[second_half])
    falling = at_its_best or _course_of_gap(trace) == "falling"
    return "still converging" if falling else "cannot tell yet"


def _stopping_short(trace: Trace) -> np.ndarray:
    """(replicate,) Whether play slows down so fast that over half of its gap will stay."""
    early, middle, late = (speed(trace, until / 2, until) for until in (1 / 4, 1 / 2, 1))
    slowing = (late < _UNSHRUNK * middle) & (middle < _UNSHRUNK * early)
    # If the speed keeps shrinking by one ratio, the gap's further falls are a geometric series.
    ratio, last_fall = late / middle, np.abs(gap_fall(trace, 1 / 2, 1))
    most_stays = last_fall * ratio / (1 - ratio) < np.log(2)
    # Under noise one fall can be small by chance, so it must continue a smooth decline.
    falls_shrink = last_fall < _UNSHRUNK * np.abs(gap_fall(trace, 1 / 4, 1 / 2))
    straight = crossings(trace, 1 / 8) < _STRAIGHT_CROSSINGS
    smooth = falls_shrink & straight & (last_fall < _SMALL_FALL)
    return slowing & most_stays & (smooth | _gap_is_constant(trace))


def _gap_is_constant(trace: Trace) -> np.ndarray:
    """(replicate,) Whether the gap hardly changed throughout the second half."""
    return np.ptp(trace.gap[trace.window(1 / 2)], axis=0) < _CONSTANT_GAP * trace.gap[-1]
