"""Runs that look settled by one measure, and are not."""

import numpy as np
import pytest
import xarray as xr

import equilearn as el
from equilearn.analysis.convergence.ends import distinct_ends, ended_apart
from equilearn.report.words import what_happened

CORRIDOR = el.EXAMPLES["corridor"]()
SETTLED = el.solve(CORRIDOR, 1e-14)
SKEWED = np.array([[3, -1], [-2, 1]])


@pytest.mark.parametrize(
    ("centre", "start", "step", "expected"),
    [
        ([1000, 0.5], [0, 0.2], 2.0, "oscillating"),
        ([1e9, 0.5], [0, 0.2], 2.0, "oscillating"),
        ([500, 500], [0, 496], 1.0, "oscillating"),
        ([1000, 0.5], [0, 1], 0.0, "stalled"),
        ([1e9, 0.5], [0, 1], 0.0, "stalled"),
        ([1000, 0.5], [0, 1], 1e-4, "still converging"),
        ([1000, 0.5], [0, 1], 0.1, "converged"),
        ([1000, 0.5], [0, 0.5], 0.1, "converged"),
    ],
)
def test_each_coordinate_is_judged_on_its_own_scale(centre, start, step, expected):
    bounds = [(0, 2 * middle) for middle in centre]
    game = el.QuadraticGame(centre=centre, bounds=bounds, coupling=0, start=start)
    result = el.play(game, [el.GradientPlay(0.1), el.GradientPlay(step)], 1000)
    assert el.status(result, game) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_noisy_seeker_that_starts_at_its_equilibrium_is_not_faulted(seed):
    game = el.QuadraticGame(centre=[3, 5], bounds=(0, 10), coupling=0, start=[8, 5], noise=0.1)
    result = el.play(game, el.Seeking(), 5000, seed=seed, replicates=4)
    assert el.status(result, game) not in ("oscillating", "stalled", "diverged")
    assert np.abs(result.data.final_estimate - [3, 5]).max() < 0.02
    assert not ended_apart(result)


def test_a_large_coordinate_does_not_hide_that_a_small_one_ended_apart():
    runs = []
    for end in 0.2, 0.8, 0.8:
        game = el.QuadraticGame(centre=[1e3, end], bounds=[(0, 2e3), (0, 1)], coupling=0, start=0)
        runs.append(el.play(game, el.GradientPlay(0.1), 300))
    result = el.Result(xr.concat([run.data for run in runs], "replicate"), runs[0].meta)
    assert ended_apart(result)
    assert [(round(end[1], 6), n) for end, n in distinct_ends(result, 8)] == [(0.8, 2), (0.2, 1)]


def lagged(lag, event):
    return el.RoutingGame(CORRIDOR, groups=[el.Group(lag=lag)], events=[event], start=SETTLED)


@pytest.mark.parametrize("rounds", [110, 118, 120])
@pytest.mark.slow
def test_nothing_is_over_before_lagged_drivers_have_heard_of_it(rounds):
    game = lagged(20, el.FalseReport([1], 20, rounds=(100, 105)))
    summary = el.summarize(el.play_disturbed(game, el.Hedge(0.005), rounds))
    assert summary["verdict"] == "cannot tell yet"
    assert summary["resilience"]["rounds_to_recover"] is None
    assert "have yet to hear" in " ".join(what_happened(summary))


def test_lagged_drivers_recover_in_the_end():
    game = lagged(20, el.FalseReport([1], 20, rounds=(100, 105)))
    summary = el.summarize(el.play_disturbed(game, el.Hedge(0.005), 1500))
    assert summary["verdict"] == "converged" and summary["resilience"]["rounds_to_recover"] > 20


@pytest.mark.parametrize("lag", [1, 2, 5])
@pytest.mark.parametrize("step", [0.03, 0.1, 0.15, 0.2, 0.3])
@pytest.mark.slow
def test_without_noise_a_recovery_is_the_last_round_of_harm(lag, step):
    game = lagged(lag, el.Closure([1], rounds=(20, 40)))
    long = el.play_disturbed(game, el.Hedge(step), 1000).data
    excess = (long.daily_travel_time - long.undisturbed_travel_time).values[0, 40:, 0]
    for rounds in 50, 100, 300, 1000:
        result = el.play_disturbed(game, el.Hedge(step), rounds)
        found, usual = el.resilience(result), result.data.undisturbed_travel_time[0, rounds // 2 :]
        assert found["recovery_band"] == pytest.approx(usual.mean().item() / 1000)
        last_harm = (np.flatnonzero(excess > found["recovery_band"]) + 1).max(initial=0)
        assert found["rounds_to_recover"] in (None, last_harm)


@pytest.mark.parametrize(
    ("size", "every", "expected"),
    [(8e-5, None, "cannot tell yet"), (8e-5, 1, "converged"), (1e-6, None, "converged")],
)
def test_gaps_that_scatter_near_the_tolerance_need_every_round(size, every, expected):
    result = el.play(el.RoutingGame(CORRIDOR), el.Hedge(0.05), 1000, record=el.Record(every=every))
    gap = result.data["relative_gap"]
    gap[:] = size * np.random.default_rng(0).random(gap.shape)
    assert el.status(result) == expected
    gap[:] = np.sort(gap, axis=0)[::-1]
    assert el.status(result) == "converged"


def test_another_game_than_the_one_played_is_refused():
    matrix, roads = el.MatrixGame(SKEWED, noise=0.1), el.RoutingGame(CORRIDOR)
    others = [
        el.MatrixGame([[1, -1], [-1, 1]]),
        el.RoutingGame(el.EXAMPLES["braess"]()),
        el.RoutingGame(CORRIDOR.changed(demand=el.Demand([1], [2], [100]))),
        el.CournotGame([1, 2, 3, 4], (0, 100)),
    ]
    for game in matrix, roads:
        result = el.play(game, el.Hedge(0), 200, seed=0)
        assert el.status(result, game) == "stalled"
        for other in others:
            with pytest.raises(el.InputError, match="not of a run on this game"):
                el.status(result, other)


class Claims:
    """Names the equilibrium as its estimate, and draws one option by other chances, or the same."""

    estimate = np.array([0.75, 0.25])

    def __init__(self, chances):
        self.chances, self.rng = chances, np.random.default_rng(0)

    def ask(self):
        return self.rng.multinomial(1, self.chances)

    def tell(self, loss):
        pass


@pytest.mark.parametrize("chances", [(0, 1), (0.3, 0.7), (0.75, 0.25)])
def test_estimates_count_only_if_the_actions_follow_them(chances):
    game = el.SimplexGame(lambda x: x + np.array([1, 1.5]), [2])
    said = el.status(el.play(game, Claims(chances), 2000, seed=0), game)
    assert said == ("converged" if chances[0] == 0.75 else "cannot tell yet")


@pytest.mark.parametrize("origins", [(1e14, 1e14), (1e15, 1e15), (1e15, 0)])
def test_payoff_differences_that_rounding_swallows_cannot_be_judged(origins):
    game = el.MatrixGame([origins[0] + SKEWED, origins[1] - SKEWED])
    assert el.status(el.play(game, el.Hedge(0), 200)) == "cannot tell yet"


def test_options_that_tie_but_for_rounding_are_at_equilibrium():
    game = el.MatrixGame(np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) * 0.1 + 0.7)
    assert el.status(el.play(game, el.Hedge(0.1), 300)) == "converged"
