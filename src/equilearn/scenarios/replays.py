"""The scenarios in which learners replay a study's answer, day by day."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from equilearn._util.files import real_path
from equilearn.io.roads.options import IdleIgnoreError
from equilearn.roads.model.demand import Demand, Traffic
from equilearn.roads.model.roads import Roads
from equilearn.roads.studies.calibration.calibrate import Calibration
from equilearn.roads.studies.searches.attack import BELIEVERS, OTHERS, Attack
from equilearn.roads.studies.searches.tolls import TollPlan
from equilearn.scenarios.documents import normalized
from equilearn.scenarios.inputs import named_paths, redirected
from equilearn.scenarios.kinds.plan import DEFAULT_ROUNDS
from equilearn.scenarios.kinds.roads.routing import RoutingPlan
from equilearn.scenarios.paths import is_input
from equilearn.scenarios.scenario import Scenario

Keys = dict[str, Any]

DEMAND = "demand.csv"
#: A replay has this many rounds, unless its scenario has its own. A tenth pass before its events.
_ROUNDS, _CALM = 300, 10
#: So much of a class's name goes into that of its file.
_LONGEST_NAME = 60
#: The keys whose text is never a path.
_NO_PATHS = "name", "description", "kind", "rule", "groups", "links", "signals", "phases"
#: The keys that say where a demand is, and the columns that it has.
_OF_DEMAND = "demand", "trips", "gravity", "matrix", "lookup"
_DEMAND_COLUMNS = "origin", "destination", "trips"


def tolls_replay(scenario: Scenario, plan: TollPlan, folder: Path) -> Keys:
    """Return the keys of a scenario in `folder`, in which the tolls begin at the equilibrium."""
    events = [{"kind": "toll", **one} for one in _link_events(plan.links)]
    return _with_events(_moved(scenario, folder), "The best tolls found begin", events)


def attack_replay(scenario: Scenario, attack: Attack, folder: Path) -> Keys:
    """Return the keys of a scenario in `folder`, in which the attack begins at the equilibrium."""
    keys, targets = _moved(scenario, folder), attack.targets
    if "link" in targets:
        misled = _split_players(keys, scenario, attack.meta["believers"])
        events = [{"kind": "false-report", **one, **misled} for one in _link_events(targets)]
    else:
        held = targets[["name", "phase"]].itertuples(index=False)
        events = [{"kind": "forced-green", "signals": [name], "phase": k} for name, k in held]
    return _with_events(keys, "The worst attack found begins", events)


def calibration_replay(
    scenario: Scenario, found: Calibration, folder: Path
) -> tuple[Keys, dict[str, Demand]]:
    """Return the keys of a scenario in `folder` with the calibrated demand, and its files.

    Each file takes the place of a demand that the scenario read, so its scale and its classes'
    shares still apply.
    """
    keys, read = _moved(scenario, folder), cast(RoutingPlan, scenario.plan()).game.read()
    game = keys["game"]
    files: dict[str, Demand] = {}
    if not game.get("classes") and (tables := _class_tables(read.classes)):
        game["classes"] = tables
    tables = game.get("classes") or [game]
    for table in game, *tables:
        for key in _OF_DEMAND:
            table.pop(key, None)
    for column in _DEMAND_COLUMNS:
        game.get("columns", {}).pop(column, None)
    for table, traffic in zip(tables, read.classes, strict=True):
        shares_the_games = "share" in table
        name = DEMAND if shares_the_games or len(tables) == 1 else _file_name(traffic.name, files)
        (game if shares_the_games else table)["demand"] = name
        files[name] = found.adjusted(traffic.demand)
        # The prior's file may have stated these, and the new one cannot.
        for key, usual in ("toll_factor", 0), ("distance_factor", 0), ("car_equivalents", 1):
            if getattr(traffic, key) != usual:
                table.setdefault(key, getattr(traffic, key))
    if game.get("ignore"):
        game["ignore"] = _still_ignored(keys, read, folder)
    return keys | {"description": "Drivers learn their routes under the calibrated demand"}, files


def _class_tables(classes: Sequence[Traffic]) -> list[Keys]:
    """Name the classes whose use the names of their files gave, as that of trucks.csv does."""
    first, *others = classes
    if others:
        return [{"name": traffic.name} for traffic in classes]
    is_plain = first.car_equivalents == 1 and not (first.barred or np.any(first.extra_toll))
    return [] if is_plain else [{"name": Path(first.source or first.name).stem}]


def _file_name(user_class: str, taken: Collection[str]) -> str:
    """Name a demand after its class, from which a reader can tell its use again."""
    stem = "demand-" + re.sub(r"\W+", "-", user_class)[:_LONGEST_NAME]
    is_taken = f"{stem}.csv".casefold() in map(str.casefold, taken)
    return f"{stem}_{len(taken) + 1}.csv" if is_taken else f"{stem}.csv"


def _still_ignored(keys: Keys, read: Roads, folder: Path) -> list[str]:
    """Return the entries of `ignore` that the network needs. The others were for the prior."""
    game, zones = normalized(keys["game"]), read.network.zones
    ignored = [game["ignore"]] if isinstance(game["ignore"], str) else game["ignore"]
    trip = {"from": zones[read.pairs.origin[0]], "to": zones[read.pairs.destination[0]], "trips": 1}
    for table in game, *game.get("classes", ()):
        if table.pop("demand", None):
            table["trips"] = [trip]
    while True:
        trial = Scenario({"game": game | {"ignore": ignored, "drop_unreachable": True}})
        try:
            cast(RoutingPlan, redirected(trial, partial(_resolved, folder)).plan()).game.read()
        except IdleIgnoreError as error:
            ignored.remove(error.pattern)
        else:
            return ignored


def _resolved(folder: Path, path: str) -> Path:
    return Path(os.path.normpath(real_path(folder) / path))  # the folder may not exist yet


def _link_events(links: Any) -> list[Keys]:
    return [{"links": [link], "add": add} for link, add in links[["link", "add"]].to_numpy(object)]


def _with_events(keys: Keys, what: str, events: Sequence[Keys]) -> Keys:
    first = keys["rounds"] // _CALM + 1
    keys["game"].setdefault("start", "equilibrium")
    added = [normalized(event | {"rounds": [first]}) for event in events]
    every = [*keys.get("events", ()), *added]
    return (
        keys | {"description": f"{what} in round {first:,}"} | ({"events": every} if every else {})
    )


def _split_players(keys: Keys, scenario: Scenario, believers: float) -> Keys:
    """Split each group of drivers in two. Return the keys by which an event reaches believers."""
    if believers == 1:
        return {}
    groups = cast(RoutingPlan, scenario.plan()).groups()
    parts = {BELIEVERS: believers, OTHERS: 1 - believers}
    names = {g.name: [f"{g.name} {p}" if groups[1:] else p for p in parts] for g in groups}
    tables: list[Keys] = keys.get("players") or [{}]
    keys["players"] = [
        table | {"name": name, "share": group.share * share}
        for table, group in zip(tables, groups, strict=True)
        for name, share in zip(names[group.name], parts.values(), strict=True)
    ]
    for event in keys.get("events", ()):
        if "groups" in event:
            whole = event["groups"] if isinstance(event["groups"], list) else [event["groups"]]
            event["groups"] = [name for group in whole for name in names[group]]
    return {"groups": [both[0] for both in names.values()]}


def _moved(scenario: Scenario, folder: Path) -> Keys:
    """Return a scenario's keys with their paths as seen from `folder`, and a length and a seed."""
    paths = {
        written: Path(os.path.relpath(real_path(path), real_path(folder))).as_posix()
        for written, path in named_paths(scenario)[0].items()
        if is_input(path) or not written.replace("-", "").isalnum()
    }

    def moved(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {
                key: item if key in _NO_PATHS and not isinstance(item, Mapping) else moved(item)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return list(map(moved, value))
        return paths.get(value, value) if isinstance(value, str) else value

    keys = moved(normalized(scenario.describe()["keys"]))
    # The study took the events and changes that hold in the scenario's last round.
    is_timed = keys.get("events") or keys.get("changes")
    return {"rounds": DEFAULT_ROUNDS if is_timed else _ROUNDS, "seed": 1} | keys
