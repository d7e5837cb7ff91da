"""Opens the formats that are not plain text, and chooses among a file's layers or sheets.

A user names a layer of a GeoPackage, or a sheet of a workbook, after a colon: city.gpkg:links.
"""

from collections.abc import Sequence

import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn.io.tables import formats, gdal, workbook
from equilearn.io.tables.frames import Layer, layer_of
from equilearn.io.tables.geojson import read_geojson
from equilearn.io.tables.parquet import read_parquet
from equilearn.io.tables.text_files import File, as_file, only_member, read_text

_MOST_LISTED = 12
#: What a message calls a table that is no file, as its first words.
DATA_FRAME = "The data frame"


def layers(file: File) -> dict[str, str | None]:
    """Return each layer or sheet, with its type of geometry if any. Other formats give {}."""
    if file.format == formats.WORKBOOK:
        return dict.fromkeys(workbook.sheet_names(file))
    return gdal.geopackage_layers(file) if file.format == formats.GEOPACKAGE else {}


def chosen(source: PathLike | File) -> File:
    """Return the file with the layer that it names, or with its only one. Refuse any doubt."""
    file = only_member(as_file(source))
    if file.format not in (formats.WORKBOOK, formats.GEOPACKAGE):
        return file
    names, whole = list(layers(file)), file._replace(layer=None)
    if not names:
        raise InputError(f"{whole} holds no table.")
    if file.layer is None and len(names) > 1:
        raise choice_error(whole, "holds several tables", names)
    wanted = file.layer or names[0]
    matches = [name for name in names if name.casefold() == wanted.casefold()]
    if not matches:
        raise choice_error(whole, f"has no table {wanted!r}. It has", names)
    return file._replace(layer=matches[0])


def open_table(
    source: PathLike | File | pd.DataFrame, decimal: str | None = None
) -> tuple[str, Layer | str]:
    """Return a table's name for messages, and either its typed columns or its delimited text."""
    if isinstance(source, pd.DataFrame):
        return DATA_FRAME, layer_of(source)
    file = chosen(source)
    name = str(file if file.format else as_file(source))
    if file.format in (formats.GEOPACKAGE, formats.SHAPEFILE):
        return name, gdal.read_gdal(file)
    if file.format == formats.GEOJSON:
        return name, read_geojson(file)
    if file.format == formats.PARQUET:
        return name, read_parquet(file)
    return name, workbook.sheet_text(file, decimal) if file.format else read_text(file)


def choice_error(file: File, fault: str, names: Sequence[str]) -> InputError:
    """Make the error that asks for one of a file's layers."""
    listed = ", ".join(names[:_MOST_LISTED])
    return InputError(f"{file} {fault}: {listed}. Name one, as in {file.name}:{names[0]}.")
