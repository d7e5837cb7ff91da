"""Turns a link table into one with a row for each direction that somebody may drive."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.words import counted
from equilearn.io.roads.links.columns import connectors
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.uses import named_use
from equilearn.io.roads.nodes import booleans
from equilearn.io.roads.options import how_to
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.ids import id_array

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum", re.IGNORECASE)
_NO_DIRECTION = (
    "is for the way back, and no column says which links have one. Add Dir, with 1, 0 or -1, or "
    f"name such a column with {how_to('column direction=HEADING', 'columns')}"
)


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
    if ids.dtype == object and _TOTAL.fullmatch(ids[-1]):
        raise InputError(f"{sheet.place(-1)} seems to hold totals, and no link. Take it out.")
    allowed = np.stack([forward, backward], axis=-1)
    row, way = np.nonzero(allowed.any(axis=0))
    back = way == 1
    links = _own_direction(sheet.where(row), back)
    road = ~_without_lanes(links)
    if not road.all():
        links, row, way, back = links.where(road), row[road], way[road], back[road]
    _note_rows(tables, sheet, row)
    first, second = end_nodes(links)
    _refuse_other_letter_case(tables, links, first, second)
    repeated = pd.MultiIndex.from_arrays([ids[row], first, second, back]).duplicated()
    links.refuse(repeated, "link_id", "stands twice between the same nodes")
    tail, head = np.where(back, second, first), np.where(back, first, second)
    return Rows(links, ids[row], tail, head, back, allowed[:, row, way], row)


def end_nodes(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """Return the ids of each row's first and second node, both as numbers or both as text."""
    first, second = sheet.ids("from"), sheet.ids("to")
    if first.dtype != second.dtype:
        return id_array(first.astype(str)), id_array(second.astype(str))
    return first, second


def reverse_is_listed(sheet: Sheet, usable: np.ndarray) -> np.ndarray:
    """Return a mask of the `usable` rows for which another one runs the opposite way."""
    first, second = end_nodes(sheet.where(usable))
    listed = np.zeros(len(sheet), bool)
    reverse = pd.MultiIndex.from_arrays([second, first])
    listed[usable] = reverse.isin(pd.MultiIndex.from_arrays([first, second]))
    return listed


def both_ways(sheet: Sheet, usable: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that directed, oneway or two_way give a link in each direction."""
    street = ~booleans(sheet, "oneway", True) | booleans(sheet, "two_way", False)
    if street.any():
        # Tables that mark a street as two-way often list both of its directions as well.
        street &= ~reverse_is_listed(sheet, usable & street)
    return ~booleans(sheet, "directed", True) | street


def stated_directions(
    tables: Tables, sheet: Sheet, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split `allowed` into forward and backward, by whichever column states the directions.

    Of the headings for 1, 0 and -1, only TransCAD's Dir is sure to mean that. The user may name
    another.
    """
    dirs = set(tables.links.sheet.text("dir")) if "dir" in tables.links.unread() else {""}
    if tables.options.mapped(["direction"]) or dirs & {"1", "0", "-1", "1.0", "0.0", "-1.0"}:
        signed = tables.links.pick({"direction": ["dir"]})
        if "direction" in signed:
            forward, backward = signed_directions(signed)
            return allowed & forward, allowed & backward
    usable = np.asarray(allowed.any(axis=0))
    both = both_ways(sheet, usable)
    if not {"directed", "oneway", "two_way"} & set(sheet.columns):
        for column in (name for name in sheet.columns if name.endswith("_ba")):
            sheet.refuse(usable & (sheet.numbers(column, 0.0) != 0), column, _NO_DIRECTION)
    return allowed, allowed & both


def signed_directions(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the rows that run forward, and backward, by the column direction.

    As in TransCAD and AequilibraE, 1 is forward, -1 is backward and 0 is both.
    """
    direction = sheet.numbers("direction")
    why = "must be 1 (from the first node to the second), -1 (the other way) or 0 (both ways)"
    sheet.refuse(~np.isin(direction, (-1, 0, 1)), "direction", why)
    return direction >= 0, direction <= 0


def _own_direction(sheet: Sheet, backward: np.ndarray) -> Sheet:
    """Give each link the cells of its own direction, or else those that hold for both."""
    columns, headings = dict(sheet.columns), dict(sheet.headings)
    for column in sheet.columns:
        name, _, way = column.rpartition("_")
        if way in ("ab", "ba"):
            own = (backward == (way == "ba")) & ~sheet.blank(column)
            columns[name] = np.where(own, columns.pop(column).astype(object), columns.get(name, ""))
            headings.setdefault(name, headings.pop(column))
    return replace(sheet, columns=columns, headings=headings)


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


def _refuse_other_letter_case(
    tables: Tables, sheet: Sheet, first: np.ndarray, second: np.ndarray
) -> None:
    """Refuse two nodes such as Harbour and HARBOUR, unless the node table lists both."""
    if first.dtype != object:
        return
    seen: dict[str, str] = {}
    for node in pd.unique(np.concatenate([first, second])):
        other = seen.setdefault(" ".join(node.casefold().split()), node)
        if other != node and not {node, other} <= tables.nodes.coordinates.keys():
            place = sheet.place(int(np.argmax((first == node) | (second == node))))
            raise InputError(
                f"{place}: the nodes {node!r} and {other!r} differ only in letter case or spacing. "
                "Spell them alike if they are one node, or list both in a node table."
            )
