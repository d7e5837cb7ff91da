"""Reads a network without its demand, from whichever kind of source holds it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from equilearn._util.errors import InputError, at_key
from equilearn.io.roads import graphs, tntp, units
from equilearn.io.roads.demand import omx
from equilearn.io.roads.dialects.aequilibrae import project
from equilearn.io.roads.dialects.choose import HEADINGS, dialect_of
from equilearn.io.roads.dialects.osmnx.edges import refuse_whole_ways
from equilearn.io.roads.dialects.settings import read_settings
from equilearn.io.roads.geography.agreement import agreeing
from equilearn.io.roads.geography.lines import names_nodes, read_link_table, with_geometry
from equilearn.io.roads.geography.places import in_system, placed
from equilearn.io.roads.geography.zones import with_zones
from equilearn.io.roads.links.build import build_network
from equilearn.io.roads.links.columns import pair_ends
from equilearn.io.roads.links.side_files import has_rows, read_side_table, refuse_side_files
from equilearn.io.roads.links.tables import Tables, VehicleClass
from equilearn.io.roads.links.unread import refuse_unread
from equilearn.io.roads.locate import NetworkFiles, only_file
from equilearn.io.roads.nodes import Nodes, read_nodes, with_zone_file
from equilearn.io.roads.options import Options, Settings
from equilearn.io.roads.parts import Coordinates, Frames, Supply
from equilearn.io.roads.signals.tables import with_signals
from equilearn.io.roads.turns.sources import with_turns
from equilearn.io.tables.formats import GEOJSON
from equilearn.io.tables.sheet import Sheet, naming
from equilearn.io.tables.text_files import File, as_file
from equilearn.roads.model.network import Network


def read_supply(
    network: Any, nodes: Any, options: Options, classes: Sequence[VehicleClass]
) -> Supply:
    """Read `NetworkFiles`, a data frame of links, a NetworkX graph or a `Network`."""
    if isinstance(network, Network):
        if nodes is not None or any(options.units) or options.dialect:
            raise InputError(
                "A Network is complete. Leave out nodes, dialect, length_unit and speed_unit."
            )
        return with_turns(
            _complete(Supply(network, []), "A Network", options), options, classes, {}
        )
    if not isinstance(network, NetworkFiles):
        return _from_objects(network, nodes, options, classes)
    if omx.is_omx(network.links):
        raise InputError(f"{network.links} holds demand. Name the network first, and this second.")
    if project.is_project(network.links):
        frames = project.read_project(network.links, options)
        return _from_frames(frames, nodes, options, classes, network.name)
    if graphs.is_graphml(network.links):
        frames = graphs.read_graphml(network.links)
        return _from_frames(frames, nodes, options, classes, network.name)
    if tntp.is_tntp(network.links):
        supply = _complete(_from_tntp(network, nodes, options), "A TNTP network", options)
        return with_turns(supply, options, classes, _side_files(network, options))
    return _from_files(network, nodes, options, classes)


def settings_of(files: NetworkFiles | None, options: Options) -> Settings:
    """Read what a project, or the side files of a link table, state about the traffic."""
    if files and project.is_project(files.links):
        return project.project_settings(files.links)
    side = _side_files(files, options) if files else {}
    # Many programs have a settings file. Only one beside a link.csv can be DTALite's.
    if files and not re.fullmatch(r"(.*[\W_])?link\.\w+", files.links.name, re.IGNORECASE):
        side = {role: file for role, file in side.items() if not role.startswith("settings")}
    return read_settings(side)


def _side_files(files: NetworkFiles, options: Options) -> dict[str, File]:
    """Return the side files that have rows, and that the user has not asked to ignore."""
    return {
        role: file
        for role, file in files.side.items()
        if _not_ignored([file], options) and (role.endswith("_yml") or has_rows(file))
    }


def _crs(config: File) -> str | None:
    """Return the reference system in a GMNS config.csv, where a bare number is an EPSG code."""
    sheet = read_side_table(config, {"crs": []})
    if not sheet or sheet.blank("crs")[0]:
        return None
    return re.sub(r"^(\d+)(\.0)?$", r"EPSG:\1", sheet.text("crs")[0])


def _complete(supply: Supply, what: str, options: Options) -> Supply:
    """Give a reference system to a network that has its own nodes, directions and zones."""
    for name in "zones", "directions", "snap", "connectors":
        if getattr(options, name) is not None:
            raise InputError(f"{what} has its own nodes, directions and zones. Leave {name} out.")
    return (
        supply._replace(network=in_system(supply.network, options.crs)) if options.crs else supply
    )


def _from_files(
    files: NetworkFiles, nodes: Any, options: Options, classes: Sequence[VehicleClass]
) -> Supply:
    if nodes is None:
        found = [f for f in files.nodes if files.links.format or f.format != GEOJSON]
        nodes = only_file(_not_ignored(found, options), "nodes", "Keep one")
    tables = _tables(files.links, _read_nodes(nodes, options), options, classes)
    side = _side_files(files, options)
    if config := side.get("config"):
        tables = replace(tables, config=units.from_config(config), crs=tables.crs or _crs(config))
    zones = options.zones
    # Beside a plain table, whose demand names nodes, a layer of zones may be there only for maps.
    if zones is None and files.links.format and not tables.nodes.zones:
        zones = only_file(_not_ignored(files.zones, options), "zones", "Name one with --zones")
    if zones is None:
        tables = replace(tables, nodes=_with_listed_zones(tables.nodes, side, classes))
    return _from_tables(replace(tables, side=side), files.name, zones)


def _with_listed_zones(
    nodes: Nodes, side: dict[str, File], classes: Sequence[VehicleClass]
) -> Nodes:
    """Add the zones whose nodes a side file lists."""
    # Path4GMNS numbers the zones that it makes up afresh, and syn_demand.csv goes by those.
    if "syn_zone" in side and any("syn_demand" in vehicles.labels for vehicles in classes):
        return with_zone_file(nodes._replace(zones=None), side["syn_zone"])
    listing = side.get("zone") or side.get("zones")
    return with_zone_file(nodes, listing) if listing else nodes


def _not_ignored(files: Sequence[File], options: Options) -> list[File]:
    return [file for file in files if not options.ignores(file.layer or file.name)]


def _from_objects(
    network: Any, nodes: Any, options: Options, classes: Sequence[VehicleClass]
) -> Supply:
    if graphs.is_graph(network):
        name = str(network.name or "network")
        with at_key("network"):
            return _from_frames(graphs.tables_of(network), nodes, options, classes, name)
    if not isinstance(network, pd.DataFrame):
        raise InputError(
            "The network must be a path, a name, a data frame, a NetworkX graph or a Network, "
            f"not a {type(network).__name__}."
        )
    points = _read_nodes(nodes, options)
    with naming("network", network):
        return _from_tables(_tables(network, points, options, classes), "network", options.zones)


def _from_frames(
    frames: Frames, nodes: Any, options: Options, classes: Sequence[VehicleClass], name: str
) -> Supply:
    """Read the tables of a graph or a database. `nodes`, if given, replace its own."""
    if nodes is None and len(frames.nodes):
        with at_key(f"{frames.source}, nodes"):
            points = read_nodes(frames.nodes, options)
    else:
        points = _read_nodes(nodes, options)
    tables = _tables(frames.links, points, options, classes)
    tables.links.sheet = replace(tables.links.sheet, source=frames.source)
    tables.notes.extend(frames.notes)
    tables = replace(tables, crs=tables.crs or frames.crs)
    return _from_tables(tables, name, options.zones, frames.restrictions)


def _tables(links: Any, nodes: Nodes, options: Options, classes: Sequence[VehicleClass]) -> Tables:
    """Open the link table, which is a file or a data frame."""
    table = read_link_table(links, HEADINGS, options)
    return Tables(links=table, nodes=nodes, crs=table.sheet.crs, options=options, classes=classes)


def _from_tables(
    tables: Tables, name: str, zones: Any, restrictions: Sheet | None = None
) -> Supply:
    """Let the tables' dialect interpret them, attach the `zones` if any, and build the network."""
    refuse_whole_ways(tables)
    has_nodes = names_nodes(tables.links)
    tables = with_geometry(tables)
    pair_ends(tables.links)
    dialect = dialect_of(tables)
    tables.notes.append(f"The links are read as {dialect.title}.")
    record = agreeing(tables, placed(dialect.read(tables), tables.options.crs), has_nodes)
    refuse_unread(tables, dialect.harmless)
    refuse_side_files(tables)
    record.notes.extend(tables.links.unused_note())
    supply = build_network(with_zones(record, zones, tables.options), name)
    supply = with_turns(supply, tables.options, tables.classes, tables.side, tables, restrictions)
    return with_signals(supply, tables.options, tables.side)


def _from_tntp(files: NetworkFiles, nodes: Any, options: Options) -> Supply:
    if options.dialect:
        raise InputError(f"{files.links} is a TNTP file, which has no dialect. Leave that out.")
    notes = ["A TNTP file states its times, so the units given change none."] * any(options.units)
    coordinates: Coordinates = {}
    try:
        found = files.nodes[0] if files.nodes else None
        coordinates = _read_nodes(
            found if nodes is None else nodes, options, ".txt", "json"
        ).coordinates
    except InputError as error:
        if nodes is not None:
            raise
        notes.append(f"There is no map. {error}")  # no number depends on this file
    supply = tntp.read_network(files.links, files.name, coordinates)
    return supply._replace(notes=supply.notes + notes)


def _read_nodes(source: Any, options: Options, *tntp_suffixes: str) -> Nodes:
    """Read a node table or a TNTP node file. `tntp_suffixes` are further endings of TNTP files."""
    if source is None:
        return Nodes({})
    if isinstance(source, pd.DataFrame):
        with naming("nodes", source):
            return read_nodes(source, options)
    file = as_file(source)
    if file.name.lower().endswith((".tntp", *tntp_suffixes)):
        return Nodes(tntp.read_nodes(file))
    return read_nodes(file, options)
