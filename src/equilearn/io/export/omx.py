"""Writes skims as an Open Matrix (OMX) file."""

import io
from itertools import product

import numpy as np
import xarray as xr

from equilearn._util.files import PathLike, replacing


def write_omx(skims: xr.Dataset, path: PathLike) -> None:
    """Write a matrix for each variable and class of `skim_matrices`, and their zone ids."""
    import h5py

    zones, classes = skims["origin"].values, skims["class"].values
    # The file is built in memory, since HDF5 crashes the process when a write to a disk fails.
    with h5py.File(content := io.BytesIO(), "w") as file:
        file.attrs["OMX_VERSION"] = np.bytes_("0.2")
        file.attrs["SHAPE"] = np.full(2, len(zones), np.int32)
        for measure, (place, name) in product(skims, enumerate(classes)):
            # The prefix and the escape keep any class's name a single, valid HDF5 name.
            title = measure if len(classes) == 1 else f"{measure}_{name}".replace("/", "%2F")
            matrix = skims[measure].values[place]
            # The openmatrix package lists only chunked arrays that are marked as such.
            stored = file.create_dataset(f"data/{title}", data=matrix, chunks=(1, len(zones)))
            stored.attrs["CLASS"] = np.bytes_("CARRAY")
        is_number = zones.dtype.kind in "iu"
        file["lookup/zone"] = zones if is_number else np.char.encode(zones.astype(str), "utf-8")
    with replacing(path) as draft:
        draft.write_bytes(content.getbuffer())
