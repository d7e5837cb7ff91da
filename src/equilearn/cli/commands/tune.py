"""`equilearn tune` runs a `Seeker` against a live system, and saves its state every round."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from equilearn._util.errors import FellShortError, InputError, check_count
from equilearn.cli.exit_status import SIGNALLED
from equilearn.cli.flags import Seed

if TYPE_CHECKING:
    from equilearn.live.seeker import Seeker
    from equilearn.live.tuning.rounds import Ending


def _by_knob(words: str) -> Any:
    return Option(metavar="[NAME=]X", help=words)


@dataclass(frozen=True)
class SeekerFlags:
    """The settings of the seeker. Each field but `knob` is the argument of the same name."""

    bounds: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="The range of a single knob.")
    ] = None
    knob: Annotated[
        list[str] | None,
        Option(metavar="NAME=LOW:HIGH", help="A named knob. Add :log or :integer. Repeatable."),
    ] = None
    log: Annotated[bool, Option("--log", help="Search on a logarithmic scale.")] = False
    integer: Annotated[bool, Option("--integer", help="Try whole numbers only.")] = False
    minimize: Annotated[bool, Option("--minimize", help="Look for the lowest reading.")] = False
    start: Annotated[list[str] | None, _by_knob("By default, the middle.")] = None
    max_probe: Annotated[
        list[str] | None, _by_knob("The farthest an action is from the estimate.")
    ] = None
    max_change: Annotated[
        list[str] | None, _by_knob("The most that the action changes in a round.")
    ] = None
    tolerance: Annotated[
        list[str] | None, _by_knob("Stop once the 95% interval is no wider than this.")
    ] = None
    max_delay: Annotated[
        int | None, Option(metavar="N", help="The longest dead time, in rounds. By default, 8.")
    ] = None
    track: Annotated[
        int | None, Option(metavar="N", help="Follow a drift, remembering N probes, such as 200.")
    ] = None
    index: Annotated[
        int | None,
        Option(metavar="I", help="Devices that affect each other learn faster with 0, 1, ..."),
    ] = None
    seed: Seed = None

    def settings(self) -> dict[str, Any]:
        """Return the arguments of `Seeker`, with None for those that no flag gives."""
        from equilearn.live.tuning.settings import by_knob, named_knobs

        values = {name: None if value is False else value for name, value in asdict(self).items()}
        for name in ("start", "max_probe", "max_change", "tolerance"):
            values[name] = by_knob(name, values[name])
        if not (knobs := values.pop("knob")):
            return values | {"bounds": self.bounds and list(self.bounds)}
        if self.bounds:
            raise InputError("Give --bounds for one knob, or --knob for each, but not both.")
        return values | named_knobs(knobs, self.log, self.integer)


@dataclass(frozen=True)
class RoundFlags:
    """Where the readings come from, how many to take, and where they are kept."""

    state: Annotated[
        Path, Option(metavar="FILE", help="Saved after every round, and resumed if it exists.")
    ]
    command: Annotated[
        list[str] | None,
        Argument(metavar="[-- COMMAND ...]", help="Gets the action, and prints the payoff."),
    ] = None
    rounds: Annotated[
        int | None, Option(metavar="N", help="Play N more rounds. By default, until stopped.")
    ] = None
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="A slower command is a failed reading.")
    ] = None
    no_csv: Annotated[
        bool, Option("--no-csv", help="Keep no log of the rounds, which is otherwise FILE.csv.")
    ] = False


def tune(
    *,
    flags: RoundFlags,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write report.html to this folder at the end.")
    ] = None,
    seeker_flags: SeekerFlags,
) -> None:
    """Tune the knobs of a live system for the best payoff.

    COMMAND runs once a round, without a shell. {NAME} in it stands for a knob, and {} for the only
    one. Without those, the knobs are its last arguments. Its last line of output is the payoff.

    With no COMMAND, each round prints {"action": ...} and reads {"payoff": ...}, a line each.
    """
    from equilearn.cli.printing import compile_notice
    from equilearn.live.tuning.lock import locked
    from equilearn.live.tuning.rounds import ending
    from equilearn.live.tuning.settings import resume

    state, settings = flags.state, seeker_flags.settings()
    if flags.rounds is not None:
        check_count("--rounds", flags.rounds, least=0)
    if flags.timeout is not None and not flags.command:
        raise InputError("--timeout limits a command, and there is none. Give it after --.")
    if out is not None:
        from equilearn.scenarios.outputs.tuning_files import check_tuning_folder

        check_tuning_folder(out, state)
    with compile_notice():
        if flags.rounds == 0 and state.exists():  # this writes nothing, so it needs no lock
            seeker = resume(state, settings)
            end = ending(seeker)
        else:
            with locked(state):
                seeker = resume(state, settings)
                end = _play(seeker, flags, settings)
    _deliver(seeker, end, state, out)


def _play(seeker: "Seeker", flags: RoundFlags, settings: dict[str, Any]) -> "Ending":
    from equilearn.live.tuning.command import Command
    from equilearn.live.tuning.round_log import RoundLog, log_path
    from equilearn.live.tuning.rounds import Run

    state, bounds = flags.state, settings["bounds"]
    if not seeker.knobs.is_labelled or seeker.settings["states"] > 1:
        raise InputError(f"{state} has a vector action or states. Use it from Python.")
    # A command without placeholders gets the knobs in the order of this command line.
    names = list(bounds) if isinstance(bounds, dict) else seeker.knobs.names or ()
    command = Command(flags.command, names, flags.timeout) if flags.command else None
    log = None if flags.no_csv else RoundLog(log_path(state), seeker)
    if log is not None and log.set_aside:
        print(f"The log of another run was moved to {log.set_aside}.", file=sys.stderr)
    if not state.exists():
        seeker.save(state)
    until_resting = settings["tolerance"] is not None
    return Run(seeker, state, command, log).play(flags.rounds, until_resting)


def _deliver(seeker: "Seeker", end: "Ending", state: Path, out: Path | None) -> None:
    """Give the outcome as a report, as a last line of JSON, and in words on standard error."""
    from equilearn.live.tuning.rounds import outcome
    from equilearn.live.words import findings_in_words, rounds_in_words

    last = outcome(seeker, end)
    print(json.dumps(last), flush=out is None)
    print(rounds_in_words(seeker), *findings_in_words(seeker), sep="\n", file=sys.stderr)
    if out is not None:
        from equilearn.scenarios.outputs.tuning_files import write_tuning

        print(f"Open {write_tuning(seeker, last, out, state)} for the report.", file=sys.stderr)
    if end.fell_short:
        raise FellShortError(end.message)
    print(end.message, file=sys.stderr)
    if end.signal:
        raise Exit(SIGNALLED + end.signal)
