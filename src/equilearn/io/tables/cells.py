"""Interprets the text of a cell as a number or as an id, whichever decimal mark it uses."""

import re
from decimal import Decimal

import numpy as np

MAX_ID_LENGTH = 200
#: The ways in which spreadsheets and databases write a missing value, in lower case.
BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "(null)", "none", "<na>"})
#: The label of a row or a column of totals.
TOTAL = re.compile(r"\s*((grand |sub)?totals?|sum)\s*:?\s*", re.IGNORECASE)
# A whole number of up to this many digits always fits in an int64.
_SAFE_DIGITS = 18
_MAX_INT64 = 2**63 - 1
# Spreadsheets round whole numbers from 12 digits on, and floats do from 16.
_SPREADSHEET_DIGITS, _FLOAT_DIGITS = 11, 15
# Besides a point or a comma, these can separate thousands.
_GROUPING = " \u00a0\u202f'’"
_WHOLE = re.compile(r"(0|-?[1-9][0-9]*)(?:\.0*)?")
_PLAIN_IDS = re.compile(rf"(?:(?:0|[1-9][0-9]{{0,{_SAFE_DIGITS - 1}}}+)(?:,(?!\Z)|\Z))++")
_SCIENTIFIC = re.compile(r"[1-9](?:\.([0-9]+))?[eE]\+([0-9]{1,2})")
# A number such as 1.234, whose mark may be a decimal mark or a thousands mark.
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
# By decimal mark: a number whose thousands are separated, such as 1,234.5.
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
# By decimal mark: a line that is a number with this mark, and not with the other.
_PROVES_MARK = {
    mark: re.compile(
        rf"^ *+(?![-+]?[1-9]\d{{0,2}}[.,]\d{{3}} *$)[-+−]?(?:[\d{other}{_GROUPING}]*+[{mark}]\d++"
        rf"(?:[eE][-+]?\d+)?|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}}) *$",
        re.MULTILINE,
    )
    for mark, other in (".,", ",.")
}


def decimal_mark(cells: str, separator: str) -> str | None:
    """Return the decimal mark of these cells, one on each line, or None if they leave it open."""
    if separator != ";" and "," not in cells:
        return "."
    proven = [mark for mark, proof in _PROVES_MARK.items() if proof.search(cells)]
    if len(proven) == 1:
        return proven[0]
    return "." if separator == "," and not _AMBIGUOUS.search(cells.replace(".", "")) else None


def _python_spelling(cell: str, mark: str | None) -> str:
    """Respell a number for `float`. A ValueError says why it has no single reading."""
    cell = cell.replace("−", "-")
    if mark is None:
        if _AMBIGUOUS.fullmatch(cell):
            raise ValueError(
                'may have a decimal mark or a thousands mark. Set decimal to "." or "," '
                "(--decimal on the command line)"
            )
        mark = "," if cell.rfind(",") > cell.rfind(".") else "."
    if _GROUPED[mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{mark}]", "", cell)
    elif mark == "," and "." in cell:
        raise ValueError("has a point, in a table with decimal commas. Use one mark throughout")
    return cell.replace(mark, ".")


def number(cell: str, mark: str | None) -> float:
    """Return the value of a cell, or NaN if it is blank. A ValueError says what is wrong."""
    cell = cell.strip()
    if cell.lower() in BLANKS:
        return float("nan")
    spelled = _python_spelling(cell, mark)
    try:
        return float(spelled)
    except ValueError:
        raise ValueError("is not a number") from None


def plain_ids(column: np.ndarray) -> np.ndarray | None:
    """Return texts as whole numbers if all are bare digits, as is usual, or else None."""
    try:
        text = ",".join(column.tolist())
    except TypeError:
        return None
    plain = _PLAIN_IDS.fullmatch(text) and text.count(",") == len(column) - 1
    return np.fromstring(text, np.int64, sep=",") if plain else None


def identifier(cell: str, mark: str | None) -> int | str:
    """Return an id without rounding it. A ValueError says what is wrong.

    110, 110.0 and 1.1e+02 are the int 110. Anything else, such as 007, stays text.
    """
    cell = cell.strip()
    if cell.isdigit() and cell.isascii() and cell[0] != "0" and len(cell) <= _SAFE_DIGITS:
        return int(cell)  # the usual case
    if len(cell) > MAX_ID_LENGTH:
        raise ValueError(f"is longer than the limit of {MAX_ID_LENGTH} characters")
    if "\ufffd" in cell:  # what `read_text` puts in place of bytes that it cannot decode
        raise ValueError("is not UTF-8 text. Save the file as UTF-8")
    if "\0" in cell:
        raise ValueError("holds a NUL character. Take it out")
    numeric = ("," in cell or mark != ".") and re.fullmatch(r"-?\d[\d.,]*([eE]\+\d+)?", cell)
    spelled = (
        _python_spelling(cell, mark) if numeric and (mark != "," or "." not in cell[-3:]) else cell
    )
    if scientific := _SCIENTIFIC.fullmatch(spelled):
        written, needed = 1 + len(scientific[1] or ""), 1 + int(scientific[2])
        if needed > _SPREADSHEET_DIGITS and (written < needed or needed > _FLOAT_DIGITS):
            raise ValueError("has lost digits. Export the ids in full")
        spelled = f"{Decimal(spelled):f}"
    if not (whole := _WHOLE.fullmatch(spelled)):
        return cell
    value = int(whole[1])
    return value if abs(value) <= _MAX_INT64 else whole[1]
