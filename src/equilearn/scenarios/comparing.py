"""Comparing a scenario without and with its changes, or two scenarios."""

from typing import Any, cast

from equilearn._util.errors import InputError
from equilearn.roads.model.roads import Roads
from equilearn.roads.studies.comparison import Comparison, compare
from equilearn.scenarios.kinds.roads.routing import RoutingPlan
from equilearn.scenarios.scenario import Scenario
from equilearn.scenarios.solving import roads_of


def compare_scenarios(first: Scenario, other: Scenario | None = None, **options: Any) -> Comparison:
    """Compare the equilibria, under the groups and lasting events. `options` go to `compare`."""
    plan = cast(RoutingPlan, (other or first).plan())
    if other is not None:
        found = compare(roads_of(first), roads_of(other, drop_unreachable=True), **options)
    else:
        with first.named():
            found = compare(*_without_and_with(plan), **options)
    found.meta["description"] = plan.description
    return found


def _without_and_with(plan: RoutingPlan) -> tuple[Roads, Roads]:
    if not plan.changes:
        raise InputError("There is nothing to compare. Add [[changes]], or a second scenario.")
    base = plan.base_roads()
    scheme = plan.changed_roads(base, drop_unreachable=True)
    return plan.settled(base, scheme), plan.settled(scheme, base)
