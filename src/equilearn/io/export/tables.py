"""Writes CSV files that are safe to open in a spreadsheet, and TNTP flow files."""

import csv
import io
from collections.abc import Iterable

import pandas as pd

from equilearn._util.files import PathLike, replacing

# The start of a cell that a spreadsheet would take as a formula. A plain signed number is exempt.
_FORMULA = r"^(?=\s*[=+\-@]|[\t\r])(?![+-]\d+(?:\.\d+)?\Z)"


def _without_formulas(cells: pd.Series) -> pd.Series:
    return cells.astype(str).str.replace(_FORMULA, "'", regex=True)


def _line(cells: Iterable[object], separator: str) -> str:
    """Return a row as one line, with quotes only where they are needed."""
    # The writer quotes a cell for a carriage return only if its own line end has one.
    csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\r\n").writerow(cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def write_csv(table: pd.DataFrame, path: PathLike, decimal: str = ".") -> None:
    """Write numbers in full precision. Text that starts like a formula gets a leading `'`.

    With a `decimal` comma, semicolons separate the columns.
    """
    separator = ";" if decimal == "," else ","
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: _without_formulas(cells) for name, cells in texts.items()})
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.write(_line(_without_formulas(table.columns.to_series()), separator))
        marks = {"sep": separator, "decimal": decimal, "lineterminator": "\n"}
        safe.to_csv(file, header=False, index=False, quoting=csv.QUOTE_NONNUMERIC, **marks)


def write_tntp_flows(links: pd.DataFrame, path: PathLike) -> None:
    """Write a link table as the columns From, To, Volume and Cost, in its own order of rows."""
    rows = links[["from", "to", "flow", "cost"]].itertuples(index=False)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(_line(row, "\t") for row in [("From", "To", "Volume", "Cost"), *rows])
