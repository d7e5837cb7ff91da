"""`RuleAgent`, which makes a rule an agent in any environment with Gymnasium's spaces."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from equilearn._util.arguments import Seed, checked
from equilearn._util.arrays import Stacked, as_array, numbers
from equilearn._util.copying import HoldsViews
from equilearn._util.errors import InputError, check_count, wrong_kind
from equilearn._util.extras import needing
from equilearn._util.machine import Workers
from equilearn._util.types import Floats
from equilearn.engine.block import Block, bind_rule, new_generator
from equilearn.engine.game import BlockSpec, Table
from equilearn.engine.rule import Rule
from equilearn.engine.space import LARGEST_ID, Space, boxes, simplices
from equilearn.rules.box.seeking.rule import Seeking
from equilearn.rules.simplex.sampling import Bandit, Population

with needing("pettingzoo", "RuleAgent"):
    from gymnasium import spaces

#: A rule keeps a memory for each discrete state, so their number is limited.
MOST_STATES = 10**6


def _reading(name: str, value: Any) -> float:
    """Accept one number. Unlike a `float` argument, it may be NaN or infinite."""
    array = as_array(name, value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise wrong_kind(name, "one number", value)
    return float(array.item())


@checked
class RuleAgent(HoldsViews):
    """One player that follows a learning rule, in a Gymnasium or PettingZoo environment.

    Call `act`, step the environment with that action, and pass the reward to `learn`. The rules are
    made for repeated games: they learn from each step's own reward, and do not plan ahead. This
    class needs `pip install "equilearn[pettingzoo]"`.

    Args:
        action_space: The agent's action space: a `Discrete`, or a `Box` of floats.
        rule: The rule to follow. In a `Box` the default is `Seeking()`. A rule on a simplex needs
            a `Box` from 0 to 1, in which it plays shares. In a `Discrete` the default is
            `Bandit()`, and a rule that does not draw its own actions is wrapped in `Bandit`.
        index: The agent's number, from 0. Agents of one environment need different ones.
        seed: Fixes the rule's random numbers, together with `index`. By default one is drawn.
        start: The first point or shares. By default the middle of the box, or even shares.
        states: How many discrete states `act` can be given, for a rule that learns by state.

    Attributes:
        rule: The rule that the agent follows, after any wrapping.
        rounds: How many rewards it has learned from.
    """

    def __init__(
        self,
        action_space: spaces.Space,
        rule: Rule | None = None,
        *,
        index: int = 0,
        seed: Seed | None = None,
        start: Stacked | None = None,
        states: int = 1,
    ) -> None:
        check_count("index", index, least=0, most=LARGEST_ID)
        check_count("states", states, most=MOST_STATES)
        self.action_space, self.states = action_space, states
        self.rule, space = _rule_and_space(action_space, rule, start)
        space = replace(space, states=states)
        seeds = np.random.SeedSequence(seed, spawn_key=(index,))
        # The rule's arrays are those of a block with one player, one replicate and no game.
        needs = frozenset([self.rule.feedback])
        table = Table(space, BlockSpec(1, 1, needs, new_generator(seeds), Workers(1)))
        table.ids[:] = index
        (self._me,) = Block(space, table, [(0, self.rule)], seeds, (), (), 1).players
        self._asks, self._tells = bind_rule(self.rule, self._me)
        self.rounds, self._pending = 0, False

    @property
    def estimate(self) -> Floats:
        """The point, or the shares, learned so far."""
        return self._me.estimate[:, 0].copy()

    def act(self, state: int = 0) -> Any:
        """Choose the next action.

        Args:
            state: The discrete state that the agent observes, from 0 to `states` - 1.

        Returns:
            A member of the action space.
        """
        check_count("state", state, least=0, most=self.states - 1)
        self._me.signal[:] = state
        for stage in self._asks:
            stage(self.rounds + 1)
        self._pending, action, choices = True, self._me.action[:, 0], self.action_space
        if isinstance(choices, spaces.Box):
            point = action.reshape(choices.shape).astype(choices.dtype)
            return np.clip(point, choices.low, choices.high)
        assert isinstance(choices, spaces.Discrete)
        return int(choices.start + action.argmax())

    def learn(
        self, reward: Annotated[float, _reading], info: Mapping[str, Any] | None = None
    ) -> None:
        """Learn from the last action. Call this once after each `act`.

        Args:
            reward: What the action earned, where higher is better. Feedback that is NaN or
                infinite is ignored.
            info: The environment's info for this agent. A rule that needs more than the reward
                reads `info["loss"]` or `info["gradient"]`.
        """
        if not self._pending:
            raise InputError("No action awaits a reward. Call act before each learn.")
        kind, feedback = self.rule.feedback, self._me.feedback[:, 0]
        if kind == "payoff" or isinstance(self.rule, Bandit):
            # A bandit reads only the loss of the option that it tried.
            feedback[:] = reward if kind == "payoff" else -reward
        elif (told := as_array("info", (info or {}).get(kind, ()))).size == len(feedback):
            feedback[:] = told.ravel() if told.dtype == float else np.ravel(numbers("info", told))
        else:
            raise InputError(
                f"{type(self.rule).__name__} needs info[{kind!r}], with {len(feedback)} numbers. "
                "With a reward alone, use Seeking() in a Box, or a Discrete space."
            )
        self._pending = False
        if math.isfinite(feedback.sum()):
            self.rounds += 1
            for stage in self._tells:
                stage(self.rounds)


def _rule_and_space(choices: Any, rule: Rule | None, start: Stacked | None) -> tuple[Rule, Space]:
    """Choose the rule for a Gymnasium space, and translate that space into the engine's."""
    if isinstance(choices, spaces.Discrete):
        rule = rule or Bandit()
        rule = rule if isinstance(rule, Population) else Bandit(rule)
        if rule.size != 1:
            raise InputError("A Discrete space takes one option at a time. Set size=1.")
        return rule, simplices([int(choices.n)], start)
    if not (isinstance(choices, spaces.Box) and np.issubdtype(choices.low.dtype, np.floating)):
        raise InputError(
            f"action_space must be a Discrete space or a Box of floats, not {choices}."
        )
    rule, bounds = rule or Seeking(), np.c_[choices.low.ravel(), choices.high.ravel()]
    if rule.feedback != "loss":
        return rule, boxes([len(bounds)], bounds, start)
    if (bounds != (0, 1)).any() or (isinstance(rule, Bandit) and rule.size > 1):
        raise InputError(f"{rule} cannot learn in {choices}. Use Seeking(), or shares from 0 to 1.")
    return rule, simplices([len(bounds)], start)
