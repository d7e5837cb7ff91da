"""The columns that link tables have in most dialects, and their usual spellings."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from equilearn.io.roads.nodes import booleans
from equilearn.io.tables.sheet import Columns, Sheet


def _with_units(names: str, endings: str) -> list[str]:
    """Return each name alone and with each unit, as in length and lengthkm."""
    return [name + ending for name in names.split() for ending in ["", *endings.split()]]


def _end(words: str, others: str) -> list[str]:
    """Return each word with each ending that makes it a node's id, and then the `others`."""
    endings = "_node_id", "_node", "_node_no", "_id"
    return [word + ending for ending in endings for word in words.split()] + others.split()


ENDS: Columns = {
    "from": _end("from", "init_node tail source src start a_node u a origin i_node i"),
    "to": _end("to", "term_node head target dst end b_node v b destination dest j_node j"),
}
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
        *_with_units("free_flow_time free_time travel_time time", "min minutes s sec seconds h"),
        *("fftt", "fft", "t0"),
    ],
    "length": [*_with_units("length", "m km ft mi miles"), "distance"],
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
    "facility_type": ["link_type_name", "highway", "link_type", "type"],
    "name": ["link_name", "street_name", "road_name"],
    "geometry": ["wkt", "geom", "the_geom"],
}
#: The columns that a table may give for each direction.
BY_DIRECTION = (
    *("free_flow_time", "length", "free_speed", "capacity", "lane_capacity", "lanes"),
    *("alpha", "beta", "toll", "preload"),
)
_CONNECTOR = re.compile(r"((centroid|zone|zonal)[\W_]*)?connectors?|centroid")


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
