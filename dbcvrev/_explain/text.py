"""Users' text made safe to show."""

from typing import Any


def printable(value: Any) -> str:
    """`value` as typed, with line breaks and terminal control codes spelled out."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(value))
