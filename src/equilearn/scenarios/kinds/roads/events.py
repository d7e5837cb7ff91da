"""The `[[events]]` tables, each of which names a kind of event and gives its arguments."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Self, get_type_hints

from pydantic import model_validator

from equilearn.engine.registry import register, registered
from equilearn.roads.learning import built_in_events, signal_events
from equilearn.roads.learning.events import Event
from equilearn.roads.model.network import Network
from equilearn.roads.schemes.selection import LinkChoice
from equilearn.roads.studies.marginal_tolls import MarginalTolls
from equilearn.scenarios.arguments import Arguments, ClassKeys, arguments_of
from equilearn.scenarios.keys import Name
from equilearn.scenarios.kinds.roads.selection import LinkKeys, LinksKey


def _register_built_in_events() -> None:
    """Register each built-in event under its `kind`, the name that results record too."""
    for member in *vars(built_in_events).values(), *vars(signal_events).values(), MarginalTolls:
        if isinstance(member, type) and issubclass(member, Event) and member is not Event:
            register(member.kind)(member)


_register_built_in_events()


@cache
def _with_links_key(event: type) -> type[Arguments]:
    """The keys of an event. If it takes a `LinkChoice`, its `links` may be a table."""
    takes_choice = get_type_hints(event, include_extras=True).get("links") == LinkChoice
    return arguments_of(event, key_types=(("links", LinksKey),) * takes_choice)


class EventKeys(ClassKeys):
    kind: Name

    @classmethod
    def choices(cls, given: Mapping[str, Any]) -> Mapping[str, type]:
        return registered(Event)

    def check_keys(self, taken: list[str], foreign: list[str], missing: list[str]) -> None:
        if foreign:
            raise ValueError(f"a {self.kind} takes {', '.join(taken)}, and no {foreign[0]}.")
        if missing:
            raise ValueError(f"a {self.kind} needs the key {missing[0]!r}. Add it.")

    @classmethod
    def arguments_model(cls, named: type) -> type[Arguments]:
        return _with_links_key(named)

    def build_event(self, network: Network | None = None) -> Event:
        """Make the event. An area in a file needs the network, and else is only a placeholder."""
        arguments = self.arguments
        if isinstance(arguments.get("links"), LinkKeys):
            arguments["links"] = arguments["links"].build(network)
        return self.named_class(**arguments)

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        if self.arguments.get("links") == []:
            raise ValueError("links should have at least 1 item. List the ids of the links.")
        self.build_event()
        return self
