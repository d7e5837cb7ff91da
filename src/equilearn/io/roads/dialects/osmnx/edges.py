"""Reads a table of OSMnx's or pyrosm's edges, whose columns are OpenStreetMap's tags.

Lengths are in metres, speed_kph is in km/h and travel_time is in seconds. The link from node u to
node v with the key k has the id "u-v-k", whichever kind of graph or file it comes from.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.roads import units
from equilearn.io.roads.dialects.osmnx import tags
from equilearn.io.roads.dialects.osmnx.access import ACCESS_TAGS, allowed_uses, lowest_classes
from equilearn.io.roads.dialects.osmnx.directions import Directions, directions_of
from equilearn.io.roads.dialects.osmnx.speeds import mean_limit
from equilearn.io.roads.links.capacities import settle_capacity
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.osm_roads import METRES_AND_KMH, osm_record
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import Rows, directed_rows
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.links.uses import allowed_classes
from equilearn.io.tables.header import heading_key
from equilearn.io.tables.sheet import Sheet

_TAGS = [
    *ACCESS_TAGS,
    "junction",
    "lanes:both_ways",
    *(tag + way for tag in ("lanes", "maxspeed") for way in ("", ":forward", ":backward")),
]
_COLUMNS = {
    **{
        name: others for name, others in COLUMNS.items() if name not in ("two_way", "facility_type")
    },
    # In GraphML, id is the edge's key. In pyrosm's tables it is the id of its way.
    "link_id": ["edge_id"],
    "u": ["source"],
    "v": ["target"],
    **{name: [] for name in ("key", "id", "osmid", "osm_type", "highway", "reversed", "tags")},
    **{tag: [] for tag in _TAGS},
}
# These are about other travellers, or about what is not modelled, such as lanes for turning.
_HARMLESS = (
    r".*(bicycle|cycleway|foot|sidewalk|busway|parking|tram|turnlanes|original|taxi).*"
    r"|turn|lanes(psv|bus).*|oneway(tag|psv|bus)|reversedtag|traveltime|speedkph|width|estwidth"
)


def recognises(tables: Tables) -> bool:
    has = tables.links.has
    marks = has("osmid") or has("osm_type") or has("u", "v", "key") or has("u", "v", "maxspeed")
    return has("highway") and marks and not has("from_node_id")


def refuse_whole_ways(tables: Tables) -> None:
    """Refuse the ways that pyrosm gives without their nodes."""
    if tables.links.has("osm_type", "highway", "id") and not tables.links.has("u", "v"):
        raise InputError(
            f"{tables.links.sheet.source} holds whole ways, which are not split where they meet. "
            "Take the edges from pyrosm's get_network(..., nodes=True)."
        )


def read(tables: Tables) -> NetworkRecord:
    sheet = tags.without_toll_tag(tags.with_other_tags(tables.links.pick(_COLUMNS), _TAGS))
    ways = directions_of(sheet)
    plain = settle_capacity(tables, _plain_columns(tables, sheet, ways), per_lane=False)
    by_tags = replace(plain, columns={"allowed_uses": allowed_uses(sheet)})
    by_tags = replace(by_tags, headings={"allowed_uses": "OpenStreetMap's access tags"})
    allowed = allowed_classes(tables, by_tags)
    if "allowed_uses" in sheet:
        allowed &= allowed_classes(tables, plain)
    forward, backward = allowed & ways.forward, allowed & ways.backward
    if not sheet.blank("link_id").all():
        return osm_record(tables, directed_rows(tables, plain, forward, backward))

    # Each direction has an id of its own here, so the usual note on two-way links would mislead.
    rows = directed_rows(replace(tables, notes=[]), plain, forward, backward)
    if closed := (~allowed.any(axis=0)).sum():
        tables.notes.append(f"Left out: {counted(closed, 'edge')} that the traffic may not use.")
    tables.notes.append("A link's id is u-v-key: its first node, its second, and the edge's key.")
    record = osm_record(tables, rows)
    return replace(record, ids=_link_ids(sheet, rows), backward=np.zeros_like(rows.backward))


def _plain_columns(tables: Tables, sheet: Sheet, ways: Directions) -> Sheet:
    """Add the columns of a plain table, made from the tags."""
    columns, headings = dict(sheet.columns), dict(sheet.headings)
    columns["facility_type"] = lowest_classes(sheet)
    columns["name"] = tags.joined(sheet, "name")
    by_direction = {"lanes": _lanes(sheet, ways), "free_speed": _speeds(tables, sheet, ways)}
    for name, (forward, backward) in by_direction.items():
        columns[name] = np.where(ways.forward, forward, backward)
        headings.setdefault(name, name)
        if (ways.forward & ways.backward).any():
            columns[f"{name}_ba"], headings[f"{name}_ba"] = backward, headings[name]
    time = headings.get("free_flow_time", "")
    if heading_key(time) == "traveltime" and not units.from_heading(
        sheet, "free_flow_time", units.MINUTES
    ):
        headings["free_flow_time"] = f"{time} (s)"
    return replace(sheet, columns=columns, headings=headings)


def _by_row(ways: Directions, along: Floats, against: Floats) -> tuple[Floats, Floats]:
    """Turn values along and against a way into those along and against its row.

    A row whose parts run both along and against their ways gets the lesser value.
    """

    def least(with_way: Floats, against_way: Floats) -> Floats:
        first, second = (
            np.where(ways.along, with_way, np.nan),
            np.where(ways.against, against_way, np.nan),
        )
        return np.fmin(first, second)

    return least(along, against), least(against, along)


def _first_known(*choices: Floats) -> Floats:
    return pd.DataFrame(np.array(choices)).bfill().to_numpy()[0]


def _lanes(sheet: Sheet, ways: Directions) -> tuple[Floats, Floats]:
    """Return the lanes along and against each row. Of merged ways, the narrowest counts."""
    total, along, against, shared = (
        tags.least_number(sheet, f"lanes{part}")
        for part in ("", ":forward", ":backward", ":both_ways")
    )
    # The tag lanes counts both directions, and a lane in the middle that serves for turning.
    through = total - np.nan_to_num(shared)
    sides = _by_row(
        ways,
        _first_known(along, through - against, through / 2),
        _first_known(against, through - along, through / 2),
    )
    one_way = _first_known(along, total, against)
    forward, backward = (np.maximum(np.where(ways.two_way, side, one_way), 1) for side in sides)
    return forward, backward


def _speeds(tables: Tables, sheet: Sheet, ways: Directions) -> tuple[Floats, Floats]:
    """Return the speeds along and against each row: those in the table, or else the limits."""
    limit, along, against = (
        tags.each_tag(sheet, f"maxspeed{part}", mean_limit, float)
        for part in ("", ":forward", ":backward")
    )
    sides = _by_row(ways, _first_known(along, limit), _first_known(against, limit))
    one_way = _first_known(along, limit, against)
    heading = units.Units(speed=units.from_heading(sheet, "free_speed", units.METRES_A_MINUTE))
    unit = (
        tables.options.units.otherwise(heading).otherwise(tables.config).otherwise(METRES_AND_KMH)
    )
    per_minute = units.METRES_A_MINUTE
    factor = per_minute["km/h"] / per_minute[unit.speed.among(per_minute)] if unit.speed else 1
    stated = _stated_speeds(sheet)
    forward, backward = (
        _first_known(stated, factor * np.where(ways.two_way, side, one_way)) for side in sides
    )
    return forward, backward


def _stated_speeds(sheet: Sheet) -> Floats:
    """Return the table's own speeds, with the mean of those that simplifying has listed."""
    listed = np.array([cell.startswith("[") for cell in sheet.text("free_speed")], bool)
    speeds = np.empty(len(sheet))
    speeds[listed] = tags.each_tag(sheet.where(listed), "free_speed", mean_limit, float)
    speeds[~listed] = sheet.where(~listed).numbers("free_speed", np.nan)
    return speeds


def _link_ids(sheet: Sheet, rows: Rows) -> np.ndarray:
    """Return "u-v-key" for each link. One whose key is taken, or missing, gets a free number."""
    column = "id" if "key" not in sheet and "osmid" in sheet else "key"
    blank = sheet.blank(column)
    keys = np.full(len(sheet), "0", object)
    keys[~blank] = sheet.where(~blank).ids(column).astype(str)
    starts = [f"{u}-{v}-" for u, v in zip(rows.tail.tolist(), rows.head.tolist(), strict=True)]
    ids = np.array(starts, object) + keys[rows.row]
    # The rows themselves keep their keys, and the directions that were added to them give way.
    order = np.argsort(rows.backward, kind="stable")
    taken, tried = set(ids), defaultdict[str, int](int)
    for link in order[pd.Index(ids[order]).duplicated()]:
        while ids[link] in taken:
            ids[link] = f"{starts[link]}{tried[starts[link]]}"
            tried[starts[link]] += 1
        taken.add(ids[link])
    return ids


DIALECT = Dialect(
    "osmnx", "OpenStreetMap's edges (OSMnx, pyrosm)", _COLUMNS, recognises, read, _HARMLESS
)
