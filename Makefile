# Every target sets up what it needs in .venv and build/; see docs/development.md.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: rclone build generate demo test test-slow lint test-sanitized test-oldest test-wheel test-arm
.PHONY: test-avx512 docs bench clean

# Where Python may not write bytecode, an editable install would compile its source at every start.
build: .venv/.installed
	$(BIN)/python setup.py --quiet build_ext --inplace
	$(BIN)/python -m compileall -q megimg cli

# Without isolation the install and `make build` use one Cython, and so share what they compile.
.venv/.installed: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python tools/requirements.py build > .venv/build-requirements.txt
	$(INSTALL) --requirement .venv/build-requirements.txt
	@echo "Compiling the kernels; the first time takes a few minutes."
	$(INSTALL) --no-build-isolation --editable ".[dev]"
	touch $@

# What is derived from the operators' declarations.
generate: build
	$(BIN)/python tools/generate.py

demo: build
	$(BIN)/python samples/draw.py build/demo
	$(BIN)/megimg resize build/demo/scene.png -o build/demo/small.jpg --width 640 --overwrite
	@echo "The result is build/demo/small.jpg"

test: build
	$(BIN)/pytest -q $(ARGS)

test-slow: build
	$(BIN)/pytest -q -m slow $(ARGS)

# The S3 server for the tests of URLs.
rclone: build/rclone/bin/rclone
build/rclone/bin/rclone:
	micromamba create --yes --quiet --prefix "$(abspath build/rclone)" --channel conda-forge rclone

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $$(find megimg -name '*.pyx' -o -name '*.pxd')
	$(BIN)/mypy

# The tests again, with the least version of each dependency that pyproject.toml allows.
test-oldest: build
	$(BIN)/python tools/requirements.py oldest > build/oldest.txt
	$(INSTALL) --upgrade --target build/oldest --requirement build/oldest.txt
	PYTHONPATH=$(abspath build/oldest) $(BIN)/pytest -q $(ARGS)

test-sanitized: build
	$(BIN)/python tools/sanitize.py $(ARGS)

test-wheel: .venv/.installed
	PYTHON=$(BIN)/python sh tools/check_wheel.sh

test-arm test-avx512: test-%: .venv/.installed
	$(BIN)/python tools/emulate.py $* $(ARGS)

docs: build .venv/.docs
	$(BIN)/mkdocs build
	@echo "The manual is build/site/index.html"

.venv/.docs: pyproject.toml | .venv/.installed
	$(BIN)/python tools/requirements.py docs > .venv/docs-requirements.txt
	$(INSTALL) --requirement .venv/docs-requirements.txt
	touch $@

# Pillow-SIMD replaces Pillow, so it has a folder of its own that only the benchmarks see.
bench: build .venv/.peers
	PYTHONPATH=.venv/pillow-simd $(BIN)/python benchmarks/report.py build/bench

.venv/.peers: benchmarks/requirements.txt | .venv/.installed
	$(INSTALL) --requirement $<
	CC="$(CC) -mavx2" $(INSTALL) --no-deps --upgrade --target .venv/pillow-simd pillow-simd \
		|| echo "Pillow-SIMD did not build (it needs x86, zlib and libjpeg); timing plain Pillow."
	touch $@

clean:
	rm -rf build
	find megimg -name '*.so' -delete
