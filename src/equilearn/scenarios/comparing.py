"""Comparing a scenario without and with its changes, or two scenarios."""

from typing import Any, cast

from equilearn._util.errors import InputError
from equilearn.roads.studies.comparison import Comparison, compare
from equilearn.scenarios.kinds.roads.routing import RoutingPlan
from equilearn.scenarios.scenario import Scenario
from equilearn.scenarios.solving import roads_of


def compare_scenarios(first: Scenario, other: Scenario | None = None, **options: Any) -> Comparison:
    """Compare the equilibria, under the groups and lasting events. `options` go to `compare`."""
    if other is not None:
        return compare(roads_of(first), roads_of(other, drop_unreachable=True), **options)
    plan = cast(RoutingPlan, first.plan())
    with first.named():
        if not plan.changes:
            raise InputError("There is nothing to compare. Add [[changes]], or a second scenario.")
        base = plan.game.roads()
        scheme = plan.changed_roads(base, drop_unreachable=True)
        return compare(plan.settled(base, scheme), plan.settled(scheme, base), **options)
