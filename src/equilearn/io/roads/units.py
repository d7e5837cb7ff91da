"""Works out the units of a link table's lengths and speeds.

A unit of length that a file states is checked against the data. If none is stated, it is inferred
from the data, or else the table is refused. An unstated unit of speed is taken as km/h or mph to
match, except that a table in metres or feet must state it unless it is GMNS.
"""

import re
from typing import NamedTuple

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.units import METRES as METRES
from equilearn._util.units import METRES_A_MINUTE as METRES_A_MINUTE
from equilearn._util.units import MINUTES as MINUTES
from equilearn.io.gis.crs import could_be_degrees
from equilearn.io.tables.header import MAX_HEADING_LENGTH, MissingColumns
from equilearn.io.tables.sheet import Sheet, read_sheet
from equilearn.io.tables.text_files import File

_SPELLINGS = {
    "m": "m|met(er|re)s?",
    "km": "km|kilomet(er|re)s?",
    "ft": "ft|foot|feet",
    "mi": "mi|miles?",
    "km/h": "kph|kmp?hr?|(km|kilomet(er|re)s?)(per)?hour",
    "mph": "mph|(mi|miles?)(per)?h(ou)?r?",
    "m/s": "mp?s|met(er|re)s?(per)?sec(ond)?",
    "min": "min(ute)?s?",
    "s": "s|sec(ond)?s?",
    "h": "h|hrs?|hours?",
}
_USUAL_SPEED = {"m": "km/h", "km": "km/h", "ft": "mph", "mi": "mph"}
_EARTH_RADIUS = 6_371_000.0  # metres
#: The plausible range of the median ratio of a link's length to the distance between its ends.
_DETOUR = 0.95, 1.45
#: Lengths are assumed to be in miles or kilometres if the median link then takes at most this
#: many hours. Were they in metres or feet, the links would be too short for any road network.
_PLAUSIBLE_HOURS = 0.5
#: A file's unit is refused if the median link would then take more hours or be fewer metres long.
_MOST_HOURS, _LEAST_METRES = 5, 2
#: The Earth's circumference in kilometres. Larger coordinates must be in metres or feet.
_MOST_KILOMETRES = 40_000
_CURE = "Set length_unit (--length-unit) to m, km, ft or mi."


class StatedUnit(NamedTuple):
    """A unit as it is written, and the `place` that states it.

    It is `trusted`, and never checked against the data, if the user gave it as an argument.
    """

    text: str
    place: str
    trusted: bool = False

    def among(self, units: dict[str, float]) -> str:
        """Return the one of `units` that the text spells, or refuse it."""
        if unit := spelled(str(self.text), units):
            return unit
        raise InputError(f"{self.place}: the unit {self.text!r} is not one of {', '.join(units)}.")


class Units(NamedTuple):
    """The units that are stated in one place, with None for each that is not."""

    length: StatedUnit | None = None
    speed: StatedUnit | None = None

    def otherwise(self, other: "Units") -> "Units":
        """Fill the units that are not stated here from `other`."""
        return Units(self.length or other.length, self.speed or other.speed)


def from_options(length_unit: str | None, speed_unit: str | None) -> Units:
    """Check and return the units that the user gave as arguments."""
    length = None if length_unit is None else StatedUnit(length_unit, "length_unit", True)
    speed = None if speed_unit is None else StatedUnit(speed_unit, "speed_unit", True)
    for stated, units in (length, METRES), (speed, METRES_A_MINUTE):
        if stated:
            stated.among(units)
    return Units(length, speed)


def from_config(file: File) -> Units:
    """Read the units in a GMNS config.csv."""

    def stated(column: str) -> StatedUnit | None:
        try:
            sheet = read_sheet(file, {column: []})
        except MissingColumns:
            return None
        place = f"{file.name}, line {sheet.lines[0]}"
        return None if sheet.blank(column)[0] else StatedUnit(sheet.text(column)[0], place)

    return Units(stated("long_length"), stated("speed"))


def spelled(text: str, units: dict[str, float]) -> str | None:
    """Return the one of `units` that the text spells, if any."""
    letters = re.sub(r"[\W_]", "", text.lower())
    return next((unit for unit in units if re.fullmatch(_SPELLINGS[unit], letters)), None)


def from_heading(sheet: Sheet, column: str, units: dict[str, float]) -> StatedUnit | None:
    """Return the unit in a heading such as "length (km)" or "speed_kph", if there is one.

    Whatever stands in brackets is a unit. An ending is one only if it spells one of `units`.
    """
    heading = sheet.headings.get(column, "")[:MAX_HEADING_LENGTH]
    if bracketed := re.search(r"[(\[](.+)[)\]]", heading):
        return StatedUnit(bracketed[1], f"the heading {heading}")
    ending = r"(?:length|dist(?:ance)?|speed|time)(?!s$)[\W_]*([a-z/]+)$|[ _]([a-z/]+)$"
    match = re.search(ending, re.sub(r"(?i)[ _](ab|ba)$", "", heading), re.IGNORECASE)
    unit = match and spelled(match[1] or match[2], units)
    return StatedUnit(unit, f"the heading {heading}") if unit else None


def resolve(
    source: str,
    stated: Units,
    length: Floats,
    speed: Floats,
    ends: Floats,
    gmns: bool,
    from_osm: bool,
) -> tuple[str, str, str, bool]:
    """Return the unit of length, the unit of speed, a note on their source, and if they are known.

    They are not known if kilometres with km/h would do as well as miles with mph.
    `length` and `speed` are NaN where they are unknown. `ends` holds the links' coordinates, as
    (tail and head, link, x and y). `from_osm` says that the table comes from OpenStreetMap.
    """
    speed_unit = stated.speed and stated.speed.among(METRES_A_MINUTE)
    typical, measured = median(length), _unit_from_coordinates(length, ends)
    hours = median(length / speed)  # if the lengths are in miles or kilometres
    known = True
    if stated.length:
        unit, why = stated.length.among(METRES), f"from {stated.length.place}"
        objection = _objection(unit, measured, length, hours, ends)
        if objection and not stated.length.trusted:
            raise InputError(
                f"{source}: lengths are declared in {unit} ({stated.length.place}), but the "
                f"median link is {typical:,.6g} long, {objection}. {_CURE}"
            )
    elif measured:
        unit, why = measured, "which fits the nodes' longitudes and latitudes"
    elif hours <= _PLAUSIBLE_HOURS and speed_unit != "m/s":
        unit = "km" if speed_unit == "km/h" else "mi"
        why = "assumed" if speed_unit else "assumed; km with km/h gives the same times"
        known = bool(speed_unit)
    elif from_osm:
        unit, why = "m", "assumed, as in tables made from OpenStreetMap"
    else:
        raise InputError(
            f"{source} does not state its unit of length, and its median link is "
            f"{typical:,.6g} long. {_CURE}"
        )
    if not speed_unit and not gmns and unit in ("m", "ft") and not np.isnan(speed).all():
        raise InputError(
            f"{source} does not state its unit of speed. Set speed_unit (--speed-unit) to "
            f"{', '.join(METRES_A_MINUTE)}."
        )
    speed_unit = speed_unit or _USUAL_SPEED[unit]
    speed_why = f"from {stated.speed.place}" if stated.speed else "assumed"
    note = f"Lengths are in {unit} ({why}), speeds in {speed_unit} ({speed_why}), times in minutes."
    return unit, speed_unit, note, known


def median(values: Floats) -> float:
    """Return the median of the values that are finite and above 0, or NaN if there are none."""
    known = values[np.isfinite(values) & (values > 0)]
    return float(np.median(known)) if len(known) else np.nan


def _fits(length: Floats, straight: Floats) -> bool:
    """Whether the lengths are, typically, a plausible detour over the straight distances."""
    return _DETOUR[0] <= median(length / np.where(straight > 0, straight, np.nan)) <= _DETOUR[1]


def _unit_from_coordinates(length: Floats, ends: Floats) -> str | None:
    """Return the unit in which the lengths fit their ends, if those are in degrees."""
    if not could_be_degrees(ends):
        return None
    start, end = np.radians(ends)
    east, north = (end - start).T
    straight = _EARTH_RADIUS * np.hypot(east * np.cos((start + end)[:, 1] / 2), north)
    return next((unit for unit, size in METRES.items() if _fits(length * size, straight)), None)


def _objection(unit: str, measured: str | None, length: Floats, hours: float, ends: Floats) -> str:
    """Return what speaks against the lengths being in `unit`, or "" if nothing does."""
    if measured:
        return "" if measured == unit else f"and the nodes' coordinates put it in {measured}"
    if unit in ("m", "ft"):
        too_short = median(length) * METRES[unit] < _LEAST_METRES
        return "which is too short for a road" if too_short else ""
    projected = (np.abs(ends) > _MOST_KILOMETRES).any()
    if projected and _fits(length, np.hypot(*(ends[1] - ends[0]).T)):
        return "equal to the distance between its ends, whose coordinates are in feet or metres"
    return f"which would take {hours:,.0f} hours" if hours > _MOST_HOURS else ""
