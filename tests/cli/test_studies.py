"""`calibrate`, `tolls` and `attack`, and the scenarios that replay their answers."""

from pathlib import Path

import pandas as pd
import pytest
from command_line import equilearn, refusal, summary_of

#: Two roads from 1 to 2 with the times 1 + x and 2 + 2y, and one from 3 that joins them.
LINKS = "id,from,to,free_time,capacity,b,power\na,1,2,1,1,1,1\nb,1,2,2,1,1,1\nc,3,1,1,100,1,1\n"
SCENARIO = '[game]\nkind = "roads"\nnetwork = "links.csv"\ndemand = "trips.csv"\n'
FILES = "in/links.csv", "in/trips.csv"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/links.csv").write_text(LINKS)
    Path("in/trips.csv").write_text("origin,destination,trips\n1,2,6\n3,2,4\n")
    Path("counts.csv").write_text("link,count\na,1400\nb,700\nc,900\n")


def scenario(more):
    Path("in/case.toml").write_text(SCENARIO + more)
    return "in/case.toml"


GROUPS = '[[players]]\nname = "rich"\ntoll_factor = 0.5\n[[players]]\nname = "poor"\n'
TOLLED = '[[events]]\nkind = "toll"\nlinks = ["b"]\nadd = 0.3\ngroups = ["poor"]\n'


@pytest.mark.parametrize("more", ["", "[[players]]\ntoll_factor = 2\n", GROUPS + TOLLED])
def test_the_replay_of_tolls_has_their_total(more, monkeypatch):
    found = summary_of("tolls", scenario(more), "--links", 1, "--solves", 20, "--out", "out")
    assert [row["link"] for row in found["links"]] == ["a"]
    assert found["share"] == pytest.approx(1, rel=1e-4)
    monkeypatch.chdir("in")
    for command in "solve", "run":
        replayed = summary_of(command, "../out/replay.toml")
        assert replayed["total_travel_time"] == pytest.approx(found["total_travel_time"], rel=1e-5)


@pytest.mark.parametrize(("more", "share"), [("", 1), ("", 0.8), (GROUPS + TOLLED, 0.8)])
def test_learners_reach_the_total_of_an_attack(more, share):
    flags = "--links", 2, "--add", 9, "--believers", share, "--out", "out"
    found = summary_of("attack", scenario(more), *flags)
    assert found["total_travel_time"] > 1.1 * found["base_travel_time"]
    replayed = summary_of("run", "out/replay.toml")
    assert replayed["total_travel_time"] == pytest.approx(found["total_travel_time"], rel=1e-4)
    assert "verified" in Path("out/report.html").read_text("utf-8")


def test_learners_reach_the_total_of_a_hijack():
    signalled = scenario('[[signals]]\nname = "s"\nphases = [["a"], ["b"]]\n')
    ran = equilearn("attack", signalled, "--hijack", 1, "--out", "out")
    assert "Hijacking 1 signal raises" in ran.out
    (left,) = pd.read_csv("out/remedy.csv")["share_left"]
    # With greens of 0.1 and 0.9, the times are 1 + 5x and 2 + 10y / 9. Link c takes 4.16 in all.
    total = 10 * (1 + 5 * 109 / 55) + 4.16
    assert summary_of("run", "out/replay.toml")["total_travel_time"] == pytest.approx(total)
    assert left == 0


CLASSES = (
    '[[game.classes]]\nname = "car"\nshare = 0.7\n[[game.classes]]\nname = "van"\nshare = 0.3\n'
)
OWN = '[[game.classes]]\nname = "bus"\ntrips = [{ from = 3, to = 2, trips = 1 }]\n'


@pytest.mark.parametrize("more", ["", "demand_scale = 3\n" + CLASSES + OWN, 'decimal = ","\n'])
def test_the_calibrated_demand_gives_the_calibrated_flows(more):
    found = summary_of("calibrate", scenario(more), "--counts", "counts.csv", "--out", "out")
    assert found["counts"]["percent_rmse"] < 2 < found["prior"]["percent_rmse"]
    replayed = summary_of("solve", "out/replay.toml", "--counts", "counts.csv")
    assert replayed["counts"]["total_flow"] == pytest.approx(found["counts"]["total_flow"])
    assert replayed["total_travel_time"] == pytest.approx(found["total_travel_time"])


def test_a_replay_has_the_last_round_and_the_reading_of_the_prior():
    Path("in/trips.csv").write_text("origin,destination,trips,mode\n1,2,6,car\n3,2,4,van\n")
    closure = '[[events]]\nkind = "closure"\nlinks = ["b"]\nrounds = [100, 400]\n'
    flags = "--counts", "counts.csv", "--ignore", "mode", "--out", "out"
    found = summary_of("calibrate", scenario(closure), *flags)
    replayed = summary_of("solve", "out/replay.toml")
    assert replayed["total_travel_time"] == pytest.approx(found["total_travel_time"])


def test_zone_totals_make_the_prior_and_solve_reads_the_demand():
    Path("zones.csv").write_text("zone,productions,attractions\n1,1000,0\n3,1000,0\n2,0,1\n")
    flags = "--zone-totals", "zones.csv", "--counts", "counts.csv", "--out", "out"
    ran = equilearn("calibrate", FILES[0], *flags)
    assert "The trips go from 2,000 to 2,09" in ran.out
    solved = summary_of("solve", FILES[0], "out/demand.csv", "--counts", "counts.csv")
    assert solved["counts"]["geh_under_5"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("tolls", "--links", 4), "more than the 3 candidates"),
        (("tolls", "--links", 1, "--candidate", "z"), "no link with the id z"),
        (("attack", "--links", 1), "Give --links K and --add X"),
        (("attack", "--hijack", 1), "have 0 signals"),
        (("attack", "--hijack", 1, "--add", 1), "takes no --links"),
        (("calibrate",), "--counts FILE"),
        (("calibrate", "--counts", "counts.csv", "--decay-time", 1), "needs --zone-totals"),
    ],
)
def test_bad_requests_get_a_message(arguments, message):
    assert message in refusal(arguments[0], *FILES, *arguments[1:])
