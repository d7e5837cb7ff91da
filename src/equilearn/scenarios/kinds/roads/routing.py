"""Scenarios of the kind "roads": groups of drivers who learn their routes on a road network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from equilearn._util.errors import at_key
from equilearn.engine.registry import register
from equilearn.roads.assignment.solve import solve_fully
from equilearn.roads.learning.events import Event
from equilearn.roads.learning.game import NEW_ROUTE_SHARE, RoutingGame
from equilearn.roads.model.demand import Group, check_groups
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.schemes.changes import Change
from equilearn.roads.schemes.remaining import link_types, without_types
from equilearn.roads.studies.changing import apply_changes, schedule_changes
from equilearn.roads.studies.lasting import lasting_roads
from equilearn.roads.studies.resilience import TOLERANCE
from equilearn.scenarios.arguments import FromToml, Id
from equilearn.scenarios.kinds.plan import Plan, Setup
from equilearn.scenarios.kinds.roads.changes import ChangeKeys
from equilearn.scenarios.kinds.roads.events import EventKeys
from equilearn.scenarios.kinds.roads.network import RoadKeys
from equilearn.scenarios.kinds.roads.signals import SignalKeys, with_signals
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
    signals: list[SignalKeys] = Field([])
    changes: list[ChangeKeys] = Field([])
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

    def base_roads(self) -> Roads:
        """Read the roads with their signals, before any changes or events."""
        return with_signals(self.game.roads(), self.signals)

    def changed_roads(self, base: Roads, drop_unreachable: bool = False) -> Roads:
        """The roads under the changes that last, or that hold in the last round."""
        if not (changes := self._changes(base)):
            return base
        drop = drop_unreachable or base.drop_unreachable
        return apply_changes(
            base, changes, groups=self.groups(), last_round=self.rounds, drop_unreachable=drop
        )

    def settled(self, roads: Roads, other: Roads, groups: Sequence[Group] = ()) -> Roads:
        """The roads under the lasting events, for these groups or else the scenario's own.

        `other` are the same roads without or with the changes. Groups and events may name links
        that only those have.
        """
        return lasting_roads(roads, *self._on(roads, other, groups or self.groups()), self.rounds)

    def _changes(self, base: Roads) -> list[Change]:
        return [keys.build_change(base.network) for keys in self.changes if keys.applies]

    def _on(
        self, roads: Roads, other: Roads, groups: Sequence[Group]
    ) -> tuple[list[Group], list[Event]]:
        """The groups and the events, without the links and types that only `other` roads have."""
        events = [keys.build_event(roads.network) for keys in self.events]
        if roads is not other and any(group.avoid for group in groups):
            gone = link_types(other.network) - link_types(roads.network)
            groups = [replace(group, avoid=without_types(group.avoid, gone)) for group in groups]
        if roads is other or not (events or any(group.barred for group in groups)):
            return list(groups), events
        absent = _link_names(other.network) - _link_names(roads.network)

        def present(holder: Any, field: str) -> Any:
            if not (absent and isinstance(ids := getattr(holder, field, None), list | tuple)):
                return holder
            return replace(holder, **{field: [name for name in ids if str(name) not in absent]})

        return [present(g, "barred") for g in groups], [present(e, "links") for e in events]

    def build(self) -> Setup:
        keys, players, groups = self.game, self.players or [GroupKeys()], self.groups()
        rules = {group.name: p.build_rule() for group, p in zip(groups, players, strict=True)}
        base = roads = self.base_roads()
        timed: list[Event] = []
        if changes := self._changes(base):
            drop = base.drop_unreachable
            roads, timed = schedule_changes(base, changes, groups=groups, drop_unreachable=drop)
        groups, events = self._on(roads, base, groups)
        solutions = {
            name: _solution(name, roads, groups)
            for name in dict.fromkeys([keys.start, keys.reference])
        }
        game = RoutingGame(
            roads,
            noise=keys.noise,
            relative_noise=keys.relative_noise,
            groups=groups,
            events=[*events, *timed],
            routes=keys.routes,
            new_route_share=keys.new_route_share,
            start=solutions[keys.start],
            reference=solutions[keys.reference],
        )
        return Setup(game, rules)


def _link_names(network: Network) -> set[str]:
    """All that names a link or one direction of it."""
    ids = list(map(str, network.links))
    return {*ids, *map("{}:{}".format, ids, network.index.directions)}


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
