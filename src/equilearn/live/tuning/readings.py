"""Reads a payoff from a line of text, which a command printed or standard input gave."""

import json
import math
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from equilearn._util.errors import InputError


class Reading(NamedTuple):
    """What a round gave."""

    payoff: float | None  # None if the reading failed
    feasible: bool = True
    fault: str = ""  # why the reading is of no use, as a clause, or empty if it is good


def failure(fault: str) -> Reading:
    """A reading that failed for this reason."""
    return Reading(None, fault=fault)


def parse_reading(line: str) -> Reading | None:
    """Read a number, null, or JSON with `payoff` and `feasible`. Anything else gives None."""
    try:
        value = float(line)
    except ValueError:
        try:
            value = json.loads(line, parse_int=float)
        except (ValueError, RecursionError):
            return None
    fields = value if isinstance(value, dict) else {"payoff": value}
    fields = {key.lower(): item for key, item in fields.items()}
    # A misspelt key would make a broken constraint pass for a good reading.
    if "feasible" not in fields and get_close_matches("feasible", fields, cutoff=0.75):
        return None
    feasible = fields.get("feasible", True)
    payoff = fields.get("payoff", "" if feasible else None)
    if feasible not in (True, False) or not isinstance(payoff, float | None):
        return None
    finite = payoff if payoff is not None and math.isfinite(payoff) else None
    if not feasible:
        return Reading(finite, False, "the action broke a constraint")
    if finite is None:
        return failure(f"the payoff was {json.dumps(payoff)}")
    return Reading(finite)


def replies(lines: Iterable[bytes]) -> Iterator[Reading]:
    """Yield the reading on each line of standard input that is not blank."""
    for number, raw in enumerate(lines, 1):
        if line := raw.decode("utf-8-sig", errors="replace").strip():
            if (reading := parse_reading(line)) is None:
                raise InputError(
                    f"Line {number} of standard input is {line!r:.60}. "
                    'Send {"payoff": 1.5} or a bare number, with null for a failed reading, '
                    'or {"payoff": 1.5, "feasible": false} for a broken constraint.'
                )
            yield reading
