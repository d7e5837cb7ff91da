"""The `[[changes]]` tables, each of which gives the arguments of a `Change`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from equilearn.roads.model.network import Network
from equilearn.roads.model.turns import BANNED, Turns
from equilearn.roads.schemes.changes import Change, NewLink
from equilearn.scenarios.arguments import FromToml, Id
from equilearn.scenarios.keys import Keys
from equilearn.scenarios.kinds.roads.selection import LinksKey, choice_of


class NewLinkKeys(Keys):
    """The arguments of `NewLink`."""

    id: Id
    tail: Id = Field(alias="from")
    head: Id = Field(alias="to")
    free_time: float
    capacity: float
    b: float | None = None
    power: float | None = None
    length: float | None = None
    toll: float = 0.0
    type: Id | None = None
    name: str = ""
    two_way: bool = False
    points: list[list[float]] | None = None


class TurnKeys(Keys):
    """A turn, as a row of a turns file gives it."""

    from_link: Id
    to_link: Id
    penalty: float | str = BANNED


class ChangeKeys(Keys):
    """A change. Its `name` serves only to address it, as in `--set changes.cordon.toll=3`."""

    name: str | None = None
    links: LinksKey | None = None
    capacity: float | None = None
    capacity_factor: float | None = None
    free_time: float | None = None
    speed_limit: float | None = None
    speed_unit: Annotated[Literal["km/h", "mph", "m/s"], FromToml] | None = None
    toll: float | None = None
    add_toll: float | None = None
    access_only: bool | None = None
    remove: bool | None = None
    classes: list[str] | None = None
    add: NewLinkKeys | None = None
    turns: list[TurnKeys] | None = Field(None, min_length=1)
    u_turns: Annotated[Literal["allow", "forbid"], FromToml] | None = None
    rounds: list[int] | None = None
    enabled: bool = True

    @property
    def applies(self) -> bool:
        """Whether it is enabled, and has more to it than a flag that a sweep has set to false."""
        rest = self.model_dump(exclude={"name", "links", "classes", "rounds", "enabled"}).values()
        given = [value for value in rest if value is not None]
        return self.enabled and not (given and all(value is False for value in given))

    def build_change(self, network: Network | None) -> Change:
        """Make the change. Without a network, it serves only to check the keys."""
        given: dict[str, Any] = self.model_dump(exclude={"name", "enabled"}, exclude_none=True)
        if self.links is not None:
            given["links"] = choice_of(self.links, network)
        if self.add is not None:
            given["add"] = NewLink(**given["add"])
        if self.turns is not None:
            given["turns"] = Turns(*zip(*(turn.values() for turn in given["turns"]), strict=True))
        return Change(**given)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.applies:
            self.build_change(None)
        return self
