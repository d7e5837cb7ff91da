import numpy as np
import pytest
from simplex_cases import every_round

import equilearn as el
from equilearn.games.regression import RegressionGame, distributed_regression


def test_the_potential_is_the_squared_error_and_the_loss_its_gradient():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(50, 3)), rng.normal(size=50)
    game = RegressionGame(features, targets, [1, 2], radius=2)
    shares = np.array([0.7, 0.3, 0.1, 0.2, 0.3, 0.4])
    residuals = features @ [0.8, -0.2, -0.2] - targets
    assert game.potential(shares) == pytest.approx(np.mean(residuals**2) / 2)
    np.testing.assert_allclose(game.loss(shares), np.kron(residuals @ features / 50, [2, -2]))


@pytest.mark.parametrize("batch", [4, 64])
def test_minibatch_gradients_are_unbiased_with_a_variance_of_one_over_the_batch(batch):
    game = distributed_regression(agents=2, block=2, samples=100, batch=batch)
    told = every_round(game, el.Hedge(0), 10_000).loss.values[:, 0, ::2]
    by_sample = -game.features * game.targets[:, None]
    deviation = by_sample.std(axis=0) / np.sqrt(batch)
    assert (abs(told.mean(axis=0) - by_sample.mean(axis=0)) < 4 * deviation / 100).all()
    np.testing.assert_allclose(told.std(axis=0), deviation, rtol=0.05)


@pytest.mark.parametrize(("batch", "within"), [(None, 1e-6), (32, 0.01)])
def test_agents_with_different_steps_reach_the_least_squares_weights(batch, within):
    game = distributed_regression(batch=batch)
    rules = [el.Hedge(el.Schedule(1, alpha)) for alpha in (0.3, 0.4, 0.35, 0.4)]
    shares = el.play(game, rules, 20_000, seed=0).data.final_estimate[0]
    best = np.linalg.lstsq(game.features, game.targets)[0]
    np.testing.assert_allclose(game.weights(shares), best, atol=within)


@pytest.mark.parametrize(
    ("features", "targets", "blocks"),
    [([[1, 2]], [1, 2], [2]), ([[1, 2]], [1], [1]), ([[1, np.nan]], [1], [2]), ([1], [1], [1])],
)
def test_data_that_do_not_fit_are_refused(features, targets, blocks):
    with pytest.raises(el.InputError):
        RegressionGame(features, targets, blocks)
