"""Builds the scenario that a command's arguments and flags describe."""

from pathlib import Path
from typing import Any

from equilearn._util.errors import InputError
from equilearn.cli.flags import CountFlags, NetworkFlags, ScenarioFlags
from equilearn.io.roads.counts import read_counts
from equilearn.roads.examples import EXAMPLES
from equilearn.roads.model.counts import Counts
from equilearn.scenarios.catalogue import example_files
from equilearn.scenarios.paths import is_input
from equilearn.scenarios.scenario import Scenario, parse_setting


def named_scenario(flags: ScenarioFlags) -> Scenario:
    """Load a scenario file or an example, and apply `--set`."""
    return _with_settings(Scenario.load(flags.scenario), flags.settings)


def road_scenario(flags: NetworkFlags) -> Scenario:
    """Return the assignment problem for NETWORK, which may itself be a scenario file.

    A flag takes precedence over `--set`, and `--set` over the file.
    """
    demand, files = list(flags.demand or ()), {"game.zones": flags.zones, "game.turns": flags.turns}
    if _is_scenario(flags.network):
        scenario = Scenario.load(flags.network)
        if not scenario.is_assignment:
            raise InputError(
                f"{flags.network} is not a scenario on roads. Play it with: equilearn run."
            )
        # These are relative to the working directory, and not to the scenario's folder.
        demand = [str(Path(file).absolute()) for file in demand]
        files = {key: file and str(Path(file).absolute()) for key, file in files.items()}
    else:
        scenario = Scenario({"game": {"kind": "roads", "network": flags.network}})
    changes = flags.changes() | {"game.demand": demand[0] if len(demand) == 1 else demand or None}
    changes |= files
    scenario = _with_settings(scenario, flags.settings)
    scenario = scenario.changed(_added_to(scenario.keys["game"], changes))
    for key in "toll_factor", "distance_factor":
        if getattr(flags, key) is not None:
            refuse_overridden(scenario, f"--{key.replace('_', '-')}", key)
    return scenario


def named_counts(flags: CountFlags, scenario: Scenario) -> Counts | None:
    """Read the counts, if the flags name any, with the decimal mark of the scenario's tables."""
    if flags.counts is None:
        if flags.count_column or flags.count_ignore:
            raise InputError("--count-column and --count-ignore need --counts FILE.")
        return None
    if not scenario.on_roads:
        raise InputError("--counts is for games on roads.")
    decimal, ignore = scenario.keys["game"].get("decimal"), flags.count_ignore or ()
    return read_counts(flags.counts, columns=flags.columns(), ignore=ignore, decimal=decimal)


def _is_scenario(name: str) -> bool:
    """Whether it names a scenario. A network wins over an example of the same name."""
    is_example = name in example_files() and name not in EXAMPLES and not is_input(name)
    return is_example or name.lower().endswith(".toml")


def refuse_overridden(scenario: Scenario, flag: str, key: str) -> None:
    """Refuse a flag for a key of `[game]` if every class or every group has its own value."""
    classes, players = scenario.keys["game"].get("classes"), scenario.keys.get("players")
    for name, tables in ("game.classes", classes), ("players", players):
        has_tables = isinstance(tables, list) and tables
        if has_tables and all(isinstance(table, dict) and key in table for table in tables or ()):
            raise InputError(
                f"{flag} would change nothing, since each table of {name} has its own {key}. "
                f"Use --set {name}.{key}=VALUE instead."
            )


def _added_to(game: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Let --column, --use and --ignore add to the scenario's own entries, and not replace them."""
    added = dict(changes)
    for key in "columns", "uses", "ignore":
        own, given = game.get(key), changes[f"game.{key}"]
        if isinstance(own, dict) and isinstance(given, dict):
            added[f"game.{key}"] = own | given
        elif own and isinstance(given, list):
            added[f"game.{key}"] = [*(own if isinstance(own, list) else [own]), *given]
    return added


def _with_settings(scenario: Scenario, settings: list[str] | None) -> Scenario:
    return scenario.changed(dict(map(parse_setting, settings or ())))
