import numpy as np
import pytest
from simplex_cases import CROWD_EQUILIBRIUM, PENNIES, crowd, example

import equilearn as el
from equilearn.analysis.status import status
from equilearn.games.cournot import CournotGame
from equilearn.games.matrix import MatrixGame
from equilearn.rules.gradient import GradientPlay
from equilearn.rules.replicator import Replicator
from equilearn.rules.sampling import Bandit
from equilearn.rules.seeking import Seeking

GAMES = {
    "function": crowd,
    "listed": lambda **options: example("strongly-convex", **options),
    "discovered": lambda **options: example("strongly-convex", routes="discover", **options),
}
every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
LENGTHS = [100, 101, 1000]


def verdict(game, rule, rounds, **options):
    return status(el.play(game, rule, rounds, **{"seed": 0} | options))


@every_game
def test_the_default_rule_converges(game):
    assert verdict(game(), el.Hedge(), 1000) == "converged"


@every_game
@pytest.mark.parametrize("step", [1e-4, 0.01, el.Schedule(1, 1)], ids=repr)
def test_small_steps_are_still_converging(game, step):
    assert verdict(game(), el.Hedge(step), 200) == "still converging"


@every_game
@pytest.mark.parametrize("step", [0, el.Schedule(1, 1.5), el.Schedule(1, 3)], ids=repr)
def test_summable_steps_stall(game, step):
    assert verdict(game(), el.Hedge(step), 2000) == "stalled"


@every_game
@pytest.mark.parametrize("step", [5, 100, 1e6])
@pytest.mark.parametrize("rounds", LENGTHS)
def test_a_huge_constant_step_oscillates(game, step, rounds):
    assert verdict(game(), el.Hedge(step), rounds) == "oscillating"


@pytest.mark.parametrize("routes", ["all", "discover"])
@pytest.mark.parametrize("step", [1, 10, 1e3, 1e9])
@pytest.mark.parametrize("rounds", [20, *LENGTHS])
def test_a_huge_constant_step_oscillates_on_the_corridor(routes, step, rounds):
    assert verdict(example("corridor", routes=routes), el.Hedge(step), rounds) == "oscillating"


@pytest.mark.parametrize("keep", [None, ["relative_gap", "average_gap"]])
def test_a_cycle_shows_when_only_even_rounds_are_recorded(keep):
    record = el.Record(every=10, keep=keep)
    assert verdict(example("affine"), el.Hedge(3), 2000, record=record) == "oscillating"


@pytest.mark.parametrize("rule", [el.Hedge(), el.Hedge(1), Replicator()], ids=repr)
@pytest.mark.parametrize("rounds", [1, 3, 1000])
def test_a_start_on_a_single_route_is_stalled(rule, rounds):
    for game in crowd(start=(1, 0, 1, 0, 0)), example("corridor", start=[0, 1]):
        assert verdict(game, rule, rounds) == "stalled"


def test_a_start_at_the_equilibrium_is_converged():
    assert verdict(crowd(start=tuple(CROWD_EQUILIBRIUM)), el.Hedge(0.5), 100) == "converged"


@pytest.mark.parametrize("game", [GAMES["function"], GAMES["listed"]])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("step", "expected"), [(el.Schedule(1, 0.6), "still converging"), (0.3, "oscillating")]
)
def test_noise_dies_down_only_under_shrinking_steps(game, seed, step, expected):
    assert verdict(game(noise=0.3), el.Hedge(step), 2000, seed=seed, replicates=4) == expected


@pytest.mark.parametrize("step", [0.1, 1])
def test_matching_pennies_oscillates(step):
    game = MatrixGame(PENNIES, start=[0.8, 0.2, 0.4, 0.6])
    assert verdict(game, el.Hedge(step), 2000) == "oscillating"


def test_a_dreadful_option_does_not_hide_a_cycle():
    game = el.SimplexGame(lambda x: np.array([x[0], x[1] + 0.1, 1e9]), [3])
    assert verdict(game, el.Hedge(20), 300) == "oscillating"


def test_with_the_game_a_bandit_is_judged_by_its_estimate():
    game = MatrixGame([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
    assert status(el.play(game, Bandit(), 2000, seed=0), game) == "converged"


MARKET = CournotGame([10, 20], (0, 100))
OPEN_MARKET = CournotGame([10, 20], (-np.inf, np.inf), start=1)


@pytest.mark.parametrize("judged", [False, True])
@pytest.mark.parametrize(
    ("game", "step", "rounds", "expected"),
    [
        (MARKET, 0.1, 500, "converged"),
        (MARKET, 1e-4, 500, "still converging"),
        (MARKET, 0, 500, "stalled"),
        (MARKET, 50, 500, "oscillating"),
        (MARKET, 50, 5000, "oscillating"),
        (OPEN_MARKET, 0.7, 100, "diverged"),
    ],
)
def test_gradient_play_in_boxes(judged, game, step, rounds, expected):
    assert status(el.play(game, GradientPlay(step), rounds), game if judged else None) == expected


def test_only_the_game_tells_a_stall_from_an_arrival_in_boxes():
    result = el.play(MARKET, GradientPlay(el.Schedule(0.05, 2)), 2000)
    assert status(result, MARKET) == "stalled"


@pytest.mark.parametrize("seed", range(3))
def test_a_seekers_probes_are_no_oscillation(seed):
    game = CournotGame([10, 20], (0, 100), noise=1)
    result = el.play(game, Seeking(), 5000, seed=seed)
    assert {status(result), status(result, game)} <= {"converged", "still converging"}


@pytest.mark.large
@pytest.mark.parametrize(
    ("step", "expected"),
    [(1, "oscillating"), (100, "oscillating"), (0.001, "still converging")],
)
def test_constant_steps_on_sioux_falls(data, step, expected):
    game = el.RoutingGame(el.read_roads(data / "tntp" / "SiouxFalls"))
    assert verdict(game, el.Hedge(step), 200) == expected


def test_a_solution_has_the_solvers_verdict():
    assert status(el.solve(example("corridor").roads)) == "converged"


def test_a_saved_run_has_the_same_status(tmp_path):
    el.play(crowd(), el.Hedge(50), 300).save(tmp_path / "run.nc")
    assert status(el.Result.load(tmp_path / "run.nc")) == "oscillating"


def test_a_run_without_a_gap_is_refused():
    with pytest.raises(el.InputError, match="records its gap"):
        verdict(crowd(), el.Hedge(), 10, record=el.Record(keep=["regret"]))
