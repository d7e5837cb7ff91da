"""What the readers of turns need to know of the network, and the steps that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.io.roads import units
from equilearn.io.roads.options import how_to_ignore
from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.ids import positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.turns import TurnTable, turn_keys


@dataclass(frozen=True, kw_only=True)
class TurnContext:
    """A network whose turns are being read.

    Attributes:
        network: The network.
        class_names: The names of the classes of the demand.
        allowed: By (class, link), whether the class may use the link.
        binds: Tells by (class, row) whether a table's column allowed_uses names the class.
        in_table: The ids in the link table. The network lacks those that no class may use, and has
            more if zones were attached to it.
        converted: Whether the link table's times were in another unit than the network's.
    """

    network: Network
    class_names: Sequence[str]
    allowed: np.ndarray
    binds: Callable[[Sheet], np.ndarray]
    in_table: np.ndarray
    converted: bool = False

    def left_out(self, names: np.ndarray) -> np.ndarray:
        """Return a mask of the names of links that the table has, and the network has not."""
        ids = pd.Series(names).astype(str).str.replace(r"(?i):(ab|ba)$", "", regex=True).to_numpy()
        in_network = positions(pd.unique(self.network.links), ids) >= 0
        return (positions(self.in_table, ids) >= 0) & ~in_network

    def times(self, sheet: Sheet, penalty: Floats, usual: str | None = None) -> Floats:
        """Convert penalties to the network's unit, from that in their heading or else `usual`."""
        if not ((penalty > 0) & (penalty < np.inf)).any():
            return penalty
        stated = units.from_heading(sheet, "penalty", units.MINUTES)
        unit, own = stated.among(units.MINUTES) if stated else usual, self.network.time_unit
        if unit is None and self.converted:
            raise InputError(
                f"{sheet.source}: the links' times were converted to minutes, so the unit of the "
                "penalties is not clear. Head them penalty (min) or penalty (s)."
            )
        if unit is None:
            return penalty
        if own is None:
            cure = "Head the links' times with their unit, as in time (min), or give a turns file"
            raise InputError(
                f"{sheet.source} has penalties in {unit}, and the unit of the links' times is not "
                f"known. {cure} whose column penalty has no unit and is in that of the links."
            )
        return penalty * (units.MINUTES[unit] / units.MINUTES[own])

    def for_all_classes(
        self, sheet: Sheet, found: pd.DataFrame, penalty: Floats, unlisted: TurnTable, name: str
    ) -> TurnTable:
        """Merge rows that each bind some classes into one table, and refuse any disagreement.

        `found` has the `row`, `before` and `after` of each turn that a row means. `unlisted` holds
        for a class where no row binds it, and `name` is what to ignore to go on without the table.
        """
        row, before, after = (found[column].to_numpy() for column in ("row", "before", "after"))
        turns = TurnTable.of(before, after, np.zeros(len(row))).overlaid(unlisted)
        place = np.searchsorted(turn_keys(turns.before, turns.after), turn_keys(before, after))
        by_class = np.tile(turns.penalty, (len(self.allowed), 1))
        for own, bound in zip(by_class, self.binds(sheet)[:, row], strict=True):
            own[place[bound]] = penalty[row[bound]]
            if (again := bound & (own[place] != penalty[row])).any():
                first = np.argmax(again)
                raise InputError(
                    f"{sheet.place(row[first])}: {self._named(before[first], after[first])} is "
                    "listed again with another penalty. Keep one."
                )
        # What a turn costs matters only to the classes that may use both of its links.
        drives = self.allowed[:, turns.before] & self.allowed[:, turns.after]
        least, most = np.where(drives, by_class, np.inf), np.where(drives, by_class, 0.0)
        if (differs := least.min(axis=0) < most.max(axis=0)).any():
            turn = np.argmax(differs)
            worse, better = int(most[:, turn].argmax()), int(least[:, turn].argmin())
            raise InputError(
                f"{sheet.source}: {self._named(turns.before[turn], turns.after[turn])} is "
                f"{'banned' if most[worse, turn] == np.inf else 'slower'} for the class "
                f"{self.class_names[worse]}, but not for {self.class_names[better]}. A turn must "
                f"be the same for all classes that may use its links. {how_to_ignore(name)}"
            )
        return turns._replace(penalty=most.max(axis=0))

    def _named(self, before: int, after: int) -> str:
        labels = self.network.labels
        return f"the turn from link {labels[before]} to link {labels[after]}"
