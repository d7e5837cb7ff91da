"""Reads the General Modeling Network Specification (GMNS), as its authors define it.

A link's capacity is that of one lane, `directed` says whether it is one-way, and `dir_flag` says
only which way its line is drawn. Uses may be grouped in use_group.csv.
"""

from collections.abc import Collection

import numpy as np

from equilearn.io.roads.links.capacities import capacities, settle_capacity
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.directions import reverse_is_listed, stated_directions
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import Rows, directed_rows
from equilearn.io.roads.links.side_files import read_side_table
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.links.uses import Meanings, allowed_classes, refuse_reserved_roads, words_in
from equilearn.io.roads.options import how_to
from equilearn.io.tables.sheet import Sheet

GMNS_COLUMNS = {**COLUMNS, "dir_flag": [], "geometry_id": []}
# Tools that write GMNS shorten the commonest uses to these letters.
_LETTERS = {"a": ["car"], "c": ["car"], "p": ["car"], "w": ["walk"], "b": ["bike"]}
_DOUBTFUL_FLAG = (
    "may be the direction of travel, since there is no column directed. If 1 is forward, -1 "
    f"backward and 0 both, give {how_to('column direction=dir_flag', 'columns')}. If each row is "
    "one-way, give --ignore dir_flag"
)


def use_meanings(tables: Tables) -> Meanings:
    """Return what the words in allowed_uses stand for, by use_group.csv."""
    defined = {word for mode in tables.options.settings.modes for word in mode.words}
    meanings = {letter: uses for letter, uses in _LETTERS.items() if letter not in defined}
    if sheet := read_side_table(tables.side.get("use_group"), {"use_group": [], "uses": []}):
        meanings |= zip(sheet.text("use_group"), map(words_in, sheet.text("uses")), strict=True)
    return meanings


def gmns_rows(tables: Tables, sheet: Sheet, doubtful_flags: Collection[int] = (0, 2)) -> Rows:
    """Return the directed links of a table with the `GMNS_COLUMNS`.

    Before `directed` was specified, dir_flag told the directions, and some tools still use it so.
    A table that has only dir_flag is refused if one of the `doubtful_flags` would then add a link.
    """
    allowed = allowed_classes(tables, sheet, use_meanings(tables))
    forward, backward = stated_directions(tables, sheet, allowed)
    usable = np.asarray(allowed.any(axis=0))
    if (
        "dir_flag" in sheet
        and sheet.blank("directed").all()
        and not backward.any()
        and "direction" not in tables.links.mapped
    ):
        flagged = usable & np.isin(sheet.numbers("dir_flag", 1.0), list(doubtful_flags))
        if flagged.any():
            sheet.refuse(flagged & ~reverse_is_listed(sheet, usable), "dir_flag", _DOUBTFUL_FLAG)
    return directed_rows(tables, sheet, forward, backward)


def gmns_record(tables: Tables, rows: Rows) -> NetworkRecord:
    """Return the record of directed links with the `GMNS_COLUMNS`."""
    refuse_reserved_roads(rows.sheet)
    time = free_times(tables, rows, gmns=True)
    return record_of(tables, rows, time, capacities(tables, rows.sheet))


def read(tables: Tables) -> NetworkRecord:
    sheet = settle_capacity(tables, tables.links.pick(GMNS_COLUMNS), per_lane=True)
    return gmns_record(tables, gmns_rows(tables, sheet))


DIALECT = Dialect(
    "gmns", "GMNS", GMNS_COLUMNS, lambda tables: tables.links.has("from_node_id"), read
)
