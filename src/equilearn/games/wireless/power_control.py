"""Two textbook methods of power control that know every gain, to measure learners against.

Both work on the mean gains, and so take no account of fading.
"""

from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count
from equilearn._util.types import Floats
from equilearn.games.wireless.channel import MOST_DECIBELS, from_decibels
from equilearn.games.wireless.game import WirelessGame, checked_targets

#: A power may pass its bound, or fall short of what its target needs, by this share: rounding.
_ROUNDING = 1e-9
#: A message says to this many decibels how far infeasible targets must be lowered.
_DECIBEL_STEP = 0.01
#: Lowered by this many steps, the highest target becomes the lowest that a game takes.
_MOST_STEPS = round(2 * MOST_DECIBELS / _DECIBEL_STEP)
_MOST_ITERATIONS = 10**7


class InfeasibleTargetsError(InputError):
    """No powers within the bounds meet all the SINR targets."""


@checked
def foschini_miljanic(game: WirelessGame, target_db: ArrayLike | None = None) -> Floats:
    """Return the least powers with which every link meets its SINR target, at the mean gains.

    They are the fixed point of the iteration of Foschini and Miljanic (1993),

        p_j ← p_j x target_j / SINR_j,

    and are found here by linear solves. A link that needs less than its least power sends at that
    power, and exceeds its target. Prices play no part.

    Args:
        game: Gives the gains, the noise and the bounds.
        target_db: The target in dB, for all links or for each. By default, the game's own.

    Returns:
        Each link's power, in the game's `power_unit`.

    Raises:
        InputError: The targets are infeasible. The message says why, and by how many dB they must
            be lowered.
    """
    target_db = game.target_db if target_db is None else target_db
    if target_db is None:
        raise InputError("This game has no SINR targets of its own, so give target_db.")
    targets = checked_targets(target_db, game.channel.links)
    powers = _least_powers(game, targets)
    if powers is None or _too_high(game, powers).any():
        raise InfeasibleTargetsError(
            f"The SINR targets are infeasible at the mean gains: {_obstacle(game, powers)}. "
            f"Lower all targets by at least {_shortfall(game, targets):.2f} dB."
        )
    return _as_actions(game, powers)


@checked
def wmmse(game: WirelessGame, iterations: int = 2000) -> Floats:
    """Return the powers that the WMMSE algorithm finds for the sum rate, at the mean gains.

    This is the weighted minimum mean square error algorithm of Shi, Razaviyayn, Luo and He (2011),
    for single antennas. It starts at full power, and no iteration lowers the sum of the rates less
    the cost of the powers. It tends to a stationary point of that sum, which need not be the best.

    Args:
        game: A game with the payoff "rate" or "sum-rate".
        iterations: How many iterations are run. At high SINRs each moves the powers little, and
            more may still gain.

    Returns:
        Each link's power, in the game's `power_unit`.
    """
    check_count("iterations", iterations, most=_MOST_ITERATIONS)
    if not game.pays_rates:
        raise InputError(
            f"WMMSE maximises rates, and this game's payoff is {game.payoff!r}. "
            "Give it a game with payoff='rate'."
        )
    own, cross = _gains_over_noise(game)
    caused, (low, high) = cross.T, _power_bounds(game)
    powers, price = high, game.prices / game.bandwidth
    for _ in range(iterations):
        # In the paper's symbols, the power is v², the weight w is 1 + SINR, and u is the receiver.
        unwanted = 1 + cross @ powers
        sinr = own * powers / unwanted
        weighted = sinr / (unwanted + own * powers)  # w u²
        cost = own * weighted + caused @ weighted + price
        # A cost that is not positive comes of a subsidy, under which full power is best.
        growth = np.divide(own / unwanted, cost, out=np.zeros(len(own)), where=cost > 0)
        powers = np.where(cost > 0, np.clip(powers * growth**2, low, high), high)
    return _as_actions(game, powers)


def _gains_over_noise(game: WirelessGame) -> tuple[Floats, Any]:
    """Each link's own mean gain, and a sparse matrix of the others with a row for each receiver."""
    from scipy.sparse import csr_array

    channel = game.channel
    gains = channel.gains.mean(axis=0) / game.noise_power[channel.receiver]
    own = gains[channel.first[:-1]]
    gains[channel.first[:-1]] = 0.0
    return own, csr_array((gains, channel.sender, channel.first), copy=True)


def _power_bounds(game: WirelessGame) -> Floats:
    """The least and the most linear powers, as two rows."""
    return game.usage(game.space.bounds.T)[0]


def _in_unit(game: WirelessGame, powers: Floats) -> Floats:
    return 10 * np.log10(powers) if game.power_unit == "dBm" else powers


def _as_actions(game: WirelessGame, powers: Floats) -> Floats:
    return np.clip(_in_unit(game, powers), *game.space.bounds.T)


def _too_high(game: WirelessGame, powers: Floats) -> np.ndarray:
    return powers > _power_bounds(game)[1] * (1 + _ROUNDING)


def _least_powers(game: WirelessGame, targets_db: Floats) -> Floats | None:
    """The least powers that meet the targets if there is no upper bound, or None if none do.

    All links begin at their least power. Those that fall short are raised to meet their targets
    exactly, which may leave more links short (the method of Chandrasekaran, 1970).
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    own, cross = _gains_over_noise(game)
    alone = from_decibels(targets_db) / own  # what each link needs against the noise alone
    coupling, low = sparse.diags_array(alone) @ cross, _power_bounds(game)[0]
    powers, raised = low.copy(), np.zeros(len(own), bool)
    while (short := ~raised & (alone + coupling @ powers > powers * (1 + _ROUNDING))).any():
        raised |= short
        system = sparse.eye_array(raised.sum()) - coupling[raised][:, raised]
        needed = (alone + coupling @ np.where(raised, 0.0, low))[raised]
        try:
            powers[raised] = splu(system.tocsc()).solve(needed)
        except RuntimeError:  # the system is singular, so the targets are only just out of reach
            return None
        # By the Perron-Frobenius theorem, the solution is positive only if the iteration converges.
        if not (powers[raised] > 0).all():
            return None
    return powers


def _obstacle(game: WirelessGame, powers: Floats | None) -> str:
    if powers is None:
        return "the links interfere too much for any powers to meet them"
    link = np.where(_too_high(game, powers), powers, 0).argmax()
    needed, most = _in_unit(game, powers)[link], game.space.bounds[link, 1]
    name = game.channel.names[link] if game.channel.names else link
    unit = " dBm" if game.power_unit == "dBm" else ""
    return f"link {name} needs a power of {needed:.4g}{unit}, and its most is {most:.4g}{unit}"


def _shortfall(game: WirelessGame, targets_db: Floats) -> float:
    """The least number of decibels by which all targets must fall to be feasible, by bisection."""

    def feasible(steps: int) -> bool:
        powers = _least_powers(game, targets_db - steps * _DECIBEL_STEP)
        return powers is not None and not _too_high(game, powers).any()

    return _DECIBEL_STEP * bisect_left(range(_MOST_STEPS), True, key=feasible)
