"""A round of the wireless game, as kernels: from powers to SINR, and from SINR to payoffs.

`WirelessGame.table` chooses which of them run. They are defined here in the order of a round.
"""

import math
from typing import NamedTuple

import numpy as np

from equilearn._numba.fast_math import log1p
from equilearn._numba.kernels import inline, lean, unsigned
from equilearn._util.types import Floats, Ints

#: The natural logarithm of a power grows by this with each decibel.
PER_DECIBEL = math.log(10) / 10
#: A probability is kept within these, so that its odds have a finite logarithm.
_ALMOST_NEVER, _ALMOST_ALWAYS = 1e-300, 1 - 1e-16


class RadioState(NamedTuple):
    """What the kernels share. Arrays are (links, replicates) unless noted."""

    action: Floats
    power: Floats  # the actions themselves, unless they are in dBm
    sinr: Floats
    noise_and_interference: Floats
    payoff: Floats
    gradient: Floats
    signal: Floats  # the level of its own gain that each link sees before the next round
    state: Floats  # the level that it saw before this round
    fade: Floats  # (pairs, replicates) the factors |h|² on the gains
    first: Ints  # these four are the Channel's
    sender: Ints
    gains: Floats
    hold: int
    noise: Floats  # (links,)
    price: Floats  # (links,)
    target_db: Floats  # (links,) the SINR targets, or empty if the payoff has none
    edges: Floats  # (links, states − 1) the own gains at which the state changes
    bandwidth: float
    in_decibels: bool
    packets: int
    bits: int
    least_goodput: float  # a lower goodput is an outage; with 0, the payoff is the goodput itself
    rng: np.random.Generator


@inline
def _frame(radio: RadioState, t: int) -> int:
    """The frame of a trace that round t plays."""
    frames = len(radio.gains)
    return (t - 1) // radio.hold % frames if frames > 1 else 0


@lean
def to_milliwatts(radio: RadioState, t: int) -> None:
    action, power = radio.action.flat, radio.power.flat
    for i in range(radio.action.size):
        power[i] = math.exp(PER_DECIBEL * action[i])


@inline
def _sinr_of_width(radio: RadioState, t: int, width: int) -> None:
    power, sinr, unwanted, fade = radio.power, radio.sinr, radio.noise_and_interference, radio.fade
    first, sender, gains = radio.first, radio.sender, radio.gains[_frame(radio, t)]
    for j in range(len(power)):
        own, noise = unsigned(first[j]), radio.noise[j]
        for r in range(width):
            unwanted[j, r] = noise
        for k in range(unsigned(own + 1), unsigned(first[j + 1])):
            gain, i = gains[k], unsigned(sender[k])
            for r in range(width):
                unwanted[j, r] += gain * fade[k, r] * power[i, r]
        gain = gains[own]
        for r in range(width):
            sinr[j, r] = gain * fade[own, r] * power[j, r] / unwanted[j, r]


@lean
def compute_sinr(radio: RadioState, t: int) -> None:
    """SINR_j = g_jj |h_jj|² p_j / (σ_j² + Σ_{i≠j} g_ji |h_ji|² p_i)."""
    width = radio.power.shape[1]
    if width == 1:
        _sinr_of_width(radio, t, 1)  # the constant removes the inner loops
    else:
        _sinr_of_width(radio, t, width)


@lean
def shannon_rate(radio: RadioState, t: int) -> None:
    """Set each payoff to ln(1 + SINR), the capacity in nats."""
    payoff, sinr = radio.payoff.flat, radio.sinr.flat
    for i in range(radio.payoff.size):
        payoff[i] = log1p(sinr[i])


@inline
def _excess_db(radio: RadioState, j: int, r: int) -> float:
    """By how many decibels the link's SINR exceeds its target."""
    return np.log(radio.sinr[j, r]) / PER_DECIBEL - radio.target_db[j]


@lean
def miss_target(radio: RadioState, t: int) -> None:
    """Set each payoff to −(SINR in dB − target in dB)²."""
    payoff = radio.payoff
    for j in range(len(payoff)):
        for r in range(payoff.shape[1]):
            payoff[j, r] = -(_excess_db(radio, j, r) ** 2)


@inline
def _delivery_probability(sinr: float, bits: int) -> float:
    """An uncoded BPSK packet arrives if no bit is wrong. The bit error rate is ½ erfc(√SINR)."""
    return (1 - 0.5 * math.erfc(math.sqrt(max(sinr, 0.0)))) ** bits


@lean
def send_packets(radio: RadioState, t: int) -> None:
    """Send the round's packets through one fade. The payoff is the goodput, or −1 for an outage."""
    payoff, sinr, rng, least = radio.payoff.flat, radio.sinr.flat, radio.rng, radio.least_goodput
    for i in range(radio.payoff.size):
        probability, arrived = _delivery_probability(sinr[i], radio.bits), 0
        for _ in range(radio.packets):
            arrived += rng.random() < probability
        goodput = arrived / radio.packets
        payoff[i] = -1.0 * (goodput < least) if least > 0 else goodput


@lean
def expect_packets(radio: RadioState, t: int) -> None:
    """The mean of `send_packets` for this fade, which is smooth in the powers, for the judge."""
    payoff, sinr = radio.payoff.flat, radio.sinr.flat
    packets, least = radio.packets, radio.least_goodput
    for i in range(radio.payoff.size):
        probability = _delivery_probability(sinr[i], radio.bits)
        probability = payoff[i] = min(max(probability, _ALMOST_NEVER), _ALMOST_ALWAYS)
        if least > 0:
            # The lower tail of the binomial distribution, each term from the one before.
            odds, log_term = probability / (1 - probability), packets * math.log1p(-probability)
            payoff[i], arrived = 0.0, 0
            while arrived / packets < least:
                payoff[i] -= math.exp(log_term)
                log_term += math.log(odds * (packets - arrived) / (arrived + 1))
                arrived += 1


@lean
def charge_for_power(radio: RadioState, t: int) -> None:
    """Turn the quality in `payoff` into bandwidth x quality − price x power."""
    payoff, power, bandwidth = radio.payoff, radio.power, radio.bandwidth
    for j in range(len(payoff)):
        price = radio.price[j]
        for r in range(payoff.shape[1]):
            payoff[j, r] = bandwidth * payoff[j, r] - price * power[j, r]


@lean
def share_payoffs(radio: RadioState, t: int) -> None:
    """Give each link the sum of all payoffs."""
    payoff = radio.payoff
    for j in range(1, len(payoff)):
        for r in range(payoff.shape[1]):
            payoff[0, r] += payoff[j, r]
    for j in range(1, len(payoff)):
        for r in range(payoff.shape[1]):
            payoff[j, r] = payoff[0, r]


@lean
def rate_gradient(radio: RadioState, t: int) -> None:
    """The derivative of bandwidth x rate − price x power in the link's own action."""
    gradient, gains = radio.gradient, radio.gains[_frame(radio, t)]
    for j in range(len(gradient)):
        own = radio.first[j]
        for r in range(gradient.shape[1]):
            heard = radio.noise_and_interference[j, r] * (1 + radio.sinr[j, r])
            slope = radio.bandwidth * gains[own] * radio.fade[own, r] / heard - radio.price[j]
            gradient[j, r] = slope * PER_DECIBEL * radio.power[j, r] if radio.in_decibels else slope


@lean
def target_gradient(radio: RadioState, t: int) -> None:
    """The derivative of −bandwidth x (dB off the target)² − price x power in the link's action."""
    gradient = radio.gradient
    for j in range(len(gradient)):
        for r in range(gradient.shape[1]):
            per_db = PER_DECIBEL * radio.power[j, r]  # the power that one more decibel takes
            slope = -2 * radio.bandwidth * _excess_db(radio, j, r) - radio.price[j] * per_db
            gradient[j, r] = slope if radio.in_decibels else slope / per_db


@lean
def reveal_gain_level(radio: RadioState, t: int) -> None:
    """Tell each link the level of its own gain in the coming round."""
    signal, edges, gains = radio.signal, radio.edges, radio.gains[_frame(radio, t + 1)]
    for j in range(len(signal)):
        own = radio.first[j]
        for r in range(signal.shape[1]):
            gain, level = gains[own] * radio.fade[own, r], 0
            for edge in range(edges.shape[1]):
                level += gain > edges[j, edge]
            radio.state[j, r], signal[j, r] = signal[j, r], level
