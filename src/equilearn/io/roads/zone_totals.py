"""Reads the trips that start and end in each zone: `zone,productions,attractions`."""

from typing import Literal

import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn.io.roads.headings import Table
from equilearn.io.roads.options import Options
from equilearn.io.tables.header import Columns
from equilearn.io.tables.sheet import naming, read_sheet

_COLUMNS: Columns = {
    "zone": ["zone_id", "zone_no", "taz", "taz_id", "centroid", "id"],
    "productions": [
        "production",
        "prod",
        "origins",
        "origin_trips",
        "trips_out",
        "departures",
        "p",
    ],
    "attractions": [
        *("attraction", "attr", "destinations", "destination_trips", "trips_in", "arrivals", "a")
    ],
}


@checked
def read_zone_totals(
    source: PathLike | pd.DataFrame, *, decimal: Literal[".", ","] | None = None
) -> pd.DataFrame:
    """Read a table of trip ends, from which a gravity model can make a demand.

    Args:
        source: A file or a data frame with a row for each zone, and the columns `zone`,
            `productions` (or origins) and `attractions` (or destinations).
        decimal: The decimal mark, if the numbers leave it open.

    Returns:
        A data frame with those three columns.
    """
    with naming("source", source):
        table = Table(read_sheet(source, _COLUMNS, decimal=decimal), Options())
    table.drop_totals(_COLUMNS)
    sheet = table.pick(_COLUMNS)
    totals = {name: sheet.numbers(name, least=0) for name in ("productions", "attractions")}
    for name, trips in totals.items():
        if not trips.any():
            raise InputError(f"{sheet.source}: no zone has any {name}, so there are no trips.")
    return pd.DataFrame({"zone": sheet.keys("zone"), **totals})
