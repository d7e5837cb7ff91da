"""Finds the nodes of a layer of lines that names none, from where the lines meet.

Lines meet where their ends do, and where one ends on another, which is then split. Lines that only
cross do not meet. An end that nearly meets a line is refused, unless the user has set a tolerance.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.gis.crs import MetricPlane
from equilearn.io.gis.geometry import line_of, line_strings, load_shapely
from equilearn.roads.model.link_shapes import LinkShapes

#: Ends within this many metres are one node. That is more than rounding moves them (six decimals
#: of a degree are 0.11 m), and far less than a lane's width, the least between two junctions.
SNAP = 0.5
#: A larger tolerance would merge whole blocks.
MAX_SNAP = 50.0
# A dead end within this many metres of another line, which is a street's width, may be meant to
# meet it. Two junctions may be meant to be one if they are nearer than a lane is wide.
_DOUBTFUL_END, _DOUBTFUL_JUNCTION = 10.0, 2.5
# A node that is no dead end joins a passing line only within rounding, since it may be a bridge's.
_ROUNDING = 0.15
# Roads whose heights differ by more than this many metres pass over each other.
_CLEARANCE = 3.0
# The cells along each side of the raster that counts nodes. In a city, each is about 20 m wide.
_RASTER = 1024


class Lines(NamedTuple):
    """The lines of a layer.

    Attributes:
        shapes: Their points, in the layer's own system. Each line has some.
        heights: Each point's height, or NaN.
        place: Says where a line stands in its file, for a message.
    """

    shapes: LinkShapes
    heights: Floats
    place: Callable[[int], str]


class Junctions(NamedTuple):
    """The pieces of line that run from one node to the next.

    Attributes:
        shapes: The points of each piece.
        line: The position of the line that each piece is part of.
        ends: By (first and last, piece), the position of the node.
        points: Each node's x and y.
        notes: What was joined and what was not.
    """

    shapes: LinkShapes
    line: np.ndarray
    ends: np.ndarray
    points: Floats
    notes: list[str]


class _Near(NamedTuple):
    """Pairs of a node and a nearby line that does not end at it."""

    node: np.ndarray
    line: np.ndarray
    distance: Floats
    along: Floats  # the distance from the line's start to its point nearest the node


def find_junctions(
    lines: Lines, plane: MetricPlane, snap: float | None, at_shared_points: bool
) -> Junctions:
    """Join the lines, and split them where they meet between their ends.

    Args:
        lines: The lines.
        plane: Converts their points to metres.
        snap: The tolerance in metres that the user has set, if any.
        at_shared_points: Whether lines also meet at a point that both pass through, as the ways of
            OpenStreetMap do.
    """
    shapes, tolerance = lines.shapes, SNAP if snap is None else snap
    flat = shapes._replace(points=plane(shapes.points))
    shared = _shared_points(lines)
    tips = np.r_[
        shapes.offsets[:-1], shapes.offsets[1:] - 1, shared[: len(shared) * at_shared_points]
    ]
    labels, levelled = _cluster(flat.points[tips], lines.heights[tips], tolerance)
    ends = labels[: 2 * len(shapes.counts)].reshape(2, -1)
    # Nodes are numbered in the order of the file, and each lies where its first line has it.
    order = pd.unique(np.r_[ends.T.ravel(), labels])
    vertex = tips[np.unique(labels, return_index=True)[1]][order]
    ends = np.argsort(order)[ends]

    dead = _neighbour_counts(ends, len(vertex)) == 1
    near = _lines_near(flat, flat.points[vertex], ends, max(tolerance, _DOUBTFUL_END))
    on_line = _lies_on_line(lines, flat, near, vertex, dead, tolerance)
    if snap is None:
        _refuse_near_misses(lines, flat, near, on_line, vertex, ends, dead)
    cuts = _Near(*(column[on_line] for column in near))
    if len(cuts.node) and len(shared) and not at_shared_points:
        raise InputError(
            f"{lines.place(line_of(shapes)[shared[0]])}: the line crosses another at "
            f"{_spelled(shapes.points[shared[0]])}, which is a point of both, and the layer is not "
            "split at its other junctions. If they meet there, split both. If one is a bridge, "
            "delete that point."
        )
    notes = [f"The nodes are the lines' ends, joined within {tolerance:g} m."]
    if len(cuts.node):
        notes.append(f"Lines are split at {counted(len(set(cuts.node)), 'junction')} along them.")
    if passing := levelled + len(shared) * (not at_shared_points):
        notes.append(f"At {counted(passing, 'point')}, lines cross and are not joined.")
    return Junctions(*_split(shapes, flat, ends, cuts, vertex), shapes.points[vertex], notes)


def _spelled(point: Floats) -> str:
    return f"({point[0]:.9g}, {point[1]:.9g})"


def _shared_points(lines: Lines) -> np.ndarray:
    """Return the positions of the inner points at which two lines cross or part, at one height."""
    shapes = lines.shapes
    inner = np.ones(len(shapes.points), bool)
    inner[shapes.offsets[:-1]] = inner[shapes.offsets[1:] - 1] = False
    place, at = pd.factorize(shapes.points @ [1, 1j])[0], np.flatnonzero(inner)
    at = at[(place[at] != place[at - 1]) & (place[at] != place[at + 1])]
    at = at[np.bincount(place[at])[place[at]] > 1]
    if not len(at):
        return at
    # The two directions of a street may be drawn through the same points, and do not cross.
    sides = np.sort([place[at - 1], place[at + 1]], axis=0)
    passes = pd.DataFrame(
        {"at": at, "way": sides[0] * len(place) + sides[1], "z": lines.heights[at]}
    )
    groups = passes.groupby(place[at])
    apart = groups["z"].max() - groups["z"].min() > _CLEARANCE
    return groups["at"].first()[(groups["way"].nunique() > 1) & ~apart].to_numpy()


def _cluster(points: Floats, heights: Floats, tolerance: float) -> tuple[np.ndarray, int]:
    """Give the same label to ends that meet. Also count the places where roads cross on levels."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    codes, places = pd.factorize(points @ [1, 1j])
    pairs = KDTree(np.c_[places.real, places.imag]).query_pairs(tolerance, output_type="ndarray")
    graph = coo_array((np.ones(len(pairs), bool), pairs.T), (len(places),) * 2)
    labels = connected_components(graph, directed=False)[1][codes]
    if np.isnan(heights).all():
        return labels, 0
    order = np.lexsort((heights, labels))
    new_level = (np.diff(labels[order]) != 0) | (np.diff(heights[order]) > _CLEARANCE)
    levels = np.empty_like(labels)
    levels[order] = np.r_[0, np.cumsum(new_level)]
    # Heights are often rough, so they part a node only if a road goes on at each of its levels.
    rough = np.isin(labels, labels[np.bincount(levels)[levels] < 2])
    parted = pd.factorize(np.where(rough, -1 - labels, levels))[0]
    return parted, int(parted.max() - labels.max())


def _neighbour_counts(ends: np.ndarray, count: int) -> np.ndarray:
    pairs = pd.unique((ends.astype(np.int64) * count + ends[::-1]).ravel())
    return np.bincount(pairs // count, minlength=count)


def _lines_near(flat: LinkShapes, nodes: Floats, ends: np.ndarray, reach: float) -> _Near:
    shapely = load_shapely()
    strings = np.full(ends.shape[1], None, object)
    passing = np.flatnonzero(_may_pass_a_node(flat, nodes, ends, reach))
    strings[passing] = line_strings(flat.take(passing))
    node, line = shapely.STRtree(strings).query(shapely.box(*(nodes - reach).T, *(nodes + reach).T))
    other = (ends[:, line] != node).all(axis=0)
    node, line = node[other], line[other]
    points = shapely.points(nodes[node])
    distance = shapely.distance(points, strings[line])
    node, line, points, distance = (a[distance <= reach] for a in (node, line, points, distance))
    return _Near(node, line, distance, shapely.line_locate_point(strings[line], points))


def _may_pass_a_node(flat: LinkShapes, nodes: Floats, ends: np.ndarray, reach: float) -> np.ndarray:
    """Return a mask of the lines whose bounding box, widened by `reach`, may hold another's node.

    The nodes are counted on a raster by a summed-area table (Crow, 1984). That spares making a
    shapely object of each line, which is slow.
    """
    low, high = (
        pick(pick.reduceat(flat.points, flat.offsets[:-1]), pick(*nodes[ends])) + margin
        for pick, margin in ((np.minimum, -reach), (np.maximum, reach))
    )
    corner = low.min(axis=0)
    size = (high.max(axis=0) - corner) / (_RASTER - 1)
    (x, y), (left, bottom), (right, top) = (
        ((points - corner) / size).astype(int).T for points in (nodes, low, high)
    )
    below = np.zeros((_RASTER + 1, _RASTER + 1), np.int32)
    np.add.at(below, (x + 1, y + 1), 1)
    below = below.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
    columns = below[right + 1, top + 1] - below[left, top + 1]
    inside = columns - (below[right + 1, bottom] - below[left, bottom])
    return inside > 1 + (ends[0] != ends[1])


def _mileage(flat: LinkShapes) -> Floats:
    """Return each point's distance from the very first, with a step of 1 from line to line."""
    steps = np.hypot(*np.diff(flat.points, axis=0).T)
    steps[flat.offsets[1:-1] - 1] = 1
    return np.r_[0, np.cumsum(steps)]


def _lengths(flat: LinkShapes) -> Floats:
    mileage = _mileage(flat)
    return mileage[flat.offsets[1:] - 1] - mileage[flat.offsets[:-1]]


def _lies_on_line(
    lines: Lines, flat: LinkShapes, near: _Near, vertex: np.ndarray, dead: np.ndarray, snap: float
) -> np.ndarray:
    """Return a mask of the pairs whose node is a junction between the ends of the line."""
    mileage = _mileage(flat)
    height = np.interp(mileage[flat.offsets[near.line]] + near.along, mileage, lines.heights)
    level = ~(np.abs(height - lines.heights[vertex[near.node]]) > _CLEARANCE)
    exact = level & (near.distance <= min(snap, _ROUNDING))
    inside = (near.along > _ROUNDING) & (near.along < _lengths(flat)[near.line] - _ROUNDING)
    return inside & np.where(dead[near.node], near.distance <= snap, exact)


def _refuse_near_misses(
    lines: Lines,
    flat: LinkShapes,
    near: _Near,
    on_line: np.ndarray,
    vertex: np.ndarray,
    ends: np.ndarray,
    dead: np.ndarray,
) -> None:
    """Refuse a node that lies close to a line which it cannot reach by a short way."""
    count = len(vertex)
    dead = dead & ~np.isin(np.arange(count), near.node[on_line])
    to_ends = np.linalg.norm(
        flat.points[vertex[ends[:, near.line]]] - flat.points[vertex[near.node]], axis=2
    )
    twin = (to_ends.min(axis=0) > SNAP) & (to_ends.min(axis=0) <= _DOUBTFUL_JUNCTION)
    short = ends[:, _lengths(flat) <= 2 * _DOUBTFUL_END].astype(np.int64)
    ways = (short * count + short[::-1]).ravel()
    reached = np.isin(near.node * count + ends[:, near.line], ways).any(axis=0)
    doubtful = np.flatnonzero((dead[near.node] | twin) & ~on_line & ~reached)
    if not len(doubtful):
        return
    first = doubtful[np.argmin(near.distance[doubtful])]
    at, gap = vertex[near.node[first]], near.distance[first]
    more = len(set(near.node[doubtful])) - 1
    others = f" The same holds for {counted(more, 'other end')}." if more else ""
    raise InputError(
        f"{lines.place(line_of(flat)[at])}: the line ends at {_spelled(lines.shapes.points[at])}, "
        f"{gap:.2g} m from another line, and does not meet it.{others} Set snap (--snap) to the "
        f"metres within which lines meet: {np.ceil(gap * 1.01):g} closes this gap, and {SNAP:g} "
        "leaves such gaps open."
    )


def _split(
    shapes: LinkShapes, flat: LinkShapes, ends: np.ndarray, cuts: _Near, vertex: np.ndarray
) -> tuple[LinkShapes, np.ndarray, np.ndarray]:
    """Cut the lines at nodes. Return the pieces' shapes, their lines and their end nodes."""
    mileage = _mileage(flat)
    position = mileage[shapes.offsets[cuts.line]] + cuts.along
    order = np.argsort(position, kind="stable")
    node, cut_line, before = (
        cuts.node[order],
        cuts.line[order],
        mileage.searchsorted(position[order]),
    )
    # A cut is a point that stands twice: as the end of one piece, and as the start of the next.
    points = np.insert(shapes.points, before.repeat(2), shapes.points[vertex[node]].repeat(2, 0), 0)
    lines = np.arange(len(shapes.counts))
    starts = shapes.offsets + 2 * cut_line.searchsorted(np.r_[lines, len(lines)])
    offsets = np.insert(starts, cut_line + 1, before + 2 * np.arange(len(node)) + 1)
    first, last = np.insert(ends[0], cut_line + 1, node), np.insert(ends[1], cut_line, node)
    return (
        LinkShapes(points, offsets),
        np.insert(lines, cut_line, cut_line),
        np.array([first, last]),
    )
