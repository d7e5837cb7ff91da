"""Finds the fields of AequilibraE's links, each of which may be a column or a pair of columns.

The field capacity is capacity_ab from a_node to b_node, and capacity_ba the other way. A project
has empty columns for its standard fields, and its author may add others under any name.
"""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from equilearn._util.errors import InputError
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.options import how_to
from equilearn.io.tables.header import heading_key
from equilearn.io.tables.sheet import Sheet

_WAYS = "", "_ab", "_ba"
_NAMES = (
    *("free_flow_time", "free_speed", "capacity", "link_capacity", "lane_capacity", "lanes"),
    *("alpha", "beta", "toll", "preload", "peak_factor"),
)
#: The names that each field may have.
FIELDS = {name: [name, *COLUMNS[name]] for name in _NAMES}
FIELDS["toll"].append("fixed_cost")
#: The columns of all fields.
FIELD_COLUMNS = {
    name + way: [stem + way for stem in stems] for name, stems in FIELDS.items() for way in _WAYS
}


def with_fields(tables: Tables, sheet: Sheet) -> Sheet:
    """Add each field that has any value, as columns named like toll, toll_ab and toll_ba."""
    columns, headings = dict(sheet.columns), dict(sheet.headings)
    for name, stems in FIELDS.items():
        if filled := _filled_fields(tables, stems):
            field = reduce(partial(_merged, name), filled)
            columns |= {name + way: cells for way, cells in field.columns.items()}
            headings |= {name + way: heading for way, heading in field.headings.items()}
    return replace(sheet, columns=columns, headings=headings)


def _filled_fields(tables: Tables, stems: list[str]) -> list[Sheet]:
    """Return the fields of these names that have values, or the one that the user names."""
    distinct = {heading_key(stem): stem for stem in stems}.values()
    fields = [_field(tables, stem) for stem in distinct]
    if (pair := tables.options.mapped(stems)) and (named := _field(tables, pair[1])).columns:
        tables.options.note_mapped(pair[0])
        return [named]
    return [field for field in fields if not all(field.blank(way).all() for way in field.columns)]


def _field(tables: Tables, stem: str) -> Sheet:
    """Return a field's columns, named by their ending."""
    sheet = tables.links.pick({stem + way: [] for way in _WAYS})
    return replace(
        sheet,
        columns={name.removeprefix(stem): cells for name, cells in sheet.columns.items()},
        headings={name.removeprefix(stem): text for name, text in sheet.headings.items()},
    )


def _merged(name: str, first: Sheet, second: Sheet) -> Sheet:
    """Fill a field's blanks from a second field for the same thing. Refuse them if they differ."""
    columns = {}
    for way in "_ab", "_ba":
        ours, theirs = (
            f.numbers(way, f.numbers("", np.nan, finite=False), finite=False)
            for f in (first, second)
        )
        if not np.isclose(ours, theirs)[~np.isnan(ours + theirs)].all():
            raise InputError(
                f"{first.source} has both {_stem(first)} and {_stem(second)}, and they differ. Say "
                f"which to use with {how_to(f'column {name}={_stem(first)}', 'columns')}."
            )
        columns[way] = np.where(np.isnan(ours), theirs, ours)
    return replace(first, columns=columns, headings={way: _stem(first) + way for way in columns})


def _stem(field: Sheet) -> str:
    way, heading = next(iter(field.headings.items()))
    return heading[: len(heading) - len(way)]
