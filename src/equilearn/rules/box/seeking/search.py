"""What a learner does when it has no fit to steer by: it sweeps, widens, or steps back."""

import math
from typing import Any

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import pooling, scales, walls, widths
from equilearn.rules.box.seeking.means import SURE, YOUTH, bending, is_blind
from equilearn.rules.box.seeking.memory import Activity, Kind

#: A probe that gets no readings, or no response, is widened by this factor.
_WIDENING = 4
#: The most sweeps that are made because the best reading of the last one did not come again.
_MOST_SWEEPS = 4


@inner
def can_sweep(knobs: Any) -> bool:
    """Only a single knob without caps is swept across its range."""
    return len(knobs) == 1 and not scales.is_capped(knobs[0].settings)


@kernel
def start_afresh(own: Any, knobs: Any) -> bool:
    """Forget all but the estimate and the timing. Return whether the range can be swept."""
    pooling.forget(own, knobs, 0.0)
    own.activity, own.confined, own.dispersion = Activity.STARTING, False, 1.0
    own.wall, own.failure_variance, own.best_reading = math.inf, 0.0, -math.inf
    own.edge_counts[:] = 0
    for knob in knobs:
        knob.normal = knob.failure_side = knob.failure_rim = knob.lowest = 0.0
        knob.ceiling = knob.gain = knob.highest = 1.0
        knob.safe_centre = knob.estimate
        widths.set_width(knob, widths.FIRST)
    return can_sweep(knobs)


@inner
def go_to_best_of_sweep(own: Any, knobs: Any) -> None:
    """Move to the sweep's best probe on the good side of the wall."""
    knob, own.best_reading, own.best_place = knobs[0], -math.inf, knobs[0].estimate
    own.returned = False
    # Outliers count here, since a narrow peak looks like one.
    for probe in range(own.length):
        place, reading = knob.places[probe], own.readings[probe]
        if reading > own.best_reading and knob.normal * place <= own.wall:
            own.best_place, own.best_reading = place, reading
    _go_to_best(own, knobs, widths.FIRST)


@inner
def is_far_below_sweep(own: Any, highest: float) -> bool:
    """Whether the `highest` reading of a young learner's epoch is far below its sweep's best."""
    if own.responsive and own.age > YOUTH / 4:
        own.best_reading = -math.inf
    # A second time leads to a sweep, which upsets other players. So it takes more evidence.
    errors = SURE**3 if own.returned else SURE
    least = max(errors * math.sqrt(own.noise.value) * own.unit, own.largest_spread)
    return own.noise.weight > 0 and own.best_reading - highest > least


@kernel
def return_to_peak(own: Any, knobs: Any) -> bool:
    """Go back to the sweep's best probe, which may be a narrow peak. Return whether to sweep.

    If that was in vain, the sweep's readings may have come late and been put down to other probes.
    """
    if not own.returned:
        own.returned = True
        _go_to_best(own, knobs, widths.FIRST / _WIDENING)
        return False
    own.best_reading, own.vain_sweeps = -math.inf, own.vain_sweeps + 1
    return own.vain_sweeps <= _MOST_SWEEPS and start_afresh(own, knobs)


@inner
def _go_to_best(own: Any, knobs: Any, width: float) -> None:
    pooling.forget(own, knobs, 0.0)
    knobs[0].estimate = own.best_place
    widths.set_width(knobs[0], width)
    if own.activity != Activity.UNRESPONSIVE:
        own.activity = Activity.STARTING


@inner
def sees_only_noise(own: Any, knobs: Any) -> bool:
    """Whether no probe has had any effect that stands out, over most of a long run."""
    blind = own.age > max(SURE * YOUTH, own.probes / 2) and not own.settings.indexed
    for knob in knobs:
        blind &= is_blind(own, knob)
    return blind and own.hold == 1 and bending(knobs) < 0


@kernel
def look_further(own: Any, knobs: Any, silent: bool) -> bool:
    """Act on an epoch without readings, or without a response. Return whether to sweep next."""
    moved = own.activity in (Activity.CLIMBING, Activity.REFINING)
    if silent and len(knobs) > 1 and (own.failure_share < 1 or own.activity == Activity.AT_A_WALL):
        # Readings came a moment ago, and a wider probe would seldom find that place again.
        own.activity = Activity.NO_READINGS
        for knob in knobs:
            knob.estimate = walls.within_a_step(knob, knob.safe_centre)
            widths.set_width(knob, min(knob.width, widths.FIRST))
        return False
    if silent and moved and own.wall == math.inf:
        # The last step may have gone too far.
        own.activity = Activity.NO_READINGS
        for knob in knobs:
            knob.estimate = (knob.safe_centre + knob.estimate) / 2
        return False
    widened = False
    for knob in knobs:
        before, knob.ceiling = knob.width, 1.0
        widths.set_width(knob, max(_WIDENING * before, widths.FIRST * silent))
        widened |= before < knob.width < 0.5
    if widened and own.kind != Kind.SWEEP:
        if silent:
            own.activity = Activity.NO_READINGS
        return False
    sweep = can_sweep(knobs) and start_afresh(own, knobs)
    if silent and not sweep:
        walls.retreat(own, knobs)
    own.activity, own.age = Activity.NO_READINGS if silent else Activity.UNRESPONSIVE, 0.0
    return sweep
