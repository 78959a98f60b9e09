import shutil

import pytest
from matplotlib.figure import Figure

from benchmarks import ROOT, store
from benchmarks.__main__ import main
from benchmarks.report import charts, comparisons, text

README = "before\n<!-- benchmarks:headline -->\nold\n<!-- /benchmarks:headline -->\nafter\n"


@pytest.fixture
def site(tmp_path, fake_worker):
    """A copy of the benchmark pages, and cells to fill them with."""
    (tmp_path / "docs").mkdir()
    for page in ROOT.glob("docs/benchmarks*.md"):
        shutil.copy(page, tmp_path / "docs")
    (tmp_path / "README.md").write_text(README)
    options = "--suite grid large --datasets moons --runs 2 --time-cap 30"
    main(["run", *options.split(), "--out", str(tmp_path)])
    return tmp_path


@pytest.fixture
def no_drawing(monkeypatch):
    monkeypatch.setattr(charts.Chart, "save", lambda chart, path: None)


def report(site, *options):
    return main(["report", "--results", str(site), "--root", str(site), *options])


def contents(site):
    return {path: path.read_bytes() for path in site.rglob("*") if path.is_file()}


def add_changed_cell(site, **changes):
    store.append(site, store.read(site)["moons", 500, 0, "hdbscan"] | changes)


def test_check_fails_exactly_when_something_is_stale(site, capsys):
    before = contents(site)
    assert report(site, "--check") == 1
    assert contents(site) == before

    assert report(site) == 0
    written = contents(site)
    assert report(site) == report(site, "--check") == 0
    assert contents(site) == written

    readme = site / "README.md"
    readme.write_text(readme.read_text().replace("500x", "900x"))
    assert report(site, "--check") == 1
    readme.write_bytes(written[readme])

    add_changed_cell(site, seconds=7.0)
    (site / "plots" / "parity.png").unlink()
    capsys.readouterr()
    assert report(site, "--check") == 1
    out = capsys.readouterr().out
    assert all(name in out for name in ("results.md", "moons-log.png", "parity.png"))


def test_tables_show_what_was_stored(site, no_drawing):
    report(site)
    readme = (site / "README.md").read_text()
    assert readme.startswith("before\n") and readme.endswith("after\n") and "old" not in readme
    assert "| hdbscan | moons, 50,000 | 25.0 s | 50.0 ms | 500x | 500x |" in readme
    results, scores, suites = (
        (site / "docs" / f"benchmarks-{name}.md").read_text()
        for name in ("results", "scores", "suites")
    )
    assert "| dbcvrev, 1 thread | 1.00 |" in results
    assert "| hdbscan | 2.00 |" in results
    assert "| hdbscan | moons | 100,000 | timeout | a \\| b \\<i\\> |" in results
    assert "hdbscan: 30 s and" in results
    assert "(../plots/moons-linear.png)" in results
    assert f"| hdbscan | 2 |{' 0.123457 |' * 6} NA |\n" in scores
    assert "| moons, 100,000 | 100 ms | 0.100x (0.100 to 0.100) |" in suites


def test_charts_cross_what_did_not_finish(site):
    cells = comparisons.frame(list(store.read(site).values()))
    chart = charts.charts(cells, cells, cells)["moons-log.png"]
    chart.draw(figure := Figure(), chart.data)
    for ax in figure.axes:
        crosses = [list(line.get_xdata()) for line in ax.lines if line.get_marker() == "x"]
        assert crosses == [[100_000]] * 3


@pytest.mark.parametrize("field", ["machine", "libraries", "version", "threads", "input_hash"])
def test_unlike_cells_are_never_mixed(site, field, capsys):
    add_changed_cell(site, **{field: "other"})
    assert report(site) == 1
    assert "cells differ" in capsys.readouterr().err
    assert (site / "README.md").read_text() == README


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (README.replace("headline", "nope"), "no region 'nope'"),
        ("<!-- benchmarks:headline -->\nmy own text\n" + README, "no partner"),
    ],
)
def test_a_bad_marker_is_an_error_and_loses_no_text(site, page, cause, capsys):
    (site / "README.md").write_text(page)
    assert report(site) == 1
    assert cause in capsys.readouterr().err
    assert (site / "README.md").read_text() == page


def test_no_results_is_an_error(tmp_path):
    assert report(tmp_path, "--check") == 1


def test_durations_keep_three_digits_across_units():
    shown = map(text.duration, (0.00001234, 0.09999, 0.99999, 83.04, 1234.5))
    assert list(shown) == ["0.0123 ms", "100 ms", "1.00 s", "83.0 s", "1,234 s"]
