"""Ranking links by what a closure or a false report costs, and signals by what a hijack does."""

import itertools
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from equilearn._numba.kernels import stopwatch
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.machine import Workers, deferred_interrupt
from equilearn._util.progress import progress_bar
from equilearn.roads.assignment.greens import Forced
from equilearn.roads.assignment.solver import Solver
from equilearn.roads.model.ids import Ids
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.signals import signal_positions
from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.routes.storing import StoredRoutes, store_routes

Harm = Literal["closure", "false-report", "signal"]


@checked
@dataclass(frozen=True, eq=False)
class Ranking:
    """The result of `rank_links`.

    Args:
        table: A row for each link id, the worst first. Besides its `rank`, ends and `flow`, it has
            the `stranded` trips, the `excess_travel_time` and `total_travel_time`, and the
            `relative_gap`, `status` and iterations (`sweeps`) of its solve. A ranking of signals
            has `signal` and the favoured `phase`, counted from 1, in place of the id and the ends.
        meta: The status, the settings and the unharmed `total_travel_time`, as JSON values.
    """

    table: pd.DataFrame
    meta: dict[str, Any]


class _Case(NamedTuple):
    links: np.ndarray  # the positions of those that it harms
    forced: Forced


class _Outcome(NamedTuple):
    """The columns of the table that come from one case's solve."""

    stranded: float
    excess_travel_time: float
    total_travel_time: float
    relative_gap: float
    status: str
    sweeps: int


@checked
def rank_links(
    roads: Roads,
    harm: Harm = "closure",
    *,
    add: float | None = None,
    links: Ids | None = None,
    signals: Ids | None = None,
    gap: float = 1e-8,
    max_sweeps: int = 1000,
    threads: int | None = None,
    progress: bool | None = None,
) -> Ranking:
    """Harm each link in turn, and rank them by the trips stranded and then by the time lost.

    Each case is a user equilibrium, solved from the unharmed one. This is the full scan of
    vulnerability analysis, as in the network robustness index (Scott, Novak, Aultman-Hall and Guo,
    2006). The excess time is the time of the trips that can still be made, less what those trips
    took before, so stranding a trip never counts as saving its time.

    Args:
        roads: The network and its demand.
        harm: "closure", or a "false-report" that everyone believes. "signal" ranks the signals
            instead. Each is forced to the worst of the splits that give one phase all the spare
            green, while the others respond.
        add: How much dearer a link is reported than it is. By default, its own time at equilibrium.
        links: The ids to try. By default, all. Links that share an id are harmed together.
            "12:ab" or "12:ba" harms one direction of link 12.
        signals: With harm "signal", the names of those to try. By default, all.
        gap: The relative gap to which each case is solved.
        max_sweeps: The most iterations of each solve.
        threads: How many cases to solve at once, by default one for each core.
        progress: Whether to show a progress bar. By default it is shown on a terminal.

    Returns:
        The ranking, whose `table` has the worst link first.
    """
    if (links if harm == "signal" else signals) is not None:
        raise InputError(
            'Harm "signal" takes the names of signals, and the others the ids of links.'
        )
    if add is not None and harm != "false-report":
        raise InputError('add is the size of a false report, and needs harm "false-report".')
    check_number("gap", gap, least=0, most=1)
    check_count("max_sweeps", max_sweeps)
    roads.check_trips()
    network = roads.network
    facts, cases = (
        _signal_cases(network, signals) if harm == "signal" else _link_cases(network, links)
    )
    with Workers(threads) as workers, stopwatch() as watch:
        study = _Study(roads, harm, add, gap, max_sweeps, workers)
        outcomes = study.try_all(cases, progress)
    facts["flow"] = [study.flow[case.links].sum() for case in cases]
    table = pd.DataFrame(facts).join(pd.DataFrame(outcomes))
    table = table.sort_values(["stranded", "excess_travel_time"], ascending=False, kind="stable")
    if harm == "signal":
        # A signal's worst split is known only if the solves of all its splits reached the gap.
        unsure = table[table["status"] != "converged"].groupby("signal")["status"].first()
        table = table.drop_duplicates("signal").copy()
        table["status"] = [unsure.get(name, "converged") for name in table["signal"]]
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    short = [o.status for o in (study.unharmed, *outcomes) if o.status != "converged"]
    meta = {
        "status": short[0] if short else "converged",
        "harm": harm,
        "add": add,
        "target_gap": float(gap),
        "total_travel_time": study.unharmed.total_travel_time,
        "seconds": watch.seconds,
        "game": roads.describe(),
    }
    return Ranking(table.reset_index(drop=True), meta)


def _link_cases(network: Network, links: Ids | None) -> tuple[dict[str, Any], list[_Case]]:
    """Return the columns that name each case, and a case for each link id."""
    named = sorted(network.index.cases(links), key=lambda case: case[1][0])
    if not named:
        raise InputError("links must name at least one link to rank.")
    first = np.array([places[0] for _, places in named])
    tail, head = (nodes[first] for nodes in network.ends)
    facts = {"link": [name for name, _ in named], "from": tail, "to": head}
    return facts, [_Case(places, {}) for _, places in named]


def _signal_cases(network: Network, names: Ids | None) -> tuple[dict[str, Any], list[_Case]]:
    """Return the columns that name each case, and a case for each phase of each signal."""
    table, cases = network.signal_table, []
    facts: dict[str, Any] = {"signal": [], "phase": []}
    for s in sorted(signal_positions(network.signals, names)):
        for phase, split in enumerate(network.signals[s].extreme_splits, 1):
            facts["signal"].append(network.signals[s].name)
            facts["phase"].append(phase)
            cases.append(_Case(table.link[table.approaches(s)], {s: split}))
    return facts, cases


class _Study:
    """The unharmed equilibrium, from which every case sets out."""

    def __init__(
        self,
        roads: Roads,
        harm: Harm,
        add: float | None,
        gap: float,
        max_iterations: int,
        workers: Workers,
    ) -> None:
        self.roads, self.harm, self.delay = roads, harm, roads.network.preloaded_delay
        self.max_iterations = max_iterations
        self.graph = SearchGraph(roads.network, roads.pairs, roads.car_equivalents)
        self._workers, self._alone = workers, Workers(1)
        self.base = Solver(self.graph, self.delay, roads.fixed_cost, roads.barred, gap, workers)
        self.base.begin()
        status = self.base.converge(max_iterations)
        self.flow = self.base.flow.sum(axis=0)
        time = self.base.time
        self.empty_time = self.delay.evaluate(np.zeros_like(time))[0]
        # More green shortens a preload's delay, so only the time without it is a sure minimum.
        approaches = roads.network.signal_table.link
        self.empty_time[approaches] = roads.network.delay.evaluate(0 * time)[0][approaches]
        self.add = time if add is None else np.full_like(time, add)
        routes = StoredRoutes(xr.Dataset(store_routes(self.base.pool), roads.network.coords()))
        spent = routes.flow * (routes.sums(time) + routes.penalties())
        self.pair_time = np.bincount(routes.pair, spent, len(roads.pairs.trips))
        total = self.base.travel_time
        self.unharmed = _Outcome(0.0, 0.0, total, self.base.gaps[-1], status, 0)

    def try_all(self, cases: list[_Case], progress: bool | None) -> list[_Outcome]:
        """Return the outcome of each case."""
        # Cases with the same key have the same equilibrium. A link that nobody uses can draw
        # traffic only by seeming cheaper.
        series = _links_in_series(self.roads.network) if self.harm == "closure" else None
        volume = self.flow + self.roads.network.preload

        def key_of(place: int, case: _Case) -> Any:
            if case.forced:
                return place if volume[case.links].any() else None
            if not (self.flow[case.links].any() or self.add[case.links].min() < 0):
                return None
            return frozenset((case.links if series is None else series[case.links]).tolist())

        keys = list(itertools.starmap(key_of, enumerate(cases)))
        distinct = {key: case for key, case in zip(keys, cases, strict=True) if key is not None}
        with (
            deferred_interrupt() as pressed,
            progress_bar("Ranking", len(distinct), progress) as report,
        ):
            done = itertools.count(1)

            def attempt(case: _Case) -> _Outcome:
                report(next(done))
                return self.unharmed if pressed.is_set() else self._solve(case)

            solved = self._workers.map(attempt, distinct.values())
            if pressed.is_set():
                raise KeyboardInterrupt
        outcomes = dict(zip(distinct, solved, strict=True))
        return [self.unharmed if key is None else outcomes[key] for key in keys]

    def _solve(self, case: _Case) -> _Outcome:
        cost, barred, links = self.roads.fixed_cost.copy(), self.roads.barred.copy(), case.links
        if self.harm == "closure":
            barred[:, links] = True
        elif self.harm == "false-report":
            cost[:, links] = np.maximum(cost[:, links] + self.add[links], -self.empty_time[links])
        settings = self.base.target, self._alone, case.forced
        harmed = Solver(self.graph, self.delay, cost, barred, *settings)
        harmed.resume(self.base)
        status = harmed.converge(self.max_iterations)
        lost, total = harmed.pool.stranded(), harmed.travel_time
        before = self.unharmed.total_travel_time - self.pair_time[lost].sum()
        excess = 0.0 if lost.all() else total - before
        stranded = float(self.roads.pairs.trips[lost].sum())
        return _Outcome(stranded, excess, total, harmed.gaps[-1], status, len(harmed.gaps))


def _links_in_series(network: Network) -> np.ndarray:
    """Label the links so that a route which uses one link of a label must use them all."""
    tail, head, nodes = network.tail, network.head, len(network.nodes)
    entering, leaving = np.bincount(head, minlength=nodes), np.bincount(tail, minlength=nodes)
    passed = (entering == 1) & (leaving == 1) & (network.zone_of < 0)
    links, way_in = np.arange(len(tail)), np.zeros(nodes, np.int64)
    way_in[head] = links
    label = np.where(passed[tail], way_in[tail], links)
    for _ in range(len(links).bit_length()):  # pointer jumping, to the first link of each chain
        label = label[label]
    return label
