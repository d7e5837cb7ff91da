"""Reads a plain table of links, whose capacity is that of the whole link.

It may have TransCAD's Dir, and columns for each direction such as AB_Capacity or capacity_ba.
"""

import re
import shlex

import numpy as np

from equilearn.io.roads.links.capacities import capacities, settle_capacity
from equilearn.io.roads.links.columns import BY_DIRECTION, COLUMNS, by_direction, connectors
from equilearn.io.roads.links.directions import stated_directions
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import directed_rows
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.links.uses import allowed_classes, refuse_reserved_roads
from equilearn.io.roads.options import how_to
from equilearn.io.roads.zones import is_nominal
from equilearn.io.tables.sheet import Sheet

_COMMON = {**COLUMNS, "allowed_uses": ["allowed_use", "modes", "allowed_modes"]}
_COLUMNS = {**_COMMON, **by_direction(_COMMON, *BY_DIRECTION)}


def read(tables: Tables) -> NetworkRecord:
    sheet = settle_capacity(tables, tables.links.pick(_COLUMNS), per_lane=False)
    directions = stated_directions(tables, sheet, allowed_classes(tables, sheet))
    rows = directed_rows(tables, sheet, *directions)
    refuse_reserved_roads(rows.sheet)
    if "lanes" in rows.sheet and "link_capacity" in rows.sheet:
        _refuse_laneless(rows.sheet)
        tables.notes.append(
            "The capacity is the whole link's. For a lane's, name it lane_capacity."
        )
    times = free_times(tables, rows, gmns=False)
    return record_of(tables, rows, times, capacities(tables, rows.sheet))


def _refuse_laneless(sheet: Sheet) -> None:
    """Refuse a road that has a capacity and 0 lanes, where others have lanes. It may be closed."""
    lanes = sheet.numbers("lanes", np.nan)
    if (lanes == 0).any() and (lanes > 0).any():
        road = ~connectors(sheet) & ~is_nominal(sheet.numbers("link_capacity", np.nan))
        # The wildcard matches both headings of a pair such as AB_Lanes and BA_Lanes.
        heading = re.sub(r"(?i)^(ab|ba)|(ab|ba)$", "*", sheet.headings["lanes"])
        why = (
            "may mean that the link is closed, but it has a capacity. If it is closed, clear that. "
            f"If it is open, give {how_to(f'ignore {shlex.quote(heading)}')}"
        )
        sheet.refuse((lanes == 0) & road & sheet.blank("allowed_uses"), "lanes", why)


DIALECT = Dialect("plain", "a plain table", _COLUMNS, lambda tables: True, read)
