"""Works out which classes of traffic may use each link, from the uses that the table lists.

A use is a kind of vehicle or traveller, as in the allowed_uses of GMNS. A class has the use that
the user states for it, or else the one that its name holds. A single class is otherwise cars.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Mapping
from types import MappingProxyType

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
_NO_ROADS = CARLESS_ROADS | {
    *("rail", "railway", "light_rail", "subway", "tram", "aeroway"),
    *("bikeway", "sidewalk", "crosswalk", "walkway"),
}
# The word none closes a link, though it is a blank in a column of numbers.
_UNLISTED = BLANKS - {"none"}
#: High-occupancy vehicles, or shared rides, by the least number of people in them.
_SHARED_RIDES = re.compile(r"hov\d*\+?|sr\d\+?")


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
    modes = tables.options.settings.modes
    meanings = {**{word: [mode.use] for mode in modes for word in mode.words}, **meanings}
    letters = letters or _are_letters(tables, cells, meanings)
    split = (lambda cell: re.findall(r"[^\W_]", cell)) if letters else words_in
    # Modes that are letters differ by their case, as c and C do in Emme.
    name = (lambda word: word if len(word) == 1 else use_of(word)) if letters else use_of
    groups = {name(word): [name(use) for use in uses] for word, uses in meanings.items()}
    groups = {word: uses for word, uses in groups.items() if uses != [word]}
    lists = [
        set() if cell.lower() in _UNLISTED else _expanded(map(name, split(cell)), groups)
        for cell in cells
    ]
    listed = np.array([bool(uses) for uses in lists])[codes]
    road = each_distinct(road_classes(sheet), lambda kind: kind not in _NO_ROADS, bool)
    offered = set().union(*lists) - {"all", "none"}
    defined, allowed = {mode.use for mode in modes}, []
    for vehicles in tables.classes:
        stated = vehicles._replace(use=vehicles.use and name(vehicles.use))
        own = _uses_of(stated, lists, groups, defined, alone=len(tables.classes) == 1)
        if own is None:
            where = f"{sheet.source} lists who may drive in {sheet.headings['allowed_uses']}"
            raise ask_for_use(where, vehicles, offered)
        if offered and (len(tables.classes) > 1 or "car" not in own):
            used = ", ".join(sorted(own & offered)) or "all"
            tables.notes.append(f"The class {vehicles.name} may use the links open to: {used}.")
        admits = np.array([bool(uses & {"all", *own}) for uses in lists])[codes]
        allowed.append(np.where(listed, admits, road))
    return np.array(allowed)


def named_use(vehicles: VehicleClass, offered: Collection[str]) -> str | None:
    """Return the use that is stated for a class, or else the first that one of its labels names.

    A label names a use if it is one, or if just one of its words is, as in demand_truck.
    """
    if vehicles.use:
        return vehicles.use if vehicles.use in offered else use_of(vehicles.use)
    for label in vehicles.labels:
        for words in [label], re.findall(r"[^\W_]+\+?", label):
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


def _is_car(use: str) -> bool:
    return use in ("car", "sov", "taxi") or bool(_SHARED_RIDES.fullmatch(use))


def _are_letters(tables: Tables, cells: Collection[str], meanings: Meanings) -> bool:
    """Whether the cells are strings of modes, such as "c" and "cwb", as Emme writes them."""
    words = {cell for cell in cells if len(cell) > 1 and cell.lower() not in _UNLISTED}
    named = {*meanings, *(word for c in tables.classes for word in (c.use, *c.labels))}
    return bool(words) and all(
        word.isalpha()
        and len(set(word)) == len(word)
        and not is_known_use(word)
        and word not in named
        for word in words
    )


def _uses_of(
    vehicles: VehicleClass, lists: list[set[str]], groups: Meanings, defined: set[str], alone: bool
) -> set[str] | None:
    """Return the uses that admit a class to a link, or None if that is open and it matters.

    `lists` has each distinct list of uses. A class whose use is in none drives where cars do,
    unless a side file has `defined` that use, so that its absence is meant.
    """
    lists = [uses for uses in lists if uses and "all" not in uses]
    offered = set().union(*lists) - {"none"}
    use = named_use(vehicles, offered) or ("car" if alone else None)
    if use and (use in offered or (use in defined and use != "car")):
        return {wider for one in _expanded([use], groups) for wider in wider_uses(one)}
    cars = set(wider_uses(use)) if use and _is_car(use) else {"car", "sov"}
    # These are the other vehicles that may use some link on which cars may not, or the reverse.
    others = {
        other
        for other in offered - cars - set(groups)
        if any((other in uses) != bool(uses & cars) for uses in lists)
    }
    unknown = {other for other in others if not is_known_use(other)}
    if (
        unknown
        and not offered & cars
        and len(unknown) > 1
        and all(unknown <= uses for uses in lists)
    ):
        return unknown  # whichever of them the class is, it may use the same links
    if use in ("car", "sov"):
        doubtful = bool(unknown) and not offered & cars
    elif use is None or not is_known_use(use):
        doubtful = bool(others - {"bus"})
    else:
        shared_rides = _SHARED_RIDES.fullmatch(use) and any(map(_SHARED_RIDES.fullmatch, others))
        doubtful = bool(unknown or shared_rides)
    return None if doubtful else cars | ({"sov"} if not offered & cars else set())
