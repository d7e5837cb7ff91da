"""Roads from data frames, graphs and other objects in memory."""

import io

import networkx as nx
import pandas as pd
import pytest
from road_files import DEMAND, LINKS, SQUARE, ends, pairs

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads
from equilearn.roads.model.demand import Demand, Traffic


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize(
    "demand",
    [
        frame(DEMAND),
        frame(DEMAND, dtype=float),
        frame(SQUARE),
        frame(SQUARE, index_col=0),
        {(7, 110): 1200.5, (7, 900): 30.25, (900, 110): 15000},
        Traffic(Demand([7, 7, 900], [110, 900, 110], [1200.5, 30.25, 15000])),
    ],
)
def test_frames_and_mappings_are_read_like_files(demand):
    roads = read_roads(frame(LINKS), demand)
    assert roads.network.links.tolist() == ["a", "b", "c"]
    assert pairs(roads) == {(7, 110): 1200.5, (7, 900): 30.25, (900, 110): 15000}


def test_a_node_frame_gives_zones_and_coordinates():
    nodes = pd.DataFrame({"node": [7, 110, 900], "zone": ["n", None, "s"], "x": 1.0, "y": 2.0})
    roads = read_roads(frame(LINKS), {("n", "s"): 4}, nodes=nodes)
    assert pairs(roads) == {("n", "s"): 4}
    assert roads.network.xy.tolist() == [[1, 2]] * 3


def test_an_undirected_graph_runs_both_ways_under_any_node_ids():
    graph = nx.grid_2d_graph(1, 2)
    nx.set_edge_attributes(graph, {((0, 0), (0, 1)): {"free_time": 2.125, "capacity": 9}})
    nx.set_node_attributes(graph, {node: node for node in graph}, "pos")
    roads = read_roads(graph, {((0, 1), (0, 0)): 3})
    assert ends(roads) == [("(0, 0)", "(0, 1)"), ("(0, 1)", "(0, 0)")]
    assert roads.network.delay.free_time.tolist() == [2.125, 2.125]
    assert roads.network.xy.tolist() == [[0, 0], [0, 1]]


def test_a_bad_edge_is_named():
    graph = nx.DiGraph([(1, 2, {"time": 1, "capacity": 5}), (2, 3, {"time": 1})])
    with pytest.raises(InputError, match="2 -> 3: the capacity is missing"):
        read_roads(graph, {(1, 3): 1})


@pytest.mark.parametrize(
    ("network", "demand"),
    [(5, {}), (frame(LINKS), None), (frame(LINKS), 5), (frame(LINKS), {7: 1}), (nx.Graph(), {})],
)
def test_other_objects_are_refused(network, demand):
    with pytest.raises(InputError):
        read_roads(network, demand)
