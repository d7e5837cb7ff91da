"""Presents the attack that `worst_attack` or `worst_hijack` found, and its remedy."""

from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.words import counted
from equilearn.report.maps.page_data import comparison_map
from equilearn.report.maps.pins import Colour, Mark, Pins
from equilearn.report.studies.brief import Brief, study_summary
from equilearn.report.studies.chosen_links import link_positions, links_written
from equilearn.report.units import Unit, Units
from equilearn.report.words import number
from equilearn.roads.studies.searches.attack import Attack
from equilearn.roads.studies.searches.confirming import GAP

_SAFE, _ATTACKED = Colour("#0e7a5f", "#4fd1ab"), Colour("#1c2630", "#f2f5f8")


def attack_brief(attack: Attack) -> Brief:
    meta, base, noun = attack.meta, attack.comparison.base, _noun(attack)
    rows = {f"{noun}s": attack.targets, "remedy": attack.remedy}
    summary = study_summary(base, meta, **{key: t.to_dict("records") for key, t in rows.items()})
    units = Units.of(summary["game"])
    total = units.total_time
    figures = [(f"+{total.figure(meta['excess_travel_time'])}", f"{total.name} of travel")]
    if len(attack.remedy):
        safe = f"left with {counted(len(attack.remedy), noun)} {_secured(attack)}"
        figures.append((f"{attack.remedy['share_left'].iloc[-1]:.0%}", safe))
    search = "It is local, so a worse attack may exist, both with the remedy and without."
    method = [
        f"The search made {counted(meta['solves'], 'solve')}. "
        + ("It tried every attack." if meta["exhaustive"] else search),
        f"Each total comes from a cold solve to a relative gap of {GAP:g}.",
    ]
    targets = (
        links_written(attack.targets, "False report", units.trip_time)
        if noun == "link"
        else _signals_written(attack.targets)
    )
    tables = {"The attack": targets, "The remedy": _remedy_written(attack, total)}

    def drawings() -> dict[str, Any]:
        return {"map": comparison_map(attack.comparison, _pins(attack))}

    findings = _findings(attack, units)
    return Brief("the worst attack", summary, findings, tuple(figures), tables, method, drawings)


def _noun(attack: Attack) -> str:
    return "link" if "link" in attack.targets else "signal"


def _secured(attack: Attack) -> str:
    return "verified" if _noun(attack) == "link" else "guarded"


def _findings(attack: Attack, units: Units) -> list[str]:
    meta, noun, total = attack.meta, _noun(attack), units.total_time
    before, after = (total(meta[f"{name}_travel_time"], 7) for name in ("base", "total"))
    if not (count := len(attack.targets)):
        return [f"No attack was found that raises the total travel time of {before}."]
    deed = f"Hijacking {counted(count, noun)}"
    if noun == "link":
        size = (
            f"{'dearer' if meta['add'] > 0 else 'cheaper'} by {units.trip_time(abs(meta['add']))}"
        )
        whom = f" to {100 * meta['believers']:.4g}% of drivers" * (meta["believers"] < 1)
        deed = f"Reporting {counted(count, noun)} {size}{whom}"
    rise = number(100 * meta["excess_travel_time"] / (meta["base_travel_time"] or np.nan), 3)
    said = [f"{deed} raises total travel time from {before} to {after}, by {rise}%."]
    if count < meta[f"most_{noun}s"] and meta["status"] == "converged":
        said.append(f"No further {noun} was found to add to that.")
    if len(remedy := attack.remedy):
        names, last = ", ".join(map(str, remedy["verify"])), remedy.iloc[-1]
        said.append(
            f"With {noun}{'s' * (len(remedy) > 1)} {names} {_secured(attack)}, the worst attack "
            f"found adds {total(last['excess_travel_time'])}, or {last['share_left']:.0%} as much."
        )
    return said


def _signals_written(signals: pd.DataFrame) -> pd.DataFrame:
    def split(shares: list[float]) -> str:
        return " / ".join(f"{share:.2f}" for share in shares)

    columns = {"Signal": signals["name"], "Favoured phase": signals["phase"]}
    greens = {"Green before": "base_green", "Green after": "green"}
    return pd.DataFrame(columns | {title: signals[n].map(split) for title, n in greens.items()})


def _remedy_written(attack: Attack, total: Unit) -> pd.DataFrame:
    remedy = attack.remedy
    columns = {
        f"Also {_secured(attack)}": remedy["verify"].astype(str),
        "Worst attack left": [", ".join(map(str, names)) or "none" for names in remedy["targets"]],
        f"Excess, {total.name}": remedy["excess_travel_time"].map(total.figure),
        "Share left": remedy["share_left"].map("{:.1%}".format),
    }
    return pd.DataFrame(columns)


def _pins(attack: Attack) -> list[Pins]:
    """Pin the attacked targets, and those that the remedy makes safe."""
    noun, base, safe = _noun(attack), attack.comparison.base, attack.remedy["verify"].tolist()
    names = list(dict.fromkeys([*attack.targets.iloc[:, 0], *safe]))
    if noun == "link":
        places = link_positions(base, names)
    else:
        signal = pd.Index(base.data["signal"].values).get_indexer(names)
        places = [int(np.argmax(base.data["link_signal"].values == s)) for s in signal]
    secured = _secured(attack)
    marks = [
        Mark("attacked", "!", _ATTACKED),
        Mark(f"attacked, and to be {secured}", "!", _SAFE),
        Mark(f"to be {secured}", "✓", _SAFE),
    ]
    kind = np.array([(n in safe) + (i >= len(attack.targets)) for i, n in enumerate(names)], int)
    notes = [(at, marks[k].label.capitalize()) for at, k in zip(places, kind, strict=True)]
    pins = Pins(f"{noun.title()}s", marks, np.array(places, int), kind, notes, noun == "signal")
    return [pins] if names else []
