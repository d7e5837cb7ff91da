"""What a scheme can change: a `Change` alters or removes links, adds one, or alters turns."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_number
from equilearn.roads.model.ids import id_array
from equilearn.roads.model.turns import Turns
from equilearn.roads.schemes.periods import Rounds, period
from equilearn.roads.schemes.selection import LinkChoice, as_links

#: What can be done to chosen links, each with the words that describe it.
_EFFECTS = {
    "capacity": "a capacity of {:,.10g}",
    "capacity_factor": "{:g} times the capacity",
    "free_time": "a free-flow time of {:g}",
    "speed_limit": "a speed limit of {:g} {unit}",
    "toll": "a toll of {:g}",
    "add_toll": "an added toll of {:g}",
    "access_only": "access only",
    "remove": "removal",
}
_FOR_CLASSES = "toll", "add_toll", "access_only", "remove"
_EXCLUSIVE = ("capacity", "capacity_factor"), ("toll", "add_toll")

_Id = Annotated[Any, lambda name, value: id_array([value], name).tolist()[0]]


@checked
@dataclass(frozen=True, eq=False)
class NewLink:
    """A link for a `Change` to add. It has the same kind of delay function as the other links.

    Args:
        id: Its id, which no other link may have.
        tail: The id of the node that it leaves. A node may be new if added links lead through it.
        head: The id of the node that it enters.
        free_time: Its time when empty, in the network's unit.
        capacity: Its capacity.
        b: The `b` of its BPR function, by default 0.15.
        power: The `power` of its BPR function, by default 4.
        length: Its length, in the network's unit. It needs one if the other links have any.
        toll: Its toll, in money.
        type: Its link type.
        name: The name of its street.
        two_way: Whether to add the opposite direction too, with the same values.
        points: The line along which it is drawn, as rows of x and y from tail to head.
    """

    id: _Id
    tail: _Id
    head: _Id
    free_time: float
    capacity: float
    _: KW_ONLY
    b: float | None = None
    power: float | None = None
    length: float | None = None
    toll: float = 0.0
    type: _Id | None = None
    name: str = ""
    two_way: bool = False
    points: ArrayLike | None = None

    def __post_init__(self) -> None:
        check_number("free_time", self.free_time, least=0)
        check_number("capacity", self.capacity, above=0)
        check_number("length", self.length or 0, least=0)
        if str(self.tail) == str(self.head):
            raise InputError(f"The new link {self.id} must join two different nodes.")
        shape: Any = getattr(self.points, "shape", ())
        if self.points is not None and (shape[1:] != (2,) or shape[0] < 2):
            raise InputError(f"The points of link {self.id} must be two or more rows of x and y.")


@checked
@dataclass(frozen=True, eq=False)
class Change:
    """One change to the roads, for `apply_changes`, `schedule_changes` or `compare`.

    It alters or removes the chosen `links`, or adds a link, or alters turns.

        Change([142, 143], capacity_factor=2)
        Change(Links(type="residential"), speed_limit=30, speed_unit="km/h")
        Change(Links(area=centre, direction="in"), add_toll=5)
        Change(add=NewLink("bypass", 91, 89, free_time=2, capacity=3000, length=3), rounds=[50])

    Args:
        links: The links to alter or remove, as their ids or as a `Links`.
        capacity: Their new capacity.
        capacity_factor: What their capacity is multiplied by.
        free_time: Their new time when empty.
        speed_limit: The most that they may be driven at. A link that is slower keeps its time. The
            network's `length_unit` and `time_unit` must be known.
        speed_unit: The unit of `speed_limit`.
        toll: Their new toll, in money. Each class or group weighs it by its `toll_factor`.
        add_toll: What is added to their toll.
        access_only: Whether to close them to all trips that neither start nor end in a zone that
            lies on them, or in the area by which they were chosen.
        remove: Whether to take them out of the network.
        classes: The names of the user classes to which a toll, `access_only` or `remove` applies,
            by default all. Links that are removed for some classes are barred to those.
        add: A link to add.
        turns: Turns to ban or penalize. A penalty of 0 frees a turn.
        u_turns: Whether to allow or forbid U-turns everywhere.
        rounds: The first and the last round in which the change holds, inclusive. Without a last
            one it lasts. Changes of turns hold in all rounds.
    """

    links: LinkChoice | None = None
    _: KW_ONLY
    capacity: float | None = None
    capacity_factor: float | None = None
    free_time: float | None = None
    speed_limit: float | None = None
    speed_unit: Literal["km/h", "mph", "m/s"] | None = None
    toll: float | None = None
    add_toll: float | None = None
    access_only: bool = False
    remove: bool = False
    classes: Collection[str] | None = None
    add: NewLink | None = None
    turns: Turns | None = None
    u_turns: Literal["allow", "forbid"] | None = None
    rounds: Rounds = (1, None)

    def __post_init__(self) -> None:
        on_turns = self.turns is not None or self.u_turns is not None
        if [self.links is not None, self.add is not None, on_turns].count(True) != 1:
            raise InputError("A change needs exactly one of links, add and turns.")
        if on_turns and not self.is_permanent:
            raise InputError(
                "Turns cannot change during a run. Leave rounds out, and give a run without this "
                "change as the start."
            )
        period(self.rounds)
        self._check_effects(self._effects())

    @property
    def is_permanent(self) -> bool:
        """Whether it holds in every round."""
        return period(self.rounds) == period((1, None))

    def __str__(self) -> str:
        if self.add is not None:
            return f"the new link {self.add.id} from node {self.add.tail} to node {self.add.head}"
        if self.links is None:
            said = [] if self.turns is None else [_turns_in_words(self.turns)]
            rule = {"allow": ["U-turns allowed"], "forbid": ["U-turns banned"], None: []}
            return " and ".join(said + rule[self.u_turns])
        effects = self._effects().items()
        said = [_EFFECTS[key].format(value, unit=self.speed_unit) for key, value in effects]
        whom = f", for {' and '.join(self.classes)}" if self.classes else ""
        return f"{' and '.join(said)} {'of' if self.remove else 'on'} {as_links(self.links)}{whom}"

    def _effects(self) -> dict[str, Any]:
        given = {key: getattr(self, key) for key in _EFFECTS}
        return {key: v for key, v in given.items() if v is not None and v is not False}

    def _check_effects(self, effects: dict[str, Any]) -> None:
        """Refuse arguments that contradict each other, or that would be ignored."""
        if self.links is None and (effects or self.classes is not None):
            raise InputError(f"{next(iter(effects), 'classes')} needs links to apply to.")
        if self.links is not None:
            as_links(self.links)
        for one, other in *_EXCLUSIVE, *(("remove", key) for key in effects if key != "remove"):
            if one in effects and other in effects:
                raise InputError(f"Give either {one} or {other}, and not both.")
        if self.speed_limit is not None and self.speed_unit is None:
            raise InputError('speed_limit needs a speed_unit: "km/h", "mph" or "m/s".')
        if self.speed_limit is None and self.speed_unit is not None:
            raise InputError("speed_unit needs a speed_limit.")
        for key in {"capacity", "capacity_factor", "speed_limit"} & set(effects):
            check_number(key, effects[key], above=0)
        check_number("free_time", self.free_time or 0, least=0)
        if self.links is not None and not effects:
            raise InputError(f"Say what happens to the links, with one of {', '.join(_EFFECTS)}.")
        if self.classes is not None and not (self.classes and set(effects) <= set(_FOR_CLASSES)):
            raise InputError(f"classes must name a class, and goes with {', '.join(_FOR_CLASSES)}.")


def _turns_in_words(turns: Turns) -> str:
    first, second, penalty = turns.from_link, turns.to_link, turns.penalty
    if len(first) != 1:
        return f"the bans or penalties of {len(first):,} turns"
    what = "a ban" if np.isinf(penalty.item()) else f"a penalty of {penalty.item():g}"
    return f"{what} on the turn from link {first[0]} to link {second[0]}"


Changes = Change | Sequence[Change]
