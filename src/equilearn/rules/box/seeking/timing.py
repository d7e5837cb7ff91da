"""Finds when the plant responds to a probe: its dead time, and how long it takes to settle.

A probe is held for `own.hold` rounds, and its reading is taken `own.delay` rounds after the last
of them. If that is right, the reading depends on no other probe. So after a scrambled epoch the
residuals are correlated with the earlier and later probes, and the evidence for each lag is added
up as in the CUSUM test (Page, 1954).
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking.memory import excess
from equilearn.rules.box.seeking.regression import LINEAR, SQUARE, Fit, dot, standard_terms

#: A lag is ignored if it explains less than this share of what the probe itself explains. Holding
#: for longer would then cost more rounds than it gains in signal.
_MATERIAL = 0.1
#: Evidence above this is worth following up, with further scrambled epochs.
_SUSPICIOUS = 2
#: Proof takes this much evidence, plus ln(probes), so that false alarms stay rare in a long run.
_PROOF = 6
#: No probe is held for more than this many times `max_delay`.
_LONGEST_HOLD = 4


@inner
def _lags(own: Any) -> tuple[int, int]:
    """How many later probes, and how many earlier ones, a reading might depend on."""
    longest = own.settings.max_delay
    unseen = math.ceil((longest - (own.delay + own.hold - 1)) / own.hold)
    # The tail of a lag can go on beyond `max_delay`.
    return math.ceil(own.delay / own.hold), max(unseen, own.hold < _LONGEST_HOLD * longest)


@inner
def _proof(own: Any) -> float:
    return _PROOF + math.log(own.probes + own.length)


@kernel
def is_in_doubt(own: Any) -> bool:
    """Whether more scrambled epochs are needed to be sure of the timing."""
    later, earlier = _lags(own)
    for at in range(later + earlier + 1):
        if at != later and own.lag_evidence[at] > _SUSPICIOUS:
            return True
    # A device with an index goes over to its tone early, since that is what the index is for.
    return not own.settings.indexed and earlier > 0 and own.lag_evidence[later] < _PROOF


@kernel
def retime(own: Any, knobs: Any, kept: np.ndarray, fit: Fit) -> bool:
    """Weigh a scrambled epoch. Change the delay or the hold if need be, and say whether it did."""
    later, earlier = _lags(own)
    scores, evidence = _scores(own, knobs, kept, fit, later, earlier), own.lag_evidence
    # Once the present timing is proven it stays so, and can only be extended.
    if evidence[later] < _proof(own):
        evidence[later] = max(evidence[later] + scores[later] - 1, 0.0)
    best, most = 0, 0.0
    for at in range(len(scores)):
        if at != later:
            evidence[at] = max(evidence[at] + scores[at] - 1, 0.0)
            if evidence[at] > most:
                best, most = at - later, evidence[at]
    if most < _proof(own):
        return False
    proven = own.hold > 1 or evidence[later] > _proof(own) / 2
    first, last = own.delay, own.delay + own.hold - 1
    if proven:
        first, last = max(first + min(best, 0) * own.hold, 0), last + max(best, 0) * own.hold
    else:
        first = last = own.delay + best
    own.delay, own.hold = first, last - first + 1
    evidence[:] = 0.0
    evidence[_lags(own)[0]] = most
    return True


@kernel
def _scores(
    own: Any, knobs: Any, kept: np.ndarray, fit: Fit, later: int, earlier: int
) -> np.ndarray:
    """For each lag from -`later` on, by how many standard deviations it beats chance."""
    count, residuals = own.length, np.zeros(own.length)
    for i, probe in enumerate(kept):
        residuals[probe] = fit.residuals[i]
    explained, own_part = np.zeros(later + earlier + 1), 0.0
    for j, knob in enumerate(knobs):
        terms = standard_terms(knob.places[:count])
        for k in (LINEAR, SQUARE):
            own_part += fit.coefficients[j, k] ** 2 * fit.information[j, k]
            for lag in range(max(-later, 1 - count), min(earlier + 1, count)):
                start, end = max(lag, 0), count + min(lag, 0)
                product = dot(residuals[start:end], terms[k, start - lag : end - lag])
                explained[later + lag] += product**2 / (end - start)
    variance, freedom = dot(residuals, residuals) / count + 1e-16 * fit.total, 2 * len(knobs)
    for at, part in enumerate(explained):
        explained[at] = excess(max(part - _MATERIAL * own_part, 0.0) / variance, freedom)
    explained[later] = excess(own_part / fit.total, freedom)
    return explained
