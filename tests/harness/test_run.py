import json
import math
from pathlib import Path

import pytest

from benchmarks import ROOT, commands, provenance, publish, store, supervisor
from benchmarks.__main__ import main
from benchmarks.methods import METHODS, calling
from reference import adapters

FORMAT_1 = Path(__file__).parent / "format1"


@pytest.fixture
def run(tmp_path):
    def run(options, code=0):
        start = ["run", "--datasets", "moons", "--runs", "1", "--out", str(tmp_path)]
        assert main([*start, *options.split()]) == code
        return store.read(tmp_path)

    return run


def statuses(cells):
    return [cell["status"] for cell in cells.values()]


def test_a_real_cell_is_printed_and_stored(run, tmp_path, capsys):
    (cell,) = run("--sizes 500 --methods dbcvrev").values()
    assert cell["score"] == pytest.approx(0.9344195080459202, abs=1e-10)
    assert 0 <= cell["added_rss"] < cell["peak_rss"]
    assert "0.934420" in (out := capsys.readouterr().out)
    assert "4.3e-12" in out
    stored = (tmp_path / store.FILE_NAME).read_text()
    assert "/" not in stored
    documented = (ROOT / "results" / "README.md").read_text()
    assert [field for field in [*cell, *cell["machine"]] if f"`{field}`" not in documented] == []


def test_a_killed_run_resumes(run, fake_worker, tmp_path):
    run("--sizes 500 1000 --methods hdbscan")
    path = tmp_path / store.FILE_NAME
    path.write_bytes(path.read_bytes()[:-40])
    assert statuses(run("--sizes 500 1000 --methods hdbscan")) == ["ok", "ok"]
    assert [n for _, n in fake_worker] == [500, 1000, 1000]
    assert [json.loads(line)["n"] for line in path.read_text().splitlines()] == [500, 1000]


def test_a_whole_last_cell_without_its_newline_is_kept(run, fake_worker, tmp_path):
    run("--sizes 500 --methods hdbscan")
    path = tmp_path / store.FILE_NAME
    path.write_bytes(path.read_bytes().rstrip())
    assert statuses(run("--sizes 1000 --methods hdbscan")) == ["ok", "ok"]


def test_only_cells_whose_code_changed_are_measured_again(run, fake_worker, monkeypatch):
    options = "--sizes 500 --methods dbcvrev hdbscan"
    run(options)
    fake_worker.clear()
    monkeypatch.setattr(provenance, "commit", lambda: "a later one")
    run(options)
    assert fake_worker == []
    code = provenance.code
    newer = {"dbcvrev": {"version": "new"}}
    monkeypatch.setattr(provenance, "code", lambda m: code(m) | newer.get(m.package, {}))
    run(options)
    assert fake_worker == [("dbcvrev", 500)]
    run(f"{options} --fresh")
    assert len(fake_worker) == 3


def test_sizes_past_a_timeout_are_skipped_until_the_cap_is_raised(run, fake_worker):
    options = "--sizes 10000 500 5000 --methods hdbscan"
    for _ in range(2):
        cells = run(f"{options} --time-cap 0.1")
        assert statuses(cells) == ["ok", "timeout", "skipped"]
        assert len(fake_worker) == 2
    assert "timeout at 5,000" in cells["moons", 10000, 0, "hdbscan"]["message"]
    assert statuses(run(options)) == ["ok"] * 3


@pytest.mark.parametrize(
    ("cap", "status"),
    [
        ("--time-cap 0.1", "skipped"),
        ("--memory-cap 0.01", "skipped"),
        ("--time-cap 0.21", "timeout"),
    ],
)
def test_a_forecast_skips_only_what_is_well_past_a_cap(run, fake_worker, cap, status):
    cells = run(f"--sizes 500 1000 5000 --methods hdbscan --forecast {cap}")
    assert statuses(cells) == ["ok", "ok", status]


@pytest.mark.parametrize(("method", "code"), [("hdbscan", 0), ("dbcvrev", 1)])
def test_an_error_never_ends_the_run(run, fake_worker, monkeypatch, method, code):
    monkeypatch.setattr(supervisor, "measure", lambda *_: {"status": "error", "message": "no"})
    assert statuses(run(f"--sizes 500 1000 --methods {method}", code)) == ["error", "error"]


def test_ratios_use_baselines_from_an_earlier_run(run, fake_worker, capsys):
    run("--sizes 1000 --methods hdbscan")
    run("--sizes 1000 --methods dbcvrev")
    assert "hdbscan  10.0 ms    10.0x" in capsys.readouterr().out


def test_the_main_command_measures_afresh_outside_results(fake_worker, monkeypatch, tmp_path):
    assert not commands.SCRATCH.is_relative_to(commands.PUBLISHED)
    monkeypatch.setattr(commands, "SCRATCH", tmp_path)
    for _ in range(2):
        assert main(["run", "--quick"]) == 0
    assert len(fake_worker) == 2 * len(store.read(tmp_path / "quick")) == 60


@pytest.mark.parametrize(
    "options",
    ["--methods nope", "--methods no.py:f", "--methods a:b@nope", "--sizes 0", "--time-cap nan"],
)
def test_bad_options_are_refused(run, options, capsys):
    with pytest.raises(SystemExit):
        run(options)
    assert options.split()[0] in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(("line", "cause"), [('{"format": 3}', "format 3"), ("{", "not a cell")])
def test_unreadable_results_are_named(tmp_path, line, cause):
    (tmp_path / store.FILE_NAME).write_text(f"{line}\n")
    with pytest.raises(store.ResultsError, match=f"line 1: {cause}"):
        store.read(tmp_path)


def test_results_in_format_1_still_make_a_report(tmp_path):
    (tmp_path / "README.md").write_text("<!-- benchmarks:scores -->\n<!-- /benchmarks:scores -->")
    assert statuses(store.read(FORMAT_1)) == ["ok", "ok", "timeout", "skipped"]
    assert main(["report", "--results", str(FORMAT_1), "--root", str(tmp_path)]) == 0
    assert "| DBCV-revisited | 1 | 0.920031 |" in (tmp_path / "README.md").read_text()


def test_format_1_is_read_whole():
    written = map(json.loads, (FORMAT_1 / store.FILE_NAME).read_text().splitlines())
    for old, read in zip(written, store.read(FORMAT_1).values(), strict=True):
        assert read == store.NEW_IN_FORMAT_2 | old


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--datasets nope.csv", "no file 'nope.csv'"),
        ("--datasets moons+nope", "unknown variant"),
        ("--methods nope:f", "no module 'nope'"),
        ("--suite large --methods dbcvrev math:sin", "math:sin is in no such case"),
    ],
)
def test_what_cannot_be_run_is_named(run, options, cause, capsys):
    assert run(options, code=1) == {}
    assert cause in capsys.readouterr().err


def test_a_changed_adapter_is_measured_again(run, fake_worker, monkeypatch):
    run("--sizes 500 --methods hdbscan")
    changed = METHODS["hdbscan"]._replace(prepare=calling(adapters.hdbscan, mst_raw_dist=True))
    monkeypatch.setitem(METHODS, "hdbscan", changed)
    run("--sizes 500 --methods hdbscan")
    assert len(fake_worker) == 2


@pytest.mark.parametrize("second_starved", [False, True])
def test_a_starved_cell_is_measured_again(run, fake_worker, monkeypatch, capsys, second_starved):
    measure, starved = supervisor.measure, iter([True, second_starved, False])
    monkeypatch.setattr(supervisor, "measure", lambda *a: measure(*a) | {"starved": next(starved)})
    (cell,) = run("--sizes 500 --methods hdbscan").values()
    assert (len(fake_worker), cell["starved"]) == (2, second_starved)
    assert ("(starved)" in capsys.readouterr().out) == second_starved
    (cell,) = run("--sizes 500 --methods hdbscan").values()
    assert (len(fake_worker), cell["starved"]) == (2 + second_starved, False)


def test_publishing_resumes_and_replaces_the_results_only_at_the_end(
    fake_worker, monkeypatch, tmp_path
):
    monkeypatch.setattr(publish, "require_everything", lambda: None)
    monkeypatch.setattr(publish, "conform", lambda *_: True)
    monkeypatch.setattr(publish.suites, "SUITES", {"grid": publish.suites.SUITES["grid"]})
    results, caps = tmp_path / "results", supervisor.Caps(20, 10**10)

    assert publish.publish("peers", caps, tmp_path, results, math.inf)
    assert not results.exists()
    assert not any(method.startswith("dbcvrev") for method, _ in fake_worker)
    fake_worker.clear()
    assert publish.publish(None, caps, tmp_path, results, math.inf)
    assert all(method.startswith("dbcvrev") for method, _ in fake_worker)

    cells = store.read(results)
    assert {
        n: [cells["moons", n, seed, "kdbcv"]["status"] for seed in (0, 1)]
        for n in (10_000, 25_000, 50_000, 100_000)
    } == {
        10_000: ["ok", "ok"],
        25_000: ["ok", "not repeated"],
        50_000: ["timeout", "skipped"],
        100_000: ["skipped", "skipped"],
    }
