"""Reads OpenStreetMap's tag maxspeed: a number, a number with a unit, or a country's rule."""

import math
import re

#: A unit in km/h. A number without a unit is in km/h in every country.
_UNITS = {"": 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": 1.609344, "knots": 1.852}
#: Walking pace is no legal figure. This is the usual speed of a pedestrian in km/h.
WALKING_SPEED = 5.0
_NUMBER = re.compile(rf"(\d{{1,4}}(?:[.,]\d+)?) ?({'|'.join(_UNITS)})")
_RULE = re.compile(r"([a-z]{2})(-[a-z]+)?:(.+)")
_ZONE = re.compile(r"(?:zone:?)?(\d{1,3})")
_IN_MPH = "gb", "uk", "us"
# For each rule, the countries that have each limit. Other rules give the speed of the road's class.
_LIMITS: dict[str, dict[float, str]] = {
    "urban": {
        50: "at be be-wal be-vlg bg ch cz de dk ee es fi fr gr hr hu ie it lt lu lv nl no pl pt ro "
        "rs se si sk tr ua",
        60: "by kz ru za",
        30: "be-bru",
    },
    "rural": {
        70: "be-bru be-vlg se",
        80: "ch dk fi fr nl no rs",
        90: "be-wal bg by cz ee es gr hr hu it lt lu lv pl pt ro ru si sk tr ua",
        100: "at de za",
    },
    "trunk": {90: "es sk", 100: "at ch fi pt ro rs", 110: "cz hu it si ua", 120: "be bg"},
    "motorway": {
        70: "gb uk",
        110: "by ru",
        120: "be ch es fi pt za",
        130: "at cz dk fr gr hr hu it lu ro rs si sk ua",
        140: "bg pl",
    },
    "living_street": {WALKING_SPEED: "at de", 20: "be bg by ch cz es fr hu pl ru sk ua"},
    "bicycle_road": {30: "at de"},
    "cyclestreet": {30: "be"},
    "nsl_restricted": {30: "gb uk"},
    "nsl_single": {60: "gb uk"},
    "nsl_dual": {70: "gb uk"},
}
_BY_COUNTRY = {
    (country, rule): limit
    for rule, limits in _LIMITS.items()
    for limit, countries in limits.items()
    for country in countries.split()
}


def mean_limit(parts: tuple[str, ...]) -> float:
    """Return the mean in km/h of the limits on an edge's parts and lanes, or NaN if it has none."""
    limits = [_limit(value.strip()) for part in parts for value in re.split(r"[;|]", part)]
    known = {limit for limit in limits if limit}
    return math.fsum(known) / len(known) if known else math.nan


def _limit(value: str) -> float | None:
    """Return one limit in km/h. Values such as none, signals and variable state no figure."""
    if number := _NUMBER.fullmatch(value):
        return float(number[1].replace(",", ".")) * _UNITS[number[2]]
    if value.rpartition(":")[2] == "walk":
        return WALKING_SPEED
    if not (match := _RULE.fullmatch(value)):
        return None
    country, region, rule = match.groups("")
    zone = _ZONE.fullmatch(rule)
    national = _BY_COUNTRY.get((country, rule), 0)
    limit = float(zone[1]) if zone else _BY_COUNTRY.get((country + region, rule), national)
    return limit * _UNITS["mph" if country in _IN_MPH else ""]
