"""Reads demand from an Open Matrix (OMX) file.

That is an HDF5 file with matrices under /data and zone ids under /lookup.
"""

import io
from typing import IO, Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.roads.parts import Trips
from equilearn.io.tables.frames import frame_cells
from equilearn.io.tables.rows import MAX_CELLS
from equilearn.io.tables.sheet import Sheet
from equilearn.io.tables.text_files import MAX_BYTES, File, only_member, read_bytes, reading
from equilearn.roads.model.demand import Demand

#: A small compressed file can declare a huge matrix, every cell of which would have to be read.
MAX_MATRIX_ZONES = 20_000
_CELLS_AT_ONCE = 2**22
_BYTES_PER_CELL = 8
_MAX_ID_BYTES = 1000
_MOST_LISTED = 20


def is_omx(file: File) -> bool:
    return file.name.lower().endswith((".omx", ".h5", ".hdf5"))


def read_omx(file: File, matrix: str | None, lookup: str | None) -> Trips:
    """Read one matrix and its zone ids. Each needs its name only if the file has several."""
    import h5py

    with reading(file, KeyError, TypeError), _opened(file) as raw, h5py.File(raw) as omx:
        matrices, lookups = _datasets(omx, "data"), _datasets(omx, "lookup")
        if not matrices:
            raise InputError(f"{file} has no matrix under /data, so it is not an OMX file.")
        matrix = _choose(file, "matrix", matrix, list(matrices))
        values = matrices[matrix]
        size = _size(f"{file}, matrix {matrix}", values)
        notes = []
        if lookups or lookup is not None:
            lookup = _choose(file, "lookup", lookup, list(lookups))
            zones = _zone_ids(f"{file}, lookup {lookup}", lookups[lookup], size)
            notes.append(f"The matrix is {matrix!r}, and its zone ids are {lookup!r}.")
        else:
            zones = np.arange(1, size + 1)
        no_value = _no_value(f"{file}, matrix {matrix}", values, omx)
        if no_value:
            notes.append(f"The matrix marks missing values as {no_value:g}: no trips there.")
        rows, columns, trips = _entries(file, values, no_value)
    if len(unknown := np.flatnonzero(np.isnan(trips))):
        raise InputError(
            f"{file}, matrix {matrix}: the trips from {zones[rows[unknown[0]]]} to "
            f"{zones[columns[unknown[0]]]} are NaN. Give a number, or set the attribute NA to NaN."
        )
    try:
        demand = Demand(zones[rows], zones[columns], trips)
    except InputError as error:
        raise InputError(f"{file}, matrix {matrix}: {error}") from None
    return Trips(demand, notes, unlabelled_size=0 if lookups else size)


def _opened(file: File) -> IO[bytes]:
    """Open a file for random access, which one in an archive allows only once it is unpacked."""
    packed = file.member or file.name != file.path.name
    return io.BytesIO(read_bytes(only_member(file))) if packed else file.path.open("rb")


def _datasets(omx: Any, group: str) -> dict[str, Any]:
    """Return a group's arrays, except those that would be read from other files."""
    import h5py

    def child(parent: Any, name: str, kind: type) -> Any:
        inside = isinstance(parent.get(name, getlink=True), h5py.HardLink)
        return parent[name] if inside and isinstance(parent[name], kind) else None

    parent = child(omx, group, h5py.Group) or {}
    found = {name: child(parent, name, h5py.Dataset) for name in parent}
    return {n: d for n, d in found.items() if d is not None and not (d.external or d.is_virtual)}


def _choose(file: File, option: str, chosen: str | None, names: list[str]) -> str:
    if chosen is None and len(names) == 1:
        return names[0]
    if chosen is None or chosen not in names:
        fault = f"more than one {option}" if chosen is None else f"no {option} {chosen!r}"
        listed = ", ".join(map(str, names[:_MOST_LISTED]))
        cure = f"Set {option} (--{option}) to one of: {listed}" if names else "Leave it out"
        raise InputError(f"{file} has {fault}. {cure}.")
    return chosen


def _size(place: str, values: Any) -> int:
    shape: Any = values.shape or ()
    if len(shape) != 2 or not shape[0] == shape[1] > 0 or values.dtype.kind not in "iuf":
        raise InputError(f"{place} must be a square of numbers, and has the shape {shape}.")
    if shape[0] > MAX_MATRIX_ZONES:
        raise InputError(f"{place} has {shape[0]:,} zones: the limit is {MAX_MATRIX_ZONES:,}.")
    _check_chunks(place, values)
    return shape[0]


def _check_chunks(place: str, values: Any) -> None:
    """Refuse huge chunks, since HDF5 unpacks a whole chunk to read any part of it."""
    if np.prod(values.chunks or 1, dtype=float) * values.dtype.itemsize > MAX_BYTES:
        raise InputError(f"{place} has chunks above the limit of {MAX_BYTES >> 20:,} MB.")


def _zone_ids(place: str, lookup: Any, size: int) -> np.ndarray:
    if lookup.shape != (size,) or lookup.dtype.itemsize > _MAX_ID_BYTES:
        raise InputError(f"{place} must hold one id for each of the matrix's {size:,} zones.")
    _check_chunks(place, lookup)
    ids = lookup[:] if lookup.dtype.kind in "iuf" else lookup.asstr("utf-8", "replace")[:]
    cells = frame_cells(pd.Series(ids.tolist()))
    return Sheet(place, {"zone": cells}, {}, np.arange(1, size + 1), ".", "entry").keys("zone")


def _no_value(place: str, values: Any, omx: Any) -> float | None:
    """Return the number that the attribute NA, of the matrix or the file, gives a missing value."""
    stated = [
        attrs[name] for attrs in (values.attrs, omx.attrs) for name in attrs if name.upper() == "NA"
    ]
    try:
        return float(np.asarray(stated[0]).item()) if stated else None
    except (TypeError, ValueError):
        raise InputError(f"{place}: the attribute NA must be one number.") from None


def _entries(file: File, values: Any, no_value: float | None) -> tuple[np.ndarray, ...]:
    """Return the row, column and value of each cell that has trips.

    A cell has none if it is 0 or `no_value`, or is NaN and on the diagonal.

    The matrix is read a few rows at a time, so that a sparse one takes little memory.
    """
    size, parts, count = len(values), [], 0
    rows_at_once = max(_CELLS_AT_ONCE // size, (values.chunks or (1,))[0])
    rows_at_once = min(rows_at_once, MAX_BYTES // (_BYTES_PER_CELL * size))
    for start in range(0, size, rows_at_once):
        dense = values[start : start + rows_at_once]
        diagonal = np.flatnonzero(np.isnan(dense.diagonal(start)))
        dense[diagonal, diagonal + start] = 0
        if no_value is not None:
            dense[np.isnan(dense) if np.isnan(no_value) else dense == no_value] = 0
        if (count := count + int(np.count_nonzero(dense))) > MAX_CELLS:
            raise InputError(f"{file} has more than the limit of {MAX_CELLS:,} pairs with trips.")
        rows, columns = (axis.astype(np.int32) for axis in np.nonzero(dense))
        parts.append((rows + start, columns, dense[rows, columns]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))
