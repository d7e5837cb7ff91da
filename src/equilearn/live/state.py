"""The file of a saved `Seeker`: JSON with a format version, checked when it is read."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from equilearn._util.errors import InputError
from equilearn._util.files import PathLike, replacing
from equilearn.rules.box.seeking.probes import USUAL_DELAY

FORMAT_VERSION = 2
#: No more of a file is read. The largest seeker fits.
_MOST_BYTES = 256 * 2**20
_CURE = "Restore it, or remove it to start afresh."

Numbers = float | list[float] | dict[str, float]
Flags = bool | list[bool] | dict[str, bool]
#: No run is longer, and a float holds any such count exactly.
Count = Annotated[int, Field(ge=0, le=2**53)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Settings(_Strict):
    """The arguments of `Seeker`."""

    bounds: list[float] | list[list[float]] | dict[str, list[float]]
    index: int | None
    start: Numbers
    seed: int
    states: int
    max_probe: Numbers | None
    max_change: Numbers | None
    track: bool | int
    frequencies: Numbers | None
    # Format 1 lacks these.
    log: Flags = False
    integer: Flags = False
    minimize: bool = False
    max_delay: int = USUAL_DELAY
    tolerance: Numbers | None = None


class _Saved(_Strict):
    """What every format has. `pending` says that an action awaits its payoff."""

    format: int = Field(ge=1)
    settings: Settings
    rounds: Count
    failed: Count
    pending: bool
    state: Count
    action: list[float]
    estimate: list[float]


class _Format1(_Saved):
    learners: list[dict[str, float]]


class _History(_Strict):
    origin: Count
    block: Count = Field(ge=1)
    rows: str


class _Format2(_Saved):
    infeasible: Count
    failed_in_a_row: Count
    memory: list[dict[str, Any]]
    # The order of the knobs, which a program that sorts the keys of the bounds would lose.
    names: list[str] | None = None
    history: _History | None = None


def write_state(path: PathLike, values: dict) -> None:
    """Write the file atomically."""
    text = json.dumps({"format": FORMAT_VERSION, **values}, allow_nan=False)
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        print(text, file=file, flush=True)
        # Devices lose power, and the rename must not reach the disk before the text does.
        os.fsync(file.fileno())


def read_state(path: PathLike) -> dict[str, Any]:
    """Read the file, and refuse one that is damaged or of a newer format."""
    try:
        with Path(path).open("rb") as file:
            values = json.loads(file.read(_MOST_BYTES))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise damaged(path, "it is not whole JSON") from error
    version = values.get("format") if isinstance(values, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this equilearn reads up to "
            f"{FORMAT_VERSION}. Upgrade equilearn."
        )
    try:
        return (_Format1 if version == 1 else _Format2).model_validate(values).model_dump()
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"])) or "the top level"
        raise damaged(path, f"at {key}, {fault['msg'].lower()}") from error


def check_counts(saved: dict[str, Any]) -> None:
    """Refuse counts of readings that contradict each other."""
    bad = saved["failed"] + saved.get("infeasible", 0)
    if not saved.get("failed_in_a_row", 0) <= bad <= saved["rounds"]:
        raise InputError("it counts more failures than readings")


def damaged(path: PathLike, reason: str) -> InputError:
    return InputError(f"{path} is not the state of a seeker: {reason.rstrip('.')}. {_CURE}")
