import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from simplex_cases import CROWD_EQUILIBRIUM, PENNIES, crowd, example

import equilearn as el
from equilearn.analysis.convergence.status import status
from equilearn.games.cournot import CournotGame
from equilearn.games.matrix import MatrixGame
from equilearn.report.words import what_happened
from equilearn.rules.box.gradient_play import GradientPlay
from equilearn.rules.box.seeking.rule import Seeking
from equilearn.rules.simplex.replicator import Replicator
from equilearn.rules.simplex.sampling import Bandit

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
    assert verdict(game(noise=0.3), el.Hedge(step), 2000, seed=seed, replicates=16) == expected


@pytest.mark.parametrize("step", [0.1, 1])
def test_matching_pennies_oscillates(step):
    game = MatrixGame(PENNIES, start=[0.8, 0.2, 0.4, 0.6])
    assert verdict(game, el.Hedge(step), 2000) == "oscillating"


def test_a_dreadful_option_does_not_hide_a_cycle():
    game = el.SimplexGame(lambda x: np.array([x[0], x[1] + 0.1, 1e9]), [3])
    assert verdict(game, el.Hedge(20), 300) == "oscillating"


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("forbidden", [-1e5, -1e9])
def test_a_forbidden_row_does_not_hide_a_cycle(seed, forbidden):
    rng = np.random.default_rng(seed)
    wins = np.eye(3) + rng.random((3, 3)) / 5
    payoffs = [np.vstack([wins, np.full(3, forbidden)]), np.vstack([-wins, rng.random(3)])]
    assert verdict(MatrixGame(payoffs), el.Hedge(1), 3000) == "oscillating"


def test_a_forbidden_row_that_is_all_but_gone_is_no_arrival():
    """Its share is below the tolerance while nothing else has had time to move."""
    payoffs = [[[1, 1], [0, 0], [-1e7, -1e7]], [[1, 0], [1, 0], [1, 0]]]
    assert verdict(MatrixGame(payoffs), el.Hedge(1.2e-9), 1000) == "still converging"


@pytest.mark.parametrize("rounds", [30, 100, 3000])
def test_the_unit_and_origin_of_the_payoffs_do_not_matter(rounds):
    payoffs = np.array([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
    said = {
        verdict(MatrixGame(unit * (payoffs + origin)), el.Hedge(0.15 / unit), rounds)
        for unit in (1e-9, 1, 1e9)
        for origin in (0, -1, 1e6)
    }
    assert said == {"still converging" if rounds == 30 else "converged"}


@pytest.mark.parametrize("rounds", [100, 1000, 7000, 100_000])
def test_shapleys_game_cycles_at_any_horizon(rounds):
    payoffs = [np.eye(3), np.roll(np.eye(3), 1, axis=1)]
    game = MatrixGame(payoffs, start=[0.5, 0.3, 0.2, 0.2, 0.3, 0.5])
    assert verdict(game, el.Hedge(1), rounds) == "oscillating"


def test_a_lucky_last_round_is_no_equilibrium():
    game = example("corridor", groups=[el.Group(lag=2)])
    gaps = el.play(game, el.Hedge(0.15), 20_000, record=el.Record(every=1)).data.relative_gap
    late = gaps.sel(round=slice(500, None))[:, 0]
    result = el.play(game, el.Hedge(0.15), int(late.idxmin()))
    summary = el.summarize(result)
    assert summary["relative_gap"] < 1e-3 and summary["worst_recent_gap"] > 0.01
    assert status(result, tolerance=1e-3) == "oscillating"
    assert summary["verdict"] == "oscillating"
    words = " ".join(what_happened(summary))
    assert "lately been as high as" in words and "to equilibrium" not in words


def test_one_replicate_that_has_not_arrived_decides():
    good, bad = (el.play(crowd(), el.Hedge(step), 1000) for step in (0.5, 50))
    for runs, expected in ([good] * 20, "converged"), ([good] * 19 + [bad], "oscillating"):
        data = xr.concat([run.data for run in runs], "replicate")
        assert status(el.Result(data, good.meta)) == expected


def test_replicates_that_ended_apart_are_not_averaged():
    game = MatrixGame([np.eye(2), np.eye(2)], noise=0.5)
    result = el.play(game, el.Hedge(0.5), 1000, replicates=10, seed=1)
    summary, on_first = el.summarize(result), round(result.data.final_estimate[:, 0].sum().item())
    assert (summary["verdict"], summary["estimate"]) == ("converged", None)
    ends = {round(end["estimate"][0][0], 9): end["replicates"] for end in summary["ends"]}
    assert ends == {1: on_first, 0: 10 - on_first}
    assert "ended apart" in " ".join(what_happened(summary))


def test_replicates_that_noise_alone_scatters_are_averaged():
    summary = el.summarize(el.play(crowd(noise=0.3), el.Hedge(0.3), 1000, replicates=50, seed=1))
    assert_allclose(np.hstack(summary["estimate"]), CROWD_EQUILIBRIUM, atol=0.05)


@pytest.mark.parametrize("record", [el.Record(at=[]), el.Record(at=[999])], ids=repr)
@pytest.mark.parametrize("step", [0.5, 50])
def test_a_sparse_record_cannot_tell(record, step):
    assert verdict(crowd(), el.Hedge(step), 1000, record=record) == "cannot tell yet"


def test_a_record_in_step_with_a_cycle_is_not_taken_for_a_stall():
    record = el.Record(every=10, keep=["relative_gap"])
    assert verdict(example("affine"), el.Hedge(3), 2000, record=record) == "cannot tell yet"


def test_a_stray_between_the_records_is_no_convergence():
    calls = itertools.count(1)
    game = el.SimplexGame(lambda x: np.array([0, -1.0 if next(calls) == 950 else 1.0]), [2])
    result = el.play(game, el.MirrorDescent(0.5, el.Euclidean()), 1000)
    assert not result.data.gap[-20:].any() and status(result) == "cannot tell yet"


def test_the_default_record_ends_with_consecutive_rounds_and_is_no_longer_for_it():
    for rounds in [*range(101, 400), 1000, 10**6]:
        marks = el.Record().marks(rounds)
        assert marks[-4:].tolist() == [*range(rounds - 3, rounds + 1)] and len(marks) <= 100


@pytest.mark.parametrize("daily", [True, False])
def test_empty_roads_are_not_at_equilibrium(daily):
    game = example("corridor", events=[el.Closure([1, 2], rounds=(10, None))], daily=daily)
    summary = el.summarize(el.play(game, el.Hedge(0.05), 100))
    words = " ".join(what_happened(summary))
    assert (summary["verdict"], summary["stranded"]) == ("cannot tell yet", 7000)
    assert "nobody travels" in words and "7,000 trips" in words and "at equilibrium" not in words


def test_a_stored_verdict_is_not_trusted():
    result = el.play(crowd(), el.Hedge(50), 300)
    result.meta["verdict"] = "converged"
    assert el.summarize(result)["verdict"] == "oscillating"


@pytest.mark.slow
def test_random_runs_of_known_outcome_are_judged_rightly(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    from benchmarks.verdicts import FAMILIES, mark, trial

    marks = Counter(mark(trial(seed)) for seed in range(10 * len(FAMILIES)))
    assert marks["false converged"] == 0
    assert marks["wrong"] < 0.02 * marks.total() and marks["right"] > 0.85 * marks.total()


def test_with_the_game_a_bandit_is_judged_by_its_estimate():
    game = MatrixGame([[[3, 0], [5, 1]], [[3, 5], [0, 1]]])
    assert status(el.play(game, Bandit(), 2000, seed=0), game) == "converged"


MARKET = CournotGame([10, 20], (0, 100))
OPEN_MARKET = CournotGame([10, 20], (-np.inf, np.inf), start=1)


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
def test_gradient_play_in_boxes(game, step, rounds, expected):
    result = el.play(game, GradientPlay(step), rounds)
    assert status(result, game) == expected
    # Play alone shows swings, but not whether it heads for an equilibrium.
    assert status(result) == (expected if step > 0.5 else "cannot tell yet")


def test_wide_bounds_do_not_make_a_distance_look_small():
    game = CournotGame([10, 20], (0, 1e6))
    result = el.play(game, GradientPlay(0.01), 350)
    assert 10 < result.data.final_estimate.sum() - 170 / 3 < 100
    assert status(result, game) == "still converging"


def test_only_the_game_tells_a_stall_from_an_arrival_in_boxes():
    result = el.play(MARKET, GradientPlay(el.Schedule(0.05, 2)), 2000)
    assert status(result, MARKET) == "stalled"


@pytest.mark.parametrize("seed", range(3))
def test_a_seekers_probes_are_no_oscillation(seed):
    game = CournotGame([10, 20], (0, 100), noise=1)
    result = el.play(game, Seeking(), 5000, seed=seed)
    assert (status(result), status(result, game)) == ("cannot tell yet", "converged")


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
