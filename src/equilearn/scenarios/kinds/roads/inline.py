"""A small network and its trips, written out in the scenario itself."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from equilearn._util.errors import InputError
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.model.delays.built_in import BPR, Polynomial
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.network import Network
from equilearn.scenarios.arguments import Id
from equilearn.scenarios.keys import Keys

#: All links are evaluated to the highest degree of any, so these limit a polynomial's length and
#: the power of a BPR link that is converted to one.
_MOST_COEFFICIENTS = 64
_HIGHEST_MIXED_POWER = 32


class Link(Keys):
    """A link whose time is a BPR function, or a polynomial in flow / capacity."""

    id: Id | None = None
    tail: Id = Field(alias="from")
    head: Id = Field(alias="to")
    polynomial: list[float] | None = Field(None, min_length=1, max_length=_MOST_COEFFICIENTS)
    free_time: float | None = None
    capacity: float = 1.0
    b: float = BPR.b
    power: float = BPR.power
    length: float = 0.0
    toll: float = 0.0
    preload: float = 0.0
    type: Id = ""
    name: str = ""

    @model_validator(mode="after")
    def _one_cost(self) -> Self:
        given = self.model_fields_set
        if self.polynomial is None and not {"free_time", "capacity"} <= given:
            raise ValueError("give free_time and capacity, or a polynomial such as [1, 0, 2].")
        if self.polynomial is not None and given & {"free_time", "b", "power"}:
            raise ValueError("a polynomial takes the place of free_time, b and power. Keep one.")
        return self

    def coefficients(self) -> list[float]:
        """The link's time as a polynomial, lowest power first, even if it is given as BPR."""
        if self.free_time is None:
            return self.polynomial or []
        if self.power not in range(_HIGHEST_MIXED_POWER + 1):
            raise InputError(
                f"Beside polynomials, the power of the link from {self.tail} to {self.head} must "
                f"be a whole number from 0 to {_HIGHEST_MIXED_POWER}, not {self.power:g}."
            )
        terms = [0.0] * int(self.power) + [self.free_time * self.b]
        terms[0] += self.free_time
        return terms


class Node(Keys):
    """Where a node is drawn on the map."""

    id: Id
    x: float
    y: float


class Trips(Keys):
    """The demand of one origin-destination pair."""

    origin: Id = Field(alias="from")
    destination: Id = Field(alias="to")
    trips: float


def _column(rows: Sequence[Keys], name: str) -> list:
    return [getattr(row, name) for row in rows]


def _delay(links: Sequence[Link]) -> Delay:
    """A network has one kind of delay function, so if any is a polynomial, all become so."""
    if any(link.polynomial for link in links):
        return Polynomial([link.coefficients() for link in links], _column(links, "capacity"))
    return BPR(*(_column(links, name) for name in ("free_time", "capacity", "b", "power")))


def inline_network(links: Sequence[Link], nodes: Sequence[Node]) -> Network:
    """Build the network. Links without an id are numbered by their position, from 1."""
    types, names = (list(map(str, _column(links, key))) for key in ("type", "name"))
    return Network(
        _column(links, "tail"),
        _column(links, "head"),
        _delay(links),
        links=[place if link.id is None else link.id for place, link in enumerate(links, 1)],
        length=_column(links, "length"),
        toll=_column(links, "toll"),
        preload=_column(links, "preload"),
        link_type=types if any(types) else None,
        link_name=names if any(names) else None,
        coordinates={node.id: (node.x, node.y) for node in nodes},
    )


def inline_demand(trips: Sequence[Trips]) -> Demand:
    return Demand(*(_column(trips, name) for name in ("origin", "destination", "trips")))
