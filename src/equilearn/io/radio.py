"""Reads radio data: a matrix of gains, the positions of links, or a trace of readings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.files import PathLike
from equilearn._util.machine import check_memory
from equilearn._util.types import Floats
from equilearn.games.wireless.channel import (
    MOST_DECIBELS,
    Channel,
    GainUnit,
    Orientation,
    linear_gains,
)
from equilearn.io.tables.header import heading_key
from equilearn.io.tables.matrix import read_matrix
from equilearn.io.tables.sheet import Sheet, naming, read_sheet
from equilearn.roads.model.ids import id_array

Source: TypeAlias = PathLike | pd.DataFrame
_ENDS = {
    "src": ["tx", "transmitter", "source", "sender", "from"],
    "dst": ["rx", "receiver", "destination", "to"],
}
#: For the spellings of each unit of time, its length in seconds.
_TIME_UNITS = {
    "ns|nanoseconds?": 1e-9,
    "[uµμ]s|microseconds?": 1e-6,
    "ms|msec|milliseconds?": 1e-3,
    "s|secs?|seconds?|utc|unix|epoch": 1.0,
    "min|minutes?": 60.0,
    "h|hours?": 3600.0,
}
_TIME_HEADINGS = [
    f"{word}_{unit}"
    for word in ("time", "timestamp")
    for unit in ("s", "ms", "us", "ns", "min", "h")
]
_READINGS = {
    "gain": ["gain_db", "path_gain"],
    "rssi": ["mean_rssi", "rssi_dbm", "rss", "rsrp", "received_power"],
    "time": ["datetime", "timestamp", "seconds", *_TIME_HEADINGS],
    "channel": [],
}
_MOST_LINEAR_GAIN = 1e30  # MOST_DECIBELS as a ratio
_MOST_FRAMES = 1e9
# This allows for the copies that pandas makes while it fills the gaps of a trace.
_BYTES_PER_GAIN = 40.0
# A time on the edge of a frame must not fall short of it by rounding.
_FRAME_ROUNDING = 1e-6


def _name(source: Source) -> str:
    return "The data frame" if isinstance(source, pd.DataFrame) else str(source)


@checked
def read_gains(
    source: Source, *, unit: GainUnit, rows: Orientation, decimal: str | None = None
) -> Channel:
    """Read a wireless channel from a square table of gains.

    The diagonal holds each link's own gain, and the other cells hold the gains of interference. A
    blank cell is a pair that does not interfere. Labels, if there are any, become the links' names.

    Args:
        source: The path of a delimited text file, or a data frame.
        unit: "dB" or "linear".
        rows: What the rows stand for: "receivers" or "transmitters".
        decimal: The decimal mark, "." or ",". It is needed only if the numbers leave it open.

    Returns:
        The channel, for a `WirelessGame`.
    """
    unheard = -np.inf if unit == "dB" else 0.0
    with naming("source", source):
        matrix = read_matrix(source, default=unheard, finite=False, decimal=decimal)
    try:
        channel = Channel.from_matrix(matrix.values, unit=unit, rows=rows)
    except InputError as error:
        raise InputError(f"{_name(source)}: {error}") from None
    return channel if matrix.rows is None else replace(channel, names=tuple(map(str, matrix.rows)))


@checked
def read_positions(source: Source, *, decimal: str | None = None) -> tuple[Floats, Floats]:
    """Read the positions of each link's transmitter and receiver.

    The table has a row for each link, with the columns tx_x, tx_y, rx_x and rx_y in metres. The
    heights tx_z and rx_z are optional.

    Args:
        source: The path of a delimited text file, or a data frame.
        decimal: The decimal mark, "." or ",". It is needed only if the numbers leave it open.

    Returns:
        The transmitters and the receivers, each an array with a row of coordinates for each link,
        as `channel_from_positions` takes them.
    """
    ends = {"tx": "transmitter", "rx": "receiver"}

    def columns(axes: str) -> dict[str, list[str]]:
        return {f"{e}_{a}": [f"{a}_{e}", f"{ends[e]}_{a}"] for e in ends for a in axes}

    with naming("source", source):
        sheet = read_sheet(source, columns("xy"), columns("z"), decimal=decimal)
    axes = "xyz" if "tx_z" in sheet and "rx_z" in sheet else "xy"
    if axes == "xy" and ("tx_z" in sheet or "rx_z" in sheet):
        raise InputError(f"{sheet.source} has the height of one end only. Give tx_z and rx_z.")
    for heading in (sheet.headings[name] for name in columns(axes)):
        if re.search(r"[(\[](?!m[)\]]|met)", heading, re.IGNORECASE):
            raise InputError(f"{sheet.source}: {heading} must be in metres. Convert it.")
    transmitters, receivers = (
        np.column_stack([sheet.numbers(f"{e}_{a}") for a in axes]) for e in ends
    )
    return transmitters, receivers


@checked
def read_trace(
    source: Source,
    links: int | Sequence[tuple[Any, Any]],
    *,
    unit: GainUnit,
    transmit_power: float | None = None,
    period: float | None = None,
    hold: int = 1,
    channel: int | str | None = None,
    decimal: str | None = None,
) -> Channel:
    """Read a wireless channel from a trace of measurements between nodes.

    The table has a row for each reading, with the columns src, dst, and either gain or rssi. The
    columns time and channel are optional.

    The readings are grouped into time frames, each of which holds the mean linear gain of every
    pair of nodes. A pair without a reading in a frame keeps its previous gain, or takes its first
    one if there is none yet. A pair that is never read does not interfere.

    Args:
        source: The path of a delimited text file, or a data frame.
        links: The (src, dst) of each link, or a number of links to pick. The pairs that are read
            most often are picked, such that no two share a node.
        unit: "dB" or "linear".
        transmit_power: The power that was sent, which turns an rssi into a gain. It is in dBm if
            `unit` is "dB". Leave it out for a table of gains.
        period: The length of a frame, in seconds of the column time. By default all readings
            make one frame.
        hold: How many rounds of a game each frame lasts.
        channel: Keep only the readings with this value in the column channel.
        decimal: The decimal mark, "." or ",". It is needed only if the numbers leave it open.

    Returns:
        The channel, for a `WirelessGame`. Its links have names of the form "src→dst".
    """
    with naming("source", source):
        sheet = read_sheet(source, _ENDS, _READINGS, decimal=decimal)
    if channel is not None:
        chosen = sheet.ids(_column(sheet, "channel")).astype(str) == str(channel)
        if not chosen.any():
            raise InputError(f"{sheet.source} has no reading on the channel {channel!r}.")
        sheet = sheet.where(chosen)
    readings = pd.DataFrame({end: sheet.ids(end).astype(str) for end in _ENDS})
    readings["gain"] = _gains(sheet, unit, transmit_power)
    readings["frame"] = _frames(sheet, period)
    readings = readings.dropna()
    ends = _chosen_links(sheet.source, readings, links)
    transmitters, receivers = (
        ends[[end]].reset_index(names=role) for end, role in (("src", "tx"), ("dst", "rx"))
    )
    means = readings.groupby(["src", "dst", "frame"], as_index=False)["gain"].mean()
    means = means.merge(transmitters).merge(receivers)
    frames, pairs = int(readings["frame"].max()) + 1, means.groupby(["tx", "rx"]).ngroups
    check_memory(
        _BYTES_PER_GAIN * frames * pairs, f"A trace of {frames:,} frames", "Set a longer period."
    )
    gains = means.pivot(index="frame", columns=["tx", "rx"], values="gain")
    gains = gains.reindex(range(frames)).ffill().bfill()
    transmitter, receiver = (gains.columns.get_level_values(level) for level in (0, 1))
    found = Channel.from_pairs(transmitter, receiver, gains.to_numpy(), unit="linear", hold=hold)
    return replace(found, names=tuple(ends["src"] + "→" + ends["dst"]))


def _column(sheet: Sheet, *names: str) -> str:
    """Return the first of these columns that the sheet has, and refuse a sheet that has none."""
    for name in names:
        if name in sheet:
            return name
    raise InputError(f"{sheet.source} needs a column named {' or '.join(names)}.")


def _gains(sheet: Sheet, unit: GainUnit, transmit_power: float | None) -> Floats:
    """Return each reading as a linear gain, or NaN if it is blank."""
    name = _column(sheet, "gain", "rssi")
    values, heading = sheet.numbers(name, np.nan, finite=False), sheet.headings[name]
    if unit == "linear":
        says_decibels = heading_key(re.sub(r"[(\[]", "", heading)).endswith(("db", "dbm"))
        in_decibels = (values < 0) | says_decibels
        sheet.refuse(in_decibels, name, "cannot be linear. If it is in dB, say unit='dB'")
    most = MOST_DECIBELS if unit == "dB" else _MOST_LINEAR_GAIN
    sheet.refuse(values > most, name, "is too large")
    if name == "rssi":
        if transmit_power is None:
            raise InputError(
                f"{sheet.source}: {heading} is a received power. "
                "Give transmit_power, the power that was sent, to make it a gain."
            )
        check_number("transmit_power", transmit_power, above=-np.inf if unit == "dB" else 0)
        values = values - transmit_power if unit == "dB" else values / transmit_power
    elif transmit_power is not None:
        raise InputError(f"{sheet.source} holds gains already. Leave transmit_power out.")
    read = ~np.isnan(values)
    values[read] = linear_gains(values[read], unit)
    return values


def _seconds_per_unit(heading: str) -> float:
    """Return the length of the unit in a heading such as "time (ms)". Without one it is 1."""
    stated = re.search(r"[(\[](.+)[)\]]|(?:time|timestamp)[\W_]*(ms|us|ns|min|h)$", heading.lower())
    unit = (stated[1] or stated[2]).strip() if stated else "s"
    for spellings, seconds in _TIME_UNITS.items():
        if re.fullmatch(spellings, unit):
            return seconds
    raise InputError(f"The heading {heading} must give its unit as ns, us, ms, s, min or h.")


def _frames(sheet: Sheet, period: float | None) -> np.ndarray:
    """Return the time frame of each reading. Times are numbers, or dates in ISO 8601."""
    if period is None:
        return np.zeros(len(sheet), int)
    check_number("period", period, above=0)
    text = sheet.text(_column(sheet, "time"))
    if re.match(r"\d{4}-\d\d-", text[0]):
        moments = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        sheet.refuse(moments.isna(), "time", "is no date and time such as 2018-01-11T16:32:22")
        seconds = (moments - moments.min()).total_seconds().to_numpy()
    else:
        seconds = sheet.numbers("time") * _seconds_per_unit(sheet.headings["time"])
    if np.ptp(seconds) > _MOST_FRAMES * period:
        raise InputError(f"{sheet.source} would have over 10⁹ frames. Set a longer period.")
    return np.floor((seconds - seconds.min()) / period + _FRAME_ROUNDING).astype(int)


def _chosen_links(name: str, readings: Any, links: int | Sequence[Sequence[Any]]) -> Any:
    """Return a data frame with the src and the dst of each link."""
    heard = readings[(readings["gain"] > 0) & (readings["src"] != readings["dst"])]
    ranks = heard.groupby(["src", "dst"])["gain"].agg(["size", "mean"])
    chosen: list[tuple[str, str]] = []
    if isinstance(links, int):
        check_count("links", links)
        busy: set[str] = set()
        for pair in ranks.sort_values(["size", "mean"], ascending=False).index:
            if busy.isdisjoint(pair) and len(chosen) != links:
                chosen.append(pair)
                busy.update(pair)
        if len(chosen) != links:
            raise InputError(
                f"{name}: {len(chosen)} links on separate nodes were found, not {links}."
            )
    else:
        if not len(links):
            raise InputError(f"links must be a number, or a list of (src, dst), not {links!r:.60}.")
        chosen = [tuple(id_array(link, "links").astype(str).tolist()) for link in links]
    for src, dst in chosen:
        if (src, dst) not in ranks.index:
            raise InputError(f"{name} has no reading from {src} to {dst}. Choose other links.")
    if both := {src for src, _ in chosen} & {dst for _, dst in chosen}:
        raise InputError(f"Node {min(both)} cannot send and receive at once. Choose other links.")
    return pd.DataFrame(chosen, columns=list(_ENDS))
