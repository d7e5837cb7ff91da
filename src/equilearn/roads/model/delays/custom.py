"""A delay function made of a plain function, without a subclass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from equilearn._util.arguments import checked
from equilearn.roads.model.delays.base import Delay, PerLink


@checked
@dataclass(frozen=True, eq=False, repr=False)
class CustomDelay(Delay):
    """A delay function of your own: time = free_time x shape(load, link).

    The load is flow / capacity. The shape must not fall as the load rises, which is checked up to
    the flows of each answer. For a function with named parameters, subclass `Delay` instead.

    Args:
        shape: A function of the load and of the link's position, by which it can look up parameters
            of its own. A NumPy function is called with arrays of both. A Numba function is called
            with one of each, and runs at full speed.
        free_time: The time that the shape multiplies, for all links or for each.
        capacity: The flow at which the load is 1, for all links or for each.
        slope: The shape's derivative by the load, with the same arguments. Without it, finite
            differences are used. They suffice, except to solve a system optimum to a gap below
            about 1e-9.
    """

    shape: Callable[[Any, Any], Any]
    free_time: PerLink
    capacity: PerLink
    slope: Callable[[Any, Any], Any] | None = None
