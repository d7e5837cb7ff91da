"""Reads a road network and its demand from files, folders, names, data frames or graphs."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked, converter
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn._util.words import counted
from equilearn.io.roads import omx, tntp, units
from equilearn.io.roads.links.tables import VehicleClass
from equilearn.io.roads.locate import NetworkFiles, locate, only_file
from equilearn.io.roads.nodes import fit_zones, zone_notes
from equilearn.io.roads.options import Options
from equilearn.io.roads.parts import Trips
from equilearn.io.roads.supply import read_supply
from equilearn.io.roads.trips import read_demand, with_zone_numbers
from equilearn.io.tables.sheet import naming
from equilearn.io.tables.text_files import File, as_file
from equilearn.roads.model.demand import Demand, Traffic
from equilearn.roads.model.roads import Roads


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
    matrix: str | None = None,
    lookup: str | None = None,
    decimal: str | None = None,
) -> Roads:
    """Read a road network and its demand.

    The format is told from each file. Text files may be compressed as .gz or .zip. A link's cost
    is its time, plus `toll_factor` times its toll, plus `distance_factor` times its length.

    Args:
        network: A TNTP file, a link table, a TNTP or GMNS folder or zip, the name of a public
            network such as "sioux-falls", a data frame of links, a NetworkX graph or a `Network`.
        demand: A TNTP or OMX file, a long or square table as a file or a data frame, a square
            array, a mapping of (origin, destination) to trips, a `Demand` or a `Traffic`. A list
            of these gives one user class each. By default, the demand file beside the network.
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
        matrix: The name of the matrix to read, if an OMX file has several.
        lookup: The name of the zone ids to read, if an OMX file has several.
        decimal: The decimal mark of the tables, "." or ",". It is needed only if their numbers
            leave it open.

    Returns:
        The roads, for `solve` or a `RoutingGame`. Their `notes` say what was read and assumed, and
        their `balance` accounts for every trip.

    Raises:
        InputError: A file is missing, damaged or ambiguous, or the demand does not fit the
            network. The message names the cause and the cure.
    """
    for name, given in ("network", network), ("demand", demand):
        for path in filter(_is_path, given if isinstance(given, list | tuple) else [given]):
            converter(PathLike)(name, path)
    options = Options(units=units.from_options(length_unit, speed_unit), decimal=decimal)
    files = locate(network) if _is_path(network) else None
    sources = _demand_sources(demand, files)
    vehicles = [VehicleClass(name, name) for name in _class_names(sources)]
    supply = read_supply(files or network, nodes, options, vehicles or [VehicleClass()])
    if not sources:
        where = f"No demand file stands beside {files.links}" if files else "There is no demand"
        raise InputError(f"{where}. Name the demand after the network.")
    if (matrix or lookup) and not any(isinstance(s, File) and omx.is_omx(s) for s in sources):
        raise InputError("matrix and lookup are for OMX files, and the demand is not one.")
    parts = [_read_trips(source, matrix, lookup, options) for source in sources]
    parts = [
        with_zone_numbers(part, supply.network, _label(source), not isinstance(source, File))
        for part, source in zip(parts, sources, strict=True)
    ]
    supply = fit_zones(supply, [part.demand for part in parts])

    built = supply.network
    notes = [
        f"Read {counted(len(built.links), 'link')}, {counted(len(built.nodes), 'node')} and "
        f"{counted(len(built.zones), 'zone')}{f' from {files.links.name}' if files else ''}.",
        *supply.notes,
        *zone_notes(supply),
    ]
    classes = []
    for index, (source, part) in enumerate(zip(sources, parts, strict=True)):
        # The demand's file overrides the network's file, which overrides the catalogue.
        factors: dict[str, Any] = {**(files.factors if files else {}), **supply.factors}
        if supply.allowed is not None:
            factors["barred"] = built.labels[~supply.allowed[index]]
        if supply.tolls is not None and (extra := supply.tolls[index] - built.toll).any():
            factors["extra_toll"] = extra
        factors["source"] = source.name if isinstance(source, File) else None
        traffic = Traffic(part.demand, vehicles[index].name, **{**factors, **part.factors})
        classes.append(source if isinstance(source, Traffic) else traffic)
        from_file = f" from {source.name}" if isinstance(source, File) else ""
        notes += [f"Read {part.demand.trips.sum():,.10g} trips{from_file}.", *part.notes]
    try:
        roads = Roads(
            built,
            classes,
            toll_factor=toll_factor,
            distance_factor=distance_factor,
            drop_unreachable=drop_unreachable,
        )
    except InputError as error:
        named = [str(f) for f in (files and files.links, *sources) if isinstance(f, File)]
        raise InputError(f"{' with '.join(named)}: {error}".removeprefix(": ")) from None
    roads.notes = [*notes, *_cost_notes(roads), *(files.notes if files else ())]
    return roads


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _label(source: object) -> str:
    return str(source) if isinstance(source, File) else "The demand"


def _demand_sources(demand: Any, files: NetworkFiles | None) -> list[Any]:
    """Return what each class's demand is read from: a `File`, or an object in memory."""
    if demand is None or (isinstance(demand, list | tuple) and not demand):
        if files and (found := only_file(files.demand, "demand", "Name the demand")):
            return [found]
        return []
    given = demand if isinstance(demand, list | tuple) else [demand]
    return [as_file(source) if _is_path(source) else source for source in given]


def _read_trips(source: Any, matrix: str | None, lookup: str | None, options: Options) -> Trips:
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


def _class_names(sources: Sequence[Any]) -> list[str]:
    """Name each class after its file if that tells it apart, and else by its number."""
    if len(sources) == 1:
        return ["all"]
    names = [s.name.rsplit(".", 1)[0] if isinstance(s, File) else "" for s in sources]
    return [n if n and names.count(n) == 1 else f"class {i}" for i, n in enumerate(names, 1)]


def _cost_notes(roads: Roads) -> list[str]:
    """State each class's generalised cost, and point out tolls that do not count in it."""
    notes = []
    for traffic in roads.classes:
        terms = (traffic.toll_factor, "toll"), (traffic.distance_factor, "length")
        cost = " + ".join(["time", *(f"{factor:g} x {term}" for factor, term in terms if factor)])
        whose = f" for {traffic.name}" if len(roads.classes) > 1 else ""
        ignored = roads.network.toll.any() and not traffic.toll_factor
        tolls = ": tolls count only where a toll_factor (--toll-factor) is set" * bool(ignored)
        notes.append(f"A link's cost{whose} is {cost}{tolls}.")
    return notes
