"""Scenarios of the kind "roads": groups of drivers who learn their routes on a road network."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from equilearn._util.errors import at_key
from equilearn.engine.registry import register
from equilearn.roads.assignment.solve import solve_fully
from equilearn.roads.learning.game import NEW_ROUTE_SHARE, RoutingGame
from equilearn.roads.model.demand import Group, check_groups
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.studies.lasting import lasting_roads
from equilearn.roads.studies.resilience import TOLERANCE
from equilearn.scenarios.arguments import FromToml, Id
from equilearn.scenarios.kinds.plan import Plan, Setup
from equilearn.scenarios.kinds.roads.events import EventKeys
from equilearn.scenarios.kinds.roads.network import RoadKeys
from equilearn.scenarios.paths import FilePath
from equilearn.scenarios.players import SimplexPlayer

#: The relative gap to which `start` and `reference` are solved.
_REFERENCE_GAP = 1e-10
_OBJECTIVES: dict[str, Literal["user", "system"]] = {"equilibrium": "user", "optimum": "system"}


class RoutingKeys(RoadKeys):
    """The `[game]` table: the roads, and the arguments of `RoutingGame`."""

    noise: float = 0.0
    relative_noise: float = 0.0
    routes: Annotated[Literal["auto", "all", "discover"], FromToml] = "auto"
    new_route_share: float = NEW_ROUTE_SHARE
    start: Literal["equilibrium", "optimum"] | FilePath | None = None
    reference: Literal["equilibrium", "optimum"] | FilePath | None = None


class GroupKeys(SimplexPlayer):
    """A `[[players]]` table: a rule, and the arguments of the `Group` that follows it."""

    name: str | None = None
    share: float | None = None
    noise: float | None = None
    relative_noise: float | None = None
    lag: int | None = None
    reconsider: float | None = None
    toll_factor: float | None = None
    barred: list[Id] | None = None
    avoid: dict[str, float] | None = None


@register("roads")
class RoutingPlan(Plan):
    on_roads: ClassVar[bool] = True
    is_assignment: ClassVar[bool] = True

    game: RoutingKeys
    players: list[GroupKeys] = Field([])
    events: list[EventKeys] = Field([])
    resilience: bool = True
    recovery_tolerance: float = Field(TOLERANCE, gt=0, le=1)

    @property
    def network(self) -> str | None:
        return self.game.network

    @property
    def recovery(self) -> float | None:
        return self.recovery_tolerance if self.resilience else None

    def groups(self) -> list[Group]:
        return _groups(self.players or [GroupKeys()])

    def build(self) -> Setup:
        keys, players, groups = self.game, self.players or [GroupKeys()], self.groups()
        rules = {group.name: p.build_rule() for group, p in zip(groups, players, strict=True)}
        roads = keys.roads()
        solutions = {
            name: _solution(name, roads, groups)
            for name in dict.fromkeys([keys.start, keys.reference])
        }
        game = RoutingGame(
            roads,
            noise=keys.noise,
            relative_noise=keys.relative_noise,
            groups=groups,
            events=[event.build_event() for event in self.events],
            routes=keys.routes,
            new_route_share=keys.new_route_share,
            start=solutions[keys.start],
            reference=solutions[keys.reference],
        )
        return Setup(game, rules)


def _groups(players: list[GroupKeys]) -> list[Group]:
    """A group for each table. Those without a share split the rest evenly."""
    shares = [player.share for player in players if player.share is not None]
    rest = max(1 - sum(shares), 0) / max(len(players) - len(shares), 1)
    of_rule, groups = set(SimplexPlayer.model_fields), []
    for place, player in enumerate(players):
        defaults: dict[str, Any] = {
            "name": "all" if len(players) == 1 else f"group {place}",
            "share": rest,
        }
        with at_key(f"players.{place}"):
            groups.append(Group(**defaults | player.model_dump(exclude=of_rule, exclude_none=True)))
    with at_key("players"):
        check_groups(groups)
    return groups


def _solution(source: str | None, roads: Roads, groups: list[Group]) -> Solution | None:
    """What `start` or `reference` names: a solution that is found now, or a stored one."""
    if source not in _OBJECTIVES:
        return None if source is None else Solution.load(source)
    objective = _OBJECTIVES[source]
    solution = solve_fully(lasting_roads(roads, groups), _REFERENCE_GAP, objective=objective)
    roads.notes.append(f"The {source} was solved to a gap of {solution.relative_gap:.1e}.")
    return solution
