"""A scenario: the keys of a TOML file, which can be changed, checked and played."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ValidationError

from equilearn._util.arguments import checked, converter
from equilearn._util.errors import InputError, check_count
from equilearn._util.files import PathLike
from equilearn.analysis.convergence.verdict import verdict
from equilearn.engine.play import MOST_ROUNDS, play
from equilearn.engine.record import Record
from equilearn.engine.result import Result
from equilearn.report.summary import as_json_values
from equilearn.roads.studies.resilience import play_disturbed
from equilearn.scenarios.catalogue import example_files
from equilearn.scenarios.documents import assign, normalized, read_toml
from equilearn.scenarios.keys import explain
from equilearn.scenarios.kinds import find_plan, plan_for
from equilearn.scenarios.kinds.plan import FORMAT_VERSION, Plan, Setup

#: The measures that a summary states, and which `record.keep` cannot leave out.
_ALWAYS_KEPT = "relative_gap", "signal_gap", "objective", "total_travel_time", "gap"


def _folder(name: str, value: Any) -> Any:
    value = converter(PathLike)(name, value)
    return Path(value) if isinstance(value, str) else value


@checked
@dataclass(frozen=True)
class Scenario:
    """A game, its players' rules and the length of the run, as the keys of a TOML file.

    Use `Scenario.load` for a file or an example, or pass the same keys as a dict. A scenario is
    data: it never imports or evaluates code. Its keys are checked when it is built or run.

        result = Scenario.load("braess").changed({"rounds": 100}).run()

    Attributes:
        keys: The tables and keys of the file. They are copied, with their names in lower case.
        name: What error messages about the scenario start with, usually the path of its file.
        folder: The folder to which the paths in `keys` are relative.
    """

    keys: Mapping[str, Any]
    name: str = ""
    folder: Annotated[Path, _folder] = field(default_factory=Path)

    def __post_init__(self) -> None:
        with self.named():
            object.__setattr__(self, "keys", normalized(self.keys))

    @classmethod
    def load(cls, source: PathLike) -> Self:
        """Read a scenario from a TOML file.

        Args:
            source: The path of the file or, if there is no such file, the name of one of the
                examples that `equilearn examples` lists.
        """
        path, examples = Path(source), example_files()
        if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 (a bad name must not raise)
            return cls(read_toml(path), str(source), path.parent)
        if str(source) in examples:
            return cls(read_toml(examples[str(source)]), str(source))
        raise InputError(
            f"{source}: no such scenario. Give a TOML file, or one of {', '.join(examples)}."
        )

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """Return a copy of the scenario with other values for some keys.

        Args:
            changes: New values by dotted key, such as `{"game.noise": 0.2}`. A value of None
                changes nothing. In a list of tables, a part of the key is a position from 0 or a
                table's `name`, as in `players.0.step`. With neither, as in `players.step`, every
                table changes.
        """
        keys = normalized(self.keys)
        for key, value in changes.items():
            if value is not None:
                assign(keys, key, value)
        return replace(self, keys=keys)

    @property
    def kind(self) -> str | None:
        """The kind of game, such as "roads" or "matrix", or None if the keys name none."""
        game = self.keys.get("game")
        given = game.get("kind") if isinstance(game, dict) else None
        return None if given is None else str(given).strip().lower()

    @property
    def on_roads(self) -> bool:
        """Whether the game is played on a road network, so that its result has link flows."""
        plan = find_plan(self.kind)
        return plan is not None and plan.on_roads

    @property
    def is_assignment(self) -> bool:
        """Whether it is a traffic assignment problem, which can be solved as well as played."""
        plan = find_plan(self.kind)
        return plan is not None and plan.is_assignment

    def path_of(self, path: str) -> Path:
        """Return the file that the scenario means by a path in its keys.

        Args:
            path: The path as it is written there.
        """
        return self.folder / path

    def plan(self) -> Plan:
        """Check the keys, and return them as attributes with their defaults. No input is read."""
        keys = dict(self.keys)
        with self.named():
            if (version := keys.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
                raise InputError(
                    f"it has format version {version!r}, and this equilearn reads version "
                    f"{FORMAT_VERSION}. Upgrade equilearn, or correct the key."
                )
            try:
                return plan_for(self.kind).model_validate(keys, context=self.path_of)
            except ValidationError as error:
                raise InputError(explain(error, keys)) from error

    def build(self) -> Setup:
        """Read the input files, and make the game and the rules without playing them.

        Returns:
            A named tuple `(game, rules, summary)`. `game` and `rules` are ready for `play`, and
            `summary(result)` gives the entries that this kind of game adds to a summary.
        """
        plan = self.plan()
        with self.named():
            return plan.build()

    def run(
        self,
        setup: Setup | None = None,
        *,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Result:
        """Play the scenario.

        Args:
            setup: What `build` returned, if it has been called already.
            threads: How many threads to use, as in `play`. The numbers do not depend on it.
            progress: Whether to show a progress bar, as in `play`.

        Returns:
            The result of `play`. Its `meta` also holds the `scenario` that repeats the run, with
            its seed; the `summary` entries of this kind of game; and the `verdict`.
        """
        plan = self.plan()
        with self.named():
            record = Record(**dict(plan.record or {}))
            game, rules, summary = setup or plan.build()
            events, play_rounds = game.describe().get("events"), play
            if events and plan.recovery:
                play_rounds = partial(play_disturbed, tolerance=plan.recovery)
            if plan.record is None and events:
                record = _record_around(events, plan.rounds)
            if record.keep is not None:
                promised = [name for name in _ALWAYS_KEPT if name in game.measures()]
                record = replace(record, keep=[*record.keep, *promised])
            result = play_rounds(
                game,
                rules,
                plan.rounds,
                replicates=plan.replicates,
                seed=plan.seed,
                record=record,
                threads=threads,
                progress=progress,
            )
            result.meta["summary"] = as_json_values(summary(result))
            result.meta["verdict"] = verdict(result)["verdict"]
        result.meta["scenario"] = self.changed({"seed": result.meta["seed"]}).describe()
        return result

    def describe(self) -> dict[str, Any]:
        """Return the `name` and the `keys` with their format version, as a result stores them."""
        return {"name": self.name, "keys": {"version": FORMAT_VERSION, **self.keys}}

    @contextmanager
    def named(self) -> Iterator[None]:
        """Within this context, put the scenario's name before the message of an `InputError`."""
        try:
            yield
        except InputError as error:
            if not self.name:
                raise
            raise type(error)(f"{self.name}: {error}") from error


def _record_around(events: list[dict[str, Any]], rounds: int) -> Record:
    """Record the usual rounds, and those just before and after each event starts or ends."""
    check_count("rounds", rounds, most=MOST_ROUNDS)
    changes = [t for event in events for t in (event["first"], (event["last"] or 0) + 1)]
    edges = [t for change in changes for t in (change - 1, change) if t >= 1]
    return Record(at=[*Record().marks(rounds).tolist(), *edges])


def parse_value(text: str) -> Any:
    """A TOML value, or else the text itself, so that words need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def parse_setting(setting: str) -> tuple[str, Any]:
    """The dotted key and the value of a `--set KEY=VALUE`."""
    key, equals, text = setting.partition("=")
    if not (key.strip() and equals):
        raise InputError(f"Write a setting as KEY=VALUE, such as game.noise=0.2, not {setting!r}.")
    return key.strip(), parse_value(text.strip())
