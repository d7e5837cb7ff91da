"""Reads the features of a GeoJSON file.

This does not go through GDAL, which would fetch a reference system that the file gives as a URL.
"""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.extras import needing
from equilearn.io.tables.frames import Layer
from equilearn.io.tables.rows import check_cells
from equilearn.io.tables.text_files import File, read_text, reading

# A system's name as GeoJSON had it before RFC 7946, such as urn:ogc:def:crs:EPSG::2263.
_CRS_NAME = re.compile(r"\b(EPSG|ESRI|OGC)[:/](?:[\d.]*[:/])?(\w+)$", re.IGNORECASE)
_MOST_DEGREES = 180


def read_geojson(file: File) -> Layer:
    """Read a FeatureCollection. Its `crs` is None if the file names none, and is not in degrees."""
    with needing("gis", f"Reading {file}"):
        import shapely

    with reading(file, shapely.errors.ShapelyError, AttributeError, LookupError, TypeError):
        document = _as_collection(json.loads(read_text(file)))
        if not isinstance(document, dict) or not isinstance(document.get("features"), list):
            raise InputError(f"{file} is not a GeoJSON FeatureCollection. Export it as one.")
        features = document["features"]
        rows = [feature.get("properties") or {} for feature in features]
        check_cells(file, len(rows) * len(names := set().union(*rows)))
        # As objects, large whole numbers stay exact beside missing values.
        frame = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), dtype=object)
        if "id" not in map(str.lower, names) and all("id" in feature for feature in features):
            frame["id"] = np.array([feature["id"] for feature in features], object)
        whole = frame.columns[frame.notna().all()]
        frame[whole] = frame[whole].infer_objects()
        shapes = [feature.get("geometry") for feature in features]
        geometry = np.array([_geometry(shapely, shape) for shape in shapes], object)
        crs = _crs(file, document.get("crs"))
    # RFC 7946 demands longitude and latitude, but many files hold other coordinates all the same.
    degrees = not (np.abs(shapely.get_coordinates(geometry)) > _MOST_DEGREES).any()
    return Layer(frame, geometry, crs or ("OGC:CRS84" if degrees else None), "feature")


def _as_collection(document: Any) -> Any:
    """Wrap a single feature or polygon, as areas are often saved, in a collection."""
    kind = document.get("type") if isinstance(document, dict) else None
    if kind in ("Polygon", "MultiPolygon"):
        return {"features": [{"geometry": document}], "crs": document.get("crs")}
    return {"features": [document], "crs": document.get("crs")} if kind == "Feature" else document


def _geometry(shapely: Any, shape: dict[str, Any] | None) -> Any:
    if not shape or not shape.get("coordinates"):
        return None
    return shapely.geometry.shape(shape | {"coordinates": _positions(shape["coordinates"])})


def _positions(nested: list[Any]) -> list[Any]:
    """Keep x and y of each position, and its height if it has one. Some programs add a measure."""
    if nested and isinstance(nested[0], list):
        return list(map(_positions, nested))
    return nested[:2] if None in nested[:3] else nested[:3]


def _crs(file: File, member: Any) -> str | None:
    if not member:
        return None
    about = member.get("properties") or {}
    name = about.get("name") or about.get("href") or f"{member.get('type')}:{about.get('code')}"
    if not (match := _CRS_NAME.search(name)):
        raise InputError(
            f"{file} does not name its reference system by a code such as EPSG:2263. "
            "Export it again, in longitude and latitude."
        )
    return f"{match[1].upper()}:{match[2]}"
