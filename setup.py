"""Compiles the engine once for each instruction set; everything else is in pyproject.toml."""

import os
import sysconfig
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
BUILDS = {"cpu": [], "baseline": []}
if PLATFORM.endswith("x86_64"):
    BUILDS["avx2"] = ["-mavx2", "-mfma"]
    BUILDS["avx512"] = ["-mavx512f", "-mfma"]

# Contracting a * b + c would round equal distances differently and so break exact ties.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
CHECKED = bool(os.environ.get("DBCVREV_SANITIZE"))
SANITIZER = ["-fsanitize=address,bounds", "-O1", "-g"] if CHECKED else []

extensions = [
    Extension(
        f"dbcvrev._engine.builds.{name}",
        [f"dbcvrev/_engine/builds/{name}.pyx"],
        depends=glob("dbcvrev/_engine/kernels/**/*.pxi", recursive=True),
        extra_compile_args=[] if PLATFORM.startswith("win") else FLAGS + flags + SANITIZER,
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
    ext_modules=cythonize(extensions, build_dir="build", compiler_directives=directives),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
