"""The measures of a routing game, from the true costs at the recorded rounds."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.learning.choice_set import ChoiceSet
from equilearn.roads.learning.events import Conditions
from equilearn.roads.learning.signals.delays import UnderGreens
from equilearn.roads.results.audit import PLAY_ROUNDING
from equilearn.roads.results.link_types import LinkTypes
from equilearn.roads.results.signals import signal_gap
from equilearn.roads.results.totals import beckmann_objective, relative_gap, total_cost, travel_time

#: A group counts as wholly stranded if no more than this share of its trips has a route.
_ROUNDING = 1e-12

#: Each is a method of `Judge`. The dimensions are those besides round and replicate.
MEASURES = {
    "relative_gap": (),
    "objective": (),
    "total_travel_time": (),
    "average_gap": (),
    "average_objective": (),
    "regret": ("group",),
    "group_cost": ("group",),
    "believed_cost": ("group",),
    "flow": ("link",),
    "time": ("link",),
    "group_flow": ("group", "link"),
    "distance": (),
    "stranded": (),
    "signal_gap": (),
    "green": ("phase",),
}


class Context(NamedTuple):
    """What held throughout the rounds that are judged."""

    now: Conditions
    fixed_cost: Floats  # (class, link) with any tolls that an event's `moves` added
    choice_set: ChoiceSet
    stranded: Floats  # (class,) the demand without an open route, in car equivalents
    reference_flow: Floats  # (link,)
    greens_move: bool  # whether any signal adapts, or has been forced


class Judge:
    """Computes each measure for several recorded rounds at once.

    `seen` has the state's arrays at those rounds, and `counts` how many rounds had gone into its
    running sums. The sums, and so the averages and the regret, restart when the demand or the
    closed links change. Every array here ends with the axes (round, replicate), and most begin
    with (class, link).
    """

    def __init__(self, context: Context, counts: np.ndarray, seen: Mapping[str, Floats]) -> None:
        self.context, self.now, self.counts = context, context.now, counts[:, None]
        self.user_classes = context.now.user_classes
        self.seen = {name: np.moveaxis(values, 0, -2) for name, values in seen.items()}
        self.class_flow, self.cost = self.seen["flow"], self.seen["cost"]
        self.fixed_cost = context.fixed_cost[..., None, None]
        self.per_vehicle = 1 / self.user_classes.car_equivalents[:, None, None]
        # Each class's flow x turn penalty, in the round and summed as `sums` is.
        no_penalties = np.zeros((2, len(self.cost), 1, 1))
        self.turn_time, self.turn_time_sum = self.seen.get("turn_time", no_penalties)

    def relative_gap(self) -> Floats:
        return self._gap(self.class_flow, self.cost, self.turn_time)

    def objective(self) -> Floats:
        return self._objective(self.class_flow, self.turn_time, self._priced("green", 1))

    def total_travel_time(self) -> Floats:
        return (self._travel_time * self.per_vehicle).sum(axis=0)

    def average_gap(self) -> Floats:
        """The relative gap of the flows and greens averaged over the rounds so far."""
        time = self._priced("green_sum", self.counts).evaluate(self._mean_flow.sum(axis=0))[0]
        return self._gap(self._mean_flow, time + self.fixed_cost, self.turn_time_sum / self.counts)

    def average_objective(self) -> Floats:
        """The Beckmann objective of the flows averaged over the rounds so far."""
        delay = self._priced("green_sum", self.counts)
        return self._objective(self._mean_flow, self.turn_time_sum / self.counts, delay)

    def green(self) -> Floats:
        return self.seen["green"]

    def signal_gap(self) -> Floats:
        """The gap of the signals that adapt and that no event holds, by the true flows."""
        network = self.now.changed_network
        free = network.signal_table.adapts & ~self.now.held
        return signal_gap(network, self.flow(), self.green(), free)

    def regret(self) -> Floats:
        """The mean cost of a trip so far, less that on each pair's best route in hindsight."""
        _, cost, paid = self.seen["sums"]
        # A search counts each penalty once, so it must run on the mean costs and not their sums.
        rounds = self.counts if "turn_time" in self.seen else 1
        least = self._least(cost / rounds) * rounds
        return self._per_trip(paid.sum(axis=1) + self.turn_time_sum - least) / self.counts

    def group_cost(self) -> Floats:
        return self._per_trip(self._paid(self.cost - self.now.bias[..., None, None]))

    def group_time(self) -> Floats:
        return self._per_trip(self._travel_time)

    def believed_cost(self) -> Floats:
        """The mean cost of a group's trip by the reports that it got, before noise."""
        return self._per_trip(self._paid(self.seen["believed"]))

    def flow(self) -> Floats:
        return self.class_flow.sum(axis=0)

    def time(self) -> Floats:
        return self.seen["time"]

    def group_flow(self) -> Floats:
        return self.user_classes.by_group(self.class_flow)

    def peak_type_share(self, types: LinkTypes) -> Floats:
        """By (group, type, replicate), each link type's largest share in these rounds."""
        flow, time = self.group_flow().transpose(2, 3, 0, 1), self.time().transpose(1, 2, 0)
        return np.moveaxis(np.fmax.reduce(types.share(flow, time)), 0, -1)

    def distance(self) -> Floats:
        """The sum over links of |flow - the reference's|, as a share of the reference's sum."""
        reference = self.context.reference_flow
        return np.abs(self.flow() - reference[:, None, None]).sum(axis=0) / reference.sum()

    def stranded(self) -> Floats:
        """The trips that have no open route."""
        return np.full(self.class_flow.shape[-2:], self._stranded_trips.sum())

    @cached_property
    def _travel_time(self) -> Floats:
        return travel_time(self.class_flow, self.seen["time"], by_class=True) + self.turn_time

    @cached_property
    def _mean_flow(self) -> Floats:
        return self.seen["sums"][0] / self.counts

    @property
    def _stranded_trips(self) -> Floats:
        return self.context.stranded / self.user_classes.car_equivalents

    def _least(self, cost: Floats) -> Floats:
        """Sum demand x shortest-path cost for each user class."""
        least = self.context.choice_set.least_cost(cost.reshape(*cost.shape[:2], -1))
        return least.reshape(len(cost), *cost.shape[2:])

    def _paid(self, cost: Floats) -> Floats:
        return total_cost(self.class_flow, cost, by_class=True) + self.turn_time

    def _priced(self, green: str, rounds: Any) -> Any:
        """Return `Conditions.priced` under the greens that are this array over so many rounds."""
        now, table = self.now, self.now.network.signal_table
        if not self.context.greens_move:
            return now.priced
        factor = table.capacity_factor(self.seen[green] / rounds, len(now.capacity_factor))
        return UnderGreens(now.changed_network, factor, now.marginal_pricing)

    def _objective(self, flow: Floats, turn_time: Floats, delay: Any) -> Floats:
        return beckmann_objective(delay, flow, self.fixed_cost) + turn_time.sum(axis=0)

    def _gap(self, flow: Floats, cost: Floats, turn_time: Floats) -> Floats:
        paid = total_cost(flow, cost) + turn_time.sum(axis=0)
        return relative_gap(paid, paid - self._least(cost).sum(axis=0), PLAY_ROUNDING)

    def _per_trip(self, total: Floats) -> Floats:
        """Turn a total for each user class into a mean over each group's trips, or NaN."""
        by_group = self.user_classes.by_group
        trips = np.bincount(self.user_classes.pairs.traffic, self.now.class_trips, len(total))
        made = by_group(trips - self._stranded_trips)
        made = np.where(made > _ROUNDING * by_group(trips), made, np.nan)
        return by_group(total * self.per_vehicle) / made[:, None, None]
