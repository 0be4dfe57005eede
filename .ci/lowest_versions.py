"""Prints pip constraints that pin each requirement of pyproject.toml to its lower bound."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["sklearn"], *extras["dask"]):
    print(re.sub(r"(\[.*\])?>=", "==", requirement))
