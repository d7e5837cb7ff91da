"""The files that a run or a solve writes: its summary, its data, its report and its links."""

import json
import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import RunOrSolution
from equilearn.io.export.tables import write_csv, write_tntp_flows
from equilearn.report.signals import greens_for_file, has_signals
from equilearn.report.summary import summarize
from equilearn.roads.model.counts import Counts
from equilearn.roads.results.count_fit import CountFit, count_fit
from equilearn.scenarios.inputs import recorded_inputs
from equilearn.scenarios.outputs.folder import (
    SUMMARY,
    check_folder,
    earlier_files,
    replacing_run,
    unused_name,
)

#: Files by name, each with the function that writes it to a given path.
Writers = dict[str, Callable[[Path], object]]
GEOJSON, GEOPACKAGE, TNTP_FLOWS = "links.geojson", "links.gpkg", "flow.tntp"
TURN_FLOWS, GREENS = "turn_flows.csv", "greens.csv"
#: Neither is called counts.csv, which is the likely name of the input.
COUNT_FIT, SCREENLINE_FIT = "count_fit.csv", "screenline_fit.csv"
_INTERRUPTED = "interrupted"


def file_names(
    on_roads: bool, geojson: bool = False, tntp: bool = False, gpkg: bool = False
) -> list[str]:
    """The files that `write_outputs` will write, so that a folder can be checked before a run."""
    wanted = {"links.csv": on_roads, GEOJSON: geojson, GEOPACKAGE: gpkg, TNTP_FLOWS: tntp}
    return [SUMMARY, "result.nc", "report.html", *filter(wanted.get, wanted)]


def count_file_names(counts: Counts | CountFit) -> list[str]:
    """The files that a comparison with these counts adds."""
    return [COUNT_FIT, SCREENLINE_FIT][: 1 + any(counts.screenline)]


def count_writers(fit: CountFit) -> Writers:
    """A function that writes each of the `count_file_names`."""
    tables = zip(count_file_names(fit), (fit.table(), fit.screenlines()), strict=False)
    return {name: partial(write_csv, table) for name, table in tables}


def check_gis_files(points: Floats, crs: str | None, geojson: bool, gpkg: bool) -> None:
    """Refuse the GIS files that could not be written for a network with these coordinates."""
    from equilearn.io.export.geojson import lon_lat
    from equilearn.io.export.geopackage import load_pyogrio

    if not np.isfinite(points).any():
        raise InputError("A GIS file needs a road network that has coordinates, and this has none.")
    if geojson:
        lon_lat(points, crs)  # which may need an extra that is not installed
    if gpkg:
        load_pyogrio()


@checked
def write_outputs(
    result: RunOrSolution,
    folder: PathLike,
    *,
    geojson: bool = False,
    gpkg: bool = False,
    crs: str | None = None,
    tntp: bool = False,
    counts: Counts | None = None,
    more: Writers | None = None,
    inputs: Iterable[PathLike] = (),
) -> Path:
    """Write a result's summary.json, result.nc, report.html and, on roads, links.csv.

    A network with turns adds turn_flows.csv, and one with signals greens.csv.

    Either all the files are written or none is. They replace the folder's earlier run, and are
    refused if that would destroy an input, an edited result, or a file that no run wrote.

    Args:
        result: A result of `play` or `solve`.
        folder: Where to write. It is created if need be.
        geojson: Also write links.geojson, in longitude and latitude if the reference system is
            known. This needs roads that have coordinates.
        gpkg: Also write links.gpkg, a GeoPackage in the network's own reference system. This needs
            roads that have coordinates, and the extra `gis`.
        crs: The reference system of the network's coordinates, such as "EPSG:2263", if it was not
            known when the network was read.
        tntp: Also write the link flows as flow.tntp. This needs roads.
        counts: Traffic counts to compare the flows with. They add count_fit.csv, and
            screenline_fit.csv if they have screenlines.
        more: Other files of the run, each a name and a function that writes to a given path.
        inputs: Files that the run read besides those of its scenario, which must not be replaced.

    Returns:
        The folder that was written. If `folder` holds an earlier run, an interrupted run leaves it
        there, and goes to the subfolder `interrupted`.
    """
    from equilearn.report.page import write_report

    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    target, read = Path(folder), [*map(Path, given), *recorded_inputs(result)]
    writers: Writers = {
        "result.nc": result.save,
        "report.html": lambda path: write_report(result, path, counts=counts),
    }
    if result.has_links:
        writers |= _link_writers(result, geojson, gpkg, crs, tntp)
    elif geojson or gpkg or crs or tntp:
        raise InputError("geojson, gpkg, crs and tntp are for games on roads.")
    if counts is not None:
        writers |= count_writers(count_fit(result, counts))
    writers |= more or {}
    names = [SUMMARY, *writers]
    if result.status == "interrupted":
        target = folder_for_interrupted(target, names, read)
    summary = summarize(result, counts=counts) | {"files": names}
    with replacing_run(target, read) as draft:
        for name, write in writers.items():
            write(draft / name)
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
    return target


def folder_for_interrupted(folder: Path, names: list[str], inputs: list[Path]) -> Path:
    """The folder itself if it holds no run. Else the usual subfolder, or a new one if need be."""
    if not earlier_files(folder):
        return folder
    try:
        check_folder(folder / _INTERRUPTED, names, inputs)
    except InputError:
        return unused_name(folder, _INTERRUPTED)
    return folder / _INTERRUPTED


def _link_writers(
    result: Result, geojson: bool, gpkg: bool, crs: str | None, tntp: bool
) -> Writers:
    from equilearn.io.export.geojson import write_geojson
    from equilearn.io.export.geopackage import write_geopackage
    from equilearn.io.gis.crs import settled
    from equilearn.roads.results.geometry import crs_of, link_lines
    from equilearn.roads.results.tables import link_table
    from equilearn.roads.results.through_traffic import through_flows
    from equilearn.roads.results.turn_flows import has_turns, turn_table

    links = link_table(result)
    if "street_role" in result.data:
        links["through_flow"] = through_flows(result).sum(axis=0)
    writers: Writers = {"links.csv": lambda path: write_csv(links, path)}
    if has_turns(result):
        writers[TURN_FLOWS] = lambda path: write_csv(turn_table(result), path)
    if has_signals(result):
        writers[GREENS] = lambda path: write_csv(greens_for_file(result), path)
    if geojson or gpkg:
        lines = link_lines(result)
        system = settled("The network", crs_of(result), crs, lines)
        check_gis_files(lines.points, system, geojson, gpkg)
    if geojson:
        writers[GEOJSON] = lambda path: write_geojson(links, lines, system, path)
    if gpkg:
        writers[GEOPACKAGE] = lambda path: write_geopackage(links, lines, system, path)
    if tntp:
        writers[TNTP_FLOWS] = lambda path: write_tntp_flows(links, path)
    return writers
