"""The `[[signals]]` tables, which add signals to the network or set the rule of those it has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import model_validator

from equilearn._util.errors import InputError, at_key
from equilearn._util.words import counted
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.signals import FIXED, LEAST_GREEN, Signal, signal_positions
from equilearn.roads.schemes.signal_placing import signals_at
from equilearn.scenarios.arguments import FromToml, Id
from equilearn.scenarios.players import SimplexPlayer, box_rules, simplex_rules


@dataclass(frozen=True)
class _Fixed:
    """Stands for the rule "fixed", which has no parameters."""


class SignalKeys(SimplexPlayer):
    """The arguments of a `Signal` with its rule, or those of `signals_at`."""

    name: Id | None = None
    phases: list[list[Id]] | None = None
    nodes: list[Id] | Annotated[Literal["all"], FromToml] | None = None
    least_green: float | list[float] | None = None
    green: list[float] | None = None
    relative_noise: float | None = None

    @classmethod
    def choices(cls, given: Mapping[str, Any]) -> Mapping[str, type]:
        rules: dict[str, Any] = box_rules()
        by_payoff = {name: rule for name, rule in rules.items() if rule.feedback == "payoff"}
        return {FIXED: _Fixed, **simplex_rules(), **by_payoff}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.phases is not None and self.nodes is not None:
            raise ValueError("give either phases or nodes.")
        return self

    def build_rule(self) -> Any:
        if (self.bandit or self.population is not None) and self.rule not in simplex_rules():
            raise ValueError(f"the rule {self.rule} takes no bandit or population. Remove those.")
        rule = super().build_rule()
        return FIXED if self.rule == FIXED else rule

    def applied(self, network: Network, signals: list[Signal]) -> list[Signal]:
        """Return the `signals` that the network has so far, as this table leaves them."""
        given = self.model_dump(
            include={"least_green", "green", "relative_noise"}, exclude_none=True
        )
        amends = self.phases is None and self.nodes is None
        if not amends or "rule" in self.model_fields_set:
            given["rule"] = self.build_rule()
        elif self.arguments or self.model_fields_set & set(SimplexPlayer.model_fields):
            raise InputError("a rule's keys need the key rule beside them, to say whose they are.")
        name = None if self.name is None else str(self.name)
        if self.phases is not None:
            return [*signals, Signal(name or str(len(signals) + 1), self.phases, **given)]
        if self.nodes is None:
            if not signals:
                raise InputError(
                    "give phases, the links that have green together, or nodes. If the network has "
                    'signal tables, set signals = "fixed" in [game] to see why they were not read.'
                )
            chosen = signal_positions(signals, name and [name])
            return [replace(one, **given) if s in chosen else one for s, one in enumerate(signals)]
        nodes = None if isinstance(self.nodes, str) else self.nodes
        placed = signals_at(network, nodes, least_green=given.get("least_green", LEAST_GREEN))
        if name and len(placed) == 1:
            given["name"] = name
        return [*signals, *(replace(one, **given) for one in placed)]


def with_signals(roads: Roads, tables: Sequence[SignalKeys]) -> Roads:
    """Return the roads with the signals of these tables, which apply in their order."""
    if not tables:
        return roads
    network, signals = roads.network, list(roads.network.signals)
    for place, keys in enumerate(tables):
        with at_key(f"signals.{place}"):
            signals = keys.applied(network, signals)
    # A signal that the scenario adds replaces any that the network's files have on its links.
    table, added = network.signal_table, network.changed(signals=signals[len(network.signals) :])
    replaced = set(table.approach_signal[np.isin(table.link, added.signal_table.link)])
    kept = [signal for s, signal in enumerate(signals) if s not in replaced]
    changed = roads.changed(network=network.changed(signals=kept))
    if replaced:
        changed.notes.append(f"The scenario replaces {counted(len(replaced), 'signal')} as read.")
    changed.warnings = list(dict.fromkeys([*roads.warnings, *changed.warnings]))
    return changed
