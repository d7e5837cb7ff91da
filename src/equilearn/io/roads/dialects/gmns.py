"""Reads the General Modeling Network Specification (GMNS), as its authors define it.

A link's capacity is that of one lane, `directed` says whether it is one-way, and `dir_flag` says
only which way its line is drawn. Uses may be grouped in use_group.csv.
"""

from equilearn.io.roads.links.capacities import capacities, settle_capacity
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import Rows, both_ways, directed_rows
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.links.uses import Meanings, allowed_classes, words_in
from equilearn.io.tables.sheet import Sheet, read_sheet

GMNS_COLUMNS = {**COLUMNS, "dir_flag": [], "geometry_id": []}
# Tools that write GMNS shorten the commonest uses to these letters.
_LETTERS = {"a": ["car"], "c": ["car"], "p": ["car"], "w": ["walk"], "b": ["bike"]}


def use_meanings(tables: Tables) -> Meanings:
    """Return what the words in allowed_uses stand for, by use_group.csv."""
    meanings = dict(_LETTERS)
    if file := tables.side.get("use_group"):
        sheet = read_sheet(file, {"use_group": [], "uses": []})
        meanings |= zip(sheet.text("use_group"), map(words_in, sheet.text("uses")), strict=True)
    return meanings


def gmns_rows(tables: Tables, sheet: Sheet) -> Rows:
    """Return the directed links of a table with the `GMNS_COLUMNS`."""
    allowed = allowed_classes(tables, sheet, use_meanings(tables))
    return directed_rows(tables, sheet, allowed, allowed & both_ways(sheet, allowed.any(axis=0)))


def gmns_record(tables: Tables, rows: Rows) -> NetworkRecord:
    """Return the record of directed links with the `GMNS_COLUMNS`."""
    time = free_times(tables, rows, gmns=True)
    return record_of(tables, rows, time, capacities(tables, rows.sheet))


def read(tables: Tables) -> NetworkRecord:
    sheet = settle_capacity(tables, tables.links.pick(GMNS_COLUMNS), per_lane=True)
    return gmns_record(tables, gmns_rows(tables, sheet))


DIALECT = Dialect(
    "gmns", "GMNS", GMNS_COLUMNS, lambda tables: tables.links.has("from_node_id"), read
)
