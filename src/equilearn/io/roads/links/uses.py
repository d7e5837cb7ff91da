"""Works out which classes of traffic may use each link, from the uses that the table lists.

A use is a kind of vehicle or traveller, as in the allowed_uses of GMNS. A class has the use that
the user states for it, or else the one that its name holds. A single class is otherwise cars.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from types import MappingProxyType
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.roads.links.columns import each_distinct, road_classes
from equilearn.io.roads.links.tables import Tables, VehicleClass
from equilearn.io.roads.options import how_to
from equilearn.io.roads.osm import CARLESS_ROADS
from equilearn.io.tables.cells import BLANKS
from equilearn.io.tables.sheet import Sheet

#: For a word of a table, the uses that it stands for: a group's members, or a letter's use.
Meanings = Mapping[str, Collection[str]]

_SPELLINGS = {
    "all": "all|any",
    "car": "cars?|autos?|automobiles?|passenger(cars?)?|pkw|drive|driving|(motor)?vehicles?"
    "|motor(cars?|i[sz]ed)?",
    "sov": "sovs?|da|drivealone",
    "hov": "hovs?|carpools?",
    "truck": "trucks?|trk|hgvs?|lorry|lorries|lkw|freight",
    "taxi": "taxis?",
    "bus": "bus|buses|coach(es)?|transit|pt|psv",
    # No demand on roads has one of these uses, so they all count as one.
    "none": r"none|no|closed|walk\w*|foot|ped(estrian)?s?|bikes?|bicycles?|cycle|rail\w*|train"
    "|tram|lightrail|subway|metro|ferry|aeroway|shoulder|parking|emergency|horse|ride|putw(alk)?",
}
#: A link with one of these classes of road is closed to traffic, unless it lists its uses.
_NO_ROAD = re.compile(
    r"((light|heavy|commuter) ?)?rail(way|road)?|subway|tram(way)?|aeroway|sidewalk|crosswalk"
    r"|(walk(ing)?|foot|ped(estrian)?|bike|(bi)?cycle)( ?(way|path|track|trail|link|only|access))?"
)
#: These classes of road may be for some vehicles only, or for none yet.
_RESERVED = re.compile(
    r"(?<!non )\b(hov ?\d?|carpool|brt|bus(es)?|transit|trucks? only|closed|proposed|planned)\b"
)
#: A use after one of these is excluded, as in "no trucks".
_NEGATION = r"(?<![^\W_])(no|not|non|except|excl\w*|without|but)[ _.-]+(?=\w)"
_EXCLUDING = re.compile(rf"{_NEGATION}|(?<![^\s,;])[!~-](?=\w)", re.IGNORECASE)
_NOT_DRIVEN = re.compile(r"(?<![a-z])(walk(ing)?|pedestrians?|bikes?|bicycles?)(?![a-z])")
# The word none closes a link, though it is a blank in a column of numbers.
_UNLISTED = BLANKS - {"none"}
#: High-occupancy vehicles, or shared rides, by the least number of people in them.
_SHARED_RIDES = re.compile(r"hov[2-9]?\+?|sr\d\+?")
#: A word is taken for a misspelt use if it is at least this similar, by difflib's ratio.
_ALIKE = 0.75
_MARKUP = re.compile(r"[<>\x1b]")
_MISSPELT = "has an unknown use, which may be misspelt. Correct it, or define it in use_group.csv"


class _Listing(NamedTuple):
    """The uses that a table lists.

    Attributes:
        lists: The uses of each distinct cell, with the members of its groups.
        offered: All uses in those lists.
        groups: The members of each group, and the use of each letter.
        defined: The uses that side files define.
    """

    lists: list[set[str]]
    offered: set[str]
    groups: Meanings
    defined: set[str]


def use_of(word: str) -> str:
    """Return the one name of a use with several spellings, such as truck for HGV."""
    letters = re.sub(r"[^\w+]|_", "", word.casefold())
    return next((use for use, forms in _SPELLINGS.items() if re.fullmatch(forms, letters)), letters)


def is_known_use(word: str) -> bool:
    """Whether the word is a use that needs no definition."""
    return (use := use_of(word)) in _SPELLINGS or _is_car(use)


def words_in(cell: str) -> list[str]:
    """Split a list of uses, such as "auto; bus" or "['auto', 'bus']"."""
    return re.findall(r"[^\s,;|/\[\](){}'\"]+", cell)


def allowed_classes(
    tables: Tables, sheet: Sheet, meanings: Meanings = MappingProxyType({}), letters: bool = False
) -> np.ndarray:
    """Return by (class, row) whether the class may use the link.

    The column allowed_uses decides. Where it is blank, every class may use a road.

    Args:
        tables: The network's tables.
        sheet: The picked columns of the link table.
        meanings: What the table's own words stand for.
        letters: Whether each letter of a cell is a use, as in "cwb". By default the cells show it.
    """
    codes, cells = pd.factorize(sheet.text("allowed_uses"))
    listing = _listing(tables, [normalize("NFKC", cell) for cell in cells], meanings, letters)
    excluding = np.array([bool(_EXCLUDING.search(cell)) for cell in cells], bool)[codes]
    sheet.refuse(excluding, "allowed_uses", "says who may not drive. List those who may")
    listed = np.array([bool(uses) for uses in listing.lists])[codes]
    road = each_distinct(road_classes(sheet), _is_road, bool)
    marked_up = np.array([bool(_MARKUP.search(cell)) for cell in cells])
    allowed = []
    for vehicles in tables.classes:
        own = _uses_of(vehicles, listing, alone=len(tables.classes) == 1)
        if own is None:
            where = f"{sheet.source} lists who may drive in {sheet.headings['allowed_uses']}"
            # Among known uses, a class may also be one that no link lists.
            named = all(map(is_known_use, listing.offered)) and named_use(vehicles, ())
            unlisted = {named} if named and not _is_car(named) else set()
            raise ask_for_use(where, vehicles, listing.offered | unlisted)
        if listing.offered and (len(tables.classes) > 1 or "car" not in own):
            used = ", ".join(sorted(own & listing.offered)) or "all"
            tables.notes.append(f"The class {vehicles.name} may use the links open to: {used}.")
        admits = np.array([bool(uses & {"all", *own}) for uses in listing.lists])
        misspelt = np.array([_is_misspelt(uses, own, listing) for uses in listing.lists])
        sheet.refuse(((misspelt | marked_up) & ~admits)[codes], "allowed_uses", _MISSPELT)
        allowed.append(np.where(listed, admits[codes], road))
    return np.array(allowed)


def refuse_reserved_roads(sheet: Sheet) -> None:
    """Refuse the links that list no uses, and whose class of road is one such as "bus only"."""

    def reserved(kind: str) -> bool:
        return bool(_RESERVED.search(re.sub(r"[\W_]+", " ", kind)))

    unclear = each_distinct(road_classes(sheet), reserved, bool) & sheet.blank("allowed_uses")
    ignoring = how_to(f"ignore {shlex.quote(sheet.headings.get('facility_type', ''))}")
    why = (
        'may not be open to all. Say who may drive there in a column allowed_uses, such as "all", '
        f'"bus" or "none". If all links are open to all, give {ignoring}'
    )
    sheet.refuse(unclear, "facility_type", why)


def named_use(vehicles: VehicleClass, offered: Collection[str]) -> str | None:
    """Return the use that is stated for a class, or else the first that one of its labels names.

    A label names a use if it is one, or if just one of its words is, as in demand_truck.
    """
    if vehicles.use:
        return vehicles.use if vehicles.use in offered else use_of(vehicles.use)
    for label in vehicles.labels:
        affirmed = re.sub(rf"(?i){_NEGATION}[^\W_]+", "", label)
        for words in [label], re.findall(r"[^\W_]+\+?", affirmed):
            uses = set(map(use_of, words)) - {"all", "none"}
            found = {use for use in uses if is_known_use(use) or (use in offered and len(use) > 1)}
            if len(found) == 1:
                return found.pop()
    return None


def wider_uses(use: str) -> list[str]:
    """Return a use, and then those that take it in: a link for cars is one for taxis too."""
    if use == "car":
        return ["car", "sov"]
    return [use, *["hov"] * bool(_SHARED_RIDES.fullmatch(use)), *["car"] * _is_car(use)]


def ask_for_use(where: str, vehicles: VehicleClass, offered: Collection[str]) -> InputError:
    """Make the error that asks which of the `offered` uses a class has."""
    option = f"use {shlex.quote(f'{vehicles.name}=USE')}"
    return InputError(
        f"{where}, and it is not clear which of these the class {vehicles.name!r} is: "
        f"{', '.join(sorted(offered))}. Say so with {how_to(option, 'uses')}."
    )


def _expanded(uses: Iterable[str], groups: Meanings) -> set[str]:
    """Return the uses with the members of each group among them, and their members in turn."""
    found: set[str] = set()
    waiting = list(uses)
    while waiting:
        if (use := waiting.pop()) not in found:
            found.add(use)
            waiting += groups.get(use, ())
    return found


def _is_road(kind: str) -> bool:
    return kind not in CARLESS_ROADS and not _NO_ROAD.fullmatch(re.sub(r"[\W_]+", " ", kind))


def _is_car(use: str) -> bool:
    return use in ("car", "sov", "taxi") or bool(_SHARED_RIDES.fullmatch(use))


def _listing(tables: Tables, cells: list[str], meanings: Meanings, letters: bool) -> _Listing:
    modes = tables.options.settings.modes
    meanings = {**{word: [mode.use] for mode in modes for word in mode.words}, **meanings}
    letters = letters or _are_letters(tables, cells, meanings)

    def name(word: str) -> str:
        # Modes that are letters differ by their case, as c and C do in Emme.
        return word if letters and len(word) == 1 else use_of(word)

    def uses_in(cell: str) -> set[str]:
        words = re.findall(r"[^\W_]", cell) if letters else words_in(cell)
        return set() if cell.lower() in _UNLISTED else _expanded(map(name, words), groups)

    groups = {name(word): [name(use) for use in uses] for word, uses in meanings.items()}
    groups = {word: uses for word, uses in groups.items() if uses != [word]}
    lists = list(map(uses_in, cells))
    offered = set().union(*lists) - {"all", "none"}
    return _Listing(lists, offered, groups, {mode.use for mode in modes})


def _are_letters(tables: Tables, cells: list[str], meanings: Meanings) -> bool:
    """Whether the cells are strings of modes, such as "c" and "cwb", as Emme writes them."""
    words = {cell for cell in cells if len(cell) > 1 and cell.lower() not in _UNLISTED}
    if not words or any(not w.isalpha() or is_known_use(w) or w in meanings for w in words):
        return False
    single = [*cells, *(vehicles.use or "" for vehicles in tables.classes)]
    return any(len(word) == 1 for word in single) or set("".join(words)) <= meanings.keys()


def _is_misspelt(uses: set[str], own: set[str], listing: _Listing) -> bool:
    """Whether a use that nothing defines looks like one of a class's `own`, as autto does."""
    letters = {word for word, members in listing.groups.items() if own & set(members)}
    spellings = {*own, *letters, *["auto"] * ("car" in own)}
    return any(
        get_close_matches(word, spellings, cutoff=_ALIKE) or word.swapcase() in letters
        for word in uses - listing.groups.keys() - listing.defined
        if not is_known_use(word)
    )


def _uses_of(vehicles: VehicleClass, listing: _Listing, alone: bool) -> set[str] | None:
    """Return the uses that admit a class to a link, or None if that is open and it matters.

    A class whose use is in no list drives where cars do, unless a side file defines that use, or
    the table tells links for cars from links for all.
    """
    lists = [uses for uses in listing.lists if uses and "all" not in uses]
    offered = set().union(*lists) - {"none"}
    use = named_use(vehicles, offered)
    if not use and offered and _NOT_DRIVEN.search(" ".join(vehicles.labels).lower()):
        return None
    use = use or ("car" if alone else None)
    if use and (use in offered or (use in listing.defined and use != "car")):
        return {wider for one in _expanded([use], listing.groups) for wider in wider_uses(one)}
    cars = set(wider_uses(use)) if use and _is_car(use) else {"car", "sov"}
    # These are the other vehicles that may use some link on which cars may not, or the reverse.
    others = {
        other
        for other in offered - cars - set(listing.groups)
        if any((other in uses) != bool(uses & cars) for uses in lists)
    }
    unknown = {other for other in others if not is_known_use(other)}
    if unknown and len(listing.lists) == 1:
        return unknown  # all links are alike, so it does not matter which of these the class is
    if use in ("car", "sov"):
        doubtful = bool(unknown) and not offered & cars
    elif use is None or not is_known_use(use):
        doubtful = bool(others - {"bus"})
    else:
        shared_rides = _SHARED_RIDES.fullmatch(use) and any(map(_SHARED_RIDES.fullmatch, others))
        doubtful = bool(unknown or shared_rides)
        if not doubtful and not _is_car(use) and offered & cars and len(lists) < len(listing.lists):
            return {use} if vehicles.use else None
    return None if doubtful else cars | ({"sov"} if not offered & cars else set())
