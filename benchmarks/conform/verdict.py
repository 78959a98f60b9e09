"""Score the probes and the benchmark and public sets with a method, and say what differs."""

import json
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from reference import variants

from .. import datasets, provenance, public, supervisor
from ..datasets import Data
from ..methods import Method
from ..parity import TOLERANCE, definition_score
from ..report import conformance
from ..suites import DATASETS
from ..supervisor import Outcome
from .probes import DUMBBELLS, PROBES, Probe

# Enough to recognise a convention in a score that was printed with four decimals.
RECOGNISED = 1e-4
BENCHMARK_SIZES = (500, 1_000)

Scorer = Callable[[Sequence[Data]], list[Outcome]]
# A topic's "outcome" (agrees, differs or unclear) and, unless it agrees, "how".
Finding = dict[str, str]


def conventions(scorer: Scorer) -> dict[str, Finding]:
    """Each probe is judged under the choices found before it, so a fault is named only once."""
    outcomes = iter(scorer([data for probe in PROBES for data in probe.inputs]))
    choices: list[str] = []
    findings, blocker, worst = {}, None, 0.0
    for probe in PROBES:
        own = list(islice(outcomes, len(probe.inputs)))
        if failure := next((outcome for outcome in own if outcome["status"] != "ok"), None):
            finding = {"outcome": "differs", "how": f"no score: {failure['message']}"}
        elif (gap := _gap(probe, own, choices)) <= RECOGNISED:
            worst = max(worst, gap)
            finding = {"outcome": "agrees"}
        elif choice := _recognised(probe, own, choices):
            choices.append(choice)
            findings[probe.topic] = {"outcome": "differs", "how": probe.known[choice]}
            continue
        elif blocker:
            finding = {"outcome": "unclear", "how": f"cannot tell until the {blocker} agrees"}
        else:
            finding = {"outcome": "differs", "how": _worst_pair(probe, own, choices)}
        if probe.basic and finding["outcome"] == "differs":
            blocker = blocker or probe.topic
        findings[probe.topic] = finding
    how = f"off by up to {worst:.0e}: too few digits printed, float32, or an added constant"
    findings["precision"] = (
        {"outcome": "differs", "how": how} if worst > TOLERANCE else {"outcome": "agrees"}
    )
    return findings


def _pairs(probe: Probe, own: list[Outcome], choices: list[str]) -> list[tuple[float, float]]:
    """Each score, and what those choices would give."""
    return [
        (outcome["score"], variants.dbcv(data.X, data.labels, *choices))
        for outcome, data in zip(own, probe.inputs, strict=True)
    ]


def _gap(probe: Probe, own: list[Outcome], choices: list[str]) -> float:
    return max(abs(given - expected) for given, expected in _pairs(probe, own, choices))


def _recognised(probe: Probe, own: list[Outcome], choices: list[str]) -> str | None:
    return next((c for c in probe.known if _gap(probe, own, [*choices, c]) <= RECOGNISED), None)


def _worst_pair(probe: Probe, own: list[Outcome], choices: list[str]) -> str:
    given, expected = max(_pairs(probe, own, choices), key=lambda pair: abs(pair[0] - pair[1]))
    return f"gives {given:.4f} where {expected:.4f} is due{probe.hint}"


@cache
def _sets(kind: str) -> dict[str, tuple[Data, float]]:
    if kind == "public":
        inputs = {name: Data(*public.load(name), {}) for name in public.SETS}
    else:
        inputs = {f"{d}, {n:,}": datasets.load(d, n) for d in DATASETS for n in BENCHMARK_SIZES}
    return {name: (data, definition_score(data)) for name, data in inputs.items()}


def agreement(scorer: Scorer, kind: str) -> dict[str, Any]:
    """How the method's scores compare with the definition's on the "benchmark" or "public" sets."""
    sets = _sets(kind)
    outcomes = scorer([data for data, _ in sets.values()])
    gaps = {
        name: abs(outcome["score"] - right)
        for (name, (_, right)), outcome in zip(sets.items(), outcomes, strict=True)
        if outcome["status"] == "ok"
    }
    worst = max(gaps, key=gaps.__getitem__, default=None)
    return {
        "sets": len(sets),
        "agree": sum(gap <= TOLERANCE for gap in gaps.values()),
        "unscored": len(sets) - len(gaps),
        "worst_gap": None if worst is None else gaps[worst],
        "worst_on": worst,
    }


def _renumbered(data: Data, by: int) -> Data:
    return data._replace(labels=data.labels + by)


def _takes_zero_for_noise(method: Method, caps: supervisor.Caps) -> bool:
    """As R and the authors' code do. Every probe would then lose its first cluster."""
    given, raised = supervisor.score_each(method, [DUMBBELLS, _renumbered(DUMBBELLS, 1)], caps)
    if raised["status"] != "ok" or raised["score"] == 0:
        return False
    return given["status"] != "ok" or abs(given["score"] - raised["score"]) > RECOGNISED


def conform(name: str, method: Method, caps: supervisor.Caps, record: Path | None = None) -> bool:
    """Print the findings, and keep them in the folder `record`. True only on agreement."""
    if missing := supervisor.missing_environment(method):
        raise OSError(missing)
    if record and not public.available():
        raise OSError(public.MISSING)
    version = provenance.code(method)["version"]

    from_one = _takes_zero_for_noise(method, caps)

    def scorer(inputs: Sequence[Data]) -> list[Outcome]:
        return supervisor.score_each(method, [_renumbered(each, from_one) for each in inputs], caps)

    print(f"{method.title}, against the definition in docs/method.md\n", flush=True)
    findings, rules = conventions(scorer), {probe.topic: probe.rule for probe in PROBES}
    if from_one:
        how = "takes the label 0 for noise, not -1, so all labels were raised by 1 for the rest"
        findings = {"labels": {"outcome": "differs", "how": how}} | findings
    for topic, finding in findings.items():
        outcome = finding["outcome"].replace("differs", "DIFFERS")
        print(f"{topic:<21} {outcome:<8} {finding.get('how', '')}".rstrip())
        if finding["outcome"] == "differs" and topic in rules:
            print(f"{'':<30} the definition: {rules[topic]}")
    print(flush=True)

    sets = {}
    for kind in ("benchmark", "public")[: 1 + public.available()]:
        sets[kind] = agreement(scorer, kind)
        print(f"{kind.title()} sets within {TOLERANCE:g}: {conformance.summary(sets[kind])}")
    if not public.available():
        print(f"Not checked: {public.MISSING}")
    if record:
        found = {"version": version, "conventions": findings, "sets": sets}
        record.mkdir(parents=True, exist_ok=True)
        text = json.dumps(conformance.read(record) | {name: found}, indent=1)
        (record / conformance.FILE_NAME).write_text(f"{text}\n", encoding="utf-8")

    differing = [topic for topic, finding in findings.items() if finding["outcome"] == "differs"]
    differing += [f"the {kind} sets" for kind, s in sets.items() if s["agree"] < s["sets"]]
    print(f"\nFAILED: it differs on {', '.join(differing)}." if differing else "\nPassed.")
    return not differing
