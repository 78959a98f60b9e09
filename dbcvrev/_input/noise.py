"""Which labels mean noise: the one rule of the library, the search and the command."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any, Final, NamedTuple

import numpy as np

from .arrays import is_missing

NUMBER: tuple[Any, ...] = (Real, Decimal, np.bool_)

_NEGATIVE_TEXT = re.compile(r"\s*[-\N{MINUS SIGN}]0*[1-9][0-9]*(\.0*)?\s*")
# Names made from HDBSCAN's -1: "Cluster -1", "topic_-1" and BERTopic's "-1_the_of_and".
_NAMED_AFTER_NOISE = re.compile(r"[\s_(]-1\)?$|^-1_")
# Compared with a label's letters and digits, in lower case.
_NOISE_WORDS = re.compile(
    "(noise|noisy|outliers?|unassigned|unclustered)(points?|cells?|cluster)?|(cluster)?noise"
    "|(un|not|non)(assigned|clustered|classified|labell?ed|grouped)|no(cluster|label|group)"
    "|anomaly|anomalies|background|unknown|undefined|missing|none|null|nan"
)


class NotGiven(Enum):
    """The default of an option for which None and every other value have a meaning."""

    NOT_GIVEN = 0

    def __repr__(self) -> str:
        return "<not given>"


NOT_GIVEN: Final = NotGiven.NOT_GIVEN


class NoiseRule(NamedTuple):
    """What `noise_label` asks for. Each label given matches as a number and spelled as text."""

    is_default: bool = False  # every negative label, and no guess about words
    numbers: frozenset[int] = frozenset()
    texts: frozenset[str] = frozenset()
    missing: bool = False

    def marks(self, values: np.ndarray) -> np.ndarray:
        """Which of the distinct labels `values` are noise. Refuses one that may be meant to be."""
        if values.dtype.kind in "biuf":
            if self.is_default:
                return values < 0
            marks = np.zeros(len(values), bool)
            for number in self.numbers:
                if len(values) and values.item(0) <= number <= values.item(-1):
                    code = values.searchsorted(values.dtype.type(number))
                    marks[code] |= int(values[code]) == number
            return marks
        labels = values.tolist()
        if self.is_default and all(type(label) is str and label.isdecimal() for label in labels):
            return np.zeros(len(labels), bool)  # numbers read as text, none with a sign
        labels = list(map(_decoded, labels))
        self._refuse_doubtful([label for label in labels if isinstance(label, str)])
        if self.is_default:
            return np.fromiter(map(is_negative, labels), bool, len(labels))
        return np.array([label in self.numbers or label in self.texts for label in labels], bool)

    def _refuse_doubtful(self, labels: list[str]) -> None:
        # A given word that names no row, beside one that differs only in case, is a slip.
        unmatched = {_letters(text) for text in self.texts.difference(labels)}
        if not (self.is_default or unmatched):
            return
        for label in map(str, filter(looks_like_noise, labels)):
            if self.is_default or (_letters(label) in unmatched and label not in self.texts):
                raise ValueError(
                    f"the label {label!r} may mean noise; if so, pass noise_label={label!r}, "
                    "and if it names a cluster, noise_label=None or the labels that are noise"
                )


_DEFAULT_RULE = NoiseRule(is_default=True)


def noise_rule(noise_label: Any = NOT_GIVEN) -> NoiseRule:
    """Check the option `noise_label`: one label, a collection of them, or None for none."""
    if noise_label is NOT_GIVEN:
        return _DEFAULT_RULE
    numbers, texts, missing = set(), set(), False
    for label in map(_decoded, _as_list(noise_label)):
        if isinstance(label, str):
            texts.add(label)
            if (whole := label.removesuffix(".0")).removeprefix("-").isdecimal():
                numbers.add(int(whole))
        elif is_whole(label):
            numbers.add(int(label))
            texts |= {f"{int(label)}", f"{int(label)}.0"}
        elif not isinstance(label, Iterable) and is_missing(label):
            missing = True
        else:
            raise ValueError(
                "noise_label must be a whole number, a string, NaN, a list of those, or None; "
                f"got {noise_label!r}"
            )
    return NoiseRule(False, frozenset(numbers), frozenset(texts), missing)


def is_negative(label: Any) -> bool:
    """Whether `label` is noise by default: a negative whole number, or one spelled as text."""
    if isinstance(label, str):
        return _NEGATIVE_TEXT.fullmatch(label) is not None
    return isinstance(label, NUMBER) and bool(label < 0)


def looks_like_noise(text: str) -> bool:
    """Whether `text` is too like a word for noise to be scored as a cluster unasked."""
    text = text.strip()
    return text.lower() in ("", "na", "n/a", "<na>") or bool(
        _NOISE_WORDS.fullmatch(_letters(text)) or _NAMED_AFTER_NOISE.search(text)
    )


def is_whole(value: Any) -> bool:
    if isinstance(value, Integral):
        return True
    return isinstance(value, NUMBER) and math.isfinite(value) and value == int(value)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _decoded(label: Any) -> Any:
    return label.decode(errors="surrogateescape") if isinstance(label, bytes) else label


def _as_list(noise_label: Any) -> Iterable[Any]:
    if noise_label is None:
        return []
    if isinstance(noise_label, np.ndarray):
        return noise_label.ravel()
    # An iterator would be spent after one score, so it is refused as a single bad label.
    is_collection = isinstance(noise_label, Collection)
    is_list = is_collection and not isinstance(noise_label, str | bytes | Mapping)
    return noise_label if is_list else [noise_label]
