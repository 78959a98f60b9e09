"""Which labels mean noise."""

import math
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any, Final, NamedTuple

import numpy as np

NUMBER: tuple[Any, ...] = (Real, Decimal, np.bool_)


class NotGiven(Enum):
    """The default of an option for which None and every other value have a meaning."""

    NOT_GIVEN = 0

    def __repr__(self) -> str:
        return "<not given>"


NOT_GIVEN: Final = NotGiven.NOT_GIVEN


class NoiseRule(NamedTuple):
    """The labels of noise, as numbers and spelled as text."""

    numbers: tuple[int, ...] = ()
    texts: tuple[str, ...] = ()

    def find(self, values: np.ndarray) -> list[int]:
        """Where the sorted, distinct `values` hold a label of noise."""
        numbers = self.numbers
        if values.dtype.kind in "biuf":
            if not numbers or not len(values):
                return []
            if not values.item(0) <= numbers[0] <= values.item(-1):
                return []
            code = int(values.searchsorted(values.dtype.type(numbers[0])))
            return [code] if int(values[code]) == numbers[0] else []
        spellings = {*numbers, *self.texts, *map(str.encode, self.texts)}
        return [code for code, value in enumerate(values.tolist()) if value in spellings]


def noise_rule(noise_label: Any = NOT_GIVEN) -> NoiseRule:
    """Check the option `noise_label`."""
    if noise_label is None:
        return NoiseRule()
    if noise_label is NOT_GIVEN:
        noise_label = -1
    if isinstance(noise_label, bytes):
        noise_label = noise_label.decode()
    if isinstance(noise_label, str):
        whole = noise_label.removesuffix(".0")
        numbers = (int(whole),) if whole.removeprefix("-").isdecimal() else ()
        return NoiseRule(numbers, (noise_label,))
    if type(noise_label) is int or is_whole(noise_label):
        number = int(noise_label)
        return NoiseRule((number,), (f"{number}", f"{number}.0"))
    raise ValueError(f"noise_label must be a whole number, a string or None; got {noise_label!r}")


def is_whole(value: Any) -> bool:
    if isinstance(value, Integral):
        return True
    return isinstance(value, NUMBER) and math.isfinite(value) and value == int(value)
