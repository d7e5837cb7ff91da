"""Reads the flags that describe knobs, and makes a seeker from them or resumes a saved one."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from equilearn._util.errors import InputError
from equilearn.live.seeker import Seeker

#: A knob's name, which must be fit to stand between braces in a command.
NAME = r"[^\W\d][\w.-]*"
_SCALES = "log", "integer"
_KNOB_FORM = "NAME=LOW:HIGH[:log][:integer], such as threads=1:64:integer"


def named_knobs(texts: Sequence[str], log: bool, integer: bool) -> dict[str, Any]:
    """The settings that the values of --knob stand for. `log` and `integer` apply to them all."""
    found: dict[str, Any] = {"bounds": {}, "log": {}, "integer": {}}
    for text in texts:
        name, _, rest = (part.strip() for part in text.partition("="))
        parts = [part.strip().lower() for part in rest.split(":")]
        if not re.fullmatch(NAME, name) or len(parts) < 2 or set(parts[2:]) - set(_SCALES):
            raise InputError(f"Write --knob as {_KNOB_FORM}, not {text!r}.")
        if name in found["bounds"]:
            raise InputError(f"--knob gives {name} twice. Keep one.")
        found["bounds"][name] = [_number(f"--knob {name}", end) for end in parts[:2]]
        found["log"][name] = log or "log" in parts
        found["integer"][name] = integer or "integer" in parts
    return found


def by_knob(option: str, texts: Sequence[str] | None) -> float | dict[str, float] | None:
    """The value of a flag that is given once as a number, or repeated as NAME=NUMBER."""
    values: dict[str, float] = {}
    for text in texts or ():
        name, _, digits = (part.strip() for part in text.rpartition("="))
        if name in values and values[name] != _number(_flag(option), digits):
            raise InputError(f"{_flag(option)} gives {name or 'a number'} twice. Keep one.")
        values[name] = _number(_flag(option), digits)
    if "" in values and len(values) > 1:
        raise InputError(f"Give {_flag(option)} once for all knobs, or as NAME=NUMBER each time.")
    return values.get("", values or None)


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} needs a number, not {text!r}.") from None


def resume(path: Path, settings: dict[str, Any]) -> Seeker:
    """Load the seeker in `path`, or make a new one if there is no such file.

    A setting of None counts as not given. One that contradicts the saved seeker is refused.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    if not path.exists():
        if "bounds" not in given:
            raise InputError(
                f"{path} does not exist yet. To start it, give --bounds LOW HIGH, "
                "or --knob NAME=LOW:HIGH for each knob."
            )
        return Seeker(**given)
    seeker = Seeker.load(path)
    saved = seeker.settings
    for name, value in given.items():
        if value == saved[name]:
            continue
        # One setting has several forms, such as a number for all knobs or that number by name.
        if name == "bounds" or Seeker(**saved | {name: value}).settings[name] != saved[name]:
            is_of_knob = isinstance(value, dict) and name in ("bounds", *_SCALES)
            was, asked = (json.dumps(each, ensure_ascii=False) for each in (saved[name], value))
            raise InputError(
                f"{path} was started with {name} = {was}, not {asked}. Leave "
                f"{_flag('knob' if is_of_knob else name)} out, or name a new --state to start "
                "afresh."
            )
    return seeker
