"""How a scheme's links differ from the base's: in what they are, and in what they carry."""

from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.types import Floats
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.schemes.matching import mostly_shared, same_links

#: The rows by type for links without a type, for centroid connectors, and for turn penalties.
_UNTYPED, _CONNECTORS, _TURNS = "roads", "connectors", "turns"
#: Two delay functions are the same if they agree at these loads.
_LOADS = np.array([0.0, 0.7, 1.3])


class LinkDifferences:
    """The links of both sides in one list: the base's in their order, and then the added ones.

    Attributes:
        positions: For each of those, its position in the base and in the scheme, or -1.
        mostly_shared: Whether the base's routes can be a start for the scheme.
    """

    def __init__(self, base: Roads, scheme: Roads) -> None:
        self._sides, old = (base, scheme), base.network
        in_scheme = same_links(scheme.network, old.links, *old.ends)
        every = np.arange(len(scheme.network.links))
        added = every[~np.isin(every, in_scheme)]
        in_base = np.r_[np.arange(len(old.links)), np.full(len(added), -1)]
        self.positions = in_base, np.r_[in_scheme, added]
        self.mostly_shared = mostly_shared(scheme.network, in_scheme)

    def table(self, base: Solution, scheme: Solution) -> pd.DataFrame:
        """Tabulate each link's flow and time on both sides."""
        before, after = (_labels(roads.network) for roads in self._sides)
        added = self.positions[1][self.positions[0] < 0]
        columns = before
        if len(added):
            columns = {name: np.concatenate([before[name], after[name][added]]) for name in before}
        columns["status"] = self._status()
        for name, absent in ("flow", 0.0), ("time", np.nan):
            values = [solution.data[name].values for solution in (base, scheme)]
            old, new = self._in_rows(values, absent)
            columns |= {f"base_{name}": old, f"scheme_{name}": new, f"{name}_change": new - old}
        return pd.DataFrame(columns)

    def by_type(self, base: Solution, scheme: Solution, hours: float, km: float) -> pd.DataFrame:
        """Sum the vehicles' time and distance by link type, and multiply them by these factors."""
        sums, solutions = {}, {"base": base, "scheme": scheme}
        for roads, (side, solution) in zip(self._sides, solutions.items(), strict=True):
            network, vehicles = roads.network, solution.data["class_flow"].values.sum(axis=0)
            driven = {"time": solution.data["time"].values * hours, "distance": network.length * km}
            kind, names = _kinds(network)
            totals = {name: np.bincount(kind, vehicles * each) for name, each in driven.items()}
            sums[side] = pd.DataFrame(totals).groupby(np.array(names)).sum()
            if turning := solution.meta.get("turn_time"):
                sums[side].loc[_TURNS] = turning * hours, 0.0
        both = pd.concat(sums, axis=1).fillna(0.0)
        columns: dict[str, pd.Series] = {}
        for name in "time", "distance":
            columns |= {f"{side}_{name}": both[side, name] for side in sums}
            columns[f"{name}_change"] = both["scheme", name] - both["base", name]
        return pd.DataFrame(columns).sort_index().rename_axis("type").reset_index()

    def _in_rows(self, values: list[Floats], absent: float) -> list[Floats]:
        """Put each side's values by link into the order of the list."""
        pairs = zip(values, self.positions, strict=True)
        return [np.append(own, absent)[position] for own, position in pairs]

    def _status(self) -> np.ndarray:
        differs = np.zeros(len(self.positions[0]), bool)
        for values in zip(*map(_facts, self._sides), strict=True):
            before, after = self._in_rows(list(values), 0.0)
            differs |= ~np.isclose(before, after, rtol=1e-9, atol=0)
        # A network cannot be without links, so a scheme that removes them all bars them instead.
        removed = (self.positions[1] < 0) | self._sides[1].barred.all()
        cases = [self.positions[0] < 0, removed, differs]
        return np.select(cases, ["added", "removed", "changed"], "same").astype(object)


def _labels(network: Network) -> dict[str, np.ndarray]:
    blank = np.full(len(network.links), "", object)
    return {
        "link": network.labels if network.backward.any() else network.links,
        **dict(zip(("from", "to"), network.ends, strict=True)),
        "type": blank if network.link_type is None else network.link_type,
        "name": blank if network.link_name is None else network.link_name,
    }


def _kinds(network: Network) -> tuple[np.ndarray, list[str]]:
    """Return the row by type that each link counts in, and the names of the rows."""
    names = np.where(network.connector, _CONNECTORS, _UNTYPED)
    if network.link_type is not None:
        types = network.link_type.astype(str)
        names = np.where(types == "", names, types)
    kind, distinct = pd.factorize(names)
    return kind, distinct.tolist()


def _facts(roads: Roads) -> list[Any]:
    """Return by link all that a scheme can alter, in a form that does not depend on the classes."""
    network, turns = roads.network, roads.network.turns
    flows = np.outer(np.where(np.isinf(network.capacity), 0, network.capacity), _LOADS)
    times = network.preloaded_delay.evaluate(flows)[0]
    # The arc tangent gives a ban a finite size.
    turning = np.bincount(turns.before, np.arctan(turns.penalty), len(network.links))
    travels = np.bincount(roads.pairs.traffic, minlength=len(roads.classes)) > 0
    barred = roads.barred[travels] if travels.any() else roads.barred
    # The toll of an event is in the fixed cost alone.
    by_class = barred, roads.toll, roads.fixed_cost - roads.bias
    ranges = [extreme(values, axis=0) for values in by_class for extreme in (np.min, np.max)]
    return [*times.T, network.capacity, network.length, turning, *ranges, *_green_range(network)]


def _green_range(network: Network) -> list[np.ndarray]:
    """Return by link its starting and its least green, or 0 without a signal that adapts."""
    table, (approach, phase) = network.signal_table, network.signal_table.members
    adapts, links = table.adapts[table.phase_signal], len(network.links)
    shares = table.start * adapts, table.least * adapts
    return [np.bincount(table.link[approach], share[phase], links) for share in shares]
