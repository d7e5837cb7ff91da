"""Confirming what a search found, by cold solves that share nothing with its own."""

from typing import Any

from equilearn._util.errors import FellShortError
from equilearn.roads.model.roads import Roads
from equilearn.roads.studies.comparison import Comparison, compare_roads

#: The relative gap of every total that is reported.
GAP = 1e-10


def confirmed(base: Roads, changed: Roads, options: dict[str, Any]) -> Comparison:
    """Solve both from nothing, and compare them. `options` go to `solve`."""
    comparison = compare_roads(base, changed, GAP, options, warm=False)
    if comparison.meta["status"] != "converged":
        raise FellShortError(
            f"The answer could not be confirmed: a cold solve of {base.network.name} "
            f"{comparison.meta['status']} before it reached a gap of {GAP:g}."
        )
    return comparison
