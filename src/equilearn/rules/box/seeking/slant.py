"""Corrects the slant of a wall that several knobs meet, from the probes on either side of it.

The probes of one epoch touch the wall at one corner, which says little about its slant. But as the
estimate slides along, every failed probe must still lie deeper than every good one.
"""

import math
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel
from equilearn.rules.box.seeking.failures import FAILED, GOOD
from equilearn.rules.box.seeking.means import TINY
from equilearn.rules.box.seeking.memory import EDGE_PROBES
from equilearn.rules.box.seeking.regression import dot

#: The most corrections that are tried.
_CORRECTIONS = 50
#: Each turns the normal this many radians further than it must, so that they come to an end.
_CLEARANCE = 0.005


@inner
def _slot(outcome: int, count: int) -> int:
    """Where in `edge_places` a probe is kept, if `count` of the same outcome came before it."""
    return outcome * EDGE_PROBES + count % EDGE_PROBES


@inner
def remember(own: Any, knobs: Any, probe: int, outcome: int) -> None:
    """Keep a probe that was next to the wall, in place of the oldest with the same outcome."""
    at = _slot(outcome, own.edge_counts[outcome])
    own.edge_counts[outcome] += 1
    for knob in knobs:
        knob.edge_places[at] = knob.places[probe]


@kernel
def correct(own: Any, knobs: Any) -> None:
    """Turn the normal until it parts those probes, by relaxation (Motzkin and Schoenberg, 1954).

    If no plane does, the wall has moved or is curved, and they are forgotten.
    """
    normal = np.empty(len(knobs))
    for j, knob in enumerate(knobs):
        normal[j] = knob.normal
    for _ in range(_CORRECTIONS):
        across, cosine = _worst_pair(own, knobs, normal)
        if cosine >= 0:
            length = math.sqrt(dot(normal, normal)) + TINY
            for j, knob in enumerate(knobs):
                knob.normal = normal[j] / length
            return
        for j, part in enumerate(across):
            normal[j] += (_CLEARANCE - cosine) * part
    own.edge_counts[:] = 0


@kernel
def _worst_pair(own: Any, knobs: Any, normal: np.ndarray) -> tuple[np.ndarray, float]:
    """The direction from a good probe to a failed one that most opposes `normal`, and how much."""
    worst, offset, least = np.zeros(len(knobs)), np.empty(len(knobs)), 0.0
    for good in range(min(own.edge_counts[GOOD], EDGE_PROBES)):
        for failed in range(min(own.edge_counts[FAILED], EDGE_PROBES)):
            outside, inside = _slot(FAILED, failed), _slot(GOOD, good)
            for j, knob in enumerate(knobs):
                offset[j] = knob.edge_places[outside] - knob.edge_places[inside]
            length = math.sqrt(dot(offset, offset)) + TINY
            cosine = dot(normal, offset) / length
            if cosine < least:
                least = cosine
                for j, part in enumerate(offset):
                    worst[j] = part / length
    return worst, least
