"""The options object, and the signatures that spell its fields out."""

import dataclasses
import inspect
import pickle
from typing import get_args, get_overloads

import numpy as np
import pytest

import dbcvrev
from dbcvrev._distances.metrics import _PARAMETERS, MetricName
from dbcvrev._input.noise import NOT_GIVEN
from dbcvrev._options import Options


@pytest.mark.parametrize(
    "function",
    [
        dbcvrev.dbcv_score,
        *get_overloads(dbcvrev.dbcv_score),
        dbcvrev.dbcv_report,
        dbcvrev.make_dbcv_scorer,
    ],
)
def test_signatures_show_every_option(function):
    shown = inspect.signature(function).parameters
    assert {field.name for field in dataclasses.fields(Options) if field.init} <= set(shown)
    assert get_args(shown["duplicates"].annotation) == ("collapse", "skip")
    assert get_args(shown["ties"].annotation) == ("row_order", "density")


def test_editors_are_offered_every_metric():
    assert set(get_args(MetricName)) == set(_PARAMETERS)


def test_options_are_frozen_and_survive_pickling():
    keywords = {"metric": "minkowski", "ties": "density", "p": 1}
    options = pickle.loads(pickle.dumps(Options.from_keywords(**keywords)))
    assert options.keywords() == keywords
    assert options.noise_label is NOT_GIVEN and options.distance.name == "cityblock"
    with pytest.raises(dataclasses.FrozenInstanceError):
        options.ties = "none"
    with pytest.raises(ValueError, match="ties must be"):
        dataclasses.replace(options, ties="none")
    assert list(Options(noise_label=np.array([1, 2])).keywords()) == ["noise_label"]
