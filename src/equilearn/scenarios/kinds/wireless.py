"""Scenarios of the kind "wireless": power control on an interference channel."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, ClassVar, Literal, Self, cast

import numpy as np
from pydantic import Field, model_validator

from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.analysis.boxes.sampling import COMPILED_SAMPLES, PYTHON_SAMPLES, expected_game
from equilearn.engine.game import Game
from equilearn.engine.registry import register
from equilearn.engine.result import Result
from equilearn.games.wireless.channel import Channel, GainUnit, Orientation
from equilearn.games.wireless.fading import Rician
from equilearn.games.wireless.game import WirelessGame
from equilearn.games.wireless.path_loss import (
    LogDistance,
    ShortRange,
    channel_from_positions,
    scattered_links,
)
from equilearn.games.wireless.power_control import InfeasibleTargetsError, foschini_miljanic, wmmse
from equilearn.io.radio import read_gains, read_positions, read_trace
from equilearn.scenarios.arguments import ClassKeys, FromToml
from equilearn.scenarios.keys import Keys, Name
from equilearn.scenarios.kinds.boxes import MOST_WORK, BoxPlan
from equilearn.scenarios.kinds.plan import Setup
from equilearn.scenarios.paths import FilePath

#: The tables of `[game]` that can give the channel's gains.
_SOURCES = {"symmetric", "gains", "layout", "trace"}
_LOSSES: dict[str, Any] = {"log-distance": LogDistance, "short-range": ShortRange}
#: The keys of a layout that are arguments of `scattered_links`.
_SCATTERING = {"links", "side", "lengths", "seed"}

# Rough counts, which decide only whether the judge runs unasked and how many samples it takes.
#: How often the judge evaluates payoffs: exact ones in all, sampled ones per entry of the Jacobian,
#: and sampled ones per unknown and link in the best responses.
_EXACT_EVALUATIONS, _JACOBIAN_EVALUATIONS, _RESPONSE_EVALUATIONS = 300, 20, 60
#: The operations for one gain's part in an expected rate, which under fading is an integral.
_PER_FADED_PAIR, _PER_UNFADED_PAIR = 200.0, 10.0
#: The operations for a random fade or packet, and for the call from Python that each frame takes.
_PER_DRAW, _PER_FRAME = 5, 10_000


def _given(keys: Keys, *without: str) -> dict[str, Any]:
    return keys.model_dump(exclude=set(without), exclude_none=True)


class Symmetric(Keys):
    """Links that all disturb each other alike."""

    links: int
    cross: float
    direct: float | None = None

    def build_channel(self) -> Channel:
        return Channel.symmetric(**_given(self))


class Gains(Keys):
    """A matrix of gains, written out or in a file."""

    matrix: FilePath | list[list[float]]
    unit: Annotated[GainUnit, FromToml]
    rows: Annotated[Orientation, FromToml]
    decimal: str | None = None

    def build_channel(self) -> Channel:
        if isinstance(self.matrix, str):
            return read_gains(self.matrix, **_given(self, "matrix"))
        return Channel.from_matrix(self.matrix, unit=self.unit, rows=self.rows)


class Layout(Keys):
    """A model of path loss, with positions from a file or for `links` scattered at random."""

    positions: FilePath | None = None
    decimal: str | None = None
    links: int | None = None
    side: float | None = None
    lengths: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    seed: int | None = None
    reach: float | None = None
    loss: Annotated[Literal["log-distance", "short-range"], FromToml]
    exponent: float | None = None
    at_one_metre: float | None = None
    frequency: float | None = None
    height: float | None = None

    def build_channel(self) -> Channel:
        if self.positions is None:
            ends = scattered_links(**self.model_dump(include=_SCATTERING, exclude_none=True))
        else:
            ends = read_positions(self.positions, decimal=self.decimal)
        of_loss = self.model_dump(include=self._loss_keys(), exclude_none=True)
        return channel_from_positions(*ends, _LOSSES[self.loss](**of_loss), reach=self.reach)

    def _loss_keys(self) -> set[str]:
        return {field.name for field in fields(_LOSSES[self.loss])}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.positions is None) == (self.links is None):
            raise ValueError("give either positions, a file, or the number of links to scatter.")
        placing = _SCATTERING if self.positions is None else {"positions", "decimal"}
        if idle := sorted(self.model_fields_set - {"loss", "reach"} - placing - self._loss_keys()):
            raise ValueError(f"{idle[0]} has no effect on this layout. Remove that key.")
        return self


class TraceKeys(Keys):
    """A file of measurements between nodes, with the arguments of `read_trace`."""

    readings: FilePath
    links: int | list[list[int | str]]
    unit: Annotated[GainUnit, FromToml]
    transmit_power: float | None = None
    period: float | None = None
    hold: int | None = None
    channel: int | str | None = None
    decimal: str | None = None

    def build_channel(self) -> Channel:
        return read_trace(self.readings, **_given(self, "readings"))


class WirelessKeys(ClassKeys):
    """The `[game]` table: a source of gains, the fading, and `WirelessGame`'s other arguments."""

    supplied: ClassVar[tuple[str, ...]] = ("channel", "fading")

    kind: Name
    symmetric: Symmetric | None = None
    gains: Gains | None = None
    layout: Layout | None = None
    trace: TraceKeys | None = None
    fading: Annotated[Literal["rayleigh", "rician", "none"], FromToml] = "rayleigh"
    k_factor: float | None = None
    correlation: float = 0.0

    @classmethod
    def choices(cls, given: Mapping[str, Any]) -> Mapping[str, type]:
        return {"wireless": WirelessGame}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.model_fields_set & _SOURCES) != 1:
            raise ValueError(f"give exactly one of the tables {', '.join(sorted(_SOURCES))}.")
        if (self.fading == "rician") != (self.k_factor is not None):
            raise ValueError('k_factor and fading = "rician" go together. Give both or neither.')
        if self.fading == "none" and self.correlation:
            raise ValueError("correlation needs fading. Remove that key.")
        return self

    def build_game(self) -> WirelessGame:
        (source,) = self.model_fields_set & _SOURCES
        fading = None if self.fading == "none" else Rician(self.k_factor or 0, self.correlation)
        return WirelessGame(getattr(self, source).build_channel(), fading=fading, **self.arguments)


@register("wireless")
class WirelessPlan(BoxPlan):
    game: WirelessKeys

    def build(self) -> Setup:
        game = self.game.build_game()
        if game.states == 1 and game.expectation():
            return self.setup(game, _exact_work(game))
        return self.setup(game, *_sampled_work(game))

    def summary(
        self, game: Game, work: float, samples: int | None, result: Result
    ) -> dict[str, Any]:
        summary, radio = super().summary(game, work, samples, result), cast(WirelessGame, game)
        if radio.pays_rates and self.judge == "full":
            summary["wmmse"] = wmmse(radio)
        if radio.target_db is None:
            return summary
        if radio.states == 1:
            ends = np.clip(result.data["final_estimate"].values, *radio.space.bounds.T)
            if np.isfinite(ends).all():
                summary["sinr_db"] = np.mean([10 * np.log10(radio.sinr(e)) for e in ends], axis=0)
        if "equilibrium" in summary:
            summary["notes"] += _note_missed_targets(radio, summary["equilibrium"])
        if self.judge == "full" or (self.judge == "auto" and work <= MOST_WORK):
            try:
                summary["least_powers"] = foschini_miljanic(radio)
            except InfeasibleTargetsError as error:
                summary["least_powers"] = None
                summary["notes"].append(str(error))
        return summary


def _note_missed_targets(game: WirelessGame, equilibrium: Floats) -> list[str]:
    """Learning converges even if targets are out of reach, so a note must say when they are."""
    expected = expected_game(game)
    wanting = (equilibrium >= expected.high) & (expected.gradient(equilibrium) > 0)
    links = f"{wanting.sum():,} of the {counted(game.channel.links, 'link')}"
    note = f"At the equilibrium, full power is too little to meet the SINR target of {links}."
    return [note] if wanting.any() else []


def _exact_work(game: WirelessGame) -> float:
    """Roughly the operations that the equilibrium takes if the expected payoffs are known."""
    frames, pairs = game.channel.gains.shape
    evaluations = _EXACT_EVALUATIONS * (game.channel.links if game.payoff == "sum-rate" else 1)
    return evaluations * frames * pairs * (_PER_FADED_PAIR if game.fading else _PER_UNFADED_PAIR)


def _sampled_work(game: WirelessGame) -> tuple[float, int]:
    """Roughly the operations with sampled payoffs, and the samples that `MOST_WORK` affords."""
    (frames, pairs), links = game.channel.gains.shape, game.channel.links
    unknowns = links * game.states
    packets = 0 if game.payoff.endswith("rate") else links * game.packets
    evaluations = unknowns * (_JACOBIAN_EVALUATIONS * unknowns + _RESPONSE_EVALUATIONS * links)
    per_sample = _PER_DRAW * (pairs + packets)
    samples = int(np.clip(MOST_WORK / (evaluations * per_sample), PYTHON_SAMPLES, COMPILED_SAMPLES))
    return float(evaluations * max(samples * per_sample, _PER_FRAME * frames)), samples
