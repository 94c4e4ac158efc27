"""Runs the README's examples with another environment's megimg, such as an installed wheel.

    readme_jobs.py ENVIRONMENT

The checkout's own environment draws the files that the examples name.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from docs.conftest import draw_files
from manual import blocks_in, text_of


def main():
    programs = Path(sys.argv[1]).resolve() / "bin"
    blocks = [block for block in blocks_in(text_of("README.md")) if block.mark != "not run"]
    with tempfile.TemporaryDirectory() as folder:
        draw_files(Path(folder))
        for language, runner in ("sh", ["sh", "-ec"]), ("python", [programs / "python", "-c"]):
            code = "\n".join(block.code for block in blocks if block.language == language)
            assert code, f"the README has no example in {language}"
            env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
            subprocess.run([*runner, code], cwd=folder, env=env, check=True, stdout=subprocess.PIPE)


if __name__ == "__main__":
    main()
