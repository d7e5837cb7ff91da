"""Reads an area, such as a neighbourhood or a cordon, from the polygons of a GIS file."""

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn.io.gis.crs import converted, system_of
from equilearn.io.tables.layers import open_table
from equilearn.roads.model.network import Network
from equilearn.roads.schemes.areas import Area
from equilearn.roads.schemes.selection import node_points


@checked
def read_area(path: PathLike, network: Network) -> Area:
    """Read the polygons of a GIS file as one area, for `Links`. This needs the extra `gis`.

    Args:
        path: A GeoJSON file, a GeoPackage or a shapefile. Its polygons may have holes.
        network: The network to whose reference system the polygons are converted.
    """
    name, layer = open_table(path)
    if isinstance(layer, str) or layer.geometry is None:
        raise InputError(f"{name} holds no polygons. Give a GeoJSON file or another GIS layer.")
    import shapely

    parts = shapely.get_parts(layer.geometry)
    others = [part.geom_type for part in parts if part.geom_type != "Polygon"]
    if others or not len(parts):
        found = f"a {others[0]}" if others else "nothing"
        raise InputError(f"{name} holds {found}. An area must be made of polygons.")
    corners = shapely.get_coordinates(parts)
    system = system_of(name, corners, layer.crs, node_points(network), network.crs)

    def points(ring: object) -> np.ndarray:
        drawn = shapely.get_coordinates(ring)
        return converted(drawn, system, network.crs) if system and network.crs else drawn

    return Area(tuple(tuple(map(points, shapely.get_rings(part))) for part in parts))
