"""Distributed mirror descent: the slides' Algorithm 3 and, with noisy losses, Algorithm 4."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from equilearn.engine.errors import InputError
from equilearn.engine.rule import Players, Rule, Stage
from equilearn.rules.entropic import Entropic
from equilearn.rules.geometry import SCORE, Geometry
from equilearn.rules.steps import STEP_PLAYER_SLOTS, Adaptive, Step, as_step

#: The memory of mirror descent. The slots of a rule that extends it follow these.
ROW_SLOTS, PLAYER_SLOTS = SCORE + 1, STEP_PLAYER_SLOTS


@dataclass(frozen=True)
class MirrorDescent(Rule):
    """x⁺ = argmin ⟨loss, x⟩ + D(x, x_t) / η_t, for each player on its own simplex.

    step: η_t, as a number, a `Schedule` or the default `Adaptive()`.
    geometry: the Bregman divergence D.
    """

    step: Step = field(default_factory=Adaptive)
    geometry: Geometry = field(default_factory=Entropic)

    def __post_init__(self) -> None:
        as_step(self.step)
        if not isinstance(self.geometry, Geometry):
            raise InputError(f"geometry must be one such as Euclidean(), not {self.geometry!r}.")

    def slots(self, states: int) -> tuple[int, int]:
        return ROW_SLOTS, PLAYER_SLOTS

    def tell(self) -> Sequence[Stage]:
        return as_step(self.step).stage(), self.geometry.stage()

    def adopt(self, me: Players) -> None:
        self.geometry.adopt(me)


@dataclass(frozen=True)
class Hedge(MirrorDescent):
    """Entropic mirror descent: x⁺ ∝ x exp(−η_t loss)."""

    geometry: Geometry = field(default_factory=Entropic, init=False, repr=False)
