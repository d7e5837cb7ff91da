"""Networks from GIS layers: their formats, reference systems and lengths."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from gis_files import (
    DEGREES,
    FEET,
    MERCATOR,
    UTM,
    in_system,
    line,
    pyproj,
    shapely,
    write_layer,
    write_zones,
)
from pytest import approx

import equilearn as el

#: A straight road of 1,200 m, and a bent one of 2,000 m between the same ends.
LINES = [line((0, 0), (1200, 0)), line((0, 0), (600, 800), (1200, 0))]
ROADS = {"a": 1, "b": 2, "speed_kph": 60.0, "capacity": 1000.0}
TRIPS = {(1, 2): 10.0}


def minutes(roads):
    network = roads.network
    return network.delay.free_time[~network.connector]


@pytest.mark.parametrize("crs", [UTM, DEGREES, MERCATOR, FEET, "EPSG:3035"])
@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_lengths_are_true_in_any_system(tmp_path, crs, suffix):
    roads = el.read_roads(write_layer(tmp_path / f"r.{suffix}", LINES, crs, **ROADS), TRIPS)
    assert roads.network.length == approx([1200, 2000], rel=1e-6)
    assert minutes(roads) == approx([1.2, 2.0], rel=1e-6)
    assert roads.network.shapes.points == approx(shapely.get_coordinates(in_system(LINES, crs)))


@pytest.mark.parametrize("crs", [DEGREES, MERCATOR])
def test_geojson_is_in_degrees_unless_it_names_a_system(tmp_path, crs):
    roads = el.read_roads(write_layer(tmp_path / "r.geojson", LINES, crs, **ROADS), TRIPS)
    assert (roads.network.crs, minutes(roads)) == (crs, approx([1.2, 2.0], rel=1e-6))


def test_a_missing_prj_is_asked_for_unless_the_lines_are_evidently_degrees(tmp_path):
    path = write_layer(tmp_path / "r.shp", LINES, MERCATOR, **ROADS)
    path.with_suffix(".prj").unlink()
    with pytest.raises(el.InputError, match=r"no reference system.*--crs"):
        el.read_roads(path, TRIPS)
    assert minutes(el.read_roads(path, TRIPS, crs="3857")) == approx([1.2, 2.0], rel=1e-6)
    write_layer(path, [line((0, 0), (0, 300))], DEGREES, **ROADS).with_suffix(".prj").unlink()
    assert el.read_roads(path, TRIPS).network.length == approx([300])


@pytest.mark.parametrize(
    ("crs", "stated", "message"), [(UTM, DEGREES, "are no degrees"), (DEGREES, UTM, "like degrees")]
)
def test_a_false_system_is_refused_until_it_is_corrected(tmp_path, crs, stated, message):
    path = write_layer(tmp_path / "r.gpkg", [line((0, 0), (0, 300))], crs, stated=stated, **ROADS)
    with pytest.raises(el.InputError, match=message):
        el.read_roads(path, TRIPS)
    assert el.read_roads(path, TRIPS, crs=crs).network.length == approx([300])


def test_a_plausible_system_is_not_overridden(tmp_path):
    with pytest.raises(el.InputError, match="states its reference system as EPSG:32632"):
        el.read_roads(write_layer(tmp_path / "r.gpkg", LINES, **ROADS), TRIPS, crs=MERCATOR)


def test_a_table_of_wkt_can_be_on_a_local_plane_but_not_have_latitude_first():
    links = pd.DataFrame({**ROADS, "WKT": [shape.wkt for shape in LINES]})
    assert el.read_roads(links, TRIPS, crs="ft").network.length == approx([365.76, 609.6])
    links["WKT"] = "LINESTRING (35.6 139.7, 35.7 139.8)"
    with pytest.raises(el.InputError, match="latitude before longitude"):
        el.read_roads(links, TRIPS, crs=DEGREES)


def test_stated_lengths_get_their_unit_from_the_lines_and_blanks_are_measured(tmp_path):
    path = write_layer(tmp_path / "r.gpkg", LINES, FEET, **ROADS, length=[1.25, np.nan])
    network = el.read_roads(path, TRIPS).network
    assert (network.length_unit, network.length) == ("km", approx([1.25, 2.0], rel=1e-6))
    with pytest.raises(el.InputError, match="lines put them in km"):
        el.read_roads(write_layer(path, LINES, **ROADS, length_mi=[1.2, 2.0]), TRIPS)


def test_lengths_that_were_measured_in_web_mercator_are_refused(tmp_path):
    on_map = shapely.length(in_system(LINES, MERCATOR))
    with pytest.raises(el.InputError, match=r"2 times the true length.*--ignore length"):
        el.read_roads(
            write_layer(tmp_path / "r.shp", LINES, MERCATOR, **ROADS, length=on_map), TRIPS
        )


def test_lengths_in_degrees_are_refused_until_they_are_ignored(tmp_path):
    on_map = shapely.length(in_system(LINES, DEGREES))
    path = write_layer(tmp_path / "r.gpkg", LINES, DEGREES, **ROADS, length=on_map)
    with pytest.raises(el.InputError, match="that is in degrees"):
        el.read_roads(path, TRIPS)
    assert minutes(el.read_roads(path, TRIPS, ignore="length")) == approx([1.2, 2.0], rel=1e-6)


def test_parts_heights_and_lines_drawn_backward_give_the_same_links(tmp_path):
    parts = [[(1200, 0, 9), (600, 800, 5)], [(0, 0, 1), (600, 800, 5)]]
    lines = [line((1200, 0, 9), (0, 0, 1)), shapely.MultiLineString(parts)]
    path = write_layer(tmp_path / "city.gpkg", lines, layer="roads", **ROADS)
    write_layer(path, shapely.points([(0, 0), (1200, 0)]), DEGREES, layer="nodes", node_id=[1, 2])
    network = el.read_roads(path, TRIPS).network
    assert network.length == approx([1200, 2000], rel=1e-6)
    assert network.shapes.points == approx(shapely.get_coordinates(in_system(LINES, UTM)))
    assert network.xy == approx(network.shapes.points[:2])


def test_nodes_lie_where_their_lines_meet_though_some_are_drawn_backward():
    lines = [line((5, 0), (0, 0)), line((5, 0), (9, 0)), line((5, 0), (5, 7))]
    links = pd.DataFrame({"a": [1, 2, 2], "b": [2, 3, 4], "time": 1, "cap": 9, "geometry": lines})
    assert el.read_roads(links, TRIPS).network.xy.tolist() == [[0, 0], [5, 0], [9, 0], [5, 7]]


def test_gmns_lines_may_stand_in_a_file_of_their_own(tmp_path):
    (tmp_path / "link.csv").write_text(
        "from_node_id,to_node_id,directed,geometry_id,dir_flag,free_flow_time,capacity\n"
        "1,2,false,g,-1,1,9\n"
    )
    (tmp_path / "geometry.csv").write_text('geometry_id,geometry\ng,"LINESTRING (4 0, 2 1, 0 0)"\n')
    assert el.read_roads(tmp_path, TRIPS).network.shapes.points[:, 0].tolist() == [0, 2, 4, 4, 2, 0]


def test_a_link_without_a_line_needs_a_length(tmp_path):
    path = write_layer(tmp_path / "r.gpkg", [LINES[0], None], **ROADS)
    with pytest.raises(el.InputError, match="feature 2: the length is missing"):
        el.read_roads(path, TRIPS)


def test_layers_are_found_by_name_or_chosen(tmp_path):
    path = write_layer(tmp_path / "city.gpkg", LINES, layer="today", **ROADS)
    write_zones(path, (-50, 0), (1250, 0), layer="TAZ")
    assert el.read_roads(path, TRIPS).network.connector.sum() == 4
    write_layer(path, LINES[:1], layer="plan", **ROADS)
    with pytest.raises(el.InputError, match=r"today, plan\. Name one, as in city.gpkg:today"):
        el.read_roads(path, TRIPS)
    assert minutes(el.read_roads(f"{path}:Plan", TRIPS)) == approx([1.2])


def test_a_zipped_shapefile_of_gmns_is_gmns_despite_its_short_headings(tmp_path):
    columns = {"from_node_": 1, "to_node_id": 2, "allowed_us": ["auto", "bike"], "lanes": 2}
    (folder := tmp_path / "export").mkdir()
    write_layer(folder / "link.shp", LINES, **columns, capacity=900, free_speed=60)
    (folder / "demand.csv").write_text("origin,destination,trips\n1,2,10\n")
    with zipfile.ZipFile(tmp_path / "city.zip", "w") as archive:
        for file in folder.iterdir():
            archive.write(file, f"export/{file.name.upper()}")
    for source in folder, tmp_path / "city.zip":
        assert el.read_roads(source).network.delay.capacity.tolist() == [1800]


def test_a_short_heading_with_two_readings_is_refused(tmp_path):
    path = write_layer(tmp_path / "r.shp", LINES, a=1, b=2, highway="primary", free_flow_=9.0)
    with pytest.raises(el.InputError, match="a time or a speed"):
        el.read_roads(path, TRIPS)


def test_a_geodataframe_gives_what_its_file_does(tmp_path):
    geopandas = pytest.importorskip("geopandas")
    frame = geopandas.GeoDataFrame(ROADS, [0, 1], geometry=in_system(LINES, MERCATOR), crs=MERCATOR)
    frame.to_parquet(tmp_path / "r.parquet")
    for source in frame, frame.rename_geometry("shape"), tmp_path / "r.parquet":
        network = el.read_roads(source, TRIPS).network
        assert (network.crs, network.length) == (MERCATOR, approx([1200, 2000], rel=1e-6))


@pytest.mark.parametrize("degrees", [1e-4, 0.04, 3])
def test_lengths_are_those_of_geodesics_anywhere_on_the_earth(degrees):
    random = np.random.default_rng(0)
    start = np.r_[random.uniform((-180, -85), (180, 85), (200, 2)), [[180, 10]]]
    end = start + degrees * random.uniform((0, -1), (1, 1), start.shape)
    end[:, 0] = (end[:, 0] + 180) % 360 - 180
    links = pd.DataFrame({**ROADS, "geom": shapely.linestrings(np.stack([start, end], axis=1))})
    links[["a", "b"]] = np.arange(1, 2 * len(links) + 1).reshape(-1, 2)
    geodesics = pyproj.Geod(ellps="WGS84").inv(*start.T, *end.T)[2]
    assert el.read_roads(links, TRIPS, crs=DEGREES).network.length == approx(geodesics, rel=1e-7)


def test_the_zones_in_a_file_of_several_layers_are_its_only_points(tmp_path):
    path = write_layer(tmp_path / "city.gpkg", LINES, layer="Strassen", **ROADS)
    write_zones(path, (-50, 0), (1250, 0), layer="Bezirke")
    assert el.read_roads(path, TRIPS, zones=path).network.connector.sum() == 4
    write_zones(path, (0, 50), layer="Schulen")
    with pytest.raises(el.InputError, match="may be its zones: Bezirke, Schulen"):
        el.read_roads(path, TRIPS, zones=path)
