"""Chooses the nodes at which zones are attached to a network."""

import numpy as np

from equilearn._util.types import Floats
from equilearn.io.gis.geometry import load_shapely

#: Modellers give a zone a few connectors. With many more, its trips would skip the streets.
MAX_CONNECTORS = 20
# Besides the largest, a part of a network takes zones if it has this many nodes and this share of
# the largest's. A second town then keeps its own zones, and a stray car park gets none.
_LEAST_NODES, _LEAST_SHARE = 20, 0.25


def centres(zones: np.ndarray) -> Floats:
    """Return each zone's centroid, or a point inside it if its centroid lies outside."""
    shapely = load_shapely()
    points = shapely.centroid(zones)
    outside = (shapely.get_dimensions(zones) == 2) & ~shapely.contains_xy(
        zones, shapely.get_x(points), shapely.get_y(points)
    )
    points[outside] = shapely.point_on_surface(shapely.make_valid(zones[outside]))
    return shapely.get_coordinates(points)


def connected_nodes(ends: np.ndarray, count: int) -> np.ndarray:
    """Return a mask of the nodes that can reach, and be reached from, the bulk of the network.

    `ends` holds the positions of the links' nodes, by (tail and head, link). If one-way links leave
    no such bulk, as in a single corridor, directions are disregarded.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(ends.shape[1], bool), ends), (count, count))
    strong, weak = (connected_components(graph, connection=how)[1] for how in ("strong", "weak"))
    has_bulk = np.bincount(strong).max() > max(1, _LEAST_SHARE * np.bincount(weak).max())
    part = strong if has_bulk else weak
    size = np.bincount(part)[part]
    return (size > 1) & (size >= min(size.max(), max(_LEAST_NODES, _LEAST_SHARE * size.max())))


def nearest_nodes(zones: np.ndarray, middles: Floats, nodes: Floats, each: int) -> np.ndarray:
    """Return pairs (zone, node) by position: for each zone, the nodes nearest to its middle.

    A polygon that has nodes inside it takes only those. `zones` are shapely geometries, in the same
    metres as the `middles` and the `nodes`.
    """
    from scipy.spatial import KDTree

    shapely = load_shapely()
    areas = np.flatnonzero(shapely.get_dimensions(zones) == 2)
    area, inner = shapely.STRtree(shapely.points(nodes)).query(zones[areas], predicate="intersects")
    empty, most = np.setdiff1d(np.arange(len(zones)), areas[area]), min(each, len(nodes))
    outer = KDTree(nodes).query(middles[empty], most)[1].ravel()
    zone, node = np.r_[areas[area], empty.repeat(most)], np.r_[inner, outer]
    order = np.lexsort((node, np.hypot(*(nodes[node] - middles[zone]).T), zone))
    zone, node = zone[order], node[order]
    rank = np.arange(len(zone)) - zone.searchsorted(zone)
    return np.c_[zone, node][rank < each]
