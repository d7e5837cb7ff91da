"""Finds when the plant responds to a probe: its dead time, and how long it takes to settle.

A probe is held for `own.hold` rounds, and its readings come `own.delay` rounds later. If that is
right, they depend on no other probe. So after a scrambled epoch the residuals are correlated with
the earlier and later probes, and the evidence for each lag is added up as in the CUSUM test (Page,
1954). A tone cannot tell one lag from another, but its quadrature shows that there is one.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import pooling
from equilearn.rules.box.seeking.means import SURE, TINY, YOUTH, add, alarm_level, excess
from equilearn.rules.box.seeking.regression import LINEAR, SQUARE, Fit, dot, standard_terms

#: A lag is ignored if it explains less than this share of what the probe itself explains.
_MATERIAL = 0.05
#: A lag that a tone has shown is looked for in this many scrambled epochs.
_INQUIRY = 3
#: Up to this many knobs, an epoch is still short when its probes are held for `max_delay`.
_FEW_KNOBS = 6
#: No probe is held for longer once its hold is this many times `max_delay`.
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
    """The evidence that proves a lag. It grows, so that a long run has few false alarms."""
    return 2 * SURE + math.log(own.probes + own.length)


@kernel
def is_in_doubt(own: Any) -> bool:
    """Whether more scrambled epochs are needed to be sure of the timing."""
    later, earlier = _lags(own)
    for at in range(later + earlier + 1):
        if at != later and own.lag_evidence[at] > SURE:
            return True
    # A plant with a dead time often has a lag too.
    if own.inquiry or (own.delay and own.age < YOUTH):
        return True
    # A device with an index goes over to its tone early, since that is what the index is for.
    if not earlier or own.settings.indexed:
        return False
    # Tones that keep changing can miss a late response. While the readings are too noisy to have
    # proven even the prompt one, lags are looked for again, ever more rarely.
    again = own.lag_evidence[later] < _proof(own) / 2 and math.sqrt(own.epochs) % 1 == 0
    return again or not (own.responsive or own.next_trial)


@inner
def adopt(own: Any, delay: int, hold: int) -> None:
    """Take up a timing that has been proven."""
    own.delay, own.hold, own.inquiry = delay, hold, 0
    own.lag_evidence[:] = 0.0
    own.lag_evidence[_lags(own)[0]] = _proof(own)


@inner
def watch_settling(own: Any, probe: int) -> None:
    """At the end of a hold, note how much of its effect came at once, and how much later."""
    prompt = abs(own.onset - own.readings[max(probe - 1, 0)]) / own.length
    late = abs(own.onset - own.readings[probe]) / own.length
    if probe and math.isfinite(prompt + late):
        own.prompt_change, own.late_change = own.prompt_change + prompt, own.late_change + late


@inner
def settles_at_once(own: Any) -> bool:
    """Whether this epoch's holds were needless. The moves of other players can pass for a lag."""
    return own.late_change < math.sqrt(_MATERIAL) * own.prompt_change


@kernel
def retime(own: Any, knobs: Any, kept: np.ndarray, fit: Fit) -> bool:
    """Weigh a scrambled epoch. Change the delay or the hold if need be, and say whether it did."""
    (later, earlier), evidence = _lags(own), own.lag_evidence
    scores, lag, most = _scores(own, knobs, kept, fit, later, earlier), 1, SURE
    for at in range(len(scores)):
        if at != later:
            evidence[at] = max(evidence[at] + scores[at] - 1, 0.0)
            if evidence[at] > most:
                lag, most = at - later, evidence[at]
    if evidence[later] < _proof(own):
        evidence[later] = max(evidence[later] + scores[later] - 1 / SURE, 0.0)
    last_chance, own.inquiry = own.inquiry == 1, max(own.inquiry - 1, 0)
    if most < _proof(own) and not last_chance:
        return False
    first, last, longest = own.delay, own.delay + own.hold - 1, own.settings.max_delay
    only_late = own.hold == 1 and evidence[later] < _proof(own) / 2 and most >= _proof(own)
    if only_late and first + lag <= longest:
        first = last = first + lag
    else:
        first, last = max(first + min(lag, 0) * own.hold, 0), last + max(lag, 0) * own.hold
        # A long hold costs a few knobs little, and saves finding the lags one by one.
        last = max(last, first + min(longest, _FEW_KNOBS * longest // len(knobs)) - 1)
    adopt(own, first, last - first + 1)
    return True


@kernel
def _scores(
    own: Any, knobs: Any, kept: np.ndarray, fit: Fit, later: int, earlier: int
) -> np.ndarray:
    """For each lag from -`later` on, by how many standard deviations it beats chance."""
    residuals = np.zeros(own.length)
    for i, probe in enumerate(kept):
        residuals[probe] = fit.residuals[i]
    explained, own_part = explained_by_lag(own, knobs, residuals, later, earlier), 0.0
    for j in range(len(knobs)):
        for k in (LINEAR, SQUARE):
            own_part += fit.coefficients[j, k] ** 2 * fit.information[j, k]
    # A fit that leaves next to nothing unexplained leaves no room for a lag.
    own.responsive |= fit.noise < 2 * _MATERIAL * fit.total
    variance, freedom = dot(residuals, residuals) / own.length + TINY, 2 * len(knobs)
    for at, part in enumerate(explained):
        explained[at] = excess(max(part - _MATERIAL * own_part, 0.0) / variance, freedom)
    explained[later] = excess(own_part / fit.total, freedom)
    return explained


@kernel
def explained_by_lag(
    own: Any, knobs: Any, values: np.ndarray, later: int, earlier: int
) -> np.ndarray:
    """For each lag from -`later` on, the sum of squares of `values` that those probes explain."""
    count, explained = own.length, np.zeros(later + earlier + 1)
    for knob in knobs:
        terms = standard_terms(knob.places[:count])
        for k in (LINEAR, SQUARE):
            for lag in range(max(-later, 1 - count), min(earlier + 1, count)):
                start, end = max(lag, 0), count + min(lag, 0)
                product = dot(values[start:end], terms[k, start - lag : end - lag])
                explained[later + lag] += product**2 / (end - start)
    return explained


@kernel
def watch_quadrature(own: Any, knobs: Any, kept: np.ndarray, fit: Fit) -> None:
    """Look at the response at 90° to a tone. A steady one is a lag, an erratic one a neighbour."""
    erratic, lagging = 0.0, False
    for j, knob in enumerate(knobs):
        known, information = knob.quadrature, fit.information[j, LINEAR]
        if information:
            found = _along_cosine(knob.places[: own.length], kept, fit) / math.sqrt(information)
            miss = found - known.value if known.weight else found
            if known.weight:
                erratic += miss**2 / (fit.noise / information + known.variance)
            add(known, found, information, max(pooling.slope_noise(own) / information, miss**2))
            sure = alarm_level(own, len(knobs)) * known.variance
            lagging |= known.value**2 > max(sure, _MATERIAL * knob.slope.value**2)
    if erratic > len(knobs) and not own.settings.indexed:
        own.detuning = 0.0  # so that other frequencies are drawn
        for knob in knobs:
            knob.quadrature.weight = 0.0
    elif lagging and _lags(own)[1]:
        own.inquiry = _INQUIRY


@inner
def _along_cosine(places: np.ndarray, kept: np.ndarray, fit: Fit) -> float:
    """The residuals' length along a tone's cosine, which is its next probe less its last."""
    product, square = 0.0, TINY
    for i, probe in enumerate(kept):
        if 0 < probe < len(places) - 1:
            cosine = places[probe + 1] - places[probe - 1]
            product, square = product + cosine * fit.residuals[i], square + cosine**2
    return product / math.sqrt(square)
