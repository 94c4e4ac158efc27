# Every target sets up what it needs in .venv; only Python, make and a C compiler are assumed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: build demo test lint bench clean

build: .venv/.installed
	$(BIN)/python setup.py --quiet build_ext --inplace

# The editable install compiles in a folder that it throws away, so it builds the least it can.
.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	MEGIMG_ISAS=none $(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: build
	$(BIN)/python samples/draw.py build/demo
	$(BIN)/megimg resize build/demo/scene.png -o build/demo/small.jpg --width 640 --overwrite
	@echo "The result is build/demo/small.jpg"

test: build
	$(BIN)/pytest -q

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint megimg
	$(BIN)/mypy

clean:
	rm -rf build megimg/_kernels/*.so
