"""The routing game's state for one block of replicates, and the kernels of its rounds.

A round turns the rules' shares into losses in these stages:

1. Drivers who do not reconsider keep their routes.
2. The routes are loaded onto the links, and the delay function gives the times.
3. Events may set tolls, and the true costs follow.
4. Each user class gets its report of the costs, which may be false, late or noisy.
5. The reported costs are summed along the routes, and with any turn penalties are the losses.

Signals choose their greens before stage 2, and learn from its times; see `signals/state.py`.

The kernels are bound anew whenever an event starts or ends, or the choice set changes.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from equilearn._numba.pointers import Bound
from equilearn._util.machine import check_memory
from equilearn._util.types import Floats
from equilearn.engine import loop
from equilearn.engine.game import NEVER, BlockSpec, Revision, Table, Variables
from equilearn.roads.learning import link_stages as stages
from equilearn.roads.learning.active_routes import incidence, load_routes, price_routes
from equilearn.roads.learning.choice_set import ChoiceSet
from equilearn.roads.learning.events import Conditions, Event, LinkState
from equilearn.roads.learning.groups import UserClasses
from equilearn.roads.learning.judge import Context, Judge
from equilearn.roads.learning.signals.state import SignalState
from equilearn.roads.learning.signals.teams import SignalTeam
from equilearn.roads.learning.turn_stages import add_penalties, count_turn_time
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.audit import PLAY_ROUNDING, audit, audited_routes
from equilearn.roads.results.link_types import LinkTypes
from equilearn.roads.schemes.delays import with_capacity_factor


@dataclass(frozen=True, eq=False)
class Setup:
    """What a state needs to know of its `RoutingGame`."""

    roads: Roads
    user_classes: UserClasses
    events: Sequence[Event]
    changes: Sequence[int]  # the rounds in which the conditions differ from the round before
    noise: Floats  # (class, 2) absolute and relative
    daily: bool  # whether to keep the totals of every round
    discovers: bool  # whether the choice set grows
    has_start: bool  # whether the user gave a `start`
    reference_flow: Floats
    signal_teams: Sequence[SignalTeam]
    first_green: Floats  # (phase,)


class RoutingState(Table):
    """The state of a routing game for one block of replicates.

    Arrays over the links are by (class, link, replicate), and flows are in car equivalents.

    Attributes:
        driven: The shares on the road, which inertia can hold back from those in `action`.
        total: The flow of all classes, by (link, replicate).
        charge: The cost besides time, with the bias of those who avoid a link.
        true_cost: The cost without that bias.
        believed: The costs as reported, before noise.
        reported: The same with noise, which the rules see.
        mean_reported: Their moving average, by which a class with noise searches for routes.
        sums: The sums of flow, cost and flow x cost since the round `since`.
        turn_time: By (2, class, replicate), flow x turn penalty in this round and since `since`.
    """

    driven: Floats

    def __init__(self, setup: Setup, choice_set: ChoiceSet, spec: BlockSpec) -> None:
        self.setup, self.choice_set, self.spec = setup, choice_set, spec
        self.user_classes = setup.user_classes
        classes, links, width = shape = (*self.user_classes.barred.shape, spec.width)
        self.flow, self.cost, self.charge, self.believed, self.reported = np.zeros((5, *shape))
        self.mean_reported, self.sums = np.zeros(shape), np.zeros((3, *shape))
        self.total = self.flow[0] if classes == 1 else np.zeros((links, width))
        self.turn_time = np.zeros((2, classes, width))
        self._has_penalties = bool(choice_set.pool.graph.arcs.virtual_cost.any())
        self.true_cost = np.zeros(shape) if self.user_classes.bias.any() else self.cost
        self.since, self.stranded = 1, np.zeros(classes)
        lags = self.user_classes.of_groups("lag")
        days = spec.rounds if setup.daily else 0
        needed = 8.0 * ((lags + 1).sum() * self.total.size + 3 * days * classes * width)
        check_memory(needed, "The daily record", "Play fewer rounds, or shorten the lags.")
        self.report_histories = [np.zeros((lag + 1, self.total.size)) for lag in lags]
        self.daily_totals = np.zeros((days, 3, classes, width))
        network, self.types = setup.roads.network, None
        if setup.events and network.link_type is not None:
            self.types = LinkTypes(network.link_type, network.length)
            by_type = len(self.user_classes.groups), len(self.types.names), width
            self.peak_type_share = np.full(by_type, np.nan)
        self.signals = SignalState(network, setup.signal_teams, setup.first_green, spec)
        self._set_conditions(1)
        self._start_at_free_flow()
        self._bind_moves()

    def next_revision(self, t: int) -> int:
        changes = (change for change in self.setup.changes if change >= t)
        return min(next(changes, NEVER), self.choice_set.next_search(t))

    def revise(self, t: int, estimate: Floats) -> Revision | None:
        if t in self.setup.changes:
            before = self.now
            self._set_conditions(t)
            same_trips = np.array_equal(before.class_trips, self.now.class_trips)
            if not (same_trips and np.array_equal(before.barred, self.now.barred)):
                # The best route in hindsight means nothing across such a change.
                self.sums[:], self.turn_time[1], self.since = 0.0, 0.0, t
                self.signals.green_sum[:] = 0.0
        noisy = self.setup.noise.any(axis=1, keepdims=True)
        known = np.where(noisy, np.maximum(self.mean_reported[..., 0], 0), self.believed[..., 0])
        revision, driven = self.choice_set.revise(t, known, self.now, estimate, self.driven)
        if revision is not None:
            self._allocate_routes(driven)
        self._bind_moves()
        return revision

    def judge(
        self, rounds: np.ndarray, seen: Mapping[str, Floats], wanted: Collection[str]
    ) -> dict[str, Floats]:
        judge = self._judge(rounds - self.since + 1, seen)
        if self.types and rounds[0] >= min(event.first for event in self.setup.events):
            self.peak_type_share = np.fmax(self.peak_type_share, judge.peak_type_share(self.types))
        return {name: np.moveaxis(getattr(judge, name)(), -2, 0) for name in wanted}

    def outcome(self, rounds: int) -> Variables:
        links, classes = ("link", "replicate"), ("class", "link", "replicate")
        per_vehicle = 1 / self.user_classes.car_equivalents[:, None, None]
        vehicles, routes = self.flow * per_vehicle, self.choice_set.store(self.driven)
        self._audit(routes, vehicles[..., 0])
        variables = {
            "final_flow": (links, self.total),
            "final_time": (links, self.time),
            "final_cost": (links, self.true_cost[0]),
            "average_flow": (links, self.sums[0].sum(axis=0) / (rounds - self.since + 1)),
            "final_class_flow": (classes, vehicles),
            "final_class_cost": (classes, self.true_cost),
            "final_believed_cost": (classes, self.believed),
            "final_closed": (("class", "link"), self.now.barred.astype(np.int8)),
            **routes,
            **self.signals.outcome(),
        }
        last = self._judge(np.ones(1), {name: now[None] for name, now in self.watched.items()})
        for name in "group_time", "group_cost", "believed_cost", "group_flow":
            values = getattr(last, name)()[..., 0, :]
            dims = ("group", "link")[: values.ndim - 1]
            variables[f"final_group_{name.removeprefix('group_')}"] = ((*dims, "replicate"), values)
        if (cut := self.now.changed_network) is not self.setup.roads.network:
            variables["final_capacity"] = (("link",), cut.capacity)
        for name in "toll", "bias":
            if ((values := getattr(self.now, name)) != getattr(self.user_classes, name)).any():
                variables[f"final_{name}"] = (("class", "link"), values)
        if self.setup.roads.network.has_turns:
            in_turns = (self.turn_time[0] * per_vehicle[:, 0]).sum(axis=0)
            variables["final_turn_time"] = (("replicate",), in_turns)
        if self.types:
            variables["peak_type_share"] = (("group", "type", "replicate"), self.peak_type_share)
        if self.setup.daily:
            entries = self.daily_totals[:rounds].transpose(1, 2, 0, 3) * per_vehicle
            for name, values in zip(("travel_time", "cost", "stranded"), entries, strict=True):
                by_group = self.user_classes.by_group(values).transpose(1, 0, 2)
                variables[f"daily_{name}"] = (("day", "group", "replicate"), by_group)
            variables["day"] = (("day",), np.arange(1, rounds + 1))
        return variables

    def _judge(self, counts: np.ndarray, seen: Mapping[str, Floats]) -> Judge:
        fixed_cost, reference = self.links.fixed_cost, self.setup.reference_flow
        context = Context(
            self.now, fixed_cost, self.choice_set, self.stranded, reference, self.signals.move
        )
        return Judge(context, counts, seen)

    def _audit(self, routes: Variables, vehicles: Floats) -> None:
        """Hand the last round to the independent check, which raises unless it is feasible."""
        network = self.setup.roads.network
        factor = self.signals.capacity_factor.min(axis=1)
        delay = with_capacity_factor(self.now.changed_network, factor).preloaded_delay
        delay.check_up_to(self.total.max(axis=1), network.links)
        pairs = self.user_classes.pairs._replace(trips=self.now.class_trips)
        answer = self.now.barred, audited_routes(routes), vehicles
        audit(network, pairs, *answer, self.spec.workers, PLAY_ROUNDING)

    def _start_at_free_flow(self) -> None:
        """Give each OD pair its first routes, by the reported costs of empty roads."""
        self.update_times(0)
        self.believed[:] = np.maximum(self.time + self.charge + self.now.false_cost[..., None], 0)
        self._allocate_routes(self.choice_set.begin(self.believed[..., 0], self.now))
        self.action[:] = self.driven
        if not self.setup.has_start and (fixed := self._reconsider() == 0).any():
            # Drivers who never reconsider would keep even shares, so give them the cheapest routes.
            self.driven[fixed] = self._all_or_nothing_shares()[fixed]

    def _set_conditions(self, t: int) -> None:
        """Apply the events of round `t`, and bind the stages that run on the links."""
        setup = self.setup
        self.now = Conditions(setup.roads.network, self.user_classes, setup.events, t)
        self.signals.set_conditions(self.now, t)
        self.update_times = self.now.delay.bind(self.total)
        self.time = self.update_times.state.time
        self.links = LinkState(
            roads=setup.roads,
            threads=self.spec.workers.threads,
            flow=self.total,
            time=self.time,
            slope=self.update_times.state.slope,
            fixed_cost=self.now.fixed_cost.copy(),
            charge=self.charge,
        )
        self._link_moves = moves = self._cost_moves(t)
        self.charge[:] = self.links.fixed_cost[..., None]
        for user_class in range(len(self.flow)):
            moves += self._report_moves(user_class, t)
        if setup.daily:
            arrays = self.flow, self.time, self.true_cost, self.stranded, self.daily_totals
            moves.append(Bound(stages.record_totals, stages.DailyTotals(*arrays)))
        names = ["flow", "time", "cost", "believed", "sums"] + ["turn_time"] * self._has_penalties
        self.watched = {name: getattr(self, name) for name in names}
        if setup.roads.network.signals:
            self.watched |= {"green": self.signals.green, "green_sum": self.signals.green_sum}

    def _cost_moves(self, t: int) -> list[Bound]:
        """Bind the kernels that lead from the classes' flows to the true costs."""
        arrays = self.flow, self.charge, self.cost, *self.sums
        flow, charge, cost, *sums = (array.reshape(len(array), -1) for array in arrays)
        moves = self.signals.choosing()
        if len(flow) > 1:
            moves.append(Bound(stages.add_up, stages.Sum(flow[0], flow[1:], self.total.ravel())))
        timing = self.signals.timing(self.update_times)
        moves += [*timing, *self.signals.learning(timing)]
        for event in self.setup.events:
            if event.first <= t <= event.last:
                moves += event.moves(self.links)
        costs = stages.Costs(flow, self.time.ravel(), charge, cost, *sums)
        moves.append(Bound(stages.update_costs, costs))
        if self.true_cost is not self.cost:
            unpaid = -self.now.bias.repeat(self.spec.width)[None]
            terms = stages.Sum(self.cost.ravel(), unpaid, self.true_cost.ravel())
            moves.append(Bound(stages.add_up, terms))
        return moves

    def _report_moves(self, user_class: int, t: int) -> list[Bound]:
        """Bind the kernels that lead from the true times to what one user class is told."""
        now, width, moves = self.now, self.spec.width, []
        arrays = self.charge, self.believed, self.reported, self.mean_reported
        charge, believed, reported, mean = (array[user_class].ravel() for array in arrays)
        sensors = self.update_times
        if now.phantom_flow[user_class].any():
            sensors = now.delay.bind(np.zeros_like(self.total))
            phantom = now.phantom_flow[user_class].repeat(width)[None]
            counted = stages.Sum(self.total.ravel(), phantom, sensors.state.flow.ravel())
            moves += [Bound(stages.add_up, counted), *self.signals.timing(sensors)]
        false_cost = now.false_cost[user_class].repeat(width)
        history = self.report_histories[user_class]
        report = stages.Report(sensors.state.time.ravel(), charge, false_cost, history, believed)
        moves.append(Bound(stages.report, report))
        absolute, relative = self.setup.noise[user_class].astype(float).tolist()
        if not (absolute or relative):
            return [*moves, Bound(loop.copy, loop.Transfer(believed, reported))]
        noise = stages.Noise(believed, reported, absolute, relative, self.spec.rng)
        moves.append(Bound(stages.add_noise, noise))
        if self.setup.discovers:
            moves.append(Bound(stages.average, stages.Average(reported, mean, t)))
        return moves

    def _reconsider(self) -> Floats:
        """Return for each option the share of its group's drivers that choose anew in a round."""
        options = self.choice_set.active.options
        by_tree = self.user_classes.of_groups("reconsider").astype(float)[options.user_class]
        return by_tree.repeat(np.diff(options.start))

    def _all_or_nothing_shares(self) -> Floats:
        """Put each OD pair on its cheapest route before round 1, or evenly on those that tie."""
        active, cost = self.choice_set.active, np.empty_like(self.action)
        price_routes(incidence(active.options, cost, self.believed), 0)
        cost += active.penalty[:, None]
        firsts, counts = active.first[:-1], np.diff(active.first)
        cheapest = cost == np.minimum.reduceat(cost, firsts).repeat(counts, axis=0)
        return cheapest / np.add.reduceat(cheapest, firsts, dtype=float).repeat(counts, axis=0)

    def _allocate_routes(self, driven: Floats) -> None:
        """Make new arrays for the choice set's options, with these shares on the road."""
        active = self.choice_set.active
        bounds = np.broadcast_to([0.0, 1.0], (len(driven), 2)).copy()
        self.allocate(active.first, active.pairs, bounds)
        has_inertia = (self.user_classes.of_groups("reconsider") < 1).any()
        self.driven = np.empty_like(self.action) if has_inertia else self.action
        self.driven[:] = driven

    def _bind_moves(self) -> None:
        """Put a whole round together, around the stages that run on the links."""
        options = self.choice_set.active.options
        self.stranded[:] = self.choice_set.stranded()
        self.moves = [
            Bound(load_routes, incidence(options, self.driven, self.flow)),
            *self._link_moves,
            Bound(price_routes, incidence(options, self.feedback["loss"], self.reported)),
        ]
        if self._has_penalties:
            active = self.choice_set.active
            self.moves += [
                add_penalties(active, self.feedback["loss"]),
                count_turn_time(active, self.driven, self.turn_time, self.daily_totals),
            ]
        if self.driven is not self.action:
            inertia = stages.Inertia(self.action, self.driven, self._reconsider())
            self.moves.insert(0, Bound(stages.apply_inertia, inertia))
