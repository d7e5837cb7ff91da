"""Reads a plain table of links, whose capacity is that of the whole link."""

from equilearn.io.roads.links.capacities import capacities, settle_capacity
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import both_ways, directed_rows
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.links.uses import allowed_classes

_COLUMNS = {**COLUMNS}


def read(tables: Tables) -> NetworkRecord:
    sheet = settle_capacity(tables, tables.links.pick(_COLUMNS), per_lane=False)
    allowed = allowed_classes(tables, sheet)
    rows = directed_rows(tables, sheet, allowed, allowed & both_ways(sheet, allowed.any(axis=0)))
    if "lanes" in rows.sheet and "link_capacity" in rows.sheet:
        tables.notes.append(
            "The capacity is the whole link's. For a lane's, name it lane_capacity."
        )
    time = free_times(tables, rows, gmns=False)
    return record_of(tables, rows, time, capacities(tables, rows.sheet))


DIALECT = Dialect("plain", "a plain table", _COLUMNS, lambda tables: True, read)
