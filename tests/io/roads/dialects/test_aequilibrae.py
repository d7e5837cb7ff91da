"""AequilibraE's link tables, GMNS export and projects, in small files made for each rule."""

import shutil
import sqlite3
import struct
from contextlib import closing

import h5py
import numpy as np
import pytest
from road_files import ends, noted, pairs, write

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads

HEADER = "link_id,a_node,b_node,direction"
SCHEMA = """
CREATE TABLE links (ogc_fid INTEGER PRIMARY KEY, link_id, a_node, b_node, direction, distance,
    modes, link_type, name, speed_ab, speed_ba, travel_time_ab, travel_time_ba, capacity_ab,
    capacity_ba, geometry);
INSERT INTO links (link_id, a_node, b_node, direction, modes, link_type, name, travel_time_ab,
    travel_time_ba, capacity_ab, capacity_ba) VALUES
    (1, 1, 4, 0, 'cT', 'default', 'Quay', 5, 6, 900, 800),
    (2, 2, 4, -1, 'cT', 'default', NULL, NULL, 7, NULL, 700),
    (3, 1, 3, 1, 'c', 'default', NULL, 1, NULL, 900, NULL),
    (4, 3, 2, 1, 'ct', 'default', NULL, 1, NULL, 900, NULL),
    (5, 1, 2, 0, 'wbt', 'default', NULL, NULL, NULL, NULL, NULL);
CREATE TABLE nodes (node_id, is_centroid, geometry);
CREATE TABLE modes (mode_name, mode_id, pce);
INSERT INTO modes VALUES ('car', 'c', 1), ('transit', 't', 3), ('trucks', 'T', 2.5),
    ('walk', 'w', 0), ('bicycle', 'b', 0);
CREATE TABLE link_types (link_type, lanes, lane_capacity);
INSERT INTO link_types VALUES ('default', 2, 900), ('arterial', 3, 700);
CREATE TABLE turn_restrictions (from_node, via_node, to_node, penalty, modes);
"""
XY = {1: (11.0, 48.0), 2: (11.02, 48.0), 3: (11.01, 48.0), 4: (11.01, 48.01)}


def blob(points, order="<"):
    """Spell a point or a line as SpatiaLite's documentation of its blobs says."""
    flat, box = np.ravel(points), [*np.min(points, axis=0), *np.max(points, axis=0)]
    kind = (
        struct.pack(order + "i", 1)
        if len(points) == 1
        else struct.pack(order + "ii", 2, len(points))
    )
    head = bytes([0, order == "<"]) + struct.pack(order + "i4d", 4326, *box)
    return head + b"\x7c" + kind + struct.pack(f"{order}{len(flat)}d", *flat) + b"\xfe"


def change(project, script):
    with closing(sqlite3.connect(project / "project_database.sqlite")) as database:
        database.executescript(script)


def save_matrix(path, **matrices):
    with h5py.File(path, "w") as omx:
        omx["lookup/main_index"] = [1, 2, 3]
        for name, trips in matrices.items():
            omx[f"data/{name}"] = [[0, trips, 0], [0, 0, 0], [0, 0, 0]]


@pytest.fixture
def project(tmp_path):
    """Three centroids and a junction. The quickest way from 1 to 2 would pass centroid 3."""
    folder = tmp_path / "harbour"
    (folder / "matrices").mkdir(parents=True)
    nodes = ", ".join(
        f"({node}, {node < 4:d}, x'{blob([xy], '<>'[node % 2]).hex()}')" for node, xy in XY.items()
    )
    line = blob([XY[1], (11.0, 48.01), XY[4]]).hex()
    change(folder, f"{SCHEMA} INSERT INTO nodes VALUES {nodes};")
    change(folder, f"UPDATE links SET geometry = x'{line}' WHERE link_id = 1")
    save_matrix(folder / "matrices" / "am.omx", cars=100.0)
    save_matrix(folder / "matrices" / "skims.omx", time=12.0)
    return folder


def read_table(folder, headings, *rows, **options):
    links = write(folder, links_csv="\n".join([f"{HEADER},{headings}", *rows, ""]))
    return read_roads(links, {(1, 2): 1}, **options)


def values(roads):
    delay = roads.network.delay
    return list(zip(ends(roads), delay.free_time.round(9), delay.capacity, strict=True))


def test_each_direction_takes_its_own_columns(tmp_path):
    roads = read_table(
        tmp_path,
        "capacity_ab,capacity_ba,travel_time_ab,travel_time_ba,lanes_ab,fixed_cost_ba,preload_ab,b",
        "1,1,2,0,1000,500,10,12,3,2,40,0.5",
        "2,1,3,-1,1,600,1,4,3,,,0.5",
        "3,3,2,1,700,0,5,0,3,9,,0.5",
    )
    assert values(roads) == [
        ((1, 2), 10, 1000),
        ((2, 1), 12, 500),
        ((3, 1), 4, 600),
        ((3, 2), 5, 700),
    ]
    assert roads.network.toll.tolist() == [0, 2, 0, 0]
    assert roads.network.preload.tolist() == [40, 0, 0, 0]
    assert roads.network.delay.b.tolist() == [0.5] * 4
    assert noted(roads, "AequilibraE's link table")


def test_distances_are_metres_and_speeds_kilometres_an_hour(tmp_path):
    roads = read_table(
        tmp_path,
        "distance,speed_ab,speed_ba,link_type",
        "1,1,2,0,1000,60,30,primary",
        "2,2,3,1,1000,,,centroid_connector",
    )
    assert values(roads) == [((1, 2), 1, 1500), ((2, 1), 2, 1500), ((2, 3), 2, np.inf)]


def test_two_fields_that_differ_need_a_choice(tmp_path):
    headings = "capacity,travel_time_ab,travel_time_ba,free_flow_time,am_cap_ab,am_cap_ba"
    assert values(read_table(tmp_path, headings, "1,1,2,0,90,3,,3,0,0"))[1] == ((2, 1), 3, 90)
    row, chosen = "1,1,2,0,90,4,5,3,70,80", {"free_flow_time": "travel_time"}
    with pytest.raises(InputError, match="both free_flow_time and travel_time, and they differ"):
        read_table(tmp_path, headings, row)
    with pytest.raises(InputError, match="am_cap_ab seems to bear"):
        read_table(tmp_path, headings, row, columns=chosen)
    roads = read_table(tmp_path, headings, row, columns=chosen | {"capacity": "am_cap"})
    assert values(roads) == [((1, 2), 4, 70), ((2, 1), 5, 80)]


def test_a_direction_other_than_0_1_and_minus_1_is_refused(tmp_path):
    with pytest.raises(InputError, match="the direction '2' must be 1"):
        read_table(tmp_path, "capacity,free_flow_time", "1,1,2,2,900,5")


@pytest.mark.parametrize("modes", [("ct", "wb"), ("car", "bike")])
def test_only_links_with_the_mode_of_cars_are_kept(tmp_path, modes):
    rows = (f"{link},1,2,1,900,5,{mode}" for link, mode in enumerate(modes, 1))
    roads = read_table(tmp_path, "capacity,free_flow_time,modes", *rows)
    assert roads.network.links.tolist() == [1]


def test_the_gmns_export_is_known_by_its_links_alone(tmp_path):
    links = write(
        tmp_path,
        link_csv="link_id,from_node_id,to_node_id,directed,length,allowed_uses,dir_flag,capacity,"
        "lanes,free_speed\n1,1,2,0,5,c,1,2000,2,50\n2,1,2,1,5,wb,1,500,1,20\n"
        "1,2,1,1,5,c,-1,1800,2,60\n3,2,3,1,5,ct,-1,900,3,30\n",
    )
    roads = read_roads(links, {(1, 2): 1})
    assert values(roads) == [((1, 2), 6, 2000), ((2, 1), 5, 1800), ((2, 3), 10, 900)]
    assert roads.network.backward.tolist() == [False, True, True]
    assert noted(roads, "AequilibraE's GMNS export")


def test_a_project_is_read_from_its_folder_database_or_zip(project):
    before = {path: path.read_bytes() for path in project.rglob("*.*")}
    archive = shutil.make_archive(project.parent / "packed", "zip", project.parent, project.name)
    for path in project, project / "project_database.sqlite", archive:
        roads = read_roads(path)
        network = roads.network
        assert values(roads) == [
            ((1, 4), 5, 900),
            ((4, 1), 6, 800),
            ((4, 2), 7, 700),
            ((1, 3), 1, 900),
            ((3, 2), 1, 900),
        ]
        assert pairs(roads) == {(1, 2): 100}
        assert network.zones.tolist() == network.nodes[~network.through].tolist() == [1, 2, 3]
        assert network.xy.tolist() == [list(XY[node]) for node in network.nodes]
        assert (network.crs, network.link_name[0]) == ("EPSG:4326", "Quay")
    assert {path: path.read_bytes() for path in project.rglob("*.*")} == before


def test_a_project_keeps_the_shapes_of_its_links(project):
    pytest.importorskip("shapely")
    points, offsets = read_roads(project).network.shapes
    line = [list(XY[1]), [11.0, 48.01], list(XY[4])]
    assert points[: offsets[2]].tolist() == line + line[::-1]


@pytest.mark.parametrize(("name", "uses"), [("hgv", {}), ("goods", {"goods": "T"})])
def test_a_class_has_the_links_and_car_equivalents_of_its_mode(project, name, uses):
    save_matrix(project / "matrices" / "am.omx", cars=100.0, **{name: 10.0})
    cars, trucks = read_roads(project, matrix=["cars", name], uses=uses).classes
    assert (len(cars.barred), cars.car_equivalents) == (0, 1)
    assert (sorted(map(int, trucks.barred)), trucks.car_equivalents) == ([3, 4], 2.5)


def test_a_link_without_a_capacity_takes_that_of_its_type(project):
    change(project, "UPDATE links SET capacity_ab = NULL WHERE link_id = 3")
    with pytest.raises(
        InputError, match=r"project_database\.sqlite, row 3: .*capacity.* is missing"
    ):
        read_roads(project)
    change(project, "UPDATE links SET link_type = 'arterial' WHERE link_id IN (3, 4)")
    assert read_roads(project).network.delay.capacity[3:].tolist() == [2100, 900]


def test_edits_in_the_write_ahead_log_of_an_open_project_count(project):
    with closing(sqlite3.connect(project / "project_database.sqlite")) as database:
        database.executescript("PRAGMA journal_mode = WAL; UPDATE links SET capacity_ab = 123;")
        assert read_roads(project).network.delay.capacity[0] == 123


def test_turn_restrictions_hold_for_the_modes_that_they_name(project):
    change(project, "INSERT INTO turn_restrictions VALUES (1, 4, 2, NULL, 'wbt')")
    expected = values(read_roads(project))
    assert not read_roads(project).network.has_turns
    change(project, "INSERT INTO turn_restrictions VALUES (1, 4, 2, 1.5, 'c')")
    network = read_roads(project).network
    assert network.labels[np.r_[network.turns[:2]]].tolist() == ["1:ab", 2]
    assert (network.turns.penalty.tolist(), network.u_turns) == ([1.5], "forbid")
    assert read_roads(project, u_turns="allow").network.u_turns == "allow"
    with pytest.raises(InputError, match=r"slower for the class car.*--ignore turn_restrictions"):
        read_roads(project, {"car": {(1, 2): 1}, "trucks": {(1, 2): 1}})
    change(project, "UPDATE turn_restrictions SET penalty = NULL")
    with pytest.raises(InputError, match="banned, such as that from link 1:ab to link 2"):
        read_roads(project)
    assert values(read_roads(project, ignore="turn_restrictions")) == expected


def test_the_demand_must_be_one_readable_matrix(project):
    matrices = project / "matrices"
    (matrices / "am.aem").write_bytes(bytes(20))
    assert pairs(read_roads(project)) == {(1, 2): 100}
    (matrices / "am.omx").rename(matrices / "pm.omx")
    with pytest.raises(InputError, match=r"pm\.omx, am\.aem\. Name the demand"):
        read_roads(project)
    (matrices / "pm.omx").unlink()
    with pytest.raises(InputError, match=r"am\.aem is an AequilibraE matrix.*OMX"):
        read_roads(project)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("DROP TABLE nodes", "lacks the links and nodes"),
        ("ALTER TABLE links RENAME TO old; CREATE VIEW links AS SELECT * FROM old", "lacks"),
        ("ALTER TABLE links ADD COLUMN twice AS (2 * link_id)", "twice of links is computed"),
        ("DELETE FROM links", "no links"),
        ("UPDATE nodes SET node_id = 1", "stands twice"),
    ],
)
def test_a_faulty_project_is_refused_by_name(project, script, message):
    change(project, script)
    with pytest.raises(InputError, match=rf"project_database\.sqlite.*{message}"):
        read_roads(project)


@pytest.mark.parametrize("kept", [0, 10, 100, 5000])
def test_a_database_that_is_cut_off_is_refused(project, kept):
    database = project / "project_database.sqlite"
    database.write_bytes(database.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"project_database\.sqlite"):
        read_roads(project)
