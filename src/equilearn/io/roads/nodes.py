"""Reads a table of nodes, and works out the zones that it defines."""

import re
from contextlib import suppress
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.gis.geometry import with_points
from equilearn.io.roads.headings import Topic, has_amounts, read_table, spellings, varies
from equilearn.io.roads.options import Options, how_to
from equilearn.io.roads.parts import Coordinates, coordinates_of
from equilearn.io.tables.header import MissingColumns, heading_key
from equilearn.io.tables.sheet import Sheet, read_sheet
from equilearn.io.tables.text_files import File

_REQUIRED = {"node_id": ["node", "id", "osmid", "n", "no", "node_no"]}
_OPTIONAL = {
    "x": ["x_coord", "lon", "lng", "longitude"],
    "y": ["y_coord", "lat", "latitude"],
    "zone_id": ["zone", "taz", "zone_no", "taz_id"],
    "node_type": ["type", "kind", "node_class", "category"],
    "is_centroid": ["centroid", "is_zone"],
}
_TRUE, _FALSE = r"true|t|yes|y|1([.,]0*)?", r"false|f|no|n|0([.,]0*)?"
_CENTROID = re.compile(r"(zone|taz|external)?centroid(node)?|zone|taz")
_UNREAD = (
    Topic("zones", r"zones?|zone(id|no|num)|taz\w*|maz", "zone_id", has_amounts, ("zone_id",)),
    Topic(
        "through traffic", r"centroids?|\w*(through|thru)", "is_centroid", varies, ("is_centroid",)
    ),
    Topic("turns", r"u?turns?|penalty|toll", None, has_amounts),
)
ZONE_FILE = {
    "zone_id": ["zone", "id"],
    "nodes": ["activity_nodes", "access_node_vector", "node_id"],
}


class Nodes(NamedTuple):
    """What a node table states.

    Attributes:
        coordinates: The x and y of each node, which may be NaN.
        zones: The nodes of each zone, if there are zones.
        centroids: The nodes that carry no through traffic.
        headings: The `heading_key` of each of its columns, for the signatures of dialects.
        through_zones: Whether traffic may pass through the zones' other nodes, or None if the
            files leave that open.
        crs: The reference system of the coordinates, if the table states it.
        unnamed: Whether the nodes were found from the links' lines, and their ids made up.
    """

    coordinates: Coordinates
    zones: dict[Any, list[Any]] | None = None
    centroids: tuple[Any, ...] = ()
    headings: frozenset[str] = frozenset()
    through_zones: bool | None = None
    crs: str | None = None
    unnamed: bool = False


def read_nodes(source: Any, options: Options) -> Nodes:
    table = read_table(source, _REQUIRED, spellings(_OPTIONAL), options)
    sheet = table.pick({**_REQUIRED, **_OPTIONAL})
    # Of several systems of zones, the one under the usual heading is meant.
    topics = _UNREAD[1:] if "zone_id" in sheet else _UNREAD
    table.refuse_unread(topics, "time|utm|fare|name|parking|lanes?")
    ids = sheet.keys("node_id")
    centroid = booleans(sheet, "is_centroid", False)
    centroid |= _typed_as_centroids(sheet)
    coordinates = coordinates_of(with_points(sheet), "node_id")
    zones, centroids = _zones(sheet, ids, centroid), tuple(ids[centroid].tolist())
    # A table that marks its centroids has said that the other nodes are none.
    through = None if sheet.blank("is_centroid").all() else True
    return Nodes(coordinates, zones, centroids, frozenset(table.sheet.columns), through, sheet.crs)


def with_zone_file(nodes: Nodes, file: File) -> Nodes:
    """Add the zones of a zone.csv that lists each one's nodes, as Path4GMNS and DTALite write it.

    Those nodes are junctions, so routes may pass through them. But a column node_id may list
    centroids, so that leaves it open.
    """
    sheet = None
    with suppress(MissingColumns):
        sheet = read_sheet(file, ZONE_FILE)
    if not sheet or sheet.blank("nodes").all():
        if nodes.zones or nodes.centroids:
            return nodes
        raise InputError(
            f"{file} does not list the nodes of its zones in activity_nodes, and no node has a "
            f"zone_id. To attach the zones by their places, give {how_to(f'zones {file}')}. If "
            f"the demand names nodes, give --ignore {file.name}."
        )
    listed = with_listed_zones(nodes, sheet)
    may_be_centroids = heading_key(sheet.headings["nodes"]) == "nodeid"
    return listed._replace(through_zones=nodes.through_zones) if may_be_centroids else listed


def with_listed_zones(nodes: Nodes, sheet: Sheet) -> Nodes:
    """Add the zones of a sheet with the columns of a `ZONE_FILE`."""
    file, sheet = sheet.source, sheet.where(~sheet.blank("nodes"))
    zones: dict[Any, list[Any]] = {}
    for zone, cell in zip(sheet.ids("zone_id").tolist(), sheet.text("nodes"), strict=True):
        listed = filter(None, map(str.strip, re.split(r"[;,|]|(?<=\d) +(?=\d)", cell)))
        zones.setdefault(zone, []).extend(node.removesuffix(".0") for node in listed)
    known = set(map(str, nodes.coordinates))
    placed = {str(node): str(zone) for zone, own in (nodes.zones or {}).items() for node in own}
    for zone, node in ((str(zone), node) for zone, own in zones.items() for node in own):
        if placed.setdefault(node, zone) != zone or (known and node not in known):
            other = f"is in zone {placed[node]} too" if placed[node] != zone else "is no node"
            raise InputError(f"{file} puts {node} in zone {zone}, and it {other}. Correct one.")
    names = set(map(str, zones))
    kept = {zone: own for zone, own in (nodes.zones or {}).items() if str(zone) not in names}
    return nodes._replace(zones=kept | zones, through_zones=True)


def booleans(sheet: Sheet, column: str, default: bool) -> np.ndarray:
    """Return a column of yes and no, however they are spelled, with `default` for blanks."""
    codes, words = pd.factorize(sheet.text(column))
    yes, no = (
        np.array([bool(re.fullmatch(pattern, word.lower())) for word in words])[codes]
        for pattern in (_TRUE, _FALSE)
    )
    sheet.refuse(~(yes | no | sheet.blank(column)), column, "must be true or false, 1 or 0")
    return ~no if default else yes


def _typed_as_centroids(sheet: Sheet) -> np.ndarray:
    """Return a mask of the nodes whose type is centroid. Refuse a type that only resembles that."""
    codes, kinds = pd.factorize(sheet.text("node_type"))
    keys = [re.sub(r"[\W_]", "", normalize("NFKC", kind).casefold()) for kind in kinds]
    typed = np.array([bool(_CENTROID.fullmatch(key)) for key in keys])
    alike = np.array([bool(re.search(r"(?<!no[nt])centroid(?!conn)", key)) for key in keys])
    sheet.refuse((alike & ~typed)[codes], "node_type", "may mean a centroid. If so, write centroid")
    return typed[codes]


def _zones(sheet: Sheet, ids: np.ndarray, centroid: np.ndarray) -> dict[Any, list[Any]] | None:
    """Return each zone's centroids if it has any, and else all its nodes."""
    placed = ~sheet.blank("zone_id")
    zone = sheet.where(placed).ids("zone_id")
    members: dict[Any, list[Any]] = {}
    centres: dict[Any, list[Any]] = {}
    for name, node, central in zip(
        zone.tolist(), ids[placed].tolist(), centroid[placed], strict=True
    ):
        (centres if central else members).setdefault(name, []).append(node)
    # Where no cell is blank, a 0 on several nodes is how the file says "no zone".
    for zero in 0, "0":
        if placed.all() and len(members.get(zero, ())) > 1:
            del members[zero]
    return members | centres or None
