"""Reads a square table of numbers, and works out whether it has row and column labels."""

import re
from itertools import dropwhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.tables import cells
from equilearn.io.tables.frames import Layer, frame_cells
from equilearn.io.tables.layers import open_table
from equilearn.io.tables.rows import fill_grid, last_separator, split_rows
from equilearn.io.tables.sheet import Sheet, decimal_of
from equilearn.io.tables.text_files import File
from equilearn.roads.model.ids import positions

_NUMERIC = re.compile(r"[-+−]?(?:[.,]?\d[\d.,]*(?:e[-+]?\d+)?|inf)", re.IGNORECASE)
_POSITIVE_WHOLE = re.compile(r"0*[1-9]\d*(\.0*)?\s*")


class Matrix(NamedTuple):
    """A square of numbers, with its labels as ids, or None where it has no labels.

    If `rows` and `columns` hold the same ids, the columns come in the order of the rows. `corner`
    is the text between the two sets of labels.
    """

    values: Floats
    rows: np.ndarray | None
    columns: np.ndarray | None
    corner: str = ""


def read_matrix(
    source: PathLike | File | pd.DataFrame,
    *,
    default: float | None = None,
    least: float = -np.inf,
    finite: bool = True,
    decimal: str | None = None,
    or_list: bool = False,
) -> Matrix:
    """Read a square table of numbers, with `default` in place of blank cells.

    Labels may stand above, to the left, or both, around a corner that is blank or text. With
    `or_list`, a table is refused if it could also be rows of id, id and value without a header.
    A last row or column of totals is left out.
    """
    name, table = open_table(source, decimal)
    if isinstance(table, Layer):
        source = table.frame
        below = source.index[-1:].tolist() + source.iloc[-1:, :1].to_numpy().ravel().tolist()
        height, width = _without_totals(source.shape, below, source.columns[-1:].tolist())
        source = source.iloc[:height, :width]
        if source.shape[1] == len(source) + 1:  # read without index_col
            source = source.set_axis(source.iloc[:, 0]).iloc[:, 1:]
        row_word, lines = table.row_word, source.index.to_numpy()
        mark: str | None = decimal or "."
        body = source.to_numpy()
        body = body if body.dtype.kind in "iuf" else frame_cells(pd.Series(body.ravel()))
        body = body.reshape(source.shape)
        top, left = _frame_labels(source)
        header_line, corner = "of labels", str(source.index.name or "")
    else:
        row_word = "line"
        grid, lines, separator = _grid(name, table)
        if or_list and grid.shape[1] == 3 and all(map(_POSITIVE_WHOLE.fullmatch, grid[:, :2].flat)):
            raise InputError(f"{name} has three columns and no header. Add a header or labels.")
        above, beside = _labelled(name, grid, lines)
        corner = grid[0, 0].strip() if above and beside else ""
        top, left = grid[0, beside:] if above else None, grid[above:, 0] if beside else None
        body, header_line, lines = grid[above:, beside:], lines[0], lines[above:]
        mark = decimal_of(body, separator, decimal)
    if body.shape[0] != body.shape[1] or not body.size:
        raise InputError(
            f"{name} has {counted(body.shape[0], 'row')} of {counted(body.shape[1], 'value')}, so "
            "it is not a square matrix. Is it cut off?"
        )

    def column(label: str, values: np.ndarray, at: np.ndarray) -> Sheet:
        return Sheet(name, {label: values}, {}, at, mark, row_word)

    flat = column("value", body.ravel(), np.repeat(lines, len(body)))
    values = flat.numbers("value", default, least=least, finite=finite).reshape(body.shape)
    rows = None if left is None else column("label", left, lines).keys("label")
    columns = (
        None if top is None else column("label", top, np.full(len(top), header_line)).keys("label")
    )
    if rows is None or columns is None:
        labels = columns if rows is None else rows
        return Matrix(values, labels, labels)
    order = positions(columns, rows)
    if (order < 0).any():
        return Matrix(values, rows, columns, corner)
    return Matrix(values[:, order], rows, rows, corner)


def _frame_labels(frame: pd.DataFrame) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Return the labels above and to the left.

    The default index 0, 1, ... counts as labels only if the other axis has them in another form.
    """
    axes = frame.columns, frame.index
    is_default = [axis.equals(pd.RangeIndex(len(axis))) for axis in axes]
    shared = not all(is_default) and set(map(str, axes[0])) == set(map(str, axes[1]))
    top, left = (
        None if default and not shared else frame_cells(axis)
        for axis, default in zip(axes, is_default, strict=True)
    )
    return top, left


def _could_label(edge: list[str]) -> bool:
    """Whether a row's cells are distinct, and are all text or whole numbers."""
    whole = (_is_text(cell) or re.fullmatch(r"\d+([.,]0+)?|[\d.]+[eE]\+\d+", cell) for cell in edge)
    return all(whole) and 0 < len(set(edge)) == len(edge)


def _is_text(cell: str) -> bool:
    cell = cell.strip()
    return cell.lower() not in cells.BLANKS and not _NUMERIC.fullmatch(cell)


def _grid(name: str, text: str) -> tuple[np.ndarray, np.ndarray, str]:
    """Return the cells below any title, without empty margins, their lines and the separator."""
    separator = last_separator(text)

    def is_title(entry: tuple[int, list[str]]) -> bool:
        filled = [cell for cell in entry[1] if cell.strip()]
        narrow = len(filled) == 1 or len(entry[1]) < len(all_rows[-1][1]) - 1
        return narrow and _is_text(filled[0])

    all_rows = list(split_rows(name, text, separator))
    rows = list(dropwhile(is_title, all_rows))
    if not rows:
        raise InputError(f"{name} holds no numbers.")
    width = max(len(row) for _, row in rows[:2] + rows[-1:])
    if len(rows) == width > 1 and len(rows[0][1]) == width - 1 and len(rows[1][1]) == width:
        rows[0][1].insert(0, "")  # R's write.table leaves the corner cell out
    grid, lines = fill_grid(name, iter(rows), width, ended=text.endswith("\n"))
    filled = np.flatnonzero((grid != "").any(axis=0))
    end = max(filled[-1] + 1, len(grid))
    grid = grid[:, min(filled[0], end - len(grid)) : end]
    if short := next((line for line, row in rows if len(row) < grid.shape[1]), None):
        raise InputError(f"{name}, line {short} has fewer than {grid.shape[1]} cells. Fill it up.")
    height, width = _without_totals(grid.shape, [grid[-1, 0]], [grid[0, -1]])
    return grid[:height, :width], lines[:height], separator


def _without_totals(
    shape: tuple[int, ...], last_row: list[object], last_column: list[object]
) -> tuple[int, int]:
    """Return the rows and columns that are left without totals, from the last ones' labels."""
    ends = [[str(label) for label in labels] for labels in (last_row, last_column)]
    pivot = all("All" in labels for labels in ends)  # as pandas calls its margins
    row, column = (pivot or any(map(cells.TOTAL.fullmatch, labels)) for labels in ends)
    return max(shape[0] - row, min(shape[0], 1)), max(shape[1] - column, min(shape[1], 1))


def _labelled(name: str, grid: np.ndarray, lines: np.ndarray) -> tuple[int, int]:
    """Return the number of rows of labels, and that of columns of labels: each is 0 or 1."""
    corner, *top = (cell.strip() for cell in grid[0])
    left = [cell.strip() for cell in grid[1:, 0]]
    if len(grid) == grid.shape[1] + 1 and _could_label([corner, *top]):
        return 1, 0
    if len(grid) == grid.shape[1] - 1 and all(map(_is_text, grid[:, 0])):
        return 0, 1
    if not _NUMERIC.fullmatch(corner):
        # An unlabelled matrix can have such a corner too, if its diagonal is blank or a cell bad.
        same, ids = sorted(top) == sorted(left), _could_label(top)
        uniform_diagonal = len({cell.strip() for cell in grid.diagonal()}) == 1
        labelled = any(map(_is_text, top)) or (
            (same and ids) if uniform_diagonal else (same or ids)
        )
        return (1, 1) if labelled else (0, 0)
    counting = [str(label) for label in range(1, len(top) + 1)]
    if len(top) > 1 and top == left == counting:
        raise InputError(
            f"{name}, line {lines[0]} may hold labels or values. If labels, clear the corner "
            "cell. If values, add labels above and to the left."
        )
    return 0, 0
