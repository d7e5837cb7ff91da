"""Reads AequilibraE's table of links, and the GMNS tables that it exports.

In both, a link's modes are a string of letters, and its capacity is that of the whole link.
Distances are in metres, but in kilometres in the export. As in AequilibraE's assignment by
default, no traffic passes through a centroid.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from equilearn.io.roads.dialects.aequilibrae.fields import FIELD_COLUMNS, with_fields
from equilearn.io.roads.links.capacities import settle_capacity
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.directions import signed_directions
from equilearn.io.roads.links.osm_roads import osm_record, usual_units
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import directed_rows
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.uses import allowed_classes, words_in
from equilearn.io.roads.nodes import booleans
from equilearn.io.tables.sheet import Sheet

_SHARED = {name: COLUMNS[name] for name in ("from", "to", "link_id", "length", "name", "geometry")}
_SHARED |= {"facility_type": ["link_type"], "allowed_uses": ["modes"], "is_connector": []}
_TABLE = _SHARED | {"from": ["a_node"], "to": ["b_node"], "direction": []}
_EXPORT: dict[str, Sequence[str]] = _SHARED | {"directed": [], "dir_flag": []}
#: The modes of a new project, by their letters.
_USUAL_MODES = {"c": "car", "t": "transit", "w": "walk", "b": "bicycle"}
# Its importer has turned these tags of OpenStreetMap into modes and directions.
_HARMLESS = r"cycleway.*|busway.*|oneway|otherattributes"


def read_table(tables: Tables) -> NetworkRecord:
    sheet = _picked(tables, tables.links.pick(_TABLE))
    return _record(tables, sheet, *signed_directions(sheet), "m")


def read_export(tables: Tables) -> NetworkRecord:
    """Read the export, which has a row for each direction, though one of the two is `directed` 0.

    The row with dir_flag -1 runs from b_node to a_node.
    """
    sheet = _picked(tables, tables.links.pick(_EXPORT))
    back = sheet.numbers("dir_flag", 1.0) == -1
    ids = pd.Index(sheet.text("link_id"))
    both = ~booleans(sheet, "directed", True) & ~ids.duplicated(keep=False)
    start, end = (sheet.columns[name].astype(object) for name in ("from", "to"))
    ends = {"from": np.where(back, end, start), "to": np.where(back, start, end)}
    columns = {name: cells for name, cells in sheet.columns.items() if name != "dir_flag"}
    return _record(tables, replace(sheet, columns=columns | ends), ~back | both, back | both, "km")


def is_export(tables: Tables) -> bool:
    """Whether GMNS tables have AequilibraE's own columns, its modes, or its two-way rows."""
    has = tables.links.has
    if not has("from_node_id", "directed", "dir_flag"):
        return False
    own_columns = has("other_attributes") or {"modes", "linktypes"} <= tables.nodes.headings
    modes = set("".join(set(tables.links.sheet.text("alloweduses"))))
    lettered = ("use_definition" in tables.side and bool(_declared_modes(tables))) or (
        "iscentroid" in tables.nodes.headings and "c" in modes and modes <= _USUAL_MODES.keys()
    )
    return own_columns or lettered or _repeats_two_way_rows(tables.links.sheet)


def _repeats_two_way_rows(sheet: Sheet) -> bool:
    """Whether the undirected rows all stand again under the same id, with dir_flag -1."""
    ids = pd.Index(sheet.text("linkid"))
    if "linkid" not in sheet or ids.is_unique:
        return False
    two_way, back = ~booleans(sheet, "directed", True), sheet.numbers("dirflag", 1.0) == -1
    return bool(two_way.any() and ids[two_way].isin(ids[back & ~two_way]).all())


def _declared_modes(tables: Tables) -> dict[str, str]:
    """Return the name of each mode's letter, from the project or from use_definition.csv."""
    named = (mode.words for mode in tables.options.settings.modes if len(mode.words) > 1)
    return {words[-1]: words[0] for words in named if len(words[-1]) == 1}


def _picked(tables: Tables, sheet: Sheet) -> Sheet:
    return settle_capacity(tables, with_fields(tables, sheet), per_lane=False)


def _record(
    tables: Tables, sheet: Sheet, forward: np.ndarray, backward: np.ndarray, length_unit: str
) -> NetworkRecord:
    allowed = allowed_by_modes(tables, sheet)
    rows = directed_rows(tables, sheet, allowed & forward, allowed & backward)
    record = osm_record(tables, rows, usual_units(length_unit))
    zones = record.nodes.zones or {node: [node] for node in record.nodes.centroids} or None
    return replace(record, nodes=record.nodes._replace(zones=zones))


def allowed_by_modes(tables: Tables, sheet: Sheet) -> np.ndarray:
    """Return by (class, row) whether the class has one of the modes in the column allowed_uses."""
    modes = _declared_modes(tables) or _USUAL_MODES
    # A mode named motorcycles also admits the class motorcycle.
    meanings = {letter: {name, name.removesuffix("s")} for letter, name in modes.items()}
    return allowed_classes(tables, sheet, meanings, letters=not _spelled_out(sheet))


def _spelled_out(sheet: Sheet) -> bool:
    """Whether somebody has written the modes as words, such as car or bike, and not as letters."""
    words = {word.lower() for cell in set(sheet.text("allowed_uses")) for word in words_in(cell)}
    return not words.isdisjoint({*_USUAL_MODES.values(), "auto", "bike", "truck", "all"})


TABLE = Dialect(
    "aequilibrae",
    "AequilibraE's link table",
    _TABLE | FIELD_COLUMNS,
    lambda tables: tables.links.has("a_node", "b_node", "direction"),
    read_table,
    _HARMLESS,
)
EXPORT = Dialect(
    "aequilibrae-gmns",
    "AequilibraE's GMNS export",
    _EXPORT | FIELD_COLUMNS,
    is_export,
    read_export,
    _HARMLESS,
)
