"""Reads the fields of directed links that all dialects give alike, and fills the record."""

import numpy as np

from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.gis.geometry import link_shapes
from equilearn.io.roads.links.columns import connectors
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.rows import Rows
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.times import Times
from equilearn.io.roads.links.tolls import tolls_by_class
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.link_shapes import LinkShapes

#: The coefficients of the Bureau of Public Roads (1964), for links that state none.
DEFAULT_B, DEFAULT_POWER = 0.15, 4.0


def record_of(tables: Tables, rows: Rows, times: Times, capacity: Floats) -> NetworkRecord:
    """Return the record of these links. A link of infinite `capacity` never congests."""
    sheet, unlimited = rows.sheet, np.isinf(capacity)
    b = _coefficient(tables, sheet, "alpha", "b", DEFAULT_B)
    power = _coefficient(tables, sheet, "beta", "power", DEFAULT_POWER)
    if unlimited.any():
        links = counted(unlimited.sum(), "link")
        tables.notes.append(f"There is no congestion on {links}, such as connectors.")
    return NetworkRecord(
        ids=rows.ids,
        tail=rows.tail,
        head=rows.head,
        backward=rows.backward,
        free_time=times.values,
        capacity=capacity,
        b=b,
        power=power,
        preload=sheet.numbers("preload", 0.0, least=0),
        length=sheet.numbers("length", 0.0, least=0),
        toll=tolls_by_class(tables, rows),
        allowed=rows.allowed,
        connector=connectors(sheet),
        link_type=sheet.text("facility_type") if "facility_type" in sheet else None,
        link_name=_names(sheet),
        time_unit=times.unit,
        length_unit=times.length_unit,
        source=sheet.source,
        nodes=tables.nodes,
        crs=tables.crs,
        shapes=_shapes(rows),
        notes=tables.notes,
    )


def _coefficient(tables: Tables, sheet: Sheet, column: str, label: str, default: float) -> Floats:
    values = sheet.numbers(column, np.nan, least=0)
    if (blank := np.isnan(values)).any():
        links = counted(blank.sum(), "link")
        tables.notes.append(f"The BPR {label} is the default {default:g} on {links}.")
    return np.where(blank, default, values)


def _shapes(rows: Rows) -> LinkShapes | None:
    if (lines := rows.sheet.geometry) is None:
        return None
    # In GMNS, a dir_flag of -1 marks a line that is drawn from the second node to the first.
    drawn_back = np.isin(rows.sheet.text("dir_flag"), ("-1", "-1.0"))
    return link_shapes(lines).take(np.arange(len(lines)), reverse=rows.backward ^ drawn_back)


def _names(sheet: Sheet) -> np.ndarray | None:
    blank = sheet.blank("name")
    return None if blank.all() else np.where(blank, "", sheet.text("name"))
