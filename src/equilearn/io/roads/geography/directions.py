"""Settles which lines of a layer are one-way. The order of a line's points does not say."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.gis import geometry
from equilearn.io.roads.headings import Table
from equilearn.io.roads.links.columns import BY_DIRECTION, COLUMNS, by_direction, each_distinct
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.nodes import booleans
from equilearn.io.roads.options import how_to
from equilearn.io.tables.sheet import Sheet

_FLAGS = {
    "oneway": [*COLUMNS["oneway"], "dir_travel", "trafdir"],
    "two_way": COLUMNS["two_way"],
    "directed": COLUMNS["directed"],
}
# A column dir or direction with these values is left to the dialect, which reads or refuses it.
_SIGNS = {"1", "0", "-1", "1.0", "0.0", "-1.0"}
_ALONG, _AGAINST, _BOTH, _UNKNOWN = 1, -1, 0, 2
_ONE_WAY_WORDS = {
    _ALONG: r"true|yes|y|1([.,]0*)?|ft|forward",
    _AGAINST: r"-1([.,]0*)?|tf|reversed?|backward",
    _BOTH: r"false|no|0([.,]0*)?|b|both|tw",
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
    signed = any(set(links.peek({name: []}).text(name)) <= _SIGNS for name in ("dir", "direction"))
    way = _stated_ways(flags) if not signed else np.zeros(len(flags), int)
    if stated and (way != _UNKNOWN).all():
        raise InputError(f"{flags.source} states each link's direction. Leave directions out.")
    if signed:
        return
    twin = _has_twin(links.sheet) if drawn else np.zeros(len(way), bool)
    way[way == _UNKNOWN] = _default_way(tables, flags, way, twin)
    if not drawn:
        flags.refuse(way == _AGAINST, "oneway", "is against the row. Swap its nodes")
    turn_round(links, way == _AGAINST)
    links.drop(links.pick(_FLAGS).headings.values())
    # A two-way street that is drawn once in each direction gives one link for each drawing.
    links.put("directed", ((way != _BOTH) | (twin & (stated != "two-way"))).astype(int))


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
    way = np.full(len(flags), _UNKNOWN)
    for name, both_if in ("two_way", True), ("directed", False):
        known = ~flags.blank(name)
        way[known] = np.where(booleans(flags, name, False) == both_if, _BOTH, _ALONG)[known]
    words = each_distinct(flags.text("oneway"), str.lower, object)
    meanings = dict(_ONE_WAY_WORDS)
    # HERE writes B for both ways, F for from the start and T for towards it.
    if "b" in words:
        meanings[_ALONG] += "|f"
        meanings[_AGAINST] += "|t"
    # Beside FT and TF, N stands for no traffic at all.
    meanings[_BOTH] += "" if {"ft", "tf", "b"} & set(words) else "|n"

    def meaning(word: str) -> int:
        return next((w for w, forms in meanings.items() if re.fullmatch(forms, word)), _UNKNOWN)

    one_way, blank = each_distinct(words, meaning, int), flags.blank("oneway")
    why = "must be yes or FT (as drawn), -1 or TF (against the drawing), or no or B (both ways)"
    flags.refuse((one_way == _UNKNOWN) & ~blank, "oneway", why)
    clash = ~blank & (way != _UNKNOWN) & ((way == _BOTH) != (one_way == _BOTH))
    flags.refuse(clash, "oneway", "contradicts another column of the row. Keep one of them")
    return np.where(blank, way, one_way)


def _default_way(tables: Tables, flags: Sheet, way: np.ndarray, twin: np.ndarray) -> int:
    """Return the direction of the rows that state none. Refuse them if it is open."""
    unknown = way == _UNKNOWN
    if stated := tables.options.directions:
        return _BOTH if stated == "two-way" else _ALONG
    if not unknown.any():
        return _ALONG
    if twin[unknown].mean() > 0.5:
        tables.notes.append("Most lines are drawn in both directions, so each is one-way as drawn.")
        return _ALONG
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
