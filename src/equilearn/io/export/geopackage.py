"""Writes links and their results as a GeoPackage, in the network's own reference system."""

import io
import warnings
from types import ModuleType

import numpy as np
import pandas as pd

from equilearn._util.extras import needing
from equilearn._util.files import PathLike, replacing
from equilearn.io.gis.crs import named
from equilearn.io.gis.geometry import line_strings, load_shapely
from equilearn.roads.model.link_shapes import LinkShapes

# Version 1.4, which is GDAL's default, makes QGIS 3.28 and other older programs warn.
_VERSION = "1.2"


def load_pyogrio() -> ModuleType:
    with needing("gis", "Writing a GeoPackage"):
        import pyogrio
    return pyogrio


def write_geopackage(
    links: pd.DataFrame, lines: LinkShapes, crs: str | None, path: PathLike
) -> None:
    """Write the layer `links`, with a feature for each row. A number that is not finite is null."""
    pyogrio = load_pyogrio()
    # The file is built in memory, since pyogrio takes a ! in a path for the end of an archive.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.raw.write(
            content := io.BytesIO(),
            load_shapely().to_wkb(line_strings(lines)),
            [_field(cells) for _, cells in links.items()],
            _field_names(links),
            layer="links",
            driver="GPKG",
            geometry_type="LineString",
            crs=crs and _with_code(named(crs)),
            dataset_options={"VERSION": _VERSION},
        )
    with replacing(path) as draft:
        draft.write_bytes(content.getbuffer())


def _with_code(crs: str) -> str:
    """Give a projection without a code one, or GDAL guesses, and takes UTM in feet for metres."""
    return f'{crs[:-1]},ID["CUSTOM",100000]]' if crs.startswith("PROJCRS") else crs


def _field(cells: pd.Series) -> np.ndarray:
    values = cells.to_numpy()
    return np.where(np.isfinite(values), values, np.nan) if values.dtype.kind == "f" else values


def _field_names(links: pd.DataFrame) -> list[str]:
    """Number the names that differ only in letter case, which SQLite does not tell apart."""
    names = pd.Series(links.columns, dtype=str)
    repeat = names.groupby(names.str.lower()).cumcount()
    return [f"{name}_{n + 1}" if n else name for name, n in zip(names, repeat, strict=True)]
