"""Matches the headings of a table to the columns that a reader wants.

It applies the user's `columns` and `ignore`, and keeps track of the headings that nothing read.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from equilearn._util.errors import InputError
from equilearn.io.roads.options import Options, how_to_ignore
from equilearn.io.tables.cells import BLANKS, TOTAL
from equilearn.io.tables.header import MAX_HEADING_LENGTH, Columns, MissingColumns, heading_key
from equilearn.io.tables.sheet import Sheet, read_sheet

# A shapefile cuts headings off at ten characters. These can be told from what is left of them.
_CUT_HEADINGS = {
    heading[:10]: heading
    for heading in (
        *("from_node_id", "allowed_uses", "facility_type", "link_type_name", "travel_time"),
        *("lane_capacity", "link_capacity", "bidirectional", "geometry_id", "street_name"),
        "is_centroid",
    )
}


@lru_cache(maxsize=4096)  # each dialect's spellings are matched against each table
def _key(heading: str) -> str:
    return heading_key(_CUT_HEADINGS.get(heading.lower(), heading))


class Topic(NamedTuple):
    """Something that a column may bear on, so that leaving it unread would change the answer.

    Attributes:
        subject: What a message calls it.
        words: A regular expression for the words of a heading that suggest it. They are in lower
            case with spaces between them, so AB_CapPrT is "ab cap pr t".
        column: A name under which such a column can be read, if there is one.
        matters: Tells from the distinct cells, in lower case, whether the column says anything.
        settled_by: If the user gave the heading of one of these columns, the rest are not meant.
    """

    subject: str
    words: str
    column: str | None
    matters: Callable[[set[str]], bool]
    settled_by: tuple[str, ...] = ()


def has_amounts(cells: set[str]) -> bool:
    """Whether any cell is other than blank, 0 or no."""
    return not all(re.fullmatch(r"-?0*[.,]?0*|no|n|false", cell) for cell in cells - BLANKS)


def varies(cells: set[str]) -> bool:
    """Whether the cells tell some rows from others."""
    return len(cells) > 1 and has_amounts(cells)


def says_more_than(*idle: str) -> Callable[[set[str]], bool]:
    """Return a test of whether any cell is other than blank or one of these."""
    return lambda cells: bool(cells - BLANKS - set(idle))


class Table:
    """A table whose columns go by the `heading_key` of their headings until they are picked.

    Attributes:
        sheet: All columns but those that the user asked to ignore.
        mapped: The names of the picked columns whose headings the user gave.
        preferred: For a column, the spelling to try before its others.
        derived: The keys of the columns that were worked out, and not read.
        notes: What was left out in reading it.
    """

    def __init__(self, sheet: Sheet, options: Options) -> None:
        kept = {
            _key(heading): name
            for name, heading in sheet.headings.items()
            if not options.ignores(heading)
        }
        self.sheet = replace(
            sheet,
            columns={key: sheet.columns[name] for key, name in kept.items()},
            headings={key: sheet.headings[name] for key, name in kept.items()},
        )
        self.mapped: set[str] = set()
        self.preferred: dict[str, str] = {}
        self.derived: set[str] = set()
        self.notes: list[str] = []
        self._options = options
        self._read: set[str] = set()

    def has(self, *headings: str) -> bool:
        """Whether the table has all of these headings, in any letter case and punctuation."""
        return all(_key(heading) in self.sheet for heading in headings)

    def pick(self, columns: Columns) -> Sheet:
        """Return those of the `columns` that the table has, under their names, as read.

        Each takes the heading that the user gave for it, or else its name, or else the first of
        its other spellings that the table has.
        """
        picked = self.peek(columns)
        self._read.update(map(_key, picked.headings.values()))
        return picked

    def peek(self, columns: Columns) -> Sheet:
        """Return what `pick` would, without counting it as read."""
        found: dict[str, str] = {}
        for name, others in columns.items():
            if (pair := self._options.mapped([name, *others])) and self.has(pair[1]):
                found[name] = _key(pair[1])
                self.mapped.add(name)
                self._options.note_mapped(pair[0])
        free = set(self.sheet.columns) - set(found.values())
        for name, others in columns.items():
            preferred = [self.preferred[name]] if name in self.preferred else []
            key = next((k for k in map(_key, [*preferred, name, *others]) if k in free), None)
            # A column that the user names is not overridden by those for each direction.
            if key and name not in found and re.sub("_(ab|ba)$", "", name) not in self.mapped:
                found[name] = key
                free.remove(key)
        return replace(
            self.sheet,
            columns={name: self.sheet.columns[key] for name, key in found.items()},
            headings={name: self.sheet.headings[key] for name, key in found.items()},
        )

    def put(self, heading: str, cells: np.ndarray) -> None:
        """Add a column that was worked out, or replace the one of that heading."""
        key, sheet = _key(heading), self.sheet
        self.derived.add(key)
        columns, headings = sheet.columns | {key: cells}, sheet.headings | {key: heading}
        self.sheet = replace(sheet, columns=columns, headings=headings)

    def drop(self, headings: Iterable[str]) -> None:
        """Take out the columns with these headings."""
        for key in map(_key, headings):
            del self.sheet.columns[key], self.sheet.headings[key]

    def drop_totals(self, required: Columns) -> None:
        """Take out the last row if it holds totals.

        Such a row has a label like Total, which stands in a column of numbers, or else the row
        lacks a cell that is `required`.
        """
        sheet, size = self.sheet, len(self.sheet)
        last = sheet.where(np.array([size - 1]))
        labelled = [key for key in sheet.columns if TOTAL.fullmatch(last.text(key)[0])]
        if not labelled or size < 2:
            return
        above = sheet.where(np.arange(size - 1))
        needed = list(map(_key, self.peek(required).headings.values()))
        unfilled = sum(key in labelled or last.blank(key)[0] for key in needed)
        among_numbers = any(all(map(str.isdigit, above.text(key))) for key in labelled)
        if among_numbers or unfilled > (not set(needed).isdisjoint(labelled)):
            self.sheet = above
            self.notes.append(f"The totals in {sheet.place(-1)} are left out.")

    def unread(self) -> list[str]:
        """Return the keys of the columns that nothing has picked."""
        return [key for key in self.sheet.columns if key not in self._read]

    def refuse_unread(self, topics: Sequence[Topic], harmless: str, keys: str = "") -> None:
        """Refuse the columns that nothing has picked, and that bear on one of the `topics`.

        A column passes if a word of its heading matches `harmless`, or its key matches `keys`.
        """
        found = {}
        for key in self.unread():
            words = _words(self.sheet.headings[key])
            if re.fullmatch(keys, key) or re.search(rf"\b({harmless})\b", words):
                continue
            topic = next((t for t in topics if re.search(rf"\b({t.words})\b", words)), None)
            settled = not topic or not self.mapped.isdisjoint(topic.settled_by)
            if topic and not settled and topic.matters({c.lower() for c in self.sheet.text(key)}):
                found[self.sheet.headings[key]] = topic
        if not found:
            return
        (heading, topic), *others = found.items()
        mapping = self._options.how_to_map(str(topic.column), heading)
        read = f" To read it, give its name, as in {mapping}." if topic.column else ""
        more = f" The same holds for: {', '.join(other for other, _ in others)}." * bool(others)
        raise InputError(
            f"{self.sheet.source}: the column {heading} seems to bear on {topic.subject}, and is "
            f"not read.{read} {how_to_ignore(heading, self._options.flag_prefix)}{more}"
        )

    def unused_note(self) -> list[str]:
        """Return the notes on what was left out, and on the columns that nothing has picked."""
        return self.notes + self.sheet.unused(dict.fromkeys(self._read, ()))


def _words(heading: str) -> str:
    """Split a heading at punctuation, capitals and digits: "AB_CapPrT2" gives "ab cap pr t 2"."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", heading[:MAX_HEADING_LENGTH])
    return " ".join(words).lower()


def spellings(columns: Columns) -> list[str]:
    """Return every heading that one of the `columns` may have."""
    return [heading for name, others in columns.items() for heading in (name, *others)]


def read_table(source: Any, required: Columns, known: Iterable[str], options: Options) -> Table:
    """Read a file or a data frame that has the `required` columns.

    The columns with `known` headings show the decimal mark, and may not stand twice.
    """
    needed = {}
    for name, others in required.items():
        pair = options.mapped([name, *others])
        needed[pair[1] if pair else name] = [name, *others] if pair else others
    optional: Columns = {
        key: () for key in map(_key, [*known, *options.columns.values()]) if key not in needed
    }
    try:
        table = Table(read_sheet(source, needed, optional, decimal=options.decimal), options)
    except MissingColumns as missing:
        cure = options.how_to_map("NAME", "HEADING")
        error = MissingColumns(f"{missing} Name another heading with {cure}.")
        error.found = missing.found
        raise error from None
    table.drop_totals(required)
    return table
