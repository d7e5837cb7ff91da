"""A scenario's drivers who follow signs and its app users: setting them, and varying them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

from equilearn._util.errors import InputError
from equilearn.roads.studies.app_shares import (
    SIGNS,
    CutThroughCurve,
    curve_of_cases,
    with_app_share,
)
from equilearn.scenarios.kinds.roads.routing import RoutingPlan
from equilearn.scenarios.scenario import Scenario


def with_signs(scenario: Scenario, avoid: Mapping[str, float], app_share: float | None) -> Scenario:
    """Let the scenario's drivers `avoid` these link types, but for a share who use an app."""
    if avoid:
        scenario.plan()  # refuses faulty keys before they are copied
        if len(players := scenario.keys.get("players", [{}])) > 1:
            raise InputError(
                "--avoid does not say which of the scenario's groups follow signs. Give those "
                "groups avoid in their [[players]] tables, or use --set players.0.avoid.TYPE=F."
            )
        own = players[0] if players else {}
        scenario = scenario.changed({"players": [{"name": SIGNS, **own, "avoid": dict(avoid)}]})
    if app_share is None:
        return scenario
    with scenario.named():
        groups = with_app_share(cast(RoutingPlan, scenario.plan()).groups(), app_share)
    players = scenario.keys["players"]
    # A group of app users that had to be added learns as the group from which it was made.
    added = [{key: value for key, value in own.items() if key != "avoid"} for own in players]
    tables = zip([*players, *added], groups, strict=False)
    return scenario.changed(
        {"players": [t | {"name": g.name, "share": g.share} for t, g in tables]}
    )


def scenario_curve(
    scenario: Scenario, shares: Sequence[float], gap: float, threads: int | None
) -> CutThroughCurve:
    """Measure cut-through against the share of app users, without and with any changes."""
    plan = cast(RoutingPlan, scenario.plan())
    with scenario.named():
        base = plan.base_roads()
        scheme = plan.changed_roads(base)
        cases = {"base": partial(plan.settled, base, scheme)}
        if scheme is not base:
            cases["scheme"] = partial(plan.settled, scheme, base)
        curve = curve_of_cases(cases, plan.groups(), shares, gap, threads)
    curve.meta["scenario"] = scenario.describe()
    return curve
