"""Runs the kernel tests under AddressSanitizer and UndefinedBehaviorSanitizer, with gcc on Linux.

    sanitize.py [PYTEST ARGUMENTS]

Sanitized, the portable kernels are over a hundred times slower than the rest. So they are spared
tests/operators, whose images are large, unless the machine has no other instruction set. Those
tests run on a copy without the portable kernels, at the same time as the others.
"""

import shutil
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

from side_build import ROOT, build_copy, run_kernel_tests

from megimg._kernels.common import cpu

TOOLS = ROOT / "tools/sanitizer"


def library(name):
    return subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()


def main():
    flags = zlib.crc32((TOOLS / "cc").read_bytes())
    compiler = f"sh {TOOLS}/cc gcc -DFLAGS_CHECKSUM={flags}"  # so that a change to them rebuilds
    test = {
        # Python is not sanitized, so the runtime has to be loaded ahead of it. It looks for the
        # C++ library as it starts, and NumPy's exceptions would crash without that.
        "LD_PRELOAD": f"{library('libasan.so')} {library('libstdc++.so.6')}",
        # Python frees little at exit. Aborting has pytest say which test was running.
        "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1:allocator_may_return_null=1:redzone=128"
        ":malloc_context_size=2:quarantine_size_mb=32",
        "UBSAN_OPTIONS": "print_stacktrace=1:abort_on_error=1",
    }
    tree = build_copy(ROOT / "build/sanitized", {"CC": compiler})
    left_out = ["build", *["*_portable.*"] * (len(cpu.instruction_sets()) > 1)]
    shutil.rmtree(vectors := tree.with_name("vectors"), ignore_errors=True)
    shutil.copytree(tree, vectors, ignore=shutil.ignore_patterns(*left_out))
    # A report goes to descriptor 2, and would die with the process if pytest captured that.
    how = [sys.executable], test, ["--capture=sys", *sys.argv[1:]]
    rounds = {tree: "tests/conformance tests/properties", vectors: "tests/operators"}
    with ThreadPoolExecutor(len(rounds)) as pool:
        list(pool.map(lambda copy: run_kernel_tests(copy, *how, rounds[copy]), rounds))


if __name__ == "__main__":
    main()
