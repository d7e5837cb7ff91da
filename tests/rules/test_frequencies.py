import numpy as np
import pytest

from equilearn import InputError
from equilearn.rules.frequencies import aliased, check_frequencies, default_frequencies


@pytest.mark.parametrize(
    ("frequencies", "reason"),
    [
        ([1.0, 1.0], "same probe"),
        ([1.0, 1.0 + 2 * np.pi], "same probe"),
        ([1.0, 2 * np.pi - 1.0], "same probe"),
        ([3.1416], "stand still"),
        ([0.9, 2 * np.pi], "stand still"),
        ([0.3, 0.7, 1.0], r"0.3 \+ 0.7 falls on 1 x 1 "),
        ([0.4, 0.8], "0.8 falls on 2 x 0.4"),
        ([0.3, 0.9], "0.9 falls on 3 x 0.3"),
        ([0.3, 0.4, 0.5], "resonate"),
        ([2 * np.pi / 3], "resonate"),
        ([np.pi / 2], "resonate"),
        ([], "at least 1"),
        ([-1.0], "above 0"),
        ([np.nan], "finite"),
    ],
)
def test_bad_frequencies_are_refused_with_the_reason(frequencies, reason):
    with pytest.raises(InputError, match=reason):
        check_frequencies(frequencies)


@pytest.mark.parametrize("players", [1, 2, 5, 20])
def test_the_defaults_pass_the_check(players):
    check_frequencies(default_frequencies(np.arange(players)))


def test_probes_products_and_third_harmonics_keep_to_their_own_bands():
    own = default_frequencies(np.arange(1000))
    products = aliased([np.add.outer(own, own), np.subtract.outer(own, own)])
    assert products.max() < aliased(3 * own).min()
    assert aliased(3 * own).max() < own.min()
    assert np.diff(np.sort(own)).min() > 1e-4


def test_every_coordinate_of_every_player_has_its_own_frequency():
    own = default_frequencies(np.arange(5)[:, None], np.arange(4))
    assert np.diff(np.sort(own.ravel())).min() > 1e-3
