"""What a run gives back, and its file."""

import importlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import xarray as xr

from equilearn.engine.errors import InputError
from equilearn.engine.files import PathLike, replacing

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Result:
    """`data` holds the arrays, and `meta` the status, seed, game and rules as JSON values."""

    data: xr.Dataset
    meta: dict[str, Any]

    @property
    def status(self) -> str:
        return str(self.meta["status"])

    @property
    def seconds(self) -> float:
        """The computation alone, without compiling."""
        return float(self.meta["seconds"])

    def save(self, path: PathLike) -> None:
        """Write a netCDF file, atomically."""
        header = json.dumps({"format": FORMAT_VERSION, "meta": self.meta})
        with replacing(path) as draft:
            self.data.assign_attrs(equilearn=header).to_netcdf(draft, engine="h5netcdf")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        if not Path(path).is_file():
            raise InputError(f"{path}: no such file.")
        try:
            data = xr.load_dataset(path, engine="h5netcdf", phony_dims="access")
            header = json.loads(data.attrs.pop("equilearn"))
            version, meta = int(header["format"]), header["meta"]
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole result file of equilearn.") from error
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this equilearn reads up to "
                f"{FORMAT_VERSION}. Upgrade equilearn."
            )
        return cls(data, meta)

    def __repr__(self) -> str:
        return f"<equilearn.{type(self).__name__}: {self.status}>\n{self.data}"

    def _repr_html_(self) -> str:
        return importlib.import_module("equilearn.report.notebook").notebook_html(self)
