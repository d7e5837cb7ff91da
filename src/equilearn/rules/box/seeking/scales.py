"""Maps a knob's settings to places from 0 to 1 and back, and keeps its actions within the caps.

Each function takes the `settings` record of a knob as `scale`.
"""

import math
from typing import Any

from equilearn._numba.kernels import inline, inner
from equilearn.rules.box.seeking.means import clip

#: A probe swings by twice its width in a round. The rest of `max_change` is for moving its centre.
_SWING_SHARE = 0.45
#: Caps are kept to this share, which leaves room for rounding.
_CAP_MARGIN = 0.999
#: A narrower probe would save nothing, and would take long to widen after a change.
_NARROWEST = 1e-4


@inline
def setting_at(scale: Any, place: float) -> float:
    """The setting that lies a share `place` of the way from the low bound to the high one."""
    if scale.log:
        setting = math.exp((1 - place) * math.log(scale.low) + place * math.log(scale.high))
    else:
        setting = scale.low + (scale.high - scale.low) * place
    if scale.integer:
        setting = float(math.floor(setting + 0.5))
    return clip(setting, scale.low, scale.high)


@inline
def place_of(scale: Any, setting: float) -> float:
    """The inverse of `setting_at`, which is 0 for a knob that is fixed."""
    if scale.high == scale.low:
        return 0.0
    if scale.log:
        bottom = math.log(scale.low)
        return (math.log(setting) - bottom) / (math.log(scale.high) - bottom)
    return (setting - scale.low) / (scale.high - scale.low)


@inner
def within(scale: Any, setting: float, anchor: float, cap: float) -> float:
    """The setting, moved as little as needed to lie within `cap` of `anchor`."""
    cap = cap if scale.integer else _CAP_MARGIN * cap
    return clip(setting, anchor - cap, anchor + cap)


@inner
def is_capped(scale: Any) -> bool:
    """Whether a cap forbids any action that the bounds allow."""
    return min(scale.max_probe, scale.max_change) < scale.high - scale.low


@inner
def _stride(scale: Any, place: float, distance: float) -> float:
    """What share of the range it is to raise the setting at `place` by `distance`."""
    setting = setting_at(scale, place)
    return place_of(scale, setting + distance) - place_of(scale, setting)


@inner
def widest(scale: Any, place: float) -> float:
    """The widest probe around `place` that the range and the caps allow."""
    reach = _stride(scale, place, scale.max_probe)
    # A probe that is shifted off a bound reaches twice its width, less the room, from the estimate.
    shifted = (reach + min(place, 1 - place)) / 2
    return min(0.5, reach, shifted, _SWING_SHARE * _stride(scale, place, scale.max_change))


@inner
def narrowest(scale: Any, place: float) -> float:
    """The narrowest useful probe around `place`. That of an integer reaches both neighbours."""
    if not scale.integer:
        return min(_NARROWEST, widest(scale, place))
    below = max(setting_at(scale, place) - 1, scale.low)
    return min(0.5, place_of(scale, below + 1) - place_of(scale, below))
