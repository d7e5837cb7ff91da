"""The commands take turns by flags and by scenario keys, and write turning flows."""

import json

import pandas as pd
import pytest
from road_files import write

from equilearn.cli.app import main

# The ban sends traffic on link 3 to a dead end and back, or else over the slow link 5.
LINKS = "from,to,time,capacity\n1,2,1,1e9\n2,3,1,1e9\n2,4,1,1e9\n4,2,1,1e9\n1,3,9,1e9\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "city").mkdir()
    write(tmp_path, bans_csv="from_link,to_link,penalty\n1,2,banned\n")
    scenario = '[game]\nkind = "roads"\nnetwork = "links.csv"\n'
    write(tmp_path / "city", links_csv=LINKS, demand_csv="from,to,trips\n1,3,10\n", s_toml=scenario)


def summary(capsys, *arguments):
    assert not main([*arguments, "--json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("network", ["city/links.csv", "city/s.toml"])
@pytest.mark.parametrize(("u_turns", "time"), [("allow", 40), ("forbid", 90)])
def test_solve_keeps_to_the_turns_of_its_flags(capsys, network, u_turns, time):
    solved = summary(capsys, "solve", network, "--turns", "bans.csv", "--u-turns", u_turns)
    assert solved["total_travel_time"] == pytest.approx(time)


@pytest.mark.parametrize("command", ["solve", "learn"])
def test_turning_flows_are_written_only_with_turns(capsys, tmp_path, command):
    summary(capsys, command, "city/s.toml", "--set", "game.turns=../bans.csv", "--out", "out")
    flows = pd.read_csv(tmp_path / "out" / "turn_flows.csv")
    assert list(flows) == ["from_link", "to_link", "flow"]
    assert flows.round(1).to_numpy().tolist() == [[1, 3, 10], [3, 4, 10], [4, 2, 10]]
    summary(capsys, command, "city/s.toml", "--out", "out")
    assert not (tmp_path / "out" / "turn_flows.csv").exists()


def test_rank_keeps_to_the_turns(capsys):
    ranked = summary(capsys, "rank", "city/links.csv", "--turns", "bans.csv")
    assert ranked["total_travel_time"] == pytest.approx(40)
