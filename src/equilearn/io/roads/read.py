"""Reads a road network and its demand from files, folders, names, data frames or graphs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked, converter
from equilearn._util.errors import InputError, check_number
from equilearn._util.files import PathLike
from equilearn._util.words import counted
from equilearn.io.gis.attachment import MAX_CONNECTORS
from equilearn.io.gis.junctions import MAX_SNAP
from equilearn.io.roads import tntp, units
from equilearn.io.roads.demand import omx
from equilearn.io.roads.demand.classes import DemandClass, Matrices, demand_classes
from equilearn.io.roads.demand.tables import read_demand, with_zone_numbers
from equilearn.io.roads.links.tables import VehicleClass
from equilearn.io.roads.locate import NetworkFiles, locate
from equilearn.io.roads.options import Options
from equilearn.io.roads.parts import Supply, Trips
from equilearn.io.roads.signals.tables import refuse_absent_signals
from equilearn.io.roads.supply import read_supply, settings_of
from equilearn.io.roads.zones import (
    fit_zones,
    refuse_unclear_through_zones,
    with_through_zones,
    zone_notes,
)
from equilearn.io.tables.sheet import naming
from equilearn.io.tables.text_files import File
from equilearn.roads.model.demand import Demand, Traffic
from equilearn.roads.model.ids import Ids
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.turns import Turns
from equilearn.roads.studies.gravity import Gravity


@checked
def read_roads(
    network: Any,
    demand: Any = None,
    *,
    nodes: PathLike | pd.DataFrame | None = None,
    toll_factor: float | None = None,
    distance_factor: float | None = None,
    drop_unreachable: bool = False,
    length_unit: str | None = None,
    speed_unit: str | None = None,
    matrix: Matrices = None,
    lookup: str | None = None,
    decimal: str | None = None,
    zones: PathLike | pd.DataFrame | None = None,
    connectors: int | None = None,
    crs: str | int | None = None,
    directions: Literal["one-way", "two-way"] | None = None,
    snap: float | None = None,
    columns: Mapping[str, str] | None = None,
    ignore: str | Sequence[str] = (),
    dialect: str | None = None,
    uses: Mapping[str, str] | None = None,
    through_zones: Literal["allow", "forbid"] | None = None,
    turns: PathLike | pd.DataFrame | Turns | None = None,
    u_turns: Literal["allow", "forbid"] | None = None,
    signals: Literal["fixed", "learn"] | None = None,
    timing_plan: Ids = (),
) -> Roads:
    """Read a road network and its demand.

    The format is told from each file. Text files may be compressed as .gz or .zip. A link's cost
    is its time, plus `toll_factor` times its toll, plus `distance_factor` times its length.

    Args:
        network: A TNTP file, a link table, a GIS layer of lines, a TNTP or GMNS folder or zip, the
            name of a public network such as "sioux-falls", a data frame or GeoDataFrame of links,
            a NetworkX graph or a `Network`. "city.gpkg:links" names a layer or a sheet.
        demand: A TNTP or OMX file, a long or square table as a file or a data frame, a square
            array, a mapping of (origin, destination) to trips, a `Demand`, a `Traffic` or a
            `Gravity`. A list of these gives one user class each, and so does a mapping from the
            classes' names. By default, the demand file beside the network, or those that its
            settings list.
        nodes: A node file or data frame, with coordinates and zones. By default, the node file
            beside the network, if there is one.
        toll_factor: The time that a unit of toll costs. By default it comes from the trips file,
            the network file or the catalogue of public networks, in that order, or else is 0.
        distance_factor: The time that a unit of length costs, with a default found likewise.
        drop_unreachable: Leave out and count the trips that have no route. Otherwise they are
            refused.
        length_unit: "m", "km", "ft" or "mi", for a link table whose times come from length and
            speed. By default it is told from the headings, config.csv or the coordinates.
        speed_unit: "km/h", "mph" or "m/s", for the same tables.
        matrix: The name of the matrix to read, if an OMX file has several. A list gives a matrix
            for each OMX file, or a class for each matrix of one file. A mapping gives the matrix
            of each named class.
        lookup: The name of the zone ids to read, if an OMX file has several.
        decimal: The decimal mark of the tables, "." or ",". It is needed only if their numbers
            leave it open.
        columns: The headings of columns that are not recognised, by the columns' names, as in
            `{"capacity": "CAP_AM", "origin": "O"}`. It applies to links, nodes and demand.
        ignore: The headings and side files to leave unread, though they seem to bear on the
            answer. Wildcards are allowed, as in "toll_*".
        dialect: The dialect of the link table, such as "gmns" or "plain". By default it is
            recognised from the headings and side files.
        uses: For the name of a class, its use among those that the links' permissions and tolls
            name, as in `{"freight": "truck"}`. A single class is named "all". By default the use
            is the one in the class's name.
        through_zones: Whether routes may pass through the nodes of zones: "allow" or "forbid". It
            overrides the files, and is needed if they leave it open and it matters.
        turns: The turns that are banned or take time, as `Turns`, or as a file or a data frame with
            `from_link`, `to_link` and `penalty`. By default, a turns.csv beside the network. They
            are laid over the network's own, such as its GMNS movements.
        u_turns: Whether a route may go straight back to the node that it came from. By default it
            may, except in an AequilibraE project with turn restrictions.
        signals: Whether the signals of GMNS tables stay "fixed" or "learn". By default they are
            fixed, which changes no number, and tables that cannot be read are only noted.
        timing_plan: For controllers with several timing plans, the ids or times of those to use.
        zones: A layer, table or data frame of zones as points or polygons, to attach to the roads
            by connectors. By default, the layer of zones beside a layer of links, if its nodes
            have no zones.
        connectors: The number of nodes to which each of those zones is attached. By default, 1.
        crs: The reference system of the network's coordinates, such as "EPSG:2263", if its files
            state none. "m", "km", "ft" or "mi" stands for a local plane.
        directions: What the links are that do not state whether they are one-way.
        snap: For lines that name no nodes, the metres within which they meet. By default it is
            0.5, and an end that comes within 10 m of a line without meeting it is refused.

    Returns:
        The roads, for `solve` or a `RoutingGame`. Their `notes` say what was read and assumed, and
        their `balance` accounts for every trip.

    Raises:
        InputError: A file is missing, damaged or ambiguous, or the demand does not fit the
            network. The message names the cause and the cure.
    """
    if connectors is not None:
        check_number("connectors", connectors, least=1, most=MAX_CONNECTORS)
    if snap is not None:
        check_number("snap", snap, least=0, most=MAX_SNAP)
    options = Options(
        units=units.from_options(length_unit, speed_unit),
        decimal=decimal,
        zones=zones,
        connectors=connectors,
        crs=None if crs is None else str(crs),
        directions=directions,
        snap=snap,
        columns=columns or {},
        ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore),
        dialect=dialect,
        turns=turns,
        u_turns=u_turns,
        signals=signals,
        timing_plan=tuple(map(str, timing_plan)),
    )
    files = locate(converter(PathLike)("network", network)) if _is_path(network) else None
    settings = settings_of(files, options)
    classes = demand_classes(demand, files, matrix, uses or {}, settings)
    options = replace(options, settings=settings.in_period_of(one.source for one in classes))
    vehicles = [one.vehicles for one in classes] or [VehicleClass()]
    supply = read_supply(files or network, nodes, options, vehicles)
    refuse_absent_signals(supply.network, options, from_files=bool(files))
    if not classes:
        where = f"No demand file stands beside {files.links}" if files else "There is no demand"
        raise InputError(f"{where}. Name the demand after the network.")
    parts = _read_trips(classes, lookup, options, supply.network)
    options.refuse_idle()
    demands = [part.demand for part in parts]
    supply = fit_zones(supply, demands)
    supply = supply._replace(
        network=with_through_zones(supply.network, demands, through_zones),
        factors={**(files.factors if files else {}), **supply.factors},
    )
    try:
        roads = Roads(
            supply.network,
            [
                _traffic(supply, at, *pair)
                for at, pair in enumerate(zip(classes, parts, strict=True))
            ],
            toll_factor=toll_factor,
            distance_factor=distance_factor,
            drop_unreachable=drop_unreachable,
        )
        if supply.asks_through_zones and through_zones is None:
            refuse_unclear_through_zones(roads)
    except InputError as error:
        sources = files and files.links, *(one.source for one in classes)
        named = dict.fromkeys(str(file) for file in sources if isinstance(file, File))
        raise InputError(f"{' with '.join(named)}: {error}".removeprefix(": ")) from None
    read = _reading_notes(supply, files, classes, parts)
    roads.notes = [*read, *cost_notes(roads), *(files.notes if files else ())]
    return roads


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _read_trips(
    classes: list[DemandClass], lookup: str | None, options: Options, network: Network
) -> list[Trips]:
    """Read each class's trips. Classes that share a file or a matrix read it once."""
    if lookup and not any(isinstance(c.source, File) and omx.is_omx(c.source) for c in classes):
        raise InputError("matrix and lookup are for OMX files, and the demand is not one.")
    read: dict[Any, Trips] = {}
    parts = []
    for one in classes:
        in_file = isinstance(one.source, File)
        key = one.source if in_file else id(one.source), one.matrix
        if key not in read:
            if isinstance(one.source, Gravity):
                trips = Trips(one.source.demand(network), [one.source.note()])
            else:
                trips = _trips_of(one.source, one.matrix, lookup, options)
            label = str(one.source) if in_file else "The demand"
            read[key] = with_zone_numbers(trips, network, label, not in_file)
        parts.append(read[key])
    return parts


def _trips_of(source: Any, matrix: str | None, lookup: str | None, options: Options) -> Trips:
    if isinstance(source, Demand | Traffic):
        return Trips(source if isinstance(source, Demand) else source.demand, [])
    if not isinstance(source, File | pd.DataFrame | np.ndarray | Mapping):
        raise InputError(
            "The demand must be a path, a data frame, an array, a mapping, a Demand or a Traffic, "
            f"not a {type(source).__name__}."
        )
    if isinstance(source, File) and omx.is_omx(source):
        return omx.read_omx(source, matrix, lookup)
    if isinstance(source, File) and tntp.is_tntp(source):
        return tntp.read_trips(source)
    with naming("demand", source):
        return read_demand(source, options)


def _traffic(supply: Supply, index: int, one: DemandClass, trips: Trips) -> Traffic:
    """Return a class with its trips, and with the permissions and tolls that the links give it."""
    network, name = supply.network, one.vehicles.name
    if isinstance(one.source, Traffic):
        traffic = replace(one.source, name=name)
    else:
        # The demand's file overrides the side files, and those the network's file or catalogue.
        factors: dict[str, Any] = {**supply.factors, **one.factors, **trips.factors}
        demand = trips.demand if one.scale == 1 else trips.demand.scaled(one.scale)
        file = one.source.name if isinstance(one.source, File) else None
        traffic = Traffic(demand, name, source=file, **factors)
    if supply.allowed is not None and not supply.allowed[index].all():
        barred = ~supply.allowed[index] | network.select(traffic.barred)
        traffic = replace(traffic, barred=network.labels[barred])
    if supply.tolls is not None and (extra := supply.tolls[index] - network.toll).any():
        traffic = replace(traffic, extra_toll=extra + traffic.extra_toll)
    return traffic


def _reading_notes(
    supply: Supply, files: NetworkFiles | None, classes: list[DemandClass], parts: list[Trips]
) -> list[str]:
    """Say what was read from where, and what was assumed."""
    network = supply.network
    notes = [
        f"Read {counted(len(network.links), 'link')}, {counted(len(network.nodes), 'node')} and "
        f"{counted(len(network.zones), 'zone')}{f' from {files.links.name}' if files else ''}.",
        *supply.notes,
        *zone_notes(supply),
    ]
    for at, (one, part) in enumerate(zip(classes, parts, strict=True)):
        if not any(part is earlier for earlier in parts[:at]):
            from_file = f" from {one.source.name}" if isinstance(one.source, File) else ""
            notes += [f"Read {part.demand.trips.sum():,.10g} trips{from_file}.", *part.notes]
        stated = {"multiplier": one.scale, "pce": one.factors.get("car_equivalents", 1)}
        notes += [
            f"The side files give the class {one.vehicles.name} a {what} of {value:g}."
            for what, value in stated.items()
            if value != 1
        ]
    return notes


def cost_notes(roads: Roads) -> list[str]:
    """State each class's generalised cost, and point out tolls that do not count in it."""
    notes = []
    for traffic in roads.classes:
        terms = (traffic.toll_factor, "toll"), (traffic.distance_factor, "length")
        cost = " + ".join(["time", *(f"{factor:g} x {term}" for factor, term in terms if factor)])
        whose = f" for {traffic.name}" if len(roads.classes) > 1 else ""
        ignored = roads.toll.any() and not traffic.toll_factor
        tolls = ": tolls count only where a toll_factor (--toll-factor) is set" * bool(ignored)
        notes.append(f"A link's cost{whose} is {cost}{tolls}.")
    return notes
