"""Pins: discs on a map that pick out counted links, chosen links or signals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Colour(NamedTuple):
    """A colour for a light background, and one for a dark."""

    light: str
    dark: str


class Mark(NamedTuple):
    """How something is picked out on a map: by a colour, and by a sign on a disc."""

    label: str
    sign: str  # "" gives a pin a small, plain disc
    colour: Colour


class Pins(NamedTuple):
    """Discs on some links. A later kind is drawn on top of an earlier one."""

    title: str
    kinds: Sequence[Mark]
    link: np.ndarray  # the position of each pin's link
    kind: np.ndarray  # positions in `kinds`, by pin or by (frame, pin)
    notes: Sequence[tuple[int, str]] = ()  # each a link's position, and a line for its tooltip
    at_junction: bool = False  # whether a pin stands at the end of its link, and not halfway
    own_view: bool = False  # whether they show only in a view of their own, with grey roads

    @property
    def view(self) -> str:
        """The name of their own view, or "" if they show in every view."""
        return self.title.lower() * self.own_view


def chosen_links(title: str, label: str, sign: str, notes: dict[int, str]) -> Pins:
    """Return pins of one kind. `notes` maps each link's position to a line for its tooltip."""
    mark, links = Mark(label, sign, Colour("#1c2630", "#f2f5f8")), np.array(list(notes), int)
    return Pins(title, [mark], links, np.zeros_like(links), list(notes.items()))
