"""Reads a sheet of an Excel workbook as delimited text, with a line for each of its rows."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from equilearn._util.errors import InputError
from equilearn._util.extras import needing
from equilearn.io.tables.cells import decimal_mark
from equilearn.io.tables.formats import refuse_known_binary
from equilearn.io.tables.rows import check_cells
from equilearn.io.tables.text_files import File, check_unpacked_size, read_bytes, reading

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
# Programs that write formulas without working them out ask Excel to do so on opening.
_NOT_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def sheet_names(file: File) -> list[str]:
    """List the sheets that are neither hidden nor empty."""
    with _opened(file, _content(file)) as book:
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return [sheet.title for sheet in shown if any(map(any, _rows(file, sheet)))]


def sheet_text(file: File, decimal: str | None) -> str:
    """Return the sheet `file.layer` as comma-separated text. A formula gives its saved value.

    Numbers get the `decimal` mark, or else that of the numbers that the sheet stores as text, so
    that both are read rightly.
    """
    content = _content(file)
    with _opened(file, content) as book:
        rows = list(_rows(file, book[file.layer]))
        _check_formulas(file, content, rows)
    width = max(map(len, rows))
    check_cells(file, width * len(rows))
    with_commas = (cell for row in rows for cell in row if isinstance(cell, str) and "," in cell)
    mark = decimal or decimal_mark("\n".join(with_commas), ",") or "."
    writer = csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(
        [*(_spelled(cell, mark) for cell in row), *[""] * (width - len(row))] for row in rows
    )
    return text.getvalue()


def _spelled(cell: object, mark: str) -> object:
    if isinstance(cell, float):
        return repr(cell).replace(".", mark)
    return "" if cell is None else " ".join(cell.splitlines()) if isinstance(cell, str) else cell


def _content(file: File) -> bytes:
    content = read_bytes(file)
    if not content.startswith(b"PK"):
        refuse_known_binary(file, content)
    with reading(file), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked_size(file, sum(part.file_size for part in archive.infolist()), len(content))
    return content


@contextmanager
def _opened(file: File, content: bytes, formulas: bool = False) -> Iterator[Any]:
    with needing("gis", f"Reading {file}"):
        from openpyxl import load_workbook

    # XML parsers raise SyntaxError, and openpyxl the others, for a damaged workbook.
    with reading(file, LookupError, SyntaxError, TypeError), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles and other things not read
        options = {"read_only": True, "data_only": not formulas, "keep_links": False}
        with closing(load_workbook(io.BytesIO(content), **options)) as book:
            yield book


def _rows(file: File, sheet: Any) -> Iterator[list[Any]]:
    """Yield each row's values, without the empty cells at its end."""
    sheet.reset_dimensions()  # the size that a file states is often wrong
    count = 0
    for cells in sheet.iter_rows(values_only=True):
        check_cells(file, count := count + max(len(cells), 1))
        row = list(cells)
        while row and row[-1] is None:
            row.pop()
        yield row


def _check_formulas(file: File, content: bytes, rows: list[list[Any]]) -> None:
    """Refuse formulas that were never worked out, since they would be read as blank or as 0."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = [name for name in archive.namelist() if name.endswith(".xml")]
        suspect = any(_NOT_CALCULATED.search(archive.read(n)) for n in parts if "workbook" in n)
        if not suspect or not any(_FORMULA.search(archive.read(n)) for n in parts if "sheet" in n):
            return
    with _opened(file, content, formulas=True) as book:
        for line, (written, values) in enumerate(
            zip(_rows(file, book[file.layer]), rows, strict=True), 1
        ):
            if written != values:
                raise InputError(
                    f"{file}, row {line} has a formula that has not been worked out. Open the "
                    "workbook in a spreadsheet program, and save it again."
                )
