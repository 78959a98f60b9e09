"""Every format gives the values of the clean table, or a message."""

import bz2
import csv
import gzip
import json
import lzma
import re
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dbcvrev import dbcv_score
from dbcvrev.cli.reading import formats
from dbcvrev.cli.reading.dataset import Request, read_dataset

FILES = Path(__file__).with_name("files")
EXPECTED = list(csv.reader((FILES / "expected.csv").read_text().splitlines()))[1:]

WRITERS = {
    "t.csv": lambda frame, name: frame.to_csv(name, index=False),
    "t.parquet": lambda frame, name: frame.to_parquet(name),
    "t.feather": lambda frame, name: frame.to_feather(name),
    "t.jsonl": lambda frame, name: Path(name).write_text(
        "".join(f"{json.dumps(row)}\n" for row in frame.to_dict("records"))
    ),
}


@pytest.fixture(params=WRITERS)
def store(request, cli):
    def write(frame):
        WRITERS[request.param](frame, request.param)
        return request.param

    return write


@pytest.mark.parametrize(("arguments", "score"), EXPECTED)
def test_files_as_other_programs_write_them(arguments, score, cli, monkeypatch):
    monkeypatch.chdir(FILES)
    assert cli.json("score", *arguments.split())["score"] == pytest.approx(float(score), abs=1e-14)


def test_every_bit_survives(store, frame, blobs):
    data = read_dataset(Request(str(store(frame))))
    X, labels = data.X, data.labels
    np.testing.assert_array_equal(X, blobs.X)
    np.testing.assert_array_equal(labels, blobs.labels)


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, bz2.compress, lzma.compress, lambda raw: pa.compress(raw, "zstd", True)],
)
def test_compressed(pack, blobs, save, cli):
    packed = pack(Path(save(["A title", *blobs.lines])).read_bytes())
    Path("packed").write_bytes(packed)
    assert cli.json("score", "packed")["score"] == blobs.score
    Path("cut").write_bytes(packed[:-40])
    assert cli.error("score", "cut").startswith("Error: cut: ")


def test_a_zip_archive_is_refused(blobs, save, cli):
    with zipfile.ZipFile("t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(save(blobs.lines))
    assert "not read" in cli.error("score", "t.zip")


def test_unpacking_has_a_limit(cli, monkeypatch):
    monkeypatch.setattr(formats, "_UNPACKED_BYTES", 1000)
    Path("t.gz").write_bytes(gzip.compress(b"1,1\n" * 10**6))
    assert "unpack it first" in cli.error("score", "t.gz")


def test_json_lines_name_a_bad_line(save, cli):
    assert "line 3 " in cli.error("score", save(['{"x": 1}', "", '{"x": }']))


def test_workbooks(frame, cli):
    frame = frame.round(6)
    expected = dbcv_score(frame[["x", "y"]], frame.label)
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame().to_excel(book, sheet_name="Empty")
        frame.to_excel(book, index=False, startrow=2, startcol=1)
    assert cli.json("score", "t.xlsx")["score"] == expected
    with pd.ExcelWriter("two.xlsx") as book:
        frame.head(30).to_excel(book, sheet_name="Draft", index=False)
        frame.to_excel(book, sheet_name="Final", index=False)
    assert "--sheet" in cli.error("score", "two.xlsx")
    assert cli.json("score", "two.xlsx", "--sheet", "final")["score"] == expected


@pytest.mark.parametrize(
    "start", [b"\x89HDF\r\n\x1a\n\0", b"MATLAB 5.0 MAT-file\0", b"\x80\x05\x95\0", b'[{"x": 1}]']
)
def test_other_formats_are_told_what_is_read(start, cli):
    Path("t").write_bytes(start)
    message = cli.error("score", "t")
    assert "Parquet" in message
    assert "--encoding" not in message


def test_a_column_of_vectors(store, blobs, cli):
    ids = [f"doc {at}" for at in range(60)]
    frame = pd.DataFrame({"id": ids, "embedding": blobs.X.tolist(), "topic": blobs.labels})
    assert cli.json("score", store(frame))["score"] == blobs.score
    assert "--columns embedding" in cli.error("score", store(frame.assign(p=blobs.X[:, 0])))
    frame.at[7, "embedding"] = None  # noise
    assert cli.json("score", store(frame))["score"] == blobs.score
    frame.at[8, "embedding"] = [1.0]
    assert re.search("row 8 has 1 .* count from 0", cli.error("score", store(frame)))


def test_booleans(store, frame, blobs, cli):
    X = np.random.default_rng(0).random((60, 12)) < 0.5
    name = store(pd.DataFrame(X).add_prefix("has").assign(label=blobs.labels))
    expected = dbcv_score(X, blobs.labels, metric="jaccard")
    assert cli.json("score", name, "--metric", "jaccard")["score"] == expected
    assert "true and false" in cli.error("score", name)
    gappy = frame.assign(kept=pd.Series([None, *X[1:, 0].tolist()], dtype=object))
    assert "true and false" in cli.error("score", store(gappy))


@pytest.mark.parametrize("has_gap", [False, True])
def test_integers_beyond_float64(has_gap, store, blobs, cli):
    X = (blobs.X * 10).astype(np.int64)
    frame = pd.DataFrame({"a": X[:, 0] + 2**60, "b": X[:, 1] / 2, "label": blobs.labels})
    expected = dbcv_score(frame[["a", "b"]], blobs.labels)
    if has_gap:
        frame["a"] = frame.a.astype(object).where(frame.label >= 0, None)
    assert cli.json("score", store(frame), "--columns", "a,b")["score"] == expected
    assert expected > 0.5


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_rows_of_noise_may_have_gaps(gap, store, frame, blobs, cli):
    frame.loc[7, ["x", "label"]] = gap, -3
    assert cli.json("score", store(frame))["score"] == blobs.score
    assert "row 8" in cli.error("score", store(frame), "--noise-label", "0")


@pytest.mark.parametrize(
    "times",
    [
        pd.to_timedelta(np.arange(60) % 7, "s"),
        pd.period_range("1960", periods=60, freq="Y"),
        pd.date_range("2020", periods=60, tz="UTC"),
    ],
)
@pytest.mark.parametrize("name", ["t.parquet", "t.feather"])
def test_times_are_no_features(times, name, frame, cli):
    WRITERS[name](frame.assign(t=times), name)
    assert "column 't'" in cli.error("score", name)
    assert "dates or time spans" in cli.error("score", name, "--columns", "x,t")


@pytest.mark.parametrize(
    "index", [pd.Index(np.arange(60) / 7), pd.Index(np.arange(60) % 5, name="n")]
)
def test_a_stored_index_is_no_feature(index, frame, blobs, cli):
    frame.set_index(index).to_parquet("t.parquet")
    for flags in ([], ["--columns", "*"]):
        assert cli.json("score", "t.parquet", *flags)["score"] == blobs.score


def test_stored_decimals_and_categories(frame, blobs, cli):
    frame = frame.round(3)
    stored = frame.assign(
        x=[Decimal(str(x)) for x in frame.x], label=frame.label.astype("category")
    )
    stored.to_parquet("t.parquet")
    assert cli.json("score", "t.parquet")["score"] == dbcv_score(frame[["x", "y"]], blobs.labels)


def test_a_long_cell_in_an_unused_column(store, frame, blobs, cli):
    name = store(frame.assign(text=["word, " * 400_000, *["short"] * 58, "a\nb " * 50_000]))
    assert cli.json("score", name, "--columns", "x,y")["score"] == blobs.score


def test_reading_obeys_n_jobs(frame, cli):
    frame.to_parquet("t.parquet")
    for n_jobs in (1, 2):
        cli.text("score", "t.parquet", "--n-jobs", n_jobs)
        assert pa.cpu_count() <= n_jobs


def test_a_json_document_is_not_json_lines(frame, cli):
    frame.to_json("t.json")
    assert "JSON Lines" in cli.error("score", "t.json")


@pytest.mark.parametrize("kind", ["string", "{é,b}"])
def test_arff_that_scipy_cannot_read(kind, save, cli):
    lines = ["@relation r", "@attribute x numeric", f"@attribute class {kind}", "@data", "1,é"]
    assert "save it as CSV" in cli.error("score", save(lines, "t.arff"))
