"""The links that a search chose, as a table and as pins on the map."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from equilearn.report.units import Unit
from equilearn.report.words import number
from equilearn.roads.results.solution import Solution
from equilearn.roads.results.tables import link_index


def links_written(links: pd.DataFrame, amount: str, unit: Unit) -> pd.DataFrame:
    """Return the table of a search's links as text. `amount` is what `add` is called."""
    columns = {name.title(): links[name].astype(str) for name in ("link", "from", "to")}
    columns[f"{amount}, {unit.name}"] = links["add"].map(unit.figure)
    flows = {"Flow before": "base_flow", "Flow after": "flow"}
    return pd.DataFrame(columns | {t: links[n].round(1).map(number) for t, n in flows.items()})


def link_positions(solution: Solution, labels: Iterable[Any]) -> list[int]:
    """Return the position of a link that each label names."""
    place = {label: at for at, label in enumerate(link_index(solution).labels)}
    return [place[label] for label in labels]
