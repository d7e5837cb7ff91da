"""The columns that link tables have in most dialects, and their usual spellings."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from equilearn.io.roads.headings import Table
from equilearn.io.roads.nodes import booleans
from equilearn.io.tables.header import Columns
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.ids import id_array


def _with_units(names: str, endings: str) -> list[str]:
    """Return each name alone and with each unit, as in length and lengthkm."""
    return [name + ending for name in names.split() for ending in ["", *endings.split()]]


#: The headings of a link's ends. They go in pairs, since source or b alone may be something else.
_END_PAIRS = (
    *((f"from{end}", f"to{end}") for end in ("", "_node_id", "_node", "_node_no", "_id")),
    *(("init_node", "term_node"), ("a_node", "b_node"), ("i_node", "j_node"), ("tail", "head")),
    *(("u", "v"), ("source", "target"), ("src", "dst"), ("start", "end")),
    *(("origin", "destination"), ("origin", "dest"), ("a", "b"), ("i", "j")),
)
ENDS: Columns = {
    "from": [first for first, _ in _END_PAIRS[1:]],
    "to": [second for _, second in _END_PAIRS[1:]],
}
_TIME_UNITS = "min mins minutes s sec secs seconds h hr hrs hours"
#: The helpers of this package read a sheet's columns by these names. In the headings, vdf is the
#: volume-delay function, and fftt the free-flow time.
COLUMNS: Columns = {
    **ENDS,
    "link_id": ["link", "edge_id", "id"],
    "directed": [],
    "oneway": [],
    "two_way": ["bidirectional"],
    "allowed_uses": ["allowed_use"],
    "free_flow_time": [
        *_with_units("free_flow_time free_time", _TIME_UNITS),
        *("fftt", "fft", "ff_time", "t0"),
        *_with_units("travel_time time", _TIME_UNITS),
    ],
    "length": _with_units("length distance dist", "m km ft mi miles meters metres feet"),
    "free_speed": _with_units("free_speed free_flow_speed speed", "kph kmh mph"),
    "link_capacity": [],
    "capacity": ["cap"],
    "lane_capacity": ["capacity_per_lane"],
    "lanes": ["num_lanes", "number_of_lanes"],
    "alpha": ["bpr_alpha", "bpr_b", "b"],
    "beta": ["bpr_beta", "bpr_power", "power"],
    "peak_factor": [],
    "toll": [],
    "preload": [],
    "is_connector": ["connector", "centroid_connector"],
    "facility_type": [
        *("link_type_name", "highway", "link_type", "type"),
        *("fclass", "road_class", "road_type"),
    ],
    "name": ["link_name", "street_name", "road_name", "street", "st_name", "full_name"],
    "geometry": ["wkt", "geom", "the_geom"],
}
#: The columns that a table may give for each direction.
BY_DIRECTION = (
    *("free_flow_time", "length", "free_speed", "capacity", "lane_capacity", "lanes"),
    *("alpha", "beta", "toll", "preload"),
)
_CONNECTOR = re.compile(r"((centroid|zone|zonal)[\W_]*)?conn(ectors?)?|centroid|cc")


def pair_ends(table: Table) -> None:
    """Let the table prefer the first two headings of ends that belong together.

    Unless it is an end, b is the BPR function's factor, or its exponent if alpha is the factor.
    """
    pair = next((pair for pair in _END_PAIRS if table.has(*pair)), ())
    table.preferred.update(zip(ENDS, pair, strict=False))
    has_factor, has_power = (any(map(table.has, h)) for h in (("alpha", "a"), ("beta", "power")))
    if "b" not in pair and has_factor and not has_power:
        table.preferred["beta"] = "b"


def end_nodes(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of each row's first and second node, both as numbers or both as text."""
    first, second = sheet.ids("from"), sheet.ids("to")
    if first.dtype != second.dtype:
        return id_array(first.astype(str)), id_array(second.astype(str))
    return first, second


def by_direction(columns: Columns, *names: str) -> Columns:
    """Return the columns that give each of `names` by direction, as capacity_ab or BA_Capacity."""
    return {
        f"{name}_{way}": [
            spelled
            for one in (name, *columns[name])
            for spelled in (f"{one}_{way}", f"{way}_{one}")
        ]
        for name in names
        for way in ("ab", "ba")
    }


def each_distinct(cells: np.ndarray, interpret: Callable[[str], Any], dtype: type) -> np.ndarray:
    """Interpret each distinct text once, and return the value for each cell."""
    codes, distinct = pd.factorize(cells)
    return np.array([interpret(cell) for cell in distinct], dtype)[codes]


def road_classes(sheet: Sheet) -> np.ndarray:
    """Return each link's class of road. A ramp, such as motorway_link, has its road's class."""
    kinds = sheet.text("facility_type")
    return each_distinct(kinds, lambda kind: kind.lower().removesuffix("_link"), object)


def connectors(sheet: Sheet) -> np.ndarray:
    """Return a mask of the links that are marked as centroid connectors, or are so by class."""
    typed = each_distinct(road_classes(sheet), lambda kind: bool(_CONNECTOR.fullmatch(kind)), bool)
    return typed | booleans(sheet, "is_connector", False)
