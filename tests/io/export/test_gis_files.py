"""The GeoJSON and GeoPackage files of a result, as GDAL reads them back."""

import json

import numpy as np
import pandas as pd
import pytest

import equilearn as el
from equilearn.io.export.geojson import write_geojson
from equilearn.io.export.geopackage import write_geopackage
from equilearn.roads.model.link_shapes import LinkShapes

#: A bent street in Web Mercator, whose inverse has a closed form.
STREET = np.array([[1_100_000.0, 8_400_000], [1_100_300, 8_400_400], [1_101_000, 8_400_000]])
RADIUS = 6_378_137
DEGREES = np.degrees([STREET[:, 0] / RADIUS, np.arctan(np.sinh(STREET[:, 1] / RADIUS))]).T


def solved(crs):
    network = el.Network(
        [1, 2],
        [2, 1],
        el.BPR(1.0, 100.0),
        links=[7, 7],
        shapes=(np.r_[STREET, STREET[::-1]], [0, 3, 6]),
        link_name=["Bjørnsons gate"] * 2,
        link_type=["primary"] * 2,
        crs=crs,
    )
    return el.solve(el.Roads(network, el.Demand([1], [2], [50.0])))


def read_back(path):
    pyogrio, shapely = map(pytest.importorskip, ("pyogrio", "shapely"))
    meta, _, packed, columns = pyogrio.raw.read(path)
    lines = [shapely.get_coordinates(line) for line in shapely.from_wkb(packed)]
    return meta["crs"], lines, pd.DataFrame(dict(zip(meta["fields"], columns, strict=True)))


@pytest.mark.parametrize(("own", "given"), [("EPSG:3857", None), (None, "EPSG:3857")])
def test_the_geopackage_keeps_the_system_and_geojson_is_in_degrees(tmp_path, own, given):
    pytest.importorskip("pyogrio")
    folder = el.write_outputs(solved(own), tmp_path / "a!b", geojson=True, gpkg=True, crs=given)
    folder = folder.rename(tmp_path / "out")
    table = pd.read_csv(folder / "links.csv")
    for name, system, points in ("gpkg", "EPSG:3857", STREET), ("geojson", "EPSG:4326", DEGREES):
        crs, lines, links = read_back(folder / f"links.{name}")
        assert crs == system
        np.testing.assert_allclose(lines, [points, points[::-1]], rtol=0, atol=1e-8)
        pd.testing.assert_frame_equal(links, table, check_dtype=False)


@pytest.mark.parametrize("crs", [None, "m"])
def test_coordinates_with_no_place_on_the_earth_are_kept(tmp_path, crs):
    pytest.importorskip("pyogrio")
    el.write_outputs(solved(None), tmp_path, geojson=True, gpkg=True, crs=crs)
    first, _ = json.loads((tmp_path / "links.geojson").read_text())["features"]
    assert (np.array(first["geometry"]["coordinates"]) == STREET).all()
    system, lines, _ = read_back(tmp_path / "links.gpkg")
    assert "EPSG:4326" not in str(system) and (lines[0] == STREET).all()


def test_a_system_that_the_coordinates_contradict_is_refused(tmp_path):
    with pytest.raises(el.InputError, match="are no degrees"):
        el.write_outputs(solved("EPSG:4326"), tmp_path, geojson=True)


ODD_LINKS = pd.DataFrame({"link": ["a", "b"], "from": [2**60 + 1, 3], "cost": [0.1, np.inf]})
ONE_PLACED = LinkShapes.of_counts(np.array([[0.0, 1], [2, 3]]), np.array([2, 0]))


def test_geojson_is_strict_json_that_keeps_every_link_and_id(tmp_path):
    write_geojson(ODD_LINKS, ONE_PLACED, None, tmp_path / "links.geojson")
    text = (tmp_path / "links.geojson").read_text()
    placed, unplaced = json.loads(text, parse_constant=pytest.fail)["features"]
    assert placed["geometry"] == {"type": "LineString", "coordinates": [[0, 1], [2, 3]]}
    assert placed["properties"] == {"link": "a", "from": str(2**60 + 1), "cost": 0.1}
    assert (unplaced["geometry"], unplaced["properties"]["cost"]) == (None, None)


def test_a_geopackage_keeps_every_link_id_and_class(tmp_path):
    pytest.importorskip("pyogrio")
    links = ODD_LINKS.assign(flow_car=1.0, flow_Car=2.0)
    write_geopackage(links, ONE_PLACED, None, tmp_path / "links.gpkg")
    _, lines, back = read_back(tmp_path / "links.gpkg")
    assert [len(line) for line in lines] == [2, 0]
    assert back.iloc[0].tolist() == ["a", 2**60 + 1, 0.1, 1.0, 2.0] and np.isnan(back["cost"][1])


def test_a_system_without_a_code_keeps_its_unit(tmp_path):
    pyproj = pytest.importorskip("pyproj")
    in_feet = "+proj=utm +zone=32 +datum=WGS84 +units=us-ft"
    write_geopackage(ODD_LINKS, ONE_PLACED, in_feet, tmp_path / "links.gpkg")
    assert pyproj.CRS(read_back(tmp_path / "links.gpkg")[0]).equals(in_feet)
