"""GraphML files, read by their path."""

import gzip

import pytest
from road_files import ends, write

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads

GRAPH = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="t" for="edge" attr.name="free_flow_time"/>
<key id="c" for="edge" attr.name="capacity"><default>900</default></key>
<key id="x" for="node" attr.name="x"/><key id="y" for="node" attr.name="y"/>
<graph edgedefault="undirected">
<node id="A"><data key="x">1</data><data key="y">2</data></node><node id="B"/><node id="C"/>
<edge source="A" target="B"><data key="t">2.125</data></edge>
<edge source="B" target="C" directed="true"><data key="t">3</data><data key="c">50</data></edge>
</graph></graphml>
"""


def test_defaults_and_the_direction_of_each_edge_count(tmp_path):
    write(tmp_path, town_graphml=GRAPH, demand_csv="origin,destination,trips\nA,C,5\n")
    packed = tmp_path / "packed" / "town.graphml.gz"
    packed.parent.mkdir()
    packed.write_bytes(gzip.compress(GRAPH.encode()))
    for roads in read_roads(tmp_path), read_roads(packed, {("A", "C"): 5}):
        assert ends(roads) == [("A", "B"), ("B", "A"), ("B", "C")]
        assert roads.network.delay.free_time.tolist() == [2.125, 2.125, 3]
        assert roads.network.delay.capacity.tolist() == [900, 900, 50]
        assert roads.network.xy[0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRAPH[:-60], "damaged or cut off"),
        ("", "damaged or cut off"),
        (GRAPH.replace('key="t"', 'key="unknown"'), "damaged"),
        (GRAPH.replace('source="A" ', ""), "damaged"),
        (GRAPH.replace("<graphml ", '<!DOCTYPE g [<!ENTITY a "b">]><graphml '), "DOCTYPE"),
        (GRAPH.replace('<node id="B"/>', '<node id="B"><graph/></node>'), "one graph"),
        ("<graphml><graph/></graphml>", "has no edges"),
        (GRAPH.replace(">3<", ">soon<"), "row B -> C: the free_flow_time 'soon'"),
    ],
)
def test_a_faulty_file_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"town\.graphml.*{message}"):
        read_roads(write(tmp_path, town_graphml=text), {("A", "C"): 5})
