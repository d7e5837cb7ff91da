"""What every rule must do."""

import math
from dataclasses import dataclass, replace
from functools import cache
from types import FunctionType

import numba
import numpy as np
import pytest
from public_calls import defaults_suffice
from simplex_cases import every_round, example

import equilearn as el
from equilearn.games.matrix import MatrixGame
from equilearn.rules import import_built_in_rules
from equilearn.rules.box.algorithm1 import Algorithm1
from equilearn.rules.box.gradient_play import GradientPlay
from equilearn.rules.box.seeking.rule import Seeking
from equilearn.rules.simplex.accelerated import Accelerated
from equilearn.rules.simplex.dual_averaging import ContinuumHedge, DualAveraging
from equilearn.rules.simplex.potentials import MirrorMap, Tsallis
from equilearn.rules.simplex.replicator import Replicator
from equilearn.rules.simplex.sampling import Bandit, Population
from equilearn.rules.simplex.smoothed_entropy import SmoothedEntropy

SLOWING = el.Schedule(0.5, 0.5)
EXPONENTIAL = MirrorMap(numba.njit(lambda u: math.exp(u)), numba.njit(lambda x: math.log(x)))
GEOMETRIES = {
    "entropic": el.Entropic(),
    "euclidean": el.Euclidean(),
    "quickselect": SmoothedEntropy(),
    "sort": SmoothedEntropy(method="sort"),
    "tsallis": Tsallis(),
    "sparse-tsallis": Tsallis(1.5),
    "mirror-map": EXPONENTIAL,
}
ON_SIMPLICES = {
    **{name: el.MirrorDescent(SLOWING, geometry) for name, geometry in GEOMETRIES.items()},
    **{
        f"adaptive-{name}": el.Hedge() if name == "entropic" else el.MirrorDescent(geometry=g)
        for name, g in GEOMETRIES.items()
    },
    "replicator": Replicator(),
    "perturbed-replicator": Replicator(SLOWING, perturbation=0.3),
    "dual-averaging": DualAveraging(),
    "euclidean-dual-averaging": DualAveraging(SLOWING, el.Euclidean()),
    "accelerated": Accelerated(),
    "euclidean-accelerated": Accelerated(0.05, el.Euclidean(), restart=False),
    "continuum-hedge": ContinuumHedge(),
    "population": Population(),
    "small-population": Population(Replicator(SLOWING), 7),
    "bandit": Bandit(),
    "tsallis-bandits": Bandit(DualAveraging(geometry=Tsallis()), size=20),
}
IN_BOXES = {
    "seeking": Seeking(),
    "algorithm-1": Algorithm1(SLOWING, 1.0, 0.1, (1.0, 1.7), bounded=True),
    "gradient-play": GradientPlay(),
    "scheduled-gradient-play": GradientPlay(SLOWING),
}


def heirs(kind):
    return {kind} | {heir for child in kind.__subclasses__() for heir in heirs(child)}


import_built_in_rules()
BUILT_IN = sorted(
    (kind for kind in heirs(el.Rule) if kind.__module__.startswith("equilearn.rules.")), key=repr
)
# A rule that is not listed above joins with its defaults.
for kind in BUILT_IN:
    cases = ON_SIMPLICES if kind.feedback == "loss" else IN_BOXES
    if kind not in map(type, cases.values()) and defaults_suffice(kind):
        cases[kind.__name__] = kind()
RULES = ON_SIMPLICES | IN_BOXES
PAYOFFS = np.random.default_rng(0).uniform(-1, 1, (2, 2, 3))
LOW, HIGH = np.array([[-1.0, 2.0], [1.0, 5.0]])

every_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
every_simplex_rule = pytest.mark.parametrize("rule", ON_SIMPLICES.values(), ids=ON_SIMPLICES)


def hills(scale, compiler):
    def payoff(a, rng):
        return scale * (0.1 * rng.standard_normal() - (a - 3.0 + 0.2 * a[::-1]) ** 2)

    def gradient(a, rng):
        return scale * (0.1 * rng.standard_normal() - 2 * (a - 3.0 + 0.2 * a[::-1]))

    return el.BoxGame(compiler(payoff), 2, np.c_[LOW, HIGH], gradient=compiler(gradient))


COMPILED_HILLS = hills(1.0, numba.njit)


def game_for(rule, scale=1.0):
    """Players with 2 and 3 options, or with different bounds, and noisy feedback."""
    if rule.feedback == "loss":
        return MatrixGame(scale * PAYOFFS, noise=0.1 * scale)
    return COMPILED_HILLS if scale == 1 else hills(scale, lambda function: function)


def assert_feasible(data, rule):
    for name in ("action", "estimate", "final_estimate"):
        values = data[name].values
        if rule.feedback == "loss":
            assert values.min() >= 0
            np.testing.assert_allclose(np.add.reduceat(values, [0, 2], axis=-1), 1, atol=1e-12)
        else:
            assert ((values >= LOW - 1e-12) & (values <= HIGH + 1e-12)).all()


@every_rule
@pytest.mark.parametrize("scale", [1.0, 0.0, 1e-200, 1e-12, 1e12, 1e100])
def test_stays_feasible_whatever_the_size_of_the_feedback(rule, scale):
    assert_feasible(every_round(game_for(rule, scale), rule, 100, replicates=2), rule)


@every_rule
def test_repeats_by_seed_whatever_the_threads(rule):
    first, again, other = (
        every_round(game_for(rule), rule, 30, seed, replicates=20, threads=threads)
        for seed, threads in [(0, 1), (0, 3), (1, 1)]
    )
    assert first.identical(again)
    assert not np.array_equal(first.final_estimate, other.final_estimate)


@every_rule
def test_leaves_the_global_generator_alone(rule):
    before = np.random.get_bit_generator().state["state"]
    el.play(game_for(rule), rule, 5, seed=0)
    np.testing.assert_equal(np.random.get_bit_generator().state["state"], before)


@cache
def interpreted(kernel):
    """A kernel's Python source, calling the sources of its helpers in turn."""
    source = kernel.py_func
    names = dict(source.__globals__)
    for name in set(source.__code__.co_names) & set(names):
        if numba.extending.is_jitted(names[name]):
            names[name] = interpreted(names[name])
        elif isinstance(names[name], np.dtype):  # Numba reads a record's fields as attributes
            names[name] = np.dtype((np.record, names[name]))
    return FunctionType(source.__code__, names, None, source.__defaults__, source.__closure__)


@dataclass(frozen=True)
class Interpreted(el.Rule):
    """A rule with its stages run by Python."""

    rule: el.Rule
    feedback = property(lambda self: self.rule.feedback)

    def slots(self, states):
        return self.rule.slots(states)

    def ask(self):
        return [stage._replace(kernel=interpreted(stage.kernel)) for stage in self.rule.ask()]

    def tell(self):
        return [stage._replace(kernel=interpreted(stage.kernel)) for stage in self.rule.tell()]

    def start(self, me):
        self.rule.start(me)


def own_loss(x):
    return np.array([x[2] - x[3], 0.3 * x[4], x[0], 0.5 - x[1], 0.2 + x[4]])


COMPILED_GAME = el.SimplexGame(numba.njit(own_loss), [2, 3], noise=0.1)


@every_rule
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_gives_the_same_numbers_compiled_and_in_plain_python(rule):
    if rule.feedback == "loss":
        fast, slow = COMPILED_GAME, el.SimplexGame(own_loss, [2, 3], noise=0.1)
    else:
        fast, slow = COMPILED_HILLS, hills(1.0, lambda function: function)
    compiled = every_round(fast, rule, 25, replicates=2)
    plain = every_round(slow, Interpreted(rule), 25, replicates=2)
    for name in ("action", "estimate"):
        np.testing.assert_allclose(plain[name], compiled[name], rtol=0, atol=1e-12)


@every_simplex_rule
def test_a_million_added_to_every_loss_changes_nothing(rule):
    plain, shifted = (
        every_round(MatrixGame(PAYOFFS - offset, noise=0.1), rule, 50) for offset in (0, 1e6)
    )
    np.testing.assert_allclose(shifted.estimate, plain.estimate, rtol=0, atol=1e-6)


@every_simplex_rule
def test_finds_the_dominant_options(rule):
    payoffs = [np.tile([[0], [1]], 3), np.tile([0, 1, 0.3], (2, 1))]
    shares = el.play(MatrixGame(payoffs, noise=0.1), rule, 3000, seed=0).data.final_estimate[0]
    assert shares[[1, 3]].min() > 0.95


@every_simplex_rule
def test_copes_with_a_single_option_and_a_start_on_a_face(rule):
    game = MatrixGame(PAYOFFS[:, :1], start=[1, 0, 0.5, 0.5], noise=0.1)
    shares = every_round(game, rule, 50).estimate.values[:, 0]
    np.testing.assert_allclose([shares[:, 0], shares[:, 1:].sum(axis=1)], 1, atol=1e-12)
    assert shares.min() >= 0


@every_simplex_rule
def test_learns_on_roads_whose_routes_appear_as_it_goes(rule):
    if isinstance(rule, Population):  # a few individuals cannot split as a population does
        rule = replace(rule, size=1000)
    # The engine never raises a share for a PlayerRule, so the game must give new routes one.
    options = {"new_route_share": 0.01} if isinstance(rule, el.PlayerRule) else {}
    data = el.play(example("strongly-convex", routes="discover", **options), rule, 300, seed=0).data
    assert data.average_gap[-1, 0] < data.relative_gap[0, 0] / 3


def test_the_suite_covers_every_rule_of_the_package():
    assert set(BUILT_IN) <= {type(rule) for rule in RULES.values()}
