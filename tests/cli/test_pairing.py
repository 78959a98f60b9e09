"""How a file of labels is matched to the rows of data."""

import numpy as np
import pandas as pd
import pytest

ORDER = np.random.default_rng(0).permutation(60)
NAMES = [f"cell-{at}" for at in range(60)]
NUMBERS = np.random.default_rng(1).permutation(900)[:60]
SCORE = ("score", "points.csv", "--labels", "labels.csv")


def split(frame, keys, ours="id", theirs="id", label="label", rows=ORDER):
    frame = frame.set_index(pd.Index(keys)).rename(columns={"label": label})
    frame[["x", "y"]].rename_axis(ours).to_csv("points.csv")
    frame[[label]].iloc[rows].rename_axis(theirs).to_csv("labels.csv")


@pytest.mark.parametrize("keys", [NAMES, NUMBERS], ids=["text", "numbers"])
@pytest.mark.parametrize(
    "names",
    [
        ("id", "ID", "label"),
        ("cell", "cell", "label"),
        ("spot", "spot", "seurat_clusters"),
        (None, None, "x1"),
        ("Barcode", None, "label"),
        ("cell_id", "id", "kind"),
    ],
)
def test_files_are_joined_on_their_key(keys, names, frame, blobs, cli):
    split(frame, keys, *names)
    assert cli.json(*SCORE, "--columns", "x,y")["score"] == blobs.score


def test_the_key_is_no_feature_and_joins_true_classes_too(frame, blobs, cli):
    split(frame, NAMES)
    result = cli.json(*SCORE, "--truth", "labels.csv")
    assert (result["score"], result["joined_on"], result["purity"]) == (blobs.score, "id", 1)


@pytest.mark.parametrize("keys", [NAMES, NUMBERS], ids=["text", "numbers"])
@pytest.mark.parametrize(
    ("rows", "problem"),
    [(ORDER[1:], "missing from this file"), ([*ORDER[1:], ORDER[1]], "repeated in this file")],
)
def test_a_missing_or_repeated_key(keys, rows, problem, frame, cli):
    split(frame, keys, rows=rows)
    assert problem in cli.error(*SCORE)


def test_a_key_that_the_data_lack(frame, cli):
    split(frame, NAMES)
    pd.read_csv("points.csv").head(59).to_csv("points.csv", index=False)
    assert "'cell-59' is missing from the data" in cli.error(*SCORE)


def test_a_stored_index_is_a_key(frame, blobs, cli):
    split(frame, NAMES)
    frame.set_index(pd.Index(NAMES))[["x", "y"]].to_parquet("points.csv")
    assert cli.json(*SCORE)["score"] == blobs.score


def test_all_text_under_any_heading(frame, blobs, cli):
    split(frame.assign(label=np.array(["a", "b", "c", "-1"])[blobs.labels]), NAMES, label="type")
    assert cli.json(*SCORE)["score"] == blobs.score


def test_an_index_that_may_have_been_made_afresh(frame, blobs, cli):
    split(frame, range(60), None, None)
    assert "--key 1" in cli.error(*SCORE, "--columns", "x,y")
    assert cli.json(*SCORE, "--key", 1)["score"] == blobs.score


def test_an_index_that_only_counts_pairs_by_position(frame, blobs, cli):
    split(frame, NUMBERS, None)
    pd.Series(blobs.labels).to_csv("labels.csv")
    assert cli.json(*SCORE, "--columns", "x,y")["score"] == blobs.score


def test_a_shared_column_in_another_order(frame, blobs, cli):
    frame[["x", "y"]].to_csv("points.csv", index=False)
    frame.to_csv("labels.csv", index=False)
    assert cli.json(*SCORE)["score"] == blobs.score
    frame.iloc[ORDER].to_csv("labels.csv", index=False)
    assert "another order" in cli.error(*SCORE)


def test_a_key_of_numbers_under_any_name_and_in_any_place(frame, blobs, cli):
    frame = frame.assign(n=NUMBERS)
    frame[["x", "y", "n"]].to_csv("points.csv", index=False)
    frame[["label", "n"]].iloc[ORDER].to_csv("labels.csv", index=False)
    assert cli.json(*SCORE, "--columns", "x,y")["score"] == blobs.score


def test_a_shared_column_that_repeats_must_agree(frame, blobs, cli):
    split(frame, np.arange(60) // 3, "frame", "frame", rows=range(60))
    assert cli.json(*SCORE, "--columns", "x,y")["score"] == blobs.score
    frame.assign(frame=np.arange(60) // 4)[["frame", "label"]].to_csv("labels.csv", index=False)
    assert "column 'frame' differs" in cli.error(*SCORE, "--columns", "x,y")


@pytest.mark.parametrize("digits", ["%.15g", "%.4f"])
def test_a_shared_column_with_fewer_digits(digits, frame, blobs, cli):
    frame[["x", "y"]].to_csv("points.csv", index=False)
    frame.to_csv("labels.csv", index=False, float_format=digits)
    assert cli.json(*SCORE)["score"] == blobs.score
    frame.sort_values("label").to_csv("labels.csv", index=False, float_format=digits)
    assert "another order" in cli.error(*SCORE)


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_shuffled_row_numbers_beside_the_labels_alone(write, frame, blobs, cli):
    frame[["x", "y"]].to_parquet("points.csv")
    getattr(frame[["label"]].sort_values("label"), write)("labels.csv")
    assert "are shuffled" in cli.error(*SCORE)
    getattr(frame[["label"]], write)("labels.csv")
    assert cli.json(*SCORE)["score"] == blobs.score
