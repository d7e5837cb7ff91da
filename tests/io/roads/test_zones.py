"""Where the zones are, and whether routes may pass through them."""

import pytest
from road_files import NET, TRIPS, read_tables, write

import equilearn as el
from equilearn._util.errors import InputError

# From 1 to 2, the road from 4 to 5 takes 10 minutes, and the connectors through 3 take none.
ROWS = "1,4,99999,0\n3,5,99999,0\n4,5,1e9,10\n4,3,99999,0\n5,2,99999,0\n".replace("1e9", "9000")
PLUS = f"from_node_id,to_node_id,capacity,vdf_fftt\n{ROWS}"
PLAIN = f"from,to,capacity,time\n{ROWS}"
NODES = "node_id,zone_id\n1,1\n2,2\n3,3\n4,\n5,\n"
DEMAND = "1,2,100\n1,3,1"


def minutes(roads):
    return round(el.solve(roads).total_travel_time / 100)


def test_the_centroids_of_gmns_plus_carry_no_through_traffic(tmp_path):
    assert minutes(read_tables(tmp_path, PLUS, node_csv=NODES)) == 10
    assert minutes(read_tables(tmp_path, PLUS, through_zones="allow")) == 0
    assert minutes(read_tables(tmp_path, PLUS, settings_csv="first_through_node_id,x\n1,0\n")) == 0


@pytest.mark.parametrize(
    ("links", "files"),
    [
        (PLAIN, {"node_csv": NODES}),
        (PLAIN, {}),
        (PLUS.replace("fftt", "fftt1"), {"node_csv": NODES}),
    ],
)
def test_zones_that_may_be_centroids_are_asked_about(tmp_path, links, files):
    with pytest.raises(InputError, match=r"--through-zones forbid.*--through-zones allow"):
        read_tables(tmp_path, links, DEMAND, **files)
    assert minutes(read_tables(tmp_path, links, DEMAND, through_zones="forbid")) == 10
    assert minutes(read_tables(tmp_path, links, DEMAND, through_zones="allow")) == 0


@pytest.mark.parametrize(
    ("links", "nodes"),
    [
        (PLAIN.replace("3,5,99999,0\n", ""), NODES),
        (PLAIN.replace("4,5,9000,10\n", ""), NODES),
        (PLAIN, NODES.replace("4,\n5,", "4,4\n5,5")),
        (PLAIN.replace("99999,0", "900,1"), NODES.replace("4,\n", "4,3\n")),
    ],
    ids=["no way through", "no other way", "all are zones", "zones are areas"],
)
def test_nothing_is_asked_where_there_is_no_doubt(tmp_path, links, nodes):
    assert read_tables(tmp_path, links, DEMAND, node_csv=nodes).network.through.all()


def test_the_option_overrides_marked_centroids_and_tntp(tmp_path):
    nodes = "node_id,node_type\n1,centroid\n2,centroid\n3,centroid\n"
    links = "from,to,capacity,time\n1,3,9,1\n3,2,9,1\n"
    with pytest.raises(InputError, match="--through-zones allow"):
        read_tables(tmp_path, links, node_csv=nodes)
    assert read_tables(tmp_path, links, through_zones="allow").balance["assigned"] == 100
    files = write(tmp_path, a_net_tntp=NET.replace("NODE> 3", "NODE> 1"), a_trips_tntp=TRIPS)
    through = el.read_roads(*files, through_zones="forbid").network.through
    assert through.tolist() == [False, False, True, True]


RING = "from_node_id,to_node_id,capacity,vdf_fftt\n1,2,900,1\n2,3,900,1\n3,4,900,1\n4,1,900,1\n"


def test_a_zone_file_places_the_zones(tmp_path):
    roads = read_tables(tmp_path, RING, zone_csv="zone_id,activity_nodes\n1,3\n2,1; 2\n")
    assert el.solve(roads).links()["flow"].tolist() == [0, 0, 100, 100]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"zone_csv": "zone_id,name\n1,a\n2,b\n"}, "does not list the nodes.*--ignore zone.csv"),
        ({"zone_csv": "zone_id,activity_nodes\n1,3\n2,3\n"}, "in zone 1 too"),
        ({"zone_csv": "zone_id,activity_nodes\n1,3\n2,9\n", "node_csv": "id\n3\n"}, "is no node"),
    ],
)
def test_a_zone_file_that_does_not_place_its_zones_is_refused(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_tables(tmp_path, RING, **files)


def test_the_node_file_is_the_one_whose_name_ends_so(tmp_path):
    write(tmp_path, a_net_tntp=NET, a_trips_tntp=TRIPS, a_node_tntp="1 0 0\n2 1 1\n3 0 1\n4 1 0\n")
    (tmp_path / "a_Node-Conversion.txt").write_text("New\tOriginal\n1\t71\n")
    assert el.read_roads(tmp_path).network.xy[1].tolist() == [1, 1]


def test_the_zones_that_path4gmns_makes_up_go_with_its_demand(tmp_path):
    files = {"syn_zone_csv": "zone_id,activity_nodes\n1,3\n2,1\n"}
    roads = read_tables(tmp_path, RING, None, syn_demand_csv="o,d,volume\n1,2,100\n", **files)
    assert el.solve(roads).links()["flow"].tolist() == [0, 0, 100, 100]


SHORT_CUT = (
    "from,to,time,capacity,type\n1,4,1,900,{0}\n4,3,1,900,{0}\n3,5,1,900,{0}\n"
    "4,5,10,900,street\n5,2,1,900,{0}\n"
)


def test_a_centroid_without_trips_is_no_short_cut(tmp_path):
    with pytest.raises(InputError, match="--through-zones"):
        read_tables(tmp_path, SHORT_CUT.format("connector"))
    network = read_tables(tmp_path, SHORT_CUT.format("connector"), through_zones="forbid").network
    assert network.nodes[network.through].tolist() == [4, 5]


def test_a_variant_of_the_links_shares_the_nodes_and_demand_beside_it(tmp_path):
    nodes = "id,type\n1,centroid\n2,centroid\n3,centroid\n4,junction\n5,junction\n"
    read_tables(tmp_path, SHORT_CUT.format("street"), node_csv=nodes)
    network = el.read_roads(write(tmp_path, build_link_csv=SHORT_CUT.format("road"))).network
    assert network.nodes[network.through].tolist() == [4, 5]


def test_the_one_node_of_each_zone_in_a_zone_file_may_be_a_centroid(tmp_path):
    zones = "zone_id,node_id\n1,1\n2,2\n3,3\n"
    with pytest.raises(InputError, match="--through-zones"):
        read_tables(tmp_path, SHORT_CUT.format("street"), zone_csv=zones)
