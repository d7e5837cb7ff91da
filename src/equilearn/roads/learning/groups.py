"""Groups of drivers that split the demand, such as users of a routing app and all others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, at_key, check_count, check_number
from equilearn.roads.model.ids import Ids
from equilearn.roads.model.reachability import connected
from equilearn.roads.model.roads import Pairs, Roads, check_costs

#: Each round of lag keeps a copy of all link costs, so it needs some limit.
MOST_LAG = 10_000
#: The shares may miss a sum of 1 by this much, as thirds written in decimals do.
_ROUNDING = 1e-9


@checked
@dataclass(frozen=True)
class Group:
    """A share of every pair's trips, whose drivers have the same information and the same rule.

    Args:
        name: Its name in results, in events, and among the rules given to `play`.
        share: Its share of the trips. The shares of all groups must sum to 1.
        noise: The standard deviation of the error in each link cost that the group is told, in the
            unit of time. By default it is the `noise` of the `RoutingGame`.
        relative_noise: The same as a share of the cost. By default it is the game's.
        lag: How many rounds old the costs are that it is told.
        reconsider: The share of its drivers that take up the rule's shares each round. The rest
            keep their routes while these are open, so with 0 they never change by choice.
        toll_factor: If given, it replaces each class's `toll_factor` for this group.
        barred: The ids of the links that it may not use.
    """

    name: str = "all"
    share: float = 1.0
    noise: float | None = None
    relative_noise: float | None = None
    lag: int = 0
    reconsider: float = 1.0
    toll_factor: float | None = None
    barred: Ids = ()

    def __post_init__(self) -> None:
        check_number(f"The share of {self.name}", self.share, least=0, most=1)
        check_count(f"The lag of {self.name}", self.lag, least=0, most=MOST_LAG)
        check_number(f"reconsider of {self.name}", self.reconsider, least=0, most=1)
        for name in "noise", "relative_noise":
            if getattr(self, name) is not None:
                check_number(f"{name} of {self.name}", getattr(self, name), least=0)


def check_groups(groups: Sequence[Group]) -> None:
    """Refuse groups whose shares do not sum to 1, or whose names repeat."""
    total, names = sum(group.share for group in groups), [group.name for group in groups]
    if abs(total - 1) > _ROUNDING:
        shares = ", ".join(f"{group.name} {group.share:.10g}" for group in groups)
        raise InputError(
            f"The groups' values of share sum to {total:.10g} ({shares}). Make them sum to 1."
        )
    if len(set(names)) < len(names):
        raise InputError(f"Each group needs a name of its own, and these are {names}.")


class UserClasses:
    """The user classes of a routing game: one for each group's part of each `Traffic`.

    They are sorted by group. Arrays have them on the first axis.

    Attributes:
        group: Each one's position among the groups.
        traffic: Each one's position in `Roads.classes`.
        fixed_cost: By (class, link), the cost besides time.
        barred: By (class, link), whether the link is closed to it.
        pairs: The OD pairs of all of them. `pairs.traffic` is a position among these user classes.
    """

    def __init__(self, roads: Roads, groups: Sequence[Group]) -> None:
        check_groups(groups)
        network, classes = roads.network, roads.classes
        self.groups = tuple(groups)
        self.group, self.traffic = np.divmod(np.arange(len(groups) * len(classes)), len(classes))
        both = [(groups[g], classes[c]) for g, c in zip(self.group, self.traffic, strict=True)]
        if len(groups) == 1:
            self.names = [c.name for c in classes]
        else:
            self.names = [f"{g.name}/{c.name}" if len(classes) > 1 else g.name for g, c in both]
        own = np.array([c.toll_factor for _, c in both])
        self.toll_factor = np.array(
            [c.toll_factor if g.toll_factor is None else g.toll_factor for g, c in both], float
        )
        reweighted = (self.toll_factor - own)[:, None] * roads.toll[self.traffic]
        self.fixed_cost = roads.fixed_cost[self.traffic] + reweighted
        check_costs(network, self.fixed_cost.min(axis=0))
        closed_to = np.zeros((len(groups), len(network.links)), bool)
        for mask, group in zip(closed_to, groups, strict=True):
            with at_key(f"barred of {group.name}"):
                mask[:] = network.select(group.barred)
        self.barred = roads.barred[self.traffic] | closed_to[self.group]
        self.car_equivalents = roads.car_equivalents[self.traffic]
        base = roads.pairs
        self.pairs = Pairs(
            np.concatenate([base.traffic + np.int32(g * len(classes)) for g in range(len(groups))]),
            np.tile(base.origin, len(groups)),
            np.tile(base.destination, len(groups)),
            np.concatenate([base.trips * group.share for group in groups]),
        )
        for user_class in np.flatnonzero(closed_to[self.group].any(axis=1)):
            ends = [end[self.pairs.traffic == user_class] for end in self.pairs[1:3]]
            if not (joined := connected(network, ~self.barred[user_class], *ends)).all():
                origin, destination = (network.zones[end[np.argmin(joined)]] for end in ends)
                raise InputError(
                    f"The links barred to {both[user_class][0].name} leave it no route from zone "
                    f"{origin} to zone {destination}. Bar fewer."
                )

    def of_groups(self, name: str, default: float = 0.0) -> np.ndarray:
        """Return a field of `Group` for each user class, with `default` where it is None."""
        values = [getattr(group, name) for group in self.groups]
        return np.array([default if value is None else value for value in values])[self.group]

    def by_group(self, values: np.ndarray) -> np.ndarray:
        """Sum a first axis of user classes into one of groups."""
        return values.reshape(len(self.groups), -1, *values.shape[1:]).sum(axis=1)
