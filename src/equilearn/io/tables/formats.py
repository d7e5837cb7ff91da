"""Tells a file's format from its name, and names the formats that cannot be read."""

from pathlib import PurePosixPath

from equilearn._util.errors import InputError

GEOPACKAGE, SHAPEFILE, GEOJSON = "a GeoPackage", "a shapefile", "a GeoJSON file"
PARQUET, WORKBOOK = "a Parquet file", "an Excel workbook"
#: The formats that are read, other than delimited text, by suffix.
FORMATS = {
    ".gpkg": GEOPACKAGE,
    ".shp": SHAPEFILE,
    ".geojson": GEOJSON,
    ".json": GEOJSON,
    ".parquet": PARQUET,
    ".geoparquet": PARQUET,
    ".pq": PARQUET,
    ".xlsx": WORKBOOK,
    ".xlsm": WORKBOOK,
}
#: The files that are read with a .shp: its index, table, reference system and encoding.
SHAPEFILE_PARTS = ".shx", ".dbf", ".prj", ".cpg"
#: The indexes and notes that GIS programs leave beside a .shp.
SHAPEFILE_EXTRAS = ".sbn", ".sbx", ".qix", ".qpj", ".qmd", ".xml", ".fix"

_AS_LAYER = "Export it as a GeoPackage"
_AS_TABLE = "Save it as .xlsx or CSV"
_AS_MATRIX = "Export it as OMX or CSV"
_UNREAD_SUFFIXES = {
    ".xls": ("an Excel 97-2003 workbook", _AS_TABLE),
    ".xlsb": ("a binary Excel workbook", _AS_TABLE),
    ".ods": ("an OpenDocument spreadsheet", _AS_TABLE),
    ".numbers": ("a Numbers spreadsheet", _AS_TABLE),
    ".dbf": ("a dBase table", "Name the .shp that it belongs to, or save it as CSV"),
    ".shx": ("a shapefile's index", "Name the .shp that it belongs to"),
    ".prj": ("a shapefile's reference system", "Name the .shp that it belongs to"),
    ".aem": ("an AequilibraE matrix", _AS_MATRIX),
    ".mtx": ("a TransCAD or Visum matrix", _AS_MATRIX),
    ".emx": ("an Emme matrix", _AS_MATRIX),
    ".mat": ("a Cube or MATLAB matrix", _AS_MATRIX),
    ".gdb": ("an Esri file geodatabase", _AS_LAYER),
    ".gdbtable": ("part of an Esri file geodatabase", _AS_LAYER),
    ".mdb": ("an Access database", _AS_LAYER),
    ".accdb": ("an Access database", _AS_LAYER),
    ".dbd": ("a TransCAD geographic file", _AS_LAYER),
    ".ver": ("a Visum version file", "Export its links as a shapefile"),
    ".mif": ("a MapInfo file", _AS_LAYER),
    ".fgb": ("a FlatGeobuf file", _AS_LAYER),
    ".gml": ("a GML file", _AS_LAYER),
    ".kml": ("a KML file", _AS_LAYER),
    ".kmz": ("a KML file", _AS_LAYER),
    ".dxf": ("a CAD drawing", _AS_LAYER),
    ".dwg": ("a CAD drawing", _AS_LAYER),
    ".vrt": ("a GDAL virtual file", _AS_LAYER),
    ".qgz": ("a QGIS project", "Name the layer's own file"),
    ".osm": ("raw OpenStreetMap data", "Make a network of it with OSMnx or osm2gmns"),
    ".pbf": ("raw OpenStreetMap data", "Make a network of it with OSMnx or osm2gmns"),
    ".feather": ("an Arrow file", "Save it as Parquet"),
    ".arrow": ("an Arrow file", "Save it as Parquet"),
    ".pkl": ("a Python pickle", "Save it as Parquet or CSV"),
    ".pickle": ("a Python pickle", "Save it as Parquet or CSV"),
    ".npy": ("a NumPy array", "Save it as CSV, or pass the array in Python"),
    ".npz": ("a NumPy archive", "Save it as CSV, or pass the array in Python"),
    **dict.fromkeys((".7z", ".rar", ".tar", ".bz2", ".xz"), ("an archive", "Unpack it first")),
}
_BY_NAME = "Give it the suffix of its format"
# What a file is, by its first bytes, if its name does not say so.
_SIGNATURES = {
    b"SQLite format 3\0": ("an SQLite database", "If it is a GeoPackage, name it .gpkg"),
    b"PK\3\4": ("a zip archive or an Excel workbook", _BY_NAME),
    b"PAR1\x15": (PARQUET, _BY_NAME),
    b"\0\0\x27\x0a": (SHAPEFILE, _BY_NAME),
    b"\x89HDF": ("an HDF5 file", "If it is an OMX matrix, name it .omx"),
    b"\x1f\x8b": ("a gzip archive", _BY_NAME),
    b"\xd0\xcf\x11\xe0": ("an Excel 97-2003 workbook, or one with a password", _AS_TABLE),
    b"%PDF-": ("a PDF document", _AS_TABLE),
}


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def refuse_unread_suffix(file: object, name: str) -> None:
    """Refuse a file whose `name` shows a format that is not read, and say how to convert it."""
    if known := _UNREAD_SUFFIXES.get(suffix_of(name)):
        raise InputError(f"{file} is {known[0]}, which equilearn does not read. {known[1]}.")


def refuse_known_binary(file: object, start: bytes) -> None:
    """Refuse a file that begins as another format does than the one that its name promises."""
    for signature, (what, cure) in _SIGNATURES.items():
        if start.startswith(signature):
            raise InputError(f"{file} is {what}, whatever its name says. {cure}.")
