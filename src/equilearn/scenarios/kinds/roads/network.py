"""The keys that describe a road network and its traffic, for learning and solving alike."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from equilearn._util.errors import InputError, at_key
from equilearn._util.units import METRES, MINUTES
from equilearn.io.roads.read import cost_notes, read_roads
from equilearn.io.roads.units import StatedUnit
from equilearn.io.roads.zone_totals import read_zone_totals
from equilearn.roads.examples import EXAMPLES
from equilearn.roads.model.delays.built_in import BPR, Conical
from equilearn.roads.model.demand import Traffic
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.studies.gravity import Gravity
from equilearn.scenarios.arguments import FromToml, Id
from equilearn.scenarios.keys import Keys, Name
from equilearn.scenarios.kinds.roads.inline import Link, Node, Trips, inline_demand, inline_network
from equilearn.scenarios.kinds.roads.selection import LinkKeys
from equilearn.scenarios.paths import FileOrName, FilePath, is_input

#: The keys that are handed to `read_roads` as they are.
_READER_OPTIONS = {
    "toll_factor",
    "distance_factor",
    "drop_unreachable",
    "length_unit",
    "speed_unit",
    "lookup",
    "signals",
    "timing_plan",
    "decimal",
    "zones",
    "connectors",
    "crs",
    "directions",
    "snap",
    "columns",
    "ignore",
    "dialect",
    "through_zones",
    "turns",
    "u_turns",
}
#: How far shares may sum from 1 through rounding alone.
_SHARE_ROUNDING = 1e-9


class GravityKeys(Keys):
    """The arguments of `Gravity`."""

    trips: float | None = Field(None, gt=0, allow_inf_nan=False)
    decay_time: float | None = Field(None, gt=0, allow_inf_nan=False)
    totals: FilePath | None = None

    def build(self, decimal: Any) -> Gravity:
        totals = None if self.totals is None else read_zone_totals(self.totals, decimal=decimal)
        with at_key("game.gravity"):
            return Gravity(self.trips, self.decay_time, totals)


class VehicleClassKeys(Keys):
    """A class of vehicles. Unless it has a demand of its own, it takes a share of the game's."""

    name: str
    demand: FilePath | None = None
    trips: list[Trips] = Field([])
    matrix: str | None = None
    use: str | None = None
    share: float | None = Field(None, gt=0, le=1)
    toll_factor: float | None = None
    distance_factor: float | None = None
    car_equivalents: float | None = None
    barred: list[Id] | None = None

    @model_validator(mode="after")
    def _one_demand(self) -> Self:
        if [self.demand or self.matrix, self.trips or None, self.share].count(None) != 2:
            raise ValueError(
                "give exactly one of demand (a file), trips (a list) and share. With OMX files, "
                "give matrix, beside demand or in place of it."
            )
        return self

    def traffic(self, read: Traffic) -> Traffic:
        """The class as it was read, with the share and the factors that are given here."""
        factors = {"toll_factor", "distance_factor", "car_equivalents"}
        given = self.model_dump(include=factors, exclude_none=True)
        barred = [*read.barred, *(self.barred or ())]
        return replace(read, demand=read.demand.scaled(self.share or 1), barred=barred, **given)


class RoadKeys(Keys):
    """The part of `[game]` that describes the network and its traffic."""

    kind: Name
    network: FileOrName | None = None
    demand: FilePath | list[FilePath] | None = None
    links: list[Link] = Field([])
    nodes: list[Node] = Field([])
    trips: list[Trips] = Field([])
    gravity: GravityKeys | None = None
    side_streets: LinkKeys | None = None
    classes: list[VehicleClassKeys] = Field([])
    demand_scale: float = Field(1.0, gt=0, allow_inf_nan=False)
    delay: Annotated[Literal["given", "conical"], FromToml] = "given"
    conical_alpha: float = Conical.alpha
    toll_factor: float | None = None
    distance_factor: float | None = None
    drop_unreachable: bool = False
    length_unit: str | None = None
    time_unit: str | None = None
    speed_unit: str | None = None
    matrix: str | list[str] | None = None
    lookup: str | None = None
    decimal: str | None = None
    zones: FilePath | None = None
    connectors: int | None = None
    crs: str | int | None = None
    directions: Annotated[Literal["one-way", "two-way"], FromToml] | None = None
    snap: float | None = None
    columns: dict[str, str] = Field({})
    ignore: str | list[str] = Field([])
    dialect: str | None = None
    uses: dict[str, str] = Field({})
    through_zones: Annotated[Literal["allow", "forbid"], FromToml] | None = None
    turns: FilePath | None = None
    u_turns: Annotated[Literal["allow", "forbid"], FromToml] | None = None
    signals: Annotated[Literal["fixed", "learn"], FromToml] | None = None
    timing_plan: Id | list[Id] = Field([])

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.network is None) == (not self.links):
            raise ValueError("give either a network (a path or a name) or a list of links.")
        if self.nodes and not self.links:
            raise ValueError("nodes go with a list of links. A network brings its own.")
        if sum(map(bool, (self.demand, self.trips, self.gravity))) > 1:
            raise ValueError("give either a demand (a path) or a list of trips or gravity.")
        shares = [keys.share for keys in self.classes if keys.share]
        by_matrix = any(keys.matrix and not keys.demand for keys in self.classes)
        has_demand = self.trips or self.gravity or (self.demand and not by_matrix)
        splits_demand = self.classes and (shares or has_demand)
        if splits_demand and abs(sum(shares) - 1) > _SHARE_ROUNDING:
            raise ValueError(
                f"the classes' shares of the demand sum to {sum(shares):.10g}. Make that 1, so "
                "that no trips are lost."
            )
        if len({keys.name for keys in self.classes}) < len(self.classes):
            raise ValueError("each class needs a name of its own.")
        if self.classes and isinstance(self.matrix, list):
            raise ValueError("with classes, give each its own matrix.")
        if "conical_alpha" in self.model_fields_set and self.delay != "conical":
            raise ValueError('conical_alpha needs delay = "conical".')
        return self

    def roads(self) -> Roads:
        """Read the network and its traffic."""
        roads = self._with_classes()
        if self.side_streets is None:
            return roads
        return roads.changed(side_streets=self.side_streets.build(roads.network))

    def _with_classes(self) -> Roads:
        read = self.read()
        if not self.classes and self.demand_scale == 1 and self.delay == "given":
            return read
        network, classes, notes = read.network, read.classes, list(read.notes)
        if self.classes:
            classes = tuple(k.traffic(one) for k, one in zip(self.classes, classes, strict=True))
        if self.demand_scale != 1:
            classes = tuple(replace(c, demand=c.demand.scaled(self.demand_scale)) for c in classes)
            notes.append(f"The demand was multiplied by {self.demand_scale:g}.")
        if self.delay == "conical":
            network = _conical(network, self.conical_alpha)
            notes.append(f"Conical delays with alpha {self.conical_alpha:g} replace the BPR ones.")
        roads = Roads(network, classes, drop_unreachable=self.drop_unreachable)
        # The reader stated the classes' costs before they had their own factors.
        restated = dict(zip(cost_notes(read), cost_notes(roads), strict=True))
        roads.notes = [restated.get(note, note) for note in notes]
        return roads

    def read(self) -> Roads:
        """The network with each class's demand. Without classes, with the game's demand alone."""
        network: Any = self.network or inline_network(self.links, self.nodes)
        demand: Any = inline_demand(self.trips) if self.trips else self.demand
        if self.gravity:
            demand = self.gravity.build(self.decimal)
        if self.network in EXAMPLES and not is_input(network):
            example = EXAMPLES[network]()
            network, demand = example.network, demand or list(example.classes)
        elif self.links and not demand and not any(k.demand or k.trips for k in self.classes):
            raise InputError("game: the links need a list of trips, or a demand file.")
        matrix: Any = self.matrix
        if self.classes:
            demand = {
                keys.name: inline_demand(keys.trips) if keys.trips else keys.demand or demand
                for keys in self.classes
            }
            matrix = {k.name: name for k in self.classes if (name := k.matrix or self.matrix)}
        uses = {keys.name: keys.use for keys in self.classes if keys.use} | self.uses
        options = self.model_dump(include=_READER_OPTIONS)
        if isinstance(network, Network):
            del options["length_unit"]
        return self._in_units(read_roads(network, demand, matrix=matrix, uses=uses, **options))

    def _in_units(self, roads: Roads) -> Roads:
        """The roads with the units that the scenario states. Nothing is converted."""
        network = roads.network
        stated: dict[str, Any] = {}
        for key, known in ("length_unit", METRES), ("time_unit", MINUTES):
            if (text := getattr(self, key)) is not None:
                unit, read = StatedUnit(text, key).among(known), getattr(network, key)
                if read not in (None, unit):
                    raise InputError(
                        f"{key} is {unit}, but the network is read in {read}. Leave it out."
                    )
                stated[key] = unit
        if all(getattr(network, key) for key in stated):
            return roads
        return roads.changed(network=network.changed(**stated))


def _conical(network: Network, alpha: float) -> Network:
    """The network with the conical delays of Spiess (1990) in place of its BPR ones."""
    given = network.delay
    if not isinstance(given, BPR):
        raise InputError("Conical delays need links with a free time and a capacity.")
    # A link whose time was constant, as a connector's is, keeps it.
    capacity = np.where(given.b * given.power > 0, given.capacity, np.inf)
    free_time = given.free_time * np.where(given.power > 0, 1, 1 + given.b)
    return network.changed(delay=Conical(free_time, capacity, alpha))
