"""Choosing links by id, direction, type, name and area."""

import json

import numpy as np
import pytest

import equilearn as el
from equilearn.roads.schemes.areas import as_area

PLACES = {1: (0, 0), 2: (1, 0), 3: (2, 0), 4: (3, 0)}


def street(**more):
    """Four nodes in a row, joined by the two-way links 10, 20 and 30."""
    given = {
        "links": [10, 20, 30] * 2,
        "link_type": ["main", "Side", "main"] * 2,
        "link_name": ["High Street", "Mill Lane", "Mill Lane"] * 2,
        "coordinates": PLACES,
    }
    return el.Network([1, 2, 3, 2, 3, 4], [2, 3, 4, 1, 2, 3], el.BPR(1, 10), **given | more)


def chosen(network=None, **conditions):
    network = network or street()
    return sorted(network.labels[el.Links(**conditions).mask(network)])


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"ids": 10, "direction": "ba"}, ["10:ba"]),
        ({"type": "side"}, ["20:ab", "20:ba"]),
        ({"name": " mill  LANE", "type": "main", "direction": "ab"}, ["30:ab"]),
        ({"area": [1, 0, 2, 1]}, ["20:ab", "20:ba"]),
        ({"area": [2, 1, 1, -1], "direction": "in"}, ["10:ab", "30:ba"]),
        ({"area": [[0.5, -1], [2.5, -1], [1.5, 9]], "direction": "out"}, ["10:ba", "30:ab"]),
        ({"nodes": [2, 3, 4], "type": "main"}, ["30:ab", "30:ba"]),
    ],
)
def test_a_link_meets_every_condition(conditions, expected):
    assert chosen(**conditions) == expected


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"ids": [10, 99]}, "no link with the id 99"),
        ({"type": ["main", "motorway"]}, "type 'motorway'. Choose from: Side, main"),
        ({"type": "side", "name": "High Street"}, "no links of type side named High Street"),
        ({"area": [5, 5, 6, 6]}, "x from 5 to 6 .* network has x from 0 to 3"),
        ({"nodes": [7]}, "no node 7"),
        ({"direction": "in"}, "needs an area"),
        ({"area": [0, 0, 5, 0]}, "encloses nothing"),
        ({"area": [0, 0, 5]}, "must be a box"),
        ({"ids": []}, "ids is empty"),
        ({}, "Choose the links"),
    ],
)
def test_a_faulty_choice_is_named(conditions, message):
    with pytest.raises(el.InputError, match=message):
        chosen(**conditions)


def test_a_node_without_coordinates_is_refused_only_where_it_matters():
    network = street(coordinates={n: PLACES[n] for n in (1, 2, 3)})
    assert chosen(network, area=[0, 0, 1, 1]) == ["10:ab", "10:ba"]
    with pytest.raises(el.InputError, match="Node 4 has no coordinates"):
        chosen(network, area=[0, 0, 2, 1])


def test_a_zone_lies_where_its_connectors_meet_the_roads():
    network = street(zones={"west": 1, "east": 4}, connector=[1, 0, 0] * 2)
    assert el.Links(type="side").zones(network).tolist() == [True, False]
    assert chosen(network, area=[0, 0, 2, 1]) == ["20:ab", "20:ba"]


@pytest.mark.parametrize("seed", range(5))
def test_polygons_hold_the_points_that_shapely_finds(seed):
    shapely, rng = pytest.importorskip("shapely"), np.random.default_rng(seed)
    corners = shapely.concave_hull(shapely.multipoints(rng.integers(0, 20, (30, 2))), 0.2)
    points = np.mgrid[-1:21, -1:21].reshape(2, -1).T.astype(float)
    found = as_area("area", shapely.get_coordinates(corners)).contains(points)
    assert np.array_equal(found, shapely.intersects_xy(corners, points))


def test_a_file_in_degrees_is_converted_and_keeps_its_holes(tmp_path):
    pyproj = pytest.importorskip("pyproj")
    to_degrees = pyproj.Transformer.from_crs(32633, 4326, always_xy=True).transform
    places = {n: (400_000 + 100 * x, 5_800_000) for n, (x, _) in PLACES.items()}
    network = street(coordinates=places, crs="EPSG:32633")

    def ring(left, right, half):
        corners = [(left, -half), (right, -half), (right, half), (left, half), (left, -half)]
        return [to_degrees(400_000 + x, 5_800_000 + y) for x, y in corners]

    polygon = {"type": "Polygon", "coordinates": [ring(-50, 350, 50), ring(80, 120, 10)]}
    (path := tmp_path / "area.geojson").write_text(json.dumps(polygon))
    assert chosen(network, area=el.read_area(path, network)) == ["30:ab", "30:ba"]


def test_an_event_takes_a_choice_of_links():
    roads = el.Roads(street(), el.Demand([1], [4], [10]))
    cuts = el.CapacityCut(el.Links(type="side"), 0.5), el.CapacityCut(20, 0.5)
    runs = [el.play(el.RoutingGame(roads, events=[cut]), el.Hedge(), 2) for cut in cuts]
    assert el.link_table(runs[0]).equals(el.link_table(runs[1]))
    assert cuts[0].describe()["label"] == "capacity cut on links of type side"
