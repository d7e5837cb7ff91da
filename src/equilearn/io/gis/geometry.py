"""Turns geometry, as WKT, WKB or shapely objects, into the shapes of links."""

from types import ModuleType

import numpy as np

from equilearn._util.extras import needing
from equilearn._util.types import Floats
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.link_shapes import LinkShapes

#: The `heading_key` of each column that may hold geometry as text.
GEOMETRY_COLUMNS = "geometry", "wkt", "wktgeom", "geom", "thegeom", "wktpoly", "wkb", "boundary"
#: Shapely's numbers for the types of geometry.
POINT, LINE, POLYGON, MULTIPOINT, MULTILINE, MULTIPOLYGON = 0, 1, 3, 4, 5, 6


def load_shapely() -> ModuleType:
    with needing("gis", "Reading geometry"):
        import shapely
    return shapely


def has_geometry(sheet: Sheet) -> bool:
    return sheet.geometry is not None or any(name in sheet for name in GEOMETRY_COLUMNS)


def geometry_of(sheet: Sheet) -> np.ndarray:
    """Return each row's shapely geometry: the layer's own, or that in a column of WKT or hex WKB.

    A row has None if its cell is blank or cannot be read, as when a spreadsheet has cut it off.
    """
    if sheet.geometry is not None:
        return sheet.geometry
    shapely = load_shapely()
    text = sheet.text(next((name for name in GEOMETRY_COLUMNS if name in sheet), "geometry"))
    packed = np.array([cell[:2] in ("00", "01") for cell in text], bool)
    # Curves make shapely raise, and PostGIS writes a prefix such as "SRID=4326;".
    plain = np.array([_plain_wkt(cell) for cell in text], object)
    with np.errstate(invalid="ignore"):
        geometry = shapely.from_wkt(plain, on_invalid="ignore")
        geometry[packed] = shapely.from_wkb(text[packed], on_invalid="ignore")
    return geometry


def _plain_wkt(cell: str) -> str | None:
    wkt = cell.rpartition(";")[2]
    kind = wkt[: len("MULTIPOLYGON")].upper().removeprefix("MULTI")
    return wkt if kind.startswith(("POINT", "LINESTR", "POLYGON")) else None


def joined_lines(geometry: np.ndarray) -> np.ndarray:
    """Join the parts of each multi-part line where they meet. What is no line becomes None."""
    shapely = load_shapely()
    kinds = shapely.get_type_id(geometry)
    lines = np.where(np.isin(kinds, (LINE, MULTILINE)), geometry, np.array(None))
    lines[shapely.is_empty(lines)] = None
    single = (kinds == MULTILINE) & (shapely.get_num_geometries(lines) == 1)
    lines[single] = shapely.get_geometry(lines[single], 0)
    several = np.flatnonzero(shapely.get_type_id(lines) == MULTILINE)
    merged = shapely.line_merge(lines[several], directed=True)
    whole = shapely.get_type_id(merged) == LINE
    lines[several[whole]] = merged[whole]
    return lines


def link_shapes(geometry: np.ndarray) -> LinkShapes:
    """Return the x and y along each line. A row with no line, or a faulty one, has no points."""
    points, rows = load_shapely().get_coordinates(joined_lines(geometry), return_index=True)
    counts = np.bincount(rows, minlength=len(geometry))
    counts[rows[~np.isfinite(points).all(axis=1)]] = 0
    return LinkShapes.of_counts(points[counts[rows] > 0], counts)


def shape_ends(shapes: LinkShapes) -> Floats:
    """Return an array (first and last, link, x and y), with NaN for a link that has no shape."""
    padded = np.vstack([shapes.points, [np.nan, np.nan]])
    ends = np.array([shapes.offsets[:-1], shapes.offsets[1:] - 1])
    return padded[np.where(shapes.counts > 0, ends, -1)]


def oriented(shapes: LinkShapes, ends: Floats) -> LinkShapes:
    """Reverse the shapes that were drawn from head to tail.

    `ends` holds the nodes' coordinates as (tail and head, link, x and y), with NaN where unknown.
    """
    drawn = shape_ends(shapes)
    along, against = (np.linalg.norm(d - ends, axis=2).sum(axis=0) for d in (drawn, drawn[::-1]))
    return shapes.take(np.arange(len(along)), reverse=against < along)


def line_strings(shapes: LinkShapes) -> np.ndarray:
    """Return a shapely line for each link, or None for one that has no shape."""
    lines = np.full(len(shapes.counts), None, object)
    if len(shapes.points):
        rows = np.repeat(np.arange(len(lines)), shapes.counts)
        load_shapely().linestrings(shapes.points, indices=rows, out=lines)
    return lines
