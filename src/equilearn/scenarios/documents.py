"""A scenario's keys as plain dicts and lists: reading them from TOML, and changing one of them."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from equilearn._util.errors import InputError

#: Limits that no scenario comes near, so that a wrong file cannot exhaust memory or the stack.
MOST_BYTES = 20_000_000
MOST_DEPTH = 16
#: The top-level keys that hold a list of tables.
_TABLE_LISTS = "players", "events", "changes"


def read_toml(path: Path) -> dict[str, Any]:
    """The keys of a file. A syntax error is refused with a guess at its cure."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the scenario as UTF-8.") from error
    if len(text) > MOST_BYTES:
        raise InputError(
            f"{path} is over {MOST_BYTES:,} bytes. Put large tables in their own files."
        )
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        at = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        cure = "Write each entry as key = value, with text in quotes and # before a title."
        if re.search(r"\d,\d|;", line):
            cure = "Write decimals with a point, and separate the items of a list with commas."
        raise InputError(f"{path} is not valid TOML: {error}. {cure}") from error


def normalized(value: Any, depth: int = 0) -> Any:
    """A deep copy in TOML's own types, with keys in lower case and without those set to None."""
    if depth > MOST_DEPTH:
        raise InputError(f"tables and lists may be nested at most {MOST_DEPTH} deep.")
    if isinstance(value, Mapping):
        table = {}
        for key, item in value.items():
            if (lower := str(key).strip().lower()) in table:
                raise InputError(f"the key {lower!r} is given twice. Keep one.")
            if item is not None:
                table[lower] = normalized(item, depth + 1)
        return table
    if isinstance(value, list | tuple):
        return [normalized(item, depth + 1) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def assign(keys: dict[str, Any], dotted_key: str, value: Any) -> None:
    """Set a key such as `players.0.step` in place, making the tables that lead to it."""
    parts = dotted_key.split(".")
    if len(parts) > MOST_DEPTH:
        raise InputError(f"Cannot set {dotted_key}: a key has at most {MOST_DEPTH} parts.")
    if len(parts) > 1 and (top := parts[0].lower()) in _TABLE_LISTS and not _is_filled(keys, top):
        keys[top] = [{}]
    _assign(keys, parts, value, dotted_key)


def _is_filled(table: dict[str, Any], key: str) -> bool:
    """Whether the key holds a table or a list with something in it."""
    return isinstance(table.get(key), dict | list) and bool(table[key])


def _assign(holder: dict | list, parts: list[str], value: Any, dotted_key: str) -> None:
    part, *rest = parts
    place: Any = part.lower()
    if isinstance(holder, list):
        place = _position(holder, part, dotted_key)
        if place is None:
            for table in holder:
                _assign(table, parts, value, dotted_key)
            return
    elif rest and not _is_filled(holder, place):
        holder[place] = {}
    if not rest:
        holder[place] = value
    elif isinstance(holder[place], dict | list):
        _assign(holder[place], rest, value, dotted_key)
    else:
        raise InputError(f"Cannot set {dotted_key}: {part} is a single value.")


def _position(items: list, part: str, dotted_key: str) -> int | None:
    """The item that `part` names or numbers, or None if it is a key of every table in the list."""
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    if part in names:
        return names.index(part)
    if part.isdecimal() and int(part) < len(items):
        return int(part)
    if not part.isdecimal() and all(isinstance(item, dict) for item in items):
        return None
    raise InputError(f"Cannot set {dotted_key}: count from 0 to {len(items) - 1}, not {part!r}.")
