import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A background job starts with Ctrl-C ignored, and the tests that press it would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public data."""
    folder = os.environ.get("EQUILEARN_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public data: set EQUILEARN_DATA to its folder")
    return Path(folder)
