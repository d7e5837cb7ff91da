"""What an attacker can do, and how the search for the worst attack adds a target."""

import math
from collections.abc import Collection, Iterator
from itertools import accumulate, chain, combinations
from typing import Protocol

import numpy as np

from equilearn._util.errors import InputError, check_count
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.roads.assignment.greens import Forced
from equilearn.roads.model.roads import Roads
from equilearn.roads.studies.searches.candidates import Candidates
from equilearn.roads.studies.searches.trials import Choice, Trial, Trials

#: A step solves for a share 1 / _STEPS of the budget for each target, within these bounds.
_STEPS, _FEWEST, _MOST = 6, 6, 12
#: A report that drivers believe and do not yet avoid does no harm, but a second one on their route
#: may. So a step before the last counts a share of what they bear as harm, drawn from these.
_FORESIGHT = 0.0, 0.2, 0.5


class Options(Protocol):
    """The ways to attack. An attack takes at most one option of each target."""

    #: The target of each option.
    target: np.ndarray

    def effect(self, choice: Choice) -> tuple[Floats, Forced]:
        """Return the cost that a choice adds by (class, link), and the signals that it holds."""

    def promises(self, trials: Trials, trial: Trial) -> list[Floats]:
        """Guess in several ways how much each option would add to an attack."""


class FalseReports:
    """The `Options` of reporting a candidate link dearer by `add`, to the classes that believe."""

    def __init__(self, roads: Roads, among: Candidates, add: float, believes: Floats) -> None:
        self.among, self.target, self._believes = among, np.arange(len(among)), believes
        empty = roads.network.delay.evaluate(np.zeros(len(roads.network.links)))[0]
        cheapest, links = (empty + roads.fixed_cost).min(axis=0), among.matrix
        #: No link can seem to cost less than nothing, which limits a negative report.
        self.add = np.maximum(add, -np.minimum.reduceat(cheapest[links.indices], links.indptr[:-1]))

    def sized(self, choice: Collection[int]) -> Choice:
        return {option: self.add[option] for option in choice}

    def effect(self, choice: Choice) -> tuple[Floats, Forced]:
        return np.outer(self._believes, self.among.by_link(self.sized(choice))), {}

    def promises(self, trials: Trials, trial: Trial) -> list[Floats]:
        sums, solver = self.among.sums, trial.solver
        flow, before = (self._believes @ s.flow for s in (solver, trials.base.solver))
        slope = sums(trials.slopes(trial, np.ones_like(self._believes))[1]) * self.add
        if self.add.min() < 0:  # a lure does harm where more traffic would delay the most
            spill = sums(solver.flow.sum(axis=0) * solver.slope)
            return [slope, -self.add * spill, -self.add * sums(solver.slope), -self.add]
        # No report can cost its drivers more than its size, and the detours are worth blocking.
        return [sums(flow), np.minimum(slope, sums(flow) * self.add), sums(flow - before)]


class Hijacks:
    """The `Options` of holding a signal at a split that gives one phase all the spare green."""

    def __init__(self, roads: Roads, wanted: int) -> None:
        self._roads, signals = roads, roads.network.signals
        check_count("signals", wanted)
        if wanted > len(signals):
            raise InputError(
                f"signals is {wanted:,}, and the roads of {roads.network.name} have "
                f"{counted(len(signals), 'signal')}. Ask for fewer, or add [[signals]]."
            )
        self.target = roads.network.signal_table.phase_signal
        self.splits = [split for signal in signals for split in signal.extreme_splits]

    def effect(self, choice: Choice) -> tuple[Floats, Forced]:
        held = {int(self.target[option]): self.splits[option] for option in choice}
        return np.zeros_like(self._roads.fixed_cost), held

    def promises(self, trials: Trials, trial: Trial) -> list[Floats]:
        network, solver = self._roads.network, trial.solver
        table, flow = network.signal_table, solver.flow.sum(axis=0)
        trip = trial.total / self._roads.pairs.trips.sum()
        starved, delayed = np.zeros((2, len(self.target)))
        for k in range(table.serves.shape[1]):  # the k-th phase of every signal that has one
            has = np.flatnonzero(np.diff(table.first_phase) > k)
            green, options = table.start.copy(), table.first_phase[has] + k
            green[np.isin(self.target, has)] = np.concatenate([self.splits[o] for o in options])
            factor = table.capacity_factor(green, len(flow))
            time = network.delay.evaluate((flow + network.preload) / factor)[0]
            # Drivers would sooner take a detour than wait for as long as a whole trip takes.
            for total, each in (starved, factor < 1), (delayed, (time - solver.time).clip(0, trip)):
                by_signal = np.bincount(
                    table.approach_signal, (flow * each)[table.link], has[-1] + 1
                )
                total[options] = by_signal[has]
        return [delayed, starved]


class AttackMoves:
    """The `Moves` of a search for the worst attack on `size` targets, which remember every total.

    Attributes:
        totals: The total travel time under each attack that has been tried, or -inf if its solve
            fell short.
        safe: The targets that may not be attacked.
    """

    sign = 1.0

    def __init__(self, trials: Trials, options: Options, size: int) -> None:
        self._trials, self._options, self._size = trials, options, size
        self._width = min(max(trials.budget // (_STEPS * size), _FEWEST), _MOST)
        self._last_gain = np.zeros(len(options.target))
        self.totals: dict[frozenset[int], float] = {frozenset(): trials.base.total}
        self._borne: dict[frozenset[int], float] = {}
        self._rng = np.random.default_rng(0)
        self.safe: list[int] = []

    def try_all(self) -> bool:
        """Solve every attack if there are few enough, and return whether it did."""
        target, sizes = self._options.target, range(1, self._size + 1)
        counts = accumulate(math.comb(len(target), size) for size in sizes)
        if any(count > self._trials.most for count in counts):
            return False
        every = chain.from_iterable(combinations(range(len(target)), size) for size in sizes)
        distinct = [frozenset(one) for one in every if len(set(target[list(one)])) == len(one)]
        self._trials.budget = len(distinct)
        self._solve(distinct, self._trials.base)
        return True

    def worst(self, safe: Collection[int]) -> frozenset[int]:
        """Return the most harmful attack so far that spares the `safe` targets.

        Of those that tie with it, this is the one with the fewest targets.
        """
        barred = set(np.flatnonzero(np.isin(self._options.target, list(safe))).tolist())
        allowed = {a: total for a, total in self.totals.items() if barred.isdisjoint(a)}
        most = max(allowed.values())
        tied = [a for a, total in allowed.items() if not self._trials.differ(most, total)]
        return min(tied, key=lambda attack: (len(attack), -allowed[attack]))

    def extend(self, trial: Trial, banned: Collection[int]) -> Trial | None:
        held = frozenset(trial.choice)
        known: list[frozenset[int]] = []
        new: list[frozenset[int]] = []
        self.totals.setdefault(held, trial.total)
        for option in self._in_order(trial, banned):
            (known if (attack := held | {option}) in self.totals else new).append(attack)
            if len(new) == self._width:
                break
        best = self._solve(new, trial)
        solved = [attack for attack in known + new if self.totals.get(attack, -np.inf) > -np.inf]
        for attack in solved:
            self._last_gain[list(attack - held)] = self.totals[attack] - trial.total
        if not solved:
            return None
        foresight = self._rng.choice(_FORESIGHT) * (len(held) + 1 < self._size)
        worst = max(solved, key=lambda a: self.totals[a] + foresight * self._borne.get(a, 0.0))
        self._trials.resolve(max(self.totals.values()) - self._trials.base.total)
        if not new:  # all is known around here, so wander off
            worst = solved[self._rng.integers(len(solved))]
        if best is None or worst != set(best.choice):
            best, _ = self._trials.best_of([as_choice(worst)], trial, self.sign)
        return best

    def _in_order(self, trial: Trial, banned: Collection[int]) -> Iterator[int]:
        """Yield the open options: the best by each guess in turn, then the second best, and on."""
        target = self._options.target
        closed = np.isin(target, [*target[list(trial.choice)], *self.safe])
        closed[list(banned)] = True
        options = np.flatnonzero(~closed)
        place = np.full(len(options), np.inf)
        for promise in [self._last_gain, *self._options.promises(self._trials, trial)]:
            # Links in series promise the same. All but the first of them come after the others.
            _, first = np.unique(-promise[options].astype(np.float32), return_index=True)
            first = first[promise[options[first]] > 0]
            place[first] = np.minimum(place[first], np.arange(len(first)))
        yield from options[np.lexsort((-promise[options], place))].tolist()

    def _solve(self, attacks: list[frozenset[int]], start: Trial) -> Trial | None:
        best, outcomes = self._trials.best_of(list(map(as_choice, attacks)), start, self.sign)
        for attack, (total, borne) in zip(attacks, outcomes, strict=True):
            self.totals[attack] = -np.inf if math.isnan(total) else total
            self._borne[attack] = borne
        return best


def as_choice(attack: Collection[int]) -> Choice:
    return dict.fromkeys(sorted(attack), 1.0)
