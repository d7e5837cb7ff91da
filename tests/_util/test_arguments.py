"""Every argument of every public name and method, given bad values."""

import contextlib
import inspect
import re
import shutil
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from public_calls import method_sample, objects, put_to_use, samples

import equilearn as el

#: No argument takes these.
NONSENSE = {
    "an object": object,
    "a complex number": lambda: 1 + 2j,
    "a list of objects": lambda: [object(), object()],
    "a generator of objects": lambda: (object() for _ in range(2)),
}
#: Some arguments take these. If one does, what follows must work, or be refused in its turn.
DOUBTFUL = {
    "None": lambda: None,
    "text": lambda: "nonsense",
    "no text": lambda: "",
    "a NUL": lambda: "a\0b",
    "bytes": lambda: b"ab",
    "NaN": lambda: np.nan,
    "infinity": lambda: np.inf,
    "negative": lambda: -3,
    "zero": lambda: 0,
    "a fraction": lambda: 2.5,
    "a large count": lambda: 2**62,
    "a huge number": lambda: 1e308,
    "a tiny number": lambda: 1e-320,
    "a flag": lambda: True,
    "a mask": lambda: np.array([True, False]),
    "a set": lambda: {1, 2},
    "a list with infinity": lambda: [1.0, np.inf],
    "huge numbers": lambda: [-1e308, 1e308],
    "no rows": lambda: np.zeros((0, 2)),
    "a huge count": lambda: 10**400,
    "an endless range": lambda: range(10**15),
    "an empty list": list,
    "a list with NaN": lambda: [1.0, np.nan],
    "a list with None": lambda: [1, None],
    "a list of text": lambda: ["nonsense", "y"],
    "a long row": lambda: np.arange(1.0, 8),
    "negative numbers": lambda: [-2, -1],
    "a cube": lambda: np.ones((2, 1, 5)),
    "ragged": lambda: [[1, 2], [3]],
    "a generator": lambda: (n for n in (1, 2)),
    "a dict": lambda: {"a": object()},
    "a frame": lambda: pd.DataFrame({"a": [1, 2]}),
    "a class": lambda: el.Hedge,
    "a function of nothing": lambda: lambda: 1,
    "a solution": lambda: objects()["solution"],
    "a run": lambda: objects()["run"],
    "a run in a box": lambda: objects()["trading"],
    "a run on roads": lambda: objects()["commute"],
    "a run that kept nothing": lambda: objects()["bare"],
    "an empty result": lambda: el.Result(xr.Dataset(), {}),
    "an empty array by round": lambda: xr.DataArray(np.zeros(0), dims="round"),
    "other roads": el.EXAMPLES["corridor"],
    "a game that finds its routes": lambda: el.RoutingGame(objects()["roads"], routes="discover"),
    "a sweep": lambda: objects()["sweep"],
    "a game in a box": lambda: objects()["market"],
    "a game on simplices": lambda: objects()["matrix"],
}


def is_for_the_engine(owner, method):
    """A PlayerRule's own methods work on one player's state, which exists only in a run."""
    return issubclass(owner, el.PlayerRule) and not hasattr(el.Rule, method)


def public_names():
    """All but the errors, and the table of examples."""
    found = {name: getattr(el, name) for name in el.__all__}
    errors = {n for n, v in found.items() if inspect.isclass(v) and issubclass(v, Exception)}
    return [name for name, value in found.items() if callable(value) and name not in errors]


def public_methods():
    """Each method that takes arguments, with one public class that has it."""
    found = {}
    for name in filter(lambda name: inspect.isclass(getattr(el, name)), public_names()):
        for method, member in inspect.getmembers(getattr(el, name), inspect.isroutine):
            ours = (getattr(member, "__module__", None) or "").startswith("equilearn.")
            if not (ours and callable(member)) or method[0] == "_":
                continue
            if is_for_the_engine(getattr(el, name), method):
                continue
            if set(inspect.signature(member).parameters) - {"self"}:
                found.setdefault(member.__qualname__, (name, method))
    return list(found.values())


@pytest.fixture(scope="module")
def sample_calls(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        patch.chdir(tmp_path_factory.mktemp("calls"))
        yield samples()
    plt.close("all")


@pytest.fixture
def valid(sample_calls, tmp_path, monkeypatch):
    """The calls, in a copy of their folder, since text given as a path leaves a file behind."""
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "calls"))
    return sample_calls


def fault_of(call, name, value, must_refuse):
    """What is wrong with the way in which `call(value)` treats a bad argument, if anything."""
    try:
        made = call(value)
    except (el.InputError, TypeError) as error:
        # A file is named by its path, which says more than the name of the argument.
        words = [name, "nonsense"] if name in PATHS else [name]
        named = any(re.search(rf"\b{word}\b", str(error), re.IGNORECASE) for word in words)
        return None if named else f"is refused without its name: {error!r:.200}"
    except Exception as error:
        return f"raises {error!r:.200}"
    if must_refuse:
        return "is accepted"
    try:
        put_to_use(made)
    except el.InputError:
        pass
    except Exception as error:
        return f"later raises {error!r:.200}"
    return None


def faults_of(prepare):
    """Try each bad value for each argument. `prepare` gives a function and its valid arguments."""
    function, faults = prepare()[0], []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind == parameter.VAR_KEYWORD:
            continue

        def call(value, name=name, starred=parameter.kind == parameter.VAR_POSITIONAL):
            function, arguments = prepare()
            if starred:
                return function(*arguments.values(), value)
            return function(**arguments | {name: value})

        for label, make in (NONSENSE | DOUBTFUL).items():
            takes_all = (function.__name__, name) in TAKE_ANYTHING
            if fault := fault_of(call, name, make(), label in NONSENSE and not takes_all):
                faults.append(f"{name}, given {label}, {fault}")
    return "\n".join(faults)


PATHS = {"path", "source", "log", "network", "demand", "nodes", "zones", "turns", "scenario"}
#: What is only passed on: the state of a plain function, and what PettingZoo's API prescribes.
TAKE_ANYTHING = {("Bound", "state"), ("reset", "options")}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", public_names())
@pytest.mark.slow
def test_a_bad_argument_is_refused_by_name(name, valid):
    assert name in valid, "Add a valid call of it to public_calls.py."
    function = getattr(el, name)
    put_to_use(function(**valid[name]))
    assert not (faults := faults_of(lambda: (function, valid[name]))), faults


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "method"), public_methods())
@pytest.mark.slow
def test_a_bad_argument_of_a_method_is_refused_by_name(name, method, valid):
    owner = getattr(el, name)(**valid[name])
    arguments = method_sample(owner, method)

    def prepare():
        if method in ("step", "tell", "learn"):  # each call uses up what the one before it began
            method_sample(owner, method)
        return getattr(owner, method), arguments

    with contextlib.suppress(NotImplementedError):  # a base class leaves it to its subclasses
        getattr(owner, method)(**arguments)
    assert not (faults := faults_of(prepare)), faults
