"""The nodes and directions of layers that have only lines."""

import numpy as np
import pandas as pd
import pytest
from gis_files import DEGREES, line, shapely, write_layer, write_zones
from pytest import approx

import equilearn as el

WEST_EAST, NORTH = line((-500, 0), (500, 0)), (0, 400)


def read(lines, start=(-500, 0), end=NORTH, columns=None, **options):
    """Read lines on a plane in metres, with a trip between two nodes that lie at these points."""
    links = pd.DataFrame({"geometry": lines, "speed_kph": 60, "capacity": 1e9, **(columns or {})})
    nodes = pd.DataFrame([(1, *start), (2, *end)], columns=["node_id", "x", "y"])
    options = {"directions": "two-way", **options}
    return el.read_roads(links, {(1, 2): 1.0}, nodes=nodes, crs="m", **options)


def metres(*arguments, **options):
    """The length of the trip, at a kilometre a minute."""
    solution = el.solve(read(*arguments, **options))
    return 1000 * el.summarize(solution)["total_travel_time"]


@pytest.mark.parametrize("gap", [0, 0.3, -0.3])
def test_a_line_that_ends_on_another_splits_it(gap):
    lines, columns = [WEST_EAST, line((-100, gap), NORTH)], {"id": [7, 8], "toll": [10, 0]}
    assert metres(lines) == approx(400 + np.hypot(100, 400), abs=0.5)
    network = read(lines, columns=columns).network
    forward = ~network.backward
    assert network.links[forward].tolist() == ["7_1", "7_2", "8"]
    assert network.toll[forward] == approx([4, 6, 0], abs=1e-4)


@pytest.mark.parametrize("other", [[(0, -400), NORTH], [(0, -400), (0, 0), NORTH]])
def test_lines_that_only_cross_are_not_joined(other):
    with pytest.raises(el.InputError, match="No route"):
        read([line((-500, 0), (0, 0), (500, 0)), line(*other)])


def test_ways_of_openstreetmap_meet_at_a_point_of_both():
    lines = [line((-500, 0), (0, 0), (500, 0)), line((0, -400), (0, 0), NORTH)]
    assert metres(lines, columns={"osm_id": [1, 2]}) == approx(900)
    with pytest.raises(el.InputError, match=r"crosses another at \(0, 0\)"):
        read([*lines, line((200, 0), (200, 100))])


@pytest.mark.parametrize(
    ("heights", "columns"),
    [(6, None), (0, {"F_ZLEV": [0, 0, 0, 1], "T_ZLEV": [0, 0, 1, 0]})],
)
def test_a_bridge_is_not_joined_to_the_road_below_though_both_are_split_there(heights, columns):
    below = [line((-500, 0, 0), (0, 0, 0)), line((0, 0, 0), (500, 0, 0))]
    above = [line((0, -400, 0), (0, 0, heights)), line((0, 0, heights), (*NORTH, 0))]
    with pytest.raises(el.InputError, match="No route"):
        read(below + above, columns=columns)
    assert metres(below + above[1:]) == approx(900)


@pytest.mark.parametrize("foot", [(0, 2), (0, -2), (501.2, 1.6)])
def test_an_end_that_nearly_meets_is_refused_until_a_tolerance_is_set(foot):
    lines = [WEST_EAST, line(foot, NORTH)]
    with pytest.raises(el.InputError, match=r"from another line.*--snap.*3 closes"):
        read(lines)
    expected = 500 + foot[0] + np.hypot(foot[0], 400)
    assert metres(lines, snap=3) == approx(expected, abs=3)
    with pytest.raises(el.InputError, match="No route"):
        read(lines, snap=0.5)


def test_a_short_stub_is_no_near_miss():
    lines = [line((-500, 0), (0, 0)), line((0, 0), NORTH), line((0, 0), (3, 0))]
    assert metres(lines) == approx(900)


def test_the_parts_of_a_line_that_do_not_meet_are_links_of_their_own():
    parts = shapely.MultiLineString([[(-500, 0), (-200, 0)], [(0, 0), NORTH]])
    assert metres([parts, line((-200, 0), (-100, 100), (0, 0))]) == approx(700 + 200 * 2**0.5)


@pytest.mark.parametrize("shape", [None, shapely.LineString(), shapely.Point(0, 0)])
def test_a_row_without_a_line_is_refused(shape):
    with pytest.raises(el.InputError, match="row 1: the geometry is no line"):
        read([WEST_EAST, shape])


#: A direct line that is drawn towards the trip's start, and a way round that is drawn from it.
LOOP = [line((300, 0), (0, 0)), line((0, 0), (150, 200), (300, 0))]


@pytest.mark.parametrize(
    ("columns", "directions", "expected"),
    [
        ({}, "two-way", 300),
        ({}, "one-way", 500),
        ({"oneway": ["yes", "no"]}, None, 500),
        ({"oneway": [False, True]}, None, 300),
        ({"ONEWAY": [-1, 1]}, None, 300),
        ({"oneway": ["TF", "FT"]}, None, 300),
        ({"oneway": ["T", "B"]}, None, 300),
        ({"oneway": ["F", "B"]}, None, 500),
        ({"oneway": [None, "yes"]}, "two-way", 300),
        ({"oneway": [None, "yes"], "highway": "primary", "osm_id": [1, 2]}, None, 300),
        ({"oneway": [None, None], "highway": "motorway", "osm_id": [1, 2]}, None, 500),
        ({"oneway": ["T", "F"], "fclass": "primary", "osm_id": [1, 2]}, None, 300),
        ({"other_tags": ['"oneway"=>"yes"', ""], "highway": "road", "osm_id": [1, 2]}, None, 500),
        ({"highway": "primary", "osm_id": [1, 2]}, "two-way", 300),
        ({"two_way": [1, 1]}, None, 300),
        ({"Dir": [-1, 1]}, None, 300),
        ({"directed": [1, 1]}, None, 500),
    ],
)
def test_directions_come_from_a_column_or_from_the_user(columns, directions, expected):
    assert metres(LOOP, (0, 0), (300, 0), columns, directions=directions) == approx(expected)


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"direction": ["EB", "WB"]},
        {"oneway": [None, "yes"]},
        {"oneway": ["T", "F"]},
        {"oneway": ["N", "FT"]},
    ],
)
def test_a_direction_is_never_guessed(columns):
    with pytest.raises(el.InputError, match=r"--directions|must be yes or FT"):
        read(LOOP, (0, 0), (300, 0), columns, directions=None)


@pytest.mark.parametrize("columns", [{}, {"oneway": False}])
def test_a_street_that_is_drawn_in_both_directions_is_not_doubled(columns):
    lines = [LOOP[1], LOOP[1].reverse()]
    assert len(read(lines, (0, 0), (300, 0), columns, directions=None).network.links) == 2


def test_the_tags_of_ways_keep_their_meaning():
    links = pd.DataFrame({"geometry": LOOP, "osm_id": [7, 8], "highway": "primary"})
    links["other_tags"] = '"access"=>"no"', '"lanes"=>"4","maxspeed"=>"30"'
    nodes = pd.DataFrame({"node_id": [1, 2], "x": [0, 300], "y": 0})
    network = el.read_roads(links, {(1, 2): 1.0}, nodes=nodes, crs="m").network
    assert (network.links.tolist(), network.delay.capacity.tolist()) == ([8, 8], [3000, 3000])
    assert network.delay.free_time == approx([1, 1])


def test_nodes_with_made_up_ids_are_not_taken_for_zones(tmp_path):
    path = write_layer(tmp_path / "r.gpkg", LOOP, time=1.0, capacity=9.0, oneway=False)
    with pytest.raises(el.InputError, match=r"names no nodes.*--zones"):
        el.read_roads(path, {(1, 2): 1.0})


@pytest.mark.parametrize("seed", range(4))
def test_a_ladder_with_uncut_rails_has_the_distances_of_its_grid(tmp_path, seed):
    random = np.random.default_rng(seed)
    rungs = np.cumsum(random.uniform(50, 200, 8))
    bends = np.sort(np.r_[0, random.uniform(0, rungs[-1], 5), rungs[2], rungs[-1] + 50])
    lines = [line(*((x, y) for x in bends)) for y in (0, 300)]
    lines += [
        line(*(random.uniform(-0.1, 0.1, 2) + np.array([x, y]) for y in (0, 300))) for x in rungs
    ]
    lines = [
        shape.reverse() if random.random() < 0.5 else shape for shape in random.permutation(lines)
    ]
    path = write_layer(tmp_path / "r.shp", lines, DEGREES, speed_kph=60, capacity=1e6, oneway=0)
    write_zones(tmp_path / "zones.gpkg", (rungs[1], 0), (rungs[6], 300))
    roads = el.read_roads(path, {(1, 2): 1.0})
    assert (~roads.network.connector).sum() == 2 * (8 + 2 * 9)
    time = el.summarize(el.solve(roads))["total_travel_time"]
    assert 1000 * time == approx(rungs[6] - rungs[1] + 300, abs=1)


def test_the_id_of_a_line_that_was_split_leads_to_its_pieces():
    network = read([WEST_EAST, line((-100, 0), NORTH)], columns={"id": [7, 8]}).network
    with pytest.raises(el.InputError, match="name its pieces, such as 7_1"):
        network.select(7)


def test_every_side_street_of_a_long_road_splits_it():
    x = np.random.default_rng(0).permutation(np.arange(-480, 480, 30))
    sides = [line((at, 0), (at, 15 + abs(at))) for at in x]
    network = read([WEST_EAST, *sides], end=(500, 0)).network
    assert len(network.links) == 2 * (2 * len(sides) + 1)
