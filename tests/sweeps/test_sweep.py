"""Sweeps on threads: their numbers, resuming, failed cells and bad grids."""

import shutil
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sweep_cases import on_threads, two_roads

from equilearn._util.errors import FellShortError, InputError
from equilearn.io.roads.catalogue import CATALOGUE
from equilearn.report.summary import summarize
from equilearn.scenarios.scenario import Scenario
from equilearn.sweeps import run
from equilearn.sweeps.grid import parse_vary
from equilearn.sweeps.input_files import InputCache, on_copies
from equilearn.sweeps.result import Sweep

NOISES = {"game.noise": [0.0, 0.5, 2.0]}


def counts(result):
    return tuple(result.meta[key] for key in ("played", "reused", "failed"))


def test_each_cell_has_the_numbers_of_a_plain_run(tmp_path):
    scenario = Scenario.load(two_roads(tmp_path))
    result = on_threads(scenario, NOISES | {"seed": [7, 3]}, tmp_path / "out")
    table = pd.read_csv(tmp_path / "out" / "table.csv")
    assert len(table) == 6
    for _, row in table.iterrows():
        values = {"game.noise": row["game.noise"], "seed": row["seed"]}
        alone, cell = scenario.changed(values).run().data, result.data.sel(values)
        np.testing.assert_array_equal(cell["final_flow"], alone["final_flow"])
        np.testing.assert_array_equal(cell["relative_gap"], alone["relative_gap"][-1])
        np.testing.assert_allclose(cell["objective_by_round"], alone["objective"].mean("replicate"))
        assert row["relative_gap"] == pytest.approx(alone["relative_gap"].values[-1].mean(), 1e-14)
    xr.testing.assert_equal(Sweep.load(tmp_path / "out" / "result.nc").data, result.data)


def test_cells_of_different_shapes_line_up_by_label():
    scenario = Scenario.load("rock-paper-scissors")
    data = on_threads(scenario, {"rounds": [5, 3], "replicates": [1, 2]}).data
    assert data["gap"].isnull().values.tolist() == [[[False, True], [False, False]]] * 2
    history = data["gap_by_round"].sel(replicates=1)
    expected = scenario.changed({"rounds": 5}).run().data["gap"].values[:, 0]
    np.testing.assert_array_equal(history, [expected, [*expected[:3], np.nan, np.nan]])


@pytest.mark.parametrize(
    ("name", "replicates", "workers"),
    [("wireless", 300, 3), ("strongly-convex", 20, 5), ("false-report", 3, 2)],
)
def test_a_split_ensemble_has_the_numbers_of_a_whole_one(name, replicates, workers, monkeypatch):
    changes = {"rounds": 120, "replicates": replicates, "game.noise": 0.5}
    scenario, widths, play = Scenario.load(name).changed(changes), [], Scenario.run
    whole = on_threads(scenario)

    def noted(*arguments, **options):
        result = play(*arguments, **options)
        widths.append(result.data.sizes["replicate"])
        return result

    monkeypatch.setattr(Scenario, "run", noted)
    split = on_threads(scenario, threads=workers)
    assert len(widths) > 1 and sum(widths) == replicates
    xr.testing.assert_identical(split.data, whole.data)
    assert split.table.drop(columns="seconds").equals(whole.table.drop(columns="seconds"))


def test_an_executor_needs_only_submit_and_is_taken_to_have_a_worker_for_each_core(monkeypatch):
    class Inline(Executor):
        def submit(self, task, *arguments):
            tasks.append(task.__name__)
            (future := Future()).set_result(task(*arguments))
            return future

    tasks, scenario = [], Scenario.load("rock-paper-scissors").changed({"replicates": 8})
    monkeypatch.setattr("equilearn.sweeps.executors.usable_cores", lambda: 3)
    assert run.sweep(scenario, executor=Inline()).status == "done"
    assert run.sweep(scenario, executor=Inline(), workers=1).status == "done"
    assert tasks == [*["play_part"] * 3, "join_parts", "play_whole"]


def test_an_interrupted_sweep_without_a_seed_resumes_with_the_same_one(tmp_path, monkeypatch):
    path, out, play = two_roads(tmp_path), tmp_path / "out", run.play_cells

    def cut_short(*arguments):
        yield next(play(*arguments))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run, "play_cells", cut_short)
        on_threads(path, NOISES, out)
    resumed = on_threads(path, NOISES, out)
    assert counts(resumed) == (2, 1, 0)
    fresh = on_threads(Scenario.load(path).changed({"seed": resumed.table["seed"][0]}), NOISES)
    xr.testing.assert_identical(resumed.data, fresh.data)


def test_only_cells_with_the_same_keys_and_files_are_kept(tmp_path):
    path, out = two_roads(tmp_path), tmp_path / "out"
    first = on_threads(path, NOISES, out)
    assert counts(on_threads(path, {"game.noise": [0.5, 1.0]}, out)) == (1, 1, 0)
    assert counts(on_threads(Scenario.load(path).changed({"rounds": 9}), NOISES, out)) == (3, 0, 0)
    wider = on_threads(two_roads(tmp_path, capacity=900), NOISES, out)
    assert counts(wider) == (3, 0, 0)
    assert (wider.table["total_travel_time"] < first.table["total_travel_time"]).all()
    (tmp_path / "trips.csv").write_text("origin,destination,trips\na,b,50\n")
    np.testing.assert_allclose(on_threads(path, NOISES, out).data["final_flow"].sum("link"), 50)


@pytest.mark.parametrize("damage", [slice(-50, None), slice(0, 512), slice(512, 1024)])
def test_a_damaged_cell_is_played_again(damage, tmp_path):
    first = on_threads(two_roads(tmp_path), NOISES, tmp_path / "out")
    file = next(tmp_path.glob("out/cells/*.npz"))
    content = bytearray(file.read_bytes())
    content[damage] = bytes(len(content[damage]))
    file.write_bytes(content)
    again = on_threads(tmp_path / "two.toml", NOISES, tmp_path / "out")
    assert counts(again) == (1, 2, 0)
    xr.testing.assert_identical(again.data, first.data)


def test_failed_cells_are_reported_and_the_rest_kept(tmp_path):
    path = two_roads(tmp_path)
    (tmp_path / "bad.csv").write_text("origin,destination,trips\na,b,many\n")
    result = on_threads(path, {"game.demand": ["bad.csv", "trips.csv", "none.csv", 5]})
    assert (result.status, counts(result)) == ("partial", (1, 0, 3))
    bad, missing, mistyped = (row["error"] for row in result.failures)
    assert str(tmp_path / "bad.csv") in bad and str(tmp_path / "none.csv") in missing
    assert "game.demand" in mistyped
    assert result.data["objective"].notnull().all("replicate").values.tolist() == [0, 1, 0, 0]


def test_a_cell_whose_solve_fell_short_has_failed_and_is_not_kept(tmp_path, monkeypatch):
    build, path = Scenario.build, two_roads(tmp_path)

    def short_if_noisy(scenario):
        if scenario.keys["game"]["noise"] > 1:
            raise FellShortError("The start was solved only to a gap of 0.3.")
        return build(scenario)

    monkeypatch.setattr(Scenario, "build", short_if_noisy)
    result = on_threads(path, NOISES, tmp_path / "out")
    assert (result.status, counts(result)) == ("partial", (2, 0, 1))
    assert "gap of 0.3" in result.failures[0]["error"]
    assert len(list(tmp_path.glob("out/cells/*.npz"))) == 2
    with pytest.raises(FellShortError):
        on_threads(path, {"game.noise": [2, 3]})


def test_workers_need_none_of_the_original_files(tmp_path):
    class Remote(ThreadPoolExecutor):
        def submit(self, *task):
            shutil.rmtree(tmp_path, ignore_errors=True)
            return super().submit(*task)

    scenario = Scenario.load(two_roads(tmp_path)).changed({"seed": 1})
    expected = on_threads(scenario, NOISES)
    with Remote(1) as executor:
        xr.testing.assert_identical(
            run.sweep(scenario, NOISES, executor=executor).data, expected.data
        )


@pytest.mark.large
def test_a_public_network_travels_with_its_cost_factors(data, monkeypatch):
    assert CATALOGUE["chicago-sketch"].factors
    scenario = Scenario({"game": {"kind": "roads", "network": "chicago-sketch"}})
    expected, inputs = scenario.plan().game.roads(), InputCache().inputs_of(scenario)
    monkeypatch.setattr("equilearn.io.roads.locate.CATALOGUE", {})
    with on_copies(scenario, inputs) as copy:
        roads = copy.plan().game.roads()
    np.testing.assert_array_equal(roads.fixed_cost, expected.fixed_cost)
    np.testing.assert_array_equal(roads.pairs.trips, expected.pairs.trips)


def test_the_report_plots_each_varied_key_and_keeps_text_as_text(tmp_path):
    on_threads(two_roads(tmp_path), NOISES | {"description": ["<b>", "=1+1"]}, tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text()
    assert 'aria-label="Total travel time by game.noise"' in page
    assert 'aria-label="Relative gap by description"' in page
    assert "<b>" not in page
    assert "'=1+1" in (tmp_path / "out" / "table.csv").read_text()


def test_values_on_the_command_line_are_toml_or_words():
    options = ["a=1,0.5", "b=hedge, replicator", "c=[0,1],[2,3]", 'd="x,y"', "e={theta=1,alpha=0}"]
    assert parse_vary(options) == {
        "a": [1, 0.5],
        "b": ["hedge", "replicator"],
        "c": [[0, 1], [2, 3]],
        "d": ["x,y"],
        "e": [{"theta": 1, "alpha": 0}],
    }


@pytest.mark.parametrize(
    ("vary", "said"),
    [
        ({"seed": []}, "list of values"),
        ({"description": ["a", "b\0"]}, "NUL character"),
        ({"seed": "12"}, "list of values"),
        ({"seed": [1, 1.0]}, "value twice"),
        ({"seed": range(10**12)}, "at most 100,000 cells"),
        ({"game.nois": [1, 2]}, "Did you mean 'noise'"),
    ],
)
def test_a_bad_grid_is_refused(vary, said):
    with pytest.raises(InputError, match=said):
        on_threads("braess", vary)


def test_a_sweep_over_an_event_holds_its_verdict_its_cost_and_its_cut_through(tmp_path):
    scenario = Scenario.load("false-report").changed({"events.0.rounds": [50, 99]})
    on_threads(scenario, {"events.0.add": [5.0, 20.0]}).write(tmp_path)
    table = pd.read_csv(tmp_path / "table.csv")
    for row in table.to_dict("records"):
        alone = summarize(scenario.changed({"events.0.add": row["events.0.add"]}).run())
        assert row["verdict"] == alone["verdict"]
        for name in "summed_excess", "peak_excess", "peak_round", "rounds_to_recover":
            assert row[name] == pytest.approx(alone["resilience"][name])
        arterial = alone["cut_through"][0]
        assert row["peak_cut_through.arterial"] == pytest.approx(arterial["peak_share"])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "2 converged" in page and "<h2>Rounds to recover</h2>" in page
    assert f"<td>{table['peak_cut_through.arterial'][1]:.1%}</td>" in page


def test_a_sweep_of_the_first_release_opens_and_gives_its_table_and_page(tmp_path):
    stored = Sweep.load(Path(__file__).parents[1] / "stored/1/sweep.nc")
    stored.write(tmp_path)
    assert pd.read_csv(tmp_path / "table.csv")["events.0.add"].tolist() == [5, 20]
    time = stored.table["total_travel_time"][1]
    assert f"<td>{time:,.0f}</td>" in (tmp_path / "report.html").read_text("utf-8")
