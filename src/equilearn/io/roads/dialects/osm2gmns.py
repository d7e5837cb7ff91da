"""Reads the GMNS tables that osm2gmns makes from OpenStreetMap, in metres and km/h.

From version 1.0 the capacity is that of the whole link, although GMNS defines it for one lane.
Earlier versions write that of one lane, and are known by link_type_name and from_biway.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.roads.dialects.gmns import GMNS_COLUMNS, gmns_rows
from equilearn.io.roads.dialects.osmnx.tags import without_toll_tag
from equilearn.io.roads.links.capacities import settle_capacity
from equilearn.io.roads.links.osm_roads import osm_record
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.options import how_to
from equilearn.io.roads.parts import linked

_COLUMNS = GMNS_COLUMNS | {
    "free_flow_time": ["vdf_fftt1", *GMNS_COLUMNS["free_flow_time"]],
    "link_capacity": ["vdf_cap1", *GMNS_COLUMNS["link_capacity"]],
}
_OWN_DELAY_COLUMNS = "vdffftt1", "vdfcap1"
# osm2gmns has applied these tags, which it copies into the table on request.
_HARMLESS = r"frombiway|islink|linktype|freespeedraw|oneway.*|maxspeed.*|lanes(for|back)ward"


def recognises(tables: Tables) -> bool:
    has = tables.links.has
    if not (has("from_node_id") and (has("osm_way_id") or has("from_biway"))):
        return False
    return not _prepared_for_dtalite(tables) or _capacity_is_in_doubt(tables)


def _prepared_for_dtalite(tables: Tables) -> bool:
    delay = {key for key in tables.links.sheet.columns if key.startswith("vdf")}
    return not delay.issubset(_OWN_DELAY_COLUMNS)


def _capacity_is_in_doubt(tables: Tables) -> bool:
    """Whether capacities that DTALite would take for a lane's grow with the lanes of each class."""
    sheet = tables.links.sheet
    stated = tables.options.mapped(["link_capacity", "lane_capacity"])
    if stated or any(not sheet.blank(key).any() for key in ("vdfcap", "vdfcap1")):
        return False
    links = pd.DataFrame({name: sheet.numbers(name, np.nan) for name in ("capacity", "lanes")})
    links = links.assign(lane=links["capacity"] / links["lanes"], kind=sheet.text("facilitytype"))
    values = links.dropna().groupby("kind").nunique()
    return bool((values["lane"] == 1).all() and (values["lanes"] > 1).any())


def read(tables: Tables) -> NetworkRecord:
    has = tables.links.has
    if _prepared_for_dtalite(tables) and not tables.options.dialect:
        raise InputError(
            f"{tables.links.sheet.source} has DTALite's columns, where the capacity is a lane's, "
            "but its capacities grow with the lanes, as those of osm2gmns 1.0 do. Give "
            f"{how_to('column link_capacity=capacity', 'columns')} if they are the whole link's, "
            "or else --column lane_capacity=capacity."
        )
    per_lane = has("link_type_name") or has("from_biway") or not has("facility_type")
    sheet = without_toll_tag(tables.links.pick(_COLUMNS))
    if "capacity" in sheet and not sheet.blank("capacity").all():
        whose = "a lane's, as before" if per_lane else "the whole link's, as from"
        tables.notes.append(f"The column capacity is {whose} osm2gmns 1.0.")
    record = osm_record(
        tables, gmns_rows(tables, settle_capacity(tables, sheet, per_lane=per_lane))
    )
    # Its zones are nodes of real roads, unless somebody has added centroids with connectors.
    members = [node for own in (record.nodes.zones or {}).values() for node in own]
    added = np.flatnonzero(record.connector)
    through = None if linked(members, record.tail[added], record.head[added]) else True
    return replace(record, nodes=record.nodes._replace(through_zones=through))


DIALECT = Dialect("osm2gmns", "osm2gmns's GMNS", _COLUMNS, recognises, read, _HARMLESS)
