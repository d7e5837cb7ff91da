"""Naming links, and each direction of a two-way link.

The directions of a two-way link share its id, which names both. "12:ab" names the direction in
which link 12 was drawn, and "12:ba" the opposite one.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Ints
from equilearn.engine.space import offsets
from equilearn.roads.model.ids import id_array, positions

FORWARD, BACKWARD = "ab", "ba"
_SEPARATOR = ":"


def runs_backward(ids: np.ndarray, tail: Ints, head: Ints) -> np.ndarray:
    """Mark each link that is the reverse of an earlier link with the same id."""
    if pd.Index(ids).is_unique:
        return np.zeros(len(ids), bool)
    ends = pd.DataFrame({"id": ids, "low": np.minimum(tail, head), "high": np.maximum(tail, head)})
    first_tail = ends.assign(tail=tail).groupby(list(ends), sort=False)["tail"].transform("first")
    return first_tail.to_numpy() != tail


class LinkIndex:
    """Finds links by their ids and directions, for a network and for its results alike.

    Args:
        ids: The id of each link.
        backward: For each link, whether it runs against the direction in which it was drawn.
        owner: What a message calls the network.
    """

    def __init__(self, ids: np.ndarray, backward: np.ndarray, owner: str) -> None:
        self.ids, self.backward, self._owner = ids, backward, owner
        self._road, self._distinct = pd.factorize(ids)
        # By (distinct id, backward), whether there is such a link. The last row is for no id.
        self._exists = np.zeros((len(self._distinct) + 1, 2), bool)
        self._exists[self._road, backward.astype(int)] = True

    @cached_property
    def two_way(self) -> np.ndarray:
        """For each link, whether its id also has the opposite direction."""
        return self._exists[self._road, 0] & self._exists[self._road, 1]

    @cached_property
    def directions(self) -> np.ndarray:
        """For each link, "ab" or "ba"."""
        return np.array([FORWARD, BACKWARD], object)[self.backward.astype(int)]

    @cached_property
    def labels(self) -> np.ndarray:
        """For each link its id, with its direction if the id alone would name both."""
        labels, both = self.ids.astype(object), self.two_way
        labels[both] = self.ids[both].astype(str).astype(object) + _SEPARATOR
        labels[both] += self.directions[both]
        return labels

    def select(self, names: Iterable[Any]) -> np.ndarray:
        """Return a mask of the links that these names stand for. An unknown name is refused."""
        road, side = self._find(id_array(names))
        chosen = np.zeros_like(self._exists)
        chosen[road[side != 1], 0] = chosen[road[side != 0], 1] = True
        return chosen[self._road, self.backward.astype(int)]

    def members(self, names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pair the position of each name with that of every link that it stands for."""
        road, side = self._find(names)
        named = pd.DataFrame({"name": np.arange(len(road)), "road": road})
        pairs = named.merge(pd.DataFrame({"link": np.arange(len(self.ids)), "road": self._road}))
        name, link = pairs["name"].to_numpy(), pairs["link"].to_numpy()
        meant = (side[name] < 0) | (side[name] == self.backward[link])
        return name[meant], link[meant]

    def cases(self, names: Iterable[Any] | None) -> list[tuple[Any, np.ndarray]]:
        """Return each distinct name, spelled as results spell it, with its links' positions.

        None stands for every id.
        """
        first, members = offsets(np.bincount(self._road)), np.argsort(self._road, kind="stable")
        if names is None:
            road = np.arange(len(self._distinct), dtype=np.int32)
            side = np.full_like(road, -1)
        else:
            road, side = self._find(id_array(names))
        found = {}
        for one, direction in zip(road.tolist(), side.tolist(), strict=True):
            links = members[first[one] : first[one + 1]]
            if direction >= 0:
                links = links[self.backward[links] == direction]
            found[self._distinct[one] if direction < 0 else self.labels[links[0]]] = links
        return list(found.items())

    def _find(self, names: np.ndarray) -> tuple[Ints, Ints]:
        """Return each name's place among the distinct ids, and its side: 0, 1, or -1 for both."""
        road, side = positions(self._distinct, names), np.full(len(names), -1, np.int32)
        if names.dtype == object:
            stems, sides = zip(*map(_split, names), strict=True)
            stem, named = positions(self._distinct, stems), np.array(sides, np.int32)
            directed = (named >= 0) & self._exists[stem, named]
            if (both := directed & (road >= 0) & self._exists[stem].all(axis=1)).any():
                raise InputError(
                    f"In {self._owner}, {names[both][0]} is both a link's id and one direction of "
                    f"link {stems[np.argmax(both)]}. Give one of the two another id."
                )
            directed &= road < 0
            road[directed], side[directed] = stem[directed], named[directed]
        if (road < 0).any():
            raise self._unknown(str(names[road < 0][0]))
        return road, side

    def _unknown(self, name: str) -> InputError:
        stem, side = _split(name)
        if positions(self._distinct, [stem])[0] < 0:
            pieces = [one for one in map(str, self._distinct) if one.startswith(f"{stem}_")]
            hint = f" If it was split, name its pieces, such as {pieces[0]}." if pieces else ""
            return InputError(
                f"{self._owner} has no link with the id {name} among its links.{hint}"
            )
        forward, backward = (f"{stem}{_SEPARATOR}{end}" for end in (FORWARD, BACKWARD))
        if side < 0:
            return InputError(
                f"{name} names no link of {self._owner}. Write {stem} for the whole link, "
                f"{forward} for the direction in which it is drawn, or {backward} for the other."
            )
        return InputError(
            f"{self._owner} has no link {name}, since link {stem} runs one way only, as "
            f"{forward if side else backward}."
        )


def _split(name: str) -> tuple[str, int]:
    """Return what precedes a name's last colon, and the side that follows it: 0, 1 or else -1."""
    stem, colon, ending = name.rpartition(_SEPARATOR)
    side = {FORWARD: 0, BACKWARD: 1}.get(ending.lower(), -1)
    return (stem, side) if colon else (name, -1)
