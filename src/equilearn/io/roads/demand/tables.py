"""Reads demand from long tables, square tables, arrays and mappings."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.words import counted
from equilearn.io.roads.headings import Table, Topic, has_amounts, read_table, varies
from equilearn.io.roads.options import Options, how_to_ignore
from equilearn.io.roads.parts import Trips
from equilearn.io.tables.cells import TOTAL
from equilearn.io.tables.header import MissingColumns, heading_key
from equilearn.io.tables.matrix import read_matrix
from equilearn.io.tables.text_files import File
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.ids import positions
from equilearn.roads.model.network import Network


def _zone_names(*words: str) -> list[str]:
    return [
        word + ending
        for ending in ("_zone_id", "_zone", "_taz", "", "_id", "_zone_no")
        for word in words
    ]


_COLUMNS = {
    "origin": [*_zone_names("o", "origin", "orig", "from"), "source", "src", "init_node"],
    "destination": [*_zone_names("d", "destination", "dest", "to"), "target", "dst", "term_node"],
    "trips": ["volume", "demand", "total", "flow", "vehicles", "count", "value"],
}
_DESTINATIONS = set(map(heading_key, _COLUMNS["destination"]))
#: Rows or columns of different classes must not be added up, or dropped, unasked.
_UNREAD = (
    Topic(
        "the class of each row, though a file holds one class",
        r"modes?|class|(vehicle|veh|agent|user) ?(type|class)|vehicle|scenario|year",
        None,
        varies,
    ),
    Topic(
        "the trips",
        r"(car|auto|truck|hgv|lgv|hov|sov)s?|trips|demand|volume|pc[eu]|factor|^(am|pm)$",
        "trips",
        lambda cells: has_amounts(cells - {"1", "1.0"}),
        ("trips",),
    ),
)
#: Trips at different times do not meet on the road, so they must not be added up unasked either.
_PERIOD = Topic(
    "the period of each row, though all rows would be assigned at once",
    r"\w*period\w*|tod|time ?(of ?day|slice|slot|bin)|interval|^(hour|hr|peak|date|matrix)$"
    r"|^(week)?day( type)?$|(dep|depart|departure|start) (time|hour)",
    None,
    varies,
)
# A time of day, or a part of the day, as in 07:30 or AM peak.
_TIME_OF_DAY = re.compile(
    r"(.* )?\d\d?:\d\d.*|(am|pm|morning|midday|evening|night)([ _]?peak)?|off.?peak"
)
_IN_THOUSANDS = re.compile(r"(?<!\d)1?,?000|thousand", re.IGNORECASE)
#: Unlike a blank, these are what a failed calculation or lookup leaves.
_FAILED = "nan", "#n/a"


def read_demand(source: Any, options: Options) -> Trips:
    """Read a file, a data frame, a square array, or a mapping of (origin, destination) to trips."""
    if isinstance(source, Mapping):
        if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in source):
            raise InputError("As a mapping, the demand must be {(origin, destination): trips}.")
        rows = [(str(o), str(d), trips) for (o, d), trips in source.items()]
        source = pd.DataFrame(rows, columns=list(_COLUMNS))
    elif isinstance(source, np.ndarray):
        if source.ndim != 2:
            raise InputError(f"As an array, the demand must be square, not {source.shape}.")
        return _from_square_table(pd.DataFrame(source), options.decimal)
    try:
        table = read_table(source, _COLUMNS, (), options)
    except MissingColumns as missing:
        if missing.found > 1:  # a long table with one bad heading, and no matrix
            raise
        try:
            return _from_square_table(source, options.decimal)._replace(as_list=str(missing))
        except InputError as error:
            raise InputError(f"{error} (As a list of pairs: {missing})") from None
    return _from_long_table(table)


def with_zone_numbers(trips: Trips, network: Network, name: str, in_memory: bool) -> Trips:
    """Give an unlabelled matrix the zones 1, 2, ..., or 0, 1, ... if the network has a zone 0.

    It is refused unless the network's zones are numbered in just that way.
    """
    size, demand = trips.unlabelled_size, trips.demand
    # Three rows under three unknown headings look like a matrix of zones that the network lacks.
    named = pd.unique(demand.destination) if trips.as_list and not size else ()
    if len(named) and all(
        (positions(ids, named) < 0).all() for ids in (network.zones, network.nodes)
    ):
        raise InputError(f"{trips.as_list} (As a matrix, it names no zone of {network.name}.)")
    if not size:
        return trips
    first = int(positions(network.zones, [0])[0] < 0)
    all_zones = len(network.zones) == size
    fits = (positions(network.zones, np.arange(size) + first) >= 0).all()
    if not fits or not (all_zones or (not network.zones_declared and (first or in_memory))):
        raise InputError(
            f"{name} is a matrix of {counted(size, 'zone')} without ids, and the "
            f"{len(network.zones):,} zones of {network.name} are not simply 1 to {size:,}. "
            "Label its rows and columns."
        )
    if _starts_with_labels(demand, size, network):
        raise InputError(
            f"{name} may have zone ids or trips in its first row and column. If ids, clear the "
            "corner cell. If trips, add ids above and to the left."
        )
    note = f"The demand has no zone ids: its rows and columns are {first} to {size + first - 1}."
    shifted = Demand(demand.origin + first - 1, demand.destination + first - 1, demand.trips)
    return Trips(shifted, [*trips.notes, note])


def _starts_with_labels(demand: Demand, size: int, network: Network) -> bool:
    """Whether the first row and column could be zone ids, around a number in the corner."""
    top = demand.trips[(demand.origin == 1) & (demand.destination > 1)].tolist()
    left = demand.trips[(demand.origin > 1) & (demand.destination == 1)].tolist()
    if top != left or not 1 < len(set(top)) == size - 1:
        return False
    return bool((positions(network.zones, [f"{zone:.17g}" for zone in top]) >= 0).all())


def _from_long_table(table: Table) -> Trips:
    sheet = table.pick(_COLUMNS)
    if _IN_THOUSANDS.search(heading := sheet.headings["trips"]):
        raise InputError(f"{sheet.source}: {heading} is in thousands. Give single trips.")
    table.refuse_unread([_PERIOD], "name|travel|cost")
    _refuse_overlapping_rows(table)
    table.refuse_unread(_UNREAD, "name|time|cost|dist(ance)?|ref|obs|share|pct")
    origin, destination = sheet.ids("origin"), sheet.ids("destination")
    trips = sheet.numbers("trips", np.nan, least=0)
    if (unknown := np.flatnonzero(np.isnan(trips))).size:
        pairs = sheet.where(unknown)
        failed = np.array([cell.lower() in _FAILED for cell in pairs.text("trips")])
        between = pairs.text("origin") != pairs.text("destination")
        pairs.refuse(failed & between, "trips", "is no number. For no trips, write 0 or nothing")
    demand, notes = Demand(origin, destination, np.nan_to_num(trips)), []
    if repeats := pd.MultiIndex.from_arrays([origin, destination]).duplicated().sum():
        notes.append(f"Pairs that stand more than once add up: {counted(repeats, 'extra row')}.")
    if blank := unknown.size:
        notes.append(f"A blank is taken as no trips, on {counted(blank, 'row')}.")
    return Trips(demand, notes + table.unused_note())


def _refuse_overlapping_rows(table: Table) -> None:
    """Refuse an unread column whose cells tell periods apart, or mark some rows as totals."""
    sheet = table.sheet
    for key in table.unread():
        with suppress(TypeError, ValueError):
            sheet.columns[key].astype(float)
            continue  # it holds only numbers
        cells, heading = {cell.lower() for cell in set(sheet.text(key))}, sheet.headings[key]
        if len(cells) < 2 or re.search("(?i)name|travel", heading):
            continue
        if all(map(_TIME_OF_DAY.fullmatch, cells)):
            fault = "gives the period of each row, though all rows would be assigned at once"
        elif "all" in cells or any(map(TOTAL.fullmatch, cells)):
            fault = "marks some rows as totals, whose trips would count twice"
        else:
            continue
        raise InputError(f"{sheet.source}: the column {heading} {fault}. {how_to_ignore(heading)}")


def _from_square_table(source: Any, decimal: str | None) -> Trips:
    values, rows, columns, corner = read_matrix(
        source, default=0, least=0, decimal=decimal, or_list=True
    )
    if heading_key(re.split(r"[/\\]", corner)[0]) in _DESTINATIONS:
        name = source if isinstance(source, File) else "the matrix"
        raise InputError(
            f"The corner of {name} says {corner!r}, so its rows may be destinations. If they "
            "are, transpose it. If they are origins, clear the corner."
        )
    unlabelled_size = len(values) if rows is None else 0
    if rows is None or columns is None:
        rows = columns = np.arange(1, len(values) + 1)
    origin, destination = np.nonzero(values)
    demand = Demand(rows[origin], columns[destination], values[origin, destination])
    return Trips(demand, ["The demand's rows are origins."], unlabelled_size=unlabelled_size)
