"""Refuses the side files that would change the answer, and that cannot be modelled.

Those are the tables of GMNS that change a link for a part of its length, or a link or a movement
for a part of the day. A file that changes nothing passes.
"""

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.words import counted
from equilearn.io.roads.headings import Table, spellings
from equilearn.io.roads.links.columns import each_distinct
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.unread import refuse_unread_file
from equilearn.io.roads.links.uses import use_of, words_in
from equilearn.io.roads.options import Options, how_to_ignore
from equilearn.io.tables.header import Columns, MissingColumns, heading_key
from equilearn.io.tables.sheet import Sheet, read_sheet
from equilearn.io.tables.text_files import File, read_text
from equilearn.roads.model.ids import positions

_OVERRIDES = "capacity", "free_speed", "lanes", "toll", "allowed_uses"
_BY_TIME_OF_DAY = "link_tod", "segment_tod", "lane_tod", "segment_lane_tod"
_LINK_TYPE: Columns = {
    "type": ["link_type", "link_type_id"],
    "allowed_uses": ["allowed_uses_p1", "modes"],
    "blocked": ["agent_type_blocklist"],
}
# This much of a file shows whether it has a row below its header.
_FIRST_BYTES = 2**16


def has_rows(file: File) -> bool:
    """Whether a side file has more than a header. Tools write such files when they have no data."""
    if file.format:
        return True
    lines = read_text(file, _FIRST_BYTES).splitlines()
    return sum(bool(line.strip(" ,;\t")) for line in lines) > 1


def read_side_table(file: File | None, columns: Columns) -> Sheet | None:
    """Read those of the `columns` that a side file has, or return None if it has none.

    Its header is the first row that has any of them, so a title may stand above it.
    """
    if not file:
        return None
    try:
        found = read_sheet(file, {"a known column": spellings(columns)}, columns)
    except MissingColumns:
        return None
    return Table(found, Options()).pick(columns)


def refuse_side_files(tables: Tables) -> None:
    """Refuse each side file that overrides what a link or a movement states."""
    for role, file in tables.side.items():
        if role in (*_BY_TIME_OF_DAY, "segment", "lane"):
            sheet = read_side_table(file, dict.fromkeys(("link_id", "lane_num", *_OVERRIDES), ()))
            if sheet and role == "lane":
                _refuse_other_lanes(tables, sheet, file.name)
            elif sheet:
                _refuse_overrides(tables, sheet, file.name, part_of_day=role != "segment")
        elif role == "movement_tod":
            raise InputError(
                f"{file} changes movements for a part of the day, which is not modelled. "
                f"{how_to_ignore(file.name)}"
            )
        elif role in ("link_type", "link_types"):
            _refuse_closed_types(tables, file)
        else:
            refuse_unread_file(tables, role, file)


def _refuse_closed_types(tables: Tables, file: File) -> None:
    """Refuse a table of the types of link that closes one of those in use to some traffic."""
    sheet = read_side_table(file, _LINK_TYPE)
    if sheet and "type" in sheet and tables.links.sheet.blank("alloweduses").all():
        used = np.isin(sheet.text("type"), list(set(tables.links.sheet.text("linktype"))))
        why = "is not read. List who may drive in the links' own allowed_uses. "
        why += how_to_ignore(file.layer or file.name).removesuffix(".")
        sheet.refuse(used & ~_admits_cars(sheet), "allowed_uses", why)
        sheet.refuse(used & ~sheet.blank("blocked"), "blocked", why)


def _admits_cars(sheet: Sheet) -> np.ndarray:
    """Return a mask of the rows whose allowed_uses is blank, or has cars among them."""

    def admits(cell: str) -> bool:
        return not cell or not {"all", "car", "sov"}.isdisjoint(map(use_of, words_in(cell)))

    return each_distinct(sheet.text("allowed_uses"), admits, bool)


def _of_links(tables: Tables, sheet: Sheet) -> tuple[Sheet, np.ndarray]:
    """Return the link table's row for each row of a side table, and whether there is one."""
    links = tables.links.sheet
    if "link_id" not in sheet or "linkid" not in links:
        return links.where(np.zeros(len(sheet), int)), np.zeros(len(sheet), bool)
    ids, first = np.unique(links.ids("linkid"), return_index=True)
    at = positions(ids, sheet.ids("link_id"))
    return links.where(first[at]), at >= 0


def _refuse_overrides(tables: Tables, sheet: Sheet, name: str, part_of_day: bool) -> None:
    links, known = _of_links(tables, sheet)
    part = "the day" if part_of_day else "its length"
    why = f"overrides the link's for a part of {part}, which is not modelled"
    for column in _OVERRIDES:
        key = heading_key(column)
        if column == "allowed_uses":
            differs = ~sheet.blank(column) & (~known | (sheet.text(column) != links.text(key)))
        else:
            absent = 0.0 if column == "toll" else np.nan
            own, values = links.numbers(key, absent), sheet.numbers(column, np.nan)
            differs = ~np.isnan(values) & (values != np.where(known, own, absent))
            if column == "lanes" and not part_of_day:
                differs &= ~(values > own)  # a turning pocket adds nothing to the link's capacity
        sheet.refuse(differs, column, f"{why}. {how_to_ignore(name)}".removesuffix("."))


def _refuse_other_lanes(tables: Tables, sheet: Sheet, name: str) -> None:
    """Refuse a table of lanes that gives cars more or fewer lanes than their link states."""
    if "lanes" not in tables.relied_on or "link_id" not in sheet:
        return
    links, known = _of_links(tables, sheet)
    _, link = np.unique(sheet.ids("link_id"), return_inverse=True)
    through = _admits_cars(sheet) & (sheet.numbers("lane_num", 1.0) > 0)
    counts = np.bincount(link, through)[link]
    stated = links.numbers("lanes", 1.0)
    if (differs := known & (counts > 0) & (counts != stated)).any():
        row = int(np.argmax(differs))
        raise InputError(
            f"{sheet.place(row)}: link {sheet.text('link_id')[row]} has "
            f"{counted(int(counts[row]), 'lane')} for cars here, and its capacity counts "
            f"{stated[row]:g}. {how_to_ignore(name)}"
        )
