"""The error that bad input raises, and the checks that most often raise it."""

import math
from numbers import Integral, Real


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and the cure."""


class FellShortError(InputError):
    """A solve that other work depends on missed its gap, or an answer failed its check."""


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    """Refuse anything but a whole number in the given range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if most is not None and int(value) > most:
        raise InputError(f"{name} must be at most {most:,}, not {int(value):,}.")


def check_number(
    name: str,
    value: object,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    most: float = math.inf,
) -> None:
    """Refuse anything but a finite number in the given range."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    if float(value) <= above:
        raise InputError(f"{name} must be above {above:g}, not {value}.")
    if float(value) < least:
        raise InputError(f"{name} must be at least {least:g}, not {value}.")
    if float(value) > most:
        raise InputError(f"{name} must be at most {most:g}, not {value}.")
