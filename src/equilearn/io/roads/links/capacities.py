"""Works out each link's capacity: the one stated for it, or else a lane's times its lanes."""

import re
from dataclasses import replace

import numpy as np

from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.io.roads.links.columns import connectors
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.times import class_defaults, refuse_missing
from equilearn.io.tables.sheet import Sheet

_PER_LANE = re.compile(r"lane|/ ?ln|[vp]c?phpl", re.IGNORECASE)
_WHOLE_LINK = re.compile(
    r"(total|all)[\W_]*lanes|[(\[]\W*(total|(per )?link)\W*[)\]]", re.IGNORECASE
)


def settle_capacity(tables: Tables, sheet: Sheet, *, per_lane: bool) -> Sheet:
    """Rename the column capacity to lane_capacity or to link_capacity, whichever it holds.

    Its heading decides, or else `per_lane`. A column of that name which is there already keeps its
    cells, and has its blanks filled.
    """
    columns, headings = dict(sheet.columns), dict(sheet.headings)
    if any(name.startswith("capacity") for name in tables.links.mapped):
        for other in {"link_capacity", "lane_capacity"} & set(columns) - tables.links.mapped:
            del columns[other]
    for way in "", "_ab", "_ba":
        if (general := f"capacity{way}") in columns:
            by_lane = per_lane or bool(_PER_LANE.search(headings[general]))
            by_lane &= not _WHOLE_LINK.search(headings[general])
            name = f"{'lane' if by_lane else 'link'}_{general}"
            cells = columns.pop(general)
            if name in columns:
                cells = np.where(sheet.blank(name), cells.astype(object), columns[name])
            columns[name], headings[name] = cells, headings.pop(general)
    return replace(sheet, columns=columns, headings=headings)


def capacities(tables: Tables, sheet: Sheet) -> Floats:
    """Return each link's capacity, from link_capacity or else from lane_capacity and lanes.

    A connector that states none has an infinite capacity. The delay function divides the flow by
    peak_factor, which comes to the same as multiplying the capacity by it.
    """
    factor = sheet.numbers("peak_factor", 1.0, above=0)
    if peaked := (factor != 1).sum():
        heading = sheet.headings["peak_factor"]
        tables.notes.append(f"On {counted(peaked, 'link')}, the capacity is times {heading}.")
    return factor * _stated_capacities(tables, sheet)


def _stated_capacities(tables: Tables, sheet: Sheet) -> Floats:
    capacity = sheet.numbers("link_capacity", np.nan, above=0)
    rest = np.isnan(capacity)
    if not rest.any():
        return capacity
    sheet = sheet.where(rest)
    lane = sheet.numbers("lane_capacity", np.nan, above=0)
    lane[np.isnan(lane) & connectors(sheet)] = np.inf
    lane = np.fmax(lane, class_defaults(tables, sheet, "capacity", np.isnan(lane)))
    column = next((c for c in ("lane_capacity", "link_capacity") if c in sheet), "capacity")
    refuse_missing(sheet, np.isnan(lane), column, "is missing. Give a number")
    lanes = sheet.numbers("lanes", 0.0, least=0)
    if by_lane := np.isfinite(lane).sum():
        tables.relied_on.add("lanes")
        single = ((lanes == 0) & np.isfinite(lane)).sum()
        assumed = f", with 1 lane assumed on {single:,}" * bool(single)
        links = counted(by_lane, "link")
        tables.notes.append(f"The capacity of {links} is that of a lane times the lanes{assumed}.")
    capacity[rest] = lane * np.where(lanes == 0, 1.0, lanes)
    return capacity
