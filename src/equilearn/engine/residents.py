"""Residents: players that come with a game and bring their own rule, as traffic signals do.

They have a `Space` and arrays of their own, so they may play in boxes while the game's other
players play on simplices. The game puts their stages among its moves: `asks` before it reads their
actions, and `tells` once it has written their feedback.
"""

from typing import Any, NamedTuple

from equilearn._numba.kernels import lean, uncompiled
from equilearn._numba.pointers import Bound, call
from equilearn._util.copying import HoldsViews
from equilearn._util.errors import at_key
from equilearn._util.types import Ints
from equilearn.engine.block import bind_rule
from equilearn.engine.game import BlockSpec, Table
from equilearn.engine.guards import Guards
from equilearn.engine.rule import Rule, standalone_players
from equilearn.engine.space import Space


class Residents(HoldsViews):
    """The players `ids` of one block, who follow one rule. `name` starts their error messages.

    Attributes:
        me: All that the rule sees. The game reads `me.action`, and writes `me.feedback`.
    """

    def __init__(self, name: str, space: Space, ids: Ints, rule: Rule, spec: BlockSpec) -> None:
        table, (rng,) = Table(space, spec), spec.rng.spawn(1)
        me = standalone_players(space, rule.feedback, rule.slots(space.states), rng, spec.width)
        table.ids, self.me = ids, me._replace(ids=ids, action=table.action, warm=space.warm)
        with at_key(name):
            rule.start(self.me)
        self._asks, self._tells = bind_rule(rule, self.me)
        guards = Guards(space, table)
        checks = guards.of_rule(rule, self.me, [*self._asks, *self._tells])
        self._checks = [Bound(_check, (name, guards, checks))] if checks else []
        self._missed, self._resting_since = 0, 0

    @property
    def resting(self) -> bool:
        """Whether they sit out, so that the game must leave their stages out."""
        return self._resting_since > 0

    def rest(self, t: int, resting: bool) -> None:
        """Let them sit out from round `t` on, or play again.

        The rule's clock stops meanwhile, so it goes on with the memory and the step that it had.
        """
        if self.resting:
            self._missed += t - self._resting_since
        self._resting_since = t if resting else 0

    def asks(self) -> list[Bound]:
        """Return the stages that set `me.action`."""
        return [*self._on_own_clock(self._asks), *self._checks]

    def tells(self) -> list[Bound]:
        """Return the stages that learn from `me.feedback`."""
        return self._on_own_clock(self._tells)

    def _on_own_clock(self, stages: list[Bound]) -> list[Bound]:
        return [_Behind(stage, self._missed) for stage in stages] if self._missed else stages


def _check(state: tuple[str, Guards, list[Bound]], t: int) -> None:
    """Check the actions of a user's rule. This is Python, so that it can word its own error."""
    name, guards, checks = state
    with at_key(name):
        guards.run(checks, t)


class _Clock(NamedTuple):
    stage: Any  # a `Bound`, or its addresses
    missed: int


@lean
def _call_behind(clock: _Clock, t: int) -> None:
    call(clock.stage, t - clock.missed)


class _Behind(Bound):
    """A stage whose count of rounds leaves out those that were `missed`."""

    def __init__(self, stage: Bound, missed: int) -> None:
        self._arguments = stage, missed
        kernel = _call_behind if stage.compiled else uncompiled(_call_behind)
        super().__init__(kernel, _Clock(stage.addresses if stage.compiled else stage, missed))

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy must not keep the addresses of the original's stage.
        return _Behind, self._arguments
