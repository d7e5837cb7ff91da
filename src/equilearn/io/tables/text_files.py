"""Reads the text or the bytes of a file, which may be compressed, within limits on its size."""

import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from equilearn._util.errors import InputError
from equilearn._util.files import PathLike
from equilearn.io.tables import formats

#: A file is read into memory whole, so its unpacked size is limited.
MAX_BYTES = 2**30
#: Beyond `FREE_BYTES`, an archive may unpack to at most this many times its size.
MAX_RATIO, FREE_BYTES = 200, 2**26
_CHUNK_BYTES = 2**22
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for a bad offset.
_DAMAGE_ERRORS = (
    EOFError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)


class File(NamedTuple):
    """A file on disk, or a member of a zip archive, and perhaps one `layer` or sheet of it."""

    path: Path
    member: str | None = None
    layer: str | None = None

    @property
    def name(self) -> str:
        """The name without its folder, and without the suffix of a compression."""
        name = PurePosixPath(self.member).name if self.member else self.path.name
        return name.rpartition(".")[0] if name.lower().endswith((".gz", ".zip")) else name

    @property
    def format(self) -> str | None:
        """The one of `formats.FORMATS` that the name shows, or None for text and all else."""
        return formats.FORMATS.get(formats.suffix_of(self.name))

    def __str__(self) -> str:
        file = f"{self.path}/{self.member}" if self.member else str(self.path)
        return f"{file}:{self.layer}" if self.layer else file


def as_file(source: PathLike | File) -> File:
    """Return the file at a path, which may end in a layer or a sheet, as city.gpkg:links does."""
    if isinstance(source, File):
        return source
    layered = re.fullmatch(r"(.*\.(?:gpkg|xls[xm])):(.+)", os.fspath(source), re.IGNORECASE)
    return File(Path(layered[1]), None, layered[2]) if layered else File(Path(source))


@contextmanager
def reading(file: object, *damage: type[Exception]) -> Iterator[None]:
    """Turn the failures of a disk or an archive into an `InputError` that names `file`.

    `damage` lists further exceptions that mean a damaged file.
    """
    failures: tuple[type[Exception], ...] = (OSError, *_DAMAGE_ERRORS, *damage)
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file {file}. Check the path.") from None
    except failures as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut off ({error})"
        raise InputError(f"Cannot read {file}: {cause}.") from None


def contents(path: Path) -> list[File]:
    """List the files of a folder or a zip archive, or else the file itself.

    Hidden files and the lock files of Microsoft Office are left out. A shapefile is listed once.
    """
    if path.suffix.lower() == ".gdb" or not os.path.isdir(path):  # noqa: PTH112
        formats.refuse_unread_suffix(path, path.name)
    files = _all_files(path)
    stems = {_stem(file) for file in files if file.format == formats.SHAPEFILE}
    beside = formats.SHAPEFILE_PARTS + formats.SHAPEFILE_EXTRAS
    return [f for f in files if not (_stem(f) in stems and formats.suffix_of(f.name) in beside)]


def parts_of(file: File) -> dict[str, File]:
    """Return the other files that hold part of a shapefile or a GeoPackage, by their suffix."""
    if file.format == formats.GEOPACKAGE:
        # While a GIS has the file open, the latest edits stand in SQLite's write-ahead log.
        log = Path(f"{file.path}-wal")
        return {".gpkg-wal": File(log)} if log.is_file() else {}
    if file.format != formats.SHAPEFILE:
        return {}
    near = _all_files(file.path if file.member else file.path.parent)
    own = {formats.suffix_of(f.name): f for f in near if _stem(f) == _stem(file)}
    return {suffix: own[suffix] for suffix in formats.SHAPEFILE_PARTS if suffix in own}


def stored_paths(file: File) -> list[Path]:
    """Return the paths of all that is read with a file: its own, and those of its other parts."""
    return [part.path for part in (file, *parts_of(file).values())]


def _stem(file: File) -> str:
    return (file.member or file.path.name).lower().removesuffix(".xml").rpartition(".")[0]


def _all_files(path: Path) -> list[File]:
    with reading(path):
        if path.is_dir():
            files = [File(entry) for entry in sorted(path.iterdir()) if entry.is_file()]
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                files = [File(path, name) for name in archive.namelist() if name[-1:] != "/"]
        else:
            return [File(path)]
    return [file for file in files if not file.name.startswith((".", "~$"))]


def read_text(source: PathLike | File, first: int | None = None) -> str:
    """Return a file's text, or that of its `first` bytes, with every line end as a newline.

    Bytes that are not UTF-8 become U+FFFD. They do no harm in a title or an unused column, and are
    refused in an id or a number.
    """
    file = only_member(as_file(source))
    data = read_bytes(file, first)
    formats.refuse_known_binary(file, data)
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(
            f"{file}, line {line}: there is a NUL character, so the file is damaged or is not "
            "UTF-8 text. Restore it, or save it as UTF-8 (in Excel: CSV UTF-8)."
        )
    return text


def only_member(file: File) -> File:
    """Return the one file in a zip archive, or else the file itself, unless it cannot be read."""
    if file.member is None and file.path.suffix.lower() == ".zip":
        members = contents(file.path)
        if len(members) != 1:
            raise InputError(f"{file} holds {len(members)} files. Unpack it, and name one.")
        file = members[0]
    formats.refuse_unread_suffix(file, file.name)
    return file


def read_bytes(file: File, first: int | None = None) -> bytes:
    """Return a file's unpacked content, or its `first` bytes."""
    file = file._replace(layer=None)
    with reading(file), file.path.open("rb") as raw, _open_unpacked(file, raw) as unpacked:
        return unpacked.read(first) if first else _read_within_limits(file, raw, unpacked)


def check_unpacked_size(file: File, unpacked: int, packed: int) -> None:
    """Refuse content that is too large, or that has the marks of a decompression bomb."""
    if unpacked > MAX_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_BYTES >> 20:,} MB.")
    if unpacked > max(FREE_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"{file} unpacks to more than the limit of {MAX_RATIO} times its size. "
            "If you trust it, unpack it first."
        )


def _open_unpacked(file: File, raw: IO[bytes]) -> Any:
    if not file.member:
        return gzip.open(raw) if file.path.suffix.lower() == ".gz" else raw
    archive = zipfile.ZipFile(raw)
    if archive.getinfo(file.member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other methods without a bound on memory.
        raise InputError(f"{file} is packed by an unusual method. Unpack it first.")
    unpacked = archive.open(file.member)
    return gzip.open(unpacked) if file.member.lower().endswith(".gz") else unpacked


def _read_within_limits(file: File, raw: IO[bytes], unpacked: IO[bytes]) -> bytes:
    """Read in chunks, so that a decompression bomb is refused before it fills the memory."""
    data, size = io.BytesIO(), file.path.stat().st_size
    check_unpacked_size(file, size, size)
    start = 0 if unpacked is raw else raw.tell()
    while chunk := unpacked.read(_CHUNK_BYTES):
        data.write(chunk)
        check_unpacked_size(
            file, data.tell(), data.tell() if unpacked is raw else raw.tell() - start
        )
    return data.getvalue()
