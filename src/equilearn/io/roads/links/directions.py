"""Works out in which directions each row of a link table may be driven."""

import re

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.roads.links.columns import each_distinct, end_nodes
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.nodes import booleans
from equilearn.io.roads.options import how_to
from equilearn.io.tables.sheet import Sheet

#: A row runs from its first node to its second, the other way, or both ways; or it does not say.
ALONG, AGAINST, BOTH, UNKNOWN = 1, -1, 0, 2
#: How the cells of a column such as TransCAD's Dir spell the first three.
SIGNS = frozenset({"1", "0", "-1", "1.0", "0.0", "-1.0"})
_ONE_WAY_WORDS = {
    ALONG: r"true|yes|y|1([.,]0*)?|ft|forward",
    AGAINST: r"-1([.,]0*)?|tf|reversed?|backward",
    BOTH: r"false|no|0([.,]0*)?|b|both|tw",
}
_NO_DIRECTION = (
    "is for the way back, and no column says which links have one. Add Dir, with 1, 0 or -1, or "
    f"name such a column with {how_to('column direction=HEADING', 'columns')}"
)


def stated_directions(
    tables: Tables, sheet: Sheet, allowed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split `allowed` into forward and backward, by whichever column states the directions.

    Of the headings for 1, 0 and -1, only TransCAD's Dir is sure to mean that. The user may name
    another.
    """
    usable = np.asarray(allowed.any(axis=0))
    dirs = set(tables.links.sheet.text("dir")) if "dir" in tables.links.unread() else {""}
    if tables.options.mapped(["direction"]) or dirs & SIGNS:
        signed = tables.links.pick({"direction": ["dir"]})
        if "direction" in signed:
            forward, backward = signed_directions(signed)
            _refuse_listed_twice(sheet, usable & forward & backward, signed.headings["direction"])
            return allowed & forward, allowed & backward
    if not {"directed", "oneway", "two_way"} & set(sheet.columns):
        for column in (name for name in sheet.columns if name.endswith("_ba")):
            sheet.refuse(usable & (sheet.numbers(column, 0.0) != 0), column, _NO_DIRECTION)
    way = one_way_signs(sheet)
    street = (way == BOTH) | booleans(sheet, "two_way", False)
    if street.any():
        # Tables that mark a street as two-way often list both of its directions as well.
        street &= ~reverse_is_listed(sheet, usable & street)
    undirected = ~booleans(sheet, "directed", True)
    if "directed" not in tables.links.derived:
        _refuse_listed_twice(sheet, usable & undirected, sheet.headings.get("directed", ""))
    return allowed & (way != AGAINST), allowed & (undirected | street | (way == AGAINST))


def signed_directions(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the rows that run forward, and backward, by the column direction.

    As in TransCAD and AequilibraE, 1 is forward, -1 is backward and 0 is both.
    """
    direction = sheet.numbers("direction")
    why = "must be 1 (from the first node to the second), -1 (the other way) or 0 (both ways)"
    sheet.refuse(~np.isin(direction, (-1, 0, 1)), "direction", why)
    return direction >= 0, direction <= 0


def one_way_signs(sheet: Sheet) -> np.ndarray:
    """Return `ALONG`, `AGAINST` or `BOTH` for each cell of oneway, and `UNKNOWN` for a blank."""
    cells = set(sheet.text("oneway"))
    words, meanings = {cell.lower() for cell in cells}, dict(_ONE_WAY_WORDS)
    if "b" in words:  # HERE writes B for both ways, F for from the start and T for towards it
        meanings[ALONG] += "|f"
        meanings[AGAINST] += "|t"
    elif not cells & {"F", "T"}:  # PostgreSQL writes true and false as small letters
        meanings[ALONG] += "|t"
        meanings[BOTH] += "|f"
    # Beside FT and TF, N stands for no traffic at all.
    meanings[BOTH] += "" if {"ft", "tf", "b"} & words else "|n"

    def meaning(cell: str) -> int:
        fitting = (way for way, forms in meanings.items() if re.fullmatch(forms, cell.lower()))
        return next(fitting, UNKNOWN)

    way = each_distinct(sheet.text("oneway"), meaning, int)
    why = "must be yes or FT (forward only), -1 or TF (backward only), or no or B (both ways)"
    sheet.refuse((way == UNKNOWN) & ~sheet.blank("oneway"), "oneway", why)
    return way


def reverse_is_listed(sheet: Sheet, usable: np.ndarray) -> np.ndarray:
    """Return a mask of the `usable` rows for which another one runs the opposite way."""
    first, second = end_nodes(sheet.where(usable))
    listed = np.zeros(len(sheet), bool)
    reverse = pd.MultiIndex.from_arrays([second, first])
    listed[usable] = reverse.isin(pd.MultiIndex.from_arrays([first, second])) & (first != second)
    return listed


def _refuse_listed_twice(sheet: Sheet, two_way: np.ndarray, heading: str) -> None:
    """Refuse two-way rows that all stand in both directions, which would double every road."""
    if two_way.any() and reverse_is_listed(sheet, two_way)[two_way].all():
        raise InputError(
            f"{sheet.source} marks links as two-way in {heading}, and lists each of them in both "
            "directions too, which would double the roads. If each row is one direction, give "
            f"{how_to(f'ignore {heading}')}. If they are separate roads, write both from the "
            "same end."
        )
