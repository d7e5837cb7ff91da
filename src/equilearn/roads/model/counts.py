"""Traffic counts: `Counts` as the user names them, and `CountedLinks` by link position."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.immutable import Immutable, read_only
from equilearn._util.types import Floats
from equilearn.roads.model.directions import LinkIndex
from equilearn.roads.model.ids import IdColumn, LabelColumn
from equilearn.roads.model.network import Network

#: No road carries this many vehicles, and sums of the squares of such counts are still finite.
_LARGEST_COUNT = 1e15


class CountedLinks(NamedTuple):
    """Counts on the links of one network. `matrix @ vehicles` is the model's flow for each."""

    label: np.ndarray  # the text that names each count
    count: Floats  # type: ignore[assignment]  # in vehicles; it hides `tuple.count`
    matrix: Any  # a SciPy csr_array by (count, link), with 1 for each link that a count covers
    screenline: np.ndarray  # the name of each count's screenline, or ""


@checked
class Counts(Immutable):
    """Vehicles that were counted on links, in the period of the demand.

    Name the links by `link`, or by `from_node` and `to_node`. If both are given, the nodes choose
    the link's direction. Several counts on one link are separate observations.

    Args:
        count: The vehicles of all classes in each count. A 0 means that none passed.
        link: For each count, the id of its link. The id of a two-way link covers both directions
            together, and "12:ab" or "12:ba" covers one.
        from_node: For each count, the node that its vehicles leave.
        to_node: For each count, the node that they enter. It covers all parallel links.
        screenline: For each count, the name of its screenline, or "" for none.
        places: For each count, how a message says where it stands. By default it is its position.
        notes: What was left out in reading the counts.
    """

    _fixed, _variant = ("count", "link", "from_node", "to_node", "screenline"), "Make new Counts."

    def __init__(
        self,
        count: ArrayLike,
        *,
        link: IdColumn | None = None,
        from_node: IdColumn | None = None,
        to_node: IdColumn | None = None,
        screenline: LabelColumn | None = None,
        places: Sequence[str] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.count: Floats = read_only(np.array(count, float))
        if (from_node is None) != (to_node is None) or (link is None and from_node is None):
            raise InputError("Name the counted links by link, or by both from_node and to_node.")
        self.link, self.from_node, self.to_node = (
            None if ids is None else read_only(np.array(ids)) for ids in (link, from_node, to_node)
        )
        ends = {"from_node": from_node, "to_node": to_node}
        given: dict[str, Any] = {"link": link, **ends, "screenline": screenline, "places": places}
        for name, column in given.items():
            if column is not None and np.shape(column) != self.count.shape:
                raise InputError(f"count and {name} must be lists of the same length.")
        if not len(self.count):
            raise InputError("count is empty. Give at least one count.")
        self.screenline = read_only(screenline_names(screenline, len(self.count)))
        self.places = places or [f"count[{row}]" for row in range(len(self.count))]
        self.notes = tuple(notes)
        if (wrong := (self.count < 0) | (self.count > _LARGEST_COUNT)).any():
            row = int(np.argmax(wrong))
            raise InputError(
                f"{self.places[row]}: the count {self.count[row]:g} is no number of vehicles. "
                f"Give one from 0 to {_LARGEST_COUNT:g}, or leave the count out."
            )

    def on(self, network: Network) -> CountedLinks:
        """Find the links that each count covers. A count on an unknown link is refused.

        Args:
            network: The network.

        Returns:
            A named tuple of each count's `label`, `count` and `screenline`, and a sparse `matrix`
                by count and link, with a 1 for each link that a count covers.
        """
        return find_counts(self, network.index, network.ends)

    def __len__(self) -> int:
        return len(self.count)

    def __repr__(self) -> str:
        return f"<Counts: {len(self):,}, of {self.count.sum():,.0f} vehicles in all>"


def screenline_names(names: Any, size: int) -> np.ndarray:
    """Return screenlines as text. A missing one, which `LabelColumn` spells out, becomes ""."""
    text = np.full(size, "") if names is None else np.asarray(names).astype(str)
    return np.where(np.isin(text, ["None", "nan", "<NA>"]), "", text).astype(object)


def find_counts(
    counts: Counts, index: LinkIndex, ends: tuple[np.ndarray, np.ndarray]
) -> CountedLinks:
    """Match counts to links. `ends` has the ids of each link's first and last node."""
    from scipy.sparse import csr_array

    found = _by_id(counts, index) if counts.from_node is None else _by_nodes(counts, index, ends)
    row, link = found["row"].to_numpy(), found["link"].to_numpy()
    matrix = csr_array((np.ones(len(row)), (row, link)), shape=(len(counts), len(index.ids)))
    if counts.link is None:
        label = [f"{a} to {b}" for a, b in zip(*_nodes(counts), strict=True)]
    elif counts.from_node is None:
        label = counts.link.tolist()
    else:
        label = index.labels[matrix.indices[matrix.indptr[:-1]]].tolist()
    return CountedLinks(
        np.array(list(map(str, label)), object), counts.count, matrix, counts.screenline
    )


def _nodes(counts: Counts) -> tuple[np.ndarray, np.ndarray]:
    return np.asarray(counts.from_node).astype(str), np.asarray(counts.to_node).astype(str)


def _by_id(counts: Counts, index: LinkIndex) -> pd.DataFrame:
    """Pair each `row` with every `link` that its id names."""
    ids = np.asarray(counts.link)

    def fault_up_to(row: int) -> str:
        try:
            index.members(ids[: row + 1])
        except InputError as error:
            return str(error)
        return ""

    if fault_up_to(len(ids)):  # the index names an unknown id, but not its row
        row = bisect_left(range(len(ids)), True, key=lambda row: bool(fault_up_to(row)))
        raise InputError(f"{counts.places[row]}: {fault_up_to(row)}")
    return pd.DataFrame(dict(zip(("row", "link"), index.members(ids), strict=True)))


def _by_nodes(
    counts: Counts, index: LinkIndex, ends: tuple[np.ndarray, np.ndarray]
) -> pd.DataFrame:
    """Pair each `row` with every `link` between its nodes that also has its id, if it has one."""
    (tail, head), rows = _nodes(counts), np.arange(len(counts))
    links = pd.DataFrame({"tail": ends[0].astype(str), "head": ends[1].astype(str)})
    found = pd.DataFrame({"row": rows, "tail": tail, "head": head})
    found = found.merge(links.reset_index(names="link"))
    if counts.link is not None:
        found = found.merge(_by_id(counts, index))
    if len(lacking := np.setdiff1d(rows, found["row"])):
        row = lacking[0]
        which = "no link leads" if counts.link is None else f"link {counts.link[row]} does not lead"
        raise InputError(
            f"{counts.places[row]}: {which} from node {tail[row]} to node {head[row]}. Check the "
            "ids and their order."
        )
    return found
