"""OpenStreetMap's tags, in graphs and tables shaped like those of OSMnx and pyrosm."""

import itertools
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from road_files import ends, noted, write

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads
from equilearn.roads.model.demand import Demand, Traffic

MILE = 1.609344
# A link that every table has, so that the demand always has a route.
SPARE = {"u": 8, "v": 9, "key": 0, "osmid": 99, "highway": "primary", "length": 1000.0}


def table(*rows, spare=True):
    """Return edges of a kilometre from node 1 to node 2, unless a row says otherwise."""
    usual = {"u": 1, "v": 2, "key": 0, "osmid": 5, "highway": "primary", "length": 1000.0}
    return pd.DataFrame([*({**usual, **row} for row in rows), {**SPARE, "oneway": spare}])


def links(edges, demand=None, **options):
    """Return the time and capacity of each link but the spare one, by its id."""
    network = read_roads(edges, demand or {(8, 9): 1}, **options).network
    values = zip(network.delay.free_time.round(9), network.delay.capacity, strict=True)
    found = dict(zip(network.links.tolist(), values, strict=True))
    return {link: value for link, value in found.items() if link != "8-9-0"}


def street(**tags):
    """Return the two rows that a directed graph has for a two-way street."""
    forward = {"oneway": False, "reversed": False, **tags}
    return forward, {**forward, "u": 2, "v": 1, "reversed": True}


def graph_of(edges, kind=nx.MultiDiGraph):
    graph = kind(crs="epsg:4326")
    for row in edges.to_dict("records"):
        u, v, key = (row.pop(name) for name in ("u", "v", "key"))
        graph.add_edge(u, v, key, **{tag: value for tag, value in row.items() if value == value})
    return graph


@pytest.mark.parametrize(
    ("maxspeed", "speed"),
    [
        ("50", 50),
        (50, 50),
        ("7.5", 7.5),
        ("30 mph", 30 * MILE),
        ("30mph", 30 * MILE),
        ("80 km/h", 80),
        ("10 knots", 18.52),
        ("walk", 5),
        ("DE:zone:30", 30),
        ("FR:zone30", 30),
        ("GB:zone20", 20 * MILE),
        ("GB:nsl_single", 60 * MILE),
        ("DE:urban", 50),
        ("DE:rural", 100),
        ("BE-VLG:rural", 70),
        ("50;70;90", 70),
        ("100|80", 90),
        (["20 mph", "none", "40 mph"], 30 * MILE),
        *((no_figure, 60) for no_figure in ("none", "signals", "XX:urban", "0", None)),
    ],
)
def test_maxspeed_is_read_in_each_of_its_forms(maxspeed, speed):
    time, _ = links(table({"oneway": True, "maxspeed": maxspeed}))["1-2-0"]
    assert time == pytest.approx(60 / speed)


def test_a_stated_time_beats_a_stated_speed_which_beats_the_limit():
    limit = {"oneway": True, "maxspeed": "20"}
    speed = {**limit, "speed_kph": [30.0, 50.0], "key": 1}
    found = links(table(limit, speed, {**speed, "travel_time": 45.0, "key": 2}))
    assert [time for time, _ in found.values()] == pytest.approx([3, 1.5, 0.75])


def test_columns_that_the_user_adds_are_used():
    own = {"oneway": True, "capacity": 700, "free_flow_time": 4.0, "link_id": "bridge"}
    edges = table({**own, "highway": "ferry_ramp"}, {**own, "link_id": "quay", "u": 8, "v": 9})
    assert links(edges[:2]) == {"bridge": (4, 700), "quay": (4, 700)}
    with pytest.raises(InputError, match="'ferry_ramp' has no default"):
        links(table({"oneway": True, "highway": "ferry_ramp"}))


@pytest.mark.parametrize(
    ("tags", "forward", "backward"),
    [
        ({}, 1, 1),
        ({"lanes": "1"}, 1, 1),
        ({"lanes": "4"}, 2, 2),
        ({"lanes": ["6", "4"]}, 2, 2),
        ({"lanes": "3", "lanes:forward": "2"}, 2, 1),
        ({"lanes": "5", "lanes:backward": "3"}, 2, 3),
        ({"lanes": "5", "lanes:both_ways": "1"}, 2, 2),
        ({"lanes:forward": "3", "lanes:backward": "2"}, 3, 2),
    ],
)
def test_lanes_are_shared_between_the_directions(tags, forward, backward):
    directed = table(*street(**tags))
    undirected = directed.drop(0).assign(**{"from": directed["u"], "to": directed["v"]})
    for edges in directed, undirected, table({**tags, "reversed": False}, spare="yes"):
        capacity = {link: value for link, (_, value) in links(edges).items()}
        assert capacity == {"1-2-0": 1500 * forward, "2-1-0": 1500 * backward}


def test_a_limit_for_one_direction_holds_in_that_direction():
    found = links(table(*street(maxspeed="60", **{"maxspeed:backward": "30"})))
    assert found == {"1-2-0": (1, 1500), "2-1-0": (2, 1500)}


@pytest.mark.parametrize("spell", [list, str, json.dumps, np.array])
def test_merged_ways_are_read_alike_in_any_order(spell):
    for order in itertools.permutations(range(3)):

        def merged(*values, order=order):
            return spell([values[at] for at in order])

        road = {
            "oneway": True,
            "highway": merged("primary", "tertiary", "trunk_link"),
            "lanes": merged("2", "3", "4"),
            "name": merged("Mill Lane", "King's Road, East", "Mill Lane"),
        }
        path = {"oneway": True, "key": 1, "highway": merged("residential", "footway", "primary")}
        gate = {"oneway": True, "key": 2, "access": merged("yes", "private", "destination")}
        edges = table(road, path, gate)
        assert links(edges) == {"1-2-0": (1.5, 1800)}
        network = read_roads(edges, {(1, 2): 1}).network
        assert network.link_type[0] == "tertiary"
        assert network.link_name[0] == "King's Road, East / Mill Lane"


@pytest.mark.parametrize(
    ("tags", "cars", "trucks"),
    [
        ({"access": "no"}, False, False),
        ({"access": "private"}, False, False),
        ({"access": "destination"}, True, True),
        ({"access": "no", "motor_vehicle": "yes"}, True, True),
        ({"access": "no", "psv": "yes"}, False, False),
        ({"access": "yes", "vehicle": "no"}, False, False),
        ({"vehicle": "no", "motorcar": "designated", "hgv": "no"}, True, False),
        ({"motor_vehicle": "agricultural;forestry"}, False, False),
        ({"motor_vehicle": "delivery"}, False, True),
        ({"motorcar": "no", "hgv": "yes"}, False, True),
        ({"hgv": "no"}, True, False),
        ({"tags": '{"name:sv":"Gatan","hgv":"no"}'}, True, False),
        ({"highway": "footway", "access": "yes"}, False, False),
        ({"highway": "cycleway", "motor_vehicle": "yes"}, True, True),
        ({"highway": ["cycleway", "primary"], "motor_vehicle": "yes"}, False, False),
        ({"highway": "construction", "motor_vehicle": "yes"}, False, False),
        ({"highway": "busway"}, False, False),
        ({"highway": "service", "area": "yes"}, False, False),
        ({"toll": "yes"}, True, True),
    ],
)
def test_the_most_specific_access_tag_decides_for_each_class(tmp_path, tags, cars, trucks):
    trips = "origin,destination,trips\n8,9,1\n"
    demand = write(tmp_path, car_csv=trips, truck_csv=trips)
    roads = read_roads(table({"oneway": True, **tags}), demand)
    there = "1-2-0" in roads.network.links
    assert [there and "1-2-0" not in c.barred for c in roads.classes] == [cars, trucks]
    assert ("1-2-0" in links(table({"oneway": True, **tags}))) == cars


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, {"1-2-0", "2-1-0"}),
        ({"oneway": "no"}, {"1-2-0", "2-1-0"}),
        ({"oneway": "yes"}, {"1-2-0"}),
        ({"oneway": ["no", "yes"]}, {"1-2-0"}),
        ({"oneway": "-1"}, {"1-2-0"}),  # OSMnx has turned the edge round
        ({"junction": "roundabout"}, {"1-2-0"}),
        ({"highway": "motorway"}, {"1-2-0"}),
        ({"highway": "motorway", "oneway": "no"}, {"1-2-0", "2-1-0"}),
    ],
)
def test_with_all_oneway_the_tags_decide_the_directions(tags, expected):
    assert set(links(table({**tags, "reversed": False}, spare="yes"))) == expected


def test_the_halves_of_a_ring_are_each_two_way():
    ring = table({"reversed": False}, {"u": 2, "v": 1, "reversed": False}, spare="yes")
    assert set(links(ring)) == {"1-2-0", "1-2-1", "2-1-0", "2-1-1"}


def test_pyrosm_frames_keep_a_way_as_it_was_mapped():
    edges = table({"oneway": "-1"}, spare="yes").rename(columns={"osmid": "id"}).drop(columns="key")
    edges["osm_type"] = "way"
    assert set(links(edges)) == {"2-1-0"}


def test_lines_without_nodes_keep_their_directions():
    shapely = pytest.importorskip("shapely")
    a, b, c = (11, 48), (11.0134, 48), (11.0134, 48.009)
    edges = table(*street(lanes="4")).drop(columns=["u", "v", "key"])
    edges["geometry"] = shapely.linestrings([[a, b], [b, a], [b, c]])
    nodes = pd.DataFrame([(1, *a), (2, *b), (3, *c)], columns=["osmid", "x", "y"])
    found = links(edges, {(1, 3): 1}, nodes=nodes)
    assert found == {"1-2-0": (1, 3000), "2-1-0": (1, 3000), "2-3-0": (1, 1500)}


def test_a_direction_that_was_removed_from_a_directed_graph_stays_removed():
    forward, _ = street(u=3, v=4, osmid=6, lanes="4")
    found = links(table(*street(), forward))
    assert found.keys() == {"1-2-0", "2-1-0", "3-4-0"}
    assert found["3-4-0"] == (1, 3000)


def test_an_undirected_graph_needs_the_orientation_of_its_one_way_streets():
    edges = table({"oneway": True, "from": 2, "to": 1})
    edges.loc[1, ["from", "to"]] = 8, 9
    graph = graph_of(edges, nx.MultiGraph)
    assert set(links(graph)) == set(links(graph.to_directed())) == {"2-1-0"}
    with pytest.raises(InputError, match=r"osmnx\.convert\.to_undirected"):
        links(graph_of(edges.drop(columns=["from", "to"]), nx.MultiGraph))


def test_a_network_for_walking_is_refused():
    edges = table(*street(junction="roundabout"), spare=False)
    with pytest.raises(InputError, match='network_type="drive"'):
        links(edges)


def test_an_unknown_value_of_oneway_is_refused():
    with pytest.raises(InputError, match="the oneway 'north' must be yes, no or -1"):
        links(table({"oneway": "north"}))


@pytest.mark.parametrize("parallel", [False, True])
def test_graph_frame_and_files_give_the_same_links(tmp_path, parallel):
    far = 2**53 + 1
    merged = {"osmid": [4, 5], "lanes": ["3", "2"], "maxspeed": ["50", "70"], "oneway": True}
    edges = table(
        *street(lanes="2", speed_kph=60, travel_time=60),
        {**merged, "v": far, "key": 3},
        *[{"oneway": True, "key": 1, "highway": "residential"}] * parallel,
    )
    expected = {"1-2-0": (1, 1500), "2-1-0": (1, 1500), f"1-{far}-3": (1, 3000)}
    expected |= {"1-2-1": (2, 600)} if parallel else {}
    graph, as_text = graph_of(edges), graph_of(edges)
    for *_, data in as_text.edges(data=True):
        data.update({tag: str(value) for tag, value in data.items()})
    nx.write_graphml(as_text, tmp_path / "town.graphml")
    edges.to_csv(tmp_path / "edges.csv", index=False)
    edges.to_csv(tmp_path / "excel.csv", index=False, sep=";", decimal=",")
    for network in (
        graph,
        edges.set_index(["u", "v", "key"]),
        nx.to_pandas_edgelist(graph, edge_key="key"),
        nx.read_graphml(tmp_path / "town.graphml"),
        *(tmp_path / name for name in ("town.graphml", "edges.csv", "excel.csv")),
    ):
        assert links(network) == expected


def test_the_notes_name_the_dialect_and_the_assumptions():
    traffic = Traffic(Demand([1], [2], [5]))
    roads = read_roads(table(*street(highway="residential"), {"highway": "steps"}), traffic)
    assert ends(roads) == [(1, 2), (2, 1), (8, 9)]
    for words in "OSMnx", "residential 30", "Left out: 1 edge":
        assert noted(roads, words)
