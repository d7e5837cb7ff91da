"""Solving a scenario on roads for its equilibrium, and writing the solution's tables."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

import pandas as pd

from equilearn._util.files import PathLike
from equilearn.io.export.omx import write_omx
from equilearn.io.export.tables import write_csv
from equilearn.roads.assignment.solve import price_of_anarchy, solve
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.skims import skim_matrices
from equilearn.roads.results.solution import Solution
from equilearn.scenarios.kinds.roads.routing import RoutingPlan
from equilearn.scenarios.outputs.run_files import Writers
from equilearn.scenarios.scenario import Scenario


@dataclass(frozen=True)
class ExtraFiles:
    """Which of a solution's larger tables to write."""

    routes: bool = False
    skims: bool = False
    omx: bool = False
    select_link: Sequence[str] = ()

    def names(self) -> list[str]:
        """The names of the files that are asked for."""
        wanted = {
            "routes.csv": self.routes,
            "skims.csv": self.skims,
            "skims.omx": self.omx,
            "select_link.csv": self.select_link,
        }
        return [name for name in wanted if wanted[name]]

    def writers(self, roads: Roads, solution: Solution) -> Writers:
        """A function that writes each of those files."""
        every = {
            "routes.csv": lambda path: write_csv(_routes(solution), path),
            "skims.csv": lambda path: write_csv(solution.skims(), path),
            "skims.omx": lambda path: write_omx(skim_matrices(roads, solution), path),
            "select_link.csv": lambda path: write_csv(solution.select_link(self.select_link), path),
        }
        return {name: every[name] for name in self.names()}


def _routes(solution: Solution) -> pd.DataFrame:
    """The table of routes, with each one's links as a JSON list, since an id may hold any text."""
    routes = solution.routes()
    return routes.assign(links=[json.dumps(links, ensure_ascii=False) for links in routes["links"]])


def roads_of(scenario: Scenario, drop_unreachable: bool = False) -> Roads:
    """The scenario's roads, as its changes, its groups and its lasting events leave them.

    With `drop_unreachable`, trips that have no route are counted, whatever the scenario says.
    """
    if drop_unreachable:
        scenario = scenario.changed({"game.drop_unreachable": True})
    plan = cast(RoutingPlan, scenario.plan())
    with scenario.named():
        base = plan.base_roads()
        return plan.settled(plan.changed_roads(base), base)


def toll_weights(scenario: Scenario, roads: Roads) -> list[float]:
    """How many times each class of the scenario's `roads` counts a toll, as in a toll event."""
    own = {group.name: group.toll_factor for group in cast(RoutingPlan, scenario.plan()).groups()}
    alone = next(iter(own)) if len(own) == 1 else ""  # the classes of a single group do not name it
    factors = (own.get(traffic.group or alone) for traffic in roads.classes)
    return [1.0 if factor is None else factor for factor in factors]


def solve_scenario(
    scenario: Scenario,
    roads: Roads,
    gap: float,
    objective: Literal["user", "system"],
    start: PathLike | None,
    with_anarchy: bool,
    **options: Any,
) -> Solution:
    """Solve the scenario's `roads`, and store in the solution a command that does the same.

    `start` is the file of an earlier solution. `with_anarchy` adds the price of anarchy to the
    summary if the solve converges. `options` go to `solve`, except those that are None.
    """
    given = {name: value for name, value in options.items() if value is not None}
    earlier = None if start is None else Solution.load(start)
    solution = solve(roads, gap, objective=objective, start=earlier, **given)
    if with_anarchy and solution.status == "converged":
        solution.meta["summary"] = {
            "price_of_anarchy": price_of_anarchy(roads, gap, threads=given.get("threads"))
        }
    flags = {"gap": gap, "objective": objective, "start": start} | given | {"threads": None}
    words = [f"--{name.replace('_', '-')}={v}" for name, v in flags.items() if v is not None]
    words += ["--price-of-anarchy"] * with_anarchy
    command = shlex.join(["equilearn", "solve", "scenario.toml", *words])
    solution.meta["scenario"] = scenario.describe() | {"command": command}
    return solution
