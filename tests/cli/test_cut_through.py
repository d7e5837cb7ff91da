"""`equilearn cut-through`, and the flags for drivers who follow signs."""

import json

import pandas as pd
import pytest
from command_line import equilearn, refusal, summary_of

import equilearn as el

#: A main road of 10 + x beside a street of 10 + y, whose name needs escaping in a page.
LINKS = """from,to,free_time,capacity,b,power,length,link_type
1,2,10,10,1,1,3,main
1,2,10,10,1,1,2,<b>street
"""
AVOID = "--avoid", "<b>street=2"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "links.csv").write_text(LINKS)
    (tmp_path / "trips.csv").write_text("origin,destination,trips\n1,2,30\n")
    return tmp_path / "links.csv", tmp_path / "trips.csv"


@pytest.mark.parametrize("command", [["solve"], ["learn", "--rounds", 2000, "--seed", 1]])
@pytest.mark.parametrize(("share", "trips"), [([], 5), (["--app-share", 0.3], 9)])
def test_flags_split_the_drivers(files, command, share, trips):
    summary = summary_of(*command, *files, *AVOID, *share)
    assert summary["through_traffic"]["through_trips"] == pytest.approx(trips, rel=1e-3)
    assert [row["group"] for row in summary["groups"]] == ["signs", "app"][: 1 + bool(share)]


def test_the_file_of_links_has_their_through_traffic(files, tmp_path):
    summary_of("solve", *files, *AVOID, "--out", tmp_path / "out")
    assert list(pd.read_csv(tmp_path / "out" / "links.csv")["through_flow"]) == pytest.approx(
        [0, 5]
    )


def test_the_curve_is_printed_and_written(files, tmp_path):
    out = tmp_path / "out"
    ran = equilearn("cut-through", *files, *AVOID, "--shares", "0,0.3,1", "--out", out)
    assert ran.status == 0 and "goes from 10 to 30 length units," in ran.out
    rows = json.loads((out / "summary.json").read_text())["curve"]
    for table in pd.read_csv(out / "curve.csv"), pd.DataFrame(rows):
        assert list(table["through_distance"]) == pytest.approx([10, 18, 30], rel=1e-4)
    page = (out / "report.html").read_text("utf-8")
    assert page.count("<svg") == 3 and "&lt;b&gt;street" in page and "<b>street" not in page
    assert (out / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cut-through"], "No group follows signs"),
        (["solve", "--app-share", 0.5], "No group follows signs"),
        (["cut-through", "--avoid", "lane=2"], "type 'lane'"),
        (["learn", "--avoid", "main=far"], "a number after each type"),
        (["solve", *AVOID, "--set", "players=3"], "players"),
        (["solve", "--avoid", "main"], "TYPE=F"),
        (["cut-through", *AVOID, "--shares", "half"], "--shares"),
        (["solve", *AVOID, "--app-share", 30], "at most 1"),
    ],
)
def test_a_faulty_flag_is_named(files, arguments, message):
    assert message in refusal(arguments[0], *files, *arguments[1:])


def test_a_flag_does_not_guess_which_group_follows_signs():
    assert "which of the scenario's groups" in refusal("solve", "apps", "--avoid", "street=2")


@pytest.mark.slow
def test_the_example_shows_rat_running_and_a_measure_that_curbs_it():
    rows = summary_of("cut-through", "rat-running", "--shares", "0,0.5,1")["curve"]
    through = pd.DataFrame(rows).set_index(["case", "app_share"])["through_distance"]
    assert through["base", 0] < 0.01 * through["base", 0.5]
    assert (through["scheme"] < 0.5 * through["base"])[[0.5, 1]].all()


@pytest.mark.slow
def test_learners_of_the_example_cut_through_as_its_equilibrium_does():
    learned = el.summarize(el.Scenario.load("rat-running").run())["through_traffic"]
    solved = summary_of("solve", "rat-running")["through_traffic"]
    assert learned["through_distance"] == pytest.approx(solved["through_distance"], rel=0.05)
