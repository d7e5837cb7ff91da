"""Every public delay function agrees with its own derivative, marginal and integral."""

import numpy as np
import pytest
from public_calls import samples
from scipy.integrate import quad

import equilearn as el

PUBLIC = {name: getattr(el, name) for name in el.__all__ if name != "Delay"}
DELAYS = [n for n, kind in PUBLIC.items() if isinstance(kind, type) and issubclass(kind, el.Delay)]
FLOWS = np.tile([0.3, 2.0, 4.9, 11.0], (3, 1))  # three links, below and above their capacity


@pytest.fixture(params=DELAYS)
def delay(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return PUBLIC[request.param](**samples()[request.param]).for_links(np.arange(3))


def derivative(function):
    return (function(FLOWS + 1e-4) - function(FLOWS - 1e-4)) / 2e-4


@pytest.mark.parametrize("marginal", [False, True])
def test_the_slope_is_the_derivative_of_the_time(delay, marginal):
    delay = delay.marginal() if marginal else delay
    expected = derivative(lambda flow: delay.evaluate(flow)[0])
    np.testing.assert_allclose(delay.evaluate(FLOWS)[1], expected, rtol=1e-4)


def test_the_marginal_time_is_the_derivative_of_the_total_time(delay):
    expected = derivative(lambda flow: flow * delay.evaluate(flow)[0])
    np.testing.assert_allclose(delay.marginal().evaluate(FLOWS)[0], expected, rtol=1e-6)


def test_the_integral_is_that_of_the_time(delay):
    def time(flow, link):
        return delay.evaluate(np.full(3, flow))[0][link]

    expected = [quad(time, 0, 7, args=(link,))[0] for link in range(3)]
    np.testing.assert_allclose(delay.integral(np.full(3, 7.0)), expected, rtol=1e-8)


def test_a_shape_that_a_compiled_formula_would_ignore_is_refused():
    with pytest.raises(el.InputError, match="Subclass Delay instead"):
        type("Steeper", (el.BPR,), {"shape": lambda self, load, link: 1 + load**8})
