"""The key `links` of a change or an event: a list of ids, or a table of conditions."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import model_validator

from equilearn.io.roads.geography.areas import read_area
from equilearn.roads.model.network import Network
from equilearn.roads.schemes.selection import Links
from equilearn.scenarios.arguments import FromToml, Id
from equilearn.scenarios.keys import Keys
from equilearn.scenarios.paths import FilePath

#: Stands for the area in a file while the keys are checked, since no input is read then.
_ANY_BOX = 0, 0, 1, 1


class LinkKeys(Keys):
    """The arguments of `Links`. The area may also be the path of a GIS file."""

    ids: Id | list[Id] | None = None
    type: Id | list[Id] | None = None
    name: Id | list[Id] | None = None
    area: list[float] | list[list[float]] | FilePath | None = None
    nodes: list[Id] | None = None
    direction: Annotated[Literal["ab", "ba", "in", "out"], FromToml] | None = None

    def build(self, network: Network | None) -> Links:
        """Make the choice. Without a network, it serves only to check the keys."""
        given = self.model_dump()
        if isinstance(self.area, str):
            given["area"] = read_area(self.area, network) if network else _ANY_BOX
        return Links(**given)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.build(None)
        return self


#: The type of a key that chooses links.
LinksKey = list[Id] | LinkKeys


def choice_of(key: LinksKey, network: Network | None) -> Sequence[Id] | Links:
    """Return what such a key chooses, as changes and events take it."""
    return key.build(network) if isinstance(key, LinkKeys) else key
