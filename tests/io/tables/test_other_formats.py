"""Tables in workbooks, Parquet files and GIS layers, and the formats that are refused."""

import json
import shutil
import sqlite3
import sys
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import equilearn as el
from equilearn.io.tables.matrix import read_matrix
from equilearn.io.tables.sheet import read_sheet

LINKS = pd.DataFrame({"from": [1, 2], "to": [2, 3], "time": [1.5, 2.0], "capacity": [100, 200]})
DEMAND = pd.DataFrame({"origin": [1], "destination": [3], "trips": [12.5]})
NODES = pd.DataFrame({"node_id": [1, 2, 3], "x": [0, 1, 2], "y": 0})


@pytest.fixture
def gis():
    pytest.importorskip("pyogrio")
    import gis_files

    return gis_files


def assert_is_the_network(roads):
    assert roads.network.delay.free_time.tolist() == [1.5, 2.0]
    assert roads.network.xy[:, 0].tolist() == [0, 1, 2]
    assert roads.pairs.trips.tolist() == [12.5]


def test_a_folder_of_parquet_files_is_a_network(tmp_path):
    pytest.importorskip("pyarrow")
    LINKS.set_index(["from", "to"]).to_parquet(tmp_path / "links.parquet")
    NODES.to_parquet(tmp_path / "nodes.parquet")
    DEMAND.to_parquet(tmp_path / "demand.parquet")
    assert_is_the_network(el.read_roads(tmp_path))


def test_the_sheets_of_a_workbook_are_a_network(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "model.xlsx") as book:
        for name, table in (
            ("Notes", NODES[["x"]]),
            ("Links", LINKS),
            ("Nodes", NODES),
            ("OD", DEMAND),
        ):
            table.to_excel(book, sheet_name=name, startrow=2, startcol=1, index=False)
        book.sheets["Links"]["A1"] = "Roads from east to west"
    assert_is_the_network(el.read_roads(path))
    assert_is_the_network(el.read_roads(f"{path}:links", f"{path}:OD"))
    with pytest.raises(el.InputError, match=r"has no table 'PM'\. It has: Notes, Links, Nodes, OD"):
        el.read_roads(path, f"{path}:PM")
    with pytest.raises(el.InputError, match=r"model.xlsx:Links, line 4: the time '1.5'"):
        read_sheet(f"{path}:Links", {"time": []}).numbers("time", least=2)


@pytest.mark.parametrize(("suffix", "library"), [("xlsx", "openpyxl"), ("parquet", "pyarrow")])
def test_a_square_table_keeps_its_labels(tmp_path, suffix, library):
    pytest.importorskip(library)
    table = pd.DataFrame([[np.nan, 1.234], [2.0, 0]], [7, 5], ["7", "5"])
    (table.to_excel if suffix == "xlsx" else table.to_parquet)(path := tmp_path / f"od.{suffix}")
    values, rows, *_ = read_matrix(path, default=0)
    assert (values.tolist(), rows.tolist()) == ([[0, 1.234], [2, 0]], [7, 5])


def test_a_formula_that_was_never_worked_out_is_not_read_as_blank(tmp_path):
    pytest.importorskip("openpyxl")
    LINKS.assign(toll=[1, "=2*3"]).to_excel(path := tmp_path / "links.xlsx", index=False)
    with pytest.raises(el.InputError, match="row 3 has a formula"):
        el.read_roads(path, DEMAND)


def test_large_ids_stay_exact_beside_missing_ones(tmp_path):
    pytest.importorskip("pyarrow")
    ids = pd.array([2**60 + 1, None], "Int64")
    pd.DataFrame({"id": ids}).to_parquet(tmp_path / "t.parquet")
    features = [{"properties": {"id": one}} for one in (2**60 + 1, None)]
    (tmp_path / "t.geojson").write_text(json.dumps({"features": features}))
    for name in "t.parquet", "t.geojson":
        assert read_sheet(tmp_path / name, {}).text("id").tolist() == [str(2**60 + 1), ""]


@pytest.mark.parametrize(
    ("encoding", "name", "stated"),
    [("UTF-8", "Улица", False), ("cp1252", "Côte – 5", False), ("cp1251", "Улица", True)],
)
def test_a_shapefile_is_read_in_its_encoding(tmp_path, gis, encoding, name, stated):
    path = gis.write_layer(
        tmp_path / "r.shp", [gis.line((0, 0), (9, 9))], encoding=encoding, name=name
    )
    if not stated:
        path.with_suffix(".cpg").unlink()
    assert read_sheet(path, {}).text("name").tolist() == [name]


@pytest.mark.parametrize("suffix", ["shp", "dbf", "gpkg", "geojson", "parquet", "xlsx"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, gis, suffix):
    path, table = tmp_path / f"r.{suffix.replace('dbf', 'shp')}", pd.concat([LINKS] * 50)
    if suffix in ("parquet", "xlsx"):
        (table.to_excel if suffix == "xlsx" else table.to_parquet)(path)
    else:
        gis.write_layer(path, [gis.line((0, 0), (9, 9))] * 100, **table.to_dict("list"))
    content = (cut := path.with_suffix(f".{suffix}")).read_bytes()
    cut.write_bytes(content[: len(content) * 3 // 4])
    with pytest.raises(el.InputError, match="damaged or cut off"):
        read_sheet(path, {})


def test_edits_count_while_a_gis_still_has_the_geopackage_open(tmp_path, gis):
    path = gis.write_layer(tmp_path / "r.gpkg", [gis.line((0, 0), (9, 9))], lanes=1)
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        for (trigger,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            database.execute(f'DROP TRIGGER "{trigger}"')
        database.executescript("PRAGMA journal_mode = WAL; UPDATE r SET lanes = 2")
        assert read_sheet(path, {}).numbers("lanes").tolist() == [2]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "vrt"])
def test_a_virtual_file_does_not_lead_to_another(tmp_path, gis, suffix):
    LINKS.to_csv(other := tmp_path / "other.csv")
    layer = f'<OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>'
    (path := tmp_path / f"r.{suffix}").write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    with pytest.raises(el.InputError, match=r"is not a|damaged|virtual file"):
        read_sheet(path, {})


def test_a_view_is_no_layer(tmp_path, gis):
    path = gis.write_layer(tmp_path / "r.gpkg", [gis.line((0, 0), (9, 9))], lanes=1)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("DROP TABLE r; CREATE VIEW r AS SELECT 1 AS lanes")
    with pytest.raises(el.InputError, match="holds no table"):
        read_sheet(path, {})


def test_a_system_that_geojson_links_to_is_not_fetched(tmp_path, gis):
    (prj := tmp_path / "other.prj").write_text(gis.pyproj.CRS(gis.UTM).to_wkt())
    document = {"crs": {"type": "link", "properties": {"href": prj.as_uri()}}, "features": []}
    (path := tmp_path / "r.geojson").write_text(json.dumps(document))
    with pytest.raises(el.InputError, match="by a code such as EPSG"):
        read_sheet(path, {})


def test_any_name_of_a_file_is_a_plain_path(tmp_path, gis):
    path = gis.write_layer(tmp_path / "r.gpkg", [gis.line((0, 0), (9, 9))], lanes=1)
    assert len(read_sheet(shutil.move(path, tmp_path / "a!b;c?.GPKG"), {"lanes": []})) == 1


@pytest.mark.parametrize(
    ("name", "what"),
    [("t.xls", "Excel 97"), ("t.aem", "AequilibraE matrix"), ("t.gdb", "file geodatabase")],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, what):
    path = tmp_path / name
    path.mkdir() if name.endswith("gdb") else path.write_bytes(b"\1\0\0")
    for network, demand in (path, DEMAND), (LINKS, path):
        with pytest.raises(el.InputError, match=f"{name} is an? .*{what}.*does not read"):
            el.read_roads(network, demand)


def test_a_workbook_that_is_named_as_text_is_recognised(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "links.csv", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    with pytest.raises(el.InputError, match="Excel workbook, whatever its name says"):
        el.read_roads(path, DEMAND)


@pytest.mark.parametrize("suffix", ["shp", "geojson", "parquet", "xlsx"])
def test_a_missing_extra_says_what_to_install(tmp_path, monkeypatch, suffix):
    for library in "pyogrio", "shapely", "pyarrow", "openpyxl":
        monkeypatch.setitem(sys.modules, library, None)
    zipfile.ZipFile(path := tmp_path / f"links.{suffix}", "w").close()
    with pytest.raises(el.InputError, match=r'pip install "equilearn\[gis\]"'):
        read_sheet(path, {})


@pytest.mark.parametrize(
    ("text", "decimal"), [("4,5", None), ("4.5", None), (4.5, ","), ("4,500", ","), (4.5, None)]
)
def test_a_workbooks_numbers_keep_their_values_beside_any_decimal_mark(tmp_path, text, decimal):
    pytest.importorskip("openpyxl")
    LINKS.assign(time=[10.125, text]).to_excel(path := tmp_path / "links.xlsx", index=False)
    roads = el.read_roads(path, DEMAND, decimal=decimal)
    assert roads.network.delay.free_time.tolist() == [10.125, 4.5]
