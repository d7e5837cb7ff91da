"""Works out each link's free-flow time: the one stated, or else its length over its speed."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.roads import units
from equilearn.io.roads.links.columns import road_classes
from equilearn.io.roads.links.rows import Rows
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.options import how_to
from equilearn.io.roads.osm import CLASS_DEFAULTS
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.ids import id_array, positions

_NUMBER_WITH_UNIT = re.compile(r"(.*\d) ?([a-z/]{2,5})", re.IGNORECASE)
#: Seconds make a link seem 60 times as slow as it is. No class of road is slower by half of that.
_LIKE_SECONDS = 30
_MISSING = "is missing. Give a length and a free_speed, or a free_flow_time"


class Times(NamedTuple):
    """The links' free-flow times, with their unit and that of the lengths if those are known."""

    values: Floats
    unit: str | None
    length_unit: str | None


def free_times(
    tables: Tables, rows: Rows, *, gmns: bool, usual: units.Units | None = None
) -> Times:
    """Return each link's free-flow time.

    Args:
        tables: The network's tables.
        rows: The directed links.
        gmns: Whether the conventions of GMNS hold: times are minutes, and a speed without a unit
            is in km/h or mph, to match the lengths.
        usual: The units that the dialect's tool writes. They count if no option, heading or
            config.csv states others.
    """
    sheet = rows.sheet
    time = sheet.numbers("free_flow_time", np.nan, least=0)
    if time_unit := units.from_heading(sheet, "free_flow_time", units.MINUTES):
        time *= units.MINUTES[time_unit.among(units.MINUTES)]
    derived = np.isnan(time)
    if not derived.all():
        unit = "taken as minutes" if gmns or derived.any() else "in the table's own unit"
        unit = "converted to minutes" if time_unit else unit
        links, heading = counted((~derived).sum(), "link"), sheet.headings["free_flow_time"]
        tables.notes.append(f"The free-flow time of {links} is {heading}, {unit}.")
    stated = _stated_units(tables, sheet, usual or units.Units())
    if not derived.any():
        length_unit = stated.length and units.spelled(stated.length.text, units.METRES)
        return Times(time, "min" if gmns or time_unit else None, length_unit)
    tables.relied_on.add("speeds")
    computed, length_unit = _length_over_speed(tables, rows, derived, gmns, stated)
    if not time_unit:
        _refuse_seconds(sheet, time, np.where(derived, computed, np.nan))
    return Times(np.where(derived, computed, time), "min", length_unit)


def class_defaults(tables: Tables, sheet: Sheet, column: str, blank: np.ndarray) -> Floats:
    """Return the speed or capacity of each `blank` row's class of road, and NaN elsewhere."""
    by_class = np.full(len(sheet), np.nan)
    if not blank.any():
        return by_class
    codes, kinds = pd.factorize(road_classes(sheet)[blank])
    values = {kind: getattr(road, column) for kind, road in CLASS_DEFAULTS.items() if kind in kinds}
    by_class[blank] = np.array([values.get(kind, np.nan) for kind in kinds])[codes]
    if values:
        tables.relied_on.update(["default speeds"] * (column == "speed"))
        what = "speed in km/h" if column == "speed" else "capacity in vehicles a lane and hour"
        listed = ", ".join(f"{kind} {value:g}" for kind, value in values.items())
        links = counted(np.isfinite(by_class).sum(), "link")
        tables.notes.append(f"On {links}, the {what} is assumed from the class: {listed}.")
    return by_class


def refuse_missing(sheet: Sheet, missing: np.ndarray, column: str, why: str) -> None:
    """Refuse links without a value, and name the class of road that has no default for it."""
    if missing.any() and (kind := sheet.text("facility_type")[np.argmax(missing)]):
        why += f", since the class of road {kind!r} has no default"
    if column not in sheet:
        why += f". If it has another heading, give {how_to(f'column {column}=HEADING', 'columns')}"
    sheet.refuse(missing, column, why)


def _refuse_seconds(sheet: Sheet, stated: Floats, computed: Floats) -> None:
    """Refuse times without a unit that look like seconds, beside the computed minutes."""
    length = sheet.numbers("length", np.nan)
    length[length == 0] = np.nan
    ratio = units.median(stated / length) / units.median(computed / length)
    if ratio > _LIKE_SECONDS:
        heading = sheet.headings["free_flow_time"]
        raise InputError(
            f"{sheet.source}: for their lengths, the links with a {heading} take {ratio:,.0f} "
            "times as long as those whose minutes come from a speed. State the unit in the "
            f'heading, as "{heading} (s)" or "{heading} (min)".'
        )


def _stated_units(tables: Tables, sheet: Sheet, usual: units.Units) -> units.Units:
    headings = units.Units(
        units.from_heading(sheet, "length", units.METRES),
        units.from_heading(sheet, "free_speed", units.METRES_A_MINUTE),
    )
    return tables.options.units.otherwise(headings).otherwise(tables.config).otherwise(usual)


def _length_over_speed(
    tables: Tables, rows: Rows, derived: np.ndarray, gmns: bool, stated: units.Units
) -> tuple[Floats, str | None]:
    """Return the time in minutes of each `derived` link, and the unit of length if it is known."""
    sheet, per_minute = rows.sheet, units.METRES_A_MINUTE
    length = sheet.numbers("length", np.nan, least=0)
    speed, own_unit = np.full(len(sheet), np.nan), np.full(len(sheet), "", object)
    speed[derived], own_unit[derived] = _speeds(sheet.where(derived))
    by_class = class_defaults(tables, sheet, "speed", derived & np.isnan(speed))
    other_heading = f". For another heading, give {how_to('column NAME=HEADING', 'columns')}"
    cure = _MISSING + other_heading * ("length" not in sheet)
    sheet.refuse(derived & np.isnan(length), "length", cure)
    refuse_missing(sheet, derived & np.isnan(speed) & np.isnan(by_class), "free_speed", _MISSING)

    in_cells = set(own_unit[np.isfinite(speed)])
    if in_cells and "" not in in_cells:
        stated = stated._replace(speed=units.StatedUnit(min(in_cells), "the cells"))
    # OpenStreetMap puts units in cells, and the tools that convert it write metres.
    from_osm = bool(in_cells - {""}) and not CLASS_DEFAULTS.keys().isdisjoint(road_classes(sheet))
    ends = _end_coordinates(tables, rows)
    # This spelling is MATSim's, whose speeds are in m/s.
    gmns = gmns and sheet.headings.get("free_speed") != "freespeed"
    length_unit, speed_unit, note, known = units.resolve(
        sheet.source, stated, length, speed, ends, gmns, from_osm
    )
    links = counted(derived.sum(), "link")
    tables.notes.extend([f"The free-flow time of {links} is length / speed.", note])
    for unit in in_cells:
        speed[own_unit == unit] *= per_minute[unit or speed_unit]
    speed = np.where(np.isnan(speed), by_class * per_minute["km/h"], speed)
    return length * units.METRES[length_unit] / speed, length_unit if known else None


def _speeds(sheet: Sheet) -> tuple[Floats, np.ndarray | str]:
    """Return the speeds, and the unit that each cell states, as "30 mph" does, or else ""."""
    if "free_speed" not in sheet or sheet.columns["free_speed"].dtype != object:
        return sheet.numbers("free_speed", np.nan, above=0), ""
    codes, cells = pd.factorize(sheet.columns["free_speed"], use_na_sentinel=False)
    numbers, stated = np.array(cells, object), np.full(len(cells), "", object)
    for at, cell in enumerate(cells):
        match = _NUMBER_WITH_UNIT.fullmatch(str(cell).strip())
        if match and (unit := units.spelled(match[2], units.METRES_A_MINUTE)):
            numbers[at], stated[at] = match[1], unit
    bare = replace(sheet, columns={"free_speed": numbers[codes]})
    return bare.numbers("free_speed", np.nan, above=0), stated[codes]


def _end_coordinates(tables: Tables, rows: Rows) -> Floats:
    """Return an array (tail and head, link, x and y), with NaN for a node that is not placed."""
    coordinates = tables.nodes.coordinates
    xy = np.array([*coordinates.values(), (np.nan, np.nan)])
    ids = id_array(list(coordinates))
    return xy[np.array([positions(ids, rows.tail), positions(ids, rows.head)])]
