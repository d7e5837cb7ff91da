"""Reads traffic counts: `link,count` or `from,to,count`, each with an optional `screenline`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn._util.words import counted
from equilearn.io.roads.headings import (
    Table,
    Topic,
    has_amounts,
    read_table,
    says_more_than,
    spellings,
    varies,
)
from equilearn.io.roads.options import Options, how_to_ignore
from equilearn.io.tables.cells import TOTAL
from equilearn.io.tables.header import Columns
from equilearn.io.tables.sheet import Sheet, naming
from equilearn.roads.model.counts import Counts
from equilearn.roads.model.directions import BACKWARD, FORWARD

_COLUMNS: Columns = {
    "count": [
        *("counts", "counted", "traffic_count", "observed", "observed_count", "observed_volume"),
        *("observed_flow", "obs_count", "obs_volume", "obs_flow", "obs", "count_volume"),
        *("vehicles", "vph", "volume", "vol", "flow"),
    ],
    "link": ["link_id", "link_no", "edge_id", "edge"],
    "from": ["from_node", "from_node_id", "from_node_no", "init_node", "a_node", "tail", "a", "u"],
    "to": ["to_node", "to_node_id", "to_node_no", "term_node", "b_node", "head", "b", "v"],
    "direction": ["dir"],
    "screenline": ["screenline_id", "screenline_name", "cordon", "cutline"],
}
_REQUIRED: Columns = {
    "link": [*_COLUMNS["link"], "from", *_COLUMNS["from"], "id"],
    "count": _COLUMNS["count"],
}
#: What may stand in brackets after the heading of the counts.
_VEHICLES = r"\W*((all|total|vehicles?|vehs?|vph|per|h|hr|hour|hourly|am|pm|peak)\b\W*)*"
_BOTH_WAYS = r"(both|two.?way|2.?way|bidirectional|combined)?"
_ONE_WAY = r"(ab|ba|[nsew]{1,2}b?|(north|south|east|west|in|out)\W?(bound)?)?"


def _has_times_of_day(cells: set[str]) -> bool:
    return len({match[0] for cell in cells if (match := re.search(r"\d+:\d\d", cell))}) > 1


_TOPICS = (
    Topic("the time of the counts", r"dates?|years?|months?", None, _has_times_of_day),
    Topic("how long was counted", r"duration|interval|minutes|mins?|hours", None, has_amounts),
    Topic(
        "the time of the counts",
        r"periods?|hour|hr|time\w*|tod|(week)?days?|start|end|am|pm|peak",
        None,
        varies,
    ),
    Topic(
        "which vehicles were counted",
        r"class(es)?|modes?|veh\w*|cars?|autos?|trucks?|[hl]gvs?|bus(es)?|heavy|pc[eu]s?|units?",
        None,
        says_more_than("all", "total", "veh", "vehicles", "vph", "veh/h", "0"),
        settled_by=("count",),
    ),
    Topic(
        "the direction or lane that was counted",
        r"dir|directions?|\w*bound|[nsew]b|ab|ba|lane|(one|two) ?way|bidirectional|turn|movement",
        None,
        says_more_than("all"),
    ),
    Topic(
        "the counts",
        r"a?a[dw]+t|daily|counts?|observed|obs",
        "count",
        has_amounts,
        settled_by=("count",),
    ),
    Topic(
        "what a count is worth",
        r"factor|scale|weight|valid|use|include\w*|exclude\w*|active",
        None,
        says_more_than("1", "1.0", "yes", "true"),
    ),
    Topic("screenlines", r"screen ?lines?|cordons?", "screenline", has_amounts),
)
_HARMLESS = "notes?|comments?|site|station|location|point|street|road|functional|source"


@checked
def read_counts(
    source: PathLike | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    ignore: Sequence[str] = (),
    decimal: Literal[".", ","] | None = None,
) -> Counts:
    """Read traffic counts from a table with the columns `link,count` or `from,to,count`.

    It may also have a `screenline`, and a `direction` that is ab, ba or both. A row with a blank
    count is left out, and so is one labelled Total. Any other column that seems to bear on the
    counts, such as a class of vehicles or an hour, is refused.

    Args:
        source: A file of any kind of table that `read_roads` takes, or a data frame.
        columns: For the name of a column, the heading that it has in the table.
        ignore: Headings to leave unread. They may hold wildcards.
        decimal: The decimal mark, if the numbers leave it open.
    """
    options = Options(
        columns=columns or {}, ignore=tuple(ignore), decimal=decimal, flag_prefix="count-"
    )
    with naming("source", source):
        table = read_table(source, _REQUIRED, spellings(_COLUMNS), options)
    sheet = table.pick(_COLUMNS)
    if "link" not in sheet and "from" not in sheet:  # only then is a bare id that of a link
        sheet = table.pick({**_COLUMNS, "link": ["id"]})
    options.refuse_idle("the counts", "link, from, to, count or screenline")
    _check_columns(table, sheet, options)
    first = sheet.text("link" if "link" in sheet else "from")
    sheet = sheet.where(np.array([not TOTAL.fullmatch(cell) for cell in first]))
    blank = sheet.blank("count")
    if blank.all():
        raise InputError(
            f"{sheet.source} holds no counts: each {sheet.headings['count']} is blank."
        )
    sheet = sheet.where(~blank)
    notes = [f"Read {counted(len(sheet), 'count')} from {sheet.source}."]
    notes += [f"Left out {counted(blank.sum(), 'row')} without a count."] * bool(blank.any())
    return Counts(
        sheet.numbers("count", least=0),
        **_links(sheet, options),
        screenline=_screenlines(sheet),
        places=[sheet.place(row) for row in range(len(sheet))],
        notes=[" ".join(notes + table.unused_note())],
    )


def _check_columns(table: Table, sheet: Sheet, options: Options) -> None:
    if "count" not in sheet or ("from" in sheet) != ("to" in sheet) or len(sheet.columns) < 2:
        raise InputError(f"{sheet.source} needs the columns link,count or from,to,count.")
    heading = sheet.headings["count"]
    unit = re.search(r"[(\[](.*)", heading.lower())
    if unit and "count" not in table.mapped and not re.fullmatch(_VEHICLES, unit[1]):
        raise InputError(
            f"{sheet.source}: the column {heading} may not hold all vehicles in the period of the "
            f"demand. Convert it or, if it does, give {options.how_to_map('count', heading)}."
        )
    table.refuse_unread(_TOPICS, _HARMLESS, keys="count(id|no|name)")


def _links(sheet: Sheet, options: Options) -> dict[str, Any]:
    """Return the arguments of `Counts` that name the links, in their directions."""
    names = {"link": "link", "from": "from_node", "to": "to_node"}
    named = {name: sheet.ids(column) for column, name in names.items() if column in sheet}
    direction = pd.Series(sheet.text("direction")).str.lower()
    cure = how_to_ignore(sheet.headings.get("direction", ""), options.flag_prefix)[:-1]
    if "from" in sheet:
        why = f"may not be the one direction that the nodes give. {cure}"
        sheet.refuse(~direction.str.fullmatch(_ONE_WAY).to_numpy(), "direction", why)
        return named
    one_way = direction.isin([FORWARD, BACKWARD]).to_numpy()
    why = f"is not ab, ba or both. Write one of those, or give the columns from and to. {cure}"
    sheet.refuse(~one_way & ~direction.str.fullmatch(_BOTH_WAYS).to_numpy(), "direction", why)
    rows = zip(named["link"].tolist(), direction, one_way, strict=True)
    return {"link": [f"{link}:{way}" if is_one_way else link for link, way, is_one_way in rows]}


def _screenlines(sheet: Sheet) -> np.ndarray:
    """Return the names, read as ids so that 1 and 1.0 are the same, and "" where blank."""
    names, named = np.full(len(sheet), "", object), ~sheet.blank("screenline")
    if named.any():
        names[named] = sheet.where(named).ids("screenline").astype(str)
    return names
