"""Turns the records of `Seeking` into JSON values and back.

Kernels do not check their indices, so every count that is read back is checked here.
"""

import math
from typing import Any

import numpy as np

from equilearn._util.errors import InputError
from equilearn.rules.box.seeking import epoch
from equilearn.rules.box.seeking.memory import LONGEST_DELAY, LONGEST_EPOCH, Activity, Kind
from equilearn.rules.box.seeking.probes import MODULUS
from equilearn.rules.box.seeking.scales import place_of

_MISFIT = "its memory does not fit its settings"
#: Far more than any run reaches, and far less than overflows.
_MANY = 10**15
#: The least and the most of the fields that kernels use as counts or as indices.
_LIMITS = {
    "activity": (0, max(Activity)),
    "kind": (0, max(Kind)),
    "usual_delay": (0, LONGEST_DELAY),
    "generator": (1, MODULUS),
    "epochs": (0, _MANY),
    "probes": (0, _MANY),
    "length": (1, LONGEST_EPOCH),
    "hold": (1, _MANY // LONGEST_EPOCH),
    "delay": (0, LONGEST_DELAY),
    "failure_delay": (-1, LONGEST_DELAY),
    "age": (0, _MANY),
}


def dump(learners: np.ndarray, knobs: np.ndarray) -> list[dict[str, Any]]:
    """An entry for each state: the fields of its learner, and a list of its knobs."""
    return [
        _plain(own) | {"knobs": [_plain(knob) for knob in own_knobs]}
        for own, own_knobs in zip(learners, knobs, strict=True)
    ]


def _plain(value: Any) -> Any:
    """A record or a field as JSON values, in which a number that is not finite is text."""
    if value.dtype.names and value.ndim:
        return np.trim_zeros(value.view(float), "b").tolist()
    if value.dtype.names:
        return {name: _plain(value[name]) for name in value.dtype.names if name != "settings"}
    if value.ndim:
        return [x if math.isfinite(x) else str(x) for x in np.trim_zeros(value, "b").tolist()]
    return value.item() if math.isfinite(value) else str(value)


def restore(saved: list[dict[str, Any]], learners: np.ndarray, knobs: np.ndarray) -> None:
    """Fill the records from what `dump` returned."""
    try:
        for entry, own, own_knobs in zip(saved, learners, knobs, strict=True):
            _fill(own, entry)
            for fields, knob in zip(entry["knobs"], own_knobs, strict=True):
                _fill(knob, fields)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(_MISFIT) from None
    limits = _LIMITS | {"tick": (0, learners["length"] * learners["hold"] + learners["delay"] - 1)}
    for name, (least, most) in limits.items():
        if not np.all((least <= learners[name]) & (learners[name] <= most)):
            raise InputError(f"the {name} in its memory is impossible")


def _fill(record: Any, fields: dict[str, Any]) -> None:
    for name in set(record.dtype.names) - {"settings"}:
        if record[name].dtype.names and record[name].ndim:
            record[name].view(float)[: len(fields[name])] = fields[name]
        elif record[name].dtype.names:
            _fill(record[name], fields[name])
        elif record[name].ndim:
            record[name] = fields[name] + [0] * (len(record[name]) - len(fields[name]))
        else:
            record[name] = fields[name]


def migrate(saved: dict[str, Any], learners: np.ndarray, knobs: np.ndarray) -> None:
    """Go on from a file of format 1, whose fits were of another kind and are not used.

    Each state starts from its estimate, without a sweep. A pending action is the first probe.
    """
    places = [own.get("average", math.nan) for own in saved["learners"]]
    if len(places) != knobs.size or not all(0 <= place <= 1 for place in places):
        raise InputError(_MISFIT)
    knobs["estimate"] = np.reshape(places, knobs.shape[::-1]).T
    for own, own_knobs in zip(learners, knobs, strict=True):
        epoch.start(own, own_knobs, False)
    for knob, action in zip(knobs[saved["state"]], saved["action"], strict=True):
        if saved["pending"]:
            knob["places"][0] = place_of(knob["settings"], action)
