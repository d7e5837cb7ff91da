"""The order in which the hierarchy contracts a graph whose junctions are mostly split for turns.

Minimum degree does poorly there. Instead, neighbouring junctions are merged into ever larger
regions, and the links between two regions are contracted when these merge. The links on the new
region's border then all become neighbours. So the next pair to merge is the one that makes the
fewest new neighbours for each link that it removes, as in minimum mean fill (Rothberg and
Eisenstat, 1998).
"""

import heapq

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn._util.types import Ints
from equilearn.roads.model.connectivity.reachability import grouped
from equilearn.roads.paths.arcs import Arcs
from equilearn.roads.paths.ordering import enlarged

#: When a region last changed, if it has become part of another.
_MERGED = 2**31 - 1


def order_by_regions(arcs: Arcs, inner_arcs: np.ndarray, most_work: int) -> tuple[Ints, Ints, Ints]:
    """Return what `minimum_degree_order` does, for the graph of the arcs in a mask."""
    junctions, nodes = np.stack(arcs.link_ends, axis=1), arcs.node_count
    links = np.flatnonzero(inner_arcs[: arcs.link_count] & (junctions[:, 0] != junctions[:, 1]))
    ends = junctions[links].ravel()
    link_rank = _merge_regions(*grouped(ends, junctions.max() + 1), ends, most_work)
    if len(link_rank) < len(links):
        return link_rank, link_rank, link_rank
    # A link is contracted with the node at its head. Those at the tails of links go first.
    key, rank = np.full(nodes, -1, np.int32), np.empty(nodes, np.int32)
    np.maximum.at(key, arcs.head[links], link_rank)
    order = np.argsort(key, kind="stable").astype(np.int32)
    rank[order] = np.arange(nodes)
    tail, head = rank[arcs.tail[inner_arcs]], rank[arcs.head[inner_arcs]]
    first, by_lower = grouped(np.minimum(tail, head), nodes)
    first, upper = _contract_in_order(first, np.maximum(tail, head)[by_lower])
    return rank, order.repeat(np.diff(first)), order[upper]


@kernel
def _merge_regions(first: Ints, incident: Ints, ends: Ints, most_work: int) -> Ints:
    """Rank the links by when their ends fall into one region, or none beyond `most_work`.

    `ends` has link i's two junctions at 2i and 2i + 1, and junction n has the positions
    `incident[first[n]:first[n + 1]]` in it. No link may be a loop.
    """
    count, region, rank = len(first) - 1, ends.copy(), np.empty(len(ends) // 2, np.int32)
    border = [incident[first[junction] : first[junction + 1]] for junction in range(count)]
    shared, changed = np.zeros(count, np.int32), np.zeros(count, np.int32)
    # An entry is (fill, one region, another, the links ranked when it was made). At first each
    # junction is paired with itself, which only enters its neighbours.
    waiting, ranked, work = [(-1.0, junction, junction, 0) for junction in range(count)], 0, 0
    while waiting:
        _, one, other, since = heapq.heappop(waiting)
        if max(changed[one], changed[other]) > since:
            continue
        if one != other:
            both = np.concatenate((border[one], border[other]))
            kept = _join(both, border[other], one, region, rank, ranked)
            ranked += (len(both) - kept) // 2
            work += (len(both) - kept) // 2 * kept**2
            if work + kept**3 // 3 > most_work:
                return rank[:0]
            border[one], changed[one], changed[other] = both[:kept], ranked, _MERGED
        for end in border[one]:
            shared[region[end ^ 1]] += 1
        for end in border[one]:
            near = region[end ^ 1]
            between = shared[near]
            if between:
                fill = (len(border[one]) - between) * (len(border[near]) - between) / between
                heapq.heappush(waiting, (fill, one, np.int64(near), ranked))  # type: ignore[misc]
                shared[near] = 0
    return rank


@inner
def _join(both: Ints, joining: Ints, one: int, region: Ints, rank: Ints, ranked: int) -> int:
    """Give the region `one` the ends `joining`, and rank the links that now lie inside it.

    The ends in `both` that remain on the border move to its front. Returns their number.
    """
    for end in joining:
        if region[end ^ 1] == one:
            rank[end // 2] = ranked
            ranked += 1
    for end in joining:
        region[end] = one
    kept = 0
    for end in both:
        both[kept] = end
        kept += region[end ^ 1] != one
    return kept


@kernel
def _contract_in_order(first: Ints, higher: Ints) -> tuple[Ints, Ints]:
    """Contract the nodes 0, 1, ... in turn, and return each one's higher neighbours as given.

    Node n starts with `higher[first[n]:first[n + 1]]`. It gains the neighbours of its children,
    which are the nodes whose lowest higher neighbour it is.
    """
    nodes = len(first) - 1
    start, upper = np.zeros(nodes + 1, np.int32), np.empty(len(higher) + nodes, np.int32)
    last_child, marked = np.full(nodes + 1, -1, np.int32), np.full(nodes, -1, np.int32)
    sibling = marked.copy()
    for node in range(nodes):
        count, child, marked[node], parent = start[node], last_child[node], node, nodes
        if count + nodes > len(upper):
            upper = enlarged(upper, count + nodes)
        gained = higher[first[node] : first[node + 1]]
        while True:
            for other in gained:
                if marked[other] != node:
                    marked[other], upper[count], parent = node, other, min(parent, other)
                    count += 1
            if child < 0:
                break
            gained, child = upper[start[child] : start[child + 1]], sibling[child]
        start[node + 1], sibling[node], last_child[parent] = count, last_child[parent], node
    return start, upper[: start[-1]]
