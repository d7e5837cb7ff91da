"""Cut-through against the share of app users, with an equilibrium for each share.

A group that avoids some link type follows signs. Any other group sees the true costs, and counts as
using a routing app.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, at_key, check_number
from equilearn._util.progress import progress_bar
from equilearn.roads.assignment.solve import solve
from equilearn.roads.model.demand import Group, check_groups
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.group_tables import group_table
from equilearn.roads.results.solution import Solution
from equilearn.roads.results.through_traffic import summarize_through_traffic

APP, SIGNS = "app", "signs"
#: From no app users to all, in tenths.
SHARES = tuple(step / 10 for step in range(11))
#: Flows at this gap are far more precise than what is known of how drivers perceive streets.
GAP = 1e-6
#: Each share takes a solve, and a chart could not show more.
_MOST_SHARES = 201
_STREET_FACTS = "links", "link_types", "main_types"


@checked
@dataclass(frozen=True, eq=False)
class CutThroughCurve:
    """What `cut_through_curve` found. `plot` draws it.

    Attributes:
        table: A row for each `case`, "base" or "scheme", and each `app_share`. It has the totals of
            `through_traffic_table`, the `total_travel_time`, the mean true cost of a trip as
            `signs_cost` and `app_cost`, the trips `dropped` for want of a route, and the solve's
            `relative_gap` and `status`.
        meta: The `status`, "converged" if every solve did, and a description of the roads and their
            side streets, as JSON values.
    """

    table: pd.DataFrame
    meta: dict[str, Any]


@checked
def cut_through_curve(
    roads: Roads,
    groups: Sequence[Group],
    *,
    shares: Sequence[float] = SHARES,
    scheme: Roads | None = None,
    gap: float = GAP,
    threads: int | None = None,
) -> CutThroughCurve:
    """Measure the through traffic on side streets, as more and more drivers use a routing app.

    Each share has its own user equilibrium, which is solved from that of the share before.

    Args:
        roads: The network and its demand.
        groups: The groups of drivers. Those that `avoid` a link type follow signs, and the others
            use an app. Within each kind, they keep their proportions. If all follow signs, app
            users are added who have the same `toll_factor` and `barred` links.
        shares: The shares of the trips that use an app, by default 0, 0.1, ..., 1.
        scheme: The roads after a change, which give a second curve.
        gap: The relative gap of each solve.
        threads: How many threads to use, by default one for each core.

    Returns:
        The curve, with a row of its `table` for each solve.
    """
    cases = {"base": roads.split} | ({"scheme": scheme.split} if scheme else {})
    return curve_of_cases(cases, groups, shares, gap, threads)


def with_app_share(groups: Sequence[Group], share: float) -> list[Group]:
    """Return the groups, with their shares scaled so that `share` of the trips use an app."""
    check_number("The share of app users", share, least=0, most=1)
    check_groups(groups)
    if not any(map(_follows_signs, groups)):
        raise InputError(
            "No group follows signs, so an app would change nothing. Let one avoid a link type, "
            "with --avoid residential=2, or avoid in its [[players]] table or its Group."
        )
    if all(map(_follows_signs, groups)):
        groups = [*groups, *_given_an_app(groups)]
    signs = np.array(list(map(_follows_signs, groups)))
    shares = np.array([group.share for group in groups], float)
    for kind, total in (signs, 1 - share), (~signs, share):
        weights = shares[kind] if shares[kind].any() else np.ones(kind.sum())
        shares[kind] = total * (weights / weights.sum())
    return [replace(group, share=own) for group, own in zip(groups, shares, strict=True)]


def _given_an_app(groups: Sequence[Group]) -> list[Group]:
    """Return the same drivers with an app: one group, unless their tolls or their links differ."""
    if len({(group.toll_factor, frozenset(map(str, group.barred))) for group in groups}) == 1:
        return [replace(groups[0], name=APP, avoid=None)]
    return [replace(group, name=f"{group.name} with {APP}", avoid=None) for group in groups]


def curve_of_cases(
    cases: Mapping[str, Callable[[Sequence[Group]], Roads]],
    groups: Sequence[Group],
    shares: Sequence[float],
    gap: float,
    threads: int | None,
) -> CutThroughCurve:
    """Solve each case at each share. A case is a function that gives its roads for some groups."""
    if not 0 < len(set(shares)) <= _MOST_SHARES:
        raise InputError(f"shares must hold from 1 to {_MOST_SHARES} shares of app users.")
    for share in shares:
        check_number("Each of the shares", share, least=0, most=1)
    mixes = {share: with_app_share(groups, share) for share in sorted(set(shares))}
    rows: list[dict[str, Any]] = []
    meta: dict[str, Any] = {"target_gap": float(gap), "seconds": 0.0}
    notes: dict[str, None] = {}  # the scheme has those of the base, and those on its changes
    with progress_bar("Solving", len(cases) * len(mixes), None) as report:
        for case, roads_for in cases.items():
            solution = None
            for share, mix in mixes.items():
                with at_key("roads" if case == "base" else case):
                    roads = roads_for(mix)
                _refuse_avoiding_classes(roads, mix)
                solution = solve(roads, gap, start=solution, threads=threads, progress=False)
                if solution.status == "interrupted":
                    raise KeyboardInterrupt
                through = summarize_through_traffic(solution)
                streets = {name: through.pop(name) for name in _STREET_FACTS}
                del through["groups"]
                rows.append({"case": case, "app_share": share, **through, **_totals(solution, mix)})
                meta = _facts(solution, streets) | meta
                notes |= dict.fromkeys(roads.notes)
                meta["seconds"] += solution.meta["seconds"]
                report(len(rows))
    meta["status"] = next((r["status"] for r in rows if r["status"] != "converged"), "converged")
    meta["game"]["notes"] = list(notes)
    meta["avoid"] = {g.name: dict(g.avoid or {}) for g in groups if _follows_signs(g)}
    return CutThroughCurve(pd.DataFrame(rows), meta)


def _follows_signs(group: Group) -> bool:
    return any((group.avoid or {}).values())


def _refuse_avoiding_classes(roads: Roads, groups: Sequence[Group]) -> None:
    with_app = {group.name for group in groups if not _follows_signs(group)}
    for traffic, bias in zip(roads.classes, roads.bias, strict=True):
        if traffic.group in with_app and bias.any():
            raise InputError(
                f"The class {traffic.name} would avoid link types even with an app. Give avoid to "
                "a group of drivers, and not to a class of vehicles."
            )


def _facts(solution: Solution, streets: dict[str, Any]) -> dict[str, Any]:
    meta = solution.meta
    return {"version": meta["version"], "game": meta["game"], "side_streets": streets}


def _totals(solution: Solution, groups: Sequence[Group]) -> dict[str, Any]:
    """Return a solution's travel time, what a trip costs with signs and with an app, and more."""
    table, totals = group_table(solution), {"total_travel_time": solution.total_travel_time}
    signs = table["group"].isin([group.name for group in groups if _follows_signs(group)])
    for kind, rows in (SIGNS, table[signs]), (APP, table[~signs]):
        paid, trips = (rows["trips"] * rows["cost"]).sum(), rows["trips"].sum()
        totals[f"{kind}_cost"] = paid / trips if trips else np.nan
    return totals | {
        "dropped": solution.meta["game"]["demand"]["dropped"],
        "relative_gap": solution.relative_gap,
        "status": solution.status,
    }
