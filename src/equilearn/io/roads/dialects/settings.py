"""Reads what the side files of GMNS, DTALite, TAPLite and Path4GMNS state about the traffic.

These tools list their modes, periods and demand files in settings.yml, in the sections of
settings.csv, or in a table for each, such as mode_type.csv. All are read here as tables.
"""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError, at_key
from equilearn.io.roads.links.side_files import read_side_table
from equilearn.io.roads.links.uses import is_known_use, use_of
from equilearn.io.roads.options import ListedDemand, Mode, Settings, how_to_ignore
from equilearn.io.tables.header import Columns
from equilearn.io.tables.rows import last_separator, split_rows
from equilearn.io.tables.sheet import Sheet, read_sheet
from equilearn.io.tables.text_files import File, read_text

_MODES = "mode_type", "agent_type", "agent", "use_definition"
_DEMANDS = "demand_file_list", "demand_file"
_MODE = ["mode_type", "agent_type", "type", "use"]
_COLUMNS: Columns = {
    "mode": _MODE,
    "name": [],
    "mode_id": [],
    "vot": [],
    "pce": [],
    "file": ["demand_file", "file_name"],
    "period": ["demand_period"],
    "time_period": [],
    "scale": ["scale_factor", "loading_scale_factor"],
    "start": ["demand_period_starting_hours"],
    "end": ["demand_period_ending_hours"],
    "first_through_node_id": [],
    "base_demand_mode": [],
    "odme_mode": [],
    "blocked": ["agent_type_blocklist"],
}
_YES = "true", "True", "TRUE", "yes", "on"
_CLOCK = re.compile(r"(\d\d)(\d\d)[-_](\d\d)(\d\d)")
_SECTIONS = {*_MODES, *_DEMANDS, "demand_period", "link_type", "special_event", "capacity_scenario"}
# No settings come near these sizes. YAML is slow to parse, and its aliases can repeat an entry.
_MOST_YAML, _MOST_ENTRIES = 200_000, 1000


def read_settings(side: Mapping[str, File]) -> Settings:
    """Return what the side files state. One that changes the network in other ways is refused."""
    tables = {
        role: sheet
        for role in (*_MODES, *_DEMANDS, "demand_period")
        if (sheet := read_side_table(side.get(role), _COLUMNS))
    }
    # Path4GMNS reads settings.yml. A settings.csv beside that is for DTALite.
    if file := side.get("settings_yml"):
        tables |= _sections(file, _yaml_sections(file))
    elif file := side.get("settings"):
        sections = _csv_sections(file)
        if sections:
            tables |= _sections(file, sections)
        elif flat := read_side_table(file, _COLUMNS):
            tables["taplite"] = flat
    if file:
        _refuse_unmodelled(file, tables)
    modes = next((tables[role] for role in _MODES if role in tables), None)
    listing = next((tables[role] for role in _DEMANDS if role in tables), modes)
    found = _modes(modes) if modes else ()
    # Path4GMNS takes capacities as those of the period, and lets routes pass through zones.
    path4gmns, taplite = "agent" in tables, tables.get("taplite")
    first_through = taplite.numbers("first_through_node_id", -1.0)[0] if taplite else -1
    return Settings(
        modes=found,
        demands=_demands(listing, found, tables.get("demand_period")) if listing else (),
        hours=() if path4gmns else _hours(taplite, tables.get("demand_period")),
        first_through_node=1 if path4gmns else int(first_through) if first_through > 0 else None,
        of_dtalite=bool(tables.keys() - {"use_definition", "taplite"})
        or bool(taplite and "start" in taplite),
    )


def _yaml_sections(file: File) -> dict[str, list[dict[Any, Any]]]:
    import yaml

    text = read_text(file)
    try:
        if len(text) > _MOST_YAML:
            raise yaml.YAMLError(f"it has over {_MOST_YAML:,} characters")
        # This loader keeps every value as text, so that 0700_0800 is no octal number.
        document = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{file} is not valid YAML: {cause}. {how_to_ignore(file.name)}") from None
    sections = {
        name: [row for row in rows[: _MOST_ENTRIES + 1] if isinstance(row, dict)]
        for name, rows in (document.items() if isinstance(document, dict) else ())
        if isinstance(rows, list)
    }
    events = [period.get("special_event") for period in sections.get("demand_periods", ())]
    enabled = [e for e in events if isinstance(e, dict) and e.get("enable") in _YES]
    return sections | {"special_event": enabled}


def _csv_sections(file: File) -> dict[str, list[dict[Any, Any]]]:
    """Split a file in which a row that starts with [name] is the header of the rows below it."""
    text, sections = read_text(file), {}
    header: list[str] = []
    rows: list[dict[Any, Any]] = []
    for _, cells in split_rows(str(file), text, last_separator(text)):
        if name := re.fullmatch(r"\[(.+)\]", cells[0].strip()):
            header, rows = cells[1:], []
            sections[name[1]] = rows
        else:
            rows.append({key: cell for key, cell in zip(header, cells[1:], strict=False) if key})
    return sections


def _sections(file: File, sections: Mapping[str, list[dict[Any, Any]]]) -> dict[str, Sheet]:
    """Return each section that has entries as a table, under its name in the singular."""
    tables = {}
    for name, rows in sections.items():
        if name.lower().removesuffix("s") not in _SECTIONS:
            continue
        if len(rows) > _MOST_ENTRIES:
            raise InputError(
                f"{file}, {name} has more than the limit of {_MOST_ENTRIES:,} entries."
            )
        cells = [{k: v for k, v in row.items() if isinstance(v, str)} for row in rows]
        frame = pd.DataFrame(cells, index=range(1, len(rows) + 1), dtype=object)
        if not frame.empty:
            with at_key(f"{file}, {name}"):
                sheet = read_sheet(frame, {}, _COLUMNS)
            tables[name.lower().removesuffix("s")] = Sheet(
                f"{file}, {name}", sheet.columns, sheet.headings, sheet.lines, row_word="entry"
            )
    return tables


def _refuse_unmodelled(file: File, tables: Mapping[str, Sheet]) -> None:
    def is_set(table: str, column: str) -> bool:
        return table in tables and not set(tables[table].text(column)) <= {"", "0"}

    for found, what in (
        ("special_event" in tables, "has a special event, which changes capacities"),
        ("capacity_scenario" in tables, "has a capacity scenario"),
        (is_set("link_type", "blocked"), "closes types of link to some agent types"),
        (is_set("taplite", "base_demand_mode"), "assigns the difference from a base demand"),
        (is_set("taplite", "odme_mode"), "adjusts the demand to counts"),
    ):
        if found:
            raise InputError(f"{file} {what}, and that is not read. {how_to_ignore(file.name)}")


def _modes(sheet: Sheet) -> tuple[Mode, ...]:
    """Return the modes. A value of time is in money an hour, and times are in minutes."""
    vot, pce = sheet.numbers("vot", 0.0, least=0), sheet.numbers("pce", 0.0, least=0)
    driven = [use_of(code) != "none" and code not in ("w", "b") for code in sheet.text("mode")]
    sheet.refuse(driven & (vot == 0) & vot.any(), "vot", "is missing. Give a number above 0")
    modes = []
    for at, (code, name) in enumerate(zip(sheet.text("mode"), sheet.text("name"), strict=True)):
        factors = {"toll_factor": 60 / vot[at]} if vot[at] else {}
        factors |= {"car_equivalents": pce[at]} if pce[at] else {}
        use = use_of(name if is_known_use(name) and not is_known_use(code) else code)
        words = tuple(filter(None, (code, name, sheet.text("mode_id")[at])))
        modes.append(Mode(use, words, {key: float(value) for key, value in factors.items()}))
    return tuple(modes)


def _demands(
    sheet: Sheet, modes: tuple[Mode, ...], periods: Sheet | None
) -> tuple[ListedDemand, ...]:
    uses = {word.casefold(): mode.use for mode in modes for word in mode.words}
    order = [name.casefold() for name in periods.text("period")] if periods else []
    columns = (sheet.text(column) for column in ("file", "mode", "period"))
    return tuple(
        ListedDemand(
            name,
            uses.get(mode.casefold(), use_of(mode)),
            order.index(period.casefold()) + 1 if period.casefold() in order else 1,
            float(scale),
        )
        for name, mode, period, scale in zip(*columns, sheet.numbers("scale", 1.0), strict=True)
        if name
    )


def _hours(taplite: Sheet | None, periods: Sheet | None) -> tuple[float, ...]:
    """Return the length of each period, in hours."""
    if taplite and "start" in taplite:
        hours = taplite.numbers("end") - taplite.numbers("start")
        taplite.refuse(hours <= 0, "end", "must be after the start")
        return (float(hours[0]),)
    if not periods or "time_period" not in periods:
        return ()
    clocks = [_CLOCK.fullmatch(text) for text in periods.text("time_period")]
    wrong = np.array([clock is None for clock in clocks])
    periods.refuse(wrong, "time_period", "must be a start and an end, as in 0700_0800")
    minutes = np.array([clock.groups() for clock in clocks if clock], float) @ (-60, -1, 60, 1)
    return tuple((minutes / 60 % 24 + 24 * (minutes / 60 % 24 == 0)).tolist())
