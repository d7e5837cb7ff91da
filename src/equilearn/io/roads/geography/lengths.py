"""Measures the links that state no length, and checks the others against their lines."""

from dataclasses import replace

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.gis import crs as systems
from equilearn.io.gis import geometry
from equilearn.io.roads import units
from equilearn.io.roads.headings import Table
from equilearn.io.roads.links.columns import COLUMNS, by_direction
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.options import how_to
from equilearn.io.tables.sheet import Sheet

_LENGTH = {"length": COLUMNS["length"]}
_TIME = {"free_flow_time": [*COLUMNS["free_flow_time"], "vdf_fftt", "vdf_fftt1"]}
#: Stated lengths are in a unit if their median ratio to the lines' is in this range. It reaches
#: further up, since a line may be drawn straighter than its road.
_FIT = 0.9, 1.25
# Lengths were measured on the map if they agree with it to within the first of these shares. That
# is refused if the map's scale is off by more than the second, as no surveyor's projection is.
_SAME, _DISTORTED = 1e-3, 0.02
# So many links, evenly spread, are enough to tell the unit of all.
_SAMPLE = 500


def needs_lengths(links: Table) -> bool:
    """Whether some link states neither a length nor a time."""
    sheet = links.peek({**_LENGTH, **_TIME, **by_direction(COLUMNS, "length", "free_flow_time")})
    for name in sheet.columns:
        sheet = sheet.where(sheet.blank(name))
    return bool(len(sheet))


def states_times(links: Table) -> bool:
    """Whether any link states its time, which then does not depend on its length."""
    sheet = links.peek({**_TIME, **by_direction(COLUMNS, "free_flow_time")})
    return not all(sheet.blank(name).all() for name in sheet.columns)


def with_lengths(tables: Tables) -> Tables:
    """Fill in the lengths that are not stated, and find the unit of those that are."""
    links, crs = tables.links, tables.crs
    sheet = links.peek(_LENGTH)
    if links.peek(by_direction(COLUMNS, "length")).columns:
        return tables
    try:
        length = sheet.numbers("length", np.nan)
    except InputError:
        return tables  # cells such as "0.5km" are the dialect's to read or to refuse
    blank = np.isnan(length)
    if not crs:
        if blank.all() and needs_lengths(links):
            raise InputError(
                f"{sheet.source} states no lengths, and no reference system in which to measure "
                f"its lines, as a shapefile's .prj does. {systems.CURE}."
            )
        return tables
    heading = units.from_heading(sheet, "length", units.METRES)
    stated = tables.options.units.length or heading or tables.config.length
    unit = stated and stated.among(units.METRES)
    if blank.all():
        unit = unit or "m"
    elif measured := _measured_unit(sheet, length, crs, stated):
        unit = unit or measured
    if not unit:
        return tables
    if blank.any():
        length[blank] = _metres(sheet.where(blank), crs) / units.METRES[unit]
        links.put(sheet.headings.get("length", "length"), length)
        where = "on the Earth" if systems.is_on_earth(crs) else "on a plane"
        tables.notes.append(
            f"The length of {counted(np.isfinite(length[blank]).sum(), 'link')} is measured "
            f"{where}, in {unit}, from lines in {systems.title(crs)}."
        )
    found = stated or units.StatedUnit(unit, "the links' geometry", trusted=True)
    return replace(tables, config=tables.config._replace(length=found))


def _metres(sheet: Sheet, crs: str) -> Floats:
    """Return the true length of each row's line, without any gaps in it, or NaN if it has none."""
    parts, rows = geometry.parts_of_lines(geometry.joined_lines(geometry.geometry_of(sheet)))
    metres = np.bincount(rows, systems.true_lengths(geometry.link_shapes(parts), crs), len(sheet))
    return np.where(np.bincount(rows, minlength=len(sheet)) > 0, metres, np.nan)


def _measured_unit(
    sheet: Sheet, length: Floats, crs: str, stated: units.StatedUnit | None
) -> str | None:
    """Return the unit in which the lengths fit their lines, if any. Refuse a file's other unit."""
    rows = np.flatnonzero(length > 0)
    rows = rows[:: len(rows) // _SAMPLE + 1]
    sample = sheet.where(rows)
    true = _metres(sample, crs)
    if not (drawn := true > 0).any():
        return None
    sample, true, length = sample.where(drawn), true[drawn], length[rows][drawn]
    if not (stated and stated.trusted):
        _refuse_map_lengths(sample, length, true, crs)
    ratio = np.median(length / true)
    fitting = (unit for unit, size in units.METRES.items() if _FIT[0] <= ratio * size <= _FIT[1])
    unit = next(fitting, None)
    if unit and stated and not stated.trusted and stated.among(units.METRES) != unit:
        raise InputError(
            f"{sheet.source}: lengths are declared in {stated.text} ({stated.place}), but the "
            f"links' lines put them in {unit}. Set {how_to('length-unit UNIT')}."
        )
    return unit


def _refuse_map_lengths(sheet: Sheet, length: Floats, true: Floats, crs: str) -> None:
    """Refuse lengths that a GIS has measured in degrees, or on a map that is not true to scale."""
    ratio, heading = np.median(length / true), sheet.headings["length"]
    if any(abs(ratio * metres - 1) <= _DISTORTED for metres in units.METRES.values()):
        return
    lines = geometry.link_shapes(geometry.geometry_of(sheet))
    # A layer keeps its lengths when it is converted to another system.
    earlier = (systems.WEB_MERCATOR, systems.LON_LAT) * systems.is_on_earth(crs)
    for system in dict.fromkeys([crs, *earlier]):
        points = systems.converted(lines.points, crs, system)
        on_map, unit = (
            systems.map_lengths(lines._replace(points=points)),
            systems.map_metres(system),
        )
        scale = np.median(on_map * unit / true)
        sizes = [1.0, *(unit / metres for metres in units.METRES.values())]
        same = any(np.median(np.abs(length / (on_map * size) - 1)) < _SAME for size in sizes)
        if same and not abs(scale - 1) <= _DISTORTED:
            fault = "in degrees" if np.isnan(unit) else f"{scale:.3g} times the true length"
            raise InputError(
                f"{sheet.source}: the column {heading} was measured on the map, and in "
                f"{systems.title(system)} that is {fault}. To measure truly, set "
                f"{how_to(f'ignore {heading}')}."
            )
