"""A pytest plugin that hides the `gis` extra, as if it were not installed: `-p without_gis`."""

import sys

assert "pandas" not in sys.modules, "pandas looks for pyarrow when it is first imported"
sys.modules.update(dict.fromkeys(["openpyxl", "pyarrow", "pyogrio", "pyproj", "shapely"]))
