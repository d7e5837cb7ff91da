"""The user classes of a routing game, into which its groups of drivers split the demand."""

from collections.abc import Sequence

import numpy as np

from equilearn._util.errors import InputError, at_key
from equilearn.roads.model.connectivity.reachability import connected
from equilearn.roads.model.demand import Group, check_groups, class_names
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Pairs, Roads, check_costs
from equilearn.roads.model.side_streets import bias_of


class UserClasses:
    """The user classes of a routing game: one for each group's part of each `Traffic`.

    They are sorted by group. Arrays have them on the first axis.

    Attributes:
        group: Each one's position among the groups.
        traffic: Each one's position in `Roads.classes`.
        toll: By (class, link), the money that a vehicle pays.
        fixed_cost: By (class, link), the cost besides time, with the bias.
        avoid: For each one, the link types that it avoids.
        bias: By (class, link), the part of `fixed_cost` that is perceived and not paid.
        barred: By (class, link), whether the link is closed to it.
        pairs: The OD pairs of all of them. `pairs.traffic` is a position among these user classes.
    """

    def __init__(self, roads: Roads, groups: Sequence[Group]) -> None:
        check_groups(groups)
        network, classes = roads.network, roads.classes
        self.groups = tuple(groups)
        self.group, self.traffic = np.divmod(np.arange(len(groups) * len(classes)), len(classes))
        both = [(groups[g], classes[c]) for g, c in zip(self.group, self.traffic, strict=True)]
        self.names = class_names(groups, classes)
        own = np.array([c.toll_factor for _, c in both])
        self.toll_factor = np.array(
            [c.toll_factor if g.toll_factor is None else g.toll_factor for g, c in both], float
        )
        self.toll = roads.toll[self.traffic]
        reweighted = (self.toll_factor - own)[:, None] * self.toll
        self.fixed_cost = roads.fixed_cost[self.traffic] + reweighted
        self.avoid, self.bias = [g.avoided_in(c) for g, c in both], roads.bias[self.traffic]
        self.fixed_cost -= self.bias
        check_costs(network, self.fixed_cost.min(axis=0))
        for bias, avoid, (group, _) in zip(self.bias, self.avoid, both, strict=True):
            if group.avoid:
                bias[:] = bias_of(network, avoid, group.name)
        self.fixed_cost += self.bias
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

    def check_routes(self, network: Network) -> None:
        """Refuse a group whose own barred links leave some of its trips no route."""
        for user_class, place in enumerate(self.group):
            if not (group := self.groups[place]).barred:
                continue
            ends = [end[self.pairs.traffic == user_class] for end in self.pairs[1:3]]
            if not (joined := connected(network, ~self.barred[user_class], *ends)).all():
                origin, destination = (network.zones[end[np.argmin(joined)]] for end in ends)
                raise InputError(
                    f"The links barred to {group.name} leave it no route from zone "
                    f"{origin} to zone {destination}. Bar fewer."
                )

    def of_groups(self, name: str, default: float = 0.0) -> np.ndarray:
        """Return a field of `Group` for each user class, with `default` where it is None."""
        values = [getattr(group, name) for group in self.groups]
        return np.array([default if value is None else value for value in values])[self.group]

    def by_group(self, values: np.ndarray) -> np.ndarray:
        """Sum a first axis of user classes into one of groups."""
        return values.reshape(len(self.groups), -1, *values.shape[1:]).sum(axis=1)
