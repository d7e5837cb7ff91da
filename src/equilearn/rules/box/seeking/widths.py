"""Chooses the width of a probe: as wide as costs about what the noise does, and less with age."""

import math
from typing import Any

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking import scales
from equilearn.rules.box.seeking.means import SURE, TINY, YOUTH, clip, is_blind, score
from equilearn.rules.box.seeking.memory import SHORTEST_EPOCH, Activity

#: The first width. After a sweep of twelve, it reaches past both neighbours of the best probe.
FIRST = 0.125
#: The width changes by no more than these factors in an epoch.
SHRINK, GROW = 0.5, 1.5
#: Near a bound a probe keeps to the room that it has, but may be this / √age wide, up to the limit.
_CROWDED, _CROWDED_LIMIT = 1.5, 0.2
#: Within this distance of a bound, where peaks are often skewed, it uses less than all the room:
#: the share that is this power of room / distance.
_NEAR_BOUND, _NEAR_BOUND_POWER = 0.25, 0.3


@inner
def stiffness(knob: Any) -> float:
    """The curvature to divide by. Its standard error is added, which damps an unsure step."""
    known = knob.curvature
    return math.sqrt(max(known.value, 0.0) ** 2 + known.variance) + TINY if known.weight else TINY


@kernel
def adapt(own: Any, knob: Any, knobs: Any, climbing: bool) -> None:
    """Give a knob its width for the next epoch."""
    wanted = GROW * knob.width if climbing else _affordable(own, knob, len(knobs))
    if is_blind(own, knob):
        knob.ceiling = 1.0
    elif own.activity == Activity.AT_A_WALL and not own.failure_share:
        knob.ceiling = min(GROW * knob.ceiling, 1.0)
    wanted = min(wanted, knob.ceiling, _room(own, knob, knobs))
    if len(knobs) == 1 and knob.normal and own.failure_share > _CROWDED_LIMIT:
        # Failures that go on near a wall may thicken gradually, which a narrow probe cannot see.
        wanted = max(wanted, min(GROW * knob.width, FIRST / 2))
    set_width(knob, wanted)


@inner
def set_width(knob: Any, width: float) -> None:
    """Set the width, as far as the knob's caps and its smallest step allow."""
    scale, place = knob.settings, knob.estimate
    knob.width = max(min(width, scales.widest(scale, place)), scales.narrowest(scale, place))


@inner
def widen_for_noise(knobs: Any, rise: float) -> None:
    """Keep up at once with a rise in the noise's variance, whose fourth root the width follows."""
    for knob in knobs:
        set_width(knob, max(min(rise**0.25 * knob.width, FIRST), knob.width))


@inner
def _affordable(own: Any, knob: Any, knobs: int) -> float:
    sure = score(knob.curvature) > SURE - 1
    noise = own.noise.value if own.noise.weight else own.narrow_noise.value
    # What a narrow probe makes vanish was not noise, but a shape that the fit could not follow.
    # Narrow epochs stop while the curvature is unsure, so their noise is then out of date.
    if sure and own.narrow_noise.weight:
        noise = min(noise, own.narrow_noise.value)
    # Without a tone of its own, others' probes are noise too, and all would keep each other wide.
    own_tone = own.settings.indexed and own.hold == 1
    thrift = own.age * own.hold / (YOUTH if own_tone else SHORTEST_EPOCH)
    allowance = math.sqrt(noise / knobs) * (1 + thrift) ** -0.25
    # A probe of width b costs curvature x b² / 4, or slope x b where it is held off the optimum.
    width = math.sqrt(4 * allowance / stiffness(knob))
    at_wall = own.activity == Activity.AT_A_WALL and knob.normal != 0
    if at_wall or not 0 < knob.estimate < 1:
        # It stays wide enough to slide along a wall, or to meet a prize that is rare at a bound.
        least = _CROWDED / math.sqrt(own.age + SHORTEST_EPOCH)
        least /= 1 if at_wall and knobs > 1 else SURE
        width, sure = max(min(width, allowance / (abs(knob.slope.value) + TINY)), least), True
    return clip(width, (SHRINK if sure else 1.0) * knob.width, GROW * knob.width)


@inner
def _room(own: Any, knob: Any, knobs: Any) -> float:
    """The widest probe that need not be shifted far from the estimate, by a bound or the wall."""
    room = min(knob.estimate, 1 - knob.estimate)
    room *= min(room / _NEAR_BOUND, 1.0) ** _NEAR_BOUND_POWER
    if knob.normal:
        gap, slant = own.wall + own.creep, 0.0
        for other in knobs:
            gap, slant = gap - other.normal * other.estimate, slant + abs(other.normal)
        room = min(room, gap / slant)
    crowded = _CROWDED_LIMIT if is_blind(own, knob) else _CROWDED / math.sqrt(own.age + 1)
    return max(room, min(crowded, _CROWDED_LIMIT))
