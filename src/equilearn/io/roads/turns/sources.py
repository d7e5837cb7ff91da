"""Finds the tables of a network's turns, reads each by its form, and gives them to the network.

A project's restrictions and the movements beside a link table come first. The turns file is laid
over them: the one that the user names, or else any that stands beside the network.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.words import counted
from equilearn.io.roads import units
from equilearn.io.roads.dialects.aequilibrae.links import allowed_by_modes
from equilearn.io.roads.dialects.aequilibrae.project import TURN_RESTRICTIONS
from equilearn.io.roads.dialects.gmns import use_meanings
from equilearn.io.roads.headings import Table, Topic, read_table, says_more_than, spellings
from equilearn.io.roads.links.columns import COLUMNS
from equilearn.io.roads.links.side_files import has_rows
from equilearn.io.roads.links.tables import Tables, VehicleClass
from equilearn.io.roads.links.uses import allowed_classes
from equilearn.io.roads.nodes import Nodes
from equilearn.io.roads.options import Options, how_to, how_to_ignore
from equilearn.io.roads.parts import Supply
from equilearn.io.roads.turns.by_links import LINK_COLUMNS, read_by_links
from equilearn.io.roads.turns.by_nodes import NODE_COLUMNS, read_by_nodes
from equilearn.io.roads.turns.context import TurnContext
from equilearn.io.roads.turns.movements import MOVEMENT_COLUMNS, read_movements
from equilearn.io.tables.header import Columns, MissingColumns
from equilearn.io.tables.sheet import Sheet, naming
from equilearn.io.tables.text_files import File, as_file, read_text
from equilearn.roads.model.network import Network
from equilearn.roads.model.turns import Turns, TurnTable

_PENALTY: Columns = {
    "penalty": [
        f"{name}{unit}"
        for name in ("penalty", "turn_penalty", "delay", "time", "cost")
        for unit in ("", "_min", "_minutes", "_s", "_sec", "_seconds", "_h")
    ][1:]
}
_USES: Columns = {"allowed_uses": ["allowed_use", "modes"]}
#: The headings of which a table in any of the three forms has one.
_FIRST: Columns = {"from_link": [*LINK_COLUMNS["from_link"], "ib_link_id", "via_node", "via"]}
_KNOWN = spellings({**LINK_COLUMNS, **NODE_COLUMNS, **MOVEMENT_COLUMNS, **_PENALTY})

_TOPICS = (
    Topic(
        "who may turn",
        r"class(es)?|modes?|uses?|vehicles?|veh|except\w*|exempt\w*|t ?sys\w*|users?|groups?",
        None,
        says_more_than("all", "any", "*"),
    ),
    Topic(
        "when a turn applies",
        r"periods?|day|days|hours?|tod|when|(start|end|from|to) time",
        None,
        says_more_than("all"),
    ),
    Topic(
        "whether a turn is legal",
        r"ban\w*|prohibit\w*|forbid\w*|allow\w*|legal|restrict\w*|active|enabled|only",
        None,
        says_more_than(),
    ),
    Topic(
        "the cost of a turn",
        r"penalt\w+|delay|time|cost|toll|cap|capacity|t 0|units?",
        None,
        says_more_than("0", "0.0"),
    ),
)
#: Beside a list of turns, such a column could say which way a two-way link is meant.
_DIRECTIONS = Topic("directions", r"dir|direction", None, says_more_than())
_HARMLESS = "id|name|notes?|comments?"


def with_turns(
    supply: Supply,
    options: Options,
    classes: Sequence[VehicleClass],
    side: Mapping[str, File],
    tables: Tables | None = None,
    restrictions: Sheet | None = None,
) -> Supply:
    """Give a network the turns of a project's `restrictions`, its side files and the `options`.

    `tables` are those that the network was read from, if any.
    """
    network, notes = supply.network, list(supply.notes)
    files = [file for role, file in side.items() if role in ("movement", "movements")]
    if options.turns is None:
        files += [file for role, file in side.items() if role.startswith("turn")]
    if not (files or options.u_turns) and options.turns is None and restrictions is None:
        return supply
    context = _context(supply, tables, options, classes)
    turns, u_turns = network.turns, options.u_turns
    if restrictions is not None:
        turns = read_by_nodes(restrictions, context, TURN_RESTRICTIONS, of_project=True)
        notes.append(_note(turns, TURN_RESTRICTIONS, network))
        if turns.penalty.any() and not u_turns:
            u_turns = "forbid"
            notes.append(
                f"AequilibraE bans U-turns. To allow them, give {how_to('u-turns allow')}."
            )
    for source in (*files, *([] if options.turns is None else [options.turns])):
        read, name = _read(source, context, options, beside=source is not options.turns)
        turns = turns.overlaid(read)
        notes.append(_note(read, name, network))
    given: dict[str, Any] = {"turns": turns, "u_turns": u_turns or network.u_turns}
    if given["u_turns"] == "forbid":
        notes.append("U-turns are banned, unless they are listed as turns.")
    with_zones = supply.with_zones and partial(supply.with_zones, **given)
    return supply._replace(network=network.changed(**given), notes=notes, with_zones=with_zones)


def _read(
    source: Any, context: TurnContext, options: Options, beside: bool
) -> tuple[TurnTable, str]:
    """Read `Turns`, a data frame or a file, and return the turns with the source's name."""
    if isinstance(source, Turns):
        return context.network.find_turns(source), "turns"
    if isinstance(source, pd.DataFrame):
        with naming("turns", source):
            return _read_table(source, "turns", context, options), "turns"
    file = source if isinstance(source, File) else as_file(source)
    if not has_rows(file) and "penalty" in read_text(file).lower():  # a header alone lists no turn
        return TurnTable.of(), file.name
    try:
        return _read_table(file, file.name, context, options), file.name
    except MissingColumns as error:
        raise InputError(f"{error} {how_to_ignore(file.name)}" if beside else str(error)) from None


def _read_table(source: Any, name: str, context: TurnContext, options: Options) -> TurnTable:
    table = read_table(source, _FIRST, _KNOWN, options)
    if table.has("ib_link_id", "ob_link_id"):
        sheet = table.pick({**MOVEMENT_COLUMNS, **_PENALTY, **_USES})
        table.refuse_unread(_TOPICS, _HARMLESS)
        return read_movements(sheet, context, name)
    by_nodes = "from_link" not in table.peek(LINK_COLUMNS)
    ends = NODE_COLUMNS if by_nodes else LINK_COLUMNS
    sheet = table.pick({**ends, **_PENALTY, **(_USES if by_nodes else {})})
    if missing := [column for column in ends if column not in sheet]:
        raise MissingColumns(f"{sheet.source} needs a column named {missing[0]}.")
    table.refuse_unread([*_TOPICS, _DIRECTIONS], _HARMLESS)
    if by_nodes:
        return read_by_nodes(sheet, context, name, of_project=False)
    return read_by_links(sheet, context)


def _note(turns: TurnTable, name: str, network: Network) -> str:
    counts = turns.counts()
    note = f"Read {counted(counts['banned'], 'banned turn')} and {counts['penalised']:,} with a "
    note += f"penalty from {name}"
    if not counts["penalised"]:
        return f"{note}."
    longest = turns.penalty[turns.penalty < np.inf].max()
    unit = network.time_unit or "in the unit of the links' times"
    return f"{note}. The longest penalty is {longest:g} {unit}."


def _context(
    supply: Supply, tables: Tables | None, options: Options, classes: Sequence[VehicleClass]
) -> TurnContext:
    network = supply.network
    in_table, converted = network.links, False
    if tables is not None:
        links = tables.links.peek({name: COLUMNS[name] for name in ("link_id", "free_flow_time")})
        in_table = np.arange(1, len(links) + 1)
        if not links.blank("link_id").all():
            in_table = links.ids("link_id")
        unit = units.from_heading(links, "free_flow_time", units.MINUTES)
        converted = unit is not None and units.spelled(unit.text, units.MINUTES) != "min"
    everywhere = np.ones((len(classes), len(network.links)), bool)
    return TurnContext(
        network=network,
        class_names=[vehicles.name for vehicles in classes],
        allowed=everywhere if supply.allowed is None else supply.allowed,
        binds=partial(_binds, tables, options, classes),
        in_table=pd.unique(in_table),
        converted=converted,
    )


def _binds(
    tables: Tables | None, options: Options, classes: Sequence[VehicleClass], sheet: Sheet
) -> np.ndarray:
    """Tell by (class, row) whether a row's uses take in the class, as those of a link would."""
    if sheet.blank("allowed_uses").all():
        return np.ones((len(classes), len(sheet)), bool)
    of_links = np.zeros(0, object)
    if tables is None:
        tables = Tables(
            links=Table(sheet, options), nodes=Nodes({}), options=options, classes=classes
        )
    else:  # a class's use is told from all the uses that the network knows
        of_links = pd.unique(tables.links.peek(_USES).text("allowed_uses"))
    cells = np.r_[sheet.text("allowed_uses"), of_links]
    both = replace(sheet, columns={"allowed_uses": cells}, lines=np.resize(sheet.lines, len(cells)))
    tables = replace(tables, notes=[])
    if sheet.headings["allowed_uses"].lower() == "modes":
        return allowed_by_modes(tables, both)[:, : len(sheet)]
    return allowed_classes(tables, both, use_meanings(tables))[:, : len(sheet)]
