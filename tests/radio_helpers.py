"""Plain ways to look at a game over boxes, without the judge."""

import numpy as np
from scipy.integrate import quad

from equilearn._util.machine import Workers
from equilearn.engine.game import BlockSpec
from equilearn.games.wireless.channel import Channel
from equilearn.games.wireless.game import WirelessGame


def rounds_at(game, action, rounds=1, width=1, kind="payoff", seed=0):
    """The feedback (rounds, players, width) of a fixed action, and each round's signals."""
    rng = np.random.default_rng(seed)
    table = game.table(BlockSpec(width, rounds, frozenset([kind]), rng, Workers(1)))
    table.action[:] = np.reshape(action, (-1, 1))
    feedback, signals = [], []
    for t in range(1, rounds + 1):
        signals.append(table.signal.copy())
        for move in table.moves:
            move(t)
        feedback.append(table.feedback[kind].copy())
    return np.array(feedback), np.array(signals)


def agrees(draws, expected):
    """Whether the mean over the last axis is within four standard errors of what is expected."""
    error = draws.std(axis=-1) / np.sqrt(draws.shape[-1])
    return (np.abs(draws.mean(axis=-1) - expected) <= 4 * error + 1e-12).all()


def rayleigh_rate(own, others):
    """E ln(1 + SINR) = ∫ P(SINR > x) / (1 + x) dx, for mean received powers over the noise."""

    def tail(x):
        return np.exp(-x / own) / np.prod(1 + x * np.asarray(others) / own) / (1 + x)

    return quad(tail, 0, np.inf, epsabs=1e-12, epsrel=1e-12)[0]


def uplink_gains(seed):
    """Linear gains, with a row for each receiver, of seven hexagonal cells with a user in each."""
    rng = np.random.default_rng(seed)
    cells = np.r_[0, 500 * np.exp(1j * np.pi / 3 * np.arange(6))]
    users = cells + 250 * np.sqrt(rng.uniform(0.02, 1, 7)) * np.exp(2j * np.pi * rng.random(7))
    km = np.abs(cells[:, None] - users) / 1000
    return 10 ** (-(128.1 + 37.6 * np.log10(km) + 8 * rng.normal(size=(7, 7))) / 10)


def uplink(seed, unit="dBm", **options):
    """A game on `uplink_gains`, with powers from −37 to 23 dBm and noise at −116 dBm."""
    levels = np.array([-37.0, 23.0, -116.0])
    low, high, noise = levels if unit == "dBm" else 10 ** (levels / 10)
    channel = Channel.from_matrix(uplink_gains(seed), unit="linear", rows="receivers")
    keys = {"bounds": (low, high), "noise": noise, "power_unit": unit, "fading": None}
    return WirelessGame(channel, **keys | options)
