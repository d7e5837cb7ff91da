"""Tries slow probes on a plant that shows no response to quick ones.

A sluggish plant smooths quick probes away, so that even their lags are lost in the noise. A slow
epoch holds each probe for twice `max_delay`. If two in a row contradict what the quick epochs
found, the learner stays slow.
"""

from typing import Any

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import pooling, timing
from equilearn.rules.box.seeking.means import SURE, YOUTH, bending, excess, score
from equilearn.rules.box.seeking.regression import LINEAR, SQUARE, Fit

#: A player with an index waits this many times longer: other players' probes hide its response.
_PATIENCE_IN_GAMES = 5


@inner
def start_if_due(own: Any, knobs: Any, length: int) -> bool:
    """Make the next epoch a slow one of this length if one is due, and say whether it is."""
    if bending(knobs) > SURE + 1 and not own.contradicted:
        own.responsive = True
    elif bending(knobs) < 1 and own.age > YOUTH * (1 + len(knobs)) and not own.confined:
        own.responsive = False
    pressing = own.confined and abs(score(knobs[0].slope)) > SURE
    hold = 2 * own.settings.max_delay
    # The first trial comes when the learner has run for as long as the trial takes.
    due = max(own.next_trial, length * hold * (_PATIENCE_IN_GAMES if own.settings.indexed else 1))
    if own.responsive or pressing or own.hold > 1 or not 0 < due <= own.probes:
        return False
    own.usual_delay, own.delay, own.hold, own.length = own.delay, 0, hold, length
    return True


@kernel
def contradicts(own: Any, knobs: Any, fit: Fit) -> bool:
    """Whether a slow epoch's fit differs from the pooled fit of the quick ones."""
    # A few readings can understate the noise, of which a hold averages out no more than this.
    misfit, noise = 0.0, max(fit.noise, own.noise.value * min(own.dispersion, 1.0) / own.hold)
    for j, knob in enumerate(knobs):
        if knob.slope.weight and knob.curvature.weight:
            found, information = fit.coefficients[j], fit.information[j]
            slope = found[LINEAR] - pooling.slope_at(knob, fit.place[j], fit.skew_factor[j])
            curvature = -2 * found[SQUARE] - knob.curvature.value
            # Both trials meet the same error of the pool, so that error counts for more.
            misfit += slope**2 / (noise / information[LINEAR] + SURE * knob.slope.variance)
            misfit += curvature**2 / (
                4 * noise / information[SQUARE] + SURE * knob.curvature.variance
            )
    return excess(misfit, 2 * len(knobs)) > SURE


@kernel
def conclude(own: Any, knobs: Any, contradiction: bool) -> None:
    """After a slow epoch, stay slow, repeat it, or go back to quick probes."""
    if contradiction and own.contradicted:
        timing.adopt(own, 0, own.hold)
        pooling.forget(own, knobs, 0.0)
        return
    own.delay, own.hold, own.contradicted = own.usual_delay, 1, contradiction
    own.next_trial = 1 if contradiction else 2 * own.probes
