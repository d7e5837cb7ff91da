"""Confirming what a search found, by cold solves that share nothing with its own."""

from dataclasses import replace
from typing import Any

import numpy as np

from equilearn._util.errors import FellShortError
from equilearn.roads.assignment.greens import Forced
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.signals import FIXED
from equilearn.roads.schemes.delays import with_capacity_factor
from equilearn.roads.studies.added_costs import with_costs
from equilearn.roads.studies.comparison import Comparison, compare_roads

#: The relative gap of every total that is reported.
GAP = 1e-10


def with_held_signals(roads: Roads, forced: Forced) -> Roads:
    """Return the roads with these signals fixed at these splits."""
    network, table = roads.network, roads.network.signal_table
    green, signals = table.start.copy(), list(network.signals)
    for s, shares in forced.items():
        green[table.phases(s)] = shares
        signals[s] = replace(signals[s], green=np.asarray(shares).tolist(), rule=FIXED)
    held = with_capacity_factor(network, table.capacity_factor(green, len(network.links)))
    changed = roads.changed(network=held.changed(signals=signals))
    return with_costs(changed, roads.fixed_cost - changed.fixed_cost)


def confirmed(base: Roads, changed: Roads, options: dict[str, Any]) -> Comparison:
    """Solve both from nothing, and compare them. `options` go to `solve`."""
    comparison = compare_roads(base, changed, GAP, options, warm=False)
    if comparison.meta["status"] != "converged":
        raise FellShortError(
            f"The answer could not be confirmed: a cold solve of {base.network.name} "
            f"{comparison.meta['status']} before it reached a gap of {GAP:g}."
        )
    return comparison
