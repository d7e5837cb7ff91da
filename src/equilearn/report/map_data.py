"""Packs a network's links and traffic for the report's map, which `templates/map.js` draws.

To keep the page small, each number is stored as a 16-bit code, and the codes as base64 text.
"""

import base64
from typing import Any

import numpy as np

from equilearn.engine.result import Result
from equilearn.report import links
from equilearn.report.map_layout import FLOW_EXPONENT, map_ends, parallel_rank
from equilearn.roads.results.tables import link_index

#: The slider shows as many rounds as fit in this many (round, link) pairs. A pair's flow and time
#: take 5⅓ bytes, so they add about 2 MB to the page.
_MOST_VALUES = 400_000
#: A slider with more positions than this is hard to set.
_MOST_FRAMES = 120
#: Quantities are coded by their logarithms. This keeps them within 0.04%, over 19 decades.
_CODES_PER_DOUBLING = 1024
#: The largest code stands for a value that is unknown or not finite.
_MISSING = 2**16 - 1
_LARGEST = _MISSING - 1
#: Stands in for 0 in a logarithm.
_TINY = 1e-300


def map_data(result: Result) -> dict[str, Any] | None:
    """Return what the page needs for its map, or None if the links cannot be placed."""
    if (ends := map_ends(result)) is None:
        return None
    data = result.data
    rounds, flow, time = links.traffic(result, min(_MOST_VALUES // len(ends) + 1, _MOST_FRAMES))
    ids = {name: data[name].values.astype(str).tolist() for name in ("from", "to")}
    ids["link_id"] = link_index(result).labels.astype(str).tolist()
    quantities = {"flow": flow, "time": time}
    quantities |= {name: data[name].values for name in ("capacity", "free_time")}
    return {
        "schematic": links.link_coordinates(result) is None,
        "unplaced": int(np.isnan(ends[:, 0, 0]).sum()),
        "classes": list(zip(links.CLASS_COLOURS, links.CLASS_LABELS, strict=True)),
        "data": {
            "ids": ids,
            "ends": _as_base64(np.nan_to_num(np.rint(ends * _LARGEST), nan=_MISSING)),
            "parallel_rank": _as_base64(parallel_rank(result)),
            "size": np.nanmax(ends, axis=(0, 1)).tolist(),
            "rounds": rounds,
            "largest_flow": float(flow[-1].max()) or 1.0,
            "flow_exponent": FLOW_EXPONENT,
            "limits": links.CLASS_LIMITS,
            "colours": links.CLASS_COLOURS,
            "missing": _MISSING,
            "codes_per_doubling": _CODES_PER_DOUBLING,
            "quantities": {name: _log_coded(values) for name, values in quantities.items()},
        },
    }


def _log_coded(values: np.ndarray) -> dict[str, Any]:
    """Code values by how far their logarithms lie below the largest's. Code 0 stands for 0."""
    finite = np.isfinite(values)
    largest = float(np.max(values, where=finite, initial=0.0)) or 1.0
    doublings = np.log2(np.maximum(np.where(finite, values, 0.0) / largest, _TINY))
    codes = np.maximum(np.rint(_LARGEST + _CODES_PER_DOUBLING * doublings), 0)
    return {"largest": largest, "codes": _as_base64(np.where(finite, codes, _MISSING))}


def _as_base64(codes: np.ndarray) -> str:
    return base64.b64encode(codes.astype("<u2").tobytes()).decode()
