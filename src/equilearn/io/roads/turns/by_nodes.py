"""Reads turns that are named by three nodes, as in the table turn_restrictions of AequilibraE."""

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.io.roads.turns.by_links import stated_penalties
from equilearn.io.roads.turns.context import TurnContext
from equilearn.io.tables.header import Columns
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.ids import positions
from equilearn.roads.model.turns import TurnTable

NODE_COLUMNS: Columns = {
    "from_node": ["from_node_id", "from"],
    "via_node": ["via_node_id", "via", "at_node"],
    "to_node": ["to_node_id", "to"],
}


def read_by_nodes(sheet: Sheet, context: TurnContext, name: str, of_project: bool) -> TurnTable:
    """Read the turns, each of which holds for all parallel links between its nodes.

    In a project, a blank penalty is a ban, and a turn may be on links that no class may use.
    """
    network = context.network
    if of_project:
        penalty = sheet.numbers("penalty", np.inf, least=0, finite=False)
    else:
        penalty = context.times(sheet, stated_penalties(sheet))
    nodes = {column: positions(network.nodes, sheet.ids(column)) for column in NODE_COLUMNS}
    link = np.arange(len(network.links))
    arriving = pd.DataFrame({"before": link, "from_node": network.tail, "via_node": network.head})
    leaving = pd.DataFrame({"after": link, "via_node": network.tail, "to_node": network.head})
    found = pd.DataFrame({"row": np.arange(len(sheet)), **nodes}).merge(arriving).merge(leaving)
    lacking = np.setdiff1d(np.arange(len(sheet)), found["row"])
    if len(lacking) and not of_project:
        first, via, last = (sheet.text(column)[lacking[0]] for column in NODE_COLUMNS)
        raise InputError(
            f"{sheet.place(lacking[0])}: no links lead from node {first} over node {via} to node "
            f"{last}. Check the ids and their order."
        )
    turns = context.for_all_classes(sheet, found, penalty, TurnTable.of(), name)
    bound = context.binds(sheet)[:, found["row"]].any(axis=0)
    # A free turn of the table stays, since it is exempt from a ban on U-turns.
    listed = TurnTable.of(found["before"][bound], found["after"][bound], np.zeros(bound.sum()))
    return listed.overlaid(turns.where(turns.penalty > 0))
