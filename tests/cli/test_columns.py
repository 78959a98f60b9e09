"""Which columns are used, and what labels mean."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from dbcvrev import dbcv_score, entropy_score, purity_score

SHUFFLED = np.random.default_rng(0).permutation(60)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Unnamed: 0", SHUFFLED * 3),
        ("X", np.arange(1, 61)),
        ("n", SHUFFLED),
        ("kept", np.arange(60) ** 2),
        ("CellID", SHUFFLED * 7),
        ("true_label", SHUFFLED % 2),
        ("kmeans", SHUFFLED % 4),
        ("other", np.where(np.arange(60) == 7, 9, np.arange(60) % 3 + 5)),
        ("remarks", ["fine"] * 60),
        ("blank", [""] * 60),
    ],
)
def test_a_column_that_is_no_feature(name, values, frame, blobs, cli):
    frame = frame.rename(columns={"x": "a", "y": "b"})  # so that the names give no hint
    frame.assign(**{name: values}).to_csv("t.csv", index=False)
    message = cli.error("score", "t.csv")
    assert repr(name) in message
    assert "--columns" in message
    assert cli.json("score", "t.csv", "--columns", "a,b")["score"] == blobs.score


def test_the_index_of_pandas(frame, cli):
    for header in (True, False):
        frame.to_csv("t.csv", header=header)
        message = cli.error("score", "t.csv")
        assert "column 1" in message
        assert "--columns" in message


def test_whole_numbers_can_be_features(frame, cli):
    frame = frame.assign(area=SHUFFLED % 7, cluster_radius=SHUFFLED / 7)
    frame = frame.rename(columns={"x": "width", "y": "height"})
    frame.to_csv("t.csv", index=False)
    expected = dbcv_score(frame.drop(columns="label"), frame.label)
    assert cli.json("score", "t.csv")["score"] == expected


@pytest.mark.parametrize("flags", [["x,y"], ["X, Y"], ["1,2"], ["1-2"], ["x", "--columns", "y"]])
def test_ways_to_name_columns(flags, frame, blobs, cli):
    frame.assign(z=0.5).to_csv("t.csv", index=False)
    result = cli.json("score", "t.csv", "--columns", *flags)
    assert (result["score"], result["columns"]) == (blobs.score, ["x", "y"])


@pytest.mark.parametrize(
    ("header", "flags", "message"),
    [
        ("x,y,label", ["--columns", "x,z"], "no column 'z'"),
        ("x,y,label", ["--columns", "x,1"], "twice"),
        ("x,y,label", ["--columns", "1-9"], "within 1-3"),
        ("x,y,label", ["--columns", "x,label", "--labels", "label"], "holds labels"),
        ("x,y,label", ["--labels", "z"], "no column or file 'z'"),
        ("x,y,label", ["--labels", "y", "--columns", "x"], "not a whole number"),
        ("x,x,label", ["--columns", "x"], "each named 'x'"),
        ("x,y,z", [], "--labels"),
        ("x,cluster,label", [], "--labels"),
    ],
)
def test_unclear_columns(header, flags, message, blobs, save, cli):
    assert message in cli.error("score", save([header, *blobs.rows]), *flags)


@pytest.mark.parametrize(
    "layout",
    [
        lambda labels: labels,
        lambda labels: ["label", *labels, ""],
        lambda labels: ["result", *labels],
        lambda labels: ['"","x"', *(f'"{at + 1}",{label}' for at, label in enumerate(labels))],
        lambda labels: [",0", *(f"{at},{label}" for at, label in enumerate(labels))],
        lambda labels: ["id,Cluster", *(f"{at},{label}" for at, label in enumerate(labels))],
        lambda labels: [label if label == "-1" else f"type {label}" for label in labels],
        lambda labels: ["kind", *(label if label == "-1" else f"t{label}" for label in labels)],
    ],
)
def test_labels_from_a_file(layout, blobs, save, cli):
    np.save("X.npy", blobs.X)
    name = save(layout(list(map(str, blobs.labels))))
    assert cli.json("score", "X.npy", "--labels", name)["score"] == blobs.score


def test_a_file_with_too_many_labels(blobs, save, cli):
    np.save("X.npy", blobs.X)
    name = save(["0", *map(str, blobs.labels)])
    assert "61 labels for 60 rows" in cli.error("score", "X.npy", "--labels", name)


@pytest.mark.parametrize(
    ("names", "flags"),
    [
        (["1", "01", "2", "-1"], ["--text-labels"]),
        (["1.1", "1.10", "2", "-1"], ["--text-labels"]),
        (["a", "A", "b", "-1"], ["--text-labels"]),
        (["NA", "EU", "SA", "-1"], ["--text-labels"]),
        (["0", "1", "2", "about 1"], ["--text-labels"]),
        (["0", "1", "2", "NA"], ["--noise-label", "NA"]),
        (["0", "1", "2", ""], ["--noise-label", ""]),
        (["a", "b", "c", "Noise"], ["--noise-label", "Noise"]),
    ],
)
def test_labels_that_need_a_flag(names, flags, frame, blobs, cli):
    frame.assign(label=np.array(names)[blobs.labels]).to_csv("t.csv", index=False)
    assert flags[0] in cli.error("score", "t.csv")
    assert cli.json("score", "t.csv", *flags)["score"] == blobs.score


@pytest.mark.parametrize(
    ("names", "respelled"),
    [
        (["1", "2", "3", "-1.0"], "1.0"),
        (["01", "02", "03", "-1"], " 01 "),
        (["a é", "b, c", 'say "d"', "-1"], "a\u00a0e\u0301"),
        ([str(2**64), str(2**64 + 1), "3", "-1"], str(2**64)),
    ],
)
def test_labels_that_need_no_flag(names, respelled, frame, blobs, cli):
    labels = np.array(names, object)[blobs.labels]
    labels[3] = respelled
    frame.assign(label=labels).to_csv("t.csv", index=False)
    assert cli.json("score", "t.csv")["score"] == blobs.score


def test_a_row_of_totals(blobs, save, cli):
    assert "summary row" in cli.error("score", save([*blobs.lines, "540.1,541.2,Total"]))


def test_truth(frame, blobs, cli):
    truth = np.array(["a", "b"])[SHUFFLED % 2]
    frame.assign(**{"class": truth}).to_csv("t.csv", index=False)
    result = cli.json("score", "t.csv", "--truth", "class")
    assert result["score"] == blobs.score
    assert result["entropy"] == entropy_score(truth, blobs.labels)
    assert result["purity"] == purity_score(truth, blobs.labels)


def test_whole_numbers_without_a_header(frame, cli):
    frame = (frame * [100, 100, 1]).astype(int)
    frame.to_csv("t.csv", index=False, header=False)
    assert cli.json("score", "t.csv")["score"] == dbcv_score(frame[["x", "y"]], frame.label)
    frame.assign(y=SHUFFLED % 4).to_csv("t.csv", index=False, header=False)
    assert "column 2 or column 3 may hold the labels" in cli.error("score", "t.csv")


@pytest.mark.parametrize(
    ("typed", "noise"), [("-1.0", -1), ("0.0", 0), ("+1", 1), ("2.000e+00", 2)]
)
def test_the_noise_label_is_read_as_the_labels_are(typed, noise, blobs, save, cli):
    name = save(["x,y,label", *(f"{row}.0" for row in blobs.rows)])
    expected = dbcv_score(blobs.X, blobs.labels, noise_label=noise)
    assert cli.json("score", name, "--noise-label", typed)["score"] == expected


@pytest.mark.parametrize(("word", "typed"), [("junk", "Junk"), ("noise", "nois")])
def test_a_noise_label_that_nearly_matches_is_refused(word, typed, blobs, save, cli):
    name = save([re.sub(",-1$", f",{word}", line) for line in blobs.lines])
    assert repr(word) in cli.error("score", name, "--noise-label", typed)


def test_a_named_row_index_is_no_feature(blobs, save, cli):
    ids = np.random.default_rng(0).permutation(900)[:60]
    name = save(["cell,a,b,label", *map("{},{}".format, ids, blobs.rows)])
    assert "column 'cell' looks like a row index" in cli.error("score", name)


def test_a_repeated_header_is_named(blobs, save, cli):
    assert "(line 62)" in cli.error("score", save(blobs.lines * 2))


@pytest.mark.parametrize(
    "names",
    [
        ("x [nm]", "y [nm]"),
        ("Position X (µm)", "Position Y (µm)"),
        ("x_um", "y_um"),
        ("xnm", "ynm"),
        ("X", "Y"),
        ("centroid-0", "centroid-1"),
        ("UMAP_1", "UMAP_2"),
        ("PC1", "PC2"),
        ("lat", "lon"),
    ],
)
def test_coordinates_among_other_columns(names, frame, blobs, cli):
    frame.columns = [*names, "label"]
    frame.assign(frame=SHUFFLED % 9, intensity=SHUFFLED * 99.5).to_csv("t.csv", index=False)
    message = cli.error("score", "t.csv")
    offer = shlex.split(message[message.index("--columns") :])
    assert cli.json("score", "t.csv", *offer)["score"] == blobs.score


@pytest.mark.parametrize("pattern", ["e*", "E?", "e1,*2", "*1,e2"])
def test_patterns(pattern, frame, blobs, cli):
    frame.set_axis(["e1", "e2", "label"], axis=1).assign(z=0.5).to_csv("t.csv", index=False)
    assert cli.json("score", "t.csv", "--columns", pattern)["score"] == blobs.score
    assert "no column 'q*'" in cli.error("score", "t.csv", "--columns", "q*")


@pytest.mark.parametrize("names", [("lat", "lon"), ("Latitude", "lng"), ("pickup_lat", "b")])
def test_degrees_and_latitude_first(names, frame, blobs, cli):
    frame.columns = [*names, "label"]
    frame.iloc[:, [1, 0, 2]].to_csv("t.csv", index=False)
    args = ("score", "t.csv", "--metric", "haversine")
    result = cli.json(*args, "--degrees")
    assert result["score"] == dbcv_score(np.radians(blobs.X), blobs.labels, metric="haversine")
    assert result["columns"] == list(names)
    assert "pass --degrees" in cli.error(*args)


def test_degrees_in_doubt(frame, cli):
    frame.assign(y=frame.y + 100).to_csv("t.csv", index=False)
    args = ("score", "t.csv", "--degrees", "--metric", "haversine")
    assert "--metric haversine" in cli.error(*args[:3])
    assert "usually longitude" in cli.error(*args)
    assert "column 'y': out of range" in cli.error(*args, "--columns", "y,x")


def test_the_noise_rule_is_the_librarys(frame, blobs, cli):
    labels = np.where(np.arange(60) < 4, -2, blobs.labels)
    frame.assign(label=labels).to_csv("t.csv", index=False)
    for flags, noise in (
        ([], [-1, -2]),
        (["--text-labels"], [-1, -2]),
        (["--noise-label=-1", "--noise-label=0"], [-1, 0]),
    ):
        expected = dbcv_score(blobs.X, labels, noise_label=noise)
        assert cli.json("score", "t.csv", *flags)["score"] == pytest.approx(expected, abs=1e-15)
    for word in ("unassigned", "Topic -1"):
        frame.assign(label=np.array(["a", "b", "c", word])[blobs.labels]).to_csv(
            "t.csv", index=False
        )
        assert f"--noise-label {shlex.quote(word)}" in cli.error("score", "t.csv")
        assert cli.json("score", "t.csv", "--noise-label", word)["score"] == blobs.score
        assert cli.json("score", "t.csv", "--text-labels")["score"] == blobs.score


@pytest.mark.parametrize(
    "names",
    [
        ("Location_Center_X", "Location_Center_Y"),
        ("Xc", "Yc"),
        ("axis-0", "axis-1"),
        ("easting", "northing"),
        ("GPSLatitude", "GPSLongitude"),
    ],
)
def test_other_programs_names_for_coordinates(names, frame, cli):
    frame = frame.rename(columns=dict(zip("xy", names, strict=True)))
    frame.assign(intensity=np.linspace(0, 9, 60)).to_csv("t.csv", index=False)
    assert f"--columns {','.join(names)}" in cli.error("score", "t.csv")


@pytest.mark.parametrize(
    "names",
    [
        ("GPSLongitude", "GPSLatitude"),
        ("INTPTLON", "INTPTLAT"),
        ("longitud", "latitud"),
        ("london_lon", "london_lat"),
        ("population_lng", "population_lat"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_longitude_and_latitude_inside_other_words(order, names, frame, blobs, cli):
    frame = frame[[*"xy"[::order], "label"]]
    frame.rename(columns=dict(zip("xy", names, strict=True))).to_csv("t.csv", index=False)
    expected = dbcv_score(np.radians(blobs.X[:, ::-1]), blobs.labels, metric="haversine")
    assert cli.json("score", "t.csv", "--metric", "haversine", "--degrees")["score"] == expected


def test_x_and_y_inside_other_words_leave_latitude_in_doubt(frame, cli):
    frame.rename(columns={"x": "xcoord", "y": "ycoord"}).to_csv("t.csv", index=False)
    assert "usually longitude" in cli.error("score", "t.csv", "--metric", "haversine", "--degrees")


def test_a_title_does_not_turn_labels_into_a_feature(frame, blobs, cli):
    np.savetxt("t.txt", frame.to_numpy(), header="Results of analysis")
    assert "looks like labels" in cli.error("tune", "t.txt")
    assert cli.json("score", "t.txt", "--labels", "analysis")["score"] == blobs.score


@pytest.mark.parametrize("gap", ["", "NA"])
@pytest.mark.parametrize("command", ["score", "tune"])
def test_true_classes_may_be_partly_missing(command, gap, frame, cli):
    known = (frame["label"] >= 0) & (frame.index % 5 > 0)
    frame.assign(truth=frame["label"].astype(str).where(known, gap)).to_csv("t.csv", index=False)
    result = cli.json(command, "t.csv", "--columns", "x,y", "--truth", "truth")
    assert (result["entropy"], result["purity"]) == (0, 1)


def test_nested_and_binary_columns_are_no_key(frame, cli):
    nested, binary = [{"n": n} for n in range(60)], [bytes([1, 0, n]) for n in range(60)]
    frame.assign(meta=nested, geometry=binary).to_parquet("t.parquet")
    cli.text("explain", "t.parquet", "--columns", "x,y", "--rows", "rows.csv")
    assert not {"meta", "geometry"} & set(pd.read_csv("rows.csv").columns)
    assert "nested" in cli.error("score", "t.parquet", "--columns", "x,y", "--labels", "meta")
