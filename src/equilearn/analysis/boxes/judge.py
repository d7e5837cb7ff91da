"""Computes equilibria, optima and gaps of a game over boxes, from its expected payoffs."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import Seed, checked
from equilearn._util.errors import InputError, check_count
from equilearn._util.types import Floats
from equilearn.analysis.boxes.best_response import best_responses, free_rows, nash_point
from equilearn.analysis.boxes.optimum import best_optimum, starting_points
from equilearn.analysis.boxes.prices import refine_by_pricing, steering_prices
from equilearn.analysis.boxes.sampling import Sampled, expected_game
from equilearn.engine.game import Game
from equilearn.engine.result_kinds import Run
from equilearn.games.box import BoxBase
from equilearn.games.wireless.game import WirelessGame
from equilearn.games.wireless.power_control import InfeasibleTargetsError, foschini_miljanic, wmmse

#: The probing loss is a mean over this many rounds.
PROBING_ROUNDS = 500
#: The most observable states. Each takes a pass over the record.
_MOST_STATES = 10_000
#: Dominance below this share of the curvature is within the error of finite differences.
_LEAST_DOMINANCE = 1e-6
#: An action may lie this share of the range outside its bounds, as after rounding.
_BOUND_SLACK = 1e-9


class NoEquilibriumError(InputError):
    """The search ended without an equilibrium. A game need not have one."""


@dataclass(frozen=True)
class Point:
    """An action of all players, with what the judge found there.

    Attributes:
        action: All players' coordinates, with a column for each state if they observe states.
        payoffs: Each player's expected payoff.
        epsilon: The most that one player gains by moving alone.
        method: How the expected payoffs were found.
        error: The standard error of each coordinate of an equilibrium, which is 0 if the payoffs
            are exact. It is None for an optimum.
    """

    action: Floats
    payoffs: Floats
    epsilon: float
    method: str
    error: Floats | None = None

    @property
    def welfare(self) -> float:
        """The sum of the players' expected payoffs."""
        return float(self.payoffs.sum())


@dataclass(frozen=True)
class Assumptions:
    """Whether the assumptions of Hanif et al. (2012) hold at a point.

    Attributes:
        a3: Whether every gradient is 0 and every curvature negative, as at a strict local maximum
            of each payoff. This fails on a bound that binds.
        a4: Whether every dominance is positive, so that the Jacobian is diagonally dominant.
        gradient: For each coordinate, the derivative of its player's payoff with respect to it.
        curvature: The corresponding second derivative.
        dominance: The size of each curvature, less the summed sizes of the cross derivatives.
    """

    a3: bool
    a4: bool
    gradient: Floats
    curvature: Floats
    dominance: Floats


@checked
def estimate_by_state(result: Run, states: int) -> Floats:
    """Return what players who observe states have learned to play in each state.

    Args:
        result: A result of `play` that recorded `state` and `estimate`.
        states: The game's number of states.

    Returns:
        By (coordinate, state), the last estimate recorded in that state, as a mean over the
        replicates. It is NaN for a state that was never recorded.
    """
    data = result.data
    if not {"state", "estimate"} <= set(data):
        raise InputError("result must be a run with states that kept state and estimate.")
    check_count("states", states, least=int(data["state"].max()) + 1, most=_MOST_STATES)
    seen = data["state"].isel(player=data["owner"])
    rounds = [data["round"].where(seen == state) for state in range(states)]
    latest = [data["estimate"].where(r == r.max("round")) for r in rounds]
    return np.column_stack([estimate.mean(["round", "replicate"]) for estimate in latest])


@checked
class BoxJudge:
    """Computes equilibria, optima and gaps of a game over boxes, from its expected payoffs.

    Those payoffs are exact where the game knows its expectation. Otherwise they are means over
    random draws, which are the same for every action. Numbered definitions and assumptions are
    those of Hanif, Tembine, Assaad and Zeghlache (2012).

    Wherever a method takes an action, that is all players' coordinates in one row, or one number
    for all of them. If players observe states, it may have a column for each state.

    Args:
        game: A game over boxes. A user's payoff must draw only from the generator that it is given.
        samples: The number of draws. Giving it forces sampling. By default a game that must be
            sampled gets 32,768 draws if it is compiled, and 2,048 if it is plain Python.
        seed: Fixes the draws, and the random starts of searches.
    """

    def __init__(self, game: Game, *, samples: int | None = None, seed: Seed = 0) -> None:
        self.expected = expected_game(game, samples, seed)
        self.game, self.samples, self.seed = game, samples, seed
        self._priced = game if isinstance(game, BoxBase) else BoxBase()

    def payoffs(self, action: ArrayLike) -> Floats:
        """Return each player's expected payoff.

        Args:
            action: What all players play.
        """
        return self.expected.payoffs(self._flat(action))

    def epsilon(self, action: ArrayLike) -> float:
        """Return the most that one player gains by moving alone.

        This is the least ε for which the action is an ε-Nash point (Definition 3).

        Args:
            action: What all players play.
        """
        return float(best_responses(self.expected, self._flat(action)).gain.max())

    def best_response(self, action: ArrayLike) -> Floats:
        """Return what each player would best play if the others kept to `action`.

        Each coordinate is searched on its own, on 17 points and then around the best. So a narrow
        peak, or a gain that needs two coordinates to move at once, can be missed.

        Args:
            action: What all players play.
        """
        return self._shaped(best_responses(self.expected, self._flat(action)).action)

    def equilibrium(self, near: ArrayLike | None = None) -> Point:
        """Find a Nash equilibrium of the expected game (Definition 1, or 2 with states).

        Args:
            near: Where the search starts, which decides among several equilibria. By default, the
                game's start.

        Returns:
            A `Point`, with the `action`, `payoffs`, `welfare`, `epsilon`, `method` and `error`.

        Raises:
            InputError: No equilibrium was found. A game need not have one.
        """
        expected = self.expected
        found = nash_point(
            expected, expected.space.start if near is None else self._flat(near, "near")
        )
        if found is None:
            raise NoEquilibriumError(
                "No equilibrium was found: the players' best responses keep moving. "
                "The game may have none. Try another point to start near, or more samples."
            )
        action, epsilon = found
        error = self._shaped(self._error(action))
        return Point(self._shaped(action), self.payoffs(action), epsilon, expected.method, error)

    def mean_gain_equilibrium(self, near: ArrayLike | None = None) -> Point:
        """Find the equilibrium of a `WirelessGame` whose gains are frozen at their means.

        This is the p* of Hanif et al. Under fading, the game's own equilibrium generally differs.

        Args:
            near: Where the search starts. By default, the game's start.

        Returns:
            A `Point` as `equilibrium` gives it, with the payoffs of the frozen game.
        """
        if not isinstance(self.game, WirelessGame):
            raise InputError("Only a WirelessGame has gains to freeze.")
        frozen = BoxJudge(self.game.at_mean_gains(), samples=self.samples, seed=self.seed)
        return replace(frozen.equilibrium(near), method="gains frozen at their means")

    def assumptions(self, action: ArrayLike | None = None) -> Assumptions:
        """Test assumptions A3 (a strict local maximum) and A4 (diagonal dominance).

        Args:
            action: Where to test them. By default, at the equilibrium.

        Returns:
            The answers as `a3` and `a4`, with each coordinate's `gradient`, `curvature` and
            `dominance`.
        """
        expected = self.expected
        point = self._flat(self.equilibrium().action if action is None else action)
        gradient, jacobian = expected.gradient(point), expected.jacobian(point)
        curvature = jacobian.diagonal()
        dominance = 2 * np.abs(curvature) - abs(jacobian).sum(axis=1)
        stationary = np.abs(gradient) <= -curvature * expected.scale * expected.difference_width
        a3 = (stationary & (curvature < 0)).all()
        a4 = (dominance > _LEAST_DOMINANCE * np.abs(curvature)).all()
        return Assumptions(bool(a3), bool(a4), gradient, curvature, dominance)

    def optimum(self, starts: int = 16) -> Point:
        """Find the social optimum: the action with the largest sum of expected payoffs.

        It is the best of several local searches. In a `WirelessGame` one more starts from the
        powers of `wmmse` or `foschini_miljanic`, so the optimum is at least as good as those.

        Args:
            starts: The number of local searches.

        Returns:
            A `Point`, whose `welfare` is that sum.
        """
        points = starting_points(self.expected, starts, self.seed)
        best = best_optimum(self.expected, [*points, *map(self._flat, _known_answers(self.game))])
        best = refine_by_pricing(self.expected, best, self._priced.usage)
        method = self.expected.method
        return Point(self._shaped(best), self.payoffs(best), self.epsilon(best), method)

    def price_of_anarchy(self, starts: int = 16) -> float | None:
        """Return the optimum's welfare over that of the worst equilibrium found.

        This is the price of anarchy (Koutsoupias and Papadimitriou, 1999).

        Args:
            starts: The number of points from which equilibria and the optimum are sought.

        Returns:
            The ratio, or None unless the worst equilibrium's welfare is positive.
        """
        tried = starting_points(self.expected, starts, self.seed)
        found = [nash_point(self.expected, start) for start in tried]
        points = [entry[0] for entry in found if entry] or [self._flat(self.equilibrium().action)]
        welfare = [self.payoffs(point).sum() for point in points]
        best = max(self.optimum(starts).welfare, *welfare)
        return float(best / min(welfare)) if min(welfare) > 0 else None

    def optimal_prices(self, optimum: ArrayLike | None = None) -> Floats | None:
        """Return the prices under which the social optimum is an equilibrium.

        Each player is charged the harm that one more unit of its action does to the others, which
        is the interference pricing of Huang, Berry and Honig (2006). A player on a bound is charged
        more if that would not keep it there.

        Args:
            optimum: The action to make an equilibrium. By default, the one that `optimum` finds.

        Returns:
            A price for each coordinate, or None if no prices hold the players there. For a
            `WirelessGame` these are the prices κ to use. Elsewhere they are a charge per unit of
            action.
        """
        self._refuse_states("One price cannot steer the actions of several states")
        point = self._flat(self.optimum().action if optimum is None else optimum, "optimum")
        extra = steering_prices(self.expected, point, self._priced.usage)
        return None if extra is None else self._priced.prices + extra

    def probing_loss(self, result: Run) -> Floats:
        """Return the payoff that each player lost per round because all added probes to estimates.

        It is a weighted mean of expected payoffs over the last 500 rounds of the first replicate.

        Args:
            result: A run of this game that recorded `action` and `estimate` in each of those
                rounds. A sparser record would alias the sinusoidal probes.
        """
        self._refuse_states("A run records the estimate of only one state at a time")
        end = result.data.isel(replicate=0, round=slice(-PROBING_ROUNDS, None))
        if len(end["round"]) < PROBING_ROUNDS or np.ptp(end["round"].values) >= PROBING_ROUNDS:
            raise InputError(
                f"The probing loss needs a result with each of the last {PROBING_ROUNDS} rounds. "
                f"Play with record=Record(at=range(rounds - {PROBING_ROUNDS}, rounds))."
            )
        if not {"action", "estimate"} <= set(end):
            raise InputError("The probing loss needs a result that keeps action and estimate.")
        if end["action"].shape[-1] != self.game.space.rows:
            raise InputError("result is not of a run on this game: their sizes differ.")
        pairs = zip(end["estimate"].values, end["action"].values, strict=True)
        losses = [self.payoffs(estimate) - self.payoffs(probe) for estimate, probe in pairs]
        # A Hann window suppresses the bias from a probe's unfinished period.
        return np.average(losses, axis=0, weights=np.hanning(PROBING_ROUNDS))

    def _refuse_states(self, why: str) -> None:
        if self.game.space.states > 1:
            raise InputError(f"{why}. Judge the game with states=1.")

    def _flat(self, action: ArrayLike, name: str = "action") -> Floats:
        """Check a user's action, and return it as one row with a value for each state."""
        rows, states = self.game.space.rows, self.game.space.states
        values = np.asarray(action, float).ravel()
        if values.size not in (1, rows, rows * states) or not np.isfinite(values).all():
            raise InputError(f"{name} must be {rows} finite numbers, not {action!s:.80}.")
        point = np.repeat(values, rows * states // values.size)
        slack = _BOUND_SLACK * self.expected.scale
        inside = np.clip(point, self.expected.low, self.expected.high)
        if (outside := np.abs(point - inside) > slack).any():
            raise InputError(
                f"{name} holds {point[outside][0]:g}, which lies outside the game's bounds."
            )
        return inside

    def _shaped(self, values: Floats) -> Floats:
        states = self.game.space.states
        return values.reshape(-1, states) if states > 1 else values

    def _error(self, action: Floats) -> Floats:
        """Return the standard error of a sampled equilibrium, by the delta method.

        The inverse Jacobian carries three errors of the gradient over to the action: its scatter
        between batches, the bias of its differences, and its remainder when the search ended.
        """
        expected, error = self.expected, np.zeros(len(action))
        if isinstance(expected, Sampled):
            gradient = expected.gradient(action)
            free = free_rows(expected, action, gradient)
            inverse = np.linalg.pinv(expected.jacobian(action)[np.ix_(free, free)])
            parts = *expected.gradient_errors(action), gradient
            batches, bias, rest = (inverse @ part[free] for part in parts)
            count = batches.shape[1]
            variance = (batches**2).sum(axis=1) / max(count**2 - count, 1)
            error[free] = np.sqrt(variance + bias**2 + rest**2)
        return error


def _known_answers(game: Game) -> list[Floats]:
    """Return the powers that the textbook method for a wireless game's payoff gives, if any."""
    if isinstance(game, WirelessGame) and game.pays_rates:
        return [wmmse(game)]
    if isinstance(game, WirelessGame) and game.target_db is not None:
        with suppress(InfeasibleTargetsError):
            return [foschini_miljanic(game)]
    return []
