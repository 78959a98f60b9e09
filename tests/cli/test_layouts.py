"""A table as people save it gives the clean table's values, or a message."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dbcvrev import dbcv_score
from dbcvrev.cli.reading.dataset import Request, read_dataset
from dbcvrev.cli.reading.table import Format


def swap(lines, *pairs):
    for old, new in pairs:
        lines = [line.replace(old, new) for line in lines]
    return lines


def german(lines, separator=";"):
    return swap(lines, (",", separator), (".", ","))


def quoted(lines):
    return ['"' + line.replace(",", '","') + '"' for line in lines]


def with_label(rows, names):
    return [f"{row.rpartition(',')[0]},{names[int(row.rpartition(',')[2])]}" for row in rows]


def assert_same(data, blobs):
    np.testing.assert_array_equal(data.X, blobs.X)
    np.testing.assert_array_equal(data.labels, blobs.labels)


DIALECTS = {
    "clean": lambda t: t,
    "tabs": lambda t: swap(t, (",", "\t")),
    "semicolons": lambda t: swap(t, (",", ";")),
    "pipes": lambda t: swap(t, (",", "|")),
    "spaces": lambda t: swap(t, (",", " ")),
    "aligned": lambda t: ["".join(f"{cell:>24}" for cell in row.split(",")) + " " for row in t],
    "space after comma": lambda t: swap(t, (",", ", ")),
    "decimal commas": german,
    "decimal commas, tabs": lambda t: german(t, "\t"),
    "decimal commas, spaces": lambda t: german(t, " "),
    "decimal commas, quoted": lambda t: swap(quoted(t), (".", ",")),
    "quoted": quoted,
    "trailing separator": lambda t: [line + "," for line in t],
    "empty rows": lambda t: ["", t[0], ",,", *t[1:9], "", "  ", '"","",""', *t[9:], ",,", ""],
    "byte-order mark": lambda t: ["\ufeff" + t[0], *t[1:]],
    "CRLF": lambda t: [line + "\r" for line in t],
    "mixed line ends": lambda t: [line + "\r" * (at % 2) for at, line in enumerate(t)],
    "comment of three words": lambda t: swap(["# made in May", "", *t], (",", " ")),
    "title": lambda t: ["Cell positions", "", *t],
    "padded title": lambda t: ["Cell positions,,", ",,", *t],
    "title, semicolons": lambda t: ["Cells, May 2024", *german(t)],
    "comments": lambda t: ["# made by a microscope", "# run 3", *t],
}


@pytest.mark.parametrize("header", [["x,y,label"], []], ids=["header", "no header"])
@pytest.mark.parametrize("change", DIALECTS.values(), ids=DIALECTS)
def test_dialects(change, header, blobs, save, tmp_path):
    name = save(change([*header, *blobs.rows]))
    assert_same(read_dataset(Request(str(tmp_path / name), Format())), blobs)


@pytest.mark.parametrize(
    "top",
    [
        ["X,Y,Label"],
        [" x , y , ClusterID "],
        ["# x,y,label"],
        ["# x,y,label", ""],
        ["Run,May", "# x,y,label"],
        ["0,1,label"],
        ["x,y,label,"],
        ["Results, second run, May", "x,y,label"],
        ["Samples,60", "Exported,2024,", "x,y,label"],
        ["sep=,", "x,y,label"],
        ['"x\n(um)","y, in um",label'],
    ],
)
def test_headers(top, blobs, save, cli):
    result = cli.json("score", save([*top, *blobs.rows]))
    assert (result["score"], result["labels"] == "3") == (blobs.score, False)


def test_numpy_savetxt(blobs, cli):
    table = np.column_stack([blobs.X, blobs.labels])
    for header in ("", "x y label"):
        np.savetxt("t.txt", table, header=header)
        assert cli.json("score", "t.txt")["score"] == blobs.score


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_header_of_r_is_one_name_short(separator, blobs, save, cli):
    rows = [f'"{at + 1}",{row}' for at, row in enumerate(blobs.rows)]
    name = save(swap(['"x","y","label"', *rows], (",", separator)))
    assert "column 1 has no name" in cli.error("score", name)
    assert cli.json("score", name, "--columns", "x,y")["score"] == blobs.score


@pytest.mark.parametrize("first", ["0,1,2", "400,410,420", "400,410,kind"])
def test_numbers_that_may_be_a_header(first, blobs, save, cli):
    name = save([first, *blobs.rows])
    assert "--header or --no-header" in cli.error("score", name, "--labels", 3)
    assert cli.json("score", name, "--header", "--labels", 3)["score"] == blobs.score
    assert cli.json("score", name, "--no-header", "--labels", 3, "--text-labels")["rows"] == 61


def test_two_lines_that_may_be_the_header(blobs, save, cli):
    name = save(["Results, second run, May", "x,y,kind", *blobs.rows])
    assert "--skip" in cli.error("score", name, "--labels", "kind")
    assert cli.json("score", name, "--labels", "kind", "--skip", 1)["score"] == blobs.score


@pytest.mark.parametrize("header", [["x,y,label"], []], ids=["header", "no header"])
@pytest.mark.parametrize(
    "first",
    [
        "NA,NA,a",
        ",,a",
        "1.5,oops,a",
        "1.5,2.5",
        "1.5",
        "1,5,2,5,a",
        "(1.5),(2.5),z",
        "x,x,a",
        "NA,NA",
    ],
)
def test_a_bad_first_row_is_never_dropped(first, header, blobs, save, cli):
    name = save([*header, first, *with_label(blobs.rows, ["a", "b", "c", "-1"])])
    assert f"line {len(header) + 1}" in cli.error("score", name, "--labels", 3)


@pytest.mark.parametrize("at", [5, 2500])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.5,,0", ", column 'y': the cell is empty"),
        ("1.5,oops,0", ", column 'y': 'oops' is not"),
        ("1_5,2,0", ", column 'x': '1_5' is not"),
        ("1e999,2,0", ", column 'x': '1e999' is not"),
        ("True,2,0", ", column 'x': 'True' is not"),
        ("nan,2,0", ", column 'x': 'nan' is not"),
        ('"1,234",2,0', ", column 'x': '1,234' is not written like the other numbers"),
        ("1.5,2.5,", ", column 'label': the cell is empty"),
        ("x,y,label", ", column 'label': 'label' stands alone"),
        ("1.5,2.5", " has 2 cells"),
        ("1,234.5,2.5,0", " has 4 cells"),
    ],
)
def test_bad_rows_are_located(row, message, at, blobs, save, cli):
    rows = blobs.rows * 50
    name = save(["A title", "x,y,label", "", *rows[:at], row, *rows[at:]])
    assert f"row {at + 1} (line {at + 4}){message}" in cli.error("score", name)


@pytest.mark.parametrize("at", [5, 2500, 2999])
def test_an_unclosed_quote_swallows_no_rows(at, blobs, save, cli):
    rows = blobs.rows * 50
    name = save(["x,y,label", *rows[:at], '1.5,2.5,"a', *rows[at:]])
    assert f"line {at + 2}" in cli.error("score", name)


def test_every_bit_and_the_order_survive_a_long_file(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 2)) * 10.0 ** rng.integers(-300, 300, (200_000, 2))
    X[:5000] = rng.integers(0, 999, (5000, 2))  # the columns change type late
    labels = [*map(str, rng.integers(0, 5, len(X) - 2)), "late", "late"]
    rows = (f"{x:.17g},{y:.17g},{z}\n" for (x, y), z in zip(X.tolist(), labels, strict=True))
    (tmp_path / "t.csv").write_text("x,y,label\n" + "".join(rows))
    data = read_dataset(Request(str(tmp_path / "t.csv"), Format()))
    np.testing.assert_array_equal(data.X, X)
    assert data.labels.tolist() == labels


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1,234", "2,500"], ",", [1.234, 2.5]),
        (["1,234", "2,500"], ".", [1234, 2500]),
        (["1.234", "987"], ",", [1234, 987]),
        (["1.234", "987"], ".", [1.234, 987]),
        (["1,234", "0,500"], None, [1.234, 0.5]),
        (["1\xa0234,5", "2,5"], None, [1234.5, 2.5]),
        (["1'234.5", "2.5"], None, [1234.5, 2.5]),
        (["1,234.5", "2,500"], None, [1234.5, 2500]),
        (["1.234,5", "2.500"], None, [1234.5, 2500]),
    ],
)
def test_decimals_or_thousands(cells, decimal, values, save, cli):
    name = save(["x;label", *(f"{cell};0" for cell in cells)])
    if decimal:
        assert "--decimal" in cli.error("score", name)
    assert read_dataset(Request(name, Format(decimal=decimal))).X[:, 0].tolist() == values


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings(encoding, blobs, save, cli):
    name = save(["x (µm),y,label", *blobs.rows], encoding=encoding)
    assert "--encoding" in cli.error("score", name)
    result = cli.json("score", name, "--encoding", encoding)
    assert (result["score"], result["columns"]) == (blobs.score, ["x (µm)", "y"])


@pytest.mark.parametrize("name", ["t[1].csv", "t*.csv", "t?.csv", 'it\'s "é".csv', "t.csv.gz"])
def test_a_name_is_only_a_name(name, blobs, save, cli):
    save(blobs.lines[:20], "t1.csv")
    assert cli.json("score", save(blobs.lines, name))["score"] == blobs.score


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.npy", "records.npy"])
def test_formats_from_a_file_and_from_standard_input(name, frame, blobs, save, cli, monkeypatch):
    save(blobs.lines)
    frame.to_parquet("t.parquet")
    np.save("t.npy", np.column_stack([blobs.X, blobs.labels]))
    np.save("records.npy", np.rec.fromarrays([*blobs.X.T, blobs.labels], names="x,y,label"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
    for source in (name, "-"):
        assert_same(read_dataset(Request(source, Format())), blobs)


def test_missing_values_in_binary_formats(blobs, save, cli):
    pd.read_csv(save([*blobs.lines, "1,,0"])).to_parquet("t.parquet")
    assert "row 61, column 'y': the cell is empty" in cli.error("score", "t.parquet")
    np.save("t.npy", np.vstack([np.column_stack([blobs.X, blobs.labels]), [1, np.nan, 0]]))
    assert "row 61, column 2: the cell is empty or NaN" in cli.error("score", "t.npy")


def test_files_that_are_no_table(save, cli):
    np.save("objects.npy", np.array([{}, {}]))
    np.save("cube.npy", np.zeros((2, 2, 2)))
    np.savez("t.npz", np.zeros(2))
    for name, cause in {
        "objects.npy": "Python objects",
        "cube.npy": "shape (2, 2, 2)",
        "t.npz": "not read",
        "absent.csv": "No such file",
        ".": "directory",
        save([], "empty.csv"): "no rows",
        save(["x,y,label"], "header.csv"): "no rows",
        save(["PAR1"], "cut.parquet"): "Parquet",
    }.items():
        assert cause in cli.error("score", name)


def test_a_header_of_another_width_is_not_taken_for_a_title(blobs, save, cli):
    name = save(["x,y,label", *swap(blobs.rows, (".", ","))])
    assert "line 1 has 3 cells and the rows below have 5" in cli.error("score", name)
    name = save(["Cells, second run, May, 2024", *blobs.rows])
    assert "--no-header" in cli.error("score", name)
    assert cli.json("score", name, "--no-header")["score"] == blobs.score


def test_a_header_of_wavelengths_above_text_labels(blobs, save, cli):
    name = save(["400.5,410.5,kind", *with_label(blobs.rows, ["a", "b", "c", "-1"])])
    assert "--header" in cli.error("score", name)
    assert cli.json("score", name, "--header", "--labels", "kind")["score"] == blobs.score


@pytest.mark.parametrize(
    "names", [["'a", "b'", "c's"], ['5" a', "b", "c"], [r'"a,\"1\""', r'"a,\"2\""', "c"]]
)
def test_quotes_in_labels(names, blobs, save, cli):
    name = save(["x,y,label", *with_label(blobs.rows, [*names, "-1"])])
    assert cli.json("score", name)["score"] == blobs.score


def test_an_unclosed_quote_in_a_title(blobs, save, cli):
    name = save(['"Cells', *blobs.lines])
    assert "the first has an unclosed quote" in cli.error("score", name)
    assert cli.json("score", name, "--skip", 1)["score"] == blobs.score


@pytest.mark.parametrize("header", [["x,y,label"], []], ids=["header", "no header"])
@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("mark", "#%")
def test_comments_at_either_end(mark, separator, header, blobs, save, cli):
    top = [f"{mark} made by a microscope, in May", *[f"{mark} setting = 5"] * 1200, mark]
    end = [f"{mark} 60 rows", f"{mark}end"]
    name = save([*top, *swap([*header, *blobs.rows], (",", separator)), *end])
    assert cli.json("score", name)["score"] == blobs.score


@pytest.mark.parametrize(
    "title",
    [
        "# Cluster analysis results",
        "# Points by cluster",
        "# My three blobs",
        "% a b c",
        "Cluster analysis results",
    ],
)
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_a_title_as_wide_as_the_table(title, order, blobs, save, cli):
    table = np.column_stack([blobs.X * 100, blobs.labels]).astype(int)
    name = save([title, *(" ".join(map(str, row)) for row in table[:, order])])
    expected = dbcv_score(table[:, :2], blobs.labels)
    status, out, message = cli.run("score", name)
    assert re.search("--no-header|--labels", message) if status else f"{expected:.6f}" in out
    flags = ("--skip", 1, "--no-header", "--labels", order.index(2) + 1)
    assert cli.json("score", name, *flags)["score"] == expected


@pytest.mark.parametrize(
    "ids", [[f"#{at}" for at in range(60)], ["#a", *"b" * 58, "%c"], ["# a", *"b" * 58, "% c"]]
)
def test_rows_that_start_like_comments(ids, blobs, save, cli):
    name = save(["name,x,y,label", *map("{},{}".format, ids, blobs.rows)])
    assert cli.json("score", name, "--columns", "x,y")["score"] == blobs.score


def test_footers(blobs, save, cli):
    assert cli.json("score", save([*blobs.lines, "", "Source: a lab"]))["score"] == blobs.score
    for footer in (
        ["Source: a lab"],
        ["", "1.5,2.5"],
        ["", "oops,2.5"],
        ["Mean,9.1,9.2", "", "n,60,60", ""],
    ):
        name = save([*blobs.lines, *footer])
        assert "row 61" in cli.error("score", name)
        flags = ("--skip-footer", sum(map(bool, footer)))
        assert cli.json("score", name, *flags)["score"] == blobs.score


@pytest.mark.parametrize("padding", ["  ", "\t", " \t "])
def test_padding_around_quoted_labels(padding, blobs, save, cli):
    names = [f'{padding}"{label}"{padding}' for label in (0, 1, 2, -1)]
    name = save(["x,y,label", *with_label(blobs.rows, names)])
    assert cli.json("score", name)["score"] == blobs.score


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["1.5,0,a"], "has 3 cells"),
        (['1.5,2.5,0,"a', '1.5,2.5,0,"b"'], "stray or unclosed quote"),
        (["1.5,2\x005,0,a"], "null byte"),
        (["1.5,2.5,0,a,,b"], "has 6 cells"),
    ],
)
def test_damage_that_the_parser_would_let_through(rows, message, blobs, save, cli):
    good = [f"{row},fine" for row in blobs.rows] * 30
    name = save(["x,y,label,note", *good, *rows, *good])
    assert message in cli.error("score", name, "--columns", "x,y")


@pytest.mark.parametrize("layout", ["{text},{row}", "{row},{text}"])
def test_documents_of_several_lines(layout, blobs, save, cli):
    rows = [layout.format(text='"one\n1 2, 3\n\n# two\n\nend"', row=row) for row in blobs.rows]
    name = save([layout.format(text="text", row="x,y,label"), *rows])
    assert cli.json("score", name, "--columns", "x,y")["score"] == blobs.score


def test_a_separator_of_several_bytes(blobs, save, cli):
    name = save(swap(blobs.lines, (",", "¦")))
    assert cli.json("score", name, "--sep", "¦")["score"] == blobs.score


def test_integers_beyond_int64(save, cli):
    name = save(["a,label", *(f"{n}{'0' * 30},{n // 5}" for n in (1, 2, 8, 9))])
    assert read_dataset(Request(name)).X[:, 0].tolist() == [1e30, 2e30, 8e30, 9e30]
