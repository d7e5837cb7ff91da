"""Power control on an interference channel: the game of section 4 of Hanif et al."""

from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from equilearn._numba.pointers import Bound
from equilearn._util.arguments import checked
from equilearn._util.arrays import Stacked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.types import Floats
from equilearn.engine.game import BlockSpec, Table
from equilearn.engine.space import boxes
from equilearn.games.box import BoxBase, Expectation, add_noise, one_per_player, payoff_and_gradient
from equilearn.games.wireless import interference
from equilearn.games.wireless.channel import MOST_DECIBELS, Channel, from_decibels
from equilearn.games.wireless.fading import Rayleigh, Rician
from equilearn.games.wireless.rates import CommonPayoff, ExpectedPayoffs, power_of

Payoff = Literal["rate", "sum-rate", "goodput", "outage", "sinr-target"]
PowerUnit = Literal["linear", "dBm"]
#: The constants of the paper's example. It starts 10 above its equilibrium power p* = 3.9604.
PAPER: dict[str, Any] = {"bounds": (0.0, 20.0), "noise": 1.0, "bandwidth": 10.0, "price": 2.0}
PAPER_START = 13.9604
_PAPER_FADING = Rayleigh()
_DBM_HINT = " If powers are in dBm, say power_unit='dBm'."
#: The payoffs that offer gradients, each with its kernel.
_GRADIENTS = {"rate": interference.rate_gradient, "sinr-target": interference.target_gradient}
_MOST_STATES, _MOST_PACKETS, _MOST_BITS = 256, 10**5, 10**9
#: The noise power at −MOST_DECIBELS. Without any noise, a lone link's SINR would be infinite.
_LEAST_NOISE = 1e-30
#: How many quantiles stand for the fading when it is combined with the frames of a trace.
_FADE_POINTS = 256
#: A replicate's memory. A pair has a fade and the two parts of its scatter.
_BYTES_PER_LINK, _BYTES_PER_PAIR = 200.0, 24.0


def checked_targets(target_db: ArrayLike, links: int) -> Floats:
    """An SINR target in dB for each link."""
    targets = one_per_player("target_db", target_db, links)
    if np.abs(targets).max() > MOST_DECIBELS:
        raise InputError(f"target_db is in dB, and must lie within ±{MOST_DECIBELS}.")
    return targets


@checked
@dataclass(eq=False)
class WirelessGame(BoxBase):
    """Power control: wireless links share a frequency, and each chooses its transmit power.

    Link j sets its power p_j and is told one number, bandwidth x quality_j − price_j p_j. By
    default the quality is the rate ln(1 + SINR_j), with

        SINR_j = g_jj |h_jj|² p_j / (σ_j² + Σ_{i≠j} g_ji |h_ji|² p_i)

    for the channel's mean gains g and this round's fading h. This is the game of section 4 of
    Hanif, Tembine, Assaad and Zeghlache, "On the convergence of a Nash seeking algorithm with
    stochastic state dependent payoffs". A run also records `sinr` and, with states, `state`.

    Args:
        channel: The mean gains g.
        bounds: The least and the most power, as one (low, high) for all links or one for each.
        noise: σ², the noise power at the receivers: one number, or one for each link.
        power_unit: The unit of the actions, `bounds`, `start` and `noise`: "linear" or "dBm". With
            "dBm", prices are per mW.
        bandwidth: The weight ω of the quality. With 1 / ln 2, rates are in bit/s/Hz.
        price: κ, the price of a unit of power: one number, or one for each link.
        payoff: Selects the quality. For "rate" it is ln(1 + SINR), and for "sinr-target" it is
            −(SINR in dB − `target_db`)². Only these two offer gradients. For "goodput" it is the
            share of the round's packets that arrive. For "outage" it is −1 if that share is below
            `least_goodput`, and else 0. With "sum-rate", every link earns the sum of all links'
            "rate" payoffs.
        target_db: The SINR in dB at which "sinr-target" aims: one number, or one for each link.
            Under fading, the equilibrium puts the mean of the SINR in dB there.
        fading: `Rayleigh()`, `Rician(k)`, or None for gains that do not fade.
        reading_noise: The standard deviation of Gaussian noise on each payoff that a link is told.
        states: Before it acts, a link sees which of this many levels its own gain is at, from 0 for
            the weakest. The levels are equally likely, where the gain takes enough values.
        start: Each link's first power. By default, the middle of its bounds.
        packets: How many packets a link sends in a round, for "goodput" and "outage".
        bits: The uncoded BPSK bits in a packet. One wrong bit loses the packet.
        least_goodput: The share of the packets below which a round is an outage.
    """

    channel: Channel
    bounds: ArrayLike
    _: KW_ONLY
    noise: ArrayLike
    power_unit: PowerUnit = "linear"
    bandwidth: float = 1.0
    price: ArrayLike = 0.0
    payoff: Payoff = "rate"
    target_db: ArrayLike | None = None
    fading: Rician | None = _PAPER_FADING
    reading_noise: float = 0.0
    states: int = 1
    start: Stacked | None = None
    packets: int = 10
    bits: int = 100
    least_goodput: float = 0.5

    @classmethod
    def paper(cls, links: int = 2, cross: float = 0.01, **changes: Any) -> Self:
        """Make the example of Hanif et al.: direct gains of 1, σ² = 1, ω = 10 and κ = 2.

        Powers lie in [0, 20] and start from 13.9604, unless other bounds are given.

        Args:
            links: The number of links.
            cross: The linear gain from each transmitter to the other links' receivers.
            **changes: Arguments of `WirelessGame` that take the place of the paper's.
        """
        start: dict[str, Any] = {} if "bounds" in changes else {"start": PAPER_START}
        game = cls(Channel.symmetric(links, cross), **(PAPER | start | changes))
        game.space = replace(game.space, start_given=changes.get("start") is not None)
        return game

    def __post_init__(self) -> None:
        self._check_options()
        links, self._in_decibels = self.channel.links, self.power_unit == "dBm"
        self.space = boxes(np.ones(links, int), self.bounds, self.start, self.states)
        self.offers = frozenset(["payoff", "gradient"] if self.payoff in _GRADIENTS else ["payoff"])
        self.prices: Floats = one_per_player("price", self.price, links)
        if self._in_decibels:
            noise = one_per_player("noise", self.noise, links)
            if max(np.abs(noise).max(), np.abs(self.space.bounds).max()) > MOST_DECIBELS:
                raise InputError(f"bounds and noise must lie within ±{MOST_DECIBELS} dBm.")
            self.noise_power = from_decibels(noise)
        else:
            one_per_player(
                "The least power in bounds", self.space.bounds[:, 0], links, 0, _DBM_HINT
            )
            self.noise_power = one_per_player("noise", self.noise, links, _LEAST_NOISE, _DBM_HINT)
        self._targets_db = self._find_targets()
        self._level_edges, self._packet_kernel = self._find_level_edges(), interference.send_packets

    def _check_options(self) -> None:
        check_number("bandwidth", self.bandwidth, above=0)
        check_number("reading_noise", self.reading_noise, least=0)
        check_number("least_goodput", self.least_goodput, above=0, most=1)
        check_count("states", self.states, most=_MOST_STATES)
        check_count("packets", self.packets, most=_MOST_PACKETS)
        check_count("bits", self.bits, most=_MOST_BITS)

    def _find_targets(self) -> Floats:
        """Each link's SINR target in dB, or an empty array if the payoff has none."""
        if (self.payoff == "sinr-target") != (self.target_db is not None):
            raise InputError(
                "target_db and the payoff 'sinr-target' go together. Give both or neither."
            )
        if self.target_db is None:
            return np.zeros(0)
        # An SINR of 0 is infinitely many decibels from any target.
        if not self._in_decibels and not self.space.bounds[:, 0].all():
            raise InputError(
                "With SINR targets, the least power in bounds must be above 0. Raise it, or give "
                "the powers in dBm with power_unit='dBm'."
            )
        if not (heard := self.channel.gains[:, self.channel.first[:-1]].all(axis=0)).all():
            raise InputError(
                f"Link {heard.argmin()} has no gain to its own receiver in some frames, so it can "
                "have no SINR target. Give it a gain in each frame, or use channel.averaged()."
            )
        return checked_targets(self.target_db, self.channel.links)

    def _find_level_edges(self) -> Floats:
        """The values of each link's own faded gain that divide `states` equally likely levels."""
        own = self.channel.gains[:, self.channel.first[:-1]].T
        shares = np.arange(1, self.states) / self.states
        if not len(shares):
            return np.zeros((len(own), 0))
        if self.fading is None:
            return np.ascontiguousarray(np.quantile(own, shares, axis=1).T)
        if own.shape[1] == 1:
            return own * self.fading.quantiles(shares)
        fades = self.fading.quantiles((np.arange(_FADE_POINTS) + 0.5) / _FADE_POINTS)
        return np.array([np.quantile(np.outer(gains, fades), shares) for gains in own])

    def table(self, spec: BlockSpec) -> Table:
        table, channel = Table(self.space, spec), self.channel
        payoff, gradient = payoff_and_gradient(table)
        state = interference.RadioState(
            table.action,
            np.zeros_like(table.action) if self._in_decibels else table.action,
            sinr=np.zeros_like(table.action),
            noise_and_interference=np.zeros_like(table.action),
            payoff=payoff,
            gradient=gradient,
            signal=table.signal,
            state=np.zeros_like(table.signal),
            fade=np.ones((len(channel.sender), spec.width)),
            first=channel.first,
            sender=channel.sender,
            gains=channel.gains,
            hold=int(channel.hold),
            noise=self.noise_power,
            price=self.prices,
            target_db=self._targets_db,
            edges=self._level_edges,
            bandwidth=float(self.bandwidth),
            in_decibels=self._in_decibels,
            packets=int(self.packets),
            bits=int(self.bits),
            least_goodput=float(self.least_goodput) if self.payoff == "outage" else 0.0,
            rng=spec.rng,
        )
        table.moves = [Bound(kernel, state) for kernel in self._kernels(spec.needs)]
        add_noise(table, self.reading_noise)
        # Each round ends by drawing the next one's channel, so that links can see it first.
        ahead = [self.fading.mover(state.fade.ravel(), spec.rng)] if self.fading else []
        ahead += [Bound(interference.reveal_gain_level, state)] if self.states > 1 else []
        for move in ahead:
            move(0)
        table.moves += ahead
        table.watched = {"sinr": state.sinr} | ({"state": state.state} if self.states > 1 else {})
        return table

    def _kernels(self, needs: Collection[str]) -> list[Callable[..., None]]:
        """The kernels that lead from the actions to the kinds of feedback that the rules need."""
        kernels = [interference.to_milliwatts] if self._in_decibels else []
        kernels.append(interference.compute_sinr)
        if "payoff" in needs:
            kernels += [self._quality_kernel(), interference.charge_for_power]
            if self.payoff == "sum-rate":
                kernels.append(interference.share_payoffs)
        if "gradient" in needs:
            kernels.append(_GRADIENTS[self.payoff])
        return kernels

    def _quality_kernel(self) -> Callable[..., None]:
        if self.payoff == "sinr-target":
            return interference.miss_target
        return interference.shannon_rate if self.pays_rates else self._packet_kernel

    @property
    def pays_rates(self) -> bool:
        """Whether the payoff is "rate" or "sum-rate"."""
        return self.payoff in ("rate", "sum-rate")

    def measures(self) -> dict[str, tuple[str, ...]]:
        return dict.fromkeys(["sinr", "state"] if self.states > 1 else ["sinr"], ("player",))

    def expectation(self) -> Expectation | None:
        line_of_sight = self.fading and self.fading.k_factor
        if self.payoff != "sinr-target" and (line_of_sight or not self.pays_rates):
            return None
        separate = ExpectedPayoffs(
            self.space,
            self.channel,
            noise=self.noise_power,
            bandwidth=self.bandwidth,
            price=self.prices,
            targets_db=self._targets_db,
            fading=self.fading,
            in_decibels=self._in_decibels,
        )
        return CommonPayoff(separate) if self.payoff == "sum-rate" else separate

    def for_sampling(self) -> tuple[Self, int]:
        # One round for each frame, and no randomness but the fading.
        quiet = replace(self, channel=replace(self.channel, hold=1), reading_noise=0.0)
        quiet._packet_kernel = interference.expect_packets
        return quiet, len(self.channel.gains)

    def usage(self, action: Floats) -> tuple[Floats, Floats]:
        return power_of(action, self._in_decibels)

    def at_mean_gains(self) -> Self:
        """Return the game with every gain at its mean, whose equilibrium Hanif et al. call p*."""
        return replace(self, channel=self.channel.averaged(), fading=None, states=1)

    def sinr(self, action: ArrayLike) -> Floats:
        """Return each link's SINR at the mean gains, as a plain ratio.

        Args:
            action: The powers in the game's `power_unit`: one for all links, or one for each.
        """
        channel = self.channel
        power, _ = self.usage(one_per_player("action", action, channel.links))
        heard = channel.gains.mean(axis=0) * power[channel.sender]
        own = heard[channel.first[:-1]]
        heard[channel.first[:-1]] = (
            self.noise_power
        )  # so each receiver's sum is noise + interference
        return own / np.add.reduceat(heard, channel.first[:-1])

    def describe(self) -> dict[str, Any]:
        action = "power (dBm)" if self._in_decibels else "power"
        names = {"players": list(self.channel.names)} if self.channel.names else {}
        return {"kind": "box", "name": "wireless", "action": action} | names

    def footprint(self) -> float:
        return _BYTES_PER_LINK * self.channel.links + _BYTES_PER_PAIR * len(self.channel.sender)
