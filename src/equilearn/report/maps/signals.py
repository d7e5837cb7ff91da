"""Puts a result's signals on its map."""

from collections.abc import Sequence

import numpy as np

from equilearn.engine.result import Result
from equilearn.report.maps.pins import Colour, Mark, Pins
from equilearn.report.signals import attacked, phase_table

_KINDS = (
    Mark("fixed signal", "", Colour("#8793a0", "#8793a0")),
    Mark("adaptive signal", "", Colour("#087f62", "#3fd6ac")),
    Mark("attacked signal", "!", Colour("#b3122b", "#ff7b72")),
)


def signal_pins(result: Result, rounds: Sequence[int]) -> Pins:
    """Return a pin for each junction of each signal, and a note for each link of each phase."""
    data = result.data
    approaches = data[["link_signal", "to"]].reset_coords()[["link_signal", "to"]].to_dataframe()
    pins = approaches.reset_index(drop=True).query("link_signal >= 0").drop_duplicates()
    kind = np.tile(data["signal_adapts"].values.astype(int), (max(len(rounds), 1), 1))
    kind[: len(rounds)][attacked(result, list(rounds))] = len(_KINDS) - 1
    kind = kind[:, pins["link_signal"]]
    present = np.unique(kind)
    phases = [
        f"Signal {row.signal}, phase {row.phase}: green {row.start_green:.0%} at the start, "
        f"{row.green:.0%} at the end"
        for row in phase_table(result).itertuples()
    ]
    served = zip(data["served_link"].values, data["served_phase"].values, strict=True)
    return Pins(
        "Junctions",
        [_KINDS[k] for k in present],
        pins.index.to_numpy(),
        np.searchsorted(present, kind),
        [(link, phases[phase]) for link, phase in served],
        at_junction=True,
    )
