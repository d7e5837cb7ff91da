"""Reads networks, trips, nodes and flows from TNTP files.

TNTP is the format of the collection Transportation Networks for Research. A file starts with lines
of metadata such as `<NUMBER OF ZONES> 24`, and a `~` starts a comment.
"""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn.io.roads.parts import Coordinates, Supply, Trips, coordinates_of, on_links
from equilearn.io.roads.tntp_scan import BadEntry, scan_trips
from equilearn.io.tables.sheet import Sheet
from equilearn.io.tables.text_files import File, as_file, only_member, read_text
from equilearn.roads.model.delays.built_in import BPR
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.ids import id_array
from equilearn.roads.model.network import Network

#: Every declared zone is created, so this limit keeps a mistyped header from exhausting memory.
MAX_ZONES = 1_000_000
_LINK_COLUMNS = "from to capacity length free_flow_time b power speed toll type".split()  # noqa: SIM905
_METADATA = re.compile(r"[^\S\n]*+(?:<([^>\n]*+)>(.*)|~.*)?(?:\n|\Z)")
_TNTP_MARKERS = re.compile(
    r"(?im)^[ \t]*+(<(number|end) +of |<total +od |origin[ \t]++\d++[ \t]*+$)"
)
_COMMENT = re.compile(r"~.*")
_FACTORS = {"toll_factor": "TOLL FACTOR", "distance_factor": "DISTANCE FACTOR"}
# How much of the start of a file is searched for TNTP's markers, and for the names of its columns.
_MARKER_BYTES, _HEADER_CHARACTERS = 2**14, 4096
# The share by which the trips may differ from <TOTAL OD FLOW>, since the entries are rounded.
_TOTAL_TOLERANCE = 1e-5
_QUOTED_CHARACTERS = 80


@dataclass(frozen=True)
class _Document:
    """A TNTP file, split into its metadata and the `body` that starts at the line number `line`.

    `metadata` gives each key's value and line number.
    """

    name: str
    metadata: dict[str, tuple[str, int]]
    body: str
    line: int

    def number(self, key: str, least: float = -math.inf, most: float = math.inf) -> float | None:
        """Return the number that follows a key of the metadata, or None if the key is absent."""
        if key not in self.metadata:
            return None
        text, line = self.metadata[key]
        value = _float((_COMMENT.sub("", text).replace(";", " ").split() or [""])[0])
        if not math.isfinite(value):
            raise InputError(f"{self.name}, line {line}: <{key}> must be followed by a number.")
        if not least <= value <= most:
            bound = f"at least {least:g}" if value < least else f"within the limit of {most:,}"
            raise InputError(f"{self.name}, line {line}: <{key}> must be {bound}.")
        return value

    def factors(self) -> dict[str, float]:
        """Return the toll and distance factors that the file states."""
        values = {name: self.number(key) for name, key in _FACTORS.items()}
        return {name: value for name, value in values.items() if value is not None}

    def sheet(self, names: list[str], least: int) -> Sheet:
        """Return the body as columns with these names, of which it must have the first `least`.

        Columns go by position, so a row with more or fewer fields than the others is refused.
        """
        text = _COMMENT.sub("", self.body).replace(";", " ").replace(":", " ")
        widths = np.array([len(line.split()) for line in text.split("\n")])
        fields, lines, widths = text.split(), np.flatnonzero(widths) + self.line, widths[widths > 0]
        if fields and all(math.isnan(_float(field)) for field in fields[: widths[0]]):  # a header
            fields, lines, widths = fields[widths[0] :], lines[1:], widths[1:]
        if not fields:
            raise InputError(f"{self.name} has no rows of data. Is it cut off?")
        usual = max(least, int(np.bincount(widths).argmax()))
        if (odd := np.flatnonzero(widths != usual)).size:
            raise InputError(
                f"{self.name}, line {lines[odd[0]]} has {widths[odd[0]]} fields, and should have "
                f"{usual}: {', '.join(names[:usual])}. Is a value missing, or the file cut off?"
            )
        columns = np.array(fields, object).reshape(-1, usual).T
        return Sheet(self.name, dict(zip(names, columns, strict=False)), {}, lines)


def is_tntp(file: File) -> bool:
    """Whether a file is TNTP, by its name or by how it starts."""
    if only_member(file).format:
        return False
    start = read_text(file, first=_MARKER_BYTES)
    return bool(_TNTP_MARKERS.search(start)) or file.name.lower().endswith(".tntp")


def read_network(file: File, name: str, coordinates: Coordinates | None = None) -> Supply:
    """Read a network file. The zones are the nodes 1 to <NUMBER OF ZONES>."""
    document = _read_document(file)
    if "TOTAL OD FLOW" in document.metadata and "NUMBER OF LINKS" not in document.metadata:
        raise InputError(f"{file} holds trips. Name the network first, and its demand second.")
    zones = int(document.number("NUMBER OF ZONES", 0, MAX_ZONES) or 0)
    first_through = document.number("FIRST THRU NODE", 0) or 0
    sheet = document.sheet(_LINK_COLUMNS, least=_LINK_COLUMNS.index("power") + 1)
    count = document.number("NUMBER OF LINKS", 0)
    if count is not None and count != len(sheet):
        raise InputError(
            f"{file}, line {document.metadata['NUMBER OF LINKS'][1]} declares {count:,.0f} links, "
            f"and the file has {len(sheet):,}, up to line {sheet.lines[-1]}. "
            "If it is not cut off, correct <NUMBER OF LINKS>."
        )
    tail, head = _node_numbers(sheet, "from"), _node_numbers(sheet, "to")
    nodes = np.union1d(tail, head)
    delay = BPR(
        sheet.numbers("free_flow_time", least=0),
        sheet.numbers("capacity", above=0),
        sheet.numbers("b", least=0),
        sheet.numbers("power", least=0),
    )
    notes = []
    # The comment that names the columns is often wrong. It is used only to detect the variant of
    # the format that has a critical speed and lanes in place of the toll and the type.
    comments = (
        document.metadata.get("ORIGINAL HEADER", ("",))[0] + document.body[:_HEADER_CHARACTERS]
    )
    tolled = not re.search(r"critical.?speed", comments, re.IGNORECASE)
    if not tolled:
        notes.append("Columns 9 and 10 are critical speed and lanes: there are no tolls.")
    if nodes[0] > zones > 0:
        notes.append(f"No node is numbered 1 to {zones}, so every node is taken as a zone.")
    network = Network(
        tail,
        head,
        delay,
        length=sheet.numbers("length", least=0),
        toll=sheet.numbers("toll", 0.0) if tolled else 0.0,
        zones={z: z for z in range(1, zones + 1)} if zones and nodes[0] <= zones else None,
        no_through=nodes[nodes < first_through].tolist(),
        coordinates=on_links(coordinates or {}, tail, head),
        link_type=sheet.ids("type") if tolled and "type" in sheet else None,
        name=name,
        source=file.name,
    )
    notes.append("Times, lengths and tolls are in the file's own units.")
    return Supply(network, notes, document.factors())


def read_trips(file: File) -> Trips:
    """Read a trips file, and check it against the total that it declares."""
    document = _read_document(file)
    document.number("NUMBER OF ZONES", 0, MAX_ZONES)
    if "NUMBER OF LINKS" in document.metadata and "origin" not in document.body.lower():
        raise InputError(f"{file} holds links. Name the network first, and its demand second.")
    demand = _demand(document)
    total, declared = demand.trips.sum(), document.number("TOTAL OD FLOW", 0)
    if declared is not None:
        text, line = document.metadata["TOTAL OD FLOW"]
        # A total that is written as a whole number may have been rounded to one.
        rounding = 0.5 if text.strip().isdigit() and (demand.trips % 1).any() else 0.0
        if abs(total - declared) > max(_TOTAL_TOLERANCE * declared, rounding):
            raise InputError(
                f"{file}, line {line} declares {declared:,.10g} trips, and the file has "
                f"{total:,.10g}. If it is not cut off, correct or remove <TOTAL OD FLOW>."
            )
    multiplier = document.number("DEMAND MULTIPLIER", 0)
    if multiplier is None:
        return Trips(demand, [], document.factors())
    note = f"The trips of {file.name} are multiplied by {multiplier:g}, as it asks."
    return Trips(demand.scaled(multiplier), [note], document.factors())


def read_nodes(file: File) -> Coordinates:
    """Read the coordinates in a node file: rows of node, x and y, or GeoJSON points with an id."""
    if not file.name.lower().endswith("json"):
        return coordinates_of(_read_document(file).sheet(["node", "x", "y"], least=3), "node")
    text = read_text(file)
    try:
        points = ((f["properties"]["id"], f["geometry"]) for f in json.loads(text)["features"])
        found = {n: (float(p["coordinates"][0]), float(p["coordinates"][1])) for n, p in points}
        return dict(zip(id_array(list(found)).tolist(), found.values(), strict=True))
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
        raise InputError(f"{file} must hold GeoJSON points, each with an id.") from None


@checked
def read_flows(path: PathLike, network: Network | None = None) -> pd.DataFrame:
    """Read a TNTP flow file, such as the published solution of a network.

    Args:
        path: The file, whose columns are the tail node, the head node, the flow and the cost.
        network: If it is given, the rows must be its links, and are put in its order. Parallel
            links are matched in the order in which they come.

    Returns:
        A row for each link, with the columns from, to, flow and cost. The cost is NaN if the file
        has none.
    """
    sheet = _read_document(as_file(path)).sheet(["from", "to", "flow", "cost"], least=3)
    ends = {end: sheet.ids(end) for end in ("from", "to")}
    values = {"flow": sheet.numbers("flow"), "cost": sheet.numbers("cost", np.nan, finite=False)}
    flows = pd.DataFrame(ends | values)
    if network is None:
        return flows
    if len(flows) != len(network.links):
        raise InputError(
            f"{path} has {len(flows):,} rows, and {network.name} has {len(network.links):,} links."
        )
    links = _link_keys(network.nodes[network.tail], network.nodes[network.head])
    given = _link_keys(ends["from"], ends["to"])
    sheet.refuse(~given.isin(links), "to", f"ends no link from that node in {network.name}")
    return flows.iloc[given.get_indexer(links)].reset_index(drop=True)


def _link_keys(tail: np.ndarray, head: np.ndarray) -> Any:
    """Identify each link by its two ends, and by its rank among parallel links."""
    ends = pd.DataFrame({"tail": tail.astype(str), "head": head.astype(str)})
    return pd.MultiIndex.from_frame(ends.assign(rank=ends.groupby(["tail", "head"]).cumcount()))


def _read_document(file: File) -> _Document:
    text, metadata, start, line = read_text(file), {}, 0, 1
    while start < len(text) and (match := _METADATA.match(text, start)):
        start, line = match.end(), line + 1
        if match[1] is not None:
            key = " ".join(match[1].upper().split())
            metadata[key] = match[2], line - 1
            if key == "END OF METADATA":
                break
    return _Document(str(file), metadata, text[start:], line)


def _float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _node_numbers(sheet: Sheet, name: str) -> np.ndarray:
    ids = sheet.ids(name)
    if ids.dtype == object:
        whole = np.array([bool(re.fullmatch(r"[0-9]{1,18}", node)) for node in ids])
        sheet.refuse(~whole, name, "must be a node's number")
    return ids.astype(np.int64)


def _demand(document: _Document) -> Demand:
    try:
        demand = Demand(*scan_trips(document.body))
    except BadEntry as error:
        (above,) = error.args
        text = document.body.split("\n", above + 1)[above].strip()[:_QUOTED_CHARACTERS]
        raise InputError(
            f"{document.name}, line {document.line + above}: cannot read {text!r}. Expected "
            "'Origin 1' and then entries like '2 : 100.0;', with trips of at least 0."
        ) from None
    if not len(demand.trips):
        raise InputError(f"{document.name} has no 'Origin' with trips below it. Is it cut off?")
    return demand
