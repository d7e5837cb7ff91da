"""Areas on a network's map, and the test of which points lie in one."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from equilearn._util.arrays import numbers
from equilearn._util.errors import InputError
from equilearn._util.types import Floats

_FORMS = "a box [x0, y0, x1, y1], or three or more points [[x, y], ...]"
#: A point this near an edge, as a share of the edge's length, is on it. That covers rounding.
_ON_EDGE = 1e-12


class Area(NamedTuple):
    """One or more polygons in a network's coordinates. Each is an outline followed by its holes."""

    polygons: tuple[tuple[Floats, ...], ...]

    def contains(self, points: Floats) -> np.ndarray:
        """Tell for each row of x and y whether it lies in the area or on its edge."""
        order = np.argsort(points[:, 1])
        x, y = points[order].T.copy()
        inside = np.zeros(len(points), bool)
        for rings in self.polygons:
            inside[order] |= _in_polygon(rings, x, y)
        return inside

    @property
    def corners(self) -> Floats:
        """The points of all outlines."""
        return np.vstack([rings[0] for rings in self.polygons])


def extent(points: Floats) -> str:
    """Say how far some points reach."""
    (left, bottom), (right, top) = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    return f"x from {left:.8g} to {right:.8g} and y from {bottom:.8g} to {top:.8g}"


def _in_polygon(rings: tuple[Floats, ...], x: Floats, y: Floats) -> np.ndarray:
    """Apply the even-odd rule. `y` is sorted, so each edge looks only at the points beside it."""
    odd, on_edge = np.zeros((2, len(x)), bool)
    for ring in rings:
        for start, end in zip(ring.tolist(), np.roll(ring, -1, axis=0).tolist(), strict=True):
            (x0, y0), (x1, y1) = (start, end) if start[1] <= end[1] else (end, start)
            beside = slice(np.searchsorted(y, y0), np.searchsorted(y, y1, "right"))
            left = (x1 - x0) * (y[beside] - y0) - (y1 - y0) * (x[beside] - x0)
            odd[beside] ^= (left > 0) & (y[beside] < y1)
            in_line = np.abs(left) <= _ON_EDGE * ((x1 - x0) ** 2 + (y1 - y0) ** 2)
            on_edge[beside] |= in_line & (min(x0, x1) <= x[beside]) & (x[beside] <= max(x0, x1))
    return odd | on_edge


def as_area(name: str, value: Any) -> Area:
    """Convert a box or a polygon's points, and refuse what encloses nothing."""
    if isinstance(value, Area):
        return value
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        raise InputError(f"{name} must be {_FORMS}. For a file, give read_area(path, network).")
    points = np.array(numbers(name, value), float)
    if points.shape == (4,):
        points = points[np.array([[0, 1], [2, 1], [2, 3], [0, 3]])]
    if points.shape[1:] != (2,) or len(points) < 3 or not np.isfinite(points).all():
        raise InputError(f"{name} must be {_FORMS}.")
    if np.linalg.matrix_rank(points - points[0]) < 2:
        raise InputError(f"{name} encloses nothing, since its corners lie on one line.")
    return Area(((points,),))


#: For `checked`: an `Area`, a box, or a polygon's points.
AreaLike = Annotated[Any, as_area]
