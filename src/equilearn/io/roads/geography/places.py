"""Brings the nodes and the shapes of a network's links into agreement."""

from dataclasses import replace

import numpy as np
import pandas as pd

from equilearn._util.types import Floats
from equilearn.io.gis import crs as systems
from equilearn.io.gis.geometry import oriented, shape_ends
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.nodes import Nodes
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.link_shapes import LinkShapes
from equilearn.roads.model.network import Network


def nodes_in_system(nodes: Nodes, lines: Floats, crs: str | None) -> Nodes:
    """Return the nodes with coordinates in the system of the links, whose points are `lines`."""
    xy = np.array(list(nodes.coordinates.values())).reshape(-1, 2)
    own = systems.system_of("The table of nodes", xy, nodes.crs, lines, crs)
    if own and crs:
        xy = systems.converted(xy, own, crs)
    coordinates = dict(zip(nodes.coordinates, map(tuple, xy.tolist()), strict=True))
    return nodes._replace(coordinates=coordinates, crs=crs)


def node_places(record: NetworkRecord) -> tuple[np.ndarray, np.ndarray, Floats]:
    """Return the linked nodes' ids, their positions by (tail and head, link), and their x and y."""
    ends, ids = pd.factorize(np.r_[record.tail, record.head])
    known = record.nodes.coordinates
    xy = np.array([*known.values(), (np.nan, np.nan)])[positions(id_array(list(known)), ids)]
    return ids, ends.reshape(2, -1), xy


def placed(record: NetworkRecord, crs: str | None) -> NetworkRecord:
    """Turn each shape to run from tail to head, and put unplaced nodes at the ends of their lines.

    `crs` is the reference system that the user states, if any.
    """
    record = replace(record, crs=record.nodes.crs or record.crs)
    if record.shapes is None and not crs:
        return record
    ids, ends, xy = node_places(record)
    if (shapes := record.shapes) is not None:
        if (unplaced := np.isnan(xy).any(axis=1)).any():
            xy[unplaced] = _meeting_points(shape_ends(shapes), ends, len(ids))[unplaced]
            found = dict(
                zip(ids[unplaced].tolist(), map(tuple, xy[unplaced].tolist()), strict=True)
            )
            nodes = record.nodes._replace(coordinates=record.nodes.coordinates | found)
            record = replace(record, nodes=nodes)
        record = replace(record, shapes=oriented(shapes, xy[ends]))
    if crs:
        lines = all_lines(record.shapes, xy[ends])
        record = replace(record, crs=systems.settled(record.source, record.crs, crs, lines))
    return record


def in_system(network: Network, crs: str) -> Network:
    """Return a copy of a complete network, with the reference system that the user states."""
    xy = np.full((len(network.nodes), 2), np.nan) if network.xy is None else network.xy
    lines = all_lines(network.shapes, xy[np.array([network.tail, network.head])])
    other = network.changed()
    other.crs = systems.settled(network.source or network.name, network.crs, crs, lines)
    return other


def all_lines(shapes: LinkShapes | None, ends: Floats) -> LinkShapes:
    """Return each link's shape, or else the straight line between its `ends`, if they are known."""
    none = LinkShapes.of_counts(np.zeros((0, 2)), np.zeros(ends.shape[1], int))
    return (shapes or none).or_straight(ends.swapaxes(0, 1))


def new_ids(taken: np.ndarray, count: int, word: str) -> np.ndarray:
    """Return ids of the same kind as those `taken`, that none of them has.

    Numbers start after the next power of ten, so that they stand out. Texts start with `word`.
    """
    if taken.dtype != object:
        most = int(taken.max(initial=1))
        start = 10 ** len(str(most))
        return np.arange(1, count + 1) + (start if start < np.iinfo(np.int64).max // 2 else most)
    while any(one.startswith(word) for one in taken):
        word = f"new {word}"
    return np.array([f"{word} {number}" for number in range(1, count + 1)], object)


def _meeting_points(drawn: Floats, ends: np.ndarray, count: int) -> Floats:
    """Return for each node the point at which most of its lines end.

    A line may be drawn from either end, so that is tried where the lines disagree.
    """
    known = np.isfinite(drawn).all(axis=(0, 2))
    nodes, points = ends[:, known].ravel(), drawn[:, known].reshape(-1, 2)
    xy = np.full((count, 2), np.nan)
    xy[nodes] = points
    if (xy[nodes] == points).all():
        return xy
    both = np.r_[points, drawn[::-1, known].reshape(-1, 2)]
    codes, places = pd.factorize(both @ [1, 1j])
    # A line's vote for the end at which it is drawn weighs a little more, which breaks ties.
    weight = np.repeat([1.01, 1.0], len(nodes))
    pair, pairs = pd.factorize(np.tile(nodes, 2).astype(np.int64) * len(places) + codes)
    ranked = pairs[np.argsort(np.bincount(pair, weight), kind="stable")]
    xy[ranked // len(places)] = np.c_[places.real, places.imag][ranked % len(places)]
    # A dead end lies at whichever end of its line the other node does not.
    degree = np.bincount(nodes, minlength=count)
    for end in 0, 1:
        folded = known & (xy[ends[0]] == xy[ends[1]]).all(axis=1) & (ends[0] != ends[1])
        lone = folded & (degree[ends[end]] < degree[ends[1 - end]])
        xy[ends[end, lone]] = drawn[1 - end, lone]
    return xy
