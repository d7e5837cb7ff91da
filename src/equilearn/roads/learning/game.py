"""The routing game: each origin-destination pair is a player that splits its trips over routes.

`RoutingGame` describes a run and decides which routes there are. The rounds are in state.py.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.arrays import Stacked
from equilearn._util.errors import InputError, check_number
from equilearn._util.types import Floats
from equilearn.engine.game import NEVER, BlockSpec, Game, Table
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.engine.space import simplices
from equilearn.roads.learning.active_routes import (
    ActiveRoutes,
    Incidence,
    incidence,
    load_routes,
    price_routes,
)
from equilearn.roads.learning.affected_links import affected_link_coords
from equilearn.roads.learning.choice_set import ChoiceSet, GrowingChoiceSet
from equilearn.roads.learning.events import Conditions, Event
from equilearn.roads.learning.groups import UserClasses
from equilearn.roads.learning.judge import MEASURES
from equilearn.roads.learning.listed_routes import FEW_ROUTES, MOST_ROUTES, ListedRoutes, all_routes
from equilearn.roads.learning.signals.teams import form_signal_teams, is_random, starting_greens
from equilearn.roads.learning.state import RoutingState, Setup
from equilearn.roads.model.coords import check_same_links, link_coords
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.model.demand import Group
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.side_streets import describe_avoided, street_coords
from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.results.tables import by_link
from equilearn.roads.results.totals import beckmann_objective
from equilearn.roads.routes.pool import RoutePool, expected_tree_nodes
from equilearn.roads.routes.storing import restore_routes

#: So small that discovering a route moves almost no traffic. Moving it is left to the rule.
NEW_ROUTE_SHARE = 1e-9
#: A block has at most _MOST_REPLICATES replicates, and replicates x (classes x links + routes) is
#: kept within _VALUES_PER_BLOCK if possible, so that its arrays stay in the processor's cache.
_MOST_REPLICATES, _VALUES_PER_BLOCK = 128, 100_000
#: Roughly the bytes that a replicate takes for each link of a class, route, tree node and pair.
_LINK_BYTES, _ROUTE_BYTES, _TREE_NODE_BYTES, _PAIR_BYTES = 200.0, 150.0, 30.0, 600.0


@checked
class RoutingGame(Game):
    """Day-to-day route choice on a road network, as a nonatomic congestion game.

    A round is a day. Each origin-destination pair of each group is a player, in the order of
    `roads.pairs`. It splits its trips over its routes, and is then told what each route cost. The
    game's equilibrium is the user equilibrium (Wardrop, 1952), and its potential is the Beckmann
    objective.

    The network's signals play too, each by the `rule` of its `Signal`. The rules that `play` takes
    are the drivers'. A run then also records `green` and `signal_gap`.

    Args:
        roads: The network and its demand.
        noise: The standard deviation of Gaussian noise on each link's reported cost, in the unit of
            time. Each group has its own draw for each `Traffic`.
        relative_noise: The same as a share of that cost.
        groups: How the demand splits into groups of drivers. `play` takes a rule for each by name.
        events: What happens to the roads, and when.
        routes: The choice sets. "all" lists every route, and starts with even shares. With
            "discover", a pair starts on its free-flow route and discovers cheaper ones as it goes.
            "auto" starts as "all" if there are at most 200 routes overall and `start` is not a
            result, and else as "discover". With events, "auto" always goes on by discovery.
        new_route_share: The share of its pair's trips that a route gets when it is discovered,
            whatever it costs.
        start: A result to start from or, with listed routes, one flat array of their shares.
        reference: A solution, from which the run records its `distance`.
        daily: Whether to keep each group's totals for every round. By default, if there are events.
    """

    offers = frozenset(["loss"])

    def __init__(
        self,
        roads: Roads,
        *,
        noise: float = 0.0,
        relative_noise: float = 0.0,
        groups: Sequence[Group] | None = None,
        events: Sequence[Event] = (),
        routes: Literal["auto", "all", "discover"] = "auto",
        new_route_share: float = NEW_ROUTE_SHARE,
        start: OnRoads | Stacked | None = None,
        reference: OnRoads | None = None,
        daily: bool | None = None,
    ) -> None:
        roads.check_trips()
        check_number("noise", noise, least=0)
        check_number("relative_noise", relative_noise, least=0)
        check_number("new_route_share", new_route_share, least=0, most=0.5)
        self.roads, self.events, self.start = roads, tuple(events), start
        self.routes, self.new_route_share = routes, new_route_share
        self.daily = bool(events) if daily is None else daily
        self.user_classes = user_classes = UserClasses(roads, groups or [Group()])
        user_classes.check_routes(roads.network)
        #: By (class, 2), the absolute and the relative noise.
        self.noise = np.c_[
            user_classes.of_groups("noise", noise),
            user_classes.of_groups("relative_noise", relative_noise),
        ]
        boundaries = {t for event in self.events for t in (event.first, event.last + 1)}
        #: The rounds in which conditions differ from the round before.
        self.changes = sorted(boundaries - {1, NEVER})
        held = [np.zeros(len(roads.network.signals), bool)]
        for t in boundaries:  # so that a faulty event is refused before any play
            now = Conditions(roads.network, user_classes, self.events, t)
            held.append(now.held)
            if routes == "all" and (now.barred != user_classes.barred).any():
                raise InputError('A closure changes the routes, and so needs routes="discover".')
        self._first_green = starting_greens(roads.network, start)
        self._signal_teams = form_signal_teams(roads.network, self._first_green, held)
        self.reference_flow = np.zeros(0)
        if reference is not None:
            check_same_links(roads.network, reference.data)
            self.reference_flow = by_link(reference, "flow")
        self.graph = SearchGraph(roads.network, user_classes.pairs, user_classes.car_equivalents)
        # A user class starts from the stored class of its own name, or else from its `Traffic`'s.
        stored = start.data["class"].values if isinstance(start, Result) else ()
        self.start_classes = [
            name if name in stored else roads.classes[c].name
            for name, c in zip(user_classes.names, user_classes.traffic, strict=True)
        ]
        self.listed = self.list_routes()
        # Events can close routes, or make unused ones cheap again. Both need discovery.
        self.fixed_options = self.listed is not None and (routes == "all" or not events)
        if self.listed is not None:
            shares: Any = start
            if isinstance(start, Result):
                shares = self.listed.shares_in(start, self.start_classes)
            space = simplices(np.diff(self.listed.active.first), shares)
            self._first_shares = space.start
        elif not isinstance(start, Result | None):
            raise InputError('A start given as shares needs routes="all".')
        if self.fixed_options:
            fitting = _VALUES_PER_BLOCK // (user_classes.barred.size + space.rows)
            self.widest = max(1, min(_MOST_REPLICATES, fitting))
        else:
            self.widest, space = 1, simplices(np.ones(len(user_classes.pairs.trips), int))
        each = len(roads.pairs.trips)
        named = {g.name: range(i * each, (i + 1) * each) for i, g in enumerate(user_classes.groups)}
        self.space = replace(
            space, groups=named, warm=isinstance(start, Result) or self.listed is None
        )

    def undisturbed(self) -> Self:
        """Return this game without its events. With one seed, the two agree until the first event.

        The copy still discovers routes if this game does. A new game without events might not.
        """
        undisturbed = copy.copy(self)
        undisturbed.events, undisturbed.changes = (), []
        return undisturbed

    def table(self, spec: BlockSpec) -> Table:
        """Create the state in which one block of replicates plays.

        Args:
            spec: The block's size, rounds and random generator.
        """
        setup = Setup(
            roads=self.roads,
            user_classes=self.user_classes,
            events=self.events,
            changes=self.changes,
            noise=self.noise,
            daily=self.daily,
            discovers=not self.fixed_options,
            has_start=self.start is not None,
            reference_flow=self.reference_flow,
            signal_teams=self._signal_teams,
            first_green=self._first_green,
        )
        return RoutingState(setup, self.choice_set(spec), spec)

    def list_routes(self) -> ListedRoutes | None:
        """List the routes that play starts with, or return None if it starts by discovery."""
        barred = self.user_classes.barred
        if self.routes == "all":
            if listed := all_routes(self.graph, barred, MOST_ROUTES):
                return listed
            raise InputError(f'There are over {MOST_ROUTES:,} routes. Use routes="discover".')
        # From a solution, the unused routes have no share, and only discovery can revive them.
        if self.routes == "auto" and not isinstance(self.start, Result):
            return all_routes(self.graph, barred, FEW_ROUTES)
        return None

    def choice_set(self, spec: BlockSpec) -> ChoiceSet:
        """Create the routes that one block of replicates knows.

        Args:
            spec: The block, whose threads run the searches.
        """
        listed = self.listed
        if listed is not None and self.fixed_options:
            return ChoiceSet(listed.pool, listed.active, self._first_shares)
        pool = RoutePool(self.graph, spec.workers)
        if listed is not None:
            pool.copy_routes(listed.pool)
            pool.routes.flow[listed.active.route] = self._first_shares
            pool.routes.row[:] = -1
        elif isinstance(self.start, Result):
            restore_routes(pool, self.start.data, self.start_classes)
        return GrowingChoiceSet(pool, self.new_route_share)

    def measures(self) -> Mapping[str, tuple[str, ...]]:
        absent = {
            "distance": not len(self.reference_flow),
            **dict.fromkeys(["green", "signal_gap"], not self.roads.network.signals),
            "group_flow": len(self.user_classes.groups) == 1,
            "believed_cost": not (self.events or self.user_classes.of_groups("lag").any()),
        }
        return {name: dims for name, dims in MEASURES.items() if not absent.get(name)}

    def coords(self) -> Mapping[str, Any]:
        roads, classes = self.roads, self.user_classes
        names, trips = [g.name for g in classes.groups], classes.by_group(classes.pairs.trips)
        return {
            "group": names,
            "group_trips": ("group", trips),
            "class": classes.names,
            **link_coords(roads, len(names)),
            **street_coords(roads.network, roads.side_street_mask, classes.avoid, classes.bias),
            **affected_link_coords(roads.network, classes, self.events, self.changes),
        }

    def describe(self) -> dict[str, Any]:
        events = [event.describe() for event in self.events]
        discovery = {"routes": "discover", "new_route_share": float(self.new_route_share)}
        routes = {"routes": "all"} if self.fixed_options else discovery
        lag = int(self.user_classes.of_groups("lag").max())
        news: dict[str, Any] = {"longest_lag": lag, "noisy": bool(self.noise.any())}
        if teams := self._signal_teams:
            news["signal_rules"] = list(dict.fromkeys(repr(team.rule) for team in teams))
            news["noisy"] |= any(is_random(team, self.roads.network) for team in teams)
        classes = self.user_classes
        groups = [classes.groups[group].name for group in classes.group]
        avoided = describe_avoided(classes.names, groups, classes.avoid)
        return self.roads.describe() | avoided | routes | news | {"events": events}

    def footprint(self) -> float:
        links = _LINK_BYTES * self.user_classes.barred.size
        if self.fixed_options:
            return links + _ROUTE_BYTES * self.space.rows
        tree_nodes = expected_tree_nodes(self.graph).sum()
        return links + _TREE_NODE_BYTES * tree_nodes + _PAIR_BYTES * self.space.players

    def flows(self, shares: ArrayLike) -> Floats:
        """Load the listed routes at these shares.

        Args:
            shares: Each route's share of its pair's trips, in one flat array, pair by pair.

        Returns:
            The flow in car equivalents by (class, link), with a class for each group's part of
            each `Traffic`.
        """
        column = np.array(shares, float).reshape(-1, 1)
        if not self.fixed_options or len(column) != self.space.rows:
            raise InputError('This needs routes="all", and shares with one for each route.')
        flow = np.empty((*self.user_classes.barred.shape, 1))
        load_routes(self._incidence(column, flow), 0)
        return flow[..., 0]

    def loss(self, shares: ArrayLike) -> Floats:
        """Compute each listed route's cost as its group perceives it, without events or noise.

        Args:
            shares: Each route's share of its pair's trips, in one flat array, pair by pair.
        """
        time = self._fixed_delay().evaluate(self.flows(shares).sum(axis=0))[0]
        loss, cost = np.empty((self.space.rows, 1)), time + self.user_classes.fixed_cost
        price_routes(self._incidence(loss, cost[..., None].copy()), 0)
        return loss[:, 0] + self._active.penalty

    def potential(self, shares: ArrayLike) -> float:
        """Compute the game's potential, which is the Beckmann objective, without events.

        Args:
            shares: Each route's share of its pair's trips, in one flat array, pair by pair.
        """
        delay = self._fixed_delay()
        on_links = beckmann_objective(delay, self.flows(shares), self.user_classes.fixed_cost)
        flow = self._active.options.demand * np.ravel(shares)
        return float(on_links + (flow * self._active.penalty).sum())

    def _fixed_delay(self) -> Delay:
        if self._signal_teams:
            raise InputError(
                'With signals that learn, the shares alone give no costs. Use rule="fixed", or the '
                "measures that a run records."
            )
        return self.roads.network.preloaded_delay

    @property
    def _active(self) -> ActiveRoutes:
        assert self.listed is not None
        return self.listed.active

    def _incidence(self, by_route: Floats, by_link: Floats) -> Incidence:
        return incidence(self._active.options, by_route, by_link)
