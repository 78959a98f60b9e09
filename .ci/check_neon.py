"""Check in the disassembly of an ARM build that what was written in lanes is vector code.

    check_neon.py GENERATED_C MODULE

The functions to check are read from the C that Cython wrote, so there is no list to keep.
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

C_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
C_FUNCTION = re.compile(r"^static [^\n(;]*?\b(__pyx_\w+)\([^\n;]*\{$(.*?)^\}", re.M | re.DOTALL)
LANE_LOAD = "OP(loadu)"
SYMBOL = re.compile(r"^[0-9a-f]+ <(\w+)[^>]*>:\n(.*?)(?:\n\n|\Z)", re.M | re.DOTALL)
VECTOR_ARITHMETIC = re.compile(r"\tf(?:add|sub|mul|div|ml[as]|sqrt|cm..)\tv\d+\.(?:2d|4s)")
# `multiply_add` is the vector instruction fmla. These come only from contracting a * b + c.
CONTRACTED = re.compile(r"\tfn?m(?:add|sub)\t")


def disassemble(module: str) -> dict[str, str]:
    """Each function's instructions, with those of the compiler's specialised copies of it."""
    listing = subprocess.check_output(["aarch64-linux-gnu-objdump", "-d", module], text=True)
    code: dict[str, str] = defaultdict(str)
    for name, instructions in SYMBOL.findall(listing):
        code[name] += instructions
    return code


def written_in_lanes(source: str, compiled: set[str]) -> set[str]:
    """The compiled functions that load lanes, themselves or in what was inlined into them."""
    bodies = dict(C_FUNCTION.findall(C_COMMENT.sub("", source)))
    inlined = {name: set(re.findall(r"(\w+)\(", body)) - compiled for name, body in bodies.items()}
    found = {name for name, body in bodies.items() if LANE_LOAD in body}
    while callers := {name for name in bodies.keys() - found if inlined[name] & found}:
        found |= callers
    return found & compiled


def main(source: str, module: str) -> None:
    code = disassemble(module)
    hot = written_in_lanes(Path(source).read_text(encoding="utf-8"), set(code))
    counts = {name: len(VECTOR_ARITHMETIC.findall(code[name])) for name in sorted(hot)}
    faults = [f"{name} has no vector arithmetic" for name in counts if not counts[name]]
    faults += [f"{name} contracts a * b + c" for name in code if CONTRACTED.search(code[name])]
    if not hot:
        faults.append(f"no compiled function uses {LANE_LOAD}")
    print("Vector arithmetic instructions in each function written in lanes:")
    for name, count in counts.items():
        print(f"{count:6} {re.sub(r'.*baseline_[0-9]*', '', name)}")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main(*sys.argv[1:])
