"""How the search for tolls adds a link and tunes the amounts.

Near an equilibrium the total travel time is about quadratic in the tolls. Its gradient is exact.
Its Hessian is taken as -k J, where J is the flows' response to costs, and k is how many times
faster marginal costs rise than times do. The model only proposes tolls, and a solve judges them.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.linearization import Linearization
from equilearn.roads.studies.searches.candidates import Candidates
from equilearn.roads.studies.searches.trials import Choice, Trial, Trials

#: The model covers this many candidates besides those tolled, and a step solves for so many.
_MODELLED, _SOLVED = 300, 6
#: The model holds only until a route enters or leaves, so these multiples of its step are tried.
_STEPS = (1.0, 2.0), (0.4, 0.12)
#: The most steps of tuning after each added link, and for the final answer.
_QUICK_TUNING, _FINE_TUNING = 2, 10
#: This share of the curvature is added to the model's, since some tolls can stand in for others.
_RIDGE = 1e-6
#: A blind try is between these multiples of the delay that a trip causes to others.
_BLIND_LEAST, _BLIND_MOST = 0.1, 3.0


class Optimum(NamedTuple):
    """The system optimum, as the equilibrium under its marginal tolls."""

    flow: Floats
    tolls: Floats
    linear: Linearization


class _Model(NamedTuple):
    """A quadratic model of the total travel time, in the tolls on some candidates."""

    options: np.ndarray
    tolls: Floats  # about which it is taken
    gradient: Floats
    hessian: Floats


class TollMoves:
    """The `Moves` of a search for tolls of at most `cap`. `felt` weighs a toll for each class."""

    sign = -1.0

    def __init__(
        self, trials: Trials, candidates: Candidates, cap: float, felt: Floats, optimum: Optimum
    ) -> None:
        self._trials, self._candidates, self._cap, self._felt = trials, candidates, cap, felt
        self._rng = np.random.default_rng(0)
        self._optimum, delay, flow = optimum, trials.roads.network.preloaded_delay, optimum.flow
        marginal, own = (flow**2 @ d.evaluate(flow)[1] for d in (delay.marginal(), delay))
        self._steeper = marginal / own if own else 1.0
        self._tried: set[frozenset[int]] = set()

    def extend(self, trial: Trial, banned: Collection[int]) -> Trial | None:
        closed = np.zeros(len(self._candidates), bool)
        closed[[*trial.choice, *banned]] = True
        proposals = [
            self._additions(self._local_model(trial, closed), len(trial.choice)),
            self._additions(self._optimum_model(trial, closed), len(trial.choice)),
        ]
        # Each set of links is proposed by each model once. After that, blind tries take its place.
        fresh = []
        for number, proposed in enumerate(proposals):
            keys = [frozenset([*choice, -1 - number]) for choice in proposed]
            new = [i for i, key in enumerate(keys) if key not in self._tried][: _SOLVED // 2]
            self._tried.update(keys[i] for i in new)
            fresh += [proposed[i] for i in new]
        fresh += self._blind_tries(trial, closed, _SOLVED - len(fresh))
        best, _ = self._trials.best_of(fresh, trial, self.sign)
        return best and self.tuned(best, _QUICK_TUNING)

    def tuned(self, trial: Trial, steps: int = _FINE_TUNING) -> Trial:
        """Take Newton steps on the tolls of a trial's links, while they gain."""
        for _ in range(steps if trial.choice else 0):
            model = self._local_model(trial, np.ones(len(self._candidates), bool))
            step, best = self._least(model, np.arange(len(model.options))) - model.tolls, trial
            for multiples in _STEPS if step.any() else ():
                choices = [self._choice(model.options, model.tolls + m * step) for m in multiples]
                found, _ = self._trials.best_of(choices, trial, self.sign)
                if found is not None and found.total < trial.total:
                    best = found
                    break
            before, trial = trial, best
            if not (trial.choice and self._trials.differ(trial.total, before.total)):
                break
        return trial

    def _local_model(self, trial: Trial, closed: np.ndarray) -> _Model:
        linear, gradient = self._trials.slopes(trial, self._felt)
        return self._model(trial, closed, linear, self._candidates.sums(gradient))

    def _optimum_model(self, trial: Trial, closed: np.ndarray) -> _Model:
        """The model about the system optimum, which knows routes that are not used yet."""
        _, marginal_tolls, linear = self._optimum
        gradient = linear.response(marginal_tolls - self._candidates.by_link(trial.choice))
        return self._model(trial, closed, linear, self._steeper * self._candidates.sums(gradient))

    def _model(
        self, trial: Trial, closed: np.ndarray, linear: Linearization, gradient: Floats
    ) -> _Model:
        steepest = np.flatnonzero((gradient < 0) & ~closed)
        steepest = steepest[np.argsort(gradient[steepest], kind="stable")[:_MODELLED]]
        options = np.r_[list(trial.choice), steepest].astype(int)
        tolls = np.r_[list(trial.choice.values()), np.zeros(len(steepest))]
        hessian = -self._steeper * linear.among(self._candidates.matrix[:, options], self._felt)
        ridge = _RIDGE * hessian.diagonal() + np.finfo(float).tiny
        return _Model(options, tolls, gradient[options], (hessian + hessian.T) / 2 + np.diag(ridge))

    def _additions(self, model: _Model, held: int) -> list[Choice]:
        """List the tolls with one more link, by what that would gain if the others were retuned."""
        own, cross = model.hessian[:held, :held], model.hessian[:held, held:]
        absorbed = np.linalg.lstsq(own, cross, rcond=None)[0] if held else cross
        slope = model.gradient[held:] - model.gradient[:held] @ absorbed
        curvature = model.hessian.diagonal()[held:] - (cross * absorbed).sum(axis=0)
        with np.errstate(all="ignore"):
            toll = np.clip(-slope / curvature, 0, self._cap)
            gain = (-toll * (slope + toll * curvature / 2)).astype(np.float32)
        gain = np.nan_to_num(gain, posinf=0.0)
        # Links in series promise the same, so only one of them is tried.
        _, distinct = np.unique(-gain, return_index=True)
        sets = (np.r_[:held, held + i] for i in distinct[: 2 * _SOLVED] if gain[i] > 0)
        return [self._choice(model.options[own], self._least(model, own)) for own in sets]

    def _least(self, model: _Model, among: np.ndarray) -> Floats:
        """Minimise the model within the bounds, by Newton steps on the tolls that are at none."""
        tolls, hessian = model.tolls[among], model.hessian[np.ix_(among, among)]
        target, free = tolls.copy(), hessian.diagonal() > np.finfo(float).tiny
        while free.any():
            slope = model.gradient[among] + hessian @ (target - tolls)
            target[free] -= np.linalg.lstsq(hessian[np.ix_(free, free)], slope[free], rcond=None)[0]
            inside = (target >= 0) & (target <= self._cap)
            if inside.all():
                break
            target, free = target.clip(0, self._cap), free & inside
        return target

    def _blind_tries(self, trial: Trial, closed: np.ndarray, count: int) -> list[Choice]:
        """Toll links that carry more than at the optimum, where no derivative shows a gain."""
        flow = trial.solver.flow.sum(axis=0)
        excess = self._candidates.sums(flow - self._optimum.flow).clip(0) * ~closed
        if not (count and excess.any()):
            return []
        caused = flow**2 @ trial.solver.slope / trial.solver.graph.layout.demand.sum()
        options = self._rng.choice(len(excess), count, p=excess / excess.sum())
        tolls = caused * np.exp(self._rng.uniform(np.log(_BLIND_LEAST), np.log(_BLIND_MOST), count))
        tries = zip(options.tolist(), tolls.clip(0, self._cap).tolist(), strict=True)
        return [{**trial.choice, option: toll} for option, toll in tries]

    def _choice(self, options: np.ndarray, tolls: Floats) -> Choice:
        both = zip(options.tolist(), tolls.clip(0, self._cap).tolist(), strict=True)
        return {option: toll for option, toll in both if toll > 0}
