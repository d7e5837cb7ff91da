"""The knobs of a `Seeker`: their bounds and options, and the form in which actions come out.

A user gives one knob, a list of them, or a mapping by name. The rule sees a row for each.
"""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from equilearn._util.errors import InputError
from equilearn.engine.space import Space, boxes
from equilearn.rules.box.seeking.rule import Seeking

#: A cap or a tolerance that never binds, for the knobs that a mapping leaves out.
_NO_LIMIT = sys.float_info.max


class Knobs:
    """The checked bounds and scales of a seeker's knobs.

    Attributes:
        names: The names, or None if the knobs have none.
        is_scalar: Whether the action is a bare number.
        is_labelled: Whether it is that or a mapping, and not an array.
        labels: What to call each knob in a message or a plot.
        bounds: A row (low, high) for each knob.
        log: Whether each knob is searched on a logarithmic scale.
        integer: Whether each knob takes whole numbers only.
    """

    def __init__(self, bounds: Any, log: Any, integer: Any) -> None:
        self.names = tuple(bounds) if isinstance(bounds, Mapping) else None
        self.is_scalar = self.names is None and np.ndim(bounds) == 1
        self.is_labelled = self.is_scalar or self.names is not None
        self.bounds = _checked_bounds(bounds)
        numbered = [f"action[{row}]" for row in range(len(self.bounds))]
        self.labels = self.names or (("action",) if self.is_scalar else tuple(numbered))
        self.log, self.integer = self._flags("log", log), self._flags("integer", integer)
        for label, (low, _), is_log in zip(self.labels, self.bounds, self.log, strict=True):
            if is_log and low <= 0:
                raise InputError(f"log needs bounds above 0, and {label} starts at {low:g}.")

    def _flags(self, option: str, given: Any) -> list[bool]:
        items = given if isinstance(given, tuple) else (given,)
        if all(isinstance(item, str) for item in items):
            given = dict.fromkeys(items, True)
        elif any(isinstance(item, str) for item in items):
            raise InputError(f"{option} mixes names with flags. Give one kind.")
        return self._each(option, given, [False] * len(self.bounds))

    def _each(self, option: str, given: Any, defaults: Sequence[Any]) -> list[Any]:
        """A value for each knob, from one for all, a list, or a mapping that may leave some out."""
        if isinstance(given, Mapping):
            self._check_names(option, given)
            return [given.get(*pair) for pair in zip(self.labels, defaults, strict=True)]
        if np.size(given) not in (1, len(defaults)):
            raise InputError(
                f"{option} must be one value, or one for each coordinate, which makes "
                f"{len(defaults)}. It has {np.size(given)}."
            )
        return np.broadcast_to(np.ravel(given), len(defaults)).tolist()

    def _check_names(self, option: str, names: Collection[str]) -> None:
        if unknown := sorted(set(names) - set(self.names or ())):
            known = f"are {', '.join(self.names)}" if self.names else "have no names"
            raise InputError(f"{option} names the knob {unknown[0]!r}, but the knobs {known}.")

    def limits(self, option: str, given: Any) -> Any:
        """A cap or a tolerance, in a form that the rule takes."""
        if not isinstance(given, Mapping) and (self.names is None or given is None):
            return given
        values = self._each(option, given, [_NO_LIMIT] * len(self.bounds))
        return values if min(values) < _NO_LIMIT else None

    def frequencies(self, given: Any) -> Any:
        """The frequencies, in a form that the rule takes."""
        if not isinstance(given, Mapping):
            return given
        values = self._each("frequencies", given, [None] * len(self.bounds))
        if None in values:
            raise InputError(f"frequencies lacks {self.labels[values.index(None)]}. Give them all.")
        return values

    def space(self, start: Any) -> Space:
        """The space of one player. A knob without a start begins in the middle of its scale."""
        starts = middles = list(map(_middle, self.bounds.tolist(), self.log, self.integer))
        if start is not None:
            starts = self._each("start", start, middles)
        for label, value, middle, (low, high), whole in zip(
            self.labels, starts, middles, self.bounds, self.integer, strict=True
        ):
            said = f"The start of {label}, {value},"
            if not low <= value <= high:
                raise InputError(f"{said} lies outside the bounds {low:.15g} to {high:.15g}.")
            if whole and value % 1 and value != middle:
                raise InputError(f"{said} is not a whole number, and the knob is an integer.")
        return boxes([len(starts)], self.bounds, np.array(starts, float))

    def settings(self, start: np.ndarray, rule: Seeking) -> dict[str, Any]:
        """The arguments that make these knobs and this rule again, as JSON values."""
        own = {"bounds": self.bounds, "start": start, "log": self.log, "integer": self.integer}
        found = {name: np.array(value).tolist() for name, value in asdict(rule).items()}
        for option in ("max_probe", "max_change", "tolerance"):
            if self.names is not None and found[option] is not None:
                pairs = self.in_form(found[option]).items()
                found[option] = {name: value for name, value in pairs if value != _NO_LIMIT}
        return found | {name: self.in_form(np.array(each).tolist()) for name, each in own.items()}

    def in_form(self, values: Any) -> Any:
        """Values for each knob in the form of the bounds: a bare one, a mapping or a list."""
        if self.names is not None:
            return dict(zip(self.names, values, strict=True))
        return values[0] if self.is_scalar else values

    def plain(self, values: Any) -> list[Any]:
        """Settings as Python numbers, which are ints for the integer knobs."""
        pairs = zip(values.tolist(), self.integer, strict=True)
        return [round(value) if whole else value for value, whole in pairs]

    def action(self, values: Any) -> Any:
        """Settings as a user gets them: a number, a mapping by name, or an array."""
        if not self.is_labelled:
            return np.array(values)
        return self.in_form(self.plain(values))

    def in_words(self, values: Sequence[Any], most: int = 6) -> str:
        """A value for each of the first `most` knobs, with their names if they have any."""
        words = list(map(str, values[:most]))
        if self.names is not None:
            words = [f"{name} = {word}" for name, word in zip(self.names, words, strict=False)]
        rest = len(values) - most
        return ", ".join(words) + (f" and {rest:,} more" if rest > 0 else "")


def _checked_bounds(bounds: Any) -> np.ndarray:
    if isinstance(bounds, Mapping):
        if not bounds or not all(name.strip() for name in bounds):
            raise InputError("bounds must name at least one knob, and no name may be blank.")
        for name, pair in bounds.items():
            if np.shape(pair) != (2,):
                raise InputError(f"bounds[{name!r}] must be a pair (low, high), not {pair}.")
        return np.vstack([_pairs(f"bounds[{name!r}]", pair) for name, pair in bounds.items()])
    return _pairs("bounds", bounds)


def _pairs(name: str, given: Any) -> np.ndarray:
    pairs = np.array(given, float)
    is_shaped = pairs.ndim in (1, 2) and pairs.shape[-1] == 2 and pairs.size
    if not (is_shaped and np.isfinite(pairs).all()):
        raise InputError(f"{name} must be a finite (low, high) or a list of them, not {given}.")
    if (pairs[..., 0] > pairs[..., 1]).any():
        raise InputError(f"{name} must have the low before the high, not {given}.")
    return pairs.reshape(-1, 2)


def _middle(bounds: list[float], log: bool, integer: bool) -> float:
    low, high = bounds
    middle = math.sqrt(low) * math.sqrt(high) if log else low / 2 + high / 2
    if integer:
        middle = min(max(math.floor(middle + 0.5), math.ceil(low)), math.floor(high))
    return min(max(middle, low), high)
