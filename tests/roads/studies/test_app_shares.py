"""Cut-through against the share of app users."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import equilearn as el

SIGNS = el.Group("signs", avoid={"street": 2})
SHARES = np.array([0, 0.1, 0.3, 0.5, 1])


def short_cut(street_time=10, **options):
    """30 trips choose between a main road of 10 + x and a street of 2 km and `street_time` + y."""
    delay = el.Polynomial([[10, 1], [street_time, 1]])
    network = el.Network([1, 1], [2, 2], delay, link_type=["main", "street"], length=[3, 2])
    return el.Roads(network, el.Traffic(el.Demand([1], [2], [30]), **options))


def test_both_curves_have_their_closed_form():
    curve = el.cut_through_curve(
        short_cut(), [SIGNS], shares=SHARES[::-1], scheme=short_cut(20), gap=1e-12
    )
    # App users take the street until it is as slow as the road, and the others until it seems so.
    for case, free, least, most in ("base", 10, 5, 15), ("scheme", 20, 0, 10):
        rows, street = curve.table[curve.table["case"] == case], np.clip(30 * SHARES, least, most)
        assert_allclose(rows["app_share"], SHARES)
        assert_allclose(rows["through_distance"], 2 * street, atol=1e-6)
        total = (30 - street) * (40 - street) + street * (free + street)
        assert_allclose(rows["total_travel_time"], total)
        assert_allclose(rows["app_cost"], [np.nan, *(free + street[1:])])
    assert curve.meta["status"] == "converged"


def test_groups_of_one_kind_keep_their_proportions():
    groups = [
        el.Group("timid", 0.3, avoid={"street": 9}),
        el.Group("bold", 0.1, avoid={"street": 0.1}),
        el.Group("app", 0.6),
    ]
    table = el.cut_through_curve(short_cut(), groups, shares=[0, 0.2], gap=1e-12).table
    assert_allclose(table["through_trips"], [30 / 4, 6 + 24 / 4])


@pytest.mark.parametrize(
    ("roads", "group", "shares", "message"),
    [
        (short_cut(), el.Group(), [0], "No group follows signs"),
        (short_cut(), SIGNS, [30], "at most 1"),
        (short_cut(), SIGNS, [], "from 1 to"),
        (short_cut(avoid={"street": 1}), SIGNS, [0], "even with an app"),
    ],
)
def test_a_curve_that_would_mean_nothing_is_refused(roads, group, shares, message):
    with pytest.raises(el.InputError, match=message):
        el.cut_through_curve(roads, [group], shares=shares)


@pytest.mark.parametrize(
    ("own", "street"),
    [
        ([{"toll_factor": 2}], 10),  # 10 + y + 2 x 5 = 40 - y
        ([{"barred": [2]}], 0),
        ([{"share": 0.8, "barred": [2]}, {"share": 0.2}], 6),
    ],
)
def test_an_app_changes_neither_what_drivers_pay_nor_where_they_may_drive(own, street):
    roads = short_cut()
    roads = roads.changed(network=roads.network.changed(toll=[0, 5]))
    groups = [el.Group(f"g{i}", avoid={"street": 9}, **keys) for i, keys in enumerate(own)]
    table = el.cut_through_curve(roads, groups, shares=[1], gap=1e-12).table
    assert_allclose(table["through_trips"], [street], atol=1e-6)
