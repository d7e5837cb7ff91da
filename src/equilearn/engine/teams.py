"""From the rules that a user gives to the teams of players that follow them."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from equilearn.engine.block import Team
from equilearn.engine.errors import InputError
from equilearn.engine.game import Game
from equilearn.engine.rule import Players, Rule, Stage


class Agent(Protocol):
    """A learner for one player, in plain Python. Each player and replicate gets a deep copy."""

    def ask(self) -> Any:
        """The action: a number, or an array of shares or coordinates."""

    def tell(self, feedback: Any, /) -> object:
        """Learn from the loss of each option, or from the payoff."""


@dataclass(eq=False)
class _AgentRule(Rule):
    agent: Agent
    # By the identity of a block's generator, which lasts as long as the block.
    copies: dict[int, list[list[Agent]]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return type(self.agent).__name__

    def start(self, me: Players) -> None:
        width = me.action.shape[1]
        self.copies[id(me.rng)] = [
            [copy.deepcopy(self.agent) for _ in range(width)] for _ in me.ids
        ]

    def adopt(self, me: Players) -> None:
        raise InputError(
            f"{self} has a fixed set of options, and this game changes them. Subclass Rule instead."
        )

    def ask(self) -> Sequence[Stage]:
        return [Stage(self._ask)]

    def tell(self) -> Sequence[Stage]:
        return [Stage(self._tell)]

    def _ask(self, me: Players, t: int) -> None:
        for p, agents in enumerate(self.copies[id(me.rng)]):
            rows = slice(me.first[p], me.first[p + 1])
            for r, agent in enumerate(agents):
                action, size = np.ravel(agent.ask()), rows.stop - rows.start
                if action.size != size:
                    raise InputError(f"{self}.ask gave {action.size} numbers in place of {size}.")
                me.action[rows, r] = action

    def _tell(self, me: Players, t: int) -> None:
        for p, agents in enumerate(self.copies[id(me.rng)]):
            rows = slice(me.first[p], me.first[p + 1])
            for r, agent in enumerate(agents):
                agent.tell(me.feedback[p if self.feedback == "payoff" else rows, r].copy())
                me.estimate[rows, r] = getattr(agent, "estimate", me.action[rows, r])


class _PayoffAgentRule(_AgentRule):
    feedback = "payoff"


Learner = Rule | Agent
Rules = Learner | Sequence[Learner] | Mapping[str, Learner]


def _as_rule(learner: Learner, game: Game) -> Rule:
    if isinstance(learner, type) or not (hasattr(learner, "ask") and hasattr(learner, "tell")):
        raise InputError(
            f"{learner!r} is not a rule. Give one such as Hedge(), or an object with ask and tell."
        )
    if not isinstance(learner, Rule):
        return (_PayoffAgentRule if game.space.kind == "box" else _AgentRule)(learner)
    if learner.feedback not in game.offers:
        raise InputError(
            f"{type(learner).__name__} learns from a {learner.feedback}, and this game gives a "
            f"{' or a '.join(sorted(game.offers))}. Choose a rule for a {game.space.kind}."
        )
    return learner


def form_teams(game: Game, rules: Rules) -> list[Team]:
    """One rule for all, a list with one per player, or a mapping with one per named group."""
    space = game.space
    if isinstance(rules, Mapping):
        if set(rules) != set(space.groups):
            raise InputError(f"Give a rule for each of {list(space.groups)}, not {list(rules)}.")
        given = [(players.start, rules[name]) for name, players in space.groups.items()]
    elif isinstance(rules, Sequence) and not isinstance(rules, str):
        if len(rules) != space.players:
            raise InputError(
                f"The game has {space.players} players, and got {len(rules)} rules. "
                "Give one rule for all, or one each."
            )
        given = list(enumerate(rules))
    else:
        given = [(0, rules)]
    teams: list[Team] = []
    for start, learner in given:
        rule = _as_rule(learner, game)
        if not teams or teams[-1][1] != rule:
            teams.append((start, rule))
    return teams
