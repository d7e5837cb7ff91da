"""Reads named columns from delimited text, a workbook, Parquet, a GIS layer or a data frame.

The result is a `Sheet`. It converts a column when asked, and names the line of any bad cell:

    sheet = read_sheet(path, {"origin": ["from", "o"], "trips": ["volume"]}, {"share": []})
    origins, trips = sheet.ids("origin"), sheet.numbers("trips", least=0)
    shares = sheet.numbers("share", default=1.0)
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn._util.errors import InputError, at_key
from equilearn._util.files import PathLike
from equilearn._util.types import Floats
from equilearn.io.tables import cells
from equilearn.io.tables.frames import Layer, frame_cells, spelled
from equilearn.io.tables.header import (
    QUOTED_HEADING,
    Columns,
    find_header,
    match_columns,
    require_columns,
)
from equilearn.io.tables.layers import open_table
from equilearn.io.tables.rows import fill_grid, split_rows
from equilearn.io.tables.text_files import File
from equilearn.roads.model.ids import id_array

# How many characters of a cell, and how many items of a list, a message quotes.
_QUOTED_CELL, _LISTED_ROWS, _LISTED_UNUSED = 40, 5, 20


@dataclass(frozen=True, eq=False)
class Sheet:
    """The columns of a file of rows or of a data frame, with their cells not yet converted.

    A column that was asked for goes by the name that was asked for. Any other goes by its
    `heading_key`.

    Attributes:
        source: The name of what was read, for messages.
        columns: The cells of each column.
        headings: Each column's name as the file spells it.
        lines: Each row's line number in the file, or its label in a data frame.
        decimal: The decimal mark, or None if the numbers leave it open.
        row_word: What a message calls a row, such as "line".
        geometry: Each row's shapely geometry or None, if the table is a GIS layer.
        crs: The reference system that the layer states, as text that pyproj reads.
    """

    source: str
    columns: dict[str, np.ndarray]
    headings: dict[str, str]
    lines: np.ndarray
    decimal: str | None = "."
    row_word: str = "line"
    geometry: np.ndarray | None = None
    crs: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def place(self, row: int) -> str:
        """Say where a row stands, as the start of a message."""
        return f"{self.source}, {self.row_word} {self.lines[row]}"

    def where(self, rows: np.ndarray) -> "Sheet":
        """Return a sheet with only these rows."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        geometry = None if self.geometry is None else self.geometry[rows]
        return replace(self, columns=columns, lines=self.lines[rows], geometry=geometry)

    def refuse(self, wrong: np.ndarray, name: str, why: str) -> None:
        """Raise an `InputError` if `wrong` holds for any row.

        The message quotes the cell of the column `name`, and ends with `why`, as in
        "links.csv, line 7: the length '-1' must be at least 0."
        """
        rows = np.flatnonzero(wrong)
        if not len(rows):
            return
        rows = rows[~pd.Index(self.lines[rows]).duplicated()]  # as for both directions of a link
        cell = spelled(self.columns[name][rows[0]]).strip()[:_QUOTED_CELL] if name in self else ""
        subject = f"the {self.headings.get(name, name)} {cell!r}".removesuffix(" ''")
        lines = pd.unique(self.lines[rows])[1:]  # a two-way link's line gives two rows
        others = _listed(lines, _LISTED_ROWS)
        more = f" Also on {len(lines):,} more: {self.row_word} {others}." if others else ""
        raise InputError(f"{self.place(rows[0])}: {subject} {why}.{more}")

    def text(self, name: str) -> np.ndarray:
        """Return the cells without padding. An absent column is "" throughout."""
        return self._convert(name, lambda cell, _: cell.strip(), object)

    def blank(self, name: str) -> np.ndarray:
        """Return a mask of the cells that are empty, or say NA, null or the like."""
        if name in self:
            with suppress(TypeError, ValueError, OverflowError):  # unless all cells are numbers
                return np.isnan(self.columns[name].astype(float))
        return self._convert(name, lambda cell, _: cell.strip().lower() in cells.BLANKS, bool)

    def ids(self, name: str) -> np.ndarray:
        """Return exact ids: int64 if all are whole numbers, and else text. Refuse empty cells."""
        if name in self and self.columns[name].dtype.kind == "i":
            return self.columns[name].astype(np.int64)
        if name in self and self.columns[name].dtype == object:
            codes, distinct = pd.factorize(self.columns[name], use_na_sentinel=False)
            if (whole := cells.plain_ids(distinct)) is not None:
                return whole[codes]
        codes, values = self._distinct(name, cells.identifier)
        self.refuse(np.array([value == "" for value in values], bool)[codes], name, "is empty")
        dates = np.array([isinstance(v, str) and v.endswith(" 00:00:00") for v in values], bool)
        if dates.any() and not all(":" in str(value) for value in values):
            why = "is a date among other ids. If a spreadsheet made it one, enter the id as text"
            self.refuse(dates[codes], name, why)
        return id_array(values)[codes]

    def keys(self, name: str) -> np.ndarray:
        """Return ids, and refuse any that stands twice."""
        ids = self.ids(name)
        self.refuse(pd.Index(ids).duplicated(), name, "stands twice")
        return ids

    def unused(self, wanted: Columns) -> list[str]:
        """Return a note that lists the other columns, if any, so that a misspelt heading shows."""
        others = [
            heading[:QUOTED_HEADING]
            for name, heading in self.headings.items()
            if name not in wanted
        ]
        return [f"Columns not used: {_listed(others, _LISTED_UNUSED)}."] if others else []

    def numbers(
        self,
        name: str,
        default: ArrayLike | None = None,
        *,
        least: float = -np.inf,
        above: float | None = None,
        finite: bool = True,
    ) -> Floats:
        """Return a column as floats, and refuse any that is out of range.

        `default`, which may be NaN, fills blank cells or an absent column. Without it they are
        refused.
        """
        values = self._floats(name)
        blank = np.isnan(values)
        if default is None:
            self.refuse(blank, name, "is missing. Give a number")
        self.refuse(np.isinf(values) & finite, name, "must be finite")
        self.refuse(values < least, name, f"must be at least {least:g}")
        if above is not None:
            self.refuse(values <= above, name, f"must be above {above:g}")
        return values if default is None else np.where(blank, default, values)

    def _floats(self, name: str) -> Floats:
        if name in self and (self.decimal == "." or self.columns[name].dtype != object):
            try:
                return self.columns[name].astype(float)
            except (TypeError, ValueError, OverflowError):
                pass  # blanks, thousands marks or a fault: look at each distinct cell
        return self._convert(name, cells.number, float)

    def _convert(self, name: str, interpret: Callable[[str, Any], Any], dtype: type) -> np.ndarray:
        codes, values = self._distinct(name, interpret)
        return np.array(values, dtype)[codes]

    def _distinct(self, name: str, interpret: Callable[[str, Any], Any]) -> tuple[Any, list[Any]]:
        """Interpret each distinct cell once. Return each row's index among them, and the values."""
        if name not in self:
            return np.zeros(len(self), int), [interpret("", ".")]
        codes, distinct = pd.factorize(self.columns[name], use_na_sentinel=False)
        values = []
        for code, cell in enumerate(distinct.tolist()):
            try:
                if isinstance(cell, str):
                    values.append(interpret(cell, self.decimal))
                else:
                    values.append(interpret(spelled(cell), "."))
            except ValueError as error:
                self.refuse(codes == code, name, str(error))
        return codes, values


def read_sheet(
    source: PathLike | File | pd.DataFrame,
    required: Columns,
    optional: Columns | None = None,
    *,
    decimal: str | None = None,
) -> Sheet:
    """Read the rows below the first header that has all the `required` columns.

    Letter case, spaces, punctuation and a unit in brackets do not count in a heading. `decimal` is
    "." or ",", and is needed only where the numbers leave the decimal mark open.
    """
    wanted = {**required, **(optional or {})}
    name, text = open_table(source, decimal)
    if isinstance(text, Layer):
        return _from_layer(name, text, required, wanted, decimal)
    separator, skip, header = find_header(name, text, required)
    body = islice(split_rows(name, text, separator), skip + 1, None)
    grid, lines = fill_grid(name, body, len(header), ended=text.endswith("\n"))
    found = match_columns(name, header, wanted)
    mark = decimal_of(grid[:, [found[n] for n in wanted if n in found] or ...], separator, decimal)
    columns = {column: grid[:, at] for column, at in found.items()}
    return Sheet(name, columns, {n: header[at].strip() for n, at in found.items()}, lines, mark)


def decimal_of(grid: np.ndarray, separator: str, decimal: str | None) -> str | None:
    """Return the decimal mark that the user stated, or else the one that the cells show."""
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal must be "." or ",", not {decimal!r}.')
    return decimal or cells.decimal_mark("\n".join(grid.ravel().tolist()), separator)


def _listed(items: Sequence[object] | np.ndarray, most: int) -> str:
    return ", ".join(map(str, items[:most])) + ", ..." * (len(items) > most)


def _from_layer(
    name: str, layer: Layer, required: Columns, wanted: Columns, decimal: str | None
) -> Sheet:
    frame, labels = layer.frame, layer.frame.index.to_numpy()
    named = [level for level in frame.index.names if level and level not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    header = list(frame.columns)
    require_columns(name, header, required)
    if not len(frame):
        raise InputError(f"{name} has no rows.")
    found = match_columns(name, header, wanted)
    columns = {column: frame_cells(frame.iloc[:, at]) for column, at in found.items()}
    words = [columns[n] for n in wanted if n in columns and columns[n].dtype == object]
    mark = decimal_of(np.array(words, object), ",", decimal)
    headings = {column: str(header[at]) for column, at in found.items()}
    return Sheet(name, columns, headings, labels, mark, layer.row_word, layer.geometry, layer.crs)


def naming(argument: str, source: object) -> AbstractContextManager[None]:
    """Return a context in which errors about data in memory name the argument that holds it.

    Errors about a file name its path already.
    """
    return (
        at_key(argument)
        if isinstance(source, pd.DataFrame | np.ndarray | Mapping)
        else nullcontext()
    )
