"""Identify code by its sources, whatever their comments and wherever they lie.

`python -m benchmarks.identity PACKAGE [MODULE]` answers for another interpreter, so this needs only
the standard library.
"""

from __future__ import annotations

import ast
import hashlib
import inspect
import json
import platform
import re
import sys
import sysconfig
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

PYTHON_LIKE = (".py", ".pyx", ".pxi", ".pxd")
COMPILED = (".so", ".pyd")
STRING = (
    r"""("{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*')"""
)
# Directives to the compiler look like comments, and are not.
STRING_OR_COMMENT = re.compile(rf"{STRING}|#(?! *(?:cython|distutils):)[^\n]*", re.S)


def code_only(source: str) -> str:
    """Python or Cython without comments and blank lines; Python without docstrings too."""
    lines = source.split("\n")
    with suppress(SyntaxError, ValueError):  # In Cython such a string may be C code.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                first, end = node.lineno - 1, node.end_lineno or node.lineno
                if lines[first].lstrip().startswith('"""') and lines[end - 1].endswith('"""'):
                    lines[first:end] = [""] * (end - first)
    bare = STRING_OR_COMMENT.sub(lambda match: match[1] or "", "\n".join(lines))
    return "\n".join(line.rstrip() for line in bare.split("\n") if line.strip())


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]


def files_digest(files: Iterable[Path]) -> str:
    def content(file: Path) -> str:
        if file.suffix in PYTHON_LIKE:
            return code_only(file.read_text(encoding="utf-8", errors="replace"))
        return hashlib.sha256(file.read_bytes()).hexdigest()

    return digest(sorted(f"{file.name}\n{content(file)}" for file in files))


def package_files(name: str, suffixes: tuple[str, ...]) -> list[Path]:
    """The files of a top-level module or package, found without importing it."""
    spec = find_spec(name) if name.isidentifier() and name != "__main__" else None
    if spec is None:
        return []
    folders = spec.submodule_search_locations
    files = [f for d in folders for f in Path(d).rglob("*")] if folders else [spec.origin or ""]
    return [path for path in map(Path, files) if path.suffix in suffixes and path.is_file()]


def with_local_imports(module: str) -> set[Path]:
    """A module's files, and those of all it imports that is not installed as a library."""
    installed = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
    if module.endswith(".py"):  # a path
        sys.path.insert(0, str(Path(module).parent))
        waiting, seen = [Path(module)], set()
    else:
        top = module.partition(".")[0]
        waiting, seen = package_files(top, PYTHON_LIKE + COMPILED), {top}
    files = set(waiting)
    while waiting:
        for name in _imports(waiting.pop()) - seen:
            seen.add(name)
            spec = find_spec(name) if name != "__main__" else None
            place = spec and (spec.origin or next(iter(spec.submodule_search_locations or []), ""))
            if place and not any(map(Path(place).is_relative_to, installed)):
                waiting += (found := package_files(name, PYTHON_LIKE + COMPILED))
                files.update(found)
    return files


def _imports(file: Path) -> set[str]:
    names = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes() if file.suffix == ".py" else "")):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


def sources_behind(value: Any, seen: set[Any]) -> Iterator[str]:
    """The source of a callable, and of the functions of the harness that it names."""
    if isinstance(value, partial):
        for part in (value.func, *value.args, *value.keywords, *value.keywords.values()):
            yield from sources_behind(part, seen)
    elif isinstance(value, (str, int, float, list, tuple)):
        yield repr(value)
    elif isinstance(value, FunctionType) and _is_ours(value.__module__) and value not in seen:
        seen.add(value)
        yield (source := code_only(textwrap.dedent(inspect.getsource(value))))
        for name, attribute in re.findall(r"(\w+)(?:\.(\w+))?", source):
            named = value.__globals__.get(name)
            if isinstance(named, ModuleType):
                named = getattr(named, attribute, None) if _is_ours(named.__name__) else None
            yield from sources_behind(named, seen)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("benchmarks", "reference")


def release(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def libraries() -> dict[str, str]:
    found = {name: release(name) for name in ("numpy", "scipy", "scikit-learn")}
    return {"python": platform.python_version(), **found}


def identify(package: str, module: str | None = None) -> dict[str, Any]:
    """A cell's `libraries`, `version` and `build`, for a released package or a user's module."""
    if module is None:
        return {"libraries": libraries(), "version": release(package), "build": None}
    if not (files := with_local_imports(module)):
        raise ValueError(f"there is no module {module!r} to import")
    compiled = {file for file in files if file.suffix in COMPILED}
    # The module may wrap any library.
    installed = sorted(
        f"{each.metadata['Name']} {each.version}" for each in metadata.distributions()
    )
    return {
        "libraries": libraries(),
        "version": files_digest(files - compiled),
        "build": digest([files_digest(compiled), *installed]),
    }


if __name__ == "__main__":
    try:
        print(json.dumps(identify(*sys.argv[1:])))
    except ValueError as error:
        sys.exit(str(error))
