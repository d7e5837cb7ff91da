"""Coordinate reference systems: names them, converts between them, and measures on the Earth.

Coordinates are always x then y, so longitude comes before latitude, whatever a system's own order.
"""

from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.extras import needing
from equilearn._util.types import Floats
from equilearn.io.gis.geometry import is_placed, line_of
from equilearn.roads.model.link_shapes import LinkShapes

LON_LAT, WEB_MERCATOR = "EPSG:4326", "EPSG:3857"
CURE = (
    "Set crs (--crs) to its code, such as EPSG:4326 for longitude and latitude, or to m, km, ft "
    "or mi for a local plane"
)
_LON_LAT_NAMES = LON_LAT, "4326", "OGC:CRS84", "CRS84", "WGS84", "WGS 84"
_PLANE_UNITS = {
    "m": '"metre",1',
    "km": '"kilometre",1000',
    "ft": '"foot",0.3048',
    "mi": '"Statute mile",1609.344',
}
_MOST_DEGREES = 180, 90
#: If the median line is shorter than this, the coordinates are degrees (about 2 km). In
#: kilometres or miles it would be under 35 m, and in metres or feet shorter still.
_LINE_IN_DEGREES = 0.02
#: Where nothing tells the coordinates' unit, tolerances take the median line as this many metres.
_USUAL_LINE = 100.0
# The equatorial radius of WGS 84 in metres, and the square of its eccentricity.
_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_990_14e-3
# Over a step of up to this many degrees, taking the Earth as flat errs by less than 1 in 10^7.
_SHORT_STEP = 0.05
# A map serves to tell what is near what if so many lines, evenly spread, are this true to scale.
_SAMPLE, _TRUE_TO_SCALE = 100, 0.005


def _pyproj() -> ModuleType:
    with needing("gis", "Working with a reference system"):
        import pyproj
    return pyproj


@lru_cache(maxsize=16)
def _parsed(crs: str) -> Any:
    pyproj = _pyproj()
    try:
        return pyproj.CRS.from_user_input(crs).to_2d()
    except pyproj.exceptions.CRSError:
        raise InputError(f"{crs[:60]!r} is not a known reference system. {CURE}.") from None


def named(crs: str) -> str:
    """Return a system's code if it has one, and else its WKT. Refuse an unknown system."""
    if crs.strip().upper() in _LON_LAT_NAMES:
        return LON_LAT
    if crs in _PLANE_UNITS:
        return f'LOCAL_CS["Local plane in {crs}",UNIT[{_PLANE_UNITS[crs]}]]'
    parsed = _parsed(crs)
    if not (parsed.is_geographic or parsed.is_projected or parsed.is_engineering):
        raise InputError(f"{parsed.name} is not a system for maps. {CURE}.")
    code = parsed.to_authority(min_confidence=100)
    return ":".join(code).replace("OGC:CRS84", LON_LAT) if code else parsed.to_wkt()


def title(crs: str) -> str:
    """Return what a message calls a system: its code, or else its name."""
    return _parsed(crs).name if "[" in crs else crs


def is_on_earth(crs: str | None) -> bool:
    """Whether coordinates in this system can be converted to longitude and latitude."""
    return crs == LON_LAT or (crs is not None and not _parsed(crs).is_engineering)


def could_be_degrees(points: Floats) -> bool:
    return not (np.abs(points) > _MOST_DEGREES).any()


def settled(source: str, own: str | None, given: str | None, lines: LinkShapes) -> str | None:
    """Return the system of a layer's `lines`: its `own`, the one `given`, or degrees if evident.

    A system that the coordinates contradict is refused. The layer's own gives way only then.
    """
    own, given = own and named(own), given and named(given)
    if own and given and own != given and not _objection(own, lines):
        if not _parsed(own).equals(_parsed(given), ignore_axis_order=True):
            raise InputError(
                f"{source} states its reference system as {title(own)}, and crs (--crs) is "
                f"{title(given)}. Leave crs out, or correct the file."
            )
        return given
    if not (crs := given or own):
        return LON_LAT if _evidently_degrees(lines) else None
    if objection := _objection(crs, lines):
        raise InputError(f"{source} is said to be in {title(crs)}, but {objection}.")
    return crs


def _evidently_degrees(lines: LinkShapes) -> bool:
    return could_be_degrees(lines.points) and _median_line(lines) < _LINE_IN_DEGREES


def _objection(crs: str, lines: LinkShapes) -> str:
    """Return what speaks against the lines being in this system, or "" if nothing does."""
    points = lines.points
    if crs != LON_LAT and not _parsed(crs).is_geographic:
        degrees = _parsed(crs).is_projected and _evidently_degrees(lines)
        return f"its coordinates look like degrees. {CURE}" if degrees else ""
    if could_be_degrees(points):
        return ""
    if could_be_degrees(points[:, ::-1]):
        return "it has latitude before longitude. Swap x and y"
    return f"its coordinates reach {np.nanmax(np.abs(points)):,.0f}, and are no degrees. {CURE}"


def _median_line(lines: LinkShapes) -> float:
    lengths = map_lengths(lines)
    return float(np.median(lengths[lengths > 0])) if (lengths > 0).any() else np.nan


def map_lengths(lines: LinkShapes) -> Floats:
    """Return each line's length in the unit of its coordinates, or NaN for no line."""
    return _sums(lines, np.hypot(*np.diff(lines.points, axis=0).T))


def _sums(lines: LinkShapes, steps: Floats) -> Floats:
    """Add up the `steps` from each point to the next along each line. NaN marks no line."""
    line = line_of(lines)
    inside = line[1:] == line[:-1]
    sums = np.bincount(line[1:][inside], steps[inside], len(lines.counts))
    return np.where(lines.counts > 0, sums, np.nan)


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Any:
    pyproj = _pyproj()
    try:
        return pyproj.Transformer.from_crs(_parsed(source), _parsed(target), always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(
            f"Coordinates in {title(source)} cannot be converted to {title(target)}."
        ) from None


def converted(points: Floats, source: str, target: str) -> Floats:
    """Convert rows of x and y from one system to another. NaN stays NaN."""
    if source == target:
        return points
    # Lists, because pyproj takes an array of one number for that number.
    columns = points.T if len(points) > 1 else points.T.tolist()
    result = np.column_stack(_transformer(source, target).transform(*columns))
    result[~is_placed(points)] = np.nan
    if len(wrong := points[is_placed(points) & ~is_placed(result)]):
        x, y = wrong[0]
        raise InputError(f"The point ({x:.10g}, {y:.10g}) cannot be in {title(source)}. {CURE}.")
    return result


def map_metres(crs: str) -> float:
    """Return the metres in a unit of the system's coordinates, or NaN if those are angles."""
    flat = crs != LON_LAT and not _parsed(crs).is_geographic
    return _parsed(crs).axis_info[0].unit_conversion_factor if flat else np.nan


def true_lengths(lines: LinkShapes, crs: str) -> Floats:
    """Return each line's length in metres on the WGS 84 ellipsoid, or on a local plane.

    Lengths on a map would not do: Web Mercator doubles them at 60 degrees of latitude.
    """
    if not is_on_earth(crs):
        return map_lengths(lines) * map_metres(crs)
    lon, lat = converted(lines.points, crs, LON_LAT).T
    # A short step is measured by the radii of curvature at its middle, which is much quicker than
    # finding a geodesic.
    east, north, middle = np.diff(lon), np.diff(lat), np.radians(lat[1:] + lat[:-1]) / 2
    cosine = np.cos(middle)
    bulge = 1 - _ECCENTRICITY_SQUARED * (1 - cosine**2)
    degrees = np.hypot(east * cosine, north * (1 - _ECCENTRICITY_SQUARED) / bulge)
    steps = _RADIUS / np.sqrt(bulge) * np.radians(degrees)
    long = np.abs(east) + np.abs(north) > _SHORT_STEP
    at = np.flatnonzero(long & (np.diff(line_of(lines)) == 0))
    if len(at):
        ends = (axis[where].tolist() for where in (at, at + 1) for axis in (lon, lat))
        steps[at] = _pyproj().Geod(ellps="WGS84").inv(*ends)[2]
    return _sums(lines, steps)


def _is_true_to_scale(lines: LinkShapes, crs: str) -> bool:
    sample = lines.take(np.arange(0, len(lines.counts), len(lines.counts) // _SAMPLE + 1))
    true, drawn = true_lengths(sample, crs), map_lengths(sample) * map_metres(crs)
    return bool((true > 0).any() and np.allclose(drawn[true > 0], true[true > 0], _TRUE_TO_SCALE))


class MetricPlane:
    """A plane in metres around a network, on which to find what lies near what.

    Args:
        lines: The network's lines.
        crs: Their reference system. If it is unknown, the scale is only roughly right.
    """

    def __init__(self, lines: LinkShapes, crs: str | None) -> None:
        self._systems, self._scale = None, 1.0
        if crs and is_on_earth(crs) and not _is_true_to_scale(lines, crs):
            ((lon, lat),) = converted(lines.points[:1], crs, LON_LAT)
            self._systems = crs, f"+proj=stere +lon_0={lon:.2f} +lat_0={lat:.2f} +datum=WGS84"
        elif crs:
            self._scale = map_metres(crs)
        elif could_be_degrees(lines.points):
            self._scale = np.nan_to_num(_USUAL_LINE / _median_line(lines), nan=1.0)

    def __call__(self, points: Floats) -> Floats:
        return converted(points, *self._systems) if self._systems else points * self._scale


def system_of(
    source: str, points: Floats, own: str | None, network: Floats, crs: str | None
) -> str | None:
    """Return the system from which to convert a layer's `points` to the `network`'s `crs`.

    It is None if they need no converting. Points whose system is not stated are in the network's,
    or else in degrees. They are refused if they then lie nowhere near the network.
    """
    own, crs = own and named(own), crs and named(crs)
    points = points[is_placed(points)]
    if not len(points) or (not (own and crs) and _is_near(points, network)):
        return None
    if not crs:
        raise InputError(
            f"{source} does not lie on the links, whose reference system is unknown. {CURE}."
        )
    if own == crs and _is_near(points, network):
        return None
    system = own or LON_LAT
    convertible = own or (is_on_earth(crs) and could_be_degrees(points))
    if convertible and _is_near(converted(points, system, crs), network):
        return system
    stated = f"as it is said to be in {title(own)}" if own else "and states no reference system"
    raise InputError(
        f"{source} lies nowhere near the links, {stated}. Give it the right system in a GIS, or "
        f"coordinates in {title(crs)}, with x or longitude first."
    )


def _is_near(points: Floats, network: Floats) -> bool:
    """Whether the middle one of the points is no further from the network than that is wide."""
    low, high = np.transpose([(np.nanmin(axis), np.nanmax(axis)) for axis in network.T])
    off = np.maximum(np.maximum(low - points, points - high), 0)
    return bool(np.median(np.hypot(*off.T)) <= np.hypot(*(high - low)))
