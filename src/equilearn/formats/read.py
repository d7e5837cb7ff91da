"""Roads from whatever the user has: files, folders, names, frames and graphs."""

from typing import Any

from equilearn.engine.errors import InputError
from equilearn.formats import tntp
from equilearn.formats.locate import locate
from equilearn.formats.source import as_file
from equilearn.roads.demand import Traffic
from equilearn.roads.roads import Roads


def read_roads(
    network: Any,
    demand: Any = None,
    *,
    toll_factor: float | None = None,
    distance_factor: float | None = None,
    drop_unreachable: bool = False,
    length_unit: str | None = None,
    speed_unit: str | None = None,
    matrix: str | None = None,
    lookup: str | None = None,
    decimal: str | None = None,
) -> Roads:
    """Read a network and its demand."""
    files = locate(network)
    nodes = tntp.read_nodes(files.nodes[0]) if files.nodes else None
    supply = tntp.read_network(files.links, files.name, nodes)
    if demand is None and len(files.demand) != 1:
        raise InputError(f"Name the demand for {files.links}.")
    given = files.demand if demand is None else demand if isinstance(demand, list) else [demand]
    classes, notes = [], [*files.notes, *supply.notes]
    for file in map(as_file, given):
        trips = tntp.read_trips(file)
        factors: dict[str, Any] = {**files.factors, **supply.factors, **trips.factors}
        classes.append(Traffic(trips.demand, file.name if len(given) > 1 else "all", **factors))
        notes += trips.notes
    return Roads(
        supply.network,
        classes,
        toll_factor=toll_factor,
        distance_factor=distance_factor,
        drop_unreachable=drop_unreachable,
        notes=notes,
    )
