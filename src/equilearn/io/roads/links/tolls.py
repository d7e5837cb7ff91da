"""Reads each class's tolls, from columns such as toll_auto, truck_toll or VDF_tolltruck1."""

import re

import numpy as np

from equilearn._util.types import Floats
from equilearn.io.roads.links.rows import Rows
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.uses import ask_for_use, is_known_use, named_use, use_of, wider_uses

_BY_USE = re.compile(r"(vdf)?toll(.+)|(.+)toll")


def tolls_by_class(tables: Tables, rows: Rows) -> Floats:
    """Return the toll by (class, link): that of the class's use, or else the general one."""
    general = rows.sheet.numbers("toll", 0.0)
    keys = {} if "toll" in tables.links.mapped else _columns_by_use(tables)
    if "toll" in keys.values():
        general = np.zeros_like(general)
    sheet = tables.links.pick(dict.fromkeys(keys.values(), ())).where(rows.row)
    by_use = {use: sheet.numbers(key, general) for use, key in keys.items()}
    if all(np.array_equal(toll, general) for toll in by_use.values()):
        return np.tile(general, (len(tables.classes), 1))
    first, *others = by_use.values()
    alike = all(np.array_equal(toll, first) for toll in others) and (
        bool(others) or bool(by_use.keys() & {"car", "sov"})
    )
    general_heading = rows.sheet.headings.get("toll") if general.any() else None
    tolls = []
    for vehicles in tables.classes:
        use = named_use(vehicles, by_use)
        if use is None and (alike or len(tables.classes) == 1):
            use = next(iter(by_use)) if alike else "car"
        own = next((one for one in wider_uses(use) if one in by_use), None) if use else None
        # A class may be one of several that the table tells apart, as hov is of hov2 and hov3.
        if use is None or (own != use and _has_rival(use, by_use)):
            raise ask_for_use(f"{sheet.source} has tolls for each use", vehicles, by_use)
        tolls.append(by_use[own] if own else general)
        heading = sheet.headings[keys[own]] if own else general_heading
        pays = f"the tolls in {heading}" if heading else "no tolls, since no column is for its use"
        tables.notes.append(f"The class {vehicles.name} pays {pays}.")
    return np.array(tolls)


def _has_rival(use: str, offered: dict[str, Floats]) -> bool:
    """Whether one of the `offered` uses might be another name for `use`, or a part of it."""
    return not is_known_use(use) or any(
        other.startswith(use) or (not is_known_use(other) and use != "car") for other in offered
    )


def _columns_by_use(tables: Tables) -> dict[str, str]:
    """Return the key of each column that holds the tolls of one use in this period."""
    modes = tables.options.settings.modes
    declared = {use_of(word): mode.use for mode in modes for word in mode.words}
    stated = {use_of(word) for one in tables.classes for word in (one.use or "", *one.labels)}
    keys: dict[str, str] = {}
    bracketed = re.search(r"[(\[](.+)[)\]]", tables.links.sheet.headings.get("toll", ""))
    if bracketed and is_known_use(bracketed[1]) and use_of(bracketed[1]) != "all":
        keys[use_of(bracketed[1])] = "toll"  # as in "toll (truck)"
    for key in tables.links.unread():
        if match := _BY_USE.fullmatch(key):
            word = match[2] or match[3]
            # DTALite may end the heading with the number of the period.
            without_period = [word.removesuffix(str(tables.options.settings.period))] * bool(
                match[1]
            )
            for use in map(use_of, [word, *without_period]):
                if use in declared or use in stated or is_known_use(use):
                    keys.setdefault(declared.get(use, use), key)
                    break
    return keys
