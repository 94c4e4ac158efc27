"""Prints requirements from pyproject.toml: for `build`, for `docs`, or the `oldest` allowed."""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
project = settings["project"]
at_run_time = project["dependencies"] + project["optional-dependencies"]["heic"]
lists = {
    "build": settings["build-system"]["requires"],
    "docs": project["optional-dependencies"]["docs"],
    "oldest": [requirement.replace(">=", "==") for requirement in at_run_time],
}
print(*lists[sys.argv[1]], sep="\n")
