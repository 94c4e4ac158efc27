#!/bin/sh
# Builds the sdist and a wheel from it, and uses that wheel in a new environment outside the checkout.
set -eu
checkout=$(pwd)
python=$("${PYTHON:-python3}" -c "import sys; print(sys.executable)")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$python" -m build --outdir "$work" > "$work/log" 2>&1 || { cat "$work/log"; exit 1; }
"$python" -m venv "$work/venv"
cd "$work"
venv/bin/pip install --quiet --disable-pip-version-check ./*.whl

venv/bin/python "$checkout/samples/draw.py" .
venv/bin/megimg resize scene.png -o small.jpg --width 640
"$python" "$checkout/tests/readme_jobs.py" venv
cp "$checkout/tests/user_script.py" .
venv/bin/python user_script.py
"$python" -m mypy --strict --python-executable venv/bin/python user_script.py
venv/bin/python - <<'PYTHON'
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import megimg

assert megimg.read("small.jpg").shape[1] == 640
assert find_spec("cli") is None, "the wheel has a top-level cli package"
assert Path(megimg.__file__).with_name("py.typed").exists()
for name in megimg.__all__:
    getattr(megimg, name)
for kernel in Path(megimg.__file__).parent.glob("_kernels/*/*_portable.*"):
    import_module(f"megimg._kernels.{kernel.parent.name}.{kernel.name.partition('.')[0]}")
try:
    import megimg.torch
except ModuleNotFoundError as error:
    assert "megimg[torch]" in str(error), error
else:
    raise AssertionError("the wheel brought PyTorch with it")
print("The wheel works:", megimg.runtime_info())
PYTHON
