"""Reads a table of Visum's links.

TSysSet lists the transport systems that may use a link, and an empty one closes it. Columns that
start with R_ are for the way back. Cells may carry their unit, as in 0.25km or 18s.
"""

import re
from dataclasses import replace

import numpy as np

from equilearn.io.roads import units
from equilearn.io.roads.links.capacities import capacities, settle_capacity
from equilearn.io.roads.links.columns import COLUMNS, each_distinct
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import directed_rows
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.links.uses import allowed_classes
from equilearn.io.tables.sheet import Sheet

_ATTRIBUTES = {
    "allowed_uses": "TSysSet",
    "capacity": "CapPrT",
    "free_speed": "V0PrT",
    "free_flow_time": "T0PrT",
    "length": "Length",
    "lanes": "NumLanes",
    "facility_type": "TypeNo",
    "toll": "Toll",
}
_COLUMNS = {
    # Each row is one direction, so a column that says otherwise is left to be refused.
    **{name: COLUMNS[name] for name in COLUMNS if name not in ("directed", "oneway", "two_way")},
    "link_id": ["No", "Link:No", *COLUMNS["link_id"]],
    **{name: [heading, *COLUMNS[name]] for name, heading in _ATTRIBUTES.items()},
    **{f"{name}_ba": [f"R_{heading}"] for name, heading in _ATTRIBUTES.items()},
}
# The way back has the same ends, and the times under load are results.
_HARMLESS = r"r(from|to)node(no)?|r?[tv]cur.*"
_UNIT = re.compile(r"(?<=\d) ?([a-z/]+)$", re.IGNORECASE)


def recognises(tables: Tables) -> bool:
    return any(map(tables.links.has, ("TSysSet", "CapPrT", "V0PrT")))


def read(tables: Tables) -> NetworkRecord:
    sheet = settle_capacity(tables, tables.links.pick(_COLUMNS), per_lane=False)
    forward, backward = _allowed(tables, sheet)
    two_way = any(name.endswith("_ba") for name in sheet.columns)
    rows = directed_rows(tables, sheet, forward, backward & two_way)
    bare = _unit_in_heading(rows.sheet, "length", units.METRES)
    bare = _unit_in_heading(bare, "free_flow_time", units.MINUTES, "s")
    times = free_times(tables, rows := rows._replace(sheet=bare), gmns=False)
    return record_of(tables, rows, times, capacities(tables, bare))


def _allowed(tables: Tables, sheet: Sheet) -> list[np.ndarray]:
    """Return by (class, row) whether the class may drive forward, and whether backward."""
    both = sheet.where(np.tile(np.arange(len(sheet)), 2))
    if "allowed_uses" in sheet:
        back = "allowed_uses_ba" if "allowed_uses_ba" in sheet else "allowed_uses"
        systems = [np.where(sheet.blank(c), "none", sheet.text(c)) for c in ("allowed_uses", back)]
        both = replace(both, columns={"allowed_uses": np.concatenate(systems)})
    return np.hsplit(allowed_classes(tables, both), 2)


def _unit_in_heading(
    sheet: Sheet, column: str, known: dict[str, float], default: str | None = None
) -> Sheet:
    """Move a unit that the cells share into the heading. Cells in another unit will be refused."""
    if column not in sheet or units.from_heading(sheet, column, known):
        return sheet
    cells = sheet.text(column)
    found = _UNIT.search(next(filter(None, cells), ""))
    unit = found[1] if found else default
    if not unit:
        return sheet
    numbers = each_distinct(cells, lambda cell: cell.removesuffix(unit), object)
    headings = {**sheet.headings, column: f"{sheet.headings[column]} ({unit})"}
    # Visum writes the cells that carry a unit, and it writes no thousands marks.
    mark = sheet.decimal or (None if not found else "," if "," in "".join(cells) else ".")
    columns = {**sheet.columns, column: numbers}
    return replace(sheet, columns=columns, headings=headings, decimal=mark)


DIALECT = Dialect("visum", "a table of Visum's", _COLUMNS, recognises, read, _HARMLESS)
