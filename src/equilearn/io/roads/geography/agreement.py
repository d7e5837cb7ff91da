"""Checks that a layer's links agree with their lines, and counts a line that is drawn twice once.

Each of these faults would give a network that can be solved, and flows that are wrong.
"""

import shlex
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.words import counted
from equilearn.io.gis import crs as systems
from equilearn.io.gis import geometry
from equilearn.io.gis.junctions import SNAP
from equilearn.io.roads.geography.lengths import states_times
from equilearn.io.roads.geography.places import meeting_points
from equilearn.io.roads.links.columns import COLUMNS, ENDS
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.options import how_to
from equilearn.io.roads.zones import is_nominal
from equilearn.roads.model.link_shapes import LinkShapes

# Lines may end this many metres from their node, as where a whole interchange is made one node.
_WIDEST_JUNCTION = 200.0
# A stated length must lie within these multiples of its line's, unless the two differ by less than
# so many metres. A road may be far longer than a line that is drawn straight, but hardly shorter.
_LEAST_LENGTH, _MOST_LENGTH, _LENGTH_SLACK = 1 / 3, 10, 100.0
# Two drawings of one road have times and capacities within this share of each other.
_ALIKE = 0.01


def agreeing(tables: Tables, record: NetworkRecord, has_nodes: bool) -> NetworkRecord:
    """Return the record without duplicated lines. Refuse nodes and lengths that its lines belie.

    `has_nodes` says whether the table itself names the nodes of its links.
    """
    if (shapes := record.shapes) is None or not len(shapes.points):
        return record
    if tables.crs:
        crs = systems.named(tables.crs)
        if has_nodes and not set(ENDS) <= tables.links.mapped:
            _refuse_scattered_nodes(tables, record, shapes, crs)
        if not (tables.options.units.length or states_times(tables.links)):
            _refuse_stray_lengths(tables, record, shapes, crs)
    return record if has_nodes else _without_duplicates(tables, record, shapes)


def _refuse_scattered_nodes(
    tables: Tables, record: NetworkRecord, shapes: LinkShapes, crs: str
) -> None:
    """Refuse a node whose lines end far apart. It would carry traffic across the gap in no time."""
    if not len(drawn := np.flatnonzero((shapes.counts > 0) & ~record.connector)):
        return
    codes, ids = pd.factorize(np.r_[record.tail[drawn], record.head[drawn]])
    ends, tips = codes.reshape(2, -1), geometry.shape_ends(shapes)[:, drawn]
    tips = systems.MetricPlane(shapes, crs)(tips.reshape(-1, 2)).reshape(tips.shape)
    places = (meeting_points(tips, ends, len(ids)) @ [1, 1j])[ends]
    gaps = np.minimum(*(abs(places - tip) for tip in tips @ [1, 1j]))
    end, link = np.unravel_index(gaps.argmax(), gaps.shape)
    if gaps[end, link] > _WIDEST_JUNCTION:
        node = ends[end, link]
        one, other = record.ids[drawn[[(ends == node).any(axis=0).argmax(), link]]]
        tail, head = (shlex.quote(tables.links.peek(ENDS).headings[name]) for name in ENDS)
        raise InputError(
            f"{record.source}: the links {one} and {other} both have the node {ids[node]}, and "
            f"their lines end {gaps.max():,.0f} m apart. Correct the columns {tail} and {head}, or "
            f"have the nodes found from the lines with {how_to(f'ignore {tail} --ignore {head}')}. "
            "If the columns are right, say so with "
            f"{how_to(f'column from={tail} --column to={head}', 'columns')}."
        )


def _refuse_stray_lengths(
    tables: Tables, record: NetworkRecord, shapes: LinkShapes, crs: str
) -> None:
    """Refuse a length out of all proportion to its line, such as 0 or one in another unit."""
    on_map = systems.map_lengths(shapes)
    road = (on_map > 0) & ~record.connector & ~is_nominal(record.capacity)
    if not (known := road & (record.length > 0)).any():
        return
    # Only the links that stand out on the map are measured on the Earth, beside a typical one.
    ratio = record.length / np.where(road, on_map, np.nan)
    typical = np.flatnonzero(known)[np.argsort(ratio[known])[known.sum() // 2]]
    odd = np.flatnonzero((ratio < ratio[typical] / 2) | (ratio > 2 * ratio[typical]))
    if not len(odd):
        return
    usual, *true = systems.true_lengths(shapes.take(np.r_[typical, odd]), crs)
    stated, metres = record.length[odd] * usual / record.length[typical], np.array(true)
    wrong = (stated < _LEAST_LENGTH * metres) | (stated > _MOST_LENGTH * metres)
    wrong &= np.abs(stated - metres) > _LENGTH_SLACK
    heading = tables.links.peek({"length": COLUMNS["length"]}).headings.get("length")
    if heading and wrong.any():
        link, more = odd[wrong][0], len(set(record.ids[odd[wrong]])) - 1
        others = f" The same holds for {counted(more, 'other link')}." if more else ""
        anew = how_to(f"ignore {shlex.quote(heading)}")
        meant = how_to(f"length-unit {record.length_unit or 'UNIT'}")
        raise InputError(
            f"{record.source}: link {record.ids[link]} has the {heading} {record.length[link]:g}, "
            f"and its line is {metres[wrong][0]:,.0f} m long.{others} Correct such cells or leave "
            f"them blank, or have all lines measured with {anew}. If the lengths are right, say "
            f"so with {meant}."
        )


def _without_duplicates(tables: Tables, record: NetworkRecord, shapes: LinkShapes) -> NetworkRecord:
    """Leave out each link that lies on an earlier one like it, which would double the capacity.

    Links that differ in type, toll or who may drive are lanes of their own, and stay.
    """
    tail, head = pd.factorize(np.r_[record.tail, record.head])[0].reshape(2, -1)
    between = tail * 2 * len(tail) + head
    links = np.flatnonzero(pd.Index(between).duplicated(keep=False) & (tail != head))
    if not len(links):
        return record
    kinds = [] if record.link_type is None else [record.link_type]
    keys = [values[links] for values in (*record.toll.round(3), *record.allowed, *kinds)]
    course = _courses(shapes.take(links), between[links], tables.crs)
    earliest = pd.Series(links).groupby([course, *keys]).transform("min").to_numpy()
    first, copies = earliest[earliest != links], links[earliest != links]
    if not len(copies):
        return record
    # Ways of OpenStreetMap that overlap are slips of its mappers, which the user cannot settle.
    if not tables.links.has("osm_id"):
        _refuse_unlike(record, first, copies)
    record.notes.append(
        f"Left out as duplicates: {counted(len(copies), 'link')}, such as link "
        f"{record.ids[copies[0]]}, which lies on link {record.ids[first[0]]}."
    )
    kept = np.delete(np.arange(len(record.ids)), copies)
    arrays: dict[str, Any] = {
        name: value[..., kept]
        for name, value in vars(record).items()
        if isinstance(value, np.ndarray)
    }
    return replace(record, **arrays, shapes=shapes.take(kept))


def _courses(lines: LinkShapes, between: np.ndarray, crs: str | None) -> np.ndarray:
    """Give the same label to the lines that lie on each other, and run `between` the same nodes."""
    shapely, plane = geometry.load_shapely(), systems.MetricPlane(lines, crs)
    flat = geometry.line_strings(lines._replace(points=plane(lines.points)))
    # In this order such lines are neighbours. The slanting axis parts the mirror images of a grid.
    order = np.lexsort((shapely.get_coordinates(shapely.centroid(flat)) @ [1, np.pi], between))
    gaps = shapely.hausdorff_distance(flat[order[1:]], flat[order[:-1]])
    return np.r_[0, np.cumsum((np.diff(between[order]) != 0) | (gaps > SNAP))][np.argsort(order)]


def _refuse_unlike(record: NetworkRecord, first: np.ndarray, copies: np.ndarray) -> None:
    values = np.array([record.free_time, record.capacity])
    unlike = ~np.isclose(values[:, first], values[:, copies], _ALIKE).all(axis=0)
    if unlike.any():
        raise InputError(
            f"{record.source}: the links {record.ids[first[unlike][0]]} and "
            f"{record.ids[copies[unlike][0]]} lie on each other, and differ in time or capacity. "
            "Delete one. If they are separate lanes, give them different types."
        )
