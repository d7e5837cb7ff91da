"""The files that a scenario reads, which results must not overwrite and sweeps must send along."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from equilearn._util.errors import InputError
from equilearn.engine.result import Result
from equilearn.io.roads.locate import locate
from equilearn.io.tables.text_files import as_file, stored_paths
from equilearn.scenarios.paths import PathFinder
from equilearn.scenarios.scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class _Redirected(Scenario):
    find: PathFinder

    def path_of(self, path: str) -> Path:
        return self.find(path)


def redirected(scenario: Scenario, find: PathFinder) -> Scenario:
    """The scenario, with each path that it names resolved by `find`."""
    return _Redirected(scenario.keys, scenario.name, scenario.folder, find=find)


def named_paths(scenario: Scenario) -> tuple[dict[str, Path], str | None]:
    """Check a scenario. Return its paths by the names that it gives them, and its network."""
    paths: dict[str, Path] = {}

    def note(name: str) -> Path:
        paths[name] = scenario.path_of(name)
        return paths[name]

    plan = redirected(scenario, note).plan()  # checking the keys resolves every path
    return paths, plan.network


def input_files(scenario: Scenario) -> list[Path]:
    """The scenario's own file, those that it names, and those that are read with its network.

    Faults are left for the readers to report.
    """
    files = [Path(scenario.name)]
    with suppress(InputError):
        paths, network = named_paths(scenario)
        files += [path for named in paths.values() for path in stored_paths(as_file(named))]
        if network and os.path.exists(as_file(network).path):  # noqa: PTH110 (must not raise)
            files += locate(network).paths()
    return list(filter(os.path.isfile, files))


def recorded_inputs(result: Result) -> list[Path]:
    """The `input_files` of the scenario that a result came from, if it came from one."""
    if not (stated := result.meta.get("scenario")):
        return []
    return input_files(Scenario(stated["keys"], stated["name"], Path(stated["name"]).parent))
