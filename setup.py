"""Compiles the engine once for each instruction set; everything else is in pyproject.toml."""

import os
import sys
import sysconfig
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")  # MinGW's Python says "mingw"
HAS_X86 = not MSVC and any(name in PLATFORM for name in ("x86_64", "amd64", "universal2"))
IN_CLONE = not {"editable_wheel", "--inplace"}.isdisjoint(sys.argv)

# builds/cpu.pyx asks the processor for all that these allow.
AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"]


def on_x86(flags: list[str]) -> list[str]:
    """On macOS one command may compile for ARM as well, which has no such flags."""
    prefix = ["-Xarch_x86_64"] if PLATFORM.startswith("macosx") else []
    return [word for flag in flags for word in (*prefix, flag)]


# The baseline is what every processor of its kind has: SSE2, NEON, or else scalar code.
BUILDS = {"cpu": [], "baseline": []}
if HAS_X86:
    BUILDS |= {"avx2": on_x86(AVX2), "avx512": on_x86(AVX512)}
if IN_CLONE and not MSVC:
    BUILDS["scalar"] = ["-DDBCVREV_SCALAR", "-O1"]  # only for the tests, so compiled quickly

# Contracting a * b + c would round equal distances differently and so break exact ties.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
CHECKED = bool(os.environ.get("DBCVREV_SANITIZE"))
SANITIZER = ["-fsanitize=address,bounds", "-O1", "-g"] if CHECKED else []

extensions = [
    Extension(
        f"dbcvrev._engine.builds.{name}",
        [f"dbcvrev/_engine/builds/{name}.pyx"],
        depends=glob("dbcvrev/_engine/kernels/**/*.pxi", recursive=True),
        extra_compile_args=["/fp:precise"] if MSVC else FLAGS + flags + SANITIZER,
        extra_link_args=SANITIZER,
    )
    for name, flags in BUILDS.items()
]
directives = {
    "auto_pickle": False,
    "boundscheck": CHECKED,
    "cdivision": True,
    "initializedcheck": CHECKED,
    "language_level": 3,
    "wraparound": False,
}
setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        compiler_directives=directives,
        # Cython makes a C loop of range(a, b, step) only if the step is a literal, not an enum.
        compile_time_env={"PANEL": 8, "BAND": 16},
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
