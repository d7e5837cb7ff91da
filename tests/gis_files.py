"""Writes GIS layers for tests, from coordinates in metres around a place in Norway."""

import numpy as np
import pandas as pd
import pytest

pyogrio, pyproj, shapely = map(pytest.importorskip, ("pyogrio", "pyproj", "shapely"))

#: Distances from the middle of this plane are true, and others nearly so within a town.
TOWN = "+proj=aeqd +lon_0=10.7 +lat_0=60 +datum=WGS84"
UTM, MERCATOR, DEGREES = "EPSG:32632", "EPSG:3857", "EPSG:4326"
FEET = "+proj=tmerc +lon_0=11 +x_0=300000 +datum=WGS84 +units=us-ft"


def line(*points):
    return shapely.LineString(points)


def in_system(geometry, crs):
    move = pyproj.Transformer.from_crs(TOWN, crs, always_xy=True).transform

    def moved(points):
        return np.c_[np.transpose(move(*points[:, :2].T.tolist())), points[:, 2:]]

    geometry = np.array(geometry, object)
    return shapely.transform(geometry, moved, include_z=bool(shapely.has_z(geometry).any()))


def write_layer(path, geometry, crs=UTM, layer=None, stated=None, encoding=None, **columns):
    """Write geometry in `crs`. The file claims the system `stated`, if that is another."""
    frame = pd.DataFrame(columns, range(len(geometry)))
    geometry = in_system(geometry, crs)
    pyogrio.raw.write(
        path,
        shapely.to_wkb(geometry),
        [cells.to_numpy() for _, cells in frame.items()],
        list(frame),
        layer=layer,
        geometry_type="Unknown" if path.suffix == ".geojson" else _kind(geometry),
        promote_to_multi=_kind(geometry).startswith("Multi"),
        crs=pyproj.CRS(stated or crs).to_wkt(),
        encoding=encoding,
    )
    return path


def _kind(geometry):
    drawn = [shape for shape in geometry if shape is not None]
    return max((shape.geom_type for shape in drawn), key=len) + " Z" * drawn[0].has_z


def write_zones(path, *places, crs=UTM, **options):
    """Write the zones 1, 2, ... at these points or polygons."""
    shapes = [shapely.Point(place) if isinstance(place, tuple) else place for place in places]
    return write_layer(path, shapes, crs, zone_id=range(1, len(shapes) + 1), **options)
