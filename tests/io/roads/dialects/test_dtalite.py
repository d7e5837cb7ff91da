"""GMNS Plus, as DTALite, TAPLite and Path4GMNS read it."""

import numpy as np
import pandas as pd
import pytest
from road_files import noted, open_links, read_tables, write

import equilearn as el
from equilearn._util.errors import InputError

HEAD = "link_id,from_node_id,to_node_id,"
OD = "o_zone_id,d_zone_id,volume\n"


def test_the_flow_is_divided_by_the_peak_load_factor_and_the_hours(tmp_path):
    links = f"{HEAD}capacity,lanes,vdf_fftt,vdf_plf\n1,1,2,500,2,1,0.5\n"
    roads = read_tables(tmp_path, links, "1,2,1000")
    assert el.solve(roads).total_travel_time == pytest.approx(1000 * (1 + 0.15 * 2**4))
    assert noted(roads, "read as GMNS Plus")
    hours = "number_of_iterations,demand_period_starting_hours,demand_period_ending_hours\n9,6,9\n"
    assert read_tables(tmp_path, links, settings_csv=hours).network.delay.capacity == [1500]


def test_a_preload_counts_in_the_delay(tmp_path):
    links = f"{HEAD}VDF_fftt1,VDF_cap1,VDF_preload1\n1,1,2,1,1000,900\n"
    assert el.solve(read_tables(tmp_path, links)).total_travel_time == pytest.approx(115)


@pytest.mark.parametrize("heading", ["VDF_toll_auto", "VDF_tollauto1", "toll_sov", "vdf_toll"])
def test_tolls_turn_cars_away(tmp_path, heading):
    links = f"{HEAD}capacity,vdf_fftt,{heading}\n1,1,2,1000,10,5\n2,1,2,1000,11,0\n"
    flows = el.solve(read_tables(tmp_path, links, toll_factor=6)).links()["flow"]
    assert flows.tolist() == [0, 100]


def test_lengths_and_speeds_in_miles_settle_the_units(tmp_path):
    links = (
        f"{HEAD}length,free_speed,capacity,vdf_length_mi,vdf_free_speed_mph\n1,1,2,3219,48,9,2,30\n"
    )
    assert read_tables(tmp_path, links).network.delay.free_time == pytest.approx([4])


MODAL = (
    f"{HEAD}capacity,vdf_fftt,allowed_use,toll_sov,toll_trk\n1,1,2,9,1,,2,6\n2,1,2,9,2,sov,0,0\n"
)


def test_the_mode_file_lists_the_classes_with_their_values_of_time(tmp_path):
    modes = "mode_type,name,vot,pce,demand_file\nsov,DRIVE,10,1,a.csv\ntrk,TRUCK,30,2,b.csv\n"
    files = {"mode_type_csv": modes, "a_csv": OD + "1,2,5\n", "b_csv": OD + "1,2,3\n"}
    roads = read_tables(tmp_path, MODAL, None, **files)
    assert open_links(roads) == {"a": [1, 2], "b": [1]}
    assert roads.fixed_cost.tolist() == [[12, 0], [12, 0]]
    assert roads.car_equivalents.tolist() == [1, 2]
    (tmp_path / "b.csv").unlink()
    with pytest.raises(InputError, match=r"list the demand b\.csv, and there is no such file"):
        read_tables(tmp_path, MODAL, None)


PERIODS = f"{HEAD}VDF_fftt1,VDF_cap1,VDF_fftt2,VDF_cap2,allowed_uses\n1,1,2,1,100,3,300,p\n"
YAML = """agents:
  - {type: p, name: passenger, vot: 20, flow_type: 0, pce: 1, free_speed: 60}
demand_periods:
  - {period: AM, time_period: 0700-0900}
  - {period: PM, time_period: 1700-1800}
demand_files:
  - {file_name: am.csv, period: AM, agent_type: p}
  - {file_name: pm.csv, period: PM, agent_type: p}
"""
SECTIONS = """[agent_type],agent_type,name,,vot,pce
,p,passenger,,20,1
[demand_period],demand_period_id,demand_period,,time_period,
,1,AM,,0700_0900,
,2,PM,,1700_1800,
[demand_file_list],file_sequence_no,file_name,,demand_period,agent_type
,1,am.csv,,AM,p
,2,pm.csv,,PM,p
"""


@pytest.mark.parametrize("settings", [{"settings_yml": YAML}, {"settings_csv": SECTIONS}])
def test_the_settings_give_the_period_of_each_demand_file(tmp_path, settings):
    am, pm = write(tmp_path, am_csv=OD + "1,2,5\n", pm_csv=OD + "1,2,6\n")
    with pytest.raises(InputError, match=r"am\.csv and pm\.csv in different periods"):
        read_tables(tmp_path, PERIODS, None, **settings)
    for demand, time, capacity in (am, 1, 100), (pm, 3, 300):
        roads = read_tables(tmp_path, PERIODS, demand)
        delay = roads.network.delay
        assert (delay.free_time, delay.capacity) == (time, capacity)
        assert roads.classes[0].toll_factor == 3
    with pytest.raises(InputError, match="several periods"):
        read_tables(tmp_path, PERIODS, {(1, 2): 5})


def test_periods_without_settings_are_asked_about(tmp_path):
    with pytest.raises(InputError, match=r"several periods.*--ignore 'VDF_\*\[2-9\]'"):
        read_tables(tmp_path, PERIODS)
    assert read_tables(tmp_path, PERIODS, ignore="VDF_*[2-9]").network.delay.capacity == [100]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"settings_yml": "agents: [\n"}, "not valid YAML"),
        ({"settings_yml": "demand_periods:\n - special_event: {enable: true}\n"}, "special event"),
        ({"settings_csv": "[capacity_scenario],link,lanes\n,1,0\n"}, "capacity scenario"),
        ({"settings_csv": "base_demand_mode,odme_mode\n1,0\n"}, "base demand"),
    ],
)
def test_settings_that_cannot_be_followed_are_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=f"{message}.*--ignore settings"):
        read_tables(tmp_path, MODAL, **files)


@pytest.mark.parametrize(("name", "text"), [("settings_yml", YAML), ("settings_csv", SECTIONS)])
def test_damaged_settings_are_read_or_refused_without_a_traceback(tmp_path, name, text):
    rng = np.random.default_rng(0)
    demand, refused = write(tmp_path, am_csv=OD + "1,2,5\n"), 0
    for _ in range(60):
        start = rng.integers(len(text))
        damaged = (
            text[:start] + rng.choice(list(",:[]{}-\n x0&")) + text[start + rng.integers(20) :]
        )
        try:
            assert read_tables(tmp_path, PERIODS, demand, **{name: damaged}).balance["read"] == 5
        except InputError:
            refused += 1
    assert 0 < refused < 60


def test_a_cost_is_asked_about(tmp_path):
    with pytest.raises(InputError, match="--column toll=cost"):
        read_tables(tmp_path, f"{HEAD}capacity,vdf_fftt,cost\n1,1,2,9,1,3\n")


def test_anaheim_matches_its_reference_volumes(data):
    folder = data / "gmns/Anaheim_Plus"
    solution = el.solve(el.read_roads(folder), gap=1e-12)
    reference = pd.read_csv(folder / "link.csv")["ref_volume"]
    assert np.allclose(solution.links()["flow"], reference, atol=0.01)


@pytest.mark.tools
def test_path4gmns_finds_the_same_flows(tmp_path):
    pg = pytest.importorskip("path4gmns")
    rng = np.random.default_rng(3)
    grid = [
        (a, b)
        for a in range(16)
        for b in range(16)
        if abs(a % 4 - b % 4) + abs(a // 4 - b // 4) == 1
    ]
    links = pd.DataFrame(np.array(grid) + 1, columns=["from_node_id", "to_node_id"])
    count = len(links)
    links = links.assign(
        link_id=range(1, count + 1),
        length=rng.uniform(1, 3, count),
        free_speed=rng.choice([30, 45], count),
        lanes=rng.integers(1, 3, count),
        capacity=400,
        VDF_cap1=np.where(rng.random(count) < 0.3, 300, np.nan),
        VDF_alpha1=0.5,
        toll=rng.choice([0, 0, 0.5], count),
        allowed_uses=rng.choice(["all", "auto", "auto", "all", "walk"], count),
    )
    links.to_csv(tmp_path / "link.csv", index=False)
    zones = {1: 1, 4: 2, 6: 3, 13: 4, 16: 5}
    nodes = "".join(f"{n},{zones.get(n, '')},{200 + n},0\n" for n in range(1, 17))
    trips = "".join(f"{o},{d},150\n" for o in range(1, 6) for d in range(1, 6) if o != d)
    settings = YAML[: YAML.index("  - {file_name: pm")].replace(
        "p, name: passenger", "a, name: auto"
    )
    settings = settings.replace("agent_type: p", "agent_type: a")
    settings = settings.replace("  - {period: PM, time_period: 1700-1800}\n", "")
    write(
        tmp_path,
        node_csv=f"node_id,zone_id,x_coord,y_coord\n{nodes}",
        am_csv=OD + trips,
        settings_yml=settings,
    )
    theirs = pg.read_network(input_dir=str(tmp_path))
    pg.read_demand(theirs, input_dir=str(tmp_path))
    pg.find_ue(theirs, 40, 400)
    pg.output_link_performance(theirs, output_dir=str(tmp_path))
    expected = pd.read_csv(tmp_path / "link_performance.csv").set_index("link_id")["volume"]
    flows = el.solve(el.read_roads(tmp_path)).links().set_index("link")["flow"]
    assert np.allclose(flows.reindex(expected.index, fill_value=0), expected, atol=2)
