"""Turn what a user names into a method: a known name, `module:function`, or a command."""

import os
import re
import shlex
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .methods import METHODS, Call, Method, command_score, from_file, imported

FUNCTION = re.compile(r"(?P<module>[\w.]+|.+\.py):(?P<function>\w+)(?:@(?P<python>.+))?")


def resolve(name: str) -> Method:
    if name in METHODS:
        return METHODS[name]
    if match := FUNCTION.fullmatch(name):
        return _function(name, **match.groupdict())
    arguments = shlex.split(name)
    if not arguments or not (program := shutil.which(arguments[0])):
        raise ValueError(
            f"{name!r} is no module:function, no command that can be run, and none of "
            + ", ".join(known for known, method in METHODS.items() if method.scores)
        )
    files = tuple(os.path.abspath(word) for word in (program, *arguments) if os.path.isfile(word))
    opaque = len({*files}) == 1 and bool(set(arguments[1:]) - {"{}"})  # such as "python -m mine"
    prepare = partial(command_score, arguments, os.getcwd())
    return Method(name, name, prepare, files=files, opaque=opaque)


def _function(name: str, module: str, function: str, python: str | None) -> Method:
    load: Callable[..., Call] = imported
    if module.endswith(".py"):
        if not (file := Path(module).expanduser().absolute()).is_file():
            raise ValueError(f"there is no file {module!r}")
        load, module = from_file, str(file)
    if python:
        if not (found := shutil.which(os.path.expanduser(python))):
            raise ValueError(f"there is no interpreter {python!r}")
        python = os.path.abspath(found)  # Following the link would leave its environment.
    prepare = partial(load, module, function)
    return Method(name, name, prepare, python=python, module=module, search_path=(os.getcwd(),))
