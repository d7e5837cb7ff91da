"""Converts a NetworkX graph, or a GraphML file, to a table of links and a table of nodes."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.roads.parts import Frames
from equilearn.io.tables.rows import check_cells
from equilearn.io.tables.text_files import File, read_bytes, reading

Attributes = Mapping[str, Any]
#: Beside highway, one of these attributes shows that an edge comes from OpenStreetMap.
_OSM_MARKS = frozenset({"osmid", "osm_type", "maxspeed"})


class _Edge(NamedTuple):
    """An edge. Its `key` tells it from others between the same nodes, and may be None."""

    u: Any
    v: Any
    key: Any
    data: Attributes
    directed: bool


def is_graph(value: object) -> bool:
    """Whether it looks like a NetworkX graph. NetworkX need not be installed."""
    return all(hasattr(value, name) for name in ("edges", "nodes", "is_directed"))


def is_graphml(file: File) -> bool:
    return file.name.lower().endswith(".graphml")


def tables_of(graph: Any) -> Frames:
    """Return the edges and the nodes with their attributes, in rows labelled for messages."""
    directed = graph.is_directed()
    if graph.is_multigraph():
        edges = [_Edge._make((*edge, directed)) for edge in graph.edges(keys=True, data=True)]
    else:
        edges = [_Edge(u, v, None, data, directed) for u, v, data in graph.edges(data=True)]
    return _frames("The graph", edges, list(graph.nodes(data=True)), graph.graph)


def read_graphml(file: File) -> Frames:
    """Read a GraphML file of one graph, with the values of its attributes as text."""
    content = read_bytes(file)
    # The entities of a document type can expand without bound. Zeros pad the text in UTF-16.
    if b"<!DOCTYPE" in content.replace(b"\0", b""):
        raise InputError(f"{file} declares a DOCTYPE, which GraphML does not need. Remove that.")
    keys, edges, nodes, graphs = _Keys(), [], [], []
    with reading(file, ElementTree.ParseError, LookupError):
        for _, element in ElementTree.iterparse(io.BytesIO(content)):
            kind, stated = element.tag.rpartition("}")[2], dict(element.attrib)
            if kind == "key":
                keys.declare(element)
            elif kind == "edge":
                edges.append((stated, keys.attributes(element, kind)))
            elif kind == "node":
                nodes.append((stated["id"], keys.attributes(element, kind)))
            elif kind in ("graph", "hyperedge"):
                graphs.append((stated, keys.attributes(element, kind)))
            if kind in ("edge", "node"):
                element.clear()
        if len(graphs) != 1:
            raise InputError(f"{file} must hold one graph, with no hyperedges or nested graphs.")
        stated, attributes = graphs[0]
        usual = "false" if stated.get("edgedefault") == "undirected" else "true"
        listed = [
            _Edge(
                e["source"],
                e["target"],
                e.get("id"),
                data,
                e.get("directed", usual) in ("true", "1"),
            )
            for e, data in edges
        ]
    return _frames(str(file), listed, nodes, attributes)


class _Keys:
    """The attributes that a GraphML file declares, with their names and defaults."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._defaults: dict[str, dict[str, str]] = {}

    def declare(self, key: ElementTree.Element) -> None:
        name = self._names[key.attrib["id"]] = key.get("attr.name", key.attrib["id"])
        if (default := key.findtext("{*}default")) is not None:
            self._defaults.setdefault(key.get("for", "all"), {})[name] = default

    def attributes(self, element: ElementTree.Element, kind: str) -> Attributes:
        own = {
            self._names[data.attrib["key"]]: data.text or ""
            for data in element
            if data.tag.endswith("data")
        }
        return self._defaults.get("all", {}) | self._defaults.get(kind, {}) | own


def _frames(
    source: str, edges: Sequence[_Edge], nodes: Sequence[tuple[Any, Attributes]], graph: Attributes
) -> Frames:
    if not edges:
        raise InputError(f"{source} has no edges.")
    if len({str(node) for node, _ in nodes}) < len(nodes):
        raise InputError(f"{source} has two nodes that read the same as text. Relabel one.")
    from_osm = any("highway" in e.data and not _OSM_MARKS.isdisjoint(e.data) for e in edges)
    links = [_link(edge, from_osm) for edge in edges]
    points = [{**_position(data), **data, "node_id": str(node)} for node, data in nodes]
    for rows in links, points:
        check_cells(source, len(rows) * len(set().union(*rows)))
    # As objects, large whole numbers stay exact beside the gaps of absent attributes.
    table = pd.DataFrame(links, [f"{edge.u} -> {edge.v}" for edge in edges], dtype=object)
    if from_osm:  # these have no gaps, and are far quicker to read as numbers
        table[["u", "v"]] = table[["u", "v"]].infer_objects()
    return Frames(
        table,
        pd.DataFrame(points, [str(node) for node, _ in nodes], dtype=object),
        source,
        str(graph["crs"]) if graph.get("crs") else None,
    )


def _link(edge: _Edge, from_osm: bool) -> dict[str, Any]:
    """Return an edge's row. OSMnx's undirected edges say in from and to which way they run."""
    row = {**edge.data} if edge.directed else {**edge.data, "directed": False}
    if not from_osm:
        return row | {"from": str(edge.u), "to": str(edge.v)}
    key = {} if edge.key is None else {"key": edge.key}
    return row | key | {"u": edge.u, "v": edge.v}


def _position(data: Attributes) -> dict[str, Any]:
    position: Any = data.get("pos")
    return dict(zip("xy", position, strict=False)) if pd.api.types.is_list_like(position) else {}
