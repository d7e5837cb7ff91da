"""Reads a table of MATSim's links, in metres and metres a second, with whole capacities."""

from equilearn.io.roads.links.capacities import capacities, settle_capacity
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.directions import stated_directions
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import directed_rows
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.links.uses import allowed_classes
from equilearn.io.roads.units import StatedUnit, Units

_COLUMNS = {**COLUMNS, "lanes": ["permlanes"], "allowed_uses": ["modes", "allowed_modes"]}
_UNITS = Units(StatedUnit("m", "MATSim's convention"), StatedUnit("m/s", "MATSim's convention"))


def recognises(tables: Tables) -> bool:
    spelled = tables.links.sheet.headings.get("freespeed", "").lower() == "freespeed"
    return spelled and (tables.links.has("permlanes") or tables.links.has("modes"))


def read(tables: Tables) -> NetworkRecord:
    sheet = settle_capacity(tables, tables.links.pick(_COLUMNS), per_lane=False)
    directions = stated_directions(tables, sheet, allowed_classes(tables, sheet))
    rows = directed_rows(tables, sheet, *directions)
    times = free_times(tables, rows, gmns=False, usual=_UNITS)
    return record_of(tables, rows, times, capacities(tables, rows.sheet))


DIALECT = Dialect("matsim", "a table of MATSim's", _COLUMNS, recognises, read)
