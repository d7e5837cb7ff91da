"""Gives a network the signals of its GMNS tables."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError, at_key
from equilearn._util.words import counted
from equilearn.io.roads.options import Options, how_to
from equilearn.io.roads.parts import Supply
from equilearn.io.roads.signals.rings import TimedPhase, signal_of
from equilearn.io.tables.sheet import Sheet, read_sheet
from equilearn.io.tables.text_files import File
from equilearn.roads.model.ids import positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.signals import Signal, SignalRule

PLANS, PHASES, SERVED = "signal_timing_plan", "signal_timing_phase", "signal_phase_mvmt"
_PLACE, _TIMES = ("barrier", "ring", "position"), ("time_day", "timeday_id")
#: The columns that each table needs, and those that it may have.
_COLUMNS = {
    PLANS: ("timing_plan_id controller_id", "time_day timeday_id"),
    PHASES: (
        "timing_phase_id timing_plan_id",
        "min_green max_green extension clearance ring barrier position",
    ),
    SERVED: ("timing_phase_id mvmt_id", "protection"),
    "movement": ("mvmt_id node_id ib_link_id", "type"),
}
_MOST_LISTED = 6


def with_signals(supply: Supply, options: Options, side: Mapping[str, File]) -> Supply:
    """Add the signals of the side files, which are fixed unless the options let them learn.

    Fixed signals change no number, so unless the options ask for them, a fault is only noted.
    """
    if not side.keys() & {PLANS, PHASES, SERVED}:
        return supply
    rule: SignalRule = None if options.signals == "learn" else "fixed"
    try:
        signals = _signals(supply.network, options, side, rule)
        with at_key(side[PHASES].name):
            network = supply.network.changed(signals=signals)
    except InputError as error:
        if options.signals or options.timing_plan:
            raise
        note = f"The signal tables are not read, which changes no number unless they learn. {error}"
        return supply._replace(notes=[*supply.notes, note])
    note = f"Read {counted(len(signals), 'signal')} from {side[PHASES].name}. "
    note += "The links' capacities are taken to be those under these timings."
    if rule:
        note += f" They stay fixed, unless you give {how_to('signals learn')}."
    with_zones = supply.with_zones and partial(supply.with_zones, signals=signals)
    return supply._replace(network=network, notes=[*supply.notes, note], with_zones=with_zones)


def refuse_absent_signals(network: Network, options: Options, from_files: bool) -> None:
    """Refuse the options for signal tables if those gave no signal."""
    if (options.signals or options.timing_plan) and not (from_files and network.signals):
        raise InputError(
            f"signals and timing_plan need GMNS signal tables, such as {PHASES}.csv, with green "
            f"for a link of {network.name}. Without them, place signals by [[signals]] in a "
            "scenario, or by signals_at in Python."
        )


def _signals(
    network: Network, options: Options, side: Mapping[str, File], rule: SignalRule
) -> list[Signal]:
    plans, phases, served, movements = (_sheet(side, role, options) for role in _COLUMNS)
    approaches = _approaches(served, phases, movements, network)
    timed = _timed_phases(phases, plans).merge(_chosen_plans(plans, options))
    links = approaches.merge(timed[["phase"]])
    # An approach's green is that of its other movements, unless it can only turn right.
    links = links[~links["right"] | links.groupby("link")["right"].transform("all")]
    by_phase = links.groupby("phase").agg(links=("link", frozenset), node=("node", "first"))
    timed = timed.join(by_phase, on="phase")
    timed["links"] = [cell if isinstance(cell, frozenset) else frozenset() for cell in timed.links]
    # A controller whose phases share places has separate rings for each of its junctions.
    shares = timed.duplicated(["name", *_PLACE]).groupby(timed["name"]).transform("any")
    timed["name"] = timed["name"].mask(shares, timed["name"] + " at " + timed["node"])
    timed = timed.dropna(subset="name")

    def refuse(wrong: pd.Series, column: str, why: str) -> None:
        phases.refuse(np.isin(np.arange(len(phases)), timed["phase"][wrong]), column, why)

    refuse(timed.duplicated(["name", *_PLACE]), "position", "stands twice in its ring and barrier")
    refuse(timed["links"].map(bool) & (timed["green"] == 0), "min_green", "gives no green time")
    rings = defaultdict(list)
    for name, *row in timed[["name", *TimedPhase._fields]].itertuples(index=False):
        rings[name].append(TimedPhase(*row))
    return [signal_of(n, own, rule) for n, own in rings.items() if any(p.links for p in own)]


def _sheet(side: Mapping[str, File], role: str, options: Options) -> Sheet:
    if not (file := side.get(role) or side.get(f"{role}s")):
        raise InputError(f"The signal tables need {role}.csv beside the links, with some rows.")
    required, optional = (dict.fromkeys(names.split(), ()) for names in _COLUMNS[role])
    return read_sheet(file, required, optional, decimal=options.decimal)


def _found(sheet: Sheet, column: str, other: Sheet) -> np.ndarray:
    """Return for each row the row of the `other` table that its id in this column names."""
    rows = positions(other.keys(column), sheet.ids(column))
    sheet.refuse(rows < 0, column, f"is not in {other.source}")
    return rows


def _chosen_plans(plans: Sheet, options: Options) -> pd.DataFrame:
    """Return the row of each controller's one `plan`, and the controller's `name`."""
    labels = np.c_[plans.keys("timing_plan_id").astype(str), *map(plans.text, _TIMES)]
    if unknown := [name for name in options.timing_plan if not (name and name in labels)]:
        raise InputError(f"{plans.source} has no plan with the id or the time {unknown[0]!r}.")
    table = pd.DataFrame(
        {"plan": range(len(plans)), "name": plans.ids("controller_id").astype(str)}
    )
    chosen = ~table["name"].duplicated(keep=False) | np.isin(labels, options.timing_plan).any(
        axis=1
    )
    if (unclear := chosen.groupby(table["name"]).transform("sum") != 1).any():
        name = table["name"][unclear].iloc[0]
        own = [" ".join(row).strip() for row in labels[table["name"] == name][:_MOST_LISTED]]
        raise InputError(
            f"{plans.source}: controller {name} has several timing plans ({', '.join(own)}). "
            f"Choose one by its id or its time, with {how_to('timing-plan ID')}."
        )
    return table[chosen]


def _timed_phases(phases: Sheet, plans: Sheet) -> pd.DataFrame:
    """Tabulate each `phase` with its `plan`, both as rows of their tables, and its times."""
    least, rows = phases.numbers("min_green", 0.0, least=0), np.arange(len(phases))
    # A fixed-time phase has its green as the minimum. An actuated one is taken at its longest.
    green = phases.numbers("max_green", least + phases.numbers("extension", 0.0, least=0), least=0)
    phases.refuse(green < least, "max_green", "is below the min_green")
    times = {
        "barrier": phases.numbers("barrier", 1.0),
        "ring": phases.numbers("ring", 1.0),
        "position": phases.numbers("position", rows),
        "green": green,
        "clearance": phases.numbers("clearance", 0.0, least=0),
        "least": np.divide(least, green, out=np.zeros(len(rows)), where=green > least),
    }
    return pd.DataFrame({"phase": rows, "plan": _found(phases, "timing_plan_id", plans), **times})


def _approaches(served: Sheet, phases: Sheet, movements: Sheet, network: Network) -> pd.DataFrame:
    """Tabulate the `link` and `node` of each movement of a `phase`, and whether it turns `right`.

    Crosswalks, right turns on red, and links that no class may use are left out.
    """
    on_red = np.char.lower(served.text("protection").astype(str)) == "rtor"
    served = served.where(~served.blank("mvmt_id") & ~on_red)
    moves = movements.where(_found(served, "mvmt_id", movements))
    table = pd.DataFrame(
        {
            "phase": _found(served, "timing_phase_id", phases),
            "id": moves.ids("ib_link_id").astype(str),
            "node": moves.ids("node_id").astype(str),
            "right": np.char.lower(moves.text("type").astype(str)) == "right",
        }
    )
    links = {"id": network.links.astype(str), "node": network.ends[1].astype(str)}
    return table.merge(pd.DataFrame({**links, "link": network.labels}))
