"""Splits delimited text into rows of cells, and keeps each row's line number for messages."""

import csv
import io
import re
from collections.abc import Iterator

import numpy as np

from equilearn._util.errors import InputError

#: Each cell becomes a Python string, so this many already take a few gigabytes.
MAX_CELLS = 50_000_000
#: The header, or the last row, is looked for within this many characters of the start or the end.
SEARCHED_CHARACTERS = 2**20
# The csv module's own limit is too low for a cell that holds a geometry.
_MAX_CELL_LENGTH = 2**24


def check_cells(table: object, count: int) -> None:
    """Refuse a table with more cells than the limit."""
    if count > MAX_CELLS:
        raise InputError(f"{table} has more than the limit of {MAX_CELLS:,} cells.")


def last_separator(text: str) -> str:
    """Return the separator of the last row of data.

    A comma counts only if there is no other separator, since it may be a decimal mark.
    """
    lines = text[-SEARCHED_CHARACTERS:].split("\n")
    rows = (row for row in reversed(lines) if row.strip()[:1] not in "#")
    last = re.sub(r'"[^"]*"', "", next(rows, ""))
    return next((mark for mark in "\t;|," if mark in last), " ")


def split_rows(name: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row that is neither empty nor a # comment."""
    check_cells(name, text.count(separator) + text.count("\n"))
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_LENGTH))
    lines = io.StringIO(text) if separator != " " else map(str.strip, io.StringIO(text))
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            if reader.line_num > line and row[-1].endswith("\n"):
                raise csv.Error("a quotation mark is never closed")
            if row and (row[0].strip()[:1] not in "#" or _has_content(row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}.") from None


def fill_grid(
    name: str, rows: Iterator[tuple[int, list[str]]], width: int, ended: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows as an array of `width` columns, and their line numbers.

    Short rows are padded. `ended` says whether the text ends with a line end. If it does not, and
    only the last row is short, the file is refused as cut off.
    """
    flat: list[str] = []
    lines: list[int] = []
    short = []
    for line, row in rows:
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{name}, line {line} has {len(row)} cells, and should have {width}. "
                    "Put quotation marks around a cell that holds the separator."
                )
            if len(row) < width:
                short.append(line)
            check_cells(name, len(flat))
            row = (row + [""] * width)[:width]
        flat += row
        lines.append(line)
    if not lines:
        raise InputError(f"{name} has no rows below its header.")
    if not ended and short == lines[-1:]:
        raise InputError(f"{name}, line {lines[-1]} ends early. Is the file cut off?")
    return np.array(flat, object).reshape(-1, width), np.array(lines)


def _has_content(row: list[str]) -> bool:
    return any(cell.strip() for cell in row[1:])
