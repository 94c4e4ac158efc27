"""Prints requirements from pyproject.toml: `build`'s, or the `oldest` versions that it allows."""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
project = settings["project"]
at_run_time = project["dependencies"] + project["optional-dependencies"]["heic"]
lists = {
    "build": settings["build-system"]["requires"],
    "oldest": [requirement.replace(">=", "==") for requirement in at_run_time],
}
print(*lists[sys.argv[1]], sep="\n")
