"""The lines along which links are drawn, held in two arrays so that no GIS library is needed."""

from typing import Any, NamedTuple

import numpy as np

from equilearn._util.arrays import listed, numbers
from equilearn._util.errors import InputError
from equilearn._util.immutable import read_only
from equilearn._util.types import Floats


class LinkShapes(NamedTuple):
    """A polyline for each link, from its tail to its head.

    Link i has the points `points[offsets[i]:offsets[i + 1]]`, which are none or at least two.
    """

    points: Floats  # (points, 2) x and y
    offsets: np.ndarray  # (links + 1,) rising from 0 to the number of points

    @classmethod
    def of_counts(cls, points: Floats, counts: np.ndarray) -> "LinkShapes":
        """Make the shapes of links that have these numbers of points."""
        return cls(points, np.r_[0, np.cumsum(counts, dtype=np.int64)])

    @property
    def counts(self) -> np.ndarray:
        """The number of each link's points."""
        return np.diff(self.offsets)

    def take(self, rows: np.ndarray, reverse: np.ndarray | bool = False) -> "LinkShapes":
        """Return the lines at the positions `rows`, each turned round where `reverse` holds."""
        counts, starts = self.counts[rows], self.offsets[:-1][rows]
        along = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        turned = np.broadcast_to(reverse, len(counts)).repeat(counts)
        along = np.where(turned, np.repeat(counts - 1, counts) - along, along)
        return LinkShapes.of_counts(self.points[starts.repeat(counts) + along], counts)

    def or_straight(self, ends: Floats) -> "LinkShapes":
        """Give each link without a shape the straight line between its ends, if they are known.

        `ends` is by (link, tail or head, x or y), and NaN where it is unknown.
        """
        links = np.arange(len(ends))
        straight = (self.counts == 0) & np.isfinite(ends).all(axis=(1, 2))
        points = np.r_[self.points, ends.reshape(-1, 2)]
        both = LinkShapes.of_counts(points, np.r_[self.counts, np.full(len(links), 2)])
        return both.take(links + straight * len(links))


def checked_shapes(name: str, value: Any) -> LinkShapes:
    """Convert a pair of points and offsets, and refuse one that describes no polylines."""
    if len(parts := listed(name, value)) != 2:
        raise InputError(f"{name} must be a pair: an array of points, and one of offsets.")
    points, offsets = (np.array(numbers(name, part)) for part in parts)
    if points.size and (points.shape[1:] != (2,) or np.isinf(points).any()):
        raise InputError(f"The points of {name} must be rows of a finite x and y.")
    points = points.astype(float).reshape(-1, 2)
    whole = offsets.dtype.kind == "i" and offsets.ndim == 1 and len(offsets)
    if not (whole and offsets[0] == 0 and offsets[-1] == len(points)):
        raise InputError(
            f"The offsets of {name} must be whole numbers from 0 to {len(points):,}, which is the "
            "number of points."
        )
    counts = np.diff(offsets)
    if ((counts != 0) & (counts < 2)).any():
        raise InputError(f"The offsets of {name} must give each link no point, or at least two.")
    return LinkShapes(read_only(points), read_only(offsets))
