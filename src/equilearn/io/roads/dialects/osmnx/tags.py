"""Reads OpenStreetMap's tags from the cells of a table.

A simplified graph merges a chain of ways into one edge, and lists the values of each tag in which
they differ. The order of such a list changes from run to run, so nothing here depends on it.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.types import Floats
from equilearn.io.roads.links.columns import each_distinct
from equilearn.io.tables.sheet import Sheet

# A list as Python or JSON spells it, or as GDAL does: (2:primary,trunk).
_LIST = re.compile(r"\[(.*)\]|\(\d+:(.*)\)", re.DOTALL)
_ITEM = re.compile(r"'((?:[^'\\]|\\.)*)'|\"((?:[^\"\\]|\\.)*)\"|np\.\w+\(|([^,\s()][^,()]*)")
# Unlike in other tables, "none" is a value.
_UNTAGGED = frozenset({"", "nan", "NaN", "None", "null", "NULL", "NA", "<NA>"})
_NUMBER = re.compile(r"\d{1,9}(?:[.,]\d+)?")


def parts(cell: str) -> tuple[str, ...]:
    """Return the distinct values in a cell, sorted. A part without the tag gives ""."""
    items = [cell]
    if match := _LIST.fullmatch(cell):
        items = [
            "".join(found) for found in _ITEM.findall(match[1] or match[2] or "") if any(found)
        ]
    values = {"" if item.strip() in _UNTAGGED else item.strip() for item in items}
    return tuple(sorted(values)) or ("",)


def each_tag(
    sheet: Sheet, tag: str, interpret: Callable[[tuple[str, ...]], Any], dtype: type
) -> np.ndarray:
    """Return for each row what `interpret` makes of the `parts` of a tag, in lower case."""
    return each_distinct(
        sheet.text(tag), lambda cell: interpret(tuple(p.lower() for p in parts(cell))), dtype
    )


def has_value(sheet: Sheet, tag: str, *values: str) -> np.ndarray:
    """Return a mask of the rows of which some part has one of these values."""
    return each_tag(sheet, tag, lambda found: not set(values).isdisjoint(found), bool)


def least_number(sheet: Sheet, tag: str) -> Floats:
    """Return the least positive number in each cell, such as 2 for "3;2", or else NaN."""

    def least(found: tuple[str, ...]) -> float:
        numbers = [float(n.replace(",", ".")) for part in found for n in _NUMBER.findall(part)]
        return min(filter(None, numbers), default=np.nan)

    return each_tag(sheet, tag, least, float)


def joined(sheet: Sheet, tag: str) -> np.ndarray:
    """Return each cell as one text, such as "High Street / Mill Lane"."""
    return each_distinct(sheet.text(tag), lambda c: " / ".join(filter(None, parts(c))), object)


def with_other_tags(sheet: Sheet, wanted: list[str]) -> Sheet:
    """Add the `wanted` tags from the column tags, where pyrosm keeps those without a column."""
    if "tags" not in sheet:
        return sheet
    codes, cells = pd.factorize(sheet.text("tags"))
    columns = dict(sheet.columns)
    for tag in wanted:
        pair = re.compile(rf"""["']{tag}["']: ?["']([^"']*)["']""")
        found = [pair.findall(cell) if tag in cell else [] for cell in cells]
        if tag not in sheet and any(found):
            columns[tag] = np.array([str(values) for values in found], object)[codes]
    return replace(sheet, columns=columns)


def without_toll_tag(sheet: Sheet) -> Sheet:
    """Blank the tolls that are OpenStreetMap's tag, which says only whether there is one."""
    if "toll" not in sheet or sheet.columns["toll"].dtype != object:
        return sheet
    tagged = each_tag(sheet, "toll", lambda found: not any(map(_NUMBER.search, found)), bool)
    return replace(
        sheet, columns=sheet.columns | {"toll": np.where(tagged, "", sheet.text("toll"))}
    )
