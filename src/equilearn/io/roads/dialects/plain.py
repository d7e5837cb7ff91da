"""Reads a plain table of links, whose capacity is that of the whole link.

It may have TransCAD's Dir, and columns for each direction such as AB_Capacity or capacity_ba.
"""

from equilearn.io.roads.links.capacities import capacities, settle_capacity
from equilearn.io.roads.links.columns import BY_DIRECTION, COLUMNS, by_direction
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import directed_rows, stated_directions
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.links.uses import allowed_classes

_COMMON = {**COLUMNS, "allowed_uses": ["allowed_use", "modes", "allowed_modes"]}
_COLUMNS = {**_COMMON, **by_direction(_COMMON, *BY_DIRECTION)}


def read(tables: Tables) -> NetworkRecord:
    sheet = settle_capacity(tables, tables.links.pick(_COLUMNS), per_lane=False)
    directions = stated_directions(tables, sheet, allowed_classes(tables, sheet))
    rows = directed_rows(tables, sheet, *directions)
    if "lanes" in rows.sheet and "link_capacity" in rows.sheet:
        tables.notes.append(
            "The capacity is the whole link's. For a lane's, name it lane_capacity."
        )
    times = free_times(tables, rows, gmns=False)
    return record_of(tables, rows, times, capacities(tables, rows.sheet))


DIALECT = Dialect("plain", "a plain table", _COLUMNS, lambda tables: True, read)
