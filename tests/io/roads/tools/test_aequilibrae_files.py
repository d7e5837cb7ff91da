"""AequilibraE's own examples, read from the files that it writes and held to its own flows."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import equilearn as el

pytestmark = pytest.mark.tools

# The example has no times or capacities, which a modeller would fill in like this.
COMPLETE_COQUIMBO = """
UPDATE links SET
    travel_time_ab = 0.06 * distance / coalesce(speed_ab, 30),
    travel_time_ba = 0.06 * distance / coalesce(speed_ba, 25),
    capacity_ab = coalesce(capacity_ab, 700 * coalesce(lanes_ab, 1)),
    capacity_ba = coalesce(capacity_ba, 600 * coalesce(lanes_ba, 1));
UPDATE links SET direction = -1 WHERE direction = 0 AND link_type = 'tertiary' AND link_id % 20 = 0;
"""


@pytest.fixture(scope="module")
def examples():
    os.environ.setdefault("AEQ_SHOW_PROGRESS", "FALSE")
    aequilibrae = pytest.importorskip("aequilibrae", reason="needs the test-tools extra")
    return Path(aequilibrae.__file__).parent / "reference_files"


def query(project, sql):
    with closing(sqlite3.connect(project / "project_database.sqlite")) as database:
        return pd.read_sql(sql, database)


def own_flows(project, classes, gap, **fields):
    """Return the car equivalents that AequilibraE assigns, by link id and direction."""
    from aequilibrae.routing import Network
    from aequilibrae.traffic import TrafficAssignment
    from aequilibrae.traffic.vdf import bpr

    links = query(project, "SELECT * FROM links").drop(columns="geometry").fillna(np.nan)
    centroids = query(project, "SELECT node_id FROM nodes WHERE is_centroid ORDER BY 1")["node_id"]
    assignment = TrafficAssignment(
        network=Network(links.assign(alpha=0.15, beta=4.0), centroids=centroids.to_numpy()),
        classes=classes,
        capacity_field="capacity",
        vdf=bpr,
        name_mapping={"alpha": "alpha", "beta": "beta"},
        algorithm="bfw",
        **fields,
    )
    return assignment.execute(max_iterations=2000, rgap=gap, cores=1, log_specification=False)


def difference(roads, theirs):
    """Return the sum of the differences in flow, as a share of all flow."""
    network, flow = roads.network, el.solve(roads, gap=1e-8).links()["flow"].to_numpy()
    rows = theirs.loc[network.links]
    expected = np.where(network.backward, rows["PCE_BA"], rows["PCE_AB"])
    assert expected.sum() == pytest.approx(np.nansum(theirs[["PCE_AB", "PCE_BA"]]))
    return np.abs(flow - expected).sum() / expected.sum()


def test_coquimbo_gives_the_flows_of_aequilibrae(examples, tmp_path):
    from aequilibrae.matrix import from_dict
    from aequilibrae.traffic import TrafficClass

    shutil.unpack_archive(examples / "coquimbo.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "project_database.sqlite")) as database:
        database.executescript(COMPLETE_COQUIMBO)
    zones = query(tmp_path, "SELECT node_id FROM nodes WHERE is_centroid ORDER BY 1")["node_id"]
    trips = np.random.default_rng(0).exponential(1.0, (len(zones), len(zones)))
    demand = from_dict({"cars": trips}, zones.to_numpy())
    (tmp_path / "matrices").mkdir()
    demand.save_as_omx(tmp_path / "matrices" / "demand.omx")

    cars = TrafficClass(mode="c", cost="travel_time", demand=demand)
    theirs = own_flows(tmp_path, [cars], 1e-6, time_field="travel_time")
    roads = el.read_roads(tmp_path, drop_unreachable=True)
    assert difference(roads, theirs) < 0.005


def test_sioux_falls_gives_the_flows_of_aequilibrae_for_three_modes(examples, tmp_path):
    import h5py
    from aequilibrae.matrix import from_dict
    from aequilibrae.traffic import TrafficClass

    shutil.unpack_archive(examples / "sioux_falls.zip", tmp_path)
    demand, modes = (
        tmp_path / "matrices" / "demand_mc.omx",
        {"car": "c", "trucks": "T", "motorcycle": "M"},
    )
    pce = query(tmp_path, "SELECT mode_id, pce FROM modes").set_index("mode_id")["pce"]
    with h5py.File(demand) as omx:
        classes = [
            TrafficClass(
                mode=mode,
                cost="free_flow_time",
                demand=from_dict({name: omx["data"][name][:]}, omx["lookup/taz"][:]),
                pce=float(pce[mode]),
                graph_options={"block_centroid_flows": False},
            )
            for name, mode in modes.items()
        ]
    theirs = own_flows(tmp_path, classes, 1e-5, time_field="free_flow_time")
    with pytest.raises(el.InputError, match="--through-zones allow"):
        el.read_roads(tmp_path, demand, matrix=list(modes))
    roads = el.read_roads(
        examples / "sioux_falls.zip", demand, matrix=list(modes), through_zones="allow"
    )
    assert difference(roads, theirs) < 0.005


def test_nauru_has_the_directed_links_that_aequilibrae_gives_cars(examples, tmp_path):
    shutil.unpack_archive(examples / "nauru.zip", tmp_path)
    expected = query(
        tmp_path,
        """SELECT link_id, a_node, b_node FROM links WHERE instr(modes, 'c') AND direction >= 0
        UNION ALL
        SELECT link_id, b_node, a_node FROM links WHERE instr(modes, 'c') AND direction <= 0""",
    )
    network = el.read_roads(examples / "nauru.zip", {(4, 3): 1}).network
    found = zip(network.links, *network.nodes[[network.tail, network.head]], strict=True)
    assert sorted(found) == sorted(expected.itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def exported(examples, tmp_path_factory):
    probe = (
        "import sqlite3; from aequilibrae.utils.spatialite_utils import load_spatialite_extension;"
        "load_spatialite_extension(sqlite3.connect(':memory:'))"
    )
    # On Windows, AequilibraE would download SpatiaLite.
    if (
        os.name == "nt"
        or subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode
    ):
        pytest.skip("needs SpatiaLite, and a Python whose sqlite3 can load extensions")
    folder = tmp_path_factory.mktemp("coquimbo")
    script = Path(__file__).with_name("aequilibrae_export.py")
    subprocess.run([sys.executable, script, folder], check=True, cwd=folder)
    return folder


def described(network):
    links = {
        "id": network.labels.astype(str),
        "tail": network.nodes[network.tail],
        "head": network.nodes[network.head],
        "time": network.delay.free_time,
        "capacity": network.delay.capacity,
        "name": network.link_name,
        "through": network.through[network.head],
        "points": network.shapes.counts,
    }
    return pd.DataFrame(links).set_index("id").sort_index()


@pytest.mark.parametrize("form", ["gmns", "tables"])
def test_the_exports_give_the_network_of_the_project(exported, form):
    project = el.read_roads(exported / "project", {(1, 2): 1}, ignore="turn_restrictions").network
    network = el.read_roads(exported / form, {(1, 2): 1}).network
    pd.testing.assert_frame_equal(described(network), described(project))
    for one in network, project:
        points, offsets = one.shapes
        assert points[offsets[:-1]] == pytest.approx(one.xy[one.tail])


def test_the_turn_that_aequilibrae_bans_is_banned(exported):
    network = el.read_roads(exported / "project", {(1, 2): 1}).network
    (tail, head), (before, after, penalty) = network.ends, network.turns
    stated = query(
        exported / "project", "SELECT from_node, via_node, to_node FROM turn_restrictions"
    )
    assert np.c_[tail[before], head[before], head[after]].tolist() == stated.to_numpy().tolist()
    assert penalty.tolist() == [np.inf]
