"""Link and node tables, with their units, capacities and zones."""

import pytest
from road_files import ends, noted, pairs, write

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads

HEAD = "link_id,from_node_id,to_node_id,"
# 0.01 degrees of latitude are 1,112 m.
ON_EARTH = "node_id,x_coord,y_coord\n1,5,50\n2,5,50.01\n"
PROJECTED = "node_id,x_coord,y_coord\n1,1500000,1000000\n2,1500000,1001320\n"
NOWHERE = "node_id,x_coord,y_coord\n1,0,0\n2,0,0\n"


def read(folder, links, nodes=NOWHERE, config=None, demand="1,2,10", **options):
    demand = f"o_zone_id,d_zone_id,volume\n{demand}\n"
    write(folder, link_csv=links, node_csv=nodes, demand_csv=demand)
    if config:
        write(folder, config_csv=f"dataset_name,long_length,speed\ntown,{config}\n")
    return read_roads(folder, **options)


def one_link(length):
    return f"{HEAD}length,free_speed,capacity\n1,1,2,{length},30,900\n"


def test_capacity_is_per_lane_and_delay_columns_override(tmp_path):
    links = (
        f"{HEAD}length,free_speed,capacity,lanes,VDF_fftt1,VDF_cap1,vdf_alpha,VDF_beta1\n"
        "x,1,2,2,30,900,3,,,,\ny,1,2,2,,0,3,7,500,0.5,2\nz,1,2,1,60,900,,,,,\n"
    )
    roads = read(tmp_path, links)
    delay = roads.network.delay
    assert delay.free_time == pytest.approx([4, 7, 1])
    assert delay.capacity.tolist() == [2700, 500, 900]
    assert (delay.b.tolist(), delay.power.tolist()) == ([0.15, 0.5, 0.15], [4, 2, 4])
    assert noted(roads, "default 0.15 on 2 links")
    assert noted(roads, "1 lane assumed on 1")


def test_undirected_links_run_both_ways_and_walkways_are_left_out(tmp_path):
    links = (
        f"{HEAD}directed,dir_flag,allowed_uses,vdf_fftt,capacity\n"
        'a b,1,2,FALSE,1,,1,9\nc,1,2,,-1,"walk, auto",2,9\n'
        "d,2,1,0,1,WALK;BIKE,,\ne,2,3,1,0,all,3,9\n"
    )
    roads = read(tmp_path, links)
    assert ends(roads) == [(1, 2), (2, 1), (1, 2), (2, 3)]
    assert roads.network.links.tolist() == ["a b", "a b", "c", "e"]
    assert roads.network.delay.free_time.tolist() == [1, 1, 2, 3]
    assert noted(roads, "1 link that cars may not use")


def test_a_two_way_street_that_is_listed_twice_is_not_doubled(tmp_path):
    roads = read(tmp_path, "from,to,oneway,time,capacity\n1,2,no,1,9\n2,1,no,1,9\n2,3,no,1,9\n")
    assert ends(roads) == [(1, 2), (2, 1), (2, 3), (3, 2)]


def test_blank_speeds_and_capacities_follow_the_class_of_road(tmp_path):
    links = f"{HEAD}length,free_speed,capacity,lanes,link_type_name\n1,1,2,1200,,,2,primary\n"
    roads = read(tmp_path, links, ON_EARTH)
    assert roads.network.delay.free_time == pytest.approx([1.2])
    assert roads.network.delay.capacity == [3000]
    assert noted(roads, "primary 1500")
    with pytest.raises(InputError, match="line 2: the free_speed is missing"):
        read(tmp_path, links.replace("primary", "other"), ON_EARTH)


@pytest.mark.parametrize(
    ("length", "nodes", "config", "options", "minutes"),
    [
        (1200, ON_EARTH, None, {}, 2.4),
        (1.2, ON_EARTH, None, {}, 2.4),
        (0.75, ON_EARTH, None, {}, 1.5),
        (1200, ON_EARTH, "meter,mph", {}, 2 * 1200 / 1609.344),
        (2, NOWHERE, None, {}, 4),
        (0.25, PROJECTED, "mile,mph", {}, 0.5),
        (1320, PROJECTED, "mile,mph", {"length_unit": "feet"}, 0.5),
        (1800, NOWHERE, None, {"length_unit": "m", "speed_unit": "m/s"}, 1),
    ],
)
def test_units_are_stated_or_evident(tmp_path, length, nodes, config, options, minutes):
    roads = read(tmp_path, one_link(length), nodes, config, **options)
    assert roads.network.delay.free_time == pytest.approx([minutes])
    assert noted(roads, "Lengths are in")


@pytest.mark.parametrize(
    ("length", "nodes", "config", "message"),
    [
        (1320, PROJECTED, "mile,mph", "declared in mi.*distance between its ends"),
        (1.2, ON_EARTH, "mile,mph", "put it in km"),
        (1200, NOWHERE, "km,kph", "would take 40 hours"),
        (0.4, NOWHERE, "m,kph", "too short"),
        (1320, PROJECTED, None, "does not state its unit"),
    ],
)
def test_doubtful_units_stop_the_run(tmp_path, length, nodes, config, message):
    with pytest.raises(InputError, match=f"link.csv.*{message}.*--length-unit"):
        read(tmp_path, one_link(length), nodes, config)


def test_a_plain_table_takes_units_from_its_headings(tmp_path):
    links = "From,To,Length (m),Speed [km/h],Capacity,Lanes\n1,2,500,30,900,2\n"
    delay = read(tmp_path, links).network.delay
    assert (delay.free_time[0], delay.capacity[0]) == pytest.approx((1, 900))
    with pytest.raises(InputError, match="--speed-unit"):
        read(tmp_path, links.replace(" [km/h]", ""))
    with pytest.raises(InputError, match="'furlong' is not one of"):
        read(tmp_path, links, length_unit="furlong")


def chain(nodes):
    rows = "".join(f"{n},{n},{n + 1},1,9\n" for n in range(1, nodes))
    return f"{HEAD}vdf_fftt,capacity\n{rows}"


def test_a_zone_holds_its_centroids_or_else_all_its_nodes(tmp_path):
    nodes = "node_id,zone_id,node_type\n1,110.0,\n2,110,\n3,0,\n4,0,\n5,8,\n6,8,centroid\n"
    roads = read(tmp_path, chain(6), nodes, demand="110,8,10")
    assert roads.network.zones.tolist() == [110, 8]
    assert roads.network.zone_of.tolist() == [0, 0, -1, -1, -1, 1]
    assert roads.network.through.tolist() == [True] * 5 + [False]
    assert noted(roads, "Several nodes make up 1 zone")


def test_demand_may_name_nodes_where_zones_are_numbered_after_them(tmp_path):
    nodes = "node_id,zone_id\n" + "".join(f"{n},{min(n, 11)}\n" for n in range(1, 13))
    roads = read(tmp_path, chain(12), nodes, demand="\n".join(f"{n},12,1" for n in range(1, 12)))
    assert pairs(roads)[11, 12] == 1
    assert noted(roads, "taken as node ids")


def test_a_mistyped_zone_does_not_move_the_demand_to_nodes(tmp_path):
    with pytest.raises(InputError, match="does not have: 3"):
        read(tmp_path, chain(4), "node_id,zone_id\n1,\n2,\n3,1\n4,2\n", demand="1,2,5\n1,3,5")


@pytest.mark.parametrize(
    ("links", "nodes", "message"),
    [
        (chain(3).replace("3,1,9", "3,1,-9"), NOWHERE, "link.csv, line 3: the capacity '-9'"),
        (chain(2) + "1,1,2,1,9\n", NOWHERE, "link.csv, line 3.*stands twice"),
        (chain(2), NOWHERE + "2,0,0\n", "node.csv, line 4.*stands twice"),
        ("from,to,time,cap,directed\n1,2,1,9,maybe\n", NOWHERE, "line 2.*true or false"),
        ("from,to,time\n1,2,1\n", NOWHERE, "line 2: the capacity is missing"),
    ],
)
def test_bad_links_and_nodes_are_refused_with_their_line(tmp_path, links, nodes, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, links, nodes)


def test_a_link_without_lanes_is_no_road(tmp_path):
    links = f"{HEAD}length,free_speed,capacity,lanes\n1,1,2,10,30,900,1\n2,1,2,1,12,0,0\n"
    assert read(tmp_path, links).network.links.tolist() == [1]


@pytest.mark.parametrize(("other", "minutes"), [("60 mph", 1), ("60", 1.609344), ("", 3.218688)])
def test_a_speed_may_carry_its_unit(tmp_path, other, minutes):
    links = f"{HEAD}length,facility_type,free_speed\n1,1,2,1609.344,residential,30 mph\n"
    roads = read(tmp_path, f"{links}2,1,2,1609.344,residential,{other}\n")
    assert roads.network.delay.free_time == pytest.approx([2, minutes])


def test_a_dir_flag_that_may_add_a_direction_is_asked_about(tmp_path):
    links = f"{HEAD}dir_flag,free_flow_time,capacity\n1,1,2,0,1,9\n"
    with pytest.raises(InputError, match="--column direction=dir_flag"):
        read(tmp_path, links)
    assert ends(read(tmp_path, links, columns={"direction": "dir_flag"})) == [(1, 2), (2, 1)]
    assert ends(read(tmp_path, links, ignore="dir_flag")) == [(1, 2)]
    assert ends(read(tmp_path, links + "2,2,1,0,1,9\n")) == [(1, 2), (2, 1)]


def test_the_configuration_names_the_reference_system(tmp_path):
    write(tmp_path, config_csv="long_length,speed,crs\nfoot,mph,3735\n")
    assert read(tmp_path, one_link(1320), PROJECTED).network.crs == "EPSG:3735"
