"""The page's numbers are rounded once and correctly, and its shapes keep their look."""

import base64
import zlib

import numpy as np
import pytest

from equilearn.report.maps.packing import pack_decimals, simplified
from equilearn.roads.model.link_shapes import LinkShapes


def unpacked(packed):
    planes = np.frombuffer(zlib.decompress(base64.b64decode(packed["bytes"])), np.uint8)
    steps = planes.reshape(4, -1).T.copy().view("<i4").reshape(-1, packed["columns"])
    codes = steps.cumsum(axis=0, dtype=np.int32).ravel().tolist()
    special = {254: "inf", 255: "nan"}
    return [float(special.get(c & 255) or f"{c >> 8}e{(c & 255) - 128}") for c in codes]


def test_numbers_keep_three_digits_and_all_before_the_point():
    rng = np.random.default_rng(1)
    values = rng.choice([-1, 1], (20, 100)) * 10 ** rng.uniform(-8, 6, (20, 100))
    expected = [float(f"{v:.0f}" if abs(v) >= 100 else f"{v:.3g}") for v in values.ravel()]
    assert unpacked(pack_decimals(values, 3)) == expected


def test_extreme_numbers_keep_their_meaning():
    values = np.array([0, 1e-200, 99.96, 123_456_789, 1e30, np.inf, np.nan])
    expected = [0, 0, 100, 123_457_000, 1e30, np.inf, np.nan]
    np.testing.assert_array_equal(unpacked(pack_decimals(values, 3)), expected)
    assert unpacked(pack_decimals(np.array([0.449, 0.051, 0.04]), 3, 1)) == [0.4, 0.1, 0]


@pytest.mark.parametrize("most_bends", [0, 30, 200])
def test_simplified_arcs_keep_their_ends_and_spread_their_points(most_bends):
    arc = np.exp(1j * np.linspace(0, np.pi, 300))
    points = np.r_[arc, arc + 5, [9, 10]]
    lines = LinkShapes.of_counts(np.c_[points.real, points.imag], np.array([300, 0, 300, 2]))
    thin = simplified(lines, most_bends, 1e-6)
    assert thin.counts[[1, 3]].tolist() == [0, 2] and len(thin.points) <= most_bends + 6
    ends = thin.points[[0, thin.offsets[1] - 1, thin.offsets[2], thin.offsets[3] - 1]]
    np.testing.assert_allclose(ends, [(1, 0), (-1, 0), (6, 0), (4, 0)], atol=1e-12)
    length = np.hypot(*np.diff(thin.points[: thin.offsets[1]], axis=0).T).sum()
    assert length == pytest.approx(np.pi if most_bends else 2, rel=0.02)
