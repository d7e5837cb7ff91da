"""Reads a turns file: `from_link,to_link,penalty`, with a time or the word banned."""

from dataclasses import replace

import numpy as np

from equilearn._util.errors import InputError, at_key
from equilearn._util.types import Floats
from equilearn.io.roads.links.columns import each_distinct
from equilearn.io.roads.turns.context import TurnContext
from equilearn.io.tables.header import Columns
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.turns import BANNED, Turns, TurnTable, find_turns

LINK_COLUMNS: Columns = {
    "from_link": ["from_link_id", "in_link", "link_from", "from_edge"],
    "to_link": ["to_link_id", "out_link", "link_to", "to_edge"],
}
_BANS = {BANNED, "ban", "prohibited", "forbidden"}


def stated_penalties(sheet: Sheet) -> Floats:
    """Return the column penalty, with inf for a ban. Each row must say one or the other."""
    if "penalty" not in sheet:
        raise InputError(f"{sheet.source} needs a column named penalty, with a time or {BANNED}.")
    sheet.refuse(sheet.blank("penalty"), "penalty", f"is missing. Give a time, or {BANNED}")
    banned = each_distinct(sheet.text("penalty"), lambda cell: cell.lower() in _BANS, bool)
    cells = np.where(banned, np.inf, sheet.columns["penalty"].astype(object))
    try:
        timed = replace(sheet, columns={"penalty": cells})
        return timed.numbers("penalty", least=0, finite=False)
    except InputError as error:
        raise InputError(f"{error} To ban a turn, write {BANNED}.") from None


def read_by_links(sheet: Sheet, context: TurnContext) -> TurnTable:
    """Read the turns, but those of links that no class may use."""
    first, second, network = sheet.ids("from_link"), sheet.ids("to_link"), context.network
    penalty = context.times(sheet, stated_penalties(sheet))
    kept = ~context.left_out(first) & ~context.left_out(second)
    with at_key(sheet.source):  # for the message on an unknown link
        network.select([*first[kept], *second[kept]])
    turns = Turns(first[kept], second[kept], penalty[kept])
    return find_turns(turns, network.index, network.ends, sheet.where(kept).place)
