"""Makes the map's numbers and lines small enough for a page. `templates/map/unpack.js` reads them.

Numbers are rounded here, once and in decimal, so the page shows exactly the digits that it is sent.
"""

import base64
import zlib
from typing import Any

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.model.link_shapes import LinkShapes

#: A decimal is coded as digits x 256 + (its power of ten + `_POWER_BIAS`), in 32 bits.
_POWER_BIAS, _INFINITE, _UNKNOWN = 128, 254, 255
#: That leaves room for so many digits.
_MOST_DIGITS = 6
#: Values beyond this are coded as infinite, and values below its inverse as 0.
_LARGEST = 1e100
#: zlib's quickest level gives pages within a tenth of its best.
_COMPRESSION = 1


def pack_integers(values: np.ndarray) -> dict[str, Any]:
    """Pack rows of whole numbers as deflated, base64 text. Rows that are all alike become one.

    Each row is stored as its difference from the one before, and the four bytes of the numbers are
    kept apart. Both give long runs of equal bytes.
    """
    rows = np.atleast_2d(values).astype("<i4")
    steps = np.diff(rows, axis=0)
    rows = np.r_[rows[:1], steps] if steps.any() else rows[:1]
    planes = np.ascontiguousarray(rows).reshape(-1, 1).view(np.uint8).T.tobytes()
    text = base64.b64encode(zlib.compress(planes, _COMPRESSION)).decode()
    return {"columns": rows.shape[1], "bytes": text}


def pack_decimals(values: Floats, digits: int, most_decimals: int | None = None) -> dict[str, Any]:
    """Pack numbers rounded to `digits` significant digits, but keep those before the point."""
    values = np.atleast_2d(values)
    values = values[:1] if (values == values[0]).all() else values
    size = np.abs(values)
    usable = (size < _LARGEST) & (size > 1 / _LARGEST)
    leading = np.floor(np.log10(np.where(usable, size, 1.0))).astype(np.int32)
    power = np.maximum(np.minimum(leading + 1 - digits, 0), leading + 1 - _MOST_DIGITS)
    if most_decimals is not None:
        power = np.maximum(power, -most_decimals)
    scales = 10.0 ** (_POWER_BIAS - np.arange(256))
    kept = np.rint(np.where(usable, values, 0.0) * scales[power + _POWER_BIAS]).astype(np.int32)
    codes = 256 * kept + np.where(kept == 0, 0, power) + _POWER_BIAS
    codes[size >= _LARGEST], codes[np.isnan(values)] = _INFINITE, _UNKNOWN
    return pack_integers(codes)


def simplified(lines: LinkShapes, most_bends: int, tolerance: float) -> LinkShapes:
    """Drop the slightest bends until at most `most_bends` are left. Every line keeps its ends.

    Each pass drops points that lie within the tolerance of the segment between their neighbours,
    but never two in a row. The tolerance doubles when a pass has little left to drop.
    """
    points, link = lines.points @ (1, 1j), np.arange(len(lines.counts)).repeat(lines.counts)
    while (excess := (bend := link[:-2] == link[2:]).sum() - most_bends) > 0:
        chord, offset = points[2:] - points[:-2], points[1:-1] - points[:-2]
        along = (offset * chord.conj()).real / np.maximum(np.abs(chord) ** 2, tolerance**2)
        slight = bend & (np.abs(offset - np.clip(along, 0, 1) * chord) < tolerance)
        slight[1::2] &= ~slight[:-1:2]
        slight[2::2] &= ~slight[1:-1:2]
        kept = np.r_[True, ~slight, True]
        points, link = points[kept], link[kept]
        tolerance *= 2 if slight.sum() < excess / 4 else 1
    counts = np.bincount(link, minlength=len(lines.counts))
    return LinkShapes.of_counts(np.c_[points.real, points.imag], counts)
