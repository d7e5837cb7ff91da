"""The signals' gap, and what a result says of their greens.

The gap shares no code with the solver or the learners, whose greens it judges.
"""

from typing import Any

import numpy as np

from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.roads.model.network import Network
from equilearn.roads.model.signals import capacity_factor


def signal_gap(network: Network, flow: Floats, green: Floats, free: np.ndarray) -> Floats:
    """Return the share of the signals' marginal delay that better splits would save.

    A phase's marginal delay is how fast its signal's delay falls as its green grows. The gap sums
    each phase's green above its least share x how far its marginal delay is below its signal's
    highest, and divides by the sum of those highest. It is 0 only if no signal can gain alone.

    `flow` is by (link, ...) and `green` by (phase, ...). Only the signals marked `free` count.
    """
    table, (approach, phase) = network.signal_table, network.signal_table.members
    # A capacity of f times the network's is the same as 1 / f times the flow.
    flow = (flow.T + network.preload).T / table.capacity_factor(green, len(flow))
    saving = (flow * flow * network.delay.evaluate(flow)[1])[table.link]
    marginal = np.zeros_like(green)
    np.add.at(marginal, phase, (saving.T / table.start_green).T[approach])
    marginal[~free[table.phase_signal]] = 0.0
    highest = np.maximum.reduceat(marginal, table.first_phase[:-1])
    excess = ((green.T - table.least).T * (highest[table.phase_signal] - marginal)).sum(axis=0)
    total = highest.sum(axis=0)
    return np.maximum(excess, 0.0) / np.where(total > 0, total, 1.0)


def signal_greens(result: Result) -> list[dict[str, Any]]:
    """List each signal's `name` and `green`. Of a run, that is the replicates' mean at its end."""
    data = result.data
    if "signal" not in data.coords:
        return []
    green = data["final_green"].mean("replicate") if "replicate" in data.dims else data["green"]
    splits = np.split(green.values, np.flatnonzero(np.diff(data["phase_signal"].values)) + 1)
    return [
        {"name": str(name), "green": split.tolist()}
        for name, split in zip(data["signal"].values, splits, strict=True)
    ]


def capacity_factors(result: Result, green: Floats) -> Floats:
    """Turn greens by (phase, ...) into the factor on the capacity of a result's links."""
    data = result.data
    link, phase, start = (data[n].values for n in ("served_link", "served_phase", "start_green"))
    return capacity_factor(link, green[phase], start[phase], data.sizes["link"])
