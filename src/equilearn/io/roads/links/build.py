"""Builds the network that a `NetworkRecord` describes."""

from functools import partial

from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.parts import Supply, linked, on_links
from equilearn.io.tables.layers import DATA_FRAME
from equilearn.roads.model.delays.built_in import BPR
from equilearn.roads.model.network import Network


def build_network(record: NetworkRecord, name: str) -> Supply:
    """Return the network, with each class's permissions and tolls."""
    nodes, tail, head = record.nodes, record.tail, record.head
    members = [node for own in (nodes.zones or {}).values() for node in own]
    closed = [*nodes.centroids, *(members if nodes.through_zones is False else ())]
    known = linked([*closed, *members], tail, head)
    zones = nodes.zones and {z: [n for n in own if n in known] for z, own in nodes.zones.items()}
    build = partial(
        Network,
        tail,
        head,
        BPR(record.free_time, record.capacity, record.b, record.power),
        links=record.ids,
        length=record.length,
        toll=record.toll[0],
        preload=record.preload,
        link_name=record.link_name,
        connector=record.connector,
        backward=record.backward,
        shapes=record.shapes,
        crs=record.crs,
        length_unit=record.length_unit,  # type: ignore[arg-type]
        time_unit=record.time_unit,  # type: ignore[arg-type]
        source=DATA_FRAME.lower() if record.source == DATA_FRAME else record.source,
        no_through=[node for node in closed if node in known],
        coordinates=on_links(nodes.coordinates, tail, head),
        link_type=record.link_type,
        name=name,
    )
    return Supply(
        build(zones=zones),
        record.notes,
        with_zones=build,
        allowed=record.allowed,
        tolls=record.toll,
        asks_through_zones=nodes.through_zones is None,
    )
