"""The files that `calibrate`, `tolls` and `attack` write."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from equilearn.io.export.tables import write_csv
from equilearn.report.studies.brief import Brief, brief_html
from equilearn.roads.model.demand import Demand
from equilearn.roads.studies.calibration.calibrate import Calibration
from equilearn.roads.studies.searches.attack import Attack
from equilearn.roads.studies.searches.tolls import TollPlan
from equilearn.scenarios.outputs.folder import SUMMARY, replacing_run
from equilearn.scenarios.outputs.run_files import COUNT_FIT, SCREENLINE_FIT, Writers, count_writers
from equilearn.scenarios.replays import DEMAND, attack_replay, calibration_replay, tolls_replay
from equilearn.scenarios.scenario import Scenario

PAGE, REPLAY = "report.html", "replay.toml"
_SHARED = SUMMARY, PAGE, REPLAY
#: The files of each command, by which a folder is checked before the work begins.
TOLL_FILES = *_SHARED, "tolls.csv", "links.csv"
ATTACK_FILES = *_SHARED, "attack.csv", "remedy.csv", "links.csv"
CALIBRATION_FILES = *_SHARED, DEMAND, "factors.csv", "contradictions.csv", COUNT_FIT, SCREENLINE_FIT


def toll_writers(plan: TollPlan, scenario: Scenario, folder: Path) -> Writers:
    tables = {"tolls.csv": plan.links, "links.csv": plan.comparison.links}
    return _writers(tables, tolls_replay(scenario, plan, folder))


def attack_writers(attack: Attack, scenario: Scenario, folder: Path) -> Writers:
    tables = {"attack.csv": attack.targets, "remedy.csv": attack.remedy}
    tables = {name: table.map(_list_as_json) for name, table in tables.items()}
    tables["links.csv"] = attack.comparison.links
    return _writers(tables, attack_replay(scenario, attack, folder))


def calibration_writers(found: Calibration, scenario: Scenario, folder: Path) -> Writers:
    keys, demands = calibration_replay(scenario, found, folder)
    flows = {"prior_flow": found.prior_fit, "held_out_flow": found.held_out}
    fit = found.fit.table().assign(**{name: f.flow for name, f in flows.items() if f is not None})
    tables = {"factors.csv": found.factors, "contradictions.csv": found.contradictions}
    decimal = keys["game"].get("decimal", ".")  # by which the replay reads its tables
    trips = {n: partial(write_csv, _rows(d), decimal=decimal) for n, d in demands.items()}
    return trips | count_writers(found.fit) | _writers(tables | {COUNT_FIT: fit}, keys)


def write_study(brief: Brief, writers: Writers, folder: Path, inputs: Sequence[Path]) -> None:
    """Write all the files or none, in place of the folder's earlier run and never of `inputs`."""
    summary = {**brief.summary, "files": [SUMMARY, PAGE, *writers]}
    with replacing_run(folder, inputs) as draft:
        for name, write in writers.items():
            write(draft / name)
        (draft / PAGE).write_text(brief_html(brief), encoding="utf-8", errors="replace")
        (draft / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")


def _writers(tables: Mapping[str, pd.DataFrame], replay: Mapping[str, Any]) -> Writers:
    writers: Writers = {name: partial(write_csv, table) for name, table in tables.items()}
    return writers | {REPLAY: lambda path: path.write_text(tomli_w.dumps(replay), encoding="utf-8")}


def _rows(demand: Demand) -> pd.DataFrame:
    rows = {name: getattr(demand, name) for name in ("origin", "destination", "trips")}
    return pd.DataFrame(rows)[demand.trips > 0]


def _list_as_json(cell: Any) -> Any:
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell
