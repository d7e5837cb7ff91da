"""Writes links and their results as GeoJSON, in longitude and latitude where those are known."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd

from equilearn._util.files import PathLike, replacing
from equilearn._util.types import Floats
from equilearn.io.gis.crs import LON_LAT, converted, is_on_earth, named
from equilearn.roads.model.link_shapes import LinkShapes

# Many readers of JSON hold numbers as floats, and would round an id of this size.
_EXACT_IN_JSON = 2**53
# Converted degrees keep this many decimals, which is about a millimetre.
_DECIMALS = 8


def lon_lat(points: Floats, crs: str | None) -> Floats:
    """Return points as longitude and latitude. Those with no known place on the Earth stay."""
    crs = crs and named(crs)
    if crs and crs != LON_LAT and is_on_earth(crs):
        return converted(points, crs, LON_LAT).round(_DECIMALS)
    return points


def write_geojson(links: pd.DataFrame, lines: LinkShapes, crs: str | None, path: PathLike) -> None:
    """Write a feature for each row of `links`, with its line and with its columns as properties."""
    columns = {str(name): _json_values(cells) for name, cells in links.items()}
    points = lon_lat(lines.points, crs).tolist()
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": points[a:b]} if b > a else None,
            "properties": dict(zip(columns, row, strict=True)),
        }
        for (a, b), *row in zip(pairwise(lines.offsets.tolist()), *columns.values(), strict=True)
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":"))
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _json_values(cells: pd.Series) -> list:
    """Return a column with None for numbers that are not finite, and with large ids as text."""
    if cells.dtype.kind == "f":
        return np.where(np.isfinite(cells), cells.to_numpy(object), np.array(None)).tolist()
    if cells.dtype.kind in "iu" and cells.abs().max() >= _EXACT_IN_JSON:
        return cells.astype(str).tolist()
    return cells.tolist()
