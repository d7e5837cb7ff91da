"""Reads the movements of GMNS, which osm2gmns also writes.

At a node that the table names, only the movements that it lists are legal. Penalties are seconds.
"""

import numpy as np

from equilearn._util.errors import InputError, at_key
from equilearn.io.roads.options import how_to_ignore
from equilearn.io.roads.turns.context import TurnContext
from equilearn.io.tables.header import Columns
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.connectivity.junctions import turns_at
from equilearn.roads.model.ids import positions
from equilearn.roads.model.turns import Turns, TurnTable, match_turns

MOVEMENT_COLUMNS: Columns = {"ib_link_id": [], "ob_link_id": [], "node_id": [], "capacity": []}


def read_movements(sheet: Sheet, context: TurnContext, name: str) -> TurnTable:
    """Return the penalties of the listed movements, and a ban on each other one at their nodes."""
    if "node_id" not in sheet:
        raise InputError(f"{sheet.source} needs a column named node_id. {how_to_ignore(name)}")
    why = f"is not modelled: only links have one. {how_to_ignore(name)}".removesuffix(".")
    sheet.refuse(~sheet.blank("capacity"), "capacity", why)
    network = context.network
    no_way_in, no_way_out = (context.left_out(sheet.ids(e)) for e in ("ib_link_id", "ob_link_id"))
    # A node that lists only the movements of footways says nothing about its roads.
    named = positions(network.nodes, sheet.ids("node_id")[~(no_way_in & no_way_out)])
    sheet = sheet.where(~(no_way_in | no_way_out))
    turns = Turns(sheet.ids("ib_link_id"), sheet.ids("ob_link_id"))
    with at_key(sheet.source):
        found = match_turns(turns, network.index, network.ends, sheet.ids("node_id"))
    astray = context.binds(sheet).any(axis=0) & ~np.isin(np.arange(len(sheet)), found["row"])
    if astray.any():
        row = int(np.argmax(astray))
        raise InputError(
            f"{sheet.place(row)}: the movement from link {turns.from_link[row]} to link "
            f"{turns.to_link[row]} joins links that do not meet at node "
            f"{sheet.text('node_id')[row]}. Correct it. {how_to_ignore(name)}"
        )
    penalty = context.times(sheet, sheet.numbers("penalty", 0.0, least=0, finite=False), "s")
    return context.for_all_classes(sheet, found, penalty, _bans_at(named, context), name)


def _bans_at(nodes: np.ndarray, context: TurnContext) -> TurnTable:
    """Ban every turn at these nodes, but those of connectors that the table cannot know of."""
    network = context.network
    before, after = turns_at(network, np.isin(np.arange(len(network.nodes)), nodes))
    known = positions(context.in_table, network.links) >= 0
    return TurnTable.of(before, after, np.where(known[before] & known[after], np.inf, 0.0))
