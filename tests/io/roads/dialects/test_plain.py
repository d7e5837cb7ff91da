"""Plain link tables, and those that TransCAD, Emme, MATSim and Visum export."""

import numpy as np
import pytest
from road_files import ends, noted, open_links, pairs, read_tables

from equilearn._util.errors import InputError


def test_the_ends_may_be_named_as_in_the_demand(tmp_path):
    demand = "init_node,term_node,demand\n1,1,\n1,2,5\n"
    roads = read_tables(tmp_path, "origin,dest,capacity,fft\n1,2,100,6\n", None, od_csv=demand)
    assert pairs(roads) == {(1, 2): 5}
    assert noted(roads, "read as a plain table")


def test_nodes_that_differ_only_in_letter_case_are_refused_unless_both_are_listed(tmp_path):
    links, trips = (
        "from,to,time,cap\nHarbour,Mill,1,9\nMill,HARBOUR,1,9\n",
        {("Harbour", "Mill"): 1},
    )
    with pytest.raises(InputError, match="line 3: the nodes 'HARBOUR' and 'Harbour'"):
        read_tables(tmp_path, links, trips)
    roads = read_tables(tmp_path, links, trips, node_csv="node\nHarbour\nHARBOUR\nMill\n")
    assert len(roads.network.nodes) == 3


def test_the_headings_of_the_ends_are_matched_in_pairs(tmp_path):
    links = "source,A,B,time,capacity\nsurvey,1,2,1,9\n"
    assert ends(read_tables(tmp_path, links)) == [(1, 2)]
    links = "origin,dest,b,time,capacity,x\n1,2,3,1,9,4\n"
    assert read_tables(tmp_path, links).network.delay.b == [3]
    assert read_tables(tmp_path, links, columns={"b": "x"}).network.delay.b == [4]


def test_a_one_way_road_is_not_taken_for_the_way_back_of_a_two_way_street(tmp_path):
    roads = read_tables(tmp_path, "from,to,oneway,time,capacity\n1,2,no,1,9\n2,1,yes,5,9\n")
    assert ends(roads) == [(1, 2), (2, 1), (2, 1)]


@pytest.mark.parametrize("last", ["Total,3,5", ",Total,", ",Grand Total,Total", "SUM,,"])
def test_a_row_of_totals_is_no_link(tmp_path, last):
    roads = read_tables(tmp_path, f"id,from,to,time,cap\n1,1,2,1,9\n2,2,3,1,9\n{last},2,18\n")
    assert ends(roads) == [(1, 2), (2, 3)]
    assert noted(roads, "line 4 are left out")


def test_a_row_that_may_hold_totals_or_a_link_is_not_dropped(tmp_path):
    named = "name,from,to,time,cap\nMain,1,2,1,9\nTotal,2,3,1,9\n"
    assert ends(read_tables(tmp_path, named)) == [(1, 2), (2, 3)]
    with pytest.raises(InputError, match="line 3 seems to hold totals"):
        read_tables(tmp_path, named.replace("name", "id"))


def test_beside_alpha_the_column_b_is_the_exponent(tmp_path):
    for factor, columns in ("alpha", {}), ("a", {"alpha": "a"}):
        links = f"from,to,time,cap,{factor},b\n1,2,1,9,0.5,2\n"
        delay = read_tables(tmp_path, links, columns=columns).network.delay
        assert (delay.b, delay.power) == (0.5, 2)


@pytest.mark.parametrize("cells", [("yes", "-1", "no"), ("FT", "TF", "B"), ("F", "T", "B")])
def test_a_street_may_be_one_way_against_its_row(tmp_path, cells):
    rows = "".join(f"{n},{n + 1},1,9,{cell}\n" for n, cell in enumerate(cells, 1))
    roads = read_tables(tmp_path, f"from,to,time,cap,oneway\n{rows}")
    assert ends(roads) == [(1, 2), (3, 2), (3, 4), (4, 3)]


def test_capitals_that_may_be_directions_are_not_taken_for_true_and_false(tmp_path):
    links = "from,to,time,cap,oneway\n1,2,1,9,T\n2,3,1,9,F\n"
    assert ends(read_tables(tmp_path, links.lower())) == [(1, 2), (2, 3), (3, 2)]
    with pytest.raises(InputError, match="must be yes or FT"):
        read_tables(tmp_path, links)


@pytest.mark.parametrize("heading", ["directed", "Dir"])
def test_two_way_links_that_all_stand_in_both_directions_are_not_doubled(tmp_path, heading):
    links = f"from,to,time,cap,{heading}\n1,2,1,9,0\n2,1,1,9,0\n"
    with pytest.raises(InputError, match=f"double the roads.*--ignore {heading}"):
        read_tables(tmp_path, links)
    assert ends(read_tables(tmp_path, links, ignore=heading)) == [(1, 2), (2, 1)]


def test_a_table_that_was_pasted_twice_is_refused_and_a_few_twins_are_noted(tmp_path):
    rows = "".join(f"{n},{n + 1},1,9\n" for n in range(1, 7))
    with pytest.raises(InputError, match="line 8 repeats an earlier row"):
        read_tables(tmp_path, "from,to,time,cap\n" + rows * 2)
    assert noted(read_tables(tmp_path, f"from,to,time,cap\n{rows}1,2,1,9\n"), "1 parallel link")


def test_a_direction_without_lanes_is_not_driven_unasked(tmp_path):
    links = "A,B,Dir,time,capacity,AB_Lanes,BA_Lanes\n1,2,0,1,900,2,0\n"
    with pytest.raises(InputError, match=r"may mean that the link is closed.*--ignore '\*_Lanes'"):
        read_tables(tmp_path, links)
    assert ends(read_tables(tmp_path, links, ignore="*_Lanes")) == [(1, 2), (2, 1)]


def test_seconds_are_not_mixed_with_computed_minutes(tmp_path):
    links = "from,to,{},length_km,speed,capacity\n1,2,600,10,,900\n1,2,,10,60,900\n"
    with pytest.raises(InputError, match="60 times as long"):
        read_tables(tmp_path, links.format("time"))
    roads = read_tables(tmp_path, links.format("time (s)"))
    assert roads.network.delay.free_time == pytest.approx([10, 10])


@pytest.mark.parametrize("length", ["1.500km", "1,500km"])
def test_visums_cells_have_no_thousands_marks(tmp_path, length):
    links = f"$LINK:NO;FROMNODENO;TONODENO;LENGTH;CAPPRT;V0PRT\n1;1;2;{length};900;45km/h\n"
    assert read_tables(tmp_path, links).network.delay.free_time == pytest.approx([2])


def test_a_spreadsheets_date_is_no_node(tmp_path):
    with pytest.raises(InputError, match=r"line 3.*is a date among other ids"):
        read_tables(tmp_path, "from,to,time,cap\n1,2,1,9\n2,2026-03-01 00:00:00,1,9\n")


def test_a_connector_needs_no_lanes_and_no_capacity(tmp_path):
    links = "from,to,time,capacity,lanes,type\n1,2,1,,0,Centroid connector\n2,3,1,0,0,bus\n"
    assert read_tables(tmp_path, links).network.delay.capacity.tolist() == [np.inf]


def test_a_link_with_a_capacity_but_no_lanes_is_not_dropped_unasked(tmp_path):
    roads = read_tables(tmp_path, "from,to,time,capacity,lanes\n1,2,1,500,0\n")
    assert roads.network.delay.capacity.tolist() == [500]


TRANSCAD = (
    "ID,From ID,To ID,Dir,AB_Time,BA_Time,AB_Capacity,BA_Capacity,AB_Preload,BA_Preload,AB_Flow\n"
    "7,1,2,0,1,2,100,200,5,6,1\n8,2,3,1,3,,300,0,,,1\n9,1,3,-1,,4,,400,,7,1\n"
)


def test_transcads_directions_have_their_own_values(tmp_path):
    roads = read_tables(tmp_path, TRANSCAD)
    assert ends(roads) == [(1, 2), (2, 1), (2, 3), (3, 1)]
    assert roads.network.delay.free_time.tolist() == [1, 2, 3, 4]
    assert roads.network.delay.capacity.tolist() == [100, 200, 300, 400]
    assert roads.network.preload.tolist() == [5, 6, 0, 7]


def test_values_for_the_way_back_need_a_column_of_directions(tmp_path):
    with pytest.raises(InputError, match=r"BA_Time '2' is for the way back.*direction=HEADING"):
        read_tables(tmp_path, TRANSCAD, ignore="Dir")


def test_emmes_modes_and_delay_functions_are_asked_for(tmp_path):
    links = "INODE,JNODE,MODES,VDF,@time,DATA3\n1,2,cbw,11,1,900\n1,2,bw,0,1,0\n1,2,C,11,1,900\n"
    options = {"columns": {"capacity": "DATA3"}}
    with pytest.raises(InputError, match=r"C, b, c, w\. Say so with --use all=USE"):
        read_tables(tmp_path, links, **options)
    with pytest.raises(InputError, match="VDF seems to bear on the delay function"):
        read_tables(tmp_path, links, uses={"all": "c"}, **options)
    roads = read_tables(tmp_path, links, uses={"all": "c"}, ignore="VDF", **options)
    assert open_links(roads) == {"all": [1]}


@pytest.mark.parametrize("header", ["from;to;permlanes", "from_node_id;to_node_id;lanes"])
def test_matsims_speeds_are_metres_a_second_and_its_capacities_whole(tmp_path, header):
    links = f"{header};length;freespeed;capacity;modes\n1;2;2;900;15;3600;car,ride\n"
    delay = read_tables(tmp_path, links + "1;2;1;9;15;9999;pt\n").network.delay
    assert (delay.free_time.tolist(), delay.capacity.tolist()) == ([1], [3600])


def test_matsims_spelling_alone_is_not_taken_for_kilometres_an_hour(tmp_path):
    links = "from_node_id,to_node_id,length,freespeed,capacity\n1,2,900,15,900\n"
    with pytest.raises(InputError, match="--speed-unit"):
        read_tables(tmp_path, links, length_unit="m")


def test_visums_reverse_columns_and_empty_systems(tmp_path):
    links = (
        "$LINK:NO;FROMNODENO;TONODENO;TSYSSET;LENGTH;CAPPRT;V0PRT;"
        "R_FROMNODENO;R_TSYSSET;R_LENGTH;R_CAPPRT;R_V0PRT\n"
        "4;1;2;CAR,HGV;0.5km;900;30km/h;2;CAR;0.6km;800;60km/h\n"
        "5;2;3;;1km;0;0km/h;3;BUS,CAR;1km;700;20km/h\n"
    )
    roads = read_tables(tmp_path, links, {"car": {(1, 2): 5}, "hgv": {(1, 2): 1}})
    assert ends(roads) == [(1, 2), (2, 1), (3, 2)]
    assert roads.network.delay.free_time == pytest.approx([1, 0.6, 3])
    assert roads.network.delay.capacity.tolist() == [900, 800, 700]
    assert roads.barred.tolist() == [[False] * 3, [False, True, True]]


def test_visums_times_are_seconds(tmp_path):
    links = "FromNodeNo,ToNodeNo,CapPrT,t0_PrT\n1,2,900,90\n"
    assert read_tables(tmp_path, links).network.delay.free_time.tolist() == [1.5]


def test_leading_zeros_do_not_split_a_node(tmp_path):
    with pytest.raises(InputError, match="'02' and '2' differ only"):
        read_tables(tmp_path, "from,to,time,cap\n1,02,1,9\n2,3,1,9\n")


def test_times_and_lengths_keep_the_units_of_their_headings(tmp_path):
    links = "from,to,time_hrs,DistanceKm,speed_kph,cap\n1,2,0.5,3,60,9\n2,3,,2,60,9\n"
    network = read_tables(tmp_path, links).network
    assert network.delay.free_time == pytest.approx([30, 2])
    assert (network.length.tolist(), network.length_unit) == ([3, 2], "km")


def test_the_two_directions_may_not_differ_in_their_units(tmp_path):
    links = "A,B,Dir,AB_Time (s),BA_Time ({}),capacity\n1,2,0,60,120,900\n"
    assert read_tables(tmp_path, links.format("sec")).network.delay.free_time.tolist() == [1, 2]
    with pytest.raises(InputError, match="do not state the same unit"):
        read_tables(tmp_path, links.format("min"))


@pytest.mark.parametrize("ends", ["from,to", "from_node_id,to_node_id"])
@pytest.mark.parametrize("heading", ["capacity (total)", "Capacity (all lanes)"])
def test_a_heading_may_say_that_the_capacity_is_the_whole_links(tmp_path, ends, heading):
    roads = read_tables(tmp_path, f"{ends},time,{heading},lanes\n1,2,1,1800,2\n")
    assert roads.network.delay.capacity.tolist() == [1800]


def test_a_flag_for_both_ways_is_not_passed_over_in_visums_table(tmp_path):
    with pytest.raises(InputError, match="oneway seems to bear on the directions"):
        read_tables(tmp_path, "FromNodeNo,ToNodeNo,CapPrT,T0PrT,oneway\n1,2,900,60s,no\n")
