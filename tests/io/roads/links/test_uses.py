"""Who may drive on each link, and what each class pays there."""

import pytest
from road_files import noted, open_links, read_tables, write

import equilearn as el
from equilearn._util.errors import InputError

TRIPS = {(1, 2): 10}


def parallel(*cells, column="allowed_uses"):
    """A GMNS table of links from 1 to 2, numbered from 1, with these cells in one column."""
    rows = "".join(f'{n},1,2,{n},900,"{cell}"\n' for n, cell in enumerate(cells, 1))
    return f"link_id,from_node_id,to_node_id,free_flow_time,capacity,{column}\n{rows}"


def test_cars_drive_only_where_they_or_their_group_are_listed(tmp_path):
    cells = "auto", "bus, taxi", "tram", "walk, shoulder", "none", "hazmat", "active", "road", ""
    groups = 'use_group,uses\nactive,"walk, bike"\nroad,"bus, light"\nlight,"Car, road"\n'
    roads = read_tables(tmp_path, parallel(*cells), use_group_csv=groups)
    assert open_links(roads) == {"all": [1, 8, 9]}
    assert noted(roads, "Left out: 6 links")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (("auto;truck", "auto", "HGV"), {"cars": [1, 2], "truck_am": [1, 3]}),
        (("auto", "auto;bike", "walk"), {"cars": [1, 2], "truck_am": [1, 2]}),
        (("car;truck", "car"), {"non_truck_cars": [1, 2], "truck": [1]}),
        (("car", "hov", "sov", "taxi"), {"auto": [1, 3], "hov2": [1, 2], "taxi": [1, 4]}),
        (("sov;hov2;hov3", "hov3"), {"sov": [1], "hov2": [1], "hov3": [1, 2]}),
        (("auto;com", "com"), {"auto": [1], "com": [1, 2]}),
        (("auto", "bus", "walk"), {"work": [1], "leisure": [1]}),
        (("cwb", "wb", "c"), {"all": [1, 3]}),
    ],
)
def test_a_class_has_the_use_that_its_name_holds(tmp_path, cells, expected):
    roads = read_tables(tmp_path, parallel(*cells), dict.fromkeys(expected, TRIPS))
    assert open_links(roads) == expected


@pytest.mark.parametrize(
    ("cells", "names", "uses", "expected"),
    [
        (("auto", "truck"), ("work", "goods"), {"work": "car", "goods": "HGV"}, [[1], [2]]),
        (("sov;mtk", "sov"), ("sov", "truck"), {"truck": "mtk"}, [[1, 2], [1]]),
        (("hov2;hov3", "hov3", "all"), ("hov",), {"hov": "hov2"}, [[1, 3]]),
        (("auto", "all"), ("car", "truck"), {"truck": "truck"}, [[1, 2], [2]]),
        (("auto", ""), ("car", "truck"), {"truck": "auto"}, [[1, 2], [1, 2]]),
        (("auto", "auto;walk"), ("car", "walk"), {"walk": "car"}, [[1, 2], [1, 2]]),
        (("VL;PL", "PL"), ("all",), {"all": "VL"}, [[1]]),
    ],
)
def test_a_use_that_matters_and_is_unclear_is_asked_for(tmp_path, cells, names, uses, expected):
    demand = dict.fromkeys(names, TRIPS)
    with pytest.raises(InputError, match=r"not clear which of these the class.*--use"):
        read_tables(tmp_path, parallel(*cells), demand)
    roads = read_tables(tmp_path, parallel(*cells), demand, uses=uses)
    assert list(open_links(roads).values()) == expected


@pytest.mark.parametrize("uses", [{"all": "trukc"}, {"lorry": "truck"}])
def test_a_misspelt_use_or_class_is_refused(tmp_path, uses):
    with pytest.raises(InputError, match="class"):
        read_tables(tmp_path, parallel("auto", "truck"), uses=uses)


def test_trucks_take_their_own_links_with_their_defined_weight(tmp_path):
    links = (
        "link_id,from_node_id,to_node_id,free_flow_time,capacity,allowed_uses\n"
        '1,1,2,1,1800,"auto,truck"\n2,2,3,1,1800,auto\n3,2,4,2,1800,truck\n4,4,3,2,1800,truck\n'
    )
    demand = write(tmp_path, auto_csv="o,d,volume\n1,3,100\n", truck_csv="o,d,volume\n1,3,20\n")
    defined = "use,persons_per_vehicle,pce\nauto,1,1\ntruck,1,2\n"
    roads = read_tables(tmp_path, links, demand, use_definition_csv=defined)
    flows = el.solve(roads).links()
    assert flows["flow_truck"].tolist() == [20, 0, 20, 20]
    assert flows["flow"].tolist() == [140, 100, 40, 40]
    assert open_links(read_tables(tmp_path, links, demand[1])) == {"all": [1, 3, 4]}


def test_a_traffic_object_keeps_its_own_bans_beside_those_of_the_table(tmp_path):
    trips = el.Demand([1], [2], [5])
    classes = [el.Traffic(trips, "car", barred=[1]), el.Traffic(trips, "truck")]
    roads = read_tables(tmp_path, parallel("all", "car", "truck"), classes)
    assert open_links(roads) == {"car": [2], "truck": [1, 3]}


TOLLED = "from,to,time,capacity,toll,toll_auto,Truck toll\n1,2,1,9,1,2,5\n1,2,1,9,3,,0\n"


def test_each_class_pays_the_toll_of_its_use_or_else_the_general_one(tmp_path):
    roads = read_tables(tmp_path, TOLLED, dict.fromkeys(("hgv", "car", "bus", "taxi"), TRIPS))
    assert roads.toll.tolist() == [[5, 0], [2, 3], [1, 3], [2, 3]]
    assert read_tables(tmp_path, TOLLED).toll.tolist() == [[2, 3]]


def test_tolls_by_use_need_the_use_of_each_class(tmp_path):
    demand = dict.fromkeys(("a", "b"), TRIPS)
    with pytest.raises(InputError, match=r"tolls for each use.*--use a=USE"):
        read_tables(tmp_path, TOLLED, demand)
    roads = read_tables(tmp_path, TOLLED, demand, uses={"a": "auto", "b": "truck"})
    assert roads.toll.tolist() == [[2, 3], [5, 0]]


@pytest.mark.parametrize("cell", ["autto", "bus; carr", "<b>auto</b>"])
def test_a_misspelt_use_does_not_close_a_link(tmp_path, cell):
    with pytest.raises(InputError, match=r"line 3.*may be misspelt"):
        read_tables(tmp_path, parallel("auto", cell))


def test_an_unknown_word_is_not_taken_for_a_string_of_modes(tmp_path):
    with pytest.raises(InputError, match="not clear which of these the class 'all' is: private"):
        read_tables(tmp_path, parallel("", "private"))


@pytest.mark.parametrize("cell", ["not auto", "no trucks", "all except hgv", "all; !truck"])
def test_a_use_that_is_excluded_is_not_taken_for_one_that_is_allowed(tmp_path, cell):
    with pytest.raises(InputError, match=r"line 3.*who may not drive"):
        read_tables(tmp_path, parallel("auto", cell))


def test_a_toll_with_a_use_in_brackets_is_for_that_use_alone(tmp_path):
    demand = dict.fromkeys(("car", "truck"), TRIPS)
    for heading, tolls in ("toll (HGV)", [[0, 0], [5, 1]]), ("toll (EUR)", [[5, 1], [5, 1]]):
        assert read_tables(tmp_path, parallel(5, 1, column=heading), demand).toll.tolist() == tolls


def test_links_whose_class_is_no_road_are_left_out(tmp_path):
    kinds = "Arterial", "Walk", "Bike Path", "light_rail", "Walker Street", "non-HOV", "business"
    roads = read_tables(tmp_path, parallel(*kinds, column="facility_type"))
    assert open_links(roads) == {"all": [1, 5, 6, 7]}


@pytest.mark.parametrize("kind", ["Transit Only", "HOV", "bus_lane", "Proposed arterial"])
def test_a_class_of_road_for_some_vehicles_needs_its_uses(tmp_path, kind):
    links = f"from,to,time,capacity,type,allowed_uses\n1,2,9,900,street,\n1,2,1,900,{kind},"
    with pytest.raises(InputError, match=r"line 3.*may not be open to all"):
        read_tables(tmp_path, links + "\n")
    assert open_links(read_tables(tmp_path, links + "bus\n")) == {"all": [1]}
    assert open_links(read_tables(tmp_path, links + "all\n")) == {"all": [1, 2]}
