"""`worst_attack` and `worst_hijack`: the few false reports or signals that do the most harm."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equilearn._numba.kernels import stopwatch
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.machine import deferred_interrupt
from equilearn.roads.assignment.solve import solve_fully
from equilearn.roads.model.demand import Group
from equilearn.roads.model.roads import Roads
from equilearn.roads.schemes.delays import with_held_signals
from equilearn.roads.schemes.selection import LinkChoice
from equilearn.roads.studies.added_costs import with_costs, with_costs_of
from equilearn.roads.studies.comparison import Comparison
from equilearn.roads.studies.searches.attack_moves import (
    AttackMoves,
    FalseReports,
    Hijacks,
    Options,
    as_choice,
)
from equilearn.roads.studies.searches.candidates import Candidates
from equilearn.roads.studies.searches.confirming import (
    GAP,
    confirmed,
)
from equilearn.roads.studies.searches.local_search import search
from equilearn.roads.studies.searches.trials import LARGEST_COST, Trials, trying

#: The groups into which the drivers are split if only some believe a false report.
BELIEVERS, OTHERS = "believers", "others"
#: The share of the solves that goes to the attack itself, if a remedy is to follow.
_FOR_ATTACK = 0.55


@checked
@dataclass(frozen=True, eq=False, repr=False)
class Attack:
    """What `worst_attack` or `worst_hijack` found.

    Attributes:
        targets: A row for each attacked link, with its `link`, its ends, the report `add`, and its
            `base_flow` and `flow`. Or one for each signal, with its `name`, the `phase` that it is
            made to favour, counted from 1, and its `base_green` and `green`.
        remedy: A row for each target to verify, in the order in which to do so. `verify` names it.
            The others are about the worst attack that spares it and those before it: its
            `targets`, its `total_travel_time` and `excess_travel_time`, and the `share_left`.
        comparison: The equilibria without and with the attack, as `compare` gives them.
        meta: The status and the totals, as JSON values. They are `base_travel_time`,
            `total_travel_time` and `excess_travel_time`. If `exhaustive`, every attack was solved.
    """

    targets: pd.DataFrame
    remedy: pd.DataFrame
    comparison: Comparison
    meta: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Attack: {len(self.targets):,} cost {self.meta['excess_travel_time']:,.7g}>"


class _Study(NamedTuple):
    """What differs between the two kinds of attack."""

    roads: Roads
    options: Options
    names: np.ndarray  # of the targets
    attacked: Callable[[Collection[int]], Roads]
    table: Callable[[Collection[int], Comparison], pd.DataFrame]


@checked
def worst_attack(
    roads: Roads,
    links: int,
    add: float,
    *,
    believers: float = 1.0,
    candidates: LinkChoice | None = None,
    verify: int = 3,
    solves: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Attack:
    """Search for the false reports that add most travel time, and for the links to verify.

    Drivers settle into the equilibrium of the costs that they believe. On all but small networks
    the search is local, so a worse attack may exist. It gives fewer reports than it may if no
    further one does harm. Ctrl-C ends it with the worst attack so far, and the status
    "interrupted". Cold solves confirm every total.

    Args:
        roads: The network and its demand.
        links: The most links to report falsely. Each direction of a two-way link counts as one.
        add: How much dearer each is reported than it is, in the unit of time. A negative report
            lures drivers. It is limited so that the link never seems to cost less than nothing.
        believers: The share of every class that believes the reports. The rest know the truth.
        candidates: The links that may be attacked, as their ids or as a `Links`. By default, all
            but centroid connectors.
        verify: The most links to verify, so that their reports cannot be false.
        solves: About how many warm solves to make. By default small networks get more than cities.
        threads: How many threads to use, by default one for each core. The answer is the same.
        progress: Whether to show a progress bar. By default it is shown on a terminal.
    """
    if not add:
        raise InputError("add is 0, which would be no false report. Give its size.")
    check_number("add", add, least=-LARGEST_COST, most=LARGEST_COST)
    check_number("believers", believers, above=0, most=1)
    among, believes = Candidates(roads.network, candidates, links), np.ones(len(roads.classes))
    if believers < 1:
        groups = Group(BELIEVERS, believers), Group(OTHERS, 1 - believers)
        roads = with_costs_of(roads, roads.split(groups))
        believes = np.r_[believes, 0 * believes]
    reports = FalseReports(roads, among, add, believes)
    study = _Study(
        roads,
        reports,
        among.labels,
        lambda attack: with_costs(roads, 0.0, reports.effect(as_choice(attack))[0]),
        lambda attack, both: among.table(reports.sized(sorted(attack)), both.base, both.scheme),
    )
    settings = {"most_links": links, "add": add, "believers": believers, "candidates": len(among)}
    return _worst(study, links, verify, solves, settings, threads=threads, progress=progress)


@checked
def worst_hijack(
    roads: Roads,
    signals: int,
    *,
    verify: int = 3,
    solves: int | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Attack:
    """Search for the hijacked signals that add most travel time, and for the signals to guard.

    A hijacked signal gives one phase all the green that the least shares leave. Drivers and the
    other signals then settle into their joint equilibrium. The search is that of `worst_attack`.

    Args:
        roads: The network, with its signals, and its demand.
        signals: The most signals to hijack.
        verify: The most signals to guard, so that they cannot be hijacked.
        solves: About how many warm solves to make. By default small networks get more than cities.
        threads: How many threads to use, by default one for each core. The answer is the same.
        progress: Whether to show a progress bar. By default it is shown on a terminal.
    """
    hijacks, table = Hijacks(roads, signals), roads.network.signal_table
    names = np.array([signal.name for signal in roads.network.signals], object)

    def listed(attack: Collection[int], both: Comparison) -> pd.DataFrame:
        options = np.array(sorted(attack), int)
        held = hijacks.target[options]
        facts = {"name": names[held], "phase": options - table.first_phase[held] + 1}
        for column, side in ("base_green", both.base), ("green", both.scheme):
            facts[column] = [side.data["green"].values[table.phases(s)].tolist() for s in held]
        return pd.DataFrame(facts)

    def attacked(attack: Collection[int]) -> Roads:
        held = with_held_signals(roads.network, hijacks.effect(as_choice(attack))[1])
        return with_costs_of(roads, roads.changed(network=held))

    study, settings = _Study(roads, hijacks, names, attacked, listed), {"most_signals": signals}
    return _worst(study, signals, verify, solves, settings, threads=threads, progress=progress)


def _worst(
    study: _Study, size: int, verify: int, solves: int | None, settings: dict, **options: Any
) -> Attack:
    check_count("verify", verify, least=0)
    if solves is not None:
        check_count("solves", solves)
    roads, target = study.roads, study.options.target
    with stopwatch() as watch:
        with trying("Attacking", roads, study.options.effect, size, solves, **options) as trials:
            moves = AttackMoves(trials, study.options, size)
            exhaustive = _attack_and_defend(trials, moves, target, size, verify)
        worst, *left = (moves.worst(moves.safe[:n]) for n in range(len(moves.safe) + 1))
        with deferred_interrupt():  # the answer is found, and must not be lost now
            comparison = confirmed(roads, study.attacked(worst), options)
            solved = (solve_fully(study.attacked(attack), GAP, **options) for attack in left)
            totals = [solution.total_travel_time for solution in solved]
    base, total = comparison.base.total_travel_time, comparison.scheme.total_travel_time
    excess = np.array(totals, float) - base
    remedy = {
        "verify": study.names[moves.safe],
        "targets": [study.names[target[sorted(attack)]].tolist() for attack in left],
        "total_travel_time": np.array(totals, float),
        "excess_travel_time": excess,
        "share_left": excess / (total - base or 1.0),
    }
    meta = {
        "status": "interrupted" if trials.interrupted else "converged",
        **settings,
        "base_travel_time": base,
        "total_travel_time": total,
        "excess_travel_time": total - base,
        "exhaustive": exhaustive and min(moves.totals.values()) > -math.inf,
        "solves": trials.made,
        "seconds": watch.seconds,
    }
    return Attack(study.table(worst, comparison), pd.DataFrame(remedy), comparison, meta)


def _attack_and_defend(
    trials: Trials, moves: AttackMoves, target: np.ndarray, size: int, verify: int
) -> bool:
    """Find the worst attack. Then make one target after another safe, and let the attacker answer.

    Returns whether every attack was solved.
    """
    exhaustive, safe = moves.try_all(), moves.safe
    until = (_FOR_ATTACK if verify else 1.0) * trials.budget
    while True:
        if not exhaustive:
            known = as_choice(moves.worst(safe))
            start = trials.solve(known, trials.base) if known else trials.base
            search(trials, moves, size, trials.base if math.isnan(start.total) else start, until)
        # An answer can turn out to be a worse attack than the one that a target was to prevent.
        for step, guarded in enumerate(safe):
            if guarded not in target[list(moves.worst(safe[:step]))]:
                del safe[step:]
        if len(safe) == verify or not (worst := moves.worst(safe)) or trials.interrupted:
            return exhaustive
        until = trials.made + (trials.budget - trials.made) / (verify - len(safe))
        # The best target to make safe is the one without which the attacker is known to do least.
        left = {t: moves.totals[moves.worst([*safe, t])] for t in target[sorted(worst)].tolist()}
        safe.append(min(left, key=left.__getitem__))
