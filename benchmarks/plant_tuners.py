"""Tuners for the plants of `plants.py`, each at its defaults, and the loop that measures one.

Each is made from a plant, a seed and the number of readings that it will get. It has `ask`, `tell`
and `estimate`, like a `Seeker`. Those that know of whole numbers are told of them.
"""

import warnings

import numpy as np

import equilearn as el


def seeker(plant, seed, readings):
    return el.Seeker(plant.bounds, seed=seed, **({"integer": True} if plant.integer else {}))


def released_seeker(plant, seed, readings):
    """Release 0.1.0 has no whole numbers, so the plant rounds its actions."""
    return el.Seeker(plant.bounds, seed=seed)


class TPE:
    """Optuna's tree-structured Parzen estimator. Its answer is its best trial."""

    def __init__(self, plant, seed, readings):
        import optuna
        from optuna.distributions import FloatDistribution, IntDistribution

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        kind = IntDistribution if plant.integer else FloatDistribution
        self.knobs = {f"x{k}": kind(*bounds) for k, bounds in enumerate(plant.bounds)}
        sampler = optuna.samplers.TPESampler(seed=seed)
        self.study = optuna.create_study(direction="maximize", sampler=sampler)

    def ask(self):
        self.trial = self.study.ask(self.knobs)
        return np.array([self.trial.params[name] for name in self.knobs], float)

    def tell(self, payoff):
        self.study.tell(self.trial, payoff)

    @property
    def estimate(self):
        best = self.study.best_params
        return np.array([best[name] for name in self.knobs], float)


class NGOpt:
    """nevergrad's default optimiser, which chooses a method by the knobs and the budget."""

    def __init__(self, plant, seed, readings):
        import nevergrad

        # Its metamodel calls float() on an array of one number, which NumPy 2.4 no longer takes.
        nevergrad.optimization.metamodel.float = lambda value: np.asarray(value, float).item()
        warnings.filterwarnings("ignore", "COBYLA")  # about settings that nevergrad itself passes
        low, high = np.array(plant.bounds).T
        knobs = nevergrad.p.Array(init=(low + high) / 2, lower=low, upper=high)
        if plant.integer:
            knobs.set_integer_casting()
        knobs.random_state = np.random.RandomState(seed)
        self.optimiser = nevergrad.optimizers.NGOpt(knobs, budget=readings)

    def ask(self):
        self.candidate = self.optimiser.ask()
        return self.candidate.value

    def tell(self, payoff):
        self.optimiser.tell(self.candidate, -payoff)

    @property
    def estimate(self):
        return self.optimiser.recommend().value


class CernmlKnobs:
    """cernml-extremum-seeking, on ranges scaled to [0, 1].

    It has no estimate apart from its probes, so it is credited with the mean of the last quarter.
    """

    def __init__(self, plant, seed, readings):
        from cernml.extremum_seeking import ExtremumSeeker

        self.low, high = np.array(plant.bounds).T
        self.span, self.tried, ones = high - self.low, [], np.ones(len(high))
        self.steps = ExtremumSeeker().make_generator(ones / 2, bounds=(0 * ones, ones))
        self.step = next(self.steps)

    def ask(self):
        self.tried.append(self.low + self.span * self.step.params)
        return self.tried[-1]

    def tell(self, payoff):
        self.step = self.steps.send(-payoff)

    @property
    def estimate(self):
        return np.mean(self.tried[3 * len(self.tried) // 4 :], axis=0)


def tune(plant, tuner, readings):
    """Run the tuner on the plant, and return the true payoff of each action that it tried."""
    values = np.empty(readings)
    for t in range(readings):
        action = tuner.ask()
        values[t] = plant.value(action)
        tuner.tell(plant.step(action))
    return values


def error_and_loss(plant, make_tuner, seed, readings):
    """The error of the tuner's answer, and the mean payoff that it lost for each reading."""
    tuner = make_tuner(plant, seed, readings)
    values = tune(plant, tuner, readings)
    return plant.error(tuner.estimate), plant.value(plant.optimum) - values.mean()
