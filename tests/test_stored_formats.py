"""Files of each released format version, which every later release must open whole."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import equilearn as el

pytestmark = pytest.mark.parametrize(
    "folder", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name
)


def test_a_solution_opens_and_warm_starts(folder):
    solution = el.Solution.load(folder / "solution.nc")
    assert_allclose(solution.routes()[["flow", "cost"]], [[2, 92]] * 3)
    assert el.solve(el.EXAMPLES["braess"](), start=solution).meta["sweeps"] == 1


@pytest.mark.parametrize("name", ["solution.nc", "run.nc"])
def test_a_stored_result_gives_every_column_of_its_links(folder, name):
    result = el.Result.load(folder / name)
    links = el.link_table(result)
    assert_allclose(links["volume_over_capacity"] * links["capacity"], links["flow"])
    assert el.data_warnings(result) == []


def test_a_run_opens_and_gives_its_report(folder, tmp_path):
    run = el.Result.load(folder / "run.nc")
    assert_allclose(run.data.action[1, 0, :3], [0.150550, 0.269787, 0.579663], atol=5e-7)
    assert run.has_links and run.has_rounds
    el.write_report(run, tmp_path / "report.html")
    assert "strongly-convex" in (tmp_path / "report.html").read_text("utf-8")


def test_a_seeker_goes_on(folder):
    seeker = el.Seeker.load(folder / "seeker.json")
    assert seeker.rounds == 200
    for _ in range(300):
        seeker.tell(-((seeker.ask() - 6) ** 2))
    assert seeker.estimate == pytest.approx(6, abs=0.05)


def test_a_scenario_runs(folder):
    result = el.Scenario.load(folder / "scenario.toml").run()
    assert result.data.final_flow[0, 0] == pytest.approx(3226.079, abs=1e-3)
