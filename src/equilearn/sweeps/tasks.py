"""The tasks that a worker runs: play a whole cell, play a part of one, or join the parts.

A part is a range of the blocks of replicates that `play` would use for the whole cell. Each block
has its own random numbers, so the joined parts equal the whole run.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import xarray as xr

from equilearn._numba.cache import source_digest
from equilearn._util.errors import InputError
from equilearn.engine.game import Game
from equilearn.engine.play import Part, block_widths
from equilearn.engine.result import Result
from equilearn.report.summary import as_json_values
from equilearn.scenarios.kinds import Setup
from equilearn.scenarios.scenario import Scenario
from equilearn.sweeps.input_files import InputFiles, on_copies
from equilearn.sweeps.outcomes import Outcome, outcome_of

#: The inputs that this process was given when it started, by digest.
PRELOADED: dict[str, InputFiles] = {}


@dataclass(frozen=True)
class Job:
    """What all tasks of one cell have in common.

    The inputs are not part of it. They are separate arguments of each task, so that Dask can
    replace its references with the files. An input is either the files or a digest in `PRELOADED`.
    """

    scenario: Scenario
    #: The scenario's name for each input, in the order of a task's arguments.
    input_names: Sequence[str]
    parts: int
    threads: int
    #: A hash of the sender's code, which the worker's must match.
    code_digest: str


def play_whole(job: Job, *inputs: InputFiles | str) -> Outcome:
    """Play all replicates of a cell."""
    with _scenario_of(job, inputs) as scenario:
        game, rules, summary = scenario.build()
        # As a part, even the whole game is spared the work that serves only a map.
        setup = Setup(cast(Game, Part(game, slice(None))), rules, summary)
        result = scenario.run(setup, threads=job.threads, progress=False)
    return outcome_of(_finished(result))


def play_part(job: Job, part: int, *inputs: InputFiles | str) -> Result | None:
    """Play one part of a cell. Return None if the cell has too few blocks to give it one."""
    with _scenario_of(job, inputs) as scenario:
        setup = scenario.build()
        blocks = len(block_widths(scenario.plan().replicates, setup.game.widest))
        first, end = (math.ceil(blocks * k / job.parts) for k in (part, part + 1))
        if first == end:
            return None
        setup = Setup(cast(Game, Part(setup.game, slice(first, end))), setup.rules)
        result = scenario.run(setup, threads=job.threads, progress=False)
    return _finished(result)


def join_parts(job: Job, parts: Sequence[Result], *inputs: InputFiles | str) -> Outcome:
    """Join the results of a cell's parts, which must be in order."""
    with _scenario_of(job, inputs) as scenario:
        result = _concatenated(parts)
        result.meta["summary"] = as_json_values(scenario.build().summary(result))
        return outcome_of(result)


@contextmanager
def _scenario_of(job: Job, inputs: Sequence[InputFiles | str]) -> Iterator[Scenario]:
    if job.code_digest != source_digest():
        raise InputError("A worker has another version of equilearn. Install the same on all.")
    files = [PRELOADED[given] if isinstance(given, str) else given for given in inputs]
    with on_copies(job.scenario, dict(zip(job.input_names, files, strict=True))) as scenario:
        yield scenario


def _finished(result: Result) -> Result:
    if result.status != "done":
        raise InputError("Its worker was interrupted.")
    return result


def _concatenated(parts: Sequence[Result]) -> Result:
    """Return one result with the replicates of all parts."""
    first, joined = parts[0], {}
    for name, variable in first.data.data_vars.items():
        if "replicate" in variable.dims:
            # The memory layout is that of `play`, so that means are summed in the same order.
            pieces = [part.data.variables[name].transpose(..., "replicate") for part in parts]
            values = np.ascontiguousarray(np.concatenate([p.values for p in pieces], axis=-1))
            joined[name] = xr.Variable(pieces[0].dims, values).transpose(*variable.dims)
    totals: dict[str, Any] = {
        key: sum(part.meta[key] for part in parts) for key in ("replicates", "seconds")
    }
    data = first.data.drop_vars(list(joined)).assign(joined)
    return replace(first, data=data, meta=first.meta | totals)
