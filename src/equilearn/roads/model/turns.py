"""Turn bans and penalties: `Turns` as the user names them, and `TurnTable` by link position.

A turn leads from one link to another that starts where the first ends. A turn that is not listed is
legal and free.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.arrays import is_several, listed, numbers
from equilearn._util.errors import InputError
from equilearn._util.immutable import Immutable, read_only
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.directions import LinkIndex
from equilearn.roads.model.ids import IdColumn

#: The word that stands for an infinite penalty.
BANNED = "banned"
#: What a result calls the columns of its network's `TurnTable`.
TURN_COORDS = "turn_from", "turn_to", "turn_penalty"


def _penalties(name: str, value: Any) -> Floats:
    """Convert one penalty or several, with inf for a ban."""
    several = is_several(value)
    given = listed(name, value) if several else [value]
    times = [np.inf if isinstance(v, str) and v.strip().lower() == BANNED else v for v in given]
    if words := [time for time in times if isinstance(time, str | bool | np.bool_)]:
        raise InputError(f'{name} holds {words[0]!r}. Give a time, or "{BANNED}".')
    return np.asarray(numbers(name, times if several else times[0]), float)


@checked
class Turns(Immutable):
    """A list of turns that are banned or take time. All other turns are legal and free.

    A two-way link may be named by its id alone if only one of its directions fits the turn. Else
    write "12:ab" or "12:ba".

    Args:
        from_link: For each turn, the id of the link on which it arrives at the junction.
        to_link: For each turn, the id of the link on which it leaves.
        penalty: For all turns or for each, the time that it takes in the unit of the links' times,
            or "banned". An infinite time is a ban too.
    """

    _fixed, _variant = ("from_link", "to_link", "penalty"), "Make a new Turns."

    def __init__(
        self, from_link: IdColumn, to_link: IdColumn, penalty: Annotated[Any, _penalties] = BANNED
    ) -> None:
        self.from_link, self.to_link = (read_only(np.array(ids)) for ids in (from_link, to_link))
        times, shape = _penalties("penalty", penalty), self.from_link.shape
        if self.to_link.shape != shape or times.shape not in ((), shape):
            raise InputError("from_link, to_link and penalty must be lists of the same length.")
        self.penalty: Floats = read_only(np.full(shape, times))
        if (negative := self.penalty < 0).any():
            row = int(np.argmax(negative))
            raise InputError(
                f"The turn from link {self.from_link[row]} to link {self.to_link[row]} has a "
                f'penalty of {self.penalty[row]:g}. Give a time of at least 0, or "{BANNED}".'
            )

    def __repr__(self) -> str:
        return f"<Turns: {len(self.penalty):,} listed, {np.isinf(self.penalty).sum():,} banned>"


class TurnTable(NamedTuple):
    """Distinct turns between the links of one network, sorted by `before` and then by `after`."""

    before: Ints  # the position of the link on which the turn arrives
    after: Ints  # the position of the link on which it leaves
    penalty: Floats  # inf for a ban

    @classmethod
    def of(cls, before: Any = (), after: Any = (), penalty: Any = ()) -> "TurnTable":
        """Sort turns into a table. Of a turn that is given twice, the later one holds."""
        before, after = np.asarray(before, np.int32), np.asarray(after, np.int32)
        last = len(before) - 1 - np.unique(turn_keys(before, after)[::-1], return_index=True)[1]
        return cls(before[last], after[last], np.asarray(penalty, float)[last])

    def counts(self) -> dict[str, int]:
        """Count the turns that are banned, and those that take time."""
        banned = int(np.isinf(self.penalty).sum())
        return {"banned": banned, "penalised": int(np.count_nonzero(self.penalty)) - banned}

    def where(self, mask: np.ndarray) -> "TurnTable":
        """Return the turns for which the mask is true."""
        return TurnTable(self.before[mask], self.after[mask], self.penalty[mask])

    def overlaid(self, other: "TurnTable") -> "TurnTable":
        """Return the turns of both tables, with the penalty of `other` where both have one."""
        return TurnTable.of(*(np.r_[own, more] for own, more in zip(self, other, strict=True)))

    def renumbered(self, position: np.ndarray) -> "TurnTable":
        """Move each link to a new position, and drop the turns of those whose position is -1."""
        before, after = position[self.before], position[self.after]
        kept = (before >= 0) & (after >= 0)
        return TurnTable.of(before[kept], after[kept], self.penalty[kept])


def turn_keys(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return a number for each turn, which sorts as a `TurnTable` does."""
    return before.astype(np.int64) << 32 | after


def match_turns(
    turns: Turns, index: LinkIndex, ends: tuple[np.ndarray, np.ndarray], at: Any = None
) -> pd.DataFrame:
    """List as `row`, `before` and `after` each pair of links that meet and that a row could mean.

    `ends` has the ids of each link's first and last node. `at` may give each row's junction.
    """
    (row, before), (same_row, after) = index.members(turns.from_link), index.members(turns.to_link)
    arriving = pd.DataFrame({"row": row, "before": before, "node": ends[1][before]})
    if at is not None:
        arriving = arriving[arriving["node"].to_numpy().astype(str) == at.astype(str)[row]]
    return arriving.merge(pd.DataFrame({"row": same_row, "after": after, "node": ends[0][after]}))


def find_turns(
    turns: Turns,
    index: LinkIndex,
    ends: tuple[np.ndarray, np.ndarray],
    place: Callable[[int], str] = lambda row: "turns",
) -> TurnTable:
    """Find the one pair of links that each turn means. `place` says where a row stands."""
    found = match_turns(turns, index, ends)
    row, before, after = (found[column].to_numpy() for column in ("row", "before", "after"))
    counts = np.bincount(row, minlength=len(turns.penalty))

    def refusal(wrong: Any, why: str) -> InputError:
        named = f"the turn from link {turns.from_link[wrong]} to link {turns.to_link[wrong]}"
        return InputError(f"{place(int(wrong))}: {named} {why}.")

    if (counts == 0).any():
        wrong = np.argmin(counts)
        first, second = (index.members(ids[[wrong]])[1] for ids in (turns.from_link, turns.to_link))
        ending, starting = (" or ".join(map(str, e)) for e in (ends[1][first], ends[0][second]))
        raise refusal(
            wrong,
            f"joins links that do not meet: the first ends at node {ending}, and the second "
            f"starts at node {starting}. Check the ids and their order",
        )
    if (counts > 1).any():
        own = np.flatnonzero(row == np.argmax(counts > 1))[:2]
        meant = [f"{index.labels[before[i]]} to {index.labels[after[i]]}" for i in own]
        why = f"could be {meant[0]} or {meant[1]}. Name the directions, as written here"
        if meant[0] == meant[1]:
            why = "fits several links that share an id. Give each an id of its own"
        raise refusal(row[own[0]], why)
    table, keys = TurnTable.of(before, after, turns.penalty[row]), turn_keys(before, after)
    held = table.penalty[np.searchsorted(turn_keys(table.before, table.after), keys)]
    if (differs := held != turns.penalty[row]).any():
        raise refusal(row[differs][0], "is listed again with another penalty. Keep one")
    return table
