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
            xy[unplaced] = meeting_points(shape_ends(shapes), ends, len(ids))[unplaced]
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


def meeting_points(drawn: Floats, ends: np.ndarray, count: int) -> Floats:
    """Return for each node the end of its first line at which its other lines end too, or NaN.

    A line may be drawn from either end, and lines need not meet exactly. `drawn` is as from
    `shape_ends`, and `ends` holds the nodes' positions by (tail and head, link).
    """
    tips = drawn @ [1, 1j]
    known = np.isfinite(tips).all(axis=0)
    node, across = ends[:, known].T.ravel(), ends[::-1, known].T.ravel()
    near, far = tips[:, known].T.ravel(), tips[::-1, known].T.ravel()
    linked, first = np.unique(node, return_index=True)
    places, neighbour = np.full((2, count), complex(np.nan, np.nan)), np.zeros(count, int)
    places[:, linked], neighbour[linked] = (near[first], far[first]), across[first]
    as_drawn, reverse = (
        np.bincount(node, np.minimum(abs(near - place), abs(far - place)), count)
        for place in places[:, node]
    )
    dead_end = np.bincount(node, across != neighbour[node], count) == 0
    turned = (reverse < as_drawn) & ~dead_end
    # A dead end lies at whichever end of its line its neighbour does not.
    gaps = abs(places - np.where(turned, places[1], places[0])[neighbour])
    place = np.where(turned | (dead_end & (gaps[0] < gaps[1])), places[1], places[0])
    return np.c_[place.real, place.imag]
