"""Runs the kernel tests on an instruction set that this x86 Debian or Ubuntu machine lacks.

    emulate.py arm|avx512 [PYTEST ARGUMENTS]

Each target's tools are unpacked in build/TARGET on first use; nothing is installed on the system,
and root is not needed.
"""

import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

from side_build import ROOT, build_copy, prepended, run, run_kernel_tests

ARM_WHEELS = "numpy pillow imagecodecs tifffile click pytest hypothesis ml_dtypes"


def unpack(folder, packages, architecture=None):
    """Unpack Debian packages and what they need; for this machine, only those that it lacks."""
    done, state = folder / "unpacked", folder / "apt"
    if done.exists() and done.read_text() == packages:
        return
    print(f"Unpacking {packages} into {folder.relative_to(ROOT)}", flush=True)
    for part in ("lists", "archives"):
        (state / part / "partial").mkdir(parents=True, exist_ok=True)
    options = [f"Dir::State::Lists={state}/lists", f"Dir::Cache={state}", "Debug::NoLocking=1"]
    if architecture:
        options += [f"APT::Architecture={architecture}", f"APT::Architectures={architecture}"]
        options += [f"Dir::State::Status={os.devnull}"]
    apt = ["apt-get", "-qq", *(word for option in options for word in ("-o", option))]
    subprocess.call([*apt, "update"])  # a source without these packages is free to fail
    run(*apt, "install", "--download-only", "--no-install-recommends", *packages.split())
    for archive in state.glob("archives/*.deb"):
        run("dpkg", "--extract", archive, folder)
    shutil.rmtree(state)
    done.write_text(packages)


def arm(home):
    """A cross compiler, and an Arm Python under qemu."""
    host, guest, wheels = home / "host", home / "guest", home / "wheels"
    unpack(host, "gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static")
    unpack(guest, "python3-minimal libpython3-dev libgomp1 libstdc++6", "arm64")
    python = (guest / "usr/bin/python3").resolve()
    version = python.name.removeprefix("python")
    done = wheels / "installed"
    if not done.exists() or done.read_text() != ARM_WHEELS:
        shutil.rmtree(wheels, ignore_errors=True)
        run(
            *(sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"),
            *("--target", wheels, "--python-version", version, "--only-binary", ":all:"),
            *("--platform", "manylinux_2_28_aarch64", "--platform", "manylinux2014_aarch64"),
            *ARM_WHEELS.split(),
        )
        done.write_text(ARM_WHEELS)
    path = {"PATH": prepended("PATH", host / "usr/bin")}
    sysroot = f"--sysroot={host}" if (host / "usr/aarch64-linux-gnu/lib/libc.so").exists() else ""
    build = path | {
        "LD_LIBRARY_PATH": prepended("LD_LIBRARY_PATH", host / "usr/lib/x86_64-linux-gnu"),
        "CC": f"aarch64-linux-gnu-gcc {sysroot}",
        "LDSHARED": f"aarch64-linux-gnu-gcc {sysroot} -shared",
        "CFLAGS": f"-DNDEBUG -I{guest}/usr/include/python{version} -idirafter {guest}/usr/include",
        "SETUPTOOLS_EXT_SUFFIX": ".so",
        "_PYTHON_HOST_PLATFORM": "linux-aarch64",
        "MEGIMG_ISAS": "neon",  # portable is too slow under qemu; the digests stand in for it
    }
    test = path | {"PYTHONHOME": f"{guest}/usr", "PYTHONPATH": str(wheels), "MEGIMG_ISA": "neon"}
    return build, test, ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", guest, python]


def avx512(home):
    """SIMDe, which does each AVX-512 intrinsic with narrower ones."""
    if not Path("/usr/include/simde").is_dir():
        unpack(home / "host", "libsimde-dev")
    compiler = f"sh {ROOT}/tools/simde/cc {os.environ.get('CC', 'cc')}"
    shim = zlib.crc32((ROOT / "tools/simde/immintrin.h").read_bytes())
    build = {
        "CC": f"{compiler} -DSHIM_CHECKSUM={shim}",  # so that a change to it rebuilds
        "CPATH": prepended("CPATH", home / "host/usr/include"),
        "MEGIMG_ISAS": "portable,avx512",
    }
    return build, {"MEGIMG_ISA": "avx512"}, [sys.executable]


def main():
    targets = {"arm": arm, "avx512": avx512}
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(__doc__)
    home = ROOT / "build" / sys.argv[1]
    build, test, python = targets[sys.argv[1]](home)
    # MEGIMG_ISA makes the import fail, and no test pass, if that set was not built or found.
    run_kernel_tests(build_copy(home, build), python, test, sys.argv[2:])


if __name__ == "__main__":
    main()
