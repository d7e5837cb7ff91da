"""Reads GeoPackages and shapefiles with GDAL, through pyogrio.

GDAL picks a driver by a file's content, and some drivers follow paths and URLs in it. So GDAL is
given only a copy, alone in a temporary folder, whose first bytes are those of the expected format.
"""

import re
import sqlite3
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.extras import needing
from equilearn.io.tables.formats import GEOPACKAGE, SHAPEFILE, refuse_known_binary
from equilearn.io.tables.frames import Layer, as_geometry
from equilearn.io.tables.rows import check_cells
from equilearn.io.tables.text_files import File, parts_of, read_bytes, reading

_SIGNATURES = {GEOPACKAGE: b"SQLite format 3\0", SHAPEFILE: b"\0\0\x27\x0a"}
# Views can run without end, and virtual tables other than a spatial index can read other files.
_OWN_TABLES = """
    SELECT c.table_name, {kind} FROM gpkg_contents c
    JOIN sqlite_master m ON lower(m.name) = lower(c.table_name) AND m.rootpage > 0
    WHERE c.data_type IN ('features', 'attributes') AND c.table_name != 'layer_styles'
"""
_TABLE_OR_INDEX = re.compile(r'CREATE (TABLE|VIRTUAL TABLE ("[^"]+"|\S+) USING rtree ?\()', re.I)
_KIND = "(SELECT geometry_type_name FROM gpkg_geometry_columns WHERE table_name = c.table_name)"
# What GeoPackage writers call a system that they do not know.
_UNDEFINED = "Undefined geographic SRS", "Undefined Cartesian SRS", "Undefined SRS"
# A dBase header names the code page of its text at this byte, or holds 0 there.
_CODE_PAGE_BYTE = 29
# These bytes of a .shp state its size, in words of two bytes.
_SIZE_IN_WORDS = slice(24, 28)


def geopackage_layers(file: File) -> dict[str, str | None]:
    """Return the type of geometry, such as "LINESTRING", of each layer. A table has None."""
    with _copied(file) as copy:
        return _layers(file, copy)


def read_gdal(file: File) -> Layer:
    """Read a shapefile, or the layer `file.layer` of a GeoPackage. Curves become polylines."""
    with needing("gis", f"Reading {file}"):
        import pyogrio

    errors = pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError
    with (
        _copied(file) as copy,
        reading(file, *errors),
        warnings.catch_warnings(record=True) as said,
    ):
        warnings.simplefilter("always")
        if file.format == GEOPACKAGE:
            _layers(file, copy)
        about = pyogrio.read_info(copy, file.layer)
        check_cells(file, about["features"] * (len(about["fields"]) + 1))
        meta, fids, packed, columns = _features(pyogrio.raw.read, copy, file)
    # GDAL reads a number that is cut off or mistyped in part, and merely warns.
    if bad := [str(w.message) for w in said if "parsed incompletely" in str(w.message)]:
        raise InputError(f"{file} holds a value that is not a number. {bad[0]}")
    names = list(meta["fields"])
    if about["fid_column"] and about["fid_column"] not in [*names, "fid"]:
        names, columns = [*names, about["fid_column"]], [*columns, fids]
    series = {at: pd.Series(c, fids, dtype=c.dtype, copy=False) for at, c in enumerate(columns)}
    frame = pd.DataFrame(series, fids).set_axis(names, axis=1)
    crs = None if any(word in (meta["crs"] or "") for word in _UNDEFINED) else meta["crs"]
    return Layer(frame, None if packed is None else as_geometry(packed, str(file)), crs, "feature")


def _features(read: Any, copy: Path, file: File) -> tuple[Any, np.ndarray, Any, Any]:
    """Read all features. A shapefile with no .cpg is UTF-8 if it can be, and else as it says."""
    options = {"layer": file.layer, "return_fids": True}
    if file.format == GEOPACKAGE or copy.with_suffix(".cpg").exists():
        return read(copy, datetime_as_string=True, **options)
    try:
        return read(copy, encoding="UTF-8", **options)
    except UnicodeDecodeError:
        with copy.with_suffix(".dbf").open("rb") as table:
            stated = table.read(_CODE_PAGE_BYTE + 1)[-1]
        return read(copy, encoding=None if stated else "cp1252", **options)


@contextmanager
def _copied(file: File) -> Iterator[Path]:
    """Yield the path of a copy of the file, which has the other parts of its format beside it."""
    content = read_bytes(file)
    if not content.startswith(_SIGNATURES[str(file.format)]):
        refuse_known_binary(file, content)
        raise InputError(f"{file} is not {file.format}, or is damaged. Export it again.")
    # GDAL would give the features beyond the end of a .shp no geometry, and go on.
    if file.format == SHAPEFILE and len(content) < 2 * int.from_bytes(content[_SIZE_IN_WORDS]):
        raise InputError(f"Cannot read {file}: it is damaged or cut off.")
    parts = parts_of(file)
    if file.format == SHAPEFILE and (absent := sorted({".dbf", ".shx"} - set(parts))):
        raise InputError(f"{file} needs its {' and '.join(absent)} beside it, with the same name.")
    with reading(file), tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "layer.shp" if file.format == SHAPEFILE else "layer.gpkg")
        copy.write_bytes(content)
        for suffix, part in parts.items():
            copy.with_suffix(suffix).write_bytes(read_bytes(part))
        yield copy


def _layers(file: File, copy: Path) -> dict[str, str | None]:
    with reading(file, sqlite3.Error), closing(sqlite3.connect(copy)) as database:
        query = "SELECT lower(name), sql FROM sqlite_master WHERE type IN ('table', 'view')"
        stored = dict(database.execute(query).fetchall())
        own = [sql for name, sql in stored.items() if name.startswith(("gpkg", "rtree_"))]
        if "gpkg_contents" not in stored or not all(map(_TABLE_OR_INDEX.match, own)):
            raise InputError(f"{file} is an SQLite database, and not a GeoPackage.")
        kind = _KIND if "gpkg_geometry_columns" in stored else "NULL"
        return dict(database.execute(_OWN_TABLES.format(kind=kind)).fetchall())
