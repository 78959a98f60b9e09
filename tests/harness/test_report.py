import html
import shutil

import pandas as pd
import pytest
from matplotlib.figure import Figure

from benchmarks import ROOT, datasets, store
from benchmarks.__main__ import main
from benchmarks.report import blocks, charts, frames, text
from reference.definition import dbcv

README = "before\n<!-- benchmarks:headline -->\nold\n<!-- /benchmarks:headline -->\nafter\n"


@pytest.fixture
def site(tmp_path, fake_worker):
    """A copy of the benchmark pages, and cells to fill them with."""
    (tmp_path / "docs").mkdir()
    for page in ROOT.glob("docs/benchmarks*.md"):
        shutil.copy(page, tmp_path / "docs")
    (tmp_path / "README.md").write_text(README)
    options = "--suite grid large --datasets moons --runs 2 --time-cap 20 --methods dbcvrev hdbscan"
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
    readme.write_text(readme.read_text().replace("100 ms", "10 ms"))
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
    assert "| Two half-moons in 2-D | 100,000 | 100 ms, 50 MB |" in readme
    results, scores, suites = (
        (site / "docs" / f"benchmarks-{name}.md").read_text()
        for name in ("results", "scores", "suites")
    )
    assert "| dbcvrev, 1 thread | 1.00 |" in results
    assert "| hdbscan | 2.00 |" in results
    assert "| hdbscan | moons, 25,000 | 6.25 s | 25.0 ms | 250x |" in results
    assert "| hdbscan | moons | 100,000 | not attempted | timeout at 50,000" in results
    assert "| hdbscan | moons | 50,000 | timeout | a \\| b \\<i\\> |" in results
    assert "could take 20 s and" in results
    assert "(../plots/moons-linear.png)" in results
    assert f"| hdbscan | 1 |{' 0.123457 |' * 5} timeout | not attempted |\n" in scores
    assert "| moons, 100,000 | 100 ms | 0.100x (0.100 to 0.100) |" in suites


def test_headline_panels_share_their_ranges_and_mark_only_times(site):
    moons = frames.frame(list(store.read(site).values()))
    cells = pd.concat([moons, moons[moons.n <= 1000].assign(dataset="circles")])
    chart = charts.headline(cells)
    chart.draw(figure := Figure(), chart.data)
    assert len({(ax.get_xlim(), ax.get_ylim()) for ax in figure.axes}) == 1
    drawn = {tuple(point) for line in figure.axes[1].lines for point in line.get_xydata()}
    assert drawn == set(moons[["n", "seconds"]].dropna().itertuples(index=False, name=None))


def test_a_starved_cell_and_a_second_version_are_shown(site, no_drawing):
    add_changed_cell(site, starved=True, version="edited", commit="second")
    assert report(site) == 0
    results = (site / "docs" / "benchmarks-results.md").read_text()
    for words in ("2.50 ms (2.50 to 2.50)†", text.STARVED_NOTE, "and edited", "changed", "second"):
        assert words in results


@pytest.mark.parametrize(("fault", "code"), [(0, 0), (1e-9, 1), (-1e-9, 1)])
def test_check_fails_if_a_score_has_moved(tmp_path, fake_worker, no_drawing, fault, code):
    main(
        [
            "run",
            *[
                "--datasets",
                "line",
                "--sizes",
                "50",
                "--runs",
                "1",
                "--methods",
                "dbcvrev",
                "--out",
            ],
            str(tmp_path),
        ]
    )
    data = datasets.load("line", 50)
    truth = {
        "score": dbcv(data.X, data.labels).score + fault,
        "input_hash": datasets.fingerprint(data),
    }
    store.append(tmp_path, store.read(tmp_path)["line", 50, 0, "dbcvrev"] | truth)
    assert main(["report", "--results", str(tmp_path)]) == 0
    assert main(["report", "--results", str(tmp_path), "--check"]) == code


def test_a_report_of_its_own_has_every_method_and_touches_nothing_else(site, monkeypatch):
    mine = "<b>$mine$_x:f"
    for cell in list(store.read(site).values()):
        if cell["method"] == "hdbscan":
            store.append(site, cell | {"method": mine, "package": mine})
    legends = []

    def draw(chart, file):
        chart.draw(figure := Figure(), chart.data)
        legends.append([label.get_text() for label in figure.legends[0].get_texts()])

    monkeypatch.setattr(charts.Chart, "save", draw)
    monkeypatch.setattr("benchmarks.commands.ROOT", site)
    before = contents(site)
    assert main(["report", "--results", str(site)]) == 0
    after = contents(site)
    page = after.pop(site / "report.html").decode()
    assert after == before
    assert "<b>" not in page
    sections = [part for part in page.split("<h2>") if "<table>" in part and "Suite:" not in part]
    assert len(sections) == 11
    assert all(html.escape(mine) in section for section in sections)
    assert len(legends) == 4
    assert all(mine in legend for legend in legends)


def test_a_users_text_stays_text_in_markdown():
    table = blocks.Table([{"a": "<i>|*x*\n_y_ &amp;"}], ("a",), "[t](u)")
    assert blocks.markdown([table], "").splitlines() == [
        r"**\[t\](u)**",
        "",
        "| a |",
        "| --- |",
        r"| \<i\>\|\*x\* \_y\_ \&amp; |",
    ]


@pytest.mark.parametrize("field", ["machine", "libraries", "threads", "input_hash"])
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
