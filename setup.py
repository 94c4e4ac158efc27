"""Builds the kernels: each is cythonized once, and vector kernels are compiled once per ISA.

MEGIMG_OPENMP=0 builds without threads. MEGIMG_ISAS=portable,avx2 builds only those sets.
"""

import os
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

# Compiled once, with baseline flags. Every other .pyx is vector code.
BASELINE = {"cpu", "pixels", "taps", "tasks"}

ISA_FLAGS = {
    "portable": [],
    "neon": [],
    "avx2": ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"],
    "avx512": ["/arch:AVX512"] if MSVC else [f"-mavx512{part}" for part in ("f", "bw", "dq", "vl")],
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


def variant(generated, kernel, isa):
    """A source of its own for one instruction set, so that no two builds share an object file."""
    path = generated.with_name(f"{kernel}_{isa}.c")
    text = (
        f"#define MEGIMG_{isa.upper()}\n"
        f"#define CYTHON_INLINE {FORCE_INLINE}\n"
        f"#define PyInit_{kernel} PyInit_{kernel}_{isa}\n"
        f'#include "{generated.name}"\n'
    )
    if not path.exists() or path.read_text() != text:
        path.write_text(text)
    return path


def extension(name, source, flags, depends):
    return Extension(
        f"megimg._kernels.{name}",
        [source.as_posix()],
        include_dirs=[str(KERNELS)],
        extra_compile_args=FLAGS + flags,
        depends=[path.as_posix() for path in depends],
    )


def extensions():
    sources = [path.as_posix() for path in sorted(KERNELS.glob("*.pyx"))]
    for module in cythonize(sources, build_dir=str(GENERATED), compiler_directives=DIRECTIVES):
        kernel, generated = module.name.rpartition(".")[2], Path(module.sources[0])
        if kernel in BASELINE:
            yield extension(kernel, generated, [], KERNELS.glob("*.h"))
            continue
        for isa in instruction_sets():
            depends = [generated, *KERNELS.glob("simd/*.h")]
            source = variant(generated, kernel, isa)
            yield extension(f"{kernel}_{isa}", source, ISA_FLAGS[isa], depends)


class BuildKernels(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extensions(self):
        compile_flags, link_flags = self.openmp_flags()
        for module in self.extensions:
            if module.name.endswith(".tasks"):  # the only module with a parallel loop
                module.extra_compile_args += compile_flags
                module.extra_link_args += link_flags
        super().build_extensions()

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


setup(ext_modules=list(extensions()), cmdclass={"build_ext": BuildKernels})
