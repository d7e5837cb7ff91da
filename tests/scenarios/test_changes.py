"""The `[[changes]]` of a scenario, in `solve`, `run`, `compare` and sweeps."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import tomli_w
from command_line import equilearn, refusal, summary_of
from pytest import approx
from road_families import uniform_grid

import equilearn as el

PAIR = {
    "kind": "roads",
    "links": [
        {"from": 1, "to": 2, "free_time": t, "capacity": 10, "b": 1, "power": 1, "length": 1}
        for t in (1, 2)
    ],
    "nodes": [{"id": 1, "x": 0, "y": 0}, {"id": 2, "x": 1, "y": 0}],
    "trips": [{"from": 1, "to": 2, "trips": 10}],
}
NEW = {"id": "bypass", "from": 1, "to": 2, "free_time": 1, "capacity": 10, "b": 1, "power": 1}
NEW["length"] = 1


@pytest.fixture
def write(tmp_path):
    def scenario(name="scheme", game=PAIR, **keys):
        (path := tmp_path / f"{name}.toml").write_text(tomli_w.dumps({"game": game, **keys}))
        return path

    return scenario


def random_edits(rng, links):
    """Return some changes, and the table of links with the same edits made by hand."""
    links, changes = links.copy(), []
    for step, kind in enumerate(rng.integers(7, size=8)):
        ids = rng.choice(links.index, 3, replace=False).tolist()
        value, change = float(rng.uniform(0.5, 3)), {"links": ids}
        if step % 3 == 0:
            ids, change = links.index[links["facility_type"] == "b"], {"links": {"type": "b"}}
        if kind == 0:
            links.loc[ids, "capacity"] *= value
            change["capacity_factor"] = value
        elif kind < 4:
            key, column = [("capacity",) * 2, ("free_time", "free_flow_time"), ("toll",) * 2][
                kind - 1
            ]
            links.loc[ids, column] = change[key] = value * (20 if key == "capacity" else 1)
        elif kind == 4:
            at_limit = 60 * links.loc[ids, "length"] / (20 * value)
            links.loc[ids, "free_flow_time"] = np.maximum(
                links.loc[ids, "free_flow_time"], at_limit
            )
            change |= {"speed_limit": 20 * value, "speed_unit": "km/h"}
        elif kind == 5:
            links, change = links.drop(ids[:1]), {"links": [int(ids[0])], "remove": True}
        else:
            tail, head = rng.choice(25, 2, replace=False).tolist()
            links.loc[900 + step] = tail, head, value, 40.0, 1.0, 0.0, "a"
            new = {"from": tail, "to": head, "free_time": value, "capacity": 40, "length": 1}
            change = {"add": {"id": 900 + step, "type": "a", **new}}
        changes.append(change)
    return changes, links


@pytest.mark.parametrize("seed", range(12))
def test_changes_give_the_flows_of_the_edited_files(seed, write, tmp_path):
    rng, grid = np.random.default_rng(seed), uniform_grid(5)
    count = len(grid.links)
    columns = {
        "from_node_id": grid.tail,
        "to_node_id": grid.head,
        "free_flow_time": rng.uniform(1, 3, count),
        "capacity": rng.uniform(20, 60, count),
        "length": rng.uniform(0.5, 2, count),
        "toll": 0.0,
        "facility_type": rng.choice(["a", "b"], count),
    }
    links = pd.DataFrame(columns, pd.Index(grid.links, name="link_id"))
    changes, edited = random_edits(rng, links)
    trips = [{"from": o, "to": d, "trips": 25} for o, d in rng.integers(25, size=(50, 2)).tolist()]
    game = {
        "kind": "roads",
        "trips": trips,
        "toll_factor": 0.7,
        "length_unit": "km",
        "time_unit": "min",
    }
    flows = []
    for name, table, keys in ("base", links, {"changes": changes}), ("edited", edited, {}):
        table.to_csv(tmp_path / f"{name}.csv")
        scenario = write(name, game | {"network": f"{name}.csv"}, **keys)
        solution = el.solve(el.Scenario.load(scenario).build().game.roads, 1e-13)
        flows.append(solution.links().set_index("link")["flow"].to_dict())
    assert flows[0] == approx(flows[1], abs=2e-2)
    same = summary_of("compare", tmp_path / "base.toml", tmp_path / "edited.toml")
    assert abs(same["benefit"]) <= same["noise"]


def test_compare_writes_its_tables_and_its_page(write, tmp_path):
    scenario, out = write(changes=[{"add": NEW}]), tmp_path / "out"
    summary = summary_of("compare", scenario, "--out", out)
    assert (summary["benefit"], summary["stranded"]) == approx((5, 0))
    assert [summary[side]["total_travel_time"] for side in ("base", "scheme")] == approx([20, 15])
    assert json.loads((out / "summary.json").read_text())["benefit"] == summary["benefit"]
    links = pd.read_csv(out / "links.csv")
    assert links["status"].tolist() == ["same", "same", "added"]
    assert links["flow_change"].tolist() == approx([-5, 0, 5])
    assert "Users gain 5 time units." in (out / "report.html").read_text()
    warm = summary_of("solve", scenario, "--start", out / "base.nc")
    assert warm["total_travel_time"] == approx(15)


def test_compare_gives_no_benefit_if_trips_are_stranded(write):
    back = {"from": 2, "to": 1, "free_time": 1, "capacity": 10}
    game = PAIR | {"links": [*PAIR["links"], back]}
    game["trips"] = [*PAIR["trips"], {"from": 2, "to": 1, "trips": 3}]
    scenario = write(game=game, changes=[{"links": [3], "remove": True}])
    summary = summary_of("compare", scenario)
    assert (summary["benefit"], summary["stranded"]) == (None, 3)
    assert "no benefit figure" in equilearn("compare", scenario).out
    assert "No route leads from zone 2 to zone 1" in refusal("solve", scenario)


def test_a_road_opens_during_a_run_that_starts_from_the_base(write):
    changes = [{"add": NEW, "rounds": [50]}]
    scenario = write(game=PAIR | {"start": "equilibrium"}, changes=changes, rounds=300)
    times = el.Scenario.load(scenario).run().data["total_travel_time"].sel(round=[49, 300])
    assert times.values.ravel() == approx([20, 15], rel=1e-3)
    assert summary_of("solve", scenario)["total_travel_time"] == approx(15)


def test_a_sweep_varies_a_change(write, tmp_path):
    changes = [{"name": "slow", "links": [1], "speed_limit": 60, "speed_unit": "km/h"}]
    scenario = write(game=PAIR | {"length_unit": "km", "time_unit": "min"}, changes=changes)
    grid = {"changes.slow.speed_limit": [60, 30], "changes.slow.enabled": [True, False]}
    with ThreadPoolExecutor(1) as executor:
        swept = el.sweep(el.Scenario.load(scenario), grid, executor=executor, workers=1)
    assert swept.table["total_travel_time"].tolist() == approx([20, 20, 30, 20], rel=0.01)


def test_an_area_in_a_file_serves_changes_and_events(write, tmp_path):
    pytest.importorskip("shapely")
    ring = [[0.5, -1], [2, -1], [2, 1], [0.5, 1], [0.5, -1]]
    (tmp_path / "centre.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    cordon = {"area": "centre.geojson", "direction": "in"}
    scenario = write(
        changes=[{"links": cordon, "add_toll": 2}],
        events=[{"kind": "capacity-cut", "links": cordon, "factor": 0.25}],
        players=[{"toll_factor": 0.5}],
    )
    summary = summary_of("compare", scenario)
    assert (summary["benefit"], summary["revenue_change"]) == approx((-10, 20))
    assert summary["base"]["total_travel_time"] == approx(40)


def test_groups_may_name_links_that_only_one_side_has(write):
    players = [{"name": "a", "barred": [2, "bypass"]}, {"name": "b"}]
    changes = [{"links": [2], "remove": True}, {"add": NEW}, {"links": [1], "access_only": True}]
    summary = summary_of("compare", write(players=players, changes=changes))
    assert {row["class"]: row["benefit"] for row in summary["by_class"]} == approx(
        {"a": 2.5, "b": 2.5}
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([], "nothing to compare"),
        ([{"links": [9], "remove": True}], "changes.0: network has no link with the id 9"),
        ([{"links": [], "remove": True}], "changes.0: The list of ids is empty"),
        ([{"links": {"tpye": "a"}, "remove": True}], "changes.0.links: unknown key 'tpye'"),
        ([{"links": {"area": [5, 5, 6, 6]}, "remove": True}], "no links in the area"),
        ([{"links": {"area": "gone.geojson"}, "remove": True}], "gone.geojson"),
        ([{"links": [1], "toll": 4}], "toll_factor"),
        ([{"links": ["bypass"], "capacity": 1}, {"add": NEW}], "after the one that adds"),
        ([{"turns": [{"from_link": 1, "to_link": 2}]}], "do not meet"),
    ],
)
def test_a_faulty_change_gets_one_message(write, changes, message):
    assert message in refusal("compare", write(changes=changes))


def test_a_speed_limit_never_rests_on_an_assumed_unit(write, tmp_path):
    table = "from_node_id,to_node_id,length,free_speed,capacity\n1,2,2,60,1e9\n"
    (tmp_path / "link.csv").write_text(table)
    game = {"kind": "roads", "network": "link.csv", "trips": PAIR["trips"]}
    scenario = write(game=game, changes=[{"links": [1], "speed_limit": 30, "speed_unit": "km/h"}])
    assert "Set length_unit" in refusal("solve", scenario)
    assert summary_of("solve", scenario, "--length-unit=km")["total_travel_time"] == approx(40)
    assert "read in min" in refusal("solve", scenario, "--length-unit=km", "--time-unit=s")


def test_a_comparison_and_other_runs_take_turns_in_one_folder(write, tmp_path):
    scenario, out = write(changes=[{"add": NEW}]), tmp_path / "out"
    for command in "compare", "compare", "solve":
        summary_of(command, scenario, "--out", out)
    assert (out / "result.nc").exists() and not (out / "base.nc").exists()


def test_compare_writes_a_scheme_that_strands_every_trip(write, tmp_path):
    players = [{"name": "rich", "toll_factor": 1}, {"name": "poor", "toll_factor": 3}]
    scheme = write(changes=[{"links": [1, 2], "remove": True}], players=players)
    for sides in [scheme], [write("base", players=players), scheme]:
        found = summary_of("compare", *sides, "--out", tmp_path / "out")
        assert (found["benefit"], found["stranded"]) == (None, 10)
        assert [row["stranded"] for row in found["by_class"]] == [5, 5]
        assert el.Solution.load(tmp_path / "out" / "scheme.nc").total_travel_time == 0


def test_a_group_may_avoid_a_type_that_only_the_scheme_has(write):
    scheme = write(changes=[{"add": NEW | {"type": "lane"}}], players=[{"avoid": {"lane": 100}}])
    found = summary_of("compare", scheme)
    assert (found["benefit"], found["scheme"]["total_travel_time"]) == approx((0, 20), abs=1e-3)


def test_the_toll_of_an_event_marks_its_link_as_changed(write, tmp_path):
    tolled = write(events=[{"kind": "toll", "links": [1], "add": 1, "rounds": [1]}])
    summary_of("compare", write("base"), tolled, "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "links.csv")["status"].tolist() == ["changed", "same"]


def test_a_sweep_tells_the_trips_that_a_change_drops_and_the_revenue(tmp_path):
    game = PAIR | {"toll_factor": 1e-9, "drop_unreachable": True}
    game["links"] = [PAIR["links"][0], PAIR["links"][1] | {"from": 2, "to": 3}]
    game["trips"] = [{"from": 1, "to": 2, "trips": 10}, {"from": 1, "to": 3, "trips": 4}]
    del game["nodes"]
    changes = [{"links": [2], "remove": True}, {"links": [1], "toll": 2, "rounds": [3]}]
    scenario = el.Scenario({"rounds": 5, "game": game, "changes": changes})
    with ThreadPoolExecutor(1) as pool:
        found = el.sweep(scenario, {"changes.0.enabled": [False, True]}, tmp_path, executor=pool)
    assert found.table["dropped"].tolist() == [0, 4]
    assert found.table["revenue"].tolist() == approx([2 * 14, 2 * 10])
    assert "They drop from 0 to 4 trips" in (tmp_path / "report.html").read_text()


def test_a_change_strands_a_group_that_is_barred_from_the_other_route(write):
    players = [{"name": "lorries", "share": 0.3, "barred": [2]}, {"name": "cars"}]
    removal = {"links": [1], "remove": True}
    found = summary_of("compare", write(players=players, changes=[removal]))
    assert (found["benefit"], found["stranded"]) == (None, approx(3))
    path = write(players=players, changes=[removal | {"rounds": [5]}], rounds=9)
    assert summary_of("run", path)["stranded"] == approx(3)


@pytest.mark.parametrize(("origins", "stranded"), [([1], 15), ([2], 10)])
def test_trips_that_a_scheme_strands_grow_with_a_lasting_surge(write, origins, stranded):
    back = {"from": 2, "to": 1}
    game = PAIR | {"links": [PAIR["links"][0], PAIR["links"][0] | back]}
    game["trips"] = [*PAIR["trips"], back | {"trips": 4}]
    surge = {"kind": "surge", "factor": 1.5, "origins": origins, "rounds": [1]}
    path = write(game=game, changes=[{"links": [1], "remove": True}], events=[surge])
    found = summary_of("compare", path)
    assert (found["stranded"], found["scheme"]["demand"]["dropped"]) == approx((stranded,) * 2)
