"""Holds a table that has typed columns, as a data frame, a Parquet file or a GIS layer has."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.extras import needing

# From here on, a float no longer tells neighbouring whole numbers apart.
_EXACT_FLOATS = 2**53


class Layer(NamedTuple):
    """A table, and the geometry of its rows if they have any.

    Attributes:
        frame: The columns other than the geometry. Messages name a row by its index.
        geometry: A shapely geometry or None for each row.
        crs: The coordinate reference system, as text that pyproj reads, or None if it is unknown.
        row_word: What a message calls a row.
    """

    frame: pd.DataFrame
    geometry: np.ndarray | None = None
    crs: str | None = None
    row_word: str = "row"


def layer_of(frame: pd.DataFrame) -> Layer:
    """Take the geometry out of a GeoDataFrame, or of any frame with shapely objects or WKB."""
    shaped = [at for at in range(frame.shape[1]) if _holds_geometry(frame.iloc[:, at])]
    if not shaped:
        return Layer(frame)
    active = getattr(type(frame), "active_geometry_name", None) and frame.active_geometry_name
    at = next((at for at in shaped if frame.columns[at] == (active or "geometry")), shaped[0])
    column = frame.iloc[:, at]
    crs = getattr(column.array, "crs", None)
    rest = pd.DataFrame(frame).iloc[:, [c for c in range(frame.shape[1]) if c not in shaped]]
    geometry = as_geometry(np.asarray(column, object), f"The column {column.name}")
    return Layer(rest, geometry, crs and crs.to_string())


def _holds_geometry(column: pd.Series) -> bool:
    if column.dtype != object:
        return column.dtype.name == "geometry"
    first = next((cell for cell in column if not isinstance(cell, float | None)), None)
    named = str(column.name).lower() in ("geometry", "geom", "wkb", "wkb_geometry")
    return hasattr(first, "geom_type") or (named and isinstance(first, bytes))


def as_geometry(cells: np.ndarray, source: str) -> np.ndarray:
    """Return shapely geometries for cells of WKB or of shapely objects, and None for all others.

    WKB that is no geometry, such as a line of one point, gives None too.
    """
    with needing("gis", "Reading geometry"):
        import shapely

    geometry = np.where(shapely.is_geometry(cells), cells, np.array(None))
    packed = np.array([isinstance(cell, bytes) for cell in cells], bool)
    try:
        with np.errstate(invalid="ignore"):  # coordinates that are NaN are refused later
            geometry[packed] = shapely.from_wkb(cells[packed], on_invalid="ignore")
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        raise InputError(f"{source} holds geometry that cannot be read: {error}") from None
    return geometry


def frame_cells(series: Any) -> np.ndarray:
    """Return NumPy's own numbers as they are, and all else as text, which keeps large ids exact."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return series.to_numpy()
    return np.array([c if type(c) is str else spelled(c) for c in series.tolist()], object)


def spelled(cell: object) -> str:
    """Spell a data frame's value as a file would hold it."""
    if isinstance(cell, float | np.floating):
        if np.isnan(cell):
            return ""
        # In scientific notation, a float that large is refused as an id that has lost digits.
        return f"{cell:.16e}" if abs(float(cell)) >= _EXACT_FLOATS else str(cell)
    if isinstance(cell, np.ndarray):  # a list in a Parquet file or a layer
        return str(cell.tolist())
    return "" if cell is None or cell is pd.NA else str(cell)
