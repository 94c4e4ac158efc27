"""Builds the kernels: each is cythonized once, and vector kernels are compiled once per ISA.

MEGIMG_OPENMP=0 builds without threads. MEGIMG_ISAS=portable,avx2 builds only those sets.
"""

import os
import re
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

KERNELS = Path("megimg/_kernels")
GENERATED = Path("build/generated")
MSVC = sys.platform == "win32"
JOBS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

# Compiled once, with baseline flags. Every other .pyx is vector code.
BASELINE = {"cpu", "calls", "disk", "jpeg_markers", "palette", "pixels", "taps", "tasks", "view"}

AVX512_PARTS = "f", "bw", "dq", "vl", "vbmi", "vnni"  # Ice Lake, Zen 4 and later
ISA_FLAGS = {
    "portable": [],
    "neon": [],
    "avx2": ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"],
    "avx512": ["/arch:AVX512"] if MSVC else [f"-mavx512{part}" for part in AVX512_PARTS],
}
# No contraction: a multiply-add that is fused on one CPU alone would change results' bits.
FLAGS = (
    ["/O2", "/fp:precise"]
    if MSVC
    else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv"]
)
# Kernels specialise by passing constants to inline functions, so inlining is not optional.
FORCE_INLINE = "__forceinline" if MSVC else "inline __attribute__((always_inline))"

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,
}


def instruction_sets():
    if chosen := os.environ.get("MEGIMG_ISAS"):
        return chosen.split(",")
    platform = sysconfig.get_platform()  # the target's, in a cross build
    if platform.endswith(("x86_64", "amd64")):
        return ["portable", "avx2", "avx512"]
    return ["portable", "neon"] if platform.endswith(("aarch64", "arm64")) else ["portable"]


def reads(path, text):
    return path.exists() and path.read_text() == text


def keep(path, text):
    """Have the file hold `text`, and be as old as the last change to it."""
    if not reads(path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return path


def variant(generated, kernel, isa):
    """A source of its own for one instruction set, so that no two builds share an object file."""
    text = (
        f"#define MEGIMG_{isa.upper()}\n"
        f"#define CYTHON_INLINE {FORCE_INLINE}\n"
        f"#define PyInit_{kernel} PyInit_{kernel}_{isa}\n"
        f'#include "{generated.name}"\n'
    )
    return keep(generated.with_name(f"{kernel}_{isa}.c"), text)


def included(source, isa):
    """The files of ours that `source` includes, directly or not, when it is built for `isa`."""
    found = [source]
    for path in found:
        for name in re.findall(r'#\s*include ["<](.+?)[">]', path.read_text(encoding="utf-8")):
            if path.name == "simd.h" and Path(name).stem in ISA_FLAGS.keys() - {isa}:
                continue
            places = (folder / name for folder in (path.parent, KERNELS))
            found += [place for place in places if place.exists() and place not in found]
    return found[1:]


def extension(name, source, isa):
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[str(KERNELS)],
        extra_compile_args=FLAGS + ISA_FLAGS[isa],
        depends=[path.as_posix() for path in included(source, isa)],
    )


def cythonized():
    settings = GENERATED / "directives.txt"
    if not reads(settings, repr(DIRECTIVES)):
        shutil.rmtree(GENERATED, ignore_errors=True)
        keep(settings, repr(DIRECTIVES))
    return cythonize(
        [path.as_posix() for path in sorted(KERNELS.parent.rglob("*.pyx"))],
        build_dir=str(GENERATED),
        compiler_directives=DIRECTIVES,
        nthreads=JOBS if sys.platform == "linux" else 0,
    )


def extensions():
    for module in cythonized():
        kernel, generated = module.name.rpartition(".")[2], Path(module.sources[0])
        if kernel in BASELINE:
            yield extension(module.name, generated, "portable")
            continue
        for isa in instruction_sets():
            yield extension(f"{module.name}_{isa}", variant(generated, kernel, isa), isa)


class BuildKernels(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or JOBS

    def run(self):
        if self.inplace:  # pip's editable install would compile in a folder that it throws away
            tag = f"{self.plat_name}-{sys.implementation.cache_tag}"
            self.build_lib, self.build_temp = f"build/lib.{tag}", f"build/temp.{tag}"
            self.remove_stale_modules()
        super().run()

    def remove_stale_modules(self):
        """Those of a set left out by MEGIMG_ISAS would still be imported, however old."""
        wanted = {Path(self.get_ext_filename(module.name)) for module in self.extensions}
        # The pattern has the target's suffix, which in a cross build is not this Python's.
        for path in set(KERNELS.rglob(self.get_ext_filename("*"))) - wanted:
            path.unlink()

    def build_extensions(self):
        compile_flags, link_flags = self.openmp_flags()
        for module in self.extensions:
            if module.name.endswith(".tasks"):  # the only module with a parallel loop
                module.extra_compile_args += compile_flags
                module.extra_link_args += link_flags
            module.depends.append(self.record_of_flags(module).as_posix())
        super().build_extensions()

    def record_of_flags(self, module):
        """A file that changes with the module's compiler or flags, which setuptools overlooks."""
        tools = [getattr(self.compiler, name, None) for name in ("compiler_so", "linker_so")]
        text = repr([tools, module.extra_compile_args, module.extra_link_args])
        return keep(Path(self.build_temp, f"{module.name}.flags"), text)

    def openmp_flags(self):
        """The flags with which this compiler builds an OpenMP program; none if it cannot."""
        if os.environ.get("MEGIMG_OPENMP") == "0":
            return [], []
        flags = {
            "win32": (["/openmp"], []),
            "darwin": (["-Xpreprocessor", "-fopenmp"], ["-lomp"]),
        }.get(sys.platform, (["-fopenmp"], ["-fopenmp"]))
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint main(void) { return omp_get_thread_num(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=flags[0])
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=flags[1])
            except (CompileError, LinkError):
                self.warn("this compiler has no OpenMP: megimg will run on one thread")
                return [], []
        return flags


if __name__ == "__main__":
    setup(ext_modules=list(extensions()), cmdclass={"build_ext": BuildKernels})
