"""Works out which classes of traffic may use each link, from the uses that the table lists.

A use is a kind of vehicle or traveller, as in the allowed_uses of GMNS. A class has the use that
the user states for it, or else the one that its name holds. A single class is otherwise cars.
"""

import re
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
    "|tram|lightrail|subway|metro|ferry|aeroway|shoulder|parking|emergency|horse",
}
#: A link with one of these classes of road is closed to traffic, unless it lists its uses.
_NO_ROADS = CARLESS_ROADS | {
    *("rail", "railway", "light_rail", "subway", "tram", "aeroway"),
    *("bikeway", "sidewalk", "crosswalk", "walkway"),
}
# The word none closes a link, though it is a blank in a column of numbers.
_UNLISTED = BLANKS - {"none"}
#: The uses of cars, which may also drive wherever cars in general may.
_CARS = re.compile(r"car|sov|taxi|hov\d*\+?|sr\d\+?")


def use_of(word: str) -> str:
    """Return the one name of a use with several spellings, such as truck for HGV."""
    letters = re.sub(r"[^\w+]|_", "", word.casefold())
    return next((use for use, forms in _SPELLINGS.items() if re.fullmatch(forms, letters)), letters)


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
        letters: Whether each letter of a cell is a use, as in "cwb".
    """
    codes, cells = pd.factorize(sheet.text("allowed_uses"))
    split = (lambda cell: re.findall(r"[^\W_]", cell)) if letters else words_in
    # Modes that are letters differ by their case, as c and C do in Emme.
    name = (lambda word: word if len(word) == 1 else use_of(word)) if letters else use_of
    groups = {name(word): [name(use) for use in uses] for word, uses in meanings.items()}
    lists = [
        set() if cell.lower() in _UNLISTED else _expanded(map(name, split(cell)), groups)
        for cell in cells
    ]
    listed = np.array([bool(uses) for uses in lists])[codes]
    road = each_distinct(road_classes(sheet), lambda kind: kind not in _NO_ROADS, bool)
    offered = set().union(*lists)
    where = f"{sheet.source} lists who may drive in {sheet.headings.get('allowed_uses')}"
    allowed = []
    for vehicles in tables.classes:
        stated = vehicles.use and name(vehicles.use)
        own = _uses_of(tables, vehicles._replace(use=stated), lists, groups, where)
        if offered - {"all"} and (len(tables.classes) > 1 or not own & {"car"}):
            used = ", ".join(sorted(own & offered)) or "all"
            tables.notes.append(f"The class {vehicles.name} may use the links open to: {used}.")
        admits = np.array([bool(uses & {"all", *own}) for uses in lists])[codes]
        allowed.append(np.where(listed, admits, road))
    return np.array(allowed)


def named_use(vehicles: VehicleClass, offered: Collection[str]) -> str | None:
    """Return the use that is stated for a class, or the only one that its label holds."""
    if vehicles.use:
        return vehicles.use if vehicles.use in offered else use_of(vehicles.use)
    words = [vehicles.label, *re.findall(r"[^\W_]+\+?", vehicles.label)]
    uses = [use for use in map(use_of, words) if use not in ("all", "none")]
    known = {use for use in uses if use in _SPELLINGS or _CARS.fullmatch(use)}
    found = {use for use in uses if use in offered and len(use) > 1} or known
    if uses[:1] and uses[0] in found:
        return uses[0]
    return found.pop() if len(found) == 1 else None


def ask_for_use(where: str, vehicles: VehicleClass, offered: Collection[str]) -> InputError:
    """Make the error that asks which of the `offered` uses a class has."""
    option = f"use {vehicles.name}=USE"
    return InputError(
        f"{where}, and it is not clear which of these the class {vehicles.name!r} is: "
        f"{', '.join(sorted(offered))}. Say so with {how_to(option, 'uses')}."
    )


def _expanded(uses: Iterable[str], groups: Mapping[str, list[str]]) -> set[str]:
    """Return the uses with the members of each group among them, and their members in turn."""
    found: set[str] = set()
    waiting = list(uses)
    while waiting:
        if (use := waiting.pop()) not in found:
            found.add(use)
            waiting += groups.get(use, ())
    return found


def _uses_of(
    tables: Tables,
    vehicles: VehicleClass,
    lists: list[set[str]],
    groups: Mapping[str, list[str]],
    where: str,
) -> set[str]:
    """Return the uses that admit a class to a link. Ask for its use if that is open and matters."""
    offered = set().union(*lists) - {"all", "none"}
    use, cars = named_use(vehicles, offered), {"car", "sov"}
    if use in offered:
        return {use, "car", *["hov"] * use.startswith("hov")} if _CARS.fullmatch(use) else {use}
    # These are the other vehicles that may use some link on which cars may not, or the reverse.
    others = {
        other
        for other in offered - cars - set(groups)
        if any((other in uses) != bool(uses & cars) for uses in lists if "all" not in uses)
    }
    unknown = {other for other in others if other not in _SPELLINGS and not _CARS.fullmatch(other)}
    if use in cars or (use is None and len(tables.classes) == 1):
        doubtful = bool(unknown) and not offered & cars
    elif use is None:
        doubtful = bool(others - {"bus"})
    elif vehicles.use and use not in _SPELLINGS and not _CARS.fullmatch(use):
        doubtful = bool(others)
    elif use.startswith(("hov", "sr")):
        cars = {"car", "hov"} if offered & {"car", "hov"} else cars
        doubtful = bool(unknown) or any(other.startswith(("hov", "sr")) for other in others - cars)
    else:
        doubtful = bool(unknown)
    if doubtful:
        raise ask_for_use(where, vehicles, offered - set(groups))
    return cars
