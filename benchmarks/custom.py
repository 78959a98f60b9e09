"""Turn what a user names into a method: a known name, `module:function`, or a command."""

import os
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

from .methods import METHODS, Method, command_score, imported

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
    return Method(name, name, partial(command_score, arguments, os.getcwd()), files=files)


def _function(name: str, module: str, function: str, python: str | None) -> Method:
    folder = Path.cwd()
    if module.endswith(".py"):
        if not (file := Path(module).expanduser().absolute()).is_file():
            raise ValueError(f"there is no file {module!r}")
        folder, module = file.parent, file.stem
    if python:
        if not (found := shutil.which(os.path.expanduser(python))):
            raise ValueError(f"there is no interpreter {python!r}")
        python = os.path.abspath(found)  # Following the link would leave its environment.
    prepare = partial(imported, module, function)
    return Method(name, name, prepare, python=python, module=module, search_path=(str(folder),))
