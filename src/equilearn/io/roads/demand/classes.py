"""Works out the classes of the demand: where each one's trips are, its name, and its use."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from equilearn._util.arguments import converter
from equilearn._util.errors import InputError
from equilearn._util.files import PathLike, real_path
from equilearn.io.roads.demand import omx
from equilearn.io.roads.links.tables import VehicleClass
from equilearn.io.roads.links.uses import named_use
from equilearn.io.roads.locate import NetworkFiles, only_file
from equilearn.io.roads.options import Mode, Settings
from equilearn.io.tables.text_files import File, as_file
from equilearn.roads.model.demand import Traffic

#: The matrix of each OMX file, several matrices of one file, or a matrix by the name of a class.
Matrices = str | Sequence[str] | Mapping[str, str] | None


class DemandClass(NamedTuple):
    """One class of the demand, before its trips are read.

    Attributes:
        source: A `File`, or the trips in memory.
        matrix: Which matrix of an OMX file holds the trips.
        vehicles: The class's name and use.
        factors: The toll factor and car equivalents that the network's side files state for it.
        scale: The factor by which those files multiply the trips.
    """

    source: Any
    matrix: str | None = None
    vehicles: VehicleClass = VehicleClass("")
    factors: Mapping[str, float] = MappingProxyType({})
    scale: float = 1.0


def demand_classes(
    demand: Any,
    files: NetworkFiles | None,
    matrix: Matrices,
    uses: Mapping[str, str],
    settings: Settings,
) -> list[DemandClass]:
    """Return the classes that the arguments of `read_roads` describe. There may be none."""
    if isinstance(demand, Mapping) and demand and all(isinstance(key, str) for key in demand):
        classes = [_named_class(name, given, files, settings) for name, given in demand.items()]
    else:
        classes = [DemandClass(source) for source in _sources(demand, files, settings)]
    classes = _with_names(_with_matrices(classes, matrix))
    stated = {name.casefold(): use for name, use in uses.items()}
    names = [one.vehicles.name for one in classes]
    if classes and (unknown := stated.keys() - {name.casefold() for name in names}):
        raise InputError(
            f"A use is given for the class {min(unknown)!r}, and the classes are: "
            f"{', '.join(names)}."
        )
    return [
        _with_mode(one, stated.get(name.casefold()), settings, files)
        for one, name in zip(classes, names, strict=True)
    ]


def _sources(demand: Any, files: NetworkFiles | None, settings: Settings) -> list[Any]:
    """Return what each class's trips are read from: a `File`, or an object in memory."""
    if demand is None or (isinstance(demand, list | tuple) and not demand):
        if files and settings.demands:
            return _listed_files(files, settings)
        found = files and only_file(files.demand, "demand", "Name the demand")
        return [found] if found else []
    return [
        as_file(converter(PathLike)("demand", one)) if isinstance(one, str | os.PathLike) else one
        for one in (demand if isinstance(demand, list | tuple) else [demand])
    ]


def _listed_files(files: NetworkFiles, settings: Settings) -> list[File]:
    """Return the demand files that the settings list, but for those of walking and cycling."""
    names = [entry.name for entry in settings.demands if entry.use != "none"]
    beside = {file.name.casefold(): file for file in files.others}
    for name in names:
        if name.casefold() not in beside or names.count(name) > 1:
            fault = "more than once" if names.count(name) > 1 else "and there is no such file"
            raise InputError(
                f"The settings beside {files.links} list the demand {name}, {fault}. Correct "
                "them, or name the demand after the network."
            )
    return [beside[name.casefold()] for name in names]


def _named_class(
    name: str, demand: Any, files: NetworkFiles | None, settings: Settings
) -> DemandClass:
    sources = _sources(demand, files, settings)
    if len(sources) != 1:
        got = "several" if sources else "none. Name the demand"
        raise InputError(f"The class {name} needs one table of trips, and got {got}.")
    return DemandClass(sources[0], vehicles=VehicleClass(name))


def _with_matrices(classes: list[DemandClass], matrix: Matrices) -> list[DemandClass]:
    """Give each OMX file its matrix. One file with several matrices becomes a class for each."""
    if not matrix or not classes:
        return classes
    in_omx = [isinstance(one.source, File) and omx.is_omx(one.source) for one in classes]
    if not any(in_omx):
        raise InputError("matrix and lookup are for OMX files, and the demand is not one.")
    if isinstance(matrix, Mapping):
        if unknown := matrix.keys() - {one.vehicles.name for one in classes}:
            raise InputError(f"matrix names the class {min(unknown)!r}, which the demand does not.")
        return [one._replace(matrix=matrix.get(one.vehicles.name)) for one in classes]
    names = [matrix] if isinstance(matrix, str) else list(matrix)
    if sum(in_omx) == 1 and not classes[at := in_omx.index(True)].vehicles.name:
        if len(set(names)) < len(names):
            raise InputError("A matrix is named twice, which would double its trips. Name it once.")
        return [*classes[:at], *(classes[at]._replace(matrix=n) for n in names), *classes[at + 1 :]]
    if len(names) not in (1, sum(in_omx)):
        raise InputError(
            f"There are {len(names)} matrices for {sum(in_omx)} OMX files. Name one for each file."
        )
    waiting = iter(names * len(classes))
    return [
        one._replace(matrix=next(waiting)) if is_omx else one
        for one, is_omx in zip(classes, in_omx, strict=True)
    ]


def _with_names(classes: list[DemandClass]) -> list[DemandClass]:
    """Name each class after its file or matrix if that tells it apart, and else by its number."""
    stems = [c.source.name.rsplit(".", 1)[0] if isinstance(c.source, File) else "" for c in classes]
    words = [
        stem if stems.count(stem) == 1 else one.matrix or ""
        for one, stem in zip(classes, stems, strict=True)
    ]
    named = []
    for number, (one, stem, word) in enumerate(zip(classes, stems, words, strict=True), 1):
        own = one.vehicles.name or (one.source.name if isinstance(one.source, Traffic) else "")
        default = word if word and words.count(word) == 1 else f"class {number}"
        name = own or ("all" if len(classes) == 1 else default)
        labels = tuple(filter(None, (own, one.matrix, stem)))
        named.append(one._replace(vehicles=VehicleClass(name, labels)))
    return named


def _with_mode(
    one: DemandClass, use: str | None, settings: Settings, files: NetworkFiles | None
) -> DemandClass:
    """Give a class its stated `use`, and what the network's side files state for it."""
    listed = settings.listing(one.source)
    vehicles = one.vehicles._replace(use=use or (listed.use if listed else None))
    by_use: dict[str | None, Mode] = {mode.use: mode for mode in settings.modes}
    for each in settings.modes:  # it may also be named by its letter, or in the singular
        by_use = dict.fromkeys((*each.words, each.use.removesuffix("s")), each) | by_use
    own = named_use(vehicles, {use for use in by_use if use})
    mode = by_use.get(own or "car") or (by_use.get("sov") if own in (None, "car") else None)
    factors = mode.factors if mode else {}
    # A file of the same name elsewhere, such as a calibrated demand, is not the one to be scaled.
    is_beside = listed and files and _folder(one.source) == _folder(files.links)
    scale = listed.scale if listed and is_beside else 1.0
    return one._replace(vehicles=vehicles, factors=factors, scale=scale)


def _folder(file: File) -> Path:
    return real_path(file.path.parent)
