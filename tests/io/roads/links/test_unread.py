"""A column or a side file that bears on the answer is read or refused, and others do no harm."""

import pytest
from road_files import ends, noted, pairs, read_tables, write

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads


def with_column(heading, cells="0 2", ends="from,to"):
    first, second = cells.split()
    return f"{ends},time,capacity,{heading}\n1,2,1,900,{first}\n2,3,1,900,{second}\n"


BEARING = (
    "direction,DIRECTIONALITY,one_way_flag,is_oneway,ONEWAY_YN,BothWays,reverse_capacity,R_CAP,"
    "BA_AMCAP,BATIME_AM,AMTIME_BA,access,TruckAllowed,no_trucks,HOV,hov_only,bus_only,PROHIBIT,"
    "restriction,closed,is_active,mode,vehicle_types,motor_vehicle,drive_access,toll_am,TOLLGRP,"
    "@toll_md,AMTOLL,congestion_charge,Toll_PrTSys(C),bus_preload,AB_PRELOAD_AM,VOLAD,AddVal1,"
    "background_flow,CAP_PM,AMCAPACITY,amcap,capacity2030,hourly_capacity,PHF,VDF,vdf_type,"
    "ALPHA_AM,turn_penalty,no_left_turn,TruckBan,capacity_factor,"
    "drivable,deleted,fare,signal_delay,bus_pce,status,a,REV,reverse_cost"
)
HARMLESS = (
    "volume,AB_Flow,BA_FLOW,AB_VOC,v_c_ratio,volume_over_capacity,VolCapRatio,ref_volume,count,"
    "AADT,truck_pct,truck_volume,bike_access,walk_allowed,bike_lanes,turn_lanes,lane_width,grade,"
    "jurisdiction,county,landscape,capital,caption,model_id,modified,directory,barrier_height,"
    "Shape_Length,OBJECTID,speed_limit,bridge,tunnel,surface,notes,parking,row_width,ref_cost,"
    "screenline,area_type,zone_id,year_opened,bank,urban,base_volume,access_control"
)


@pytest.mark.parametrize("heading", BEARING.split(","))
def test_a_column_that_bears_on_the_answer_is_refused_until_it_is_ignored(tmp_path, heading):
    with pytest.raises(InputError, match=r"seems to bear on.*--ignore") as refusal:
        read_tables(tmp_path, with_column(heading))
    assert heading in str(refusal.value)
    assert len(read_tables(tmp_path, with_column(heading), ignore=[heading]).network.links) == 2


@pytest.mark.parametrize("heading", HARMLESS.split(","))
def test_a_harmless_column_is_only_listed(tmp_path, heading):
    assert noted(read_tables(tmp_path, with_column(heading)), f"not used: {heading}")


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("toll_am", "0 0.00"), ("direction", "NB SB"), ("Dir", "N E"), ("access", "yes yes")],
)
def test_a_column_that_says_nothing_is_harmless(tmp_path, heading, cells):
    assert len(read_tables(tmp_path, with_column(heading, cells)).network.links) == 2


def test_a_flag_for_both_ways_says_something_even_if_it_is_set_throughout(tmp_path):
    with pytest.raises(InputError, match="--column two_way=is_bidirectional"):
        read_tables(tmp_path, with_column("is_bidirectional", "1 1"))


def test_limits_of_weight_bear_only_on_trucks(tmp_path):
    assert noted(read_tables(tmp_path, with_column("max_weight")), "not used: max_weight")
    with pytest.raises(InputError, match="where trucks may drive"):
        read_tables(tmp_path, with_column("max_weight"), uses={"all": "truck"})


def test_lanes_bear_only_on_the_capacity_of_a_lane(tmp_path):
    assert read_tables(tmp_path, with_column("AMLANES", "2 3")).network.delay.capacity[0] == 900
    gmns = with_column("AMLANES", "2 3", "from_node_id,to_node_id")
    with pytest.raises(InputError, match="--column lanes=AMLANES"):
        read_tables(tmp_path, gmns)
    roads = read_tables(tmp_path, gmns, columns={"lanes": "AMLANES"})
    assert roads.network.delay.capacity.tolist() == [1800, 2700]


def test_headings_are_mapped_in_links_nodes_and_demand(tmp_path):
    links, nodes, demand = write(
        tmp_path,
        a_csv="Von;Nach;Zeit (s);capacity;CAP_AM;CAP_PM;Ri\n5;6;90;1;1200,5;900;0\n",
        b_csv="Knoten,Bezirk\n5,1\n6,2\n",
        c_csv="Q,Z,Fahrten\n2,1,7\n",
    )
    columns = {"from": "Von", "to_node_id": "nach", "time": "Zeit (s)", "capacity": "CAP_AM"}
    columns |= {"direction": "Ri", "node_id": "Knoten", "zone_id": "Bezirk"}
    columns |= {"origin": "Q", "destination": "Z", "volume": "Fahrten"}
    roads = read_roads(links, demand, nodes=nodes, columns=columns)
    assert (ends(roads), pairs(roads)) == ([(5, 6), (6, 5)], {(2, 1): 7})
    assert roads.network.delay.capacity.tolist() == [1200.5] * 2
    assert roads.network.delay.free_time.tolist() == [1.5] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"capacity": "CAP_XX"}}, "capacity=CAP_XX fits no table"),
        ({"columns": {"capcity": "volume"}}, "capcity=volume fits no table"),
        ({"ignore": "tol"}, "ignore names 'tol'"),
        ({"ignore": ""}, "ignore names ''"),
        ({"dialect": "gnms"}, "dialect must be one of .*gmns"),
        ({"through_zones": "yes"}, "through_zones must be"),
    ],
)
def test_an_option_that_would_change_nothing_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read_tables(tmp_path, with_column("volume"), **options)


def test_a_named_dialect_overrides_the_signature(tmp_path):
    links = with_column("lanes", "2 3", "from_node_id,to_node_id")
    assert noted(read_tables(tmp_path, links), "read as GMNS")
    assert read_tables(tmp_path, links, dialect="plain").network.delay.capacity[0] == 900


@pytest.mark.parametrize(
    "files",
    [
        {"node_csv": "node_id,TAZ2020\n1,4\n2,5\n"},
        {"node_csv": "node_id,no_through\n1,1\n2,0\n"},
        {"demand_csv": "o,d,mode,trips\n1,2,car,5\n1,2,walk,9\n"},
        {"demand_csv": "o,d,trips,truck_trips\n1,2,5,9\n"},
    ],
)
def test_columns_of_nodes_and_demand_are_refused_likewise(tmp_path, files):
    files = {"demand_csv": "o,d,trips\n1,2,5\n", **files}
    with pytest.raises(InputError, match="seems to bear on"):
        read_tables(tmp_path, with_column("volume"), None, **files)


FORK = (
    "link_id,from_node_id,to_node_id,directed,free_flow_time,capacity,lanes\n"
    "1,1,2,0,1,900,2\n2,2,3,1,1,900,1\n3,2,4,1,2,900,1\n"
)
MOVES = "mvmt_id,node_id,ib_link_id,ob_link_id,penalty\n1,2,1,2,\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("link_tod_csv", "link_id,time_day,lanes\n1,01111100_0700_0900,3\n", "part of the day"),
        ("lane_tod_csv", "lane_id,allowed_uses\n1,bus\n", "part of the day"),
        ("segment_csv", "segment_id,link_id,lanes\n1,1,1\n", "part of its length"),
        ("segment_csv", "segment_id,link_id,toll\n1,2,3\n", "part of its length"),
        ("lane_csv", "link_id,lane_num,allowed_uses\n1,1,all\n1,2,bus\n", "1 lane for cars"),
    ],
)
def test_a_side_file_that_changes_the_answer_is_refused(tmp_path, name, text, message):
    file = ".".join(name.rsplit("_", 1))
    with pytest.raises(InputError, match=f"{message}.*--ignore {file}"):
        read_tables(tmp_path, FORK, **{name: text})
    assert len(read_tables(tmp_path, FORK, ignore=file).network.links) == 4


@pytest.mark.parametrize(
    "files",
    [
        {"movement_csv": MOVES + "2,2,1,3,0\n"},
        {"movement_csv": "mvmt_id,node_id,ib_link_id,ob_link_id\n", "zone_csv": "zone_id\n"},
        {"config_csv": "dataset_name,long_length\n", "settings_csv": "colour,size\nred,2\n"},
        {"link_tod_csv": "link_id,lanes,parking\n1,2,none\n"},
        {"segment_csv": "segment_id,link_id,lanes\n1,1,3\n"},
        {"lane_csv": "link_id,lane_num,allowed_uses\n1,1,auto\n1,2,\n1,3,bike\n"},
    ],
)
def test_a_side_file_that_changes_nothing_passes(tmp_path, files):
    assert len(read_tables(tmp_path, FORK, **files).network.links) == 4


@pytest.mark.parametrize(
    ("heading", "cells", "name"), [("is_closed", "no yes", "closed"), ("active", "1 0", "open")]
)
def test_a_flag_closes_links_once_it_is_named(tmp_path, heading, cells, name):
    with pytest.raises(InputError, match=f"--column {name}={heading}"):
        read_tables(tmp_path, with_column(heading, cells))
    roads = read_tables(tmp_path, with_column(heading, cells), columns={name: heading})
    assert ends(roads) == [(1, 2)]


def test_a_status_bears_on_the_answer_if_it_takes_links_out_of_service(tmp_path):
    assert noted(read_tables(tmp_path, with_column("status", "checked draft")), "not used: status")
    with pytest.raises(InputError, match="which links are open"):
        read_tables(tmp_path, with_column("status", "existing proposed"))


def test_the_cure_for_a_column_of_one_direction_names_its_quantity(tmp_path):
    with pytest.raises(InputError, match="--column free_flow_time_ba=BATIME_AM"):
        read_tables(tmp_path, with_column("BATIME_AM"))


def test_a_year_bears_on_the_answer_if_a_link_has_a_row_for_each(tmp_path):
    assert noted(read_tables(tmp_path, with_column("year", "2020 2040")), "not used: year")
    with pytest.raises(InputError, match="rows between the same nodes"):
        read_tables(tmp_path, "from,to,year,time,capacity\n1,2,2020,1,900\n1,2,2040,1,1800\n")


def test_an_unread_time_is_not_replaced_by_length_over_speed(tmp_path):
    with pytest.raises(InputError, match="--column free_flow_time=FFTIME_AM"):
        read_tables(tmp_path, "from,to,length_km,speed,capacity,FFTIME_AM\n1,2,1,60,900,7\n")


@pytest.mark.parametrize("name", ["tolls", "link_toll", "preload", "closures", "connectors"])
def test_a_side_file_that_is_not_read_is_refused_by_its_name(tmp_path, name):
    with pytest.raises(InputError, match=f"is not read.*--ignore {name}.csv"):
        read_tables(tmp_path, FORK, **{f"{name}_csv": "link_id,value\n1,5\n"})
    assert len(read_tables(tmp_path, FORK, ignore=f"{name}.csv").network.links) == 4


def test_a_class_of_demand_may_have_the_name_of_a_side_file(tmp_path):
    demand = write(tmp_path, toll_csv="o,d,trips\n1,2,5\n")
    assert pairs(read_tables(tmp_path, FORK, demand)) == {(1, 2): 5}


def test_a_table_of_link_types_is_refused_if_it_closes_one_in_use(tmp_path):
    types = "link_type,allowed_uses\n1,auto\n2,auto\n7,bus\n"
    roads = read_tables(tmp_path, with_column("link_type", "1 2"), link_type_csv=types)
    assert len(roads.network.links) == 2
    with pytest.raises(InputError, match=r"link_type.csv, line 4"):
        read_tables(tmp_path, with_column("link_type", "1 7"))
