"""Zones that are points or polygons, and their connectors."""

import json

import numpy as np
import pandas as pd
import pytest
from command_line import summary_of
from gis_files import DEGREES, FEET, MERCATOR, UTM, line, shapely, write_layer, write_zones
from pytest import approx

import equilearn as el
from equilearn.scenarios.inputs import input_files
from equilearn.sweeps.input_files import InputCache, on_copies

#: A street from 1 to 4 with a bend at 2 and 3, and other places for nodes.
XY = {1: (0, 0), 2: (0, 1000), 3: (400, 1000), 4: (400, 0), 5: (-200, 0), 6: (-200, -900)}
STREET = [(1, 2), (2, 3), (3, 4)]
TRIPS = {(1, 2): 100.0}


def links(pairs=STREET, **columns):
    frame = pd.DataFrame(pairs, columns=["from", "to"])
    lines = [line(XY[a], XY[b]) for a, b in pairs]
    return frame.assign(
        **{"speed_kph": 60, "capacity": 1e9, "directed": 0, "geom": lines, **columns}
    )


def zones(*places):
    shapes = [shapely.Point(place) if isinstance(place, tuple) else place for place in places]
    return pd.DataFrame({"TAZ": range(1, len(places) + 1), "geometry": shapes})


def attached(roads, zone=1):
    network = roads.network
    centroid = network.zone_of == network.zones.tolist().index(zone)
    return sorted(network.nodes[network.head[centroid[network.tail]]].tolist())


@pytest.mark.parametrize(("crs", "other"), [(UTM, DEGREES), (DEGREES, FEET), (MERCATOR, UTM)])
def test_zones_in_another_system_get_uncongested_connectors(tmp_path, crs, other):
    street = links(capacity=100.0)
    path = write_layer(tmp_path / "r.gpkg", street.pop("geom"), crs, **street)
    areas = shapely.box(-50, -400, 50, -200), shapely.box(350, -200, 450, 0)
    roads = el.read_roads(path, TRIPS, zones=write_zones(tmp_path / "z.shp", *areas, crs=other))
    table = el.link_table(el.solve(roads))
    used = table[table["flow"] > 0]
    assert used["time"].tolist() == approx([1.15, 0.46, 1.15, 0.3, 0.1], rel=1e-3)
    assert used["type"].tolist()[3:] == ["connector"] * 2 and used["connector"].sum() == 2
    assert np.isinf(used["capacity"]).sum() == 2


def test_no_route_takes_a_short_cut_through_a_zone():
    places = zones((0, -10), (400, -10), (200, 0))
    roads = el.read_roads(links(), TRIPS, zones=places, crs="m", connectors=2)
    assert attached(roads, 3) == [1, 4]
    flow = el.link_table(el.solve(roads)).groupby("from")["flow"].sum()
    assert flow[roads.network.nodes[roads.network.zone_of == 2][0]] == 0


@pytest.mark.parametrize(
    ("more", "columns"),
    [
        ([(5, 6)], {}),
        ([(1, 5)], {"directed": [0, 0, 0, 1]}),
        ([(1, 5)], {"allowed_uses": ["auto"] * 3 + ["bike"]}),
        ([(1, 5), (5, 6)], {"highway": ["primary"] * 3 + ["motorway_link", "motorway"]}),
    ],
    ids=["an island", "no way back", "closed to cars", "a motorway"],
)
def test_the_nearest_node_is_passed_over_if_it_does_not_suit(more, columns):
    places = zones((-190, 0), (400, -10))
    roads = el.read_roads(links(STREET + more, **columns), TRIPS, zones=places, crs="m")
    assert attached(roads) == [1]


def test_each_class_gets_a_node_that_it_can_use(tmp_path):
    for name in "car", "truck":
        (tmp_path / f"{name}.csv").write_text("origin,destination,trips\n1,2,5\n")
    street = links([*STREET, (1, 5)], allowed_uses=["car;truck"] * 3 + ["car"])
    demand, places = [tmp_path / "car.csv", tmp_path / "truck.csv"], zones((-190, 0), (400, -10))
    assert attached(el.read_roads(street, demand, zones=places, crs="m")) == [1, 5]


def test_a_polygon_takes_a_node_inside_it_before_a_nearer_one_outside():
    places = zones(shapely.box(-900, -10, 10, 10), (400, -10))
    street = links([*STREET, (1, 6)], geom=None)
    nodes = pd.DataFrame([(n, *xy) for n, xy in (XY | {6: (-450, 50)}).items()], columns=[*"nxy"])
    roads = el.read_roads(street.assign(time=1), TRIPS, nodes=nodes, zones=places, crs="m")
    assert attached(roads) == [1]


def test_a_centroid_that_has_connectors_gets_no_more():
    street = links([*STREET, (5, 2)], type=["road"] * 3 + ["centroid connector"])
    roads = el.read_roads(street, TRIPS, zones=zones(XY[5], (400, -10)), crs="m")
    assert attached(roads) == [2] and roads.network.connector.sum() == 4


@pytest.mark.parametrize(
    ("places", "message"),
    [
        (zones((0, 0), (400, 0), (90_000, 0)), "zone 3 lies further from the roads"),
        (zones((90_000, 0), (91_000, 0)), "nowhere near the links"),
        (zones((0, 0), (400, 0)).rename(columns={"TAZ": "TAZ20"}).assign(id=[2, 1]), "in id or in"),
        (zones((0, 0), None), "TAZ '2' has no point or polygon"),
        (zones((0, 0), (400, 0)).assign(TAZ=1), "stands twice"),
    ],
)
def test_zones_that_cannot_be_placed_are_refused(places, message):
    with pytest.raises(el.InputError, match=message):
        el.read_roads(links(), TRIPS, zones=places, crs="m")


def test_from_lines_and_a_table_of_points_to_gis_files_on_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_layer(tmp_path / "r.shp", links()["geom"], MERCATOR, speed_kph=60, capacity=1e6)
    path.with_suffix(".prj").unlink()
    (tmp_path / "places.csv").write_text("zone,lon,lat\n1,10.7,60\n2,10.7,60.008976\n")
    (tmp_path / "demand.csv").write_text("origin,destination,trips\n1,2,100\n")
    flags = "--zones places.csv --crs EPSG:3857 --directions two-way --snap 1 --connectors 1"
    summary = summary_of("solve", "r.shp", *flags.split(), "--geojson", "--gpkg", "--out", "out")
    assert summary["total_travel_time"] == approx(100, rel=1e-3)
    first = json.loads((tmp_path / "out/links.geojson").read_text())["features"][0]
    assert first["geometry"]["coordinates"][0] == approx([10.7, 60])


def test_a_model_s_own_centroids_are_known_by_their_ids_and_nominal_capacities():
    street = links([(5, 1), *STREET, (4, 6)], capacity=[99_999, 900, 900, 900, 99_999])
    places = zones((-100, 0), (0, -900)).assign(TAZ=[5, 6])
    network = el.read_roads(street, {(5, 6): 1.0}, zones=places, crs="m").network
    assert (len(network.links), network.nodes[~network.through].tolist()) == (10, [5, 6])


def test_a_layer_of_zones_beside_a_plain_table_is_not_attached_unasked(tmp_path):
    links(time=1).drop(columns="geom").to_csv(tmp_path / "links.csv", index=False)
    write_zones(tmp_path / "zones.shp", XY[3], XY[4])
    assert not el.read_roads(tmp_path, TRIPS).network.zones_declared


def test_zones_that_list_their_nodes_get_no_connectors():
    places = zones((0, 0), (400, 0)).assign(node_id=[2, 3])
    network = el.read_roads(links(), TRIPS, zones=places, crs="m").network
    assert network.zone_of.tolist() == [-1, 0, 1, -1]


def test_a_worker_of_a_sweep_gets_a_named_layer_and_all_parts_of_a_shapefile(tmp_path):
    street = links()
    lines = street.pop("geom")
    for layer, speed in ("today", 60), ("plan", 30):
        write_layer(tmp_path / "r.gpkg", lines, layer=layer, **street.assign(speed_kph=speed))
    write_zones(tmp_path / "places.shp", XY[1], XY[2], crs=DEGREES)
    game = {"kind": "roads", "network": "r.gpkg:plan", "zones": "places.shp"}
    game["trips"] = [{"from": 1, "to": 2, "trips": 1}]
    scenario = el.Scenario({"game": game}, folder=tmp_path)
    assert {"r.gpkg", "places.dbf"} <= {path.name for path in input_files(scenario)}
    with on_copies(scenario, InputCache().inputs_of(scenario)) as copy:
        assert copy.build().game.roads.network.delay.free_time[0] == approx(2)


def test_zones_are_in_the_order_of_their_ids_and_name_their_connectors():
    roads = el.read_roads(links(), TRIPS, zones=zones((0, -10), (400, -10))[::-1], crs="m")
    network = roads.network
    assert (network.zones.tolist(), attached(roads, 1), attached(roads, 2)) == ([1, 2], [1], [4])
    assert network.link_name[network.connector].tolist() == ["Zone 1"] * 2 + ["Zone 2"] * 2


def test_streets_that_are_all_taken_as_one_way_lead_to_the_option_for_directions():
    streets, back = links().drop(columns="directed"), {(4, 1): 1.0}
    with pytest.raises(el.InputError, match=r"No route.*--directions two-way"):
        el.read_roads(streets, back, crs="m")
    assert len(el.read_roads(streets, back, crs="m", directions="two-way").network.links) == 6
