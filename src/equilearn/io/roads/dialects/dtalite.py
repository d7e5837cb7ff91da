"""Reads GMNS as DTALite, TAPLite and Path4GMNS extend it, which is also called GMNS Plus.

Columns that start with vdf (volume-delay function) override those of GMNS. They may end with the
number of a period, as VDF_cap1 does, which is the capacity of all lanes in the first period.
TAPLite's capacities are by the hour, and it divides the flow by the peak load factor vdf_plf.
"""

import re
from dataclasses import replace

import numpy as np

from equilearn._util.errors import InputError
from equilearn.io.roads.dialects.gmns import GMNS_COLUMNS, gmns_record, gmns_rows
from equilearn.io.roads.headings import Topic, has_amounts
from equilearn.io.roads.links.capacities import settle_capacity
from equilearn.io.roads.links.record import NetworkRecord
from equilearn.io.roads.links.tables import Dialect, Tables
from equilearn.io.roads.nodes import Nodes
from equilearn.io.roads.options import how_to
from equilearn.io.tables.header import Columns
from equilearn.io.tables.sheet import Sheet

#: For each column, the word that follows vdf in its heading.
_VDF = {
    "free_flow_time": "fftt",
    "link_capacity": "cap",
    "alpha": "alpha",
    "beta": "beta",
    "peak_factor": "plf",
    "toll": "toll",
    "preload": "preload",
    "allowed_uses": "alloweduses",
}
_OF_PERIOD = re.compile(rf"(vdf(?:{'|'.join(_VDF.values())}|toll\D+))(\d*)")
# These shape queues, in simulation and in reports, and play no part in the assignment.
_HARMLESS = r"vdf(phf|mu|gamma|cd|cp|n|s)\d*"
# A cost beside the columns of the delay function may be a toll, or may be a result.
_COST = Topic("tolls", "^cost$", "toll", has_amounts, ("toll",))


def _columns(period: int) -> Columns:
    return GMNS_COLUMNS | {
        name: [f"vdf_{word}{period}", f"vdf_{word}", *GMNS_COLUMNS[name]]
        for name, word in _VDF.items()
    }


def recognises(tables: Tables) -> bool:
    keys = tables.links.sheet.columns
    in_miles = tables.links.has("vdf_length_mi")
    return tables.options.settings.of_dtalite or in_miles or any(map(_OF_PERIOD.fullmatch, keys))


def read(tables: Tables) -> NetworkRecord:
    settings = tables.options.settings
    sheet = tables.links.pick(_columns(settings.period))
    sheet = _with_overrides(tables, sheet)
    sheet = settle_capacity(tables, sheet, per_lane=tables.links.has("from_node_id"))
    rows = gmns_rows(tables, sheet, doubtful_flags=(-1, 0, 2))
    record = gmns_record(tables, rows)
    _settle_other_periods(tables)
    tables.links.refuse_unread([_COST], harmless="ref")
    hours = settings.hours[settings.period - 1] if settings.period <= len(settings.hours) else 1
    if hours != 1:
        hourly = rows.sheet.blank("link_capacity")
        record = replace(record, capacity=record.capacity * np.where(hourly, hours, 1))
        tables.notes.append(f"Capacities by the hour are multiplied by the period's {hours:g}.")
    return replace(record, nodes=_with_centroids(tables))


def _with_overrides(tables: Tables, sheet: Sheet) -> Sheet:
    """Let the vdf columns override those of GMNS wherever they are not blank."""
    columns, headings = dict(sheet.columns), dict(sheet.headings)
    period = tables.options.settings.period
    for name, word in _VDF.items():
        if name in sheet and name not in tables.links.mapped:
            for heading in f"vdf_{word}", f"vdf_{word}{period}":
                if heading in (vdf := tables.links.pick({heading: []})):
                    cells = vdf.columns[heading].astype(object)
                    columns[name] = np.where(vdf.blank(heading), columns[name], cells)
                    headings[name] = vdf.headings[heading]
    # TAPLite computes a time that is not stated from these, whose units are certain.
    in_miles = {"length": "vdf_length_mi", "free_speed": "vdf_free_speed_mph"}
    timed = "free_flow_time" in sheet and not sheet.blank("free_flow_time").all()
    if (
        not timed
        and tables.links.has(*in_miles.values())
        and not tables.links.mapped & set(in_miles)
    ):
        miles = tables.links.pick(dict.fromkeys(in_miles.values(), ()))
        for name, heading in in_miles.items():
            columns[name], headings[name] = miles.columns[heading], miles.headings[heading]
    return replace(sheet, columns=columns, headings=headings)


def _settle_other_periods(tables: Tables) -> None:
    """Pass over the columns of other periods. Refuse them if the demand's period is unknown."""
    links, settings = tables.links, tables.options.settings
    for key in links.unread():
        match = _OF_PERIOD.fullmatch(key)
        if match and match[2] and int(match[2]) != settings.period:
            cells = links.pick({key: []}).text(key)
            same = not cells.any() or np.array_equal(cells, links.sheet.text(f"{match[1]}1"))
            name = next((name for name, word in _VDF.items() if match[1] == f"vdf{word}"), "toll")
            if not (same or settings.period_is_stated or name in links.mapped):
                heading = links.sheet.headings[key]
                raise InputError(
                    f"{links.sheet.source} has columns for several periods, such as {heading}, and "
                    "no settings say which the demand is in. For the first, give "
                    f"""{how_to("ignore 'VDF_*[2-9]'")}. For another, name its columns, as in """
                    f"--column {name}={heading}."
                )


def _with_centroids(tables: Tables) -> Nodes:
    """Close the nodes below the first through node, or else those that TAPLite takes for centroids.

    Those are the nodes whose zone has their own id, in a network that has other nodes too.
    Path4GMNS, whose columns have a period's number, leaves them open, so there they stay in doubt.
    """
    nodes, first = tables.nodes, tables.options.settings.first_through_node
    if first is not None:
        below = (node for node in nodes.coordinates if isinstance(node, int) and node < first)
        return nodes._replace(centroids=(*nodes.centroids, *below), through_zones=True)
    zones = nodes.zones or {}
    own_ids = all(list(map(str, own)) == [str(zone)] for zone, own in zones.items())
    numbered = any(m and m[2] for m in map(_OF_PERIOD.fullmatch, tables.links.sheet.columns))
    if own_ids and 0 < len(zones) < len(nodes.coordinates) and not numbered:
        return nodes._replace(through_zones=nodes.through_zones or False)
    return nodes


DIALECT = Dialect(
    "dtalite", "GMNS Plus (DTALite, TAPLite, Path4GMNS)", _columns(1), recognises, read, _HARMLESS
)
