"""Takes the links, nodes and modes out of an AequilibraE project's SQLite database.

The database is a SpatiaLite one, but its geometry is decoded here, so no extension is loaded.
SQLite is given a temporary copy, which leaves the project as it is.
"""

import sqlite3
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError, at_key
from equilearn.io.roads.links.uses import use_of
from equilearn.io.roads.options import Mode, Options, Settings
from equilearn.io.roads.parts import Frames
from equilearn.io.tables.header import Columns
from equilearn.io.tables.rows import check_cells
from equilearn.io.tables.sheet import read_sheet
from equilearn.io.tables.text_files import File, read_bytes, reading

#: The name of the database in a project's folder.
DATABASE = "project_database.sqlite"
_SIGNATURE = b"SQLite format 3\0"
# The logs in which SQLite keeps the latest edits while another program has the database open.
_LOGS = "-wal", "-journal"
# A SpatiaLite blob has a start mark, its byte order, a system's number and a bounding box. Its WKB
# follows after another mark, but without the byte order, and then comes an end mark.
_ORDER, _SYSTEM, _BOX, _BODY = 1, 2, 6, 39
# In the short form of a point, the byte order has this bit set, and x and y follow a type's byte.
_TINY_POINT, _TINY_XY = 0x80, 7
#: The codes of WKB for a line with x and y, and with z, m or both. Others are compressed.
_LINES = 2, 1002, 2002, 3002
# The lanes and capacities of these link types are placeholders that every new project has.
_BUILT_IN_TYPES = "default", "centroid_connector"
TURN_RESTRICTIONS = "turn_restrictions"
_TURN_COLUMNS: Columns = {"from_node": [], "via_node": [], "to_node": [], "penalty": []}


def is_project(file: File) -> bool:
    return file.name.lower().endswith(".sqlite")


def project_settings(file: File) -> Settings:
    """Return the project's modes, with the car equivalents of each."""
    with reading(file, sqlite3.Error), _opened(file) as database:
        table = _table(file, database, "modes")
    if table.empty or not {"mode_id", "mode_name"} <= set(table):
        return Settings()
    sheet = replace(read_sheet(table, {}, {"pce": []}), source=f"{file}, modes")
    # Older projects have 0 for a mode whose car equivalents were never set.
    stated = sheet.numbers("pce", 0.0, least=0).tolist()
    modes = zip(sheet.text("modename"), sheet.text("modeid"), stated, strict=True)
    return Settings(
        modes=tuple(
            Mode(use_of(name), (name, letter), {"car_equivalents": pce} if pce else {})
            for name, letter, pce in modes
        )
    )


def read_project(file: File, options: Options) -> Frames:
    """Read the project's tables, with its turn restrictions unless the user ignores them."""
    with reading(file, sqlite3.Error), _opened(file) as database:
        links, nodes, types, turns = (
            _table(file, database, name)
            for name in ("links", "nodes", "link_types", TURN_RESTRICTIONS)
        )
    if not ({"a_node", "b_node", "direction"} <= set(links) and "node_id" in nodes):
        raise InputError(
            f"{file} is an SQLite database, but lacks the links and nodes of an AequilibraE "
            "project. Export its links as a GeoPackage or as CSV."
        )
    if links.empty:
        raise InputError(f"{file} has no links.")
    restrictions = None
    if not options.ignores(TURN_RESTRICTIONS) and len(turns):
        source = f"{file}, {TURN_RESTRICTIONS}"
        with at_key(source):
            sheet = read_sheet(turns, _TURN_COLUMNS, {"allowed_uses": ["modes"]})
        restrictions = replace(sheet, source=source)
    points = nodes.pop("geometry") if "geometry" in nodes else [None] * len(nodes)
    nodes[["x", "y"]] = np.array([_point(blob) for blob in points]).reshape(-1, 2)
    notes = _add_type_defaults(links, types)
    lines = links.pop("geometry") if "geometry" in links else []
    if len(lines) and find_spec("shapely"):
        links["geometry"] = pd.Series([_line(blob) for blob in lines], links.index, object)
    elif len(lines):
        notes.append("Links are drawn straight, since reading their shapes needs the gis extra.")
    return Frames(links, nodes, str(file), _system(points), tuple(notes), restrictions)


@contextmanager
def _opened(file: File) -> Iterator[sqlite3.Connection]:
    content = read_bytes(file)
    if not content.startswith(_SIGNATURE):
        raise InputError(f"{file} is not an SQLite database. Restore the project.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, DATABASE)
        copy.write_bytes(content)
        for ending in _LOGS:
            if (log := Path(f"{file.path}{ending}")).is_file():
                Path(f"{copy}{ending}").write_bytes(read_bytes(File(log)))
        with closing(sqlite3.connect(copy)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("PRAGMA trusted_schema = OFF")
            yield database


def _table(file: File, database: sqlite3.Connection, name: str) -> pd.DataFrame:
    """Return a stored table, or an empty one. Views and computed columns could run without end."""
    stored = "SELECT 1 FROM sqlite_master WHERE lower(name) = ? AND type = 'table' AND rootpage > 0"
    if not database.execute(stored, [name]).fetchone():
        return pd.DataFrame()
    columns = database.execute("SELECT name, hidden FROM pragma_table_xinfo(?)", [name]).fetchall()
    if computed := [column for column, hidden in columns if hidden]:
        raise InputError(
            f"{file}: the column {computed[0]} of {name} is computed. Store its values."
        )
    (count,) = database.execute(f"SELECT count(*) FROM {name}").fetchone()
    check_cells(str(file), count * len(columns))
    rows = database.execute(f"SELECT * FROM {name} ORDER BY rowid").fetchall()
    frame = pd.DataFrame(rows, np.arange(1, count + 1), [column.lower() for column, _ in columns])
    return frame.drop(columns="ogc_fid", errors="ignore")


def _add_type_defaults(links: pd.DataFrame, types: pd.DataFrame) -> list[str]:
    """Give links the lanes and lane capacity of their type, which count where they state none."""
    if "link_type" not in links or "link_type" not in types:
        return []
    own = types[~types["link_type"].isin(_BUILT_IN_TYPES)].drop_duplicates("link_type")
    notes = []
    for column in "lanes", "lane_capacity":
        if column in own and column not in links:
            values = links["link_type"].map(own.set_index("link_type")[column])
            if values.notna().any():
                links[column] = values
                notes.append(f"Links without a capacity take {column} from the table link_types.")
    return notes


def _unpacked(blob: Any, layout: str, offset: int) -> tuple[Any, ...] | None:
    """Return the numbers at an offset of a SpatiaLite blob, or None if it is not that long."""
    if not isinstance(blob, bytes) or len(blob) <= offset + struct.calcsize(f"<{layout}"):
        return None
    return struct.unpack_from(("<" if blob[_ORDER] & 1 else ">") + layout, blob, offset)


def _point(blob: Any) -> tuple[Any, ...]:
    """Return a point's x and y, which are a corner of its bounding box."""
    tiny = isinstance(blob, bytes) and len(blob) > _ORDER and blob[_ORDER] & _TINY_POINT
    return _unpacked(blob, "dd", _TINY_XY if tiny else _BOX) or (np.nan, np.nan)


def _line(blob: Any) -> bytes | None:
    """Return a line as WKB, or None if it is missing or compressed."""
    kind = _unpacked(blob, "i", _BODY)
    return blob[_ORDER:_SYSTEM] + blob[_BODY:-1] if kind and kind[0] in _LINES else None


def _system(blobs: Any) -> str | None:
    (number,) = next(filter(None, (_unpacked(blob, "i", _SYSTEM) for blob in blobs)), (0,))
    return f"EPSG:{number}" if number > 0 else None
