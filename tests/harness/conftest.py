import pytest

from benchmarks import datasets, run, supervisor
from benchmarks.methods import METHODS


@pytest.fixture
def fake_worker(monkeypatch):
    """Replace measuring by a formula; the result lists the `(method, n)` that were measured.

    At 1,000 points dbcvrev takes 1 ms and grows linearly; a peer takes 10 ms and grows as a square.
    """
    measured = []
    names = {method.title: name for name, method in reversed(METHODS.items())}

    def generate_input(dataset, n, seed, folder):
        datasets.parse(dataset)
        return supervisor.Input(None, n, f"{dataset}{n}{seed}")

    def measure(method, source, caps):
        measured.append((names.get(method.title, method.title), n := source.full))
        seconds = n / 1e6 if method.package == "dbcvrev" else n**2 / 1e8
        if seconds > caps.seconds:
            return {"status": "timeout", "message": "a | b <i>"}
        memory = {"peak_rss": int(4e7 + seconds * 1e8), "added_rss": int(seconds * 1e8)}
        times = {"seconds": seconds, "cpu_seconds": seconds, "calls": 1, "starved": False}
        return {"status": "ok", "score": 0.12345678, **times, **memory}

    monkeypatch.setattr(supervisor, "generate_input", generate_input)
    monkeypatch.setattr(supervisor, "measure", measure)
    monkeypatch.setattr(run, "departures", lambda cells: [])
    return measured
