"""Settles which lines of a layer are one-way. The order of a line's points does not say."""

from dataclasses import replace

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.gis import geometry
from equilearn.io.roads.headings import Table
from equilearn.io.roads.links.columns import BY_DIRECTION, COLUMNS, by_direction
from equilearn.io.roads.links.directions import AGAINST, ALONG, BOTH, SIGNS, UNKNOWN, one_way_signs
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.nodes import booleans
from equilearn.io.roads.options import how_to
from equilearn.io.tables.sheet import Sheet

_FLAGS = {
    "oneway": [*COLUMNS["oneway"], "dir_travel", "trafdir"],
    "two_way": COLUMNS["two_way"],
    "directed": COLUMNS["directed"],
}
_CURE = f"Set {how_to('directions one-way|two-way')}"


def with_directions(tables: Tables, drawn: bool) -> None:
    """Give the link table the column directed, where the user or its own columns say what it is.

    If the links are only `drawn`, and name no nodes, each needs a direction. One that is one-way
    against its drawing is turned round.
    """
    links, stated = tables.links, tables.options.directions
    if not drawn and not stated:
        return
    flags = links.peek(_FLAGS)
    # A column of signs is left to the dialect, which reads or refuses it.
    signed = any(set(links.peek({name: []}).text(name)) <= SIGNS for name in ("dir", "direction"))
    way = _stated_ways(flags) if not signed else np.zeros(len(flags), int)
    if stated and (way != UNKNOWN).all():
        raise InputError(f"{flags.source} states each link's direction. Leave directions out.")
    if signed:
        return
    twin = _has_twin(links.sheet) if drawn else np.zeros(len(way), bool)
    way[way == UNKNOWN] = _default_way(tables, flags, way, twin)
    if not drawn:
        flags.refuse(way == AGAINST, "oneway", "is against the row. Swap its nodes")
    turn_round(links, way == AGAINST)
    links.drop(links.pick(_FLAGS).headings.values())
    # A two-way street that is drawn once in each direction gives one link for each drawing.
    links.put("directed", ((way != BOTH) | (twin & (stated != "two-way"))).astype(int))


def turn_round(links: Table, rows: np.ndarray) -> None:
    """Reverse the lines of the marked rows."""
    if not rows.any():
        return
    if both := links.peek(by_direction(COLUMNS, *BY_DIRECTION)).headings:
        why = "is for one direction, and the line is one-way against its drawing. Reverse the line"
        links.sheet.refuse(rows, next(iter(both.values())), why)
    lines = geometry.geometry_of(links.sheet).copy()
    lines[rows] = geometry.load_shapely().reverse(lines[rows])
    links.sheet = replace(links.sheet, geometry=lines)


def _stated_ways(flags: Sheet) -> np.ndarray:
    way = np.full(len(flags), UNKNOWN)
    for name, both_if in ("two_way", True), ("directed", False):
        known = ~flags.blank(name)
        way[known] = np.where(booleans(flags, name, False) == both_if, BOTH, ALONG)[known]
    one_way, blank = one_way_signs(flags), flags.blank("oneway")
    clash = ~blank & (way != UNKNOWN) & ((way == BOTH) != (one_way == BOTH))
    flags.refuse(clash, "oneway", "contradicts another column of the row. Keep one of them")
    return np.where(blank, way, one_way)


def _default_way(tables: Tables, flags: Sheet, way: np.ndarray, twin: np.ndarray) -> int:
    """Return the direction of the rows that state none. Refuse them if it is open."""
    unknown = way == UNKNOWN
    if stated := tables.options.directions:
        return BOTH if stated == "two-way" else ALONG
    if not unknown.any():
        return ALONG
    if twin[unknown].mean() > 0.5:
        tables.notes.append("Most lines are drawn in both directions, so each is one-way as drawn.")
        return ALONG
    if flags.columns:
        flags.refuse(unknown, next(iter(flags.columns)), f"is blank. {_CURE} for such lines")
    raise InputError(
        f"{flags.source} does not say whether its lines are one-way or two-way. {_CURE} for all "
        "of them, or add a column oneway."
    )


def _has_twin(sheet: Sheet) -> np.ndarray:
    """Return a mask of the lines that another one retraces in the opposite direction."""
    shapes = geometry.link_shapes(geometry.geometry_of(sheet))
    start, end = pd.factorize((geometry.shape_ends(shapes) @ [1, 1j]).ravel())[0].reshape(2, -1)
    # Single precision hides that the mean is rounded differently in the two directions.
    middle = geometry.mean_points(shapes._replace(points=shapes.points - shapes.points[:1])) @ [
        1,
        1,
    ]
    keys = pd.MultiIndex.from_arrays([start, end, middle.astype(np.float32)])
    return keys.swaplevel(0, 1).isin(keys) & (start != end)
