"""Where the links of a result lie, for maps and GIS files."""

import numpy as np

from equilearn.engine.result import Result
from equilearn.roads.model.link_shapes import LinkShapes


def link_ends(result: Result) -> np.ndarray:
    """Return the coordinates by (link, tail or head, x or y), with NaN where they are unknown."""
    data = result.data
    if "from_x" not in data.coords:
        return np.full((data.sizes["link"], 2, 2), np.nan)
    columns = [data[f"{end}_{axis}"].values for end in ("from", "to") for axis in "xy"]
    return np.stack(columns, axis=1).reshape(-1, 2, 2)


def link_lines(result: Result) -> LinkShapes:
    """Return each link's shape, or else the straight line between its ends, or else no point."""
    data = result.data
    shapes = LinkShapes.of_counts(np.zeros((0, 2)), np.zeros(data.sizes["link"], int))
    if "shape_points" in data.coords:
        points = np.c_[data["shape_x"].values, data["shape_y"].values]
        shapes = LinkShapes.of_counts(points, data["shape_points"].values)
    return shapes.or_straight(link_ends(result))


def crs_of(result: Result) -> str | None:
    """Return the reference system of a result's coordinates, or None if it is unknown."""
    return result.meta["game"].get("crs")
