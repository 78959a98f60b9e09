"""Each build is what its name says, and is offered only to a processor that can run it."""

import platform
import re
import sys
from pathlib import Path

import pytest

import dbcvrev
from dbcvrev._engine import builds

ROOT = Path(__file__).parents[2]
MACHINE = platform.machine()
BASELINES = {"x86_64": "sse2", "aarch64": "neon", "arm64": "neon"}

in_clone = pytest.mark.skipif(
    Path(dbcvrev.__file__).parents[1] != ROOT, reason="an installed package is under test"
)


@pytest.mark.parametrize("name", builds.available())
def test_a_build_uses_the_instructions_it_is_named_for(name):
    expected = BASELINES.get(MACHINE, "scalar") if name == "baseline" else name
    assert builds.load(name).instructions == expected


@in_clone
@pytest.mark.skipif(MACHINE != "x86_64", reason="the wider builds are for x86-64")
def test_a_clone_tests_scalar_code_but_never_prefers_it():
    assert builds.available()[-2:] == ["baseline", "scalar"]


@in_clone
def test_the_probe_asks_for_every_set_that_the_compiler_is_allowed():
    allowed = set(re.findall(r'"-m([\w.]+)"', (ROOT / "setup.py").read_text()))
    probe = (ROOT / "dbcvrev/_engine/builds/cpu.pyx").read_text()
    assert "avx512dq" in allowed
    assert allowed <= set(re.findall(r'HAS\("([\w.]+)"\)', probe))


@pytest.mark.skipif((sys.platform, MACHINE) != ("linux", "x86_64"), reason="reads x86 Linux's list")
def test_the_probe_agrees_with_the_operating_system():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    assert ("avx2" in builds.available()) == ({"avx2", "fma"} <= flags)
    avx512 = {"avx512f", "avx512dq", "avx512vl", "avx512bw"}
    assert ("avx512" in builds.available()) == (avx512 <= flags)
