"""Reads a Parquet file, with its geometry if it is GeoParquet."""

import json
from typing import Any

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.extras import needing
from equilearn.io.tables.frames import Layer, as_geometry, layer_of
from equilearn.io.tables.rows import check_cells
from equilearn.io.tables.text_files import MAX_BYTES, File, read_bytes, reading


def read_parquet(file: File) -> Layer:
    with needing("gis", f"Reading {file}"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    with reading(file, pa.ArrowException, KeyError, TypeError, AttributeError):
        stored = pq.ParquetFile(pa.BufferReader(read_bytes(file)))
        about = stored.metadata
        check_cells(file, about.num_rows * about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        if sum(group.total_byte_size for group in groups) > MAX_BYTES:
            raise InputError(f"{file} unpacks to more than the limit of {MAX_BYTES >> 20:,} MB.")
        table = stored.read(use_threads=False)
        geo = json.loads((table.schema.metadata or {}).get(b"geo", "null"))
        geometry, crs = _geometry(file, table, geo) if geo else (None, None)
        table = table.drop_columns(list(geo["columns"])) if geo else table
        frame = table.to_pandas(integer_object_nulls=True, use_threads=False)
    return Layer(frame, geometry, crs) if geo else layer_of(frame)


def _geometry(file: File, table: Any, geo: dict[str, Any]) -> tuple[np.ndarray, str | None]:
    """Return the main geometry column and its reference system, as GeoParquet 1.1 defines them."""
    about = geo["columns"][geo["primary_column"]]
    if about["encoding"] != "WKB":
        raise InputError(f"{file} holds its geometry as GeoArrow. Save it with the encoding WKB.")
    cells = np.array(table[geo["primary_column"]].to_pylist(), object)
    crs = about.get("crs", "OGC:CRS84")
    return as_geometry(cells, str(file)), json.dumps(crs) if isinstance(crs, dict) else crs
