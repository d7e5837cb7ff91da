"""Reads the files that a scenario names into memory, for workers that share no file system.

The sender reads each input once. A worker writes temporary copies, and plays the scenario on them.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from equilearn._util.errors import InputError
from equilearn.io.roads.locate import locate
from equilearn.io.tables.text_files import MAX_BYTES, as_file, reading, stored_paths
from equilearn.roads.examples import EXAMPLES
from equilearn.scenarios.inputs import named_paths, redirected
from equilearn.scenarios.paths import is_input
from equilearn.scenarios.scenario import Scenario


@dataclass(frozen=True)
class InputFiles:
    """The content of one input: a file or a folder, with the files that are read along with it."""

    #: The folder that the files were read from.
    folder: str
    #: The name of the file that the scenario names, with any layer, or "" for the whole folder.
    main: str
    #: A hash of the files and the factors, which identifies the input.
    digest: str
    #: The content of each file, by name.
    files: Mapping[str, bytes] = field(repr=False)
    #: The cost factors of a public network, which its files do not state.
    factors: Mapping[str, float]


class InputCache:
    """Reads each input once, however many cells name it."""

    def __init__(self) -> None:
        self._read: dict[tuple[str, bool], InputFiles | None] = {}

    def inputs_of(self, scenario: Scenario) -> dict[str, InputFiles]:
        """Check a scenario, and return its inputs by the names that it gives them."""
        paths, network = named_paths(scenario)
        sources = {name: (str(path), False) for name, path in paths.items()}
        if network:
            sources[scenario.keys["game"]["network"]] = network, True
        with scenario.named():
            for source in set(sources.values()) - set(self._read):
                self._read[source] = _read_input(*source)
        return {name: files for name, source in sources.items() if (files := self._read[source])}


def _read_input(source: str, is_network: bool) -> InputFiles | None:
    """Return None if there is no file to send, as for a built-in network."""
    named = as_file(source)
    is_file = os.path.isfile(named.path)  # noqa: PTH113 (a bad name must not raise)
    paths, factors = stored_paths(named) if is_file else [], {}
    if is_network:
        if source in EXAMPLES and not is_input(source):
            return None
        found = locate(source)
        paths, factors = found.paths(), dict(found.factors)
    elif not is_file:
        return None  # a word, such as "equilibrium", or a fault that the reader will name
    files = {}
    for path in dict.fromkeys(paths):
        with reading(path), path.open("rb") as file:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20:,} MB.")
            files[path.name] = file.read(MAX_BYTES)
    hashes = [(name, hashlib.sha256(content).hexdigest()) for name, content in files.items()]
    hashes += [("layer", named.layer)] if named.layer else []
    digest = hashlib.sha256(repr((hashes, factors)).encode()).hexdigest()
    # A network that is named by its folder may use any file in it. One that is named by its file
    # uses only those of a matching name. The worker must refer to its copy in the same way.
    main = Path(source).name if is_file else ""
    return InputFiles(str(paths[0].parent), main, digest, files, factors)


@contextmanager
def on_copies(scenario: Scenario, inputs: Mapping[str, InputFiles]) -> Iterator[Scenario]:
    """Yield the scenario with its paths leading to temporary copies of `inputs`, and nowhere else.

    An `InputError` is reworded to name the user's files in place of the copies.
    """
    with tempfile.TemporaryDirectory(prefix="equilearn-") as scratch:
        paths: dict[str, Path] = {}
        originals = {}
        for name, given in inputs.items():
            folder = Path(scratch, str(len(paths)), "input")
            folder.mkdir(parents=True)
            for file, content in given.files.items():
                (folder / file).write_bytes(content)
            paths[name], originals[str(folder)] = folder / given.main, given.folder
            unstated = {k: v for k, v in given.factors.items() if k not in scenario.keys["game"]}
            scenario = scenario.changed({f"game.{key}": value for key, value in unstated.items()})
        # A file that the sender lacked must not be found on the worker's own disk.
        absent = Path(scratch, "absent")
        originals[str(absent)] = str(scenario.folder)
        try:
            yield redirected(scenario, lambda name: paths.get(name) or absent / Path(name).name)
        except InputError as error:
            message = str(error)
            for copy, original in originals.items():
                message = message.replace(copy, original)
            raise type(error)(message) from None
