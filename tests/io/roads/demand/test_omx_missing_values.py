"""The cells of an OMX matrix that hold no value."""

import h5py
import numpy as np
import pytest

from equilearn._util.errors import InputError
from equilearn.io.roads.demand.omx import read_omx
from equilearn.io.tables.text_files import File


def trips(folder, values, dtype=float, **attributes):
    with h5py.File(path := folder / "demand.omx", "w") as file:
        file.create_dataset("data/am", data=np.array(values, dtype)).attrs.update(attributes)
    demand = read_omx(File(path), None, None).demand
    return list(zip(demand.origin, demand.destination, demand.trips, strict=True))


@pytest.mark.parametrize(
    ("marker", "stated", "dtype"),
    [
        (9999, 9999, "int32"),
        (-1, [-1.0], "float64"),
        (-999.9, -999.9, "float32"),
        (9999, np.bytes_("9999"), "float64"),
        (np.nan, np.nan, "float64"),
    ],
)
def test_the_attribute_na_marks_pairs_without_trips(tmp_path, marker, stated, dtype):
    assert trips(tmp_path, [[marker, 5], [marker, 0]], dtype, NA=stated) == [(1, 2, 5)]


def test_nan_means_no_trips_only_on_the_diagonal(tmp_path):
    assert trips(tmp_path, [[np.nan, 5], [0, np.nan]]) == [(1, 2, 5)]
    with pytest.raises(InputError, match="from 2 to 1"):
        trips(tmp_path, [[0, 5], [np.nan, 0]])


def test_a_marker_that_is_no_number_is_refused(tmp_path):
    with pytest.raises(InputError, match="NA must be one number"):
        trips(tmp_path, [[0, 5], [0, 0]], NA=[1, 2])
