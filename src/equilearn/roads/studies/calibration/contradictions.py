"""Finding the counts that no demand can fit together.

Vehicles appear only where trips start, and vanish only where they end. A linear program finds the
flows that obey this and stray least beyond the counts' errors. Its dual values show which counts
stand in each other's way: two on one street, say, or those around a junction.
"""

import numpy as np
import pandas as pd

from equilearn._util.errors import FellShortError
from equilearn._util.types import Floats
from equilearn.roads.model.counts import CountedLinks
from equilearn.roads.model.roads import Roads

#: The program's values and dual values are about 1 where they matter, and below this are rounding.
_ROUNDING = 1e-6


def contradictions(roads: Roads, counts: CountedLinks, tolerance: Floats) -> pd.DataFrame:
    """Tabulate the counts that cannot all hold to within their `tolerance`.

    Each row has the number of its `group`, its `link` and `count`, and the group's `shortfall`: the
    vehicles by which its counts must at least be wrong, beyond their tolerances.
    """
    from scipy.optimize import linprog
    from scipy.sparse import block_array, csr_array, eye_array
    from scipy.sparse.csgraph import connected_components

    network, covers, size = roads.network, counts.matrix, len(counts.count)
    links = np.arange(len(network.links))
    leaving, entering = (
        csr_array((np.ones(len(links)), (nodes, links)), (len(network.nodes), len(links)))
        for nodes in (network.tail, network.head)
    )
    no_start, no_end = (
        np.flatnonzero(~np.isin(network.zone_of, zones))
        for zones in (roads.pairs.origin, roads.pairs.destination)
    )
    rows = [
        [covers, -eye_array(size)],
        [-covers, -eye_array(size)],
        [(leaving - entering)[no_start], None],
        [(entering - leaving)[no_end], None],
    ]
    nodes = np.r_[no_start, no_end]
    limits = np.r_[counts.count + tolerance, tolerance - counts.count, np.zeros(len(nodes))]
    found = linprog(np.r_[np.zeros(len(links)), np.ones(size)], block_array(rows), limits)
    if not found.success:
        raise FellShortError(f"The counts could not be checked against each other: {found.message}")
    binding, strays = np.abs(found.ineqlin.marginals) > _ROUNDING, found.x[len(links) :]
    involved = np.flatnonzero(binding[:size] | binding[size : 2 * size])
    # Counts belong together if their links are the same, or meet at nodes whose balance binds.
    joins = block_array([[covers[involved]], [(leaving + entering)[nodes[binding[2 * size :]]]]])
    group = connected_components(joins @ joins.T)[1][: len(involved)]
    columns = {"link": counts.label[involved], "count": counts.count[involved]}
    table = pd.DataFrame({"group": group, **columns})
    table["shortfall"] = np.bincount(group, strays[involved])[group].astype(float)
    table = table[table["shortfall"] > _ROUNDING]
    table = table.sort_values(["shortfall", "group"], ascending=False, kind="stable")
    return table.assign(group=pd.factorize(table["group"])[0] + 1).reset_index(drop=True)
