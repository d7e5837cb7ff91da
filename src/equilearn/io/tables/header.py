"""Finds a table's header, and the columns that a reader wants among its headings."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice

from equilearn._util.errors import InputError
from equilearn.io.tables.rows import SEARCHED_CHARACTERS, last_separator, split_rows

#: For each column's name, the other headings that it may have, in order of preference.
Columns = Mapping[str, Sequence[str]]
#: The header must be among this many rows at the top.
TOP_ROWS = 50
# These bound the search for a header. It reads more lines than rows, since it skips empty lines.
_TOP_LINES, _MAX_HEADER_LENGTH = 4 * TOP_ROWS, 100_000
#: Only this many characters of a heading count, which bounds the time to match it.
MAX_HEADING_LENGTH = 200
#: A message quotes this many characters of a heading.
QUOTED_HEADING = 30
_LISTED_SYNONYMS, _LISTED_HEADINGS = 5, 12


class MissingColumns(InputError):
    """No row is a header with all required columns. `found` is how many the best row has."""

    found = 0


@lru_cache(maxsize=4096, typed=True)  # the same few spellings are matched against every table
def heading_key(heading: object) -> str:
    """Reduce a heading to what counts in matching it: "Free Speed (km/h)" gives "freespeed"."""
    return re.sub(r"(?<=.)[(\[].*|[\W_]", "", str(heading).strip()[:MAX_HEADING_LENGTH].casefold())


def _missing(header: Sequence[object], required: Columns) -> list[str]:
    keys = set(map(heading_key, header))
    return [n for n, others in required.items() if keys.isdisjoint(map(heading_key, [n, *others]))]


def require_columns(name: str, header: Sequence[object], required: Columns) -> None:
    """Raise `MissingColumns` unless the header has all the `required` columns."""
    if not (missing := _missing(header, required)):
        return
    column = missing[0]
    synonyms = ", ".join(required[column][:_LISTED_SYNONYMS])
    others = f" (or {synonyms})" if synonyms else ""
    headings = [str(cell).strip()[:QUOTED_HEADING] for cell in header[:_LISTED_HEADINGS]]
    seen = ", ".join(headings) or "nothing"
    error = MissingColumns(f"{name} needs a column named {column}{others}. Its header has: {seen}.")
    error.found = len(required) - len(missing)
    raise error


def find_header(name: str, text: str, required: Columns) -> tuple[str, int, list[str]]:
    """Return the separator, the number of rows above the header, and the header.

    Each of the top rows is tried under each separator. The one that lacks the fewest columns wins.
    """
    lines = text[:SEARCHED_CHARACTERS].split("\n", _TOP_LINES)[:_TOP_LINES]
    top = [line[:_MAX_HEADER_LENGTH] for line in lines]
    tried: list[tuple[tuple[int, ...], str, list[str]]] = []
    # Spaces separate only if nothing else does, since a title may hold words like "from" and "to".
    for separator in ",;\t|" + " " * (last_separator(text) == " "):
        rows = split_rows(name, "\n".join(top), separator)
        try:
            for skip, (_, row) in enumerate(islice(rows, TOP_ROWS)):
                missing = len(_missing(row, required))
                rank = missing, len(row) < 2, separator == " ", skip
                tried.append((rank, separator, row))
                if not missing and len(row) > 1:
                    break
        except InputError:
            continue  # quotation marks need not pair up under the wrong separator
    if not tried:
        raise InputError(f"{name} is empty.")
    (*_, skip), separator, header = min(tried, key=lambda attempt: attempt[0])
    require_columns(name, header, required)
    while len(header) > 1 and not header[-1].strip():
        header.pop()
    return separator, skip, header


def match_columns(name: str, header: Sequence[object], wanted: Columns) -> dict[str, int]:
    """Return the position of each wanted column that is there, and of the others by their keys."""
    keys = [heading_key(heading) for heading in header]
    found: dict[str, int] = {}
    for column, others in wanted.items():
        free = set(keys) - {keys[at] for at in found.values()}
        match = next((k for k in map(heading_key, [column, *others]) if k in free), None)
        if match is not None:
            if keys.count(match) > 1:
                heading = header[keys.index(match)]
                raise InputError(f"{name} has two columns named {heading}. Keep one.")
            found[column] = keys.index(match)
    taken = set(found.values())
    return found | {k: at for at, k in enumerate(keys) if k and at not in taken and k not in found}
