"""Presents a result's signals: which to feature, their greens as tables, and sentences on them."""

import json

import numpy as np
import pandas as pd

from equilearn._util.words import counted
from equilearn.engine.result import Result
from equilearn.roads.results.effects import Effect, link_conditions
from equilearn.roads.results.signals import signal_greens
from equilearn.roads.results.tables import by_link, link_index

#: A page's table lists this many signals, and a phase's label this many links.
_MOST_ROWS, _MOST_LINKS = 10, 4


def has_signals(result: Result) -> bool:
    return "signal" in result.data.coords


def phase_table(result: Result) -> pd.DataFrame:
    """Tabulate each `phase` of each `signal`, from 1, with its `links` and its three greens."""
    data, labels = result.data, link_index(result).labels
    links: list[list[int | str]] = [[] for _ in range(data.sizes["phase"])]
    for phase, link in zip(data["served_phase"].values, data["served_link"].values, strict=True):
        links[phase].append(labels[link])
    table = pd.DataFrame({"signal": data["signal"].values[data["phase_signal"].values]})
    return table.assign(
        phase=table.groupby("signal").cumcount() + 1,
        links=links,
        least_green=data["least_green"].values,
        start_green=data["start_green"].values,
        green=np.concatenate([signal["green"] for signal in signal_greens(result)]),
    )


def greens_for_file(result: Result) -> pd.DataFrame:
    """Return the `phase_table` with the links as JSON lists, since an id may hold any text."""
    table = phase_table(result)
    return table.assign(links=[json.dumps(links, ensure_ascii=False) for links in table["links"]])


def links_in_words(links: list[int | str]) -> str:
    return ", ".join(map(str, links[:_MOST_LINKS])) + ", ..." * (len(links) > _MOST_LINKS)


def split_in_words(shares: pd.Series) -> str:
    return " : ".join(f"{100 * share:.0f}" for share in shares)


def attacked(result: Result, rounds: list[int]) -> np.ndarray:
    """Mark by (round, signal) where an event forces, freezes or misleads a signal."""
    names, owner = result.data["signal"].values, result.data["link_signal"].values
    marked, at = np.zeros((len(rounds), len(names)), bool), np.array(rounds)[:, None]
    for event in result.meta["game"].get("events", ()) if rounds else ():
        in_force = (event["first"] <= at) & (at <= (event["last"] or at))
        if event["kind"] == "false-detectors":  # its links are known only from their effects
            row, link = np.nonzero(link_conditions(result, rounds).effects & Effect.MISREPORTED)
            hit = in_force[row, 0] & (owner[link] >= 0)
            marked[row[hit], owner[link[hit]]] = True
        elif "signals" in event:
            marked |= in_force & np.isin(names, event["signals"] or names)
    return marked


def featured(result: Result) -> pd.DataFrame:
    """Tabulate by position the signals that learn or were `attacked`, the latter first.

    Then they go by the green that they `moved` from their starting split, times their traffic,
    since a quiet junction swings far at no cost.
    """
    data, table, last = result.data, phase_table(result), result.meta.get("rounds", 0)
    begun = [e["first"] for e in result.meta["game"].get("events", ()) if e["first"] <= last]
    moved = np.bincount(data["phase_signal"], abs(table["green"] - table["start_green"])) / 2
    traffic = np.bincount(data["link_signal"] + 1, by_link(result, "flow"), len(moved) + 1)[1:]
    rows = pd.DataFrame({"name": data["signal"].values, "moved": moved * traffic})
    rows["attacked"] = attacked(result, begun).any(axis=0)
    rows = rows[rows["attacked"] | (data["signal_adapts"].values > 0)]
    return rows.sort_values(["attacked", "moved"], ascending=False, kind="stable")


def signal_table_for_page(result: Result) -> pd.DataFrame:
    """Tabulate as text the splits of the first `featured` signals."""
    phases = phase_table(result).groupby("signal")
    return pd.DataFrame(
        {
            "signal": name + " (attacked)" * was_attacked,
            "links of each phase": " : ".join(map(links_in_words, own["links"])),
            "green at the start (%)": split_in_words(own["start_green"]),
            "green at the end (%)": split_in_words(own["green"]),
        }
        for name, _, was_attacked in featured(result).head(_MOST_ROWS).itertuples(index=False)
        for own in [phases.get_group(name)]
    )


def signals_in_words(result: Result) -> list[str]:
    """Say how many signals learn, and which has moved its green the most."""
    if not has_signals(result):
        return []
    count, learning = result.data.sizes["signal"], int(result.data["signal_adapts"].sum())
    if not learning:
        return [f"The network has {counted(count, 'fixed signal')}."]
    signals = featured(result)
    name = signals["name"][signals["moved"].idxmax()]
    own = phase_table(result).query("signal == @name")
    start, end = (split_in_words(own[column]) for column in ("start_green", "green"))
    moved = f"a green of {end} percent, against a starting split of {start}"
    if count == 1:
        return [f"Signal {name} ends with {moved}."]
    who = f"{'All' if learning == count else f'{learning:,} of'} {count:,} signals"
    return [
        f"{who} adapt{'s' * (learning == 1)}. Weighted by traffic, signal {name} differs most, "
        f"with {moved}."
    ]
