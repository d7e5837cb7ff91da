"""Reads a table of nodes, and works out the zones that it defines."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.words import counted
from equilearn.io.roads.headings import read_table, spellings
from equilearn.io.roads.options import Options
from equilearn.io.roads.parts import Coordinates, Supply, coordinates_of
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.ids import id_array, positions

_REQUIRED = {"node_id": ["node", "id", "osmid", "n"]}
_OPTIONAL = {
    "x": ["x_coord", "lon", "lng", "longitude"],
    "y": ["y_coord", "lat", "latitude"],
    "zone_id": ["zone", "taz"],
    "node_type": [],
    "is_centroid": ["centroid"],
}
_TRUE, _FALSE = r"true|t|yes|y|1([.,]0*)?", r"false|f|no|n|0([.,]0*)?"
# The demand's ids are taken as nodes only if over this share of them lie in the zone of that id.
_OWN_ZONE_SHARE = 0.9


class Nodes(NamedTuple):
    """What a node table states.

    Attributes:
        coordinates: The x and y of each node, which may be NaN.
        zones: The nodes of each zone, if there are zones.
        centroids: The nodes that carry no through traffic.
        headings: The `heading_key` of each of its columns, for the signatures of dialects.
        through_zones: Whether traffic may pass through the zones' other nodes, or None if the
            files leave that open.
    """

    coordinates: Coordinates
    zones: dict[Any, list[Any]] | None = None
    centroids: tuple[Any, ...] = ()
    headings: frozenset[str] = frozenset()
    through_zones: bool | None = None


def read_nodes(source: Any, options: Options) -> Nodes:
    table = read_table(source, _REQUIRED, spellings(_OPTIONAL), options)
    sheet = table.pick({**_REQUIRED, **_OPTIONAL})
    ids = sheet.keys("node_id")
    centroid = booleans(sheet, "is_centroid", False)
    centroid |= np.array([kind.lower() == "centroid" for kind in sheet.text("node_type")])
    coordinates = coordinates_of(sheet, "node_id")
    zones, centroids = _zones(sheet, ids, centroid), tuple(ids[centroid].tolist())
    return Nodes(coordinates, zones, centroids, frozenset(table.sheet.columns))


def booleans(sheet: Sheet, column: str, default: bool) -> np.ndarray:
    """Return a column of yes and no, however they are spelled, with `default` for blanks."""
    codes, words = pd.factorize(sheet.text(column))
    yes, no = (
        np.array([bool(re.fullmatch(pattern, word.lower())) for word in words])[codes]
        for pattern in (_TRUE, _FALSE)
    )
    sheet.refuse(~(yes | no | sheet.blank(column)), column, "must be true or false, 1 or 0")
    return ~no if default else yes


def fit_zones(supply: Supply, demands: list[Demand]) -> Supply:
    """Take the demand's ids as node ids if they cannot be zone ids.

    For most ids, the node with that id must lie in the zone with that id. Otherwise one mistyped
    zone would move all trips to unrelated nodes.
    """
    network = supply.network
    if not supply.with_zones or not network.zones_declared:
        return supply
    ends = [pd.unique(ids[d.trips > 0]) for d in demands for ids in (d.origin, d.destination)]
    named = id_array(list(dict.fromkeys(str(one) for ids in ends for one in ids)))
    zone, node = positions(network.zones, named), positions(network.nodes, named)
    known = zone >= 0
    if known.all() or (node < 0).any():
        return supply
    in_own_zone = network.zone_of[node[known]] == zone[known]
    if in_own_zone.sum() <= _OWN_ZONE_SHARE * len(named):
        return supply
    note = (
        f"The demand's ids are taken as node ids: all {len(named):,} are nodes, and "
        f"{(~known).sum():,} of them are not zones."
    )
    zones = {one: one for one in network.nodes[np.sort(node)].tolist()}
    return supply._replace(network=supply.with_zones(zones=zones), notes=[*supply.notes, note])


def zone_notes(supply: Supply) -> list[str]:
    """Tell the user where trips start and end, and which nodes carry no through traffic."""
    network, notes = supply.network, []
    if not network.zones_declared:
        notes.append("No zones are declared, so trips start and end at the node of the same id.")
    if several := (np.bincount(network.zone_of[network.zone_of >= 0]) > 1).sum():
        notes.append(
            f"Several nodes make up {counted(several, 'zone')}: a trip starts and ends at "
            "whichever of them is cheapest."
        )
    if closed := (~network.through).sum():
        notes.append(f"No through traffic passes {counted(closed, 'centroid node')}.")
    return notes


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
