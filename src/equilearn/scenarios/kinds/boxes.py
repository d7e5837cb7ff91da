"""Scenarios of games over boxes: a rule for each player, and the judge's part of the summary."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from equilearn._util.errors import InputError, check_count
from equilearn.analysis.boxes.judge import PROBING_ROUNDS, BoxJudge, estimate_by_state
from equilearn.engine.game import Game
from equilearn.engine.play import MOST_ROUNDS
from equilearn.engine.record import Record
from equilearn.engine.result import Result
from equilearn.engine.rule import Rule
from equilearn.games.box import BoxBase
from equilearn.games.wireless.game import WirelessGame
from equilearn.scenarios.arguments import FromToml
from equilearn.scenarios.keys import lower_case
from equilearn.scenarios.kinds.plan import DEFAULT_ROUNDS, Plan, RegisteredGameKeys, Setup
from equilearn.scenarios.players import BoxPlayer

#: Unless `judge = "full"`, the equilibrium is sought only if it takes about this many arithmetic
#: operations at most, which is a few seconds.
MOST_WORK = 2e9


class BoxPlan(Plan):
    """The keys of every game over boxes, besides its `[game]` table."""

    #: "auto" finds the equilibrium if that is quick. "full" adds all else that `BoxJudge` can tell.
    judge: Annotated[Literal["auto", "full", "off"], FromToml] = "auto"
    players: list[BoxPlayer] = Field([])

    @model_validator(mode="before")
    @classmethod
    def _record_the_last_probes(cls, keys: Any) -> Any:
        """The full judge measures the probing loss on consecutive rounds at the end."""
        rounds, full = keys.get("rounds", DEFAULT_ROUNDS), lower_case(keys.get("judge")) == "full"
        if not full or "record" in keys or not isinstance(rounds, int):
            return keys
        check_count("rounds", rounds, most=MOST_ROUNDS)
        last = range(max(rounds - PROBING_ROUNDS, 1), rounds)
        return keys | {"record": {"at": [*Record().marks(rounds).tolist(), *last]}}

    def setup(self, game: Game, work: float, samples: int | None = None) -> Setup:
        """Return the setup. `work` estimates the operations that finding the equilibrium takes."""
        return Setup(game, self._rules(game), partial(self.summary, game, work, samples))

    def _rules(self, game: Game) -> list[Rule]:
        """A rule for each player.

        A table without a count serves one player or, if it is the only such table, all the rest.
        """
        tables, total = self.players or [BoxPlayer()], game.space.players
        uncounted = sum(table.count is None for table in tables)
        left = total - sum(table.count or 0 for table in tables)
        if left != uncounted and not (uncounted == 1 and left > 0):
            raise InputError(
                f"players: the game has {total} players. Give a table for each, or counts that "
                "add up to that; one table without a count takes the rest."
            )
        counts = [table.count or left // uncounted for table in tables]
        return [
            rule
            for table, count in zip(tables, counts, strict=True)
            for rule in [table.build_rule()] * count
        ]

    def summary(
        self, game: Game, work: float, samples: int | None, result: Result
    ) -> dict[str, Any]:
        """Return the entries that the judge adds to the run's summary, with its notes."""
        summary: dict[str, Any] = {}
        notes = []
        if game.space.states > 1:
            notes.append("The estimate is that of the last state seen: see estimate_by_state.")
            if {"state", "estimate"} <= set(result.data):
                summary["estimate_by_state"] = estimate_by_state(result, game.space.states)
        if self.judge == "auto" and work > MOST_WORK:
            notes.append('The equilibrium of so large a game is sought only with judge = "full".')
        elif self.judge != "off":
            try:
                judge = BoxJudge(game, samples=samples)
                summary.update(_judged(judge, result, self.judge == "full"))
            except InputError as error:  # the run is worth keeping without the rest
                notes.append(str(error))
        return summary | {"notes": notes}


class BoxGamePlan(BoxPlan):
    """A scenario of a registered game over boxes, such as a Cournot market."""

    game: RegisteredGameKeys

    def build(self) -> Setup:
        game = self.game.build_game()
        per_pair = getattr(game, "equilibrium_operations", BoxBase.equilibrium_operations)
        return self.setup(game, work=per_pair * game.space.players**2)


def _judged(judge: BoxJudge, result: Result, full: bool) -> Iterator[tuple[str, Any]]:
    """The summary's entries, the most wanted first, so that a failure loses only later ones."""
    space = judge.game.space
    estimate = result.data["final_estimate"].values.mean(axis=0)
    inside = np.clip(estimate, *space.bounds.T)
    nash = judge.equilibrium(inside)
    yield "equilibrium" if space.states == 1 else "equilibrium_by_state", nash.action
    yield "equilibrium_method", nash.method
    if np.any(nash.error):
        yield "equilibrium_error", nash.error
    if space.states == 1 and np.allclose(inside, estimate, rtol=1e-12, atol=0):
        yield "epsilon", judge.epsilon(inside)
    if isinstance(judge.game, WirelessGame) and (full or nash.method == "integral"):
        yield "mean_gain_equilibrium", judge.mean_gain_equilibrium(inside).action
    if full:
        holds, optimum = judge.assumptions(nash.action), judge.optimum()
        yield from {"a3": holds.a3, "a4": holds.a4, "welfare": nash.welfare}.items()
        yield from {"social_optimum": optimum.action, "optimal_welfare": optimum.welfare}.items()
        yield "price_of_anarchy", judge.price_of_anarchy()
        yield "optimal_prices", judge.optimal_prices(optimum.action)
        yield "probing_loss", judge.probing_loss(result)
