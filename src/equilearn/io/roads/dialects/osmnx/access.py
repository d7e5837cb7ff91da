"""Finds each edge's class of road, and who may drive on it by OpenStreetMap's access tags."""

import numpy as np

from equilearn.io.roads.dialects.osmnx.tags import each_tag, has_value
from equilearn.io.roads.osm import CARLESS_ROADS, CLASS_DEFAULTS, NO_ROADS
from equilearn.io.tables.sheet import Sheet

_GENERAL_TAGS = "access", "vehicle"
#: For each use, its further tags. Each overrules those before it, and the general ones.
_MOTOR_TAGS = {
    "car": ("motor_vehicle", "motorcar"),
    "truck": ("motor_vehicle", "motorcar", "hgv"),
    "bus": ("motor_vehicle", "psv", "bus"),
}
ACCESS_TAGS = [*_GENERAL_TAGS, "motor_vehicle", "motorcar", "hgv", "psv", "bus", "area", "service"]
_PUBLIC = frozenset({"yes", "designated", "permissive", "official", "public"})
# Only a trip that ends there may use these roads. Closing them would strand such trips.
_LOCAL = frozenset({"destination", "customers", "discouraged"})
_CLOSED = frozenset(
    {
        *("no", "private", "permit", "restricted", "residents", "employees", "agricultural"),
        *("forestry", "delivery", "emergency", "military", "psv", "bus", "taxi", "hgv", "disabled"),
    }
)
_OPEN_TO = {"car": set(), "truck": {"delivery", "hgv"}, "bus": {"psv", "bus"}}
_BUS_ROADS = "busway", "bus_guideway"
_RANKS = {kind: rank for rank, kind in enumerate([*CLASS_DEFAULTS, *sorted(CARLESS_ROADS)])}
# What a tag says about a use. Of an edge's parts, the one with the least of these counts.
_BARRED, _SILENT, _LOCAL_ONLY, _ADMITTED = range(4)


def lowest_classes(sheet: Sheet) -> np.ndarray:
    """Return the lowest class of road among each edge's parts. A ramp is below its road."""

    def rank(kind: str) -> tuple[int, str]:
        return _RANKS.get(kind.removesuffix("_link"), len(_RANKS)) if kind else -1, kind

    return each_tag(sheet, "highway", lambda kinds: max(kinds, key=rank), object)


def allowed_uses(sheet: Sheet) -> np.ndarray:
    """Return for each row the uses that may drive all of it, such as "car;bus", or "none"."""
    no_road = has_value(sheet, "highway", *NO_ROADS) | has_value(sheet, "area", "yes")
    no_road |= has_value(sheet, "service", "emergency_access")
    uses = np.full(len(sheet), "", object)
    for use in _MOTOR_TAGS:
        uses[_open_to(sheet, use) & ~no_road] += f"{use};"
    uses[uses == ""] = "none"
    return uses


def _open_to(sheet: Sheet, use: str) -> np.ndarray:
    """Return a mask of the rows that a use may drive on, by the most specific tag of each."""
    paths = CARLESS_ROADS - set(_BUS_ROADS if use == "bus" else ())
    path = has_value(sheet, "highway", *paths)
    # Where ways of several classes are merged, the tag that would open a path may be another's.
    merged = each_tag(sheet, "highway", lambda kinds: len(kinds) > 1, bool)
    allowed = ~path
    for tag in *_GENERAL_TAGS, *_MOTOR_TAGS[use]:
        if tag in sheet:
            says = each_tag(sheet, tag, lambda parts: min(_verdict(p, use) for p in parts), int)
            opens_path = (says == _ADMITTED) & ~merged & (tag not in _GENERAL_TAGS)
            allowed = np.where(says == _SILENT, allowed, (says != _BARRED) & (~path | opens_path))
    return allowed


def _verdict(value: str, use: str) -> int:
    """Say what one way's value means for a use. In "agricultural;destination" either admits."""
    words = {word.strip() for word in value.split(";")}
    if words & (_PUBLIC | _OPEN_TO[use]):
        return _ADMITTED
    if words & _LOCAL:
        return _LOCAL_ONLY
    return _BARRED if words & _CLOSED else _SILENT
