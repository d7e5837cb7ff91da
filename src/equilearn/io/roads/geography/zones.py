"""Reads zones that are points or polygons, and attaches them to the roads by connectors."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.gis import attachment, geometry
from equilearn.io.gis import crs as systems
from equilearn.io.gis.junctions import SNAP
from equilearn.io.roads.geography.layers import zone_layer
from equilearn.io.roads.geography.places import all_lines, new_ids, node_places
from equilearn.io.roads.headings import Table, read_table, spellings
from equilearn.io.roads.links.columns import each_distinct
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.nodes import ZONE_FILE, with_listed_zones
from equilearn.io.roads.options import Options, how_to
from equilearn.io.roads.zones import is_nominal
from equilearn.io.tables.sheet import Sheet, naming
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.link_shapes import LinkShapes

_ID = {
    "zone_id": ["zone", "taz", "taz_id", "zone_no", "zone_number", "id", "no", "zone_name", "name"]
}
_XY = {
    "x": ["x_coord", "centroid_x", "lon", "lng", "longitude"],
    "y": ["y_coord", "centroid_y", "lat", "latitude"],
}
_NODES = {"nodes": ZONE_FILE["nodes"]}
_WKT = {"geometry": geometry.GEOMETRY_COLUMNS}
_ZONE_HEADING = re.compile(r"(?!.*(name|type|area)).*(taz|zone)", re.IGNORECASE)
_MOTORWAY = re.compile(r"(motorway|freeway|expressway|interstate|autobahn)s?")
_RAMP = re.compile(r".*ramps?|(motorway|freeway|trunk)[\W_]*link|slip[\W_]*road")
# A zone is refused if its connector is longer than this many metres, and than the network is wide.
_FAR = 5_000


class _Roads(NamedTuple):
    """The nodes that links touch, on a plane in metres."""

    ids: np.ndarray
    ends: np.ndarray  # positions in `ids`, by (tail and head, link)
    xy: Floats  # in the network's own system
    flat: Floats  # in metres


def with_zones(record: NetworkRecord, source: Any, options: Options) -> NetworkRecord:
    """Attach the zones in `source`, unless it lists their nodes. Refuse if zones are lacking."""
    if source is not None:
        with naming("zones", source):
            table = read_table(zone_layer(source), _ID, spellings(_XY), options)
            _refuse_unclear_id(table)
            if not (record.nodes.unnamed or table.peek(_NODES).blank("nodes").all()):
                return replace(
                    record, nodes=with_listed_zones(record.nodes, table.pick(_ID | _NODES))
                )
            return _attached(record, table.pick(_ID | _XY | _WKT), options)
    if record.nodes.unnamed:
        raise InputError(
            f"{record.source} names no nodes, so the demand's ids mean nothing in it. Give the "
            f"zones as points or polygons with {how_to('zones FILE')}."
        )
    if options.connectors:
        raise InputError(f"connectors is for zones that are given with {how_to('zones FILE')}.")
    return record


def _refuse_unclear_id(table: Table) -> None:
    """Refuse a column such as id, which may merely count the rows, beside one such as TAZ20."""
    taken = table.peek(_ID).headings["zone_id"]
    others = list(filter(_ZONE_HEADING.match, table.sheet.headings.values()))
    if others and taken not in others and "zone_id" not in table.mapped:
        raise InputError(
            f"{table.sheet.source} may have its zones' ids in {taken} or in {others[0]}. Say "
            f"which, as with {how_to(f'column zone_id={others[0]}', 'columns')}."
        )


def _attached(record: NetworkRecord, sheet: Sheet, options: Options) -> NetworkRecord:
    """Give each zone a centroid, and two-way connectors to the nearest nodes that suit.

    A node suits a class if the class can get from it to the bulk of the network and back, and it
    is not on a motorway. Connectors are uncongested, and centroids carry no through traffic.
    """
    node_ids, ends, xy = node_places(record)
    lines = all_lines(record.shapes, xy[ends])
    if not len(lines.points):
        raise InputError(
            f"The zones of {sheet.source} cannot be attached, since {record.source} has no "
            "geometry and its nodes have no coordinates."
        )
    ids, zones = _zones_of(sheet)
    crs = systems.settled(record.source, record.crs, None, lines)
    own = systems.system_of(sheet.source, attachment.centres(zones), sheet.crs, lines.points, crs)
    shapely = geometry.load_shapely()
    if own and crs:
        zones = shapely.transform(zones, lambda points: systems.converted(points, own, crs))
    record = replace(record, crs=crs or sheet.crs)
    plane, middles = systems.MetricPlane(lines, record.crs), attachment.centres(zones)
    roads, flat = _Roads(node_ids, ends, xy, plane(xy)), plane(middles)

    centroid = _existing_centroids(record, roads, ids, flat)
    loose = np.flatnonzero(centroid < 0)
    names = np.r_[node_ids, new_ids(node_ids, len(loose), "centroid")]
    centroid[loose] = len(node_ids) + np.arange(len(loose))
    if len(loose):
        flat_zones = shapely.transform(zones[loose], plane)
        zone, node = _choose_nodes(
            record, roads, flat_zones, flat[loose], options.connectors or 1
        ).T
        everywhere = _Roads(names, ends, np.r_[xy, middles[loose]], np.r_[roads.flat, flat[loose]])
        joined = np.array([centroid[loose][zone], node])
        _check_distances(record, sheet.source, everywhere, joined, ids[loose][zone])
        record = _with_connectors(record, everywhere, joined, ids[loose][zone])
    own_nodes = names[centroid].tolist()
    added = zip(names[centroid[loose]].tolist(), map(tuple, middles[loose].tolist()), strict=True)
    if record.nodes.zones:
        record.notes.append(f"The zones of {sheet.source} take the place of those of the nodes.")
    nodes = record.nodes._replace(
        coordinates=record.nodes.coordinates | dict(added),
        zones={zone: [node] for zone, node in zip(ids.tolist(), own_nodes, strict=True)},
        centroids=tuple(dict.fromkeys([*record.nodes.centroids, *own_nodes])),
    )
    return replace(record, nodes=nodes)


def _zones_of(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """Return the zones' sorted ids and their geometries. Polygons of one id make up one zone."""
    shapely = geometry.load_shapely()
    zones = geometry.geometry_of(sheet).copy()
    missing = shapely.is_missing(zones) | shapely.is_empty(zones)
    xy = np.transpose([sheet.where(missing).numbers(axis, np.nan) for axis in "xy"])
    zones[missing] = shapely.points(xy)
    wrong = ~np.isfinite(shapely.bounds(zones)).all(axis=1) | (shapely.get_dimensions(zones) == 1)
    sheet.refuse(wrong, "zone_id", "has no point or polygon. Give it one, or an x and a y")
    codes, ids = pd.factorize(sheet.ids("zone_id"), sort=True)
    repeated = pd.Index(codes).duplicated()
    sheet.refuse(repeated & (shapely.get_dimensions(zones) == 0), "zone_id", "stands twice")
    merged = zones[np.unique(codes, return_index=True)[1]]
    for code, parts in pd.Series(zones).groupby(codes) if repeated.any() else ():
        merged[code] = shapely.union_all(shapely.make_valid(parts.to_numpy()))
    return ids, merged


def _touched(roads: _Roads, links: np.ndarray) -> np.ndarray:
    """Return a mask of the nodes at which one of the marked `links` starts or ends."""
    return np.bincount(roads.ends[:, links].ravel(), minlength=len(roads.ids)) > 0


def _centroids(record: NetworkRecord, roads: _Roads) -> np.ndarray:
    """Return a mask of the nodes that are stated to be centroids, or have only connectors."""
    stated = positions(pd.unique(id_array(record.nodes.centroids)), roads.ids) >= 0
    return stated | ~_touched(roads, ~record.connector)


def _existing_centroids(
    record: NetworkRecord, roads: _Roads, ids: np.ndarray, flat: Floats
) -> np.ndarray:
    """Return for each zone the centroid that lies at its middle or else has its id, or -1."""
    from scipy.spatial import KDTree

    # A model's own connectors may have no type, but only a time of 0 or a capacity like 9999.
    road = (record.free_time > 0) & ~is_nominal(record.capacity) & ~record.connector
    same = positions(roads.ids, ids)
    if (
        road.any()
        and not record.nodes.unnamed
        and not np.r_[_touched(roads, road), True][same].any()
    ):
        return same.astype(int)
    centroids = np.flatnonzero(_centroids(record, roads) & np.isfinite(roads.flat).all(axis=1))
    if not len(centroids):
        return np.full(len(ids), -1)
    gap, nearest = KDTree(roads.flat[centroids]).query(flat)
    by_id = np.full(len(ids), -1) if record.nodes.unnamed else positions(roads.ids[centroids], ids)
    return np.r_[centroids, -1][np.where(gap <= SNAP, nearest, by_id)]


def _matching(kinds: np.ndarray, form: re.Pattern[str]) -> np.ndarray:
    return each_distinct(kinds, lambda kind: bool(form.fullmatch(str(kind).lower())), bool)


def _choose_nodes(
    record: NetworkRecord, roads: _Roads, zones: np.ndarray, middles: Floats, each: int
) -> np.ndarray:
    """Return the pairs (zone, node) to connect, so that every class has nodes that suit it."""
    kinds = np.full(len(record.ids), "") if record.link_type is None else record.link_type
    motorway, ramp = _matching(kinds, _MOTORWAY), _matching(kinds, _RAMP)
    closed, pairs = _centroids(record, roads), []
    for allowed in {own.tobytes(): own for own in record.allowed if own.any()}.values():
        links = allowed & ~closed[roads.ends].any(axis=0)
        usable = attachment.connected_nodes(roads.ends[:, links], len(roads.ids))
        usable &= np.isfinite(roads.flat).all(axis=1)
        street = usable & _touched(roads, links & ~motorway & ~ramp)
        # Where there are only motorways and ramps, they have to do.
        choices = street & ~_touched(roads, motorway), street, usable
        nodes = np.flatnonzero(next((mask for mask in choices if mask.any()), usable))
        if not len(nodes):
            raise InputError(
                f"{record.source} has no placed node to which a zone could be attached."
            )
        zone, node = attachment.nearest_nodes(zones, middles, roads.flat[nodes], each).T
        pairs.append(np.c_[zone, nodes[node]])
    return np.unique(np.concatenate(pairs), axis=0)


def _spans(roads: _Roads, ends: np.ndarray) -> Floats:
    return np.linalg.norm(roads.flat[ends[0]] - roads.flat[ends[1]], axis=1)


def _check_distances(
    record: NetworkRecord, source: str, roads: _Roads, joined: np.ndarray, zones: np.ndarray
) -> None:
    """Refuse a zone far off the network, and note how long the connectors are."""
    metres, linked = _spans(roads, joined), roads.flat[: roads.ends.max() + 1]
    longest, width = np.argmax(metres), np.hypot(*(np.nanmax(linked, 0) - np.nanmin(linked, 0)))
    if metres[longest] > max(width, _FAR):
        raise InputError(
            f"{source}: the zone {zones[longest]} lies further from the roads than they are wide. "
            "Move it to where its trips enter them."
        )
    size = f", of {metres[longest]:,.0f} m," * bool(record.crs)
    record.notes.append(
        f"Attached {counted(len(set(zones)), 'zone')} by {counted(len(zones), 'connector')}, "
        f"two-way and uncongested. The longest{size} is that of zone {zones[longest]}."
    )


def _with_connectors(
    record: NetworkRecord, roads: _Roads, joined: np.ndarray, zones: np.ndarray
) -> NetworkRecord:
    """Add a link each way between the nodes that are `joined`, by (centroid and node, connector).

    A connector's time and length are those of the median road between ends as far apart. So they
    are in the network's own units, whatever those are. It is named for its one of the `zones`.
    """
    ends = np.array([joined.T.ravel(), joined[::-1].T.ravel()])
    count, spans = ends.shape[1], _spans(roads, roads.ends)
    real = (spans > 0) & ~record.connector

    def like_roads(values: Floats) -> Floats:
        return _spans(roads, ends) * (np.median(values[real] / spans[real]) if real.any() else 0)

    def extended(values: np.ndarray | None, more: Any) -> np.ndarray:
        values = np.full(len(record.ids), "", object) if values is None else values
        return np.concatenate([values, np.broadcast_to(more, (*values.shape[:-1], count))], axis=-1)

    added = {
        "ids": new_ids(record.ids, count // 2, "connector").repeat(2),
        "tail": roads.ids[ends[0]],
        "head": roads.ids[ends[1]],
        "backward": np.arange(count) % 2 == 1,
        "free_time": like_roads(record.free_time),
        "length": like_roads(record.length),
        "capacity": np.inf,
        **dict.fromkeys(("b", "preload", "toll"), 0.0),
        "power": 1.0,
        **dict.fromkeys(("allowed", "connector"), True),
        "link_type": "connector",
        "link_name": np.array([f"Zone {zone}" for zone in zones], object).repeat(2),
    }
    shapes = record.shapes and LinkShapes.of_counts(
        np.r_[record.shapes.points, roads.xy[ends.T.ravel()]], extended(record.shapes.counts, 2)
    )
    arrays: dict[str, Any] = {
        name: extended(getattr(record, name), more) for name, more in added.items()
    }
    return replace(record, **arrays, shapes=shapes)
