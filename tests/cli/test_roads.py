"""The commands learn and solve."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from command_line import contents, equilearn, refusal, summary_of
from pytest import approx

from equilearn.engine.result import Result

# Two parallel links of times 1 + x and 2 + x for three trips, and then a free connector.
NETWORK = """<NUMBER OF ZONES> 3
<NUMBER OF NODES> 3
<FIRST THRU NODE> 1
<NUMBER OF LINKS> 3
<END OF METADATA>
~ init term capacity length time b power speed toll type ;
1 2 1 1 1 1 1 0 1 1 ;
1 2 2 1 2 1 1 0 0 1 ;
2 3 1 1 0 0 1 0 0 1 ;
"""
TRIPS = "<NUMBER OF ZONES> 3\n<END OF METADATA>\nOrigin 1\n1 : 4.0; 3 : 3.0;\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "two_net.tntp").write_text(NETWORK)
    (tmp_path / "two_trips.tntp").write_text(TRIPS)


@pytest.mark.parametrize("command", ["learn", "solve"])
def test_the_promised_files_and_keys_hold_the_equilibrium(command, tmp_path):
    summary = summary_of(command, "two_net.tntp", "two_trips.tntp", "--out", "out")
    assert summary["demand"] == {"read": 7, "assigned": 3, "intrazonal": 4, "dropped": 0}
    assert (summary["total_travel_time"], summary["objective"]) == approx((9, 6.5))
    assert summary["relative_gap"] < 1e-8 < summary["seconds"]
    written = contents(tmp_path / "out")
    assert set(written) == {"summary.json", "result.nc", "report.html", "links.csv"}
    assert summary.items() <= json.loads(written["summary.json"]).items()
    assert written["links.csv"].startswith(b"link,from,to,flow,time,cost")
    links = pd.read_csv("out/links.csv").iloc[:, :6].to_numpy()
    assert links == approx(np.array([[1, 1, 2, 2, 3, 3], [2, 1, 2, 1, 3, 3], [3, 2, 3, 3, 0, 0]]))
    assert Result.load("out/result.nc").status == summary["status"]


@pytest.mark.parametrize("command", ["learn", "solve"])
def test_a_toll_counts_in_the_cost_and_not_in_the_time(command):
    summary_of(command, "two_net.tntp", "--toll-factor", 1, "--distance-factor", 2, "--out", "out")
    links = pd.read_csv("out/links.csv")
    assert links.flow.tolist() == approx([1.5, 1.5, 3])
    assert (links.cost - links.time).tolist() == approx([3, 2, 2])


def test_a_run_says_what_it_read_and_what_happened():
    said = equilearn("learn", "two_net.tntp", "--seed", 5).out
    for part in "3 links", "7 read = 3 assigned + 4 within a zone + 0 dropped", "with seed 5":
        assert part in said
    assert "After 1,000 rounds" in said and "traffic is at equilibrium" in said


def test_noise_is_a_share_of_the_cost_and_follows_the_seed():
    def gap(*arguments):
        return summary_of(*arguments, "--rounds", 20)["relative_gap"]

    flagged = gap("learn", "braess", "--noise", 0.1, "--seed", 1)
    keys = "--set", "game.relative_noise=0.1", "--set", "game.routes=auto"
    assert flagged == gap("run", "braess", *keys, "--seed", 1)
    assert flagged != gap("learn", "braess", "--noise", 0.1, "--seed", 2)


@pytest.mark.parametrize("command", ["learn", "solve"])
def test_trips_without_a_route_are_refused_or_counted(command, tmp_path):
    (tmp_path / "two_trips.tntp").write_text(TRIPS + "Origin 3\n1 : 5.0;\n")
    assert "from zone 3 to zone 1 for its 5 trips" in refusal(command, "two_net.tntp")
    assert summary_of(command, "two_net.tntp", "--drop-unreachable")["demand"]["dropped"] == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [(NETWORK[:-35], "two_net.tntp"), (NETWORK.replace("1 2 2 1", "1 2 -2 1"), "capacity")],
)
def test_a_broken_network_is_refused(text, cause, tmp_path):
    (tmp_path / "two_net.tntp").write_text(text)
    assert cause in refusal("learn", "two_net.tntp")


def test_braess_has_its_known_optimum_and_price_of_anarchy():
    assert summary_of("solve", "braess", "--objective", "system")["total_travel_time"] == approx(
        498
    )
    assert summary_of("solve", "braess", "--price-of-anarchy")["price_of_anarchy"] == approx(
        552 / 498
    )


def test_a_solve_that_stops_short_says_so_with_status_3():
    summary = summary_of("solve", "city", "--max-sweeps", 1, "--out", "out", status=3)
    assert (summary["status"], summary["relative_gap"] > 1e-8) == ("capped", True)
    assert "stopped short" in equilearn("solve", "city", "--max-sweeps", 1).out


def test_the_optional_tables_agree_with_the_links():
    flags = "--routes", "--skims", "--omx", "--tntp", "--select-link", 2
    summary_of("solve", "two_net.tntp", *flags, "--out", "out")
    assert sorted(pd.read_csv("out/routes.csv").flow) == approx([1, 2])
    assert pd.read_csv("out/skims.csv").cost.tolist() == approx([3])
    assert pd.read_csv("out/select_link.csv").flow.tolist() == approx([1])
    assert pd.read_csv("out/flow.tntp", sep="\t").Volume.tolist() == approx([2, 1, 3])
    with h5py.File("out/skims.omx") as file:
        assert file["data/cost"][0].tolist() == approx([0, 3, 3])


def test_geojson_needs_coordinates(tmp_path):
    assert "coordinates" in refusal("solve", "two_net.tntp", "--geojson", "--out", "out")
    (tmp_path / "two_node.tntp").write_text("node x y ;\n1 0 0 ;\n2 1 0 ;\n3 1 5 ;\n")
    summary_of("learn", "two_net.tntp", "--geojson", "--out", "out")
    last = json.loads((tmp_path / "out/links.geojson").read_text())["features"][-1]
    assert last["geometry"]["coordinates"] == [[1, 0], [1, 5]]
    assert last["properties"]["flow"] == approx(3)


def test_both_commands_start_from_an_earlier_solve():
    summary_of("solve", "two_net.tntp", "--gap", 1e-12, "--out", "out")
    start = "--start", "out/result.nc"
    assert summary_of("learn", "two_net.tntp", "--rounds", 1)["relative_gap"] > 1e-2
    assert summary_of("learn", "two_net.tntp", "--rounds", 1, *start)["relative_gap"] < 1e-6
    doubled = summary_of("solve", "two_net.tntp", "--set", "game.demand_scale=2", *start)
    assert doubled["total_travel_time"] == approx(6 * 4.5)


def test_each_demand_file_is_a_class(tmp_path):
    (tmp_path / "trucks.csv").write_text("origin,destination,trips\n1,3,3\n")
    summary = summary_of("solve", "two_net.tntp", "two_trips.tntp", "trucks.csv")
    assert summary["total_travel_time"] == approx(6 * 4.5)


def test_a_folder_of_results_does_not_hide_the_example_that_it_is_named_after():
    first, second = (summary_of("solve", "braess", "--out", "braess") for _ in range(2))
    assert first["total_travel_time"] == second["total_travel_time"] == approx(552)


def test_a_catalogue_name_reaches_the_published_objective(data):
    assert summary_of("solve", "sioux-falls")["objective"] == approx(4231335.287107, rel=1e-8)


def test_a_flag_that_every_group_or_class_overrides_is_refused():
    noisy = "learn", "braess", "--rounds", 3, "--set", "players.relative_noise=0.2"
    assert "--set players.relative_noise=" in refusal(*noisy, "--noise", 0)
    tolled = "solve", "braess", "--set", 'game.classes=[{name="a", share=1, toll_factor=2}]'
    assert "--set game.classes.toll_factor=" in refusal(*tolled, "--toll-factor", 0)
    (cost,) = (note for note in summary_of(*tolled)["notes"] if "A link's cost" in note)
    assert cost == "A link's cost is time + 2 x toll."
