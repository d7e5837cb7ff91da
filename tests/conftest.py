import hashlib
import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parents[1]


def cache_folder():
    """Numba's cache misses an edit to a callee in another file, so key it on all kernel files."""
    sources = [path.read_bytes() for path in sorted((ROOT / "src").rglob("*.py"))]
    kernels = [
        text for text in sources if re.search(rb"@kernel|@lean|@inline|@inner|@view|numba", text)
    ]
    checked = os.environ.get("NUMBA_BOUNDSCHECK", "0")
    return ROOT / ".cache" / f"numba-{checked}-{hashlib.sha256(b''.join(kernels)).hexdigest()[:12]}"


os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder()))
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data."""
    folder = os.environ.get("EQUILEARN_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public data: set EQUILEARN_DATA to its folder")
    return Path(folder)
