"""Finds which ways each row of OpenStreetMap's edges may be driven.

The tools write a two-way street in one of three manners.

| Source | A two-way street | The column oneway |
|---|---|---|
| A directed graph | Two rows, one of them `reversed` | True or False |
| An undirected graph, or its GeoPackage | One row, which runs from `from` to `to` | True or False |
| OSMnx with all_oneway, and pyrosm's frames | One row | The tag as it was mapped, or blank |
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.roads.dialects.osmnx.tags import each_tag, has_value, joined
from equilearn.io.roads.links.columns import end_nodes
from equilearn.io.roads.nodes import booleans
from equilearn.io.tables.sheet import Sheet

_TRUE, _FALSE = ("true", "1", "1.0"), ("false", "0", "0.0")
_AGAINST = "-1", "-1.0", "reverse", "t"
_ONE_WAY = *_TRUE, *_AGAINST, "yes", "f"
# A reversible road changes its direction in the course of the day. OSMnx opens it both ways.
_TWO_WAY = *_FALSE, "", "no", "reversible", "alternating"
_ROUNDABOUTS = "roundabout", "circular"
#: Real streets with this many edges, footways among them, include some that are one-way.
_EDGES_OF_A_DISTRICT = 1000


class Directions(NamedTuple):
    """Masks of the rows of a table.

    Attributes:
        forward: It gives a link from its first node to its second.
        backward: It gives a link from its second node to its first.
        two_way: Its street is two-way, whether or not another row gives the other direction.
        along: Some part of it may run in the direction in which its way was mapped.
        against: Some part of it may run against that direction.
    """

    forward: np.ndarray
    backward: np.ndarray
    two_way: np.ndarray
    along: np.ndarray
    against: np.ndarray


def directions_of(sheet: Sheet) -> Directions:
    """Return the directions of a table with the columns from, to and perhaps u, v and tags."""
    known = each_tag(sheet, "oneway", lambda tags: {*tags} <= {*_ONE_WAY, *_TWO_WAY}, bool)
    sheet.refuse(~known, "oneway", "must be yes, no or -1, or true or false")
    against = has_value(sheet, "reversed", *_TRUE)
    along = has_value(sheet, "reversed", "", *_FALSE)
    both = ~booleans(sheet, "directed", True)
    if "directed" in sheet and "oneway" not in sheet and "u" not in sheet:
        # The directions are settled, by the kind of graph or by how a layer's lines are drawn.
        return Directions(
            np.ones_like(both), both, both | _reverse_is_listed(sheet), along, against
        )
    undirected = "u" in sheet or both.any()
    mapped = _holds_mapped_tags(sheet)
    # With all_oneway, two rows between the same nodes are the halves of a ring.
    once = undirected or (mapped and "reversed" in sheet and not against.any())
    listed = np.zeros(len(sheet), bool) if once else _reverse_is_listed(sheet)
    two_way = _two_way(sheet, mapped) if mapped or "oneway" in sheet else listed
    _refuse_network_for_walking(sheet, two_way)
    if undirected and not _keeps_orientation(sheet):
        why = (
            "marks a one-way street, but this undirected graph does not say which way it runs. "
            "Pass the directed graph, or make the undirected one with osmnx.convert.to_undirected"
        )
        sheet.refuse(~two_way, "oneway", why)

    # A directed graph is complete, so a direction that it lacks was removed on purpose.
    complete = (against & listed).any()
    added = two_way & ~listed & ~complete
    if "reversed" not in sheet:
        against = listed
    # The tools turn an edge of oneway=-1 round when they make a graph, but not in pyrosm's frames.
    in_graph = "osmid" in sheet or (two_way & listed).any()
    turned = has_value(sheet, "oneway", *_AGAINST) & (not in_graph)
    first = ~_repeats(sheet) if undirected else True
    return Directions(~turned & first, (added | turned) & first, two_way, along, against)


def _holds_mapped_tags(sheet: Sheet) -> bool:
    """Whether oneway is OpenStreetMap's own tag, which most two-way streets do not have."""
    if has_value(sheet, "oneway", "yes", "no", *_AGAINST).any():
        return not has_value(sheet, "oneway", "false").any()
    flagged = has_value(sheet, "oneway", *_TRUE, *_FALSE).any()
    return not flagged and ("reversed" in sheet or "osm_type" in sheet)


def _two_way(sheet: Sheet, mapped: bool) -> np.ndarray:
    untagged = each_tag(sheet, "oneway", lambda tags: not any(tags), bool)
    implied = has_value(sheet, "junction", *_ROUNDABOUTS) | has_value(sheet, "highway", "motorway")
    # Among True and False, a blank is an edge that the user added, which runs as it is given.
    return ~has_value(sheet, "oneway", *_ONE_WAY) & ~(untagged & (implied | (not mapped)))


def _reverse_is_listed(sheet: Sheet) -> np.ndarray:
    """Return a mask of the rows for which another runs the opposite way along the same ways."""
    first, second = end_nodes(sheet)
    ways = joined(sheet, "osmid" if "osmid" in sheet else "id")
    own, reverse = (
        pd.MultiIndex.from_arrays([*ends, ways]) for ends in [(first, second), (second, first)]
    )
    return reverse.isin(own) & ((first != second) | own.duplicated(keep=False))


def _keeps_orientation(sheet: Sheet) -> bool:
    """Whether from and to are the nodes u and v, in the order in which traffic passes them."""
    if "u" not in sheet:
        return False
    start, end, u, v = (sheet.ids(name).astype(str) for name in ("from", "to", "u", "v"))
    return bool((((start == u) & (end == v)) | ((start == v) & (end == u))).all())


def _repeats(sheet: Sheet) -> np.ndarray:
    """Return a mask of the copies that NetworkX adds if it makes such a graph directed again."""
    if "key" not in sheet:
        return np.zeros(len(sheet), bool)
    return pd.MultiIndex.from_arrays([*end_nodes(sheet), sheet.text("key")]).duplicated()


def _refuse_network_for_walking(sheet: Sheet, two_way: np.ndarray) -> None:
    if not two_way.all() or not has_value(sheet, "oneway", *_FALSE).all():
        return
    district = len(sheet) >= _EDGES_OF_A_DISTRICT and has_value(sheet, "highway", "footway").any()
    if district or has_value(sheet, "junction", "roundabout").any():
        raise InputError(
            f"{sheet.source} has footways or roundabouts but no one-way street, as in a network "
            'that was made for walking. Make it with network_type="drive". If every street really '
            "is two-way, remove the footways and the attribute junction."
        )
