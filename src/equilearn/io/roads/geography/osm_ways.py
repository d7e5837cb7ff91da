"""Prepares OpenStreetMap's ways, as Geofabrik and QGIS export them, for its dialect."""

import re

import numpy as np

from equilearn.io.roads.geography.directions import turn_round
from equilearn.io.roads.headings import Table
from equilearn.io.roads.links.columns import each_distinct

_HIGHWAY = {"highway": ["fclass"]}
# Geofabrik writes B for both ways, F for as drawn and T for against the drawing.
_ONEWAY = {"b": "no", "f": "yes", "t": "-1", "reverse": "-1", "-1.0": "-1"}
_ONEWAY_TAG = re.compile(r'"oneway"=>"([^"]*)"')


def holds_ways(links: Table, directions: str | None) -> bool:
    """Whether the rows are ways, whose directions they or the user's `directions` state."""
    is_osm = links.has("osm_id") and "highway" in links.peek(_HIGHWAY)
    return is_osm and (links.has("oneway") or links.has("other_tags") or bool(directions))


def as_edges(links: Table, directions: str | None) -> None:
    """Give the ways the columns of a graph's edges, and turn round those of oneway=-1."""
    sheet = links.pick({**_HIGHWAY, "oneway": [], "other_tags": [], "osm_id": [], "link_id": []})
    # GDAL keeps the tags without a column of their own in other_tags, as "key"=>"value".
    others = sheet.text("other_tags")
    tagged = each_distinct(others, lambda cell: "".join(_ONEWAY_TAG.findall(cell)), object)
    words = sheet.text("oneway") if "oneway" in sheet else tagged
    oneway = each_distinct(words, lambda word: _ONEWAY.get(word.lower(), word), object)
    if directions:
        oneway[oneway == ""] = "yes" if directions == "one-way" else "no"
    # An edge of a graph has been turned round already.
    if not links.has("reversed"):
        turn_round(links, oneway == "-1")
        links.put("reversed", np.zeros(len(sheet), int))
    links.put("oneway", oneway)
    links.put("highway", sheet.text("highway"))
    if "other_tags" in sheet:
        links.put("tags", each_distinct(others, lambda cell: cell.replace('"=>"', '": "'), object))
    if "link_id" not in sheet and len(set(sheet.text("osm_id"))) == len(sheet):
        links.put("link_id", sheet.columns["osm_id"])
