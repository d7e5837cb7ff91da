"""Fills the record of links that a tool has made from OpenStreetMap."""

from dataclasses import replace

import numpy as np

from equilearn.io.roads.links.capacities import capacities
from equilearn.io.roads.links.columns import connectors, each_distinct, road_classes
from equilearn.io.roads.links.fields import record_of
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import Rows
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.times import free_times
from equilearn.io.roads.osm import CARLESS_ROADS, CONNECTOR_CLASS, SHARED_SPACE
from equilearn.io.roads.units import StatedUnit, Units
from equilearn.io.tables.sheet import Sheet


def usual_units(length: str) -> Units:
    """Return the units of a tool that writes lengths in `length`, and speeds in km/h."""
    return Units(*(StatedUnit(unit, "the tool's convention") for unit in (length, "km/h")))


METRES_AND_KMH = usual_units("m")


def osm_record(tables: Tables, rows: Rows, usual: Units = METRES_AND_KMH) -> NetworkRecord:
    """Return the record of these links, with the defaults of their class where they state none.

    Connectors, and paths that are open to traffic, borrow the defaults of a class of street.
    """
    path = each_distinct(road_classes(rows.sheet), CARLESS_ROADS.__contains__, bool)
    streets = _with_class(rows.sheet, path, SHARED_SPACE)
    timed = rows._replace(sheet=_with_class(streets, connectors(streets), CONNECTOR_CLASS))
    times = free_times(tables, timed, gmns=False, usual=usual)
    return record_of(tables, rows, times, capacities(tables, streets))


def _with_class(sheet: Sheet, rows: np.ndarray, kind: str) -> Sheet:
    kinds = np.where(rows, kind, sheet.text("facility_type"))
    return replace(sheet, columns=sheet.columns | {"facility_type": kinds})
