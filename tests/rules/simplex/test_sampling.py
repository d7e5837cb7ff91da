import numpy as np
import pytest
from simplex_cases import CROWD_EQUILIBRIUM, crowd, every_round, fixed_losses

import equilearn as el
from equilearn.rules.box.seeking.rule import Seeking
from equilearn.rules.simplex.dual_averaging import DualAveraging
from equilearn.rules.simplex.potentials import Tsallis
from equilearn.rules.simplex.replicator import Replicator
from equilearn.rules.simplex.sampling import Bandit, Population
from equilearn.rules.simplex.smoothed_entropy import SmoothedEntropy

SHARES = np.array([0.6, 0.0, 0.3, 0.1])
FROZEN = el.Hedge(0)


@pytest.mark.parametrize("size", [1, 2, 100, 10**4, 10**6, 10**12])
def test_the_error_in_shares_falls_as_the_root_of_the_size(size):
    game = fixed_losses([0, 0, 0, 0], start=[*SHARES, 1])
    drawn = every_round(game, Population(FROZEN, size), 20_000).action.values[:, 0, :4]
    np.testing.assert_allclose(drawn * size, np.rint(drawn * size), atol=1e-3)
    errors = (drawn - SHARES) * np.sqrt(size)
    np.testing.assert_allclose(errors.mean(axis=0), 0, atol=0.015)
    multinomial = np.diag(SHARES) - np.outer(SHARES, SHARES)
    np.testing.assert_allclose(np.cov(errors.T), multinomial, atol=0.01)
    assert not drawn[:, 1].any()


class Listener(el.Rule):
    """Keeps its shares, and notes what it is told."""

    def __init__(self):
        self.told = []

    def tell(self):
        return [el.Stage(lambda me, t: self.told.append(me.feedback[:, 0].copy()))]


@pytest.mark.parametrize("size", [1, 5])
def test_a_bandit_is_told_unbiased_differences_from_what_it_tried(size):
    losses, listener = np.array([100.0, 101.0, 100.5, 99.0]), Listener()
    game = fixed_losses(losses, start=[*SHARES, 1])
    data = every_round(game, [Bandit(listener, size, explore=0.4), FROZEN], 20_000)
    told, tried = np.array(listener.told), data.action.values[:, 0, :4]
    np.testing.assert_allclose(tried.mean(axis=0), 0.6 * SHARES + 0.1, atol=0.012)
    assert not told[tried == 0].any()
    np.testing.assert_allclose(told.mean(axis=0) - told[:, 0].mean(), losses - 100, atol=0.08)


@pytest.mark.parametrize(
    "rule",
    [
        el.Hedge(),
        el.Hedge(el.Schedule(1, 0.5)),
        el.MirrorDescent(geometry=SmoothedEntropy()),
        DualAveraging(geometry=Tsallis()),
        Replicator(),
    ],
    ids=repr,
)
def test_a_bandits_regret_is_within_the_bound_of_exp3(rule):
    game, rounds = fixed_losses([0.5, 0.4, 0.6, 0.6, 0.7], noise=0.3), 20_000
    data = el.play(game, Bandit(rule), rounds, replicates=16, seed=0).data
    assert data.regret[-1, :, 0].mean() < np.sqrt(2 * 5 * np.log(5) / rounds)


def test_a_euclidean_bandits_regret_falls_too():
    game, rule = fixed_losses([0.5, 0.4, 0.6], noise=0.3), el.MirrorDescent(geometry=el.Euclidean())
    record = el.Record(at=[400])
    data = el.play(game, Bandit(rule), 40_000, replicates=16, seed=0, record=record).data
    early, late = data.regret[:, :, 0].mean("replicate")
    assert late < early / 2


@pytest.mark.parametrize("rule", [Population(size=1000), Bandit(size=1000)], ids=repr)
def test_large_populations_learn_the_equilibrium(rule):
    shares = el.play(crowd(), rule, 5000, replicates=8, seed=0).data.final_estimate
    np.testing.assert_allclose(shares.mean("replicate"), CROWD_EQUILIBRIUM, atol=0.02)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Population(size=0),
        lambda: Population(size=2.5),
        lambda: Population(Seeking()),
        lambda: Population(Bandit()),
        lambda: Bandit(el.Hedge),
        lambda: Bandit(explore=2),
    ],
)
def test_bad_parameters_are_refused(make):
    with pytest.raises(el.InputError):
        make()
