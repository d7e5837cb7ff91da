"""Gives a link table the nodes, directions and lengths that it lacks, from its geometry."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.extras import MissingExtraError
from equilearn._util.types import Floats
from equilearn.io.gis import crs as systems
from equilearn.io.gis import geometry
from equilearn.io.gis.junctions import SNAP, Junctions, Lines, find_junctions
from equilearn.io.roads.geography.directions import with_directions
from equilearn.io.roads.geography.lengths import needs_lengths, with_lengths
from equilearn.io.roads.geography.osm_ways import as_edges, holds_ways
from equilearn.io.roads.geography.places import new_ids, nodes_in_system
from equilearn.io.roads.headings import Table, read_table
from equilearn.io.roads.links.columns import COLUMNS, ENDS, by_direction
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.nodes import Nodes
from equilearn.io.roads.options import Options, how_to
from equilearn.io.tables.cells import BLANKS
from equilearn.io.tables.formats import WORKBOOK
from equilearn.io.tables.header import MissingColumns, heading_key
from equilearn.io.tables.sheet import Sheet, read_sheet
from equilearn.io.tables.text_files import File
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.link_shapes import LinkShapes

_SUMMED = "length", "free_flow_time", "toll"
# Each piece of a line that is split takes its share of these columns.
_SHARED_OUT = {**{name: COLUMNS[name] for name in _SUMMED}, **by_direction(COLUMNS, *_SUMMED)}
# HERE and TomTom split lines at bridges too, and give each end a level, of about 10 m.
_LEVELS, _LEVEL_HEIGHT = {"f_zlev": ["f_elev", "from_level"], "t_zlev": ["t_elev", "to_level"]}, 10
_LONGEST_BLANK = max(map(len, BLANKS))
_WKT = {"geometry": geometry.GEOMETRY_COLUMNS}


def read_link_table(source: Any, known: tuple[str, ...], options: Options) -> Table:
    """Read a table of links that names their nodes, or else has their geometry."""
    if not isinstance(source, File) or source.format not in (None, WORKBOOK):
        table = read_table(source, {}, known, options)
        if table.sheet.geometry is not None or len(table.peek(ENDS).columns) == len(ENDS):
            return table
    try:
        return read_table(source, ENDS, known, options)
    except MissingColumns as missing:
        with suppress(MissingColumns):
            if not missing.found:
                return read_table(source, _WKT, known, options)
        raise


def with_geometry(tables: Tables) -> Tables:
    """Return the tables with what the links' geometry adds. The table of links changes in place."""
    links, options = tables.links, tables.options
    is_layer, has_nodes = links.sheet.geometry is not None, names_nodes(links)
    needed = not has_nodes or needs_lengths(links)
    _refuse_cut_heading(links, options)
    try:
        _parse_geometry(tables)
    except MissingExtraError as error:
        if not has_nodes or (needed and not links.has("length")):
            raise
        tables.notes.append(f"The links are drawn as straight lines. {error}")
    if has_nodes and options.snap is not None:
        raise InputError(f"{links.sheet.source} names its nodes, so leave snap (--snap) out.")
    if links.sheet.geometry is not None and (is_layer or needed or tables.nodes.crs):
        tables = _in_one_system(tables, needed, has_nodes)
        if not has_nodes:
            tables = _with_nodes(tables)
        tables = with_lengths(tables)
    if has_nodes:
        with_directions(tables, drawn=False)
    return tables


def names_nodes(links: Table) -> bool:
    """Whether the table has both ends of its links. One alone is refused as a misspelling."""
    ends = links.peek(ENDS)
    # These headings have other meanings too, such as the source of the data.
    lone = [h for h in ends.headings.values() if h.lower() not in ("source", "src", "a", "b", "v")]
    if len(ends.columns) == 1 and lone:
        other = "to" if "from" in ends else "from"
        raise MissingColumns(
            f"{ends.source} has the column {lone[0]}, and none for the links' other end. Name it "
            f"with {how_to(f'column {other}=HEADING', 'columns')}."
        )
    return len(ends.columns) == len(ENDS)


def _refuse_cut_heading(links: Table, options: Options) -> None:
    heading = links.sheet.headings.get("freeflow", "")
    if heading.endswith("_") and "freeflow" not in map(heading_key, options.columns.values()):
        raise InputError(
            f"{links.sheet.source}: the heading {heading} is cut off, and may be a time or a "
            f"speed. Say which, as with {how_to(f'column free_speed={heading}', 'columns')}."
        )


def _parse_geometry(tables: Tables) -> None:
    """Give the sheet the geometry in its column of WKT, or in the geometry.csv of GMNS."""
    links = tables.links
    if links.sheet.geometry is not None:
        return
    own = links.pick(_WKT)
    drawn = "geometry" in own and any(
        len(str(cell)) > _LONGEST_BLANK for cell in own.columns["geometry"]
    )
    lines = geometry.geometry_of(own) if drawn else None
    if (file := tables.side.get("geometry")) and links.has("geometry_id"):
        stored = read_sheet(file, {"geometry_id": [], **_WKT})
        named, shared = ~links.sheet.blank("geometryid"), np.full(len(own), None, object)
        at = positions(stored.keys("geometry_id"), links.sheet.where(named).ids("geometryid"))
        shared[named] = np.r_[geometry.geometry_of(stored), np.array([None])][at]
        lines = shared if lines is None else np.where(pd.isna(lines), shared, lines)
    links.sheet = replace(links.sheet, geometry=lines)


def _in_one_system(tables: Tables, needed: bool, has_nodes: bool) -> Tables:
    """Settle the links' reference system, and bring the nodes into it."""
    sheet, given = tables.links.sheet, tables.options.crs
    shapes = geometry.link_shapes(geometry.geometry_of(sheet))
    if not len(shapes.points):
        if needed:
            raise InputError(f"{sheet.source} holds no lines. Name the layer that has the links.")
        return tables
    try:
        crs = systems.settled(sheet.source, tables.crs, given, shapes)
    except InputError as error:
        if needed or given:
            raise
        tables.notes.append(f"The reference system is left unknown. {error}")
        crs = None
    if crs and not (tables.crs or given):
        tables.notes.append("No reference system is stated: the coordinates are evidently degrees.")
    try:
        nodes = nodes_in_system(tables.nodes, shapes.points, crs)
    except InputError as error:
        if not has_nodes:
            raise
        tables.notes.append(f"The nodes are placed at the ends of their lines. {error}")
        unplaced = dict.fromkeys(tables.nodes.coordinates, (np.nan, np.nan))
        nodes = tables.nodes._replace(coordinates=unplaced, crs=crs)
    return replace(tables, crs=crs, nodes=nodes)


def _with_nodes(tables: Tables) -> Tables:
    """Make a row of each piece of line between two junctions, and give it the ids of its ends."""
    links, snap = tables.links, tables.options.snap
    if holds_ways(links, tables.options.directions):
        as_edges(links, tables.options.directions)
        snap = SNAP if snap is None else snap  # ways that meet share a point, so a gap is meant
    else:
        with_directions(tables, drawn=True)
    lines, rows = _lines_of(links)
    plane = systems.MetricPlane(lines.shapes, tables.crs)
    found = find_junctions(lines, plane, snap, links.has("osm_id"))
    tables.notes.extend(found.notes)
    ids = _node_ids(tables, found, plane)
    _share_out(tables, rows[found.line], found.shapes)
    links.drop(links.peek(ENDS).headings.values())
    links.put("from", ids[found.ends[0]])
    links.put("to", ids[found.ends[1]])
    placed = dict(zip(ids.tolist(), map(tuple, found.points.tolist()), strict=True))
    nodes = tables.nodes._replace(coordinates=tables.nodes.coordinates | placed)
    return replace(tables, nodes=nodes._replace(unnamed=not tables.nodes.coordinates))


def _lines_of(links: Table) -> tuple[Lines, np.ndarray]:
    """Return each unbroken part of a row's line, and the row that it belongs to."""
    shapely, sheet = geometry.load_shapely(), links.sheet
    joined = geometry.joined_lines(geometry.geometry_of(sheet))
    why = "is no line, so the link has no place. Draw it, or delete the row"
    replace(sheet, columns={}).refuse(geometry.link_shapes(joined).counts == 0, "geometry", why)
    parts, rows = geometry.parts_of_lines(joined)
    shapes = geometry.link_shapes(parts)
    heights = shapely.get_coordinates(parts, include_z=True)[:, 2]
    if len((levels := links.pick(_LEVELS)).columns) == len(_LEVELS):
        heights[:] = np.nan
        for name, at in zip(_LEVELS, (shapes.offsets[:-1], shapes.offsets[1:] - 1), strict=True):
            heights[at] = _LEVEL_HEIGHT * levels.numbers(name, 0.0)[rows]
    return Lines(shapes, heights, lambda line: sheet.place(rows[line])), rows


def _node_ids(tables: Tables, found: Junctions, plane: systems.MetricPlane) -> np.ndarray:
    """Return the id of the listed node that lies at each junction, or else a new one."""
    from scipy.spatial import KDTree

    nodes: Nodes = tables.nodes
    if not nodes.coordinates:
        return np.arange(1, len(found.points) + 1)
    listed, xy = id_array(list(nodes.coordinates)), np.array(list(nodes.coordinates.values()))
    if not (placed := np.isfinite(xy).all(axis=1)).all():
        raise InputError(
            f"The node {listed[~placed][0]} has no coordinates, and {tables.links.sheet.source} "
            "does not name its links' nodes. Give the one or the other."
        )
    gap, at = KDTree(plane(found.points)).query(plane(xy))
    reach = max(tables.options.snap or 0, SNAP)
    _refuse_stray_nodes(nodes, listed, gap, at, reach)
    ids = new_ids(listed, len(found.points), "node")
    ids[at[gap <= reach]] = listed[gap <= reach]
    return ids


def _refuse_stray_nodes(
    nodes: Nodes, listed: np.ndarray, gap: Floats, at: np.ndarray, reach: float
) -> None:
    """Refuse a zone's node that is at no junction, and two nodes at one."""
    in_zones = [node for members in (nodes.zones or {}).values() for node in members]
    stray = (gap > reach) & (
        (positions(pd.unique(id_array(in_zones)), listed) >= 0) | (gap > reach).all()
    )
    if stray.any():
        raise InputError(
            f"The node {listed[stray][0]} lies {gap[stray][0]:,.3g} m from the nearest end of a "
            f"line. Move it there, raise {how_to('snap METRES')}, or give zones that need "
            f"connectors with {how_to('zones FILE')}."
        )
    near = np.flatnonzero(gap <= reach)
    if len(twice := near[pd.Index(at[near]).duplicated()]):
        first, second = listed[near[at[near] == at[twice[0]]]][:2]
        raise InputError(
            f"The nodes {first} and {second} lie at the same end of a line. Keep one, or give the "
            "links the columns from and to."
        )


def _share_out(tables: Tables, rows: np.ndarray, pieces: LinkShapes) -> None:
    """Repeat each row for each of its pieces, which share out its length, time and toll."""
    links, whole = tables.links, tables.links.peek({"link_id": COLUMNS["link_id"]})
    several = np.bincount(rows)[rows] > 1
    if not several.any():
        return
    links.sheet = replace(links.sheet.where(rows), geometry=geometry.line_strings(pieces))
    size = geometry.load_shapely().length(links.sheet.geometry) + np.finfo(float).tiny
    share = size / np.bincount(rows, size)[rows]
    summed: Sheet = links.peek(_SHARED_OUT)
    for name, heading in summed.headings.items():
        links.put(heading, summed.numbers(name, np.nan) * share)
    ids = rows + 1 if whole.blank("link_id").all() else whole.ids("link_id")[rows]
    number = np.arange(len(rows)) - rows.searchsorted(rows) + 1
    named = [
        f"{i}_{n}" if split else str(i) for i, n, split in zip(ids, number, several, strict=True)
    ]
    links.put(whole.headings.get("link_id", "link_id"), np.array(named, object))
    tables.notes.append(
        f"A line in several pieces gives several links, such as {named[np.argmax(several)]}. They "
        "share out its length, time and toll."
    )
