"""The tables of osm2gmns, before and from its version 1.0."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from road_files import noted, write

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads

WRITTEN_BY_0_7 = Path(__file__).with_name("osm2gmns-0.7.6")
LINKS = """link_id,name,osm_way_id,from_node_id,to_node_id,directed,dir_flag,length,facility_type,\
link_type,free_speed,lanes,capacity,allowed_uses,toll
1,Ring Road,101,1,2,1,1,2000,motorway,1,120,4,9200,auto,yes
2,,102,2,3,1,1,1000,primary,3,,2,,auto;bike;walk,
3,,103,3,1,1,1,100,footway,10,,,,auto;bike;walk,
4,,104,1,3,1,1,100,service,8,,,,bike;walk,
5,,105,1,3,1,1,900,rail,30,80,,,railway,
"""
NODES = "node_id,osm_node_id,zone_id\n1,71,1\n2,72,2\n3,73,3\n4,74,\n"


def test_from_version_1_the_capacity_is_the_whole_links(tmp_path):
    write(tmp_path, link_csv=LINKS, node_csv=NODES)
    roads = read_roads(tmp_path, {(1, 3): 10})
    assert roads.network.links.tolist() == [1, 2, 3]
    assert roads.network.delay.capacity.tolist() == [9200, 2 * 1500, 300]
    assert roads.network.delay.free_time == pytest.approx([1, 1, 0.6])
    assert roads.network.through.all()
    assert noted(roads, "osm2gmns")
    by_lane = read_roads(tmp_path, {(1, 3): 10}, columns={"lane_capacity": "capacity"})
    assert by_lane.network.delay.capacity[0] == 4 * 9200


def test_whole_capacities_beside_the_columns_of_dtalite_need_a_choice(tmp_path):
    header, *_ = LINKS.replace(",toll", ",vdf_alpha").splitlines()
    rows = [f"{n},,10{n},1,2,1,1,2000,motorway,1,120,{n},{2300 * n},auto,0.5" for n in (2, 3)]
    links = write(tmp_path, link_csv="\n".join([header, *rows, ""]))
    with pytest.raises(InputError, match="--column link_capacity=capacity"):
        read_roads(links, {(1, 2): 10})
    options = {"columns": {"link_capacity": "capacity"}, "length_unit": "m"}
    delay = read_roads(links, {(1, 2): 10}, **options).network.delay
    assert (delay.capacity.tolist(), delay.b.tolist()) == ([4600, 6900], [0.5, 0.5])


def test_before_version_1_the_capacity_is_a_lanes():
    network = read_roads(WRITTEN_BY_0_7, {(0, 2): 10}).network
    assert network.delay.capacity.tolist() == [3600, 3600, 6900, 1000, 1000]
    assert network.delay.free_time[0] == pytest.approx(0.06 * 745.96 / 48)
    assert network.link_name.tolist() == ["High Street"] * 2 + [""] * 3


def test_connectors_are_uncongested_and_stated_delay_columns_count(tmp_path):
    links = (WRITTEN_BY_0_7 / "link.csv").read_text().replace("auto,0,0,,", "auto,0,0,2.5,5000")
    connector = ",5,,3,9,1,40,2,120,,connector,20,,auto;bike;walk,1,0,,\n"
    network = read_roads(write(tmp_path, link_csv=links + connector), {(0, 9): 10}).network
    assert (network.delay.free_time[2], network.delay.capacity[2]) == (2.5, 5000)
    assert (network.connector[-1], network.delay.capacity[-1]) == (True, np.inf)


def test_a_turn_that_the_movements_leave_out_is_banned(tmp_path):
    folder = shutil.copytree(WRITTEN_BY_0_7, tmp_path / "junction")
    movements = (folder / "movement.csv").read_text().splitlines(keepends=True)
    write(folder, movement_csv="".join(movements[:-1]))
    for source, banned in (WRITTEN_BY_0_7, False), (folder, True):
        network = read_roads(source, {(0, 2): 10}).network
        bans = network.turns.where(np.isinf(network.turns.penalty))
        assert ([4, 2] in network.links[np.c_[bans.before, bans.after]].tolist()) == banned
    assert len(read_roads(folder, {(0, 2): 10}, ignore="movement.csv").network.links) == 5
