"""Reads GMNS as DTALite, TAPLite and Path4GMNS extend it, with columns for the delay function."""

from equilearn.io.roads.dialects.gmns import GMNS_COLUMNS, gmns_record, gmns_rows
from equilearn.io.roads.links.capacities import settle_capacity
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.tables import Dialect, Tables

_VDF = {
    "free_flow_time": "fftt",
    "link_capacity": "cap",
    "alpha": "alpha",
    "beta": "beta",
    "toll": "toll",
}
_COLUMNS = GMNS_COLUMNS | {
    name: [f"vdf_{word}1", f"vdf_{word}", *GMNS_COLUMNS[name]] for name, word in _VDF.items()
}


def recognises(tables: Tables) -> bool:
    return any(key.startswith("vdf") for key in tables.links.sheet.columns)


def read(tables: Tables) -> NetworkRecord:
    per_lane = tables.links.has("from_node_id")
    sheet = settle_capacity(tables, tables.links.pick(_COLUMNS), per_lane=per_lane)
    return gmns_record(tables, gmns_rows(tables, sheet))


DIALECT = Dialect("dtalite", "GMNS Plus (DTALite, Path4GMNS)", _COLUMNS, recognises, read)
