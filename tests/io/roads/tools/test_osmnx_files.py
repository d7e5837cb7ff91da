"""One extract of OpenStreetMap, through each graph, frame and file of OSMnx and pyrosm."""

import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import equilearn as el

pytestmark = pytest.mark.tools

FURTHER_TAGS = [
    *("vehicle", "motor_vehicle", "motorcar", "hgv"),
    *(f"{tag}:{way}" for tag in ("lanes", "maxspeed") for way in ("forward", "backward")),
]
# Two junctions on Fabianinkatu.
DEMAND = {(25345665, 25345669): 1}


@pytest.fixture(scope="module")
def ox():
    osmnx = pytest.importorskip("osmnx", reason="needs the test-tools extra")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            osmnx.settings, "useful_tags_way", osmnx.settings.useful_tags_way + FURTHER_TAGS
        )
        yield osmnx


@pytest.fixture(scope="module")
def whole(ox, extract_xml):
    """The graph with an edge for each segment, before it is simplified."""
    return ox.graph_from_xml(extract_xml, simplify=False, retain_all=True)


@pytest.fixture(scope="module")
def graph(ox, whole):
    return ox.simplify_graph(whole)


def links_of(network, **options):
    """Return the directed links, in an order that does not depend on the source."""
    read = el.read_roads(network, DEMAND, **options).network
    links = {
        "tail": read.nodes[read.tail],
        "head": read.nodes[read.head],
        "length": read.length.round(3),
        "time": read.delay.free_time,
        "capacity": read.delay.capacity,
        "type": read.link_type,
        "name": read.link_name,
    }
    assert len(set(read.links)) == len(read.links)
    return pd.DataFrame(links, read.links).sort_values(["tail", "head", "length"])


def assert_same(found, expected, ids=True):
    if not ids:
        found, expected = (links.reset_index(drop=True) for links in (found, expected))
    pd.testing.assert_frame_equal(found, expected, atol=2e-3)


def ends_of(links):
    return set(zip(links["tail"], links["head"], strict=True))


def test_cars_get_the_segments_that_are_legal_by_the_tags(whole):
    def legal(tags):
        order = "motorcar", "motor_vehicle", "vehicle", "access"
        access = next((tags[tag] for tag in order if tag in tags), "yes")
        streets = "primary", "secondary", "tertiary", "unclassified", "residential", "service"
        street = tags["highway"].removesuffix("_link") in streets
        opened = "yes" in (tags.get("motor_vehicle"), tags.get("motorcar"))
        return access not in ("no", "private") and (street or opened)

    expected = {(u, v) for u, v, tags in whole.edges(data=True) if legal(tags)}
    assert 2000 < len(expected) < len(whole.edges) / 2
    assert ends_of(links_of(whole)) == expected


def test_frames_and_files_give_the_links_of_the_graph(ox, graph, tmp_path):
    expected = links_of(graph)
    nodes, edges = ox.graph_to_gdfs(graph)
    assert_same(links_of(edges, nodes=nodes), expected)
    assert set(expected.index) <= {"-".join(map(str, edge)) for edge in graph.edges}
    edges.to_csv(tmp_path / "edges.csv")
    nodes.to_csv(tmp_path / "nodes.csv")
    ox.save_graphml(graph, tmp_path / "city.graphml")
    ox.save_graph_geopackage(graph, tmp_path / "directed.gpkg", directed=True)
    for network in (
        *(tmp_path / name for name in ("edges.csv", "city.graphml", "directed.gpkg")),
        nx.read_graphml(tmp_path / "city.graphml"),
        ox.load_graphml(tmp_path / "city.graphml"),
        ox.project_graph(graph),
    ):
        assert_same(links_of(network), expected)


def test_the_undirected_graph_and_its_files_keep_the_directions(ox, graph, tmp_path):
    undirected = ox.convert.to_undirected(graph)
    ox.save_graph_geopackage(graph, tmp_path / "city.gpkg")
    ox.save_graphml(undirected, tmp_path / "city.graphml")
    frame = ox.graph_to_gdfs(undirected, nodes=False)
    for network in undirected, frame, tmp_path / "city.gpkg", tmp_path / "city.graphml":
        assert_same(links_of(network), links_of(graph), ids=False)


def test_all_oneway_keeps_the_directions(ox, whole, extract_xml, monkeypatch):
    monkeypatch.setattr(ox.settings, "all_oneway", True)
    as_mapped = ox.graph_from_xml(extract_xml, simplify=False, retain_all=True)
    assert_same(links_of(as_mapped), links_of(whole), ids=False)


def test_travel_times_are_those_of_osmnx(ox, graph):
    timed = ox.add_edge_travel_times(ox.add_edge_speeds(graph.copy()))
    links = links_of(timed)
    seconds = [timed.edges[tuple(map(int, link.split("-")))]["travel_time"] for link in links.index]
    assert links["time"].tolist() == pytest.approx(np.divide(seconds, 60))


@pytest.mark.parametrize("form", ["graph", "projected", "city.graphml", "city.gpkg"])
def test_each_link_is_drawn_from_its_tail_to_its_head(ox, graph, tmp_path, form):
    network = ox.project_graph(graph) if form == "projected" else graph
    if "." in form:
        save = ox.save_graphml if form.endswith("graphml") else ox.save_graph_geopackage
        save(graph, network := tmp_path / form)
    read = el.read_roads(network, DEMAND).network
    points, offsets = read.shapes
    drawn = read.shapes.counts > 0
    assert read.shapes.counts.max() > 5
    assert points[offsets[:-1][drawn]] == pytest.approx(read.xy[read.tail[drawn]], abs=1e-6)
    assert read.crs.upper() == ("EPSG:32635" if form == "projected" else "EPSG:4326")


def test_a_network_for_walking_is_refused(ox, extract_xml):
    with pytest.raises(el.InputError, match="made for walking"):
        links_of(ox.graph_from_xml(extract_xml, bidirectional=True))


def test_the_network_is_the_same_under_any_hash_seed(ox, extract_xml):
    program = f"""
import sys, osmnx, equilearn
graph = osmnx.graph_from_xml(sys.argv[1])
print([tags["highway"] for *_, tags in graph.edges(data=True)])
network = equilearn.read_roads(graph, {DEMAND}).network
fields = network.links, network.delay.free_time, network.delay.capacity, network.link_name
print(ascii(sorted(zip(*(field.tolist() for field in fields)))))
"""
    runs = [
        subprocess.run(
            [sys.executable, "-c", program, extract_xml],
            env={**os.environ, "PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout.splitlines()
        for seed in "123"
    ]
    orders, networks = map(set, zip(*runs, strict=True))
    assert (len(orders) > 1, len(networks)) == (True, 1)


def test_pyrosm_gives_the_links_that_osmnx_gives(whole, extract):
    import pyrosm

    osm = pyrosm.OSM(extract)
    nodes, edges = osm.get_network("all", nodes=True)
    expected = links_of(whole)
    assert_same(links_of(edges, nodes=nodes), expected, ids=False)
    for compatible in True, False:
        options = {"network_type": "driving", "retain_all": True, "simplify": False}
        graph = osm.to_graph(nodes, edges, "networkx", osmnx_compatible=compatible, **options)
        assert ends_of(links_of(graph)) == ends_of(expected)
    with pytest.raises(el.InputError, match="nodes=True"):
        links_of(osm.get_network("driving"))


def test_the_simplified_graph_of_pyrosm_is_read_whole(extract):
    import pyrosm

    osm = pyrosm.OSM(extract)
    graph = osm.to_graph(*osm.get_network("driving", nodes=True), "networkx")
    assert ends_of(links_of(graph)) == set(graph.edges())
