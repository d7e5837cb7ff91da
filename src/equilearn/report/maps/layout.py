"""Places a network's links on a map: by their coordinates, or else as a schematic drawing."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.units import METRES
from equilearn.io.gis.crs import LON_LAT, converted, is_on_earth, map_metres, named
from equilearn.report.maps.scene import Scene
from equilearn.roads.model.link_shapes import LinkShapes

#: A schematic takes a time that is cubic in the nodes, and a larger one is unreadable anyway.
_MOST_SCHEMATIC_NODES = 300
#: Coordinates in no stated system are taken for degrees if they are valid on a web map, span under
#: `_MOST_DEGREES`, and lie further than that from (0, 0), where a local plane would begin.
_LONGITUDE_LATITUDE_LIMITS, _MOST_DEGREES = (180, 85), 5
#: The metres in a degree of a great circle, on a sphere of the Earth's mean radius.
_METRES_A_DEGREE = 111_195.0
#: The links' lengths give the scale if the quartiles of length / drawn length are this close.
_MOST_SCALE_SPREAD = 1.25
#: A fixed number of iterations of stress majorisation, since a drawing need not be the best one.
_ITERATIONS = 60
#: Nodes with the same neighbours start at one point. This shift, in link lengths, parts them.
_NUDGE = 0.01
#: Keeps the direction between two nodes at the same point from being 0/0.
_LEAST_DISTANCE = 1e-9


class Layout(NamedTuple):
    """The links' lines on a plane, where the roads start at 0 and their longer side ends at 1."""

    lines: LinkShapes  # a link that lacks a coordinate has no points
    size: Floats  # the width and height of the roads
    lane: np.ndarray  # 0 for a link that is alone, and else its place to the right of its line
    scale: float | None  # the length of the longer side; None for a schematic
    in_metres: bool  # whether `scale` is in metres, and not in the unit of the coordinates


def layout_of(scene: Scene) -> Layout | None:
    """Place the links, or return None if there are no coordinates and too many nodes."""
    nodes = pd.factorize(scene.links[["from", "to"]].to_numpy().ravel())[0].reshape(-1, 2)
    lines, metres = _complete(scene.lines), None
    is_schematic = not lines.counts[scene.is_road].any()
    if not is_schematic:
        lines, metres = _flattened(lines, scene)
    elif nodes.max() < _MOST_SCHEMATIC_NODES:
        lines = LinkShapes.of_counts(_schematic(nodes)[nodes.ravel()], np.full(len(nodes), 2))
    else:
        return None
    of_roads = lines.points[scene.is_road.repeat(lines.counts)]
    side = float(np.ptp(of_roads, axis=0).max()) or 1.0
    lines = lines._replace(points=(lines.points - of_roads.min(axis=0)) / side)
    scale = None if is_schematic else side * (metres or 1.0)
    size = np.ptp(of_roads, axis=0) / side
    return Layout(lines, size, _lanes(nodes, lines.counts), scale, metres is not None)


def _complete(lines: LinkShapes) -> LinkShapes:
    """Take all points from each line that has an unknown one."""
    link = np.arange(len(lines.counts)).repeat(lines.counts)
    whole = np.bincount(link, np.isnan(lines.points).any(axis=1), len(lines.counts)) == 0
    return LinkShapes.of_counts(lines.points[whole[link]], lines.counts * whole)


def _lanes(nodes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Number from 1 the links that would hide each other, those of each direction apart."""
    links = pd.DataFrame({"tail": nodes[:, 0], "low": nodes.min(axis=1), "high": nodes.max(axis=1)})
    links["points"] = counts  # lines with different numbers of points take different courses
    shared = links.duplicated(["low", "high"], keep=False).to_numpy()
    return shared * (1 + links.groupby(list(links), sort=False).cumcount().to_numpy())


def _flattened(lines: LinkShapes, scene: Scene) -> tuple[LinkShapes, float | None]:
    """Return the lines on a plane that keeps shapes, and the metres in its unit if known."""
    if crs := scene.game.get("crs"):
        with suppress(InputError):  # a result may be opened where the extra `gis` is missing
            if not is_on_earth(crs := named(crs)):
                return lines, map_metres(crs)
            return lines._replace(points=_mercator(converted(lines.points, crs, LON_LAT))), 1.0
    low, high = lines.points.min(axis=0), lines.points.max(axis=0)
    valid = (np.abs([low, high]) <= _LONGITUDE_LATITUDE_LIMITS).all()
    if valid and (high - low).max() < _MOST_DEGREES < np.abs(low).max():
        return lines._replace(points=_mercator(lines.points)), 1.0
    return lines, _metres_by_lengths(lines, scene)


def _mercator(degrees: Floats) -> Floats:
    """Apply Mercator's projection, which keeps angles, in metres at the middle latitude."""
    limit = _LONGITUDE_LATITUDE_LIMITS[1]
    longitude = (degrees[:, 0] - degrees[0, 0] + 180) % 360 - 180  # also across the date line
    latitude = np.radians(np.clip(degrees[:, 1], -limit, limit))
    metres = _METRES_A_DEGREE * np.cos((latitude.min() + latitude.max()) / 2)
    return metres * np.c_[longitude, np.degrees(np.arcsinh(np.tan(latitude)))]


def _metres_by_lengths(lines: LinkShapes, scene: Scene) -> float | None:
    """Return the metres in a unit of the coordinates, if the roads' lengths agree on them."""
    if not (unit := scene.game.get("length_unit")):
        return None
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(lines.points, axis=0).T))]
    placed = np.flatnonzero((lines.counts > 0) & scene.is_road)
    drawn = along[lines.offsets[placed + 1] - 1] - along[lines.offsets[placed]]
    ratios = scene.links["length"].to_numpy()[placed][drawn > 0] / drawn[drawn > 0]
    low, middle, high = np.percentile(ratios, [25, 50, 75]) if len(ratios) else (0, 0, 0)
    return float(middle * METRES[unit]) if 0 < high <= _MOST_SCALE_SPREAD * low else None


def scale_units(scene: Scene, layout: Layout) -> list[tuple[str, float]]:
    """Return the units for a scale bar, the smaller first, each with its size in the layout."""
    if layout.scale is None:
        return []
    if not layout.in_metres:
        return [("coordinate units", 1 / layout.scale)]
    names = ("ft", "mi") if scene.game.get("length_unit") in ("ft", "mi") else ("m", "km")
    return [(name, METRES[name] / layout.scale) for name in names]


def _schematic(link_nodes: np.ndarray) -> np.ndarray:
    """Place the nodes so that their distances match the numbers of links between them.

    This is stress majorisation (Gansner, Koren and North, 2004) with equal weights, started from
    classical multidimensional scaling (Torgerson, 1952). Positions are complex numbers x + iy.
    """
    hops = _hop_counts(link_nodes)
    count = len(hops)
    centring = np.eye(count) - 1 / count
    eigenvalues, eigenvectors = np.linalg.eigh(-centring @ hops**2 @ centring / 2)
    largest = [-1, -2]
    positions = np.sqrt(np.abs(eigenvalues[largest])) * eigenvectors[:, largest] @ (1, 1j)
    positions = positions + _NUDGE * np.exp(1j * np.arange(count))
    for _ in range(_ITERATIONS):
        offsets = positions[:, None] - positions
        positions = (hops * offsets / np.maximum(np.abs(offsets), _LEAST_DISTANCE)).mean(axis=1)
    return np.column_stack([positions.real, positions.imag])


def _hop_counts(link_nodes: np.ndarray) -> np.ndarray:
    """Return the fewest links between any two nodes, in either direction, by Floyd-Warshall."""
    tail, head = link_nodes.T
    count = link_nodes.max() + 1
    hops = np.full((count, count), np.inf)
    hops[tail, head] = hops[head, tail] = 1
    np.fill_diagonal(hops, 0)
    for via in range(count):
        np.minimum(hops, hops[:, [via]] + hops[via], out=hops)
    # Parts that are not connected are drawn just beyond each other.
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    return hops
