"""Print pip constraints that pin each dependency to its lowest version in pyproject.toml."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["dask"] + extras["gis"] + extras["pettingzoo"]:
    name, lowest = re.match(r"([\w-]+).*?>=([\d.]+)", requirement).groups()
    print(f"{name}=={lowest}")
