"""Records, in a folder's summary.json, which files a run wrote and what their checksums are.

A later run uses this to tell earlier results, which it may replace, from the user's own files.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from equilearn._util.checksums import checksum, file_checksum

SUMMARY = "summary.json"
#: The summary's own checksum is that of its text with this in the checksum's place.
_BLANK = "00000000"


@dataclass(frozen=True)
class Manifest:
    """The files that a run wrote into `folder`.

    `names` starts with the summary itself. `checksums` is None for a summary that states none.
    """

    folder: Path
    names: tuple[str, ...] = ()
    checksums: dict[str, str] | None = None

    def existing(self) -> list[str]:
        """Return the names of the files that are still there."""
        return [name for name in self.names if (self.folder / name).is_file()]

    def is_changed(self, name: str, folder: Path | None = None) -> bool:
        """Whether a file, here or in another `folder`, is known to differ from what was written."""
        path = (folder or self.folder) / name
        if self.checksums is None:  # the summary is written last, so a newer file was changed
            return path.stat().st_mtime > (self.folder / SUMMARY).stat().st_mtime
        stated = self.checksums.get(name)
        if name != SUMMARY:
            return file_checksum(path) != stated
        return checksum(_with_own_checksum(path.read_bytes(), str(stated), _BLANK)) != stated


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest. It has no names if the folder holds no run."""
    try:
        if (folder / SUMMARY).is_file():
            summary = json.loads((folder / SUMMARY).read_bytes())
            if {"format", "status"} <= summary.keys() and {"game", "checksums"} & summary.keys():
                names = [name for name in summary["files"] if Path(name).name == name]
                checksums = dict(summary["checksums"]) if "checksums" in summary else None
                return Manifest(folder, tuple(dict.fromkeys([SUMMARY, *names])), checksums)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    return Manifest(folder)


def add_checksums(folder: Path) -> None:
    """Add the checksum of each of a folder's files to its summary."""
    others = sorted(path for path in folder.iterdir() if path.is_file() and path.name != SUMMARY)
    checksums = {path.name: file_checksum(path) for path in others} | {SUMMARY: _BLANK}
    summary = json.loads((folder / SUMMARY).read_bytes()) | {"checksums": checksums}
    text = (json.dumps(summary, indent=2) + "\n").encode()
    (folder / SUMMARY).write_bytes(_with_own_checksum(text, _BLANK, checksum(text)))


def _with_own_checksum(text: bytes, old: str, new: str) -> bytes:
    """Replace the checksum that a summary's text states for the summary itself."""
    before, after = (json.dumps({SUMMARY: digits})[1:-1].encode() for digits in (old, new))
    return after.join(text.rsplit(before, 1))
