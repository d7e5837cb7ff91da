"""A rule on simplices outside any game: its own kernels, over arrays that the caller fills."""

import numpy as np

from equilearn.engine.kernels import Floats, Ints
from equilearn.engine.pointers import Bound
from equilearn.engine.rule import Players, Rule


class Rehearsal:
    """The `stages` move `shares` by `loss`, which they spoil. Both are (rows, width)."""

    def __init__(self, rule: Rule, first: Ints, width: int = 1) -> None:
        rows, players = int(first[-1]), len(first) - 1
        per_row, per_player = rule.slots(1)
        self.shares, self.loss = np.zeros((2, rows, width))
        self._rule, self._me = (
            rule,
            Players(
                first=first.astype(np.int32),
                ids=np.arange(players, dtype=np.int32),
                bounds=np.tile([0.0, 1.0], (rows, 1)),
                action=self.shares,
                estimate=self.shares,
                feedback=self.loss,
                signal=np.zeros((players, width)),
                row_memory=np.zeros((per_row, rows, width)),
                player_memory=np.zeros((per_player, players, width)),
                parameters=np.zeros(0),
                rng=np.random.default_rng(0),
            ),
        )
        self.stages = [
            Bound(stage.kernel, self._me._replace(parameters=np.array(stage.parameters, float)))
            for stage in rule.tell()
        ]

    def restart(self, shares: Floats) -> None:
        self.shares[:] = shares.reshape(self.shares.shape)
        self._rule.adopt(self._me)

    def step(self, shares: Floats, loss: Floats) -> Floats:
        """The shares after a first round."""
        self.restart(shares)
        self.loss[:] = loss.reshape(self.loss.shape)
        for stage in self.stages:
            stage(1)
        return self.shares.reshape(shares.shape).copy()
