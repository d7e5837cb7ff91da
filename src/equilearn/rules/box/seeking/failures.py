"""Works out which probes are to blame for the readings that failed.

A constraint can be reported at once while the payoff comes late, or the other way round. So
failures have a dead time of their own, which is found as `timing.py` finds that of the payoff.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking.means import SURE, YOUTH, excess
from equilearn.rules.box.seeking.memory import BROKEN, SHORTEST_EPOCH
from equilearn.rules.box.seeking.regression import remove_mean
from equilearn.rules.box.seeking.timing import explained_by_lag

GOOD, FAILED, UNKNOWN = range(3)


@inner
def is_silent(own: Any) -> bool:
    """Whether readings have stopped. A few held probes that fail in a row do not show that."""
    return own.silence >= max(SHORTEST_EPOCH, (SURE + 1) * own.hold)


@inner
def lead(own: Any) -> int:
    """By how many probes a failure is ahead of the payoff that it comes with."""
    if own.failure_delay < 0:
        return 0
    return (own.delay - own.failure_delay + 3 * own.hold // 4) // own.hold


@inner
def _any_broken(own: Any) -> bool:
    broken = False
    for i in range(own.length):
        broken |= own.readings[i] == BROKEN
    return broken


@inner
def _is_bad(reading: float, any_broken: bool) -> bool:
    """Whether a reading is held against its probe. Beside `BROKEN` ones, a lost one is not."""
    return reading == BROKEN if any_broken else math.isnan(reading)


@kernel
def retime(own: Any, knobs: Any) -> bool:
    """Weigh the failures of a scrambled epoch, and say whether their dead time has changed."""
    failed, longest, broken = np.empty(own.length), own.settings.max_delay, _any_broken(own)
    for i in range(own.length):
        failed[i] = _is_bad(own.readings[i], broken)
    share, evidence = remove_mean(failed), own.failure_evidence
    if own.hold > 1 or not 0 < share < 1:
        return False
    parts = explained_by_lag(own, knobs, failed, own.delay, max(longest - own.delay, 0))
    best = usual = own.delay if own.failure_delay < 0 else own.failure_delay
    # Dropouts go on for ever, so chance must not add up to evidence.
    doubt = 1 / SURE if broken or own.probes < YOUTH / SURE else 1.0
    for delay in range(longest + 1):
        found = excess(parts[delay] / (share * (1 - share)), 2 * len(knobs))
        evidence[delay] = max(evidence[delay] + found - doubt * (delay != usual), 0.0)
        best = delay if evidence[delay] > evidence[best] else best
    changed = evidence[best] > evidence[usual] + 2 * SURE
    if changed or evidence[usual] > SURE - 1:
        own.failure_delay = best if changed else usual
    return changed


@kernel
def blame(own: Any) -> tuple[np.ndarray, bool]:
    """Each probe's outcome, and whether any is `BROKEN`. Other failures may then be dropouts."""
    readings, ahead, broken = own.readings[: own.length], lead(own), _any_broken(own)
    outcomes, was_bad = np.full(len(readings), UNKNOWN), False
    for i, reading in enumerate(readings):
        bad = _is_bad(reading, broken)
        # A plant may stay down after a crash, so only the first failure of a run is blamed.
        if 0 <= i + ahead < len(readings) and (math.isfinite(reading) or (bad and not was_bad)):
            outcomes[i + ahead] = FAILED if bad else GOOD
        was_bad = bad
    return outcomes, broken
