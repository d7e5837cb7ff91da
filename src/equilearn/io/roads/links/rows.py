"""Turns a link table into one with a row for each direction that somebody may drive."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.words import counted
from equilearn.io.roads import units
from equilearn.io.roads.links.columns import connectors, end_nodes
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.uses import named_use
from equilearn.io.roads.nodes import booleans
from equilearn.io.tables.cells import TOTAL
from equilearn.io.tables.sheet import Sheet

_UNITS = {
    "free_flow_time": units.MINUTES,
    "length": units.METRES,
    "free_speed": units.METRES_A_MINUTE,
}
#: A few links may be twins by design, as in textbooks. More, if they are most, are a table's copy.
_MOST_TWINS = 8


class Rows(NamedTuple):
    """The directed links of a table.

    Attributes:
        sheet: The cells of each link. A pair of columns such as toll_ab and toll_ba is now toll.
        ids: The id of each link's row.
        tail: The id of the node that it leaves.
        head: The id of the node that it enters.
        backward: Whether it runs from its row's second node to the first.
        allowed: By (class, link), whether the class may use it.
        row: The position of its row in the table.
    """

    sheet: Sheet
    ids: np.ndarray
    tail: np.ndarray
    head: np.ndarray
    backward: np.ndarray
    allowed: np.ndarray
    row: np.ndarray


def directed_rows(tables: Tables, sheet: Sheet, forward: np.ndarray, backward: np.ndarray) -> Rows:
    """Return the directions that some class may use. No other cell of the others is read.

    Args:
        tables: The network's tables.
        sheet: The picked columns of the link table.
        forward: By (class, row), whether the class may drive from the first node to the second.
        backward: The same, from the second node to the first.
    """
    ids = np.arange(1, len(sheet) + 1) if sheet.blank("link_id").all() else sheet.ids("link_id")
    if ids.dtype == object and TOTAL.fullmatch(ids[-1]):
        raise InputError(f"{sheet.place(-1)} seems to hold totals, and no link. Take it out.")
    allowed = np.stack([forward, backward], axis=-1) & _is_open(tables)[:, None]
    row, way = np.nonzero(allowed.any(axis=0))
    back = way == 1
    links = _own_direction(sheet.where(row), back)
    road = ~_without_lanes(links)
    if not road.all():
        links, row, way, back = links.where(road), row[road], way[road], back[road]
    _note_rows(tables, sheet, row)
    first, second = end_nodes(links)
    _refuse_other_spelling(tables, links, first, second)
    tail, head = np.where(back, second, first), np.where(back, first, second)
    parallel = pd.MultiIndex.from_arrays([tail, head]).duplicated(keep=False)
    if parallel.any():
        tables.relied_on.add("parallel links")
        repeated = pd.MultiIndex.from_arrays([ids[row], first, second, back]).duplicated()
        links.refuse(repeated, "link_id", "stands twice between the same nodes")
        # Lines that name no nodes are told apart by their course, in geography/agreement.py.
        if sheet.blank("link_id").all() and not tables.nodes.unnamed:
            _check_twins(tables, links, row, back)
    return Rows(links, ids[row], tail, head, back, allowed[:, row, way], row)


def _is_open(tables: Tables) -> np.ndarray:
    """Return a mask of the rows that are open, by the columns that the user names for that."""
    named = [name for name in ("open", "closed") if tables.options.mapped([name])]
    flags = tables.links.pick(dict.fromkeys(named, ()))
    return booleans(flags, "open", True) & ~booleans(flags, "closed", False)


def _check_twins(tables: Tables, links: Sheet, row: np.ndarray, back: np.ndarray) -> None:
    """Note the links whose rows are alike in every cell. Refuse them if most links are."""
    cells = pd.DataFrame(tables.links.sheet.where(row).columns).assign(_backward=back)
    copy, twins = cells.duplicated().to_numpy(), cells.duplicated(keep=False).sum()
    if twins > max(_MOST_TWINS, len(row) / 2):
        raise InputError(
            f"{links.place(int(copy.argmax()))} repeats an earlier row, and most links stand more "
            "than once, which would multiply their capacity. Take the copies out, or give each "
            "row a link_id."
        )
    if twins:
        tables.notes.append(
            f"Rows that repeat an earlier one add {counted(copy.sum(), 'parallel link')}, as at "
            f"{links.place(int(copy.argmax()))}."
        )


def _own_direction(sheet: Sheet, backward: np.ndarray) -> Sheet:
    """Give each link the cells of its own direction, or else those that hold for both."""
    columns, headings = dict(sheet.columns), dict(sheet.headings)
    for column in sheet.columns:
        name, _, way = column.rpartition("_")
        if way in ("ab", "ba"):
            if name in headings and name in _UNITS:
                _refuse_other_unit(replace(sheet, headings=headings), name, column)
            own = (backward == (way == "ba")) & ~sheet.blank(column)
            columns[name] = np.where(own, columns.pop(column).astype(object), columns.get(name, ""))
            headings.setdefault(name, headings.pop(column))
    return replace(sheet, columns=columns, headings=headings)


def _refuse_other_unit(sheet: Sheet, name: str, column: str) -> None:
    """Refuse a `column` for one direction whose heading has another unit than that of `name`."""
    known = _UNITS[name]
    stated = (units.from_heading(sheet, one, known) for one in (name, column))
    if len({unit and unit.among(known) for unit in stated}) > 1:
        raise InputError(
            f"{sheet.source}: the headings {sheet.headings[name]} and {sheet.headings[column]} "
            "do not state the same unit. Give both in one unit."
        )


def _without_lanes(sheet: Sheet) -> np.ndarray:
    """Return a mask of the links with 0 lanes and no capacity of their own, which are no roads."""
    none = sheet.numbers("lanes", np.nan) == 0
    if none.any():
        laneless = sheet.where(none)
        none[none] = ~(laneless.numbers("link_capacity", 0.0) > 0) & ~connectors(laneless)
    return none


def _note_rows(tables: Tables, sheet: Sheet, row: np.ndarray) -> None:
    """Say how many rows give no link, and how many give two."""
    cars = {named_use(vehicles, ()) for vehicles in tables.classes} <= {None, "car"}
    who = "cars" if cars else "the classes of the demand"
    if not len(row):
        raise InputError(f"{sheet.source} has no link that {who} may use.")
    none, _, both = np.bincount(np.bincount(row, minlength=len(sheet)), minlength=3)
    if none:
        tables.notes.append(f"Left out: {counted(none, 'link')} that {who} may not use.")
    if both:
        tables.notes.append(
            f"{counted(both, 'link')} run both ways: each direction is a link, of the same id."
        )


def _refuse_other_spelling(
    tables: Tables, sheet: Sheet, first: np.ndarray, second: np.ndarray
) -> None:
    """Refuse nodes such as Harbour and HARBOUR, or 7 and 007, unless the node table has both."""
    if first.dtype != object:
        return
    seen: dict[str, str] = {}
    for node in pd.unique(np.concatenate([first, second])):
        other = seen.setdefault(" ".join(node.casefold().split()).lstrip("0"), node)
        if other != node and not {node, other} <= tables.nodes.coordinates.keys():
            place = sheet.place(int(np.argmax((first == node) | (second == node))))
            raise InputError(
                f"{place}: the nodes {node!r} and {other!r} differ only in letter case, spacing "
                "or leading zeros. Spell them alike if they are one node, or list both in a node "
                "table."
            )
