"""Named and integer knobs, and the arguments that describe them."""

import copy
import json
import pickle

import numpy as np
import pytest

from equilearn import InputError, Seeker

BOUNDS = {"threads": (1, 64), "rate": (1e-6, 1)}


def named(**options):
    return Seeker(BOUNDS, seed=1, **{"log": ["rate"], "integer": "threads"} | options)


def test_names_change_the_form_and_not_the_path():
    by_name = named(start={"threads": 8}, max_probe={"threads": 5})
    flags = {"log": np.array([False, True]), "integer": [np.True_, np.False_]}
    listed = Seeker([*BOUNDS.values()], None, [8, 1e-3], 1, max_probe=[5, 1e300], **flags)
    for _ in range(200):
        action = by_name.ask()
        assert list(action.values()) == pytest.approx(listed.ask())
        payoff = -((action["threads"] - 20) ** 2) / 100 - np.log10(action["rate"] / 0.01) ** 2
        by_name.tell(payoff)
        listed.tell(payoff, feasible=np.True_)
    np.testing.assert_allclose([*by_name.interval.values()], np.transpose(listed.interval))
    assert by_name.estimates["rate"] == pytest.approx(listed.estimates[:, 1])
    whole = action["threads"], by_name.estimate["threads"], *by_name.interval["threads"]
    assert set(map(type, whole)) == {int}


def test_a_single_integer_knob_gives_ints():
    seeker = Seeker((0.5, 8.5), integer=np.True_)
    assert set(map(type, [seeker.ask(), seeker.estimate, *seeker.interval])) == {int}


def test_copies_pickles_and_files_go_on_alike(tmp_path):
    seeker = named(tolerance={"rate": 1e-9}, max_change={"threads": 3})
    for _ in range(300):
        seeker.tell(seeker.ask()["rate"])
    seeker.ask()
    seeker.save(tmp_path / "state.json")
    others = copy.copy(seeker), pickle.loads(pickle.dumps(seeker))
    for each in (every := [seeker, *others, Seeker.load(tmp_path / "state.json")]):
        for _ in range(300):
            each.tell(each.ask()["rate"])
    assert all(each.__getstate__() == seeker.__getstate__() for each in every)
    assert seeker.settings["max_change"] == {"threads": 3}


def test_a_file_whose_knobs_were_sorted_is_refused(tmp_path):
    Seeker({"b": (0, 1), "a": (0, 1)}).save(path := tmp_path / "state.json")
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    with pytest.raises(InputError, match="order"):
        Seeker.load(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": {"thread": 2}}, "'thread', but the knobs are threads, rate"),
        ({"start": {"threads": 2.5}}, "threads, 2.5, is not a whole number"),
        ({"start": {"rate": 2}}, "rate, 2, lies outside"),
        ({"log": ["speed"]}, "'speed'"),
        ({"log": ["rate", True]}, "mixes"),
        ({"integer": [True] * 3}, "one for each"),
        ({"frequencies": {"rate": 1}}, "lacks threads"),
    ],
)
def test_options_that_do_not_fit_the_knobs_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        named(**options)


@pytest.mark.parametrize("bounds", [{}, {" ": (0, 1)}, {1: (0, 1)}, {"a": 3}, {"a": (1, 0)}])
def test_faulty_named_bounds_are_refused(bounds):
    with pytest.raises(InputError, match="bounds"):
        Seeker(bounds)


def places(value, path=()):
    """The path of keys to each part of a JSON value. A list is entered at its first item."""
    yield path
    if isinstance(value, dict | list) and value:
        for key in value if isinstance(value, dict) else [0]:
            yield from places(value[key], (*path, key))


@pytest.mark.slow
@pytest.mark.parametrize("wrong", [-1, 0, 1e300, 10**30, "nan", "inf", None, []])
def test_a_file_with_any_one_wrong_value_is_refused_or_keeps_its_bounds(tmp_path, wrong):
    seeker, path = Seeker({"x": (1, 9)}, seed=1), tmp_path / "state.json"
    for _ in range(70):
        seeker.tell(-((seeker.ask()["x"] - 3) ** 2))
    seeker.save(path)
    text = path.read_text()
    for *parents, key in filter(None, places(json.loads(text))):
        part = saved = json.loads(text)
        for parent in parents:
            part = part[parent]
        part[key] = wrong
        path.write_text(json.dumps(saved))
        try:
            loaded = Seeker.load(path)
        except InputError:
            continue
        low, high = loaded.settings["bounds"]["x"]
        for _ in range(100):
            action = loaded.ask()["x"]
            assert low <= action <= high
            loaded.tell(-((action - 3) ** 2))
        assert low <= loaded.history.low[-1] <= high
