"""Checks of values that are given for each link, with errors that name the faulty link."""

import difflib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn._util.arrays import as_array, numbers
from equilearn._util.errors import InputError
from equilearn._util.immutable import read_only
from equilearn._util.types import Floats

#: A message offers at most this many of the network's types or names.
_MOST_OFFERED = 12


def per_link(name: str, value: ArrayLike, ids: np.ndarray, unlimited: bool = False) -> Floats:
    """Return `value` as a read-only array with one number for each of the links `ids`.

    It must be finite, unless it may be `unlimited`.
    """
    try:
        column = np.broadcast_to(np.asarray(value, float), len(ids)).copy()
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be one number, or one for each of the {len(ids)} link ids."
        ) from None
    refuse(np.isnan(column) if unlimited else ~np.isfinite(column), name, column, ids, "finite")
    return read_only(column)


def link_mask(name: str, value: Any) -> np.ndarray:
    """Convert True or False for each link to a read-only array."""
    mask = as_array(name, value)
    if mask.ndim != 1 or not all(flag in (0, 1) for flag in set(numbers(name, mask).tolist())):
        raise InputError(f"{name} must hold True or False for each link.")
    return read_only(mask.astype(bool))


def refuse(wrong: np.ndarray, name: str, values: Floats, ids: np.ndarray, need: str) -> None:
    """Raise an error that names the first link at which `wrong` holds, if there is one."""
    if wrong.any():
        first, others = int(np.argmax(wrong)), int(wrong.sum()) - 1
        more = f" {others:,} more links have the same fault." if others else ""
        raise InputError(
            f"Link {ids[first]} has a {name} of {values[first]:g}, which must be {need}.{more}"
        )


def plain_label(label: object) -> str:
    """Return a link's type or name as it is compared: as text, whatever its case and spacing."""
    return " ".join(str(label).casefold().split())


def labelled(
    network: str, what: str, labels: np.ndarray | None, wanted: Iterable[object]
) -> np.ndarray:
    """Mark the links with one of the `wanted` labels, and refuse a label that no link has."""
    if labels is None:
        raise InputError(f"The links of {network} have no {what}s. Give each link a {what}.")
    kind, distinct = pd.factorize(labels)
    plain, names = list(map(plain_label, distinct)), sorted(filter(None, map(str, distinct)))
    for label in wanted:
        if plain_label(label) not in plain:
            close = difflib.get_close_matches(str(label), names, 1)
            hint = f"Did you mean {close[0]!r}?" if close else ""
            if len(names) <= _MOST_OFFERED:
                hint = f"Choose from: {', '.join(names)}."
            raise InputError(f"No link of {network} has the {what} {label!r}. {hint}".strip())
    return np.r_[np.isin(plain, list(map(plain_label, wanted))), False][kind]
