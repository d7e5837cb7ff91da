"""Finds the files that make up the network that a user named.

Files are matched by name: X_trips.tntp and X_node.tntp go with X_net.tntp, and demand.csv,
node.csv and config.csv go with link.csv. The layers of a GeoPackage, and the sheets of a workbook,
go with each other.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn.io.manifest import read_manifest
from equilearn.io.roads.catalogue import CATALOGUE, TERMS
from equilearn.io.roads.dialects.aequilibrae.project import DATABASE, is_project
from equilearn.io.roads.geography.layers import ZONE_WORDS, layers_by_role
from equilearn.io.roads.graphs import is_graphml
from equilearn.io.roads.links.unread import UNREAD_FILES
from equilearn.io.tables import formats
from equilearn.io.tables.text_files import File, as_file, contents, read_text, stored_paths

# The words in a file's name that say what it holds.
_ROLES = {
    "links": "net|network|links?|edges",
    "demand": "trips?|demand|od|class",
    "nodes": "nodes?",
}
#: The roles of the other files that may stand beside a link table. A role is a file's name
#: without the network's stem and the suffix.
_SIDE_ROLES = re.compile(
    r"config|geometry|zones?|syn_zone|use_group|use_definition"
    r"|settings|mode_type|agent_type|demand_period|demand_file_list"
    rf"|link_types?|{'|'.join(UNREAD_FILES)}"
    r"|link_tod|lane|lane_tod|segment|segment_tod|segment_lane|segment_lane_tod|movement_tod"
    r"|signal_timing_plan|signal_timing_phase|signal_phase_mvmt"
    r"|movements?|turns?(_?(restrictions?|penalty|penalties|bans?|prohibitions?|costs?))?"
)
_SIDE_SUFFIXES = "csv", "tsv", "txt", "yml", "yaml", "parquet", "xlsx"
#: Side files with these roles may list demand files under any name.
_LISTING_ROLES = "settings", "settings_yml", "mode_type", "demand_file_list"
# An optional stem, one of those words, any further text, and a known suffix.
_NAME = re.compile(
    rf"(?:(?P<stem>.*)[-_. ])?(?:{'|'.join(f'(?P<{r}>{words})' for r, words in _ROLES.items())})"
    r"(?:[-_ \d].*)?\.(?:tntp|txt|csv|tsv|dat|omx|geojson|gpkg|shp|parquet|xlsx)"
)

# Zones in any other format are a side file.
_LAYERS = formats.GEOPACKAGE, formats.SHAPEFILE, formats.GEOJSON
_ZONE_LAYER = re.compile(rf"(?:(?P<stem>.*)[-_. ])?(?:{ZONE_WORDS})\.\w+")
_MOST_LISTED = 8


class NetworkFiles(NamedTuple):
    """A network's file, and the files beside it that may hold its demand, nodes and more."""

    name: str
    links: File
    demand: list[File]
    nodes: list[File]
    side: Mapping[str, File] = MappingProxyType({})
    factors: Mapping[str, float] = MappingProxyType({})
    notes: tuple[str, ...] = ()
    #: The files whose names stand in the settings.
    others: tuple[File, ...] = ()
    zones: tuple[File, ...] = ()

    def paths(self) -> list[Path]:
        files = (
            self.links,
            *self.demand,
            *self.nodes,
            *self.zones,
            *self.side.values(),
            *self.others,
        )
        return list(dict.fromkeys(path for file in files for path in stored_paths(file)))


def locate(network: PathLike) -> NetworkFiles:
    """Find the files for the path of a file, a folder or a zip, or for a public network's name."""
    path, _, layer = as_file(network)
    # Unlike Path.exists, this does not raise for a name that no file could have.
    if not os.path.exists(path):  # noqa: PTH110
        return _from_catalogue(os.fspath(network))
    files = _without_results(path) if path.is_dir() else contents(path)
    if project := _project(path, files):
        return project
    if path.is_dir() or len(files) != 1:
        links = _only_network(path, files)
        beside = [file for file in files if file.path.parent == links.path.parent]
    else:
        links = files[0]
        beside = _without_results(path.parent, path) if os.access(path.parent, os.R_OK) else []
    role, stem = _role(links)
    beside = _in_best_format(beside, links)
    if role != "links":
        stem = links.name.rpartition(".")[0].lower() or links.name.lower()
    # A file without a stem, such as demand.csv, is used only if the folder has no other network.
    alone = sum(_role(file)[0] == "links" for file in beside) <= (role == "links")
    # But a link table with no files of its own, such as build_link.csv, is a variant of the others.
    if role == "links" and links.name.lower().endswith((".csv", ".tsv", ".parquet")):
        alone |= not any(_role(file) in (("nodes", stem), ("demand", stem)) for file in beside)

    def companions(wanted: str) -> list[File]:
        found = {file: _role(file)[1] for file in beside if _role(file)[0] == wanted}
        own = [file for file, other in found.items() if other == stem]
        shared = [file for file, other in found.items() if not other or path.is_dir()]
        return [file for file in own or (shared if alone else []) if file != links]

    name = links.name[: len(stem)] or (
        path.stem if links.member else links.path.absolute().parent.name
    )
    nodes = companions("nodes")
    # A name that ends with the word, as town_node.tntp does, beats town_Node-Conversion.txt.
    nodes = [file for file in nodes if re.search(r"(?i)nodes?\.\w+$", file.name)] or nodes
    side = _side_files([file for file in beside if file != links], stem, alone or not stem)
    settings = " ".join(read_text(side[role]) for role in _LISTING_ROLES if role in side).lower()
    others = tuple(file for file in beside if file.name.lower() in settings)
    zones = tuple(companions("zones"))
    found = NetworkFiles(
        name or "network", links, companions("demand"), nodes, side, others=others, zones=zones
    )
    return _with_layers(found, layers_by_role(links._replace(layer=layer)))


def _with_layers(files: NetworkFiles, layers: dict[str, list[File]]) -> NetworkFiles:
    """Let the layers of the links' own file take the place of the files beside it."""
    side = {role: found[0] for role, found in layers.items() if _SIDE_ROLES.fullmatch(role)}
    side.pop("zones", None)
    return files._replace(
        links=layers["links"][0],
        demand=layers.get("demand", files.demand),
        nodes=layers.get("nodes", files.nodes),
        zones=tuple(layers.get("zones", files.zones)),
        side={**files.side, **side},
    )


def _in_best_format(beside: list[File], links: File) -> list[File]:
    """Of the files with one role, keep those in the links' format, or else those that are text.

    A table is often kept in several formats. Other networks count only in the same one.
    """

    def rank(file: File) -> int:
        return 0 if file.format == links.format else 2 if file.format else 1

    roles = {file: _role(file)[0] for file in beside}
    best = {role: min(rank(f) for f in beside if roles[f] == role) for role in set(roles.values())}
    best["links"] = 0
    return [f for f in beside if not roles[f] or rank(f) == best[roles[f]]]


def _project(path: Path, files: list[File]) -> NetworkFiles | None:
    """Return the AequilibraE project among the files, with the matrices that may be its demand."""
    found = [file for file in files if file.name.lower() == DATABASE]
    if not found and not (len(files) == 1 and is_project(files[0])):
        return None
    # An archive may also hold the project's scenarios, in folders further down.
    database = min(found or files, key=lambda file: len(file.member or ""))
    folder = Path(database.member or database.path).parent
    if not database.member:
        inner = [folder / "matrices"] if (folder / "matrices").is_dir() else []
        files = [file for each in (folder, *inner) for file in _without_results(each)]
    demand = [
        file
        for file in files
        if Path(file.member or file.path).parent in (folder, folder / "matrices")
        and (_role(file)[0] == "demand" or file.name.lower().endswith(".aem"))
        and "skim" not in file.name.lower()
    ]
    readable = [file for file in demand if not file.name.lower().endswith(".aem")]
    stems = {Path(file.name).stem for file in readable}
    demand = readable + [file for file in demand if Path(file.name).stem not in stems]
    name = path.stem if database.member else folder.absolute().name
    return NetworkFiles(name or "network", database, demand, [])


def only_file(found: list[File], what: str, cure: str) -> File | None:
    """Return the file that holds `what`, if there is one. Refuse several."""
    if len(found) > 1:
        names = listed(found)
        raise InputError(f"Several files beside the network may hold its {what}: {names}. {cure}.")
    return found[0] if found else None


def listed(files: list[File]) -> str:
    """Name the first few files, for a message."""
    return ", ".join(file.layer or file.member or file.path.name for file in files[:_MOST_LISTED])


def _without_results(folder: Path, named: Path | None = None) -> list[File]:
    """List a folder's files. One that a run wrote, such as links.csv, counts only if `named`."""
    results = read_manifest(folder).names
    return [f for f in contents(folder) if f.path.name not in results or f.path == named]


def _side_files(beside: list[File], stem: str, shared: bool) -> dict[str, File]:
    """Return the side files by role. Those without the network's `stem` count if `shared`."""
    side: dict[str, File] = {}
    for file in beside:
        name, _, suffix = re.sub(r"[- ]", "_", file.name.lower()).rpartition(".")
        role = name.removeprefix(re.sub(r"[- ]", "_", stem) + "_")
        if suffix in _SIDE_SUFFIXES and _SIDE_ROLES.fullmatch(role):
            key = f"{role}_yml" if suffix.startswith("y") else role
            if role != name or (shared and key not in side):
                side[key] = file
    return side


def _role(file: File) -> tuple[str | None, str]:
    """Return what a file's name says that it holds, and the stem of the name before that word."""
    name = file.name.lower()
    if file.format in _LAYERS and (zones := _ZONE_LAYER.fullmatch(name)):
        return "zones", zones["stem"] or ""
    if _SIDE_ROLES.fullmatch(name.rpartition(".")[0]):
        return None, ""
    if not (match := _NAME.fullmatch(name)):
        return ("demand", "") if name.endswith(".omx") else (None, "")
    role = next(role for role in _ROLES if match[role])
    # Path4GMNS leaves its results, such as od_performance.csv, beside its inputs.
    if "_performance" in name:
        return None, ""
    return role, match["stem"] or ""


def _only_network(path: Path, files: list[File]) -> File:
    found = [file for file in files if _role(file)[0] == "links"]
    layers = [file for file in files if file.format in _LAYERS and not _role(file)[0]]
    found = [file for file in found if not file.format] or found
    found = found or [file for file in files if is_graphml(file)] or layers
    # Prefer link.csv, since GMNS has other tables with such names, like link_tod.csv.
    found = [file for file in found if file.name.lower() == "link.csv"] or found
    if not found:
        raise InputError(
            f"{path} holds no link.csv, *_net.tntp or GIS layer. Name the network's file."
        )
    if len(found) > 1:
        raise InputError(f"{path} holds several networks: {listed(found)}. Name one of them.")
    return found[0]


def _from_catalogue(given: str) -> NetworkFiles:
    def letters(name: str) -> str:
        return re.sub(r"[-_ ]", "", name.lower())

    name = next((name for name in CATALOGUE if letters(name) == letters(given)), None)
    if name is None:
        raise InputError(
            f"There is no file or folder {given}, and no public network of that name. "
            f"The public networks are {', '.join(CATALOGUE)}."
        )
    entry = CATALOGUE[name]
    links, demand, *nodes = map(File, entry.fetch())
    return NetworkFiles(name, links, [demand], nodes, factors=entry.factors, notes=(TERMS,))
