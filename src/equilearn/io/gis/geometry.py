"""Turns geometry, as WKT, WKB or shapely objects, into the shapes of links."""

from dataclasses import replace
from types import ModuleType

import numpy as np

from equilearn._util.extras import needing
from equilearn._util.types import Floats
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.link_shapes import LinkShapes

#: The other headings of a column that holds geometry as text.
GEOMETRY_COLUMNS = "wkt", "wkt_geom", "geom", "the_geom", "wktpoly", "wkb", "boundary"
# Shapely's numbers for two types of geometry.
LINE, MULTILINE = 1, 5


def load_shapely() -> ModuleType:
    with needing("gis", "Reading geometry"):
        import shapely
    return shapely


def geometry_of(sheet: Sheet) -> np.ndarray:
    """Return each row's shapely geometry: the layer's own, or that in its column geometry.

    The column holds WKT or hex WKB. A row has None if its cell is blank or cannot be read, as when
    a spreadsheet has cut it off.
    """
    if sheet.geometry is not None:
        return sheet.geometry
    shapely = load_shapely()
    text = np.array(list(map(str, sheet.columns.get("geometry", [""] * len(sheet)))), object)
    packed = np.array([cell[:2] in ("00", "01") for cell in text], bool)
    # Curves make shapely raise, and PostGIS writes a prefix such as "SRID=4326;".
    plain = np.array([_plain_wkt(cell) for cell in text], object)
    with np.errstate(invalid="ignore"):
        geometry = shapely.from_wkt(plain, on_invalid="ignore")
        geometry[packed] = shapely.from_wkb(text[packed], on_invalid="ignore")
    return geometry


def _plain_wkt(cell: str) -> str | None:
    if cell.startswith("LINESTRING"):
        return cell  # the usual case
    wkt = cell.rpartition(";")[2].lstrip()
    kind = wkt[: len("MULTIPOLYGON")].upper().removeprefix("MULTI")
    return wkt if kind.startswith(("POINT", "LINESTR", "POLYGON")) else None


def with_points(sheet: Sheet) -> Sheet:
    """Return the sheet with the columns x and y of its points, if it is a layer."""
    if sheet.geometry is None:
        return sheet
    x, y = load_shapely().bounds(sheet.geometry).reshape(-1, 2, 2).mean(axis=1).T
    return replace(sheet, columns=sheet.columns | {"x": x, "y": y})


def joined_lines(geometry: np.ndarray) -> np.ndarray:
    """Join the parts of each multi-part line where they meet. What is no line becomes None."""
    shapely = load_shapely()
    kinds = shapely.get_type_id(geometry)
    lines = np.where(np.isin(kinds, (LINE, MULTILINE)), geometry, np.array(None))
    lines[shapely.is_empty(lines)] = None
    if MULTILINE not in kinds:
        return lines
    single = (kinds == MULTILINE) & (shapely.get_num_geometries(lines) == 1)
    lines[single] = shapely.get_geometry(lines[single], 0)
    several = np.flatnonzero(shapely.get_type_id(lines) == MULTILINE)
    merged = shapely.line_merge(lines[several], directed=True)
    whole = shapely.get_type_id(merged) == LINE
    lines[several[whole]] = merged[whole]
    return lines


def parts_of_lines(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the single lines that `lines` consist of, and the position of each one's whole."""
    shapely = load_shapely()
    if (shapely.get_type_id(lines) == LINE).all():
        return lines, np.arange(len(lines))
    parts, rows = shapely.get_parts(lines, return_index=True)
    drawn = ~shapely.is_empty(parts)
    return parts[drawn], rows[drawn]


def is_placed(points: Floats) -> np.ndarray:
    """Return a mask of the points whose x and y are both finite."""
    return np.isfinite(points[:, 0]) & np.isfinite(points[:, 1])


def line_of(shapes: LinkShapes) -> np.ndarray:
    """Return for each point the position of the line that it belongs to."""
    return np.repeat(np.arange(len(shapes.counts)), shapes.counts)


def mean_points(shapes: LinkShapes) -> Floats:
    """Return the mean of each line's points, which is the same in both directions, or else 0."""
    line, counts = line_of(shapes), np.maximum(shapes.counts, 1)
    return np.column_stack([np.bincount(line, x, len(counts)) / counts for x in shapes.points.T])


def link_shapes(geometry: np.ndarray) -> LinkShapes:
    """Return the x and y along each line. A row with no line, or a faulty one, has no points."""
    shapely, lines = load_shapely(), joined_lines(geometry)
    # Parts that are drawn towards each other still make one line.
    several = shapely.get_type_id(lines) == MULTILINE
    lines[several] = shapely.line_merge(lines[several])
    points, rows = shapely.get_coordinates(lines, return_index=True)
    counts = np.bincount(rows, minlength=len(geometry))
    if len(faulty := rows[~is_placed(points)]):
        counts[faulty] = 0
        points = points[counts[rows] > 0]
    return LinkShapes.of_counts(points, counts)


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
    wrong = against < along
    return shapes.take(np.arange(len(wrong)), reverse=wrong) if wrong.any() else shapes


def line_strings(shapes: LinkShapes) -> np.ndarray:
    """Return a shapely line for each link, or None for one that has no shape."""
    lines = np.full(len(shapes.counts), None, object)
    if len(shapes.points):
        load_shapely().linestrings(shapes.points, indices=line_of(shapes), out=lines)
    return lines
