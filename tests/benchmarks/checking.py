"""Time `derivations check`: on our own claims beside Math-Verify, at start-up, and on ten times the input.

    python tests/benchmarks/checking.py [--peer PYTHON]

PYTHON is an interpreter that has `math-verify` installed. Every time includes start-up.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
CLAIMS = ROOT / "tests/cases/claims.jsonl"
PAGE = ROOT / "docs/examples/gaussian.md"
DERIVATIONS = Path(sys.executable).with_name("derivations")


def measure(*command, runs=3):
    """The quickest run's wall time, its CPU time with that of its workers, and its output."""
    return min(measure_once(command) for _ in range(runs))


def measure_once(command):
    wall, cpu = time.perf_counter(), children_cpu()
    run = subprocess.run(command, capture_output=True, encoding="utf-8")
    if run.returncode not in (0, 1) or not run.stdout:
        sys.exit(run.stderr)
    return time.perf_counter() - wall, children_cpu() - cpu, run.stdout


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def rows(text):
    return [json.loads(line) for line in text.splitlines()]


def show(name, wall, cpu, remark=""):
    print(f"{name:24} {wall:6.2f} s wall {cpu:6.2f} s CPU  {remark}", flush=True)


def score(name, wall, cpu, output):
    truths = {case["id"]: case["truth"] for case in rows(CLAIMS.read_text("utf-8"))}
    meaning = {"proved": True, "tested": True, "refuted": False}
    answers = [(meaning.get(step["verdict"]), truths[step["id"]]) for step in rows(output)]
    right = sum(said is truth for said, truth in answers)
    accepted, alarms = answers.count((True, False)), answers.count((False, True))
    show(name, wall, cpu, f"right {right}/{len(truths)}, false accepted {accepted}, true refuted {alarms}")


def answer_as_peer():
    """Math-Verify compares two expressions: it takes no givens, and no relation but equality."""
    from math_verify import parse, verify

    for case in rows(CLAIMS.read_text("utf-8")):
        sides = [parse(f"${side}$", fallback_mode="no_fallback") for side in split_equation(case["claim"])]
        verdict = "unread" if len(sides) != 2 or not all(sides) else "tested" if verify(*sides) else "refuted"
        print(json.dumps({"id": case["id"], "verdict": verdict}))


def split_equation(claim):
    sides, depth = [""], 0
    for character in claim:
        depth += (character in "{([") - (character in "})]")
        if character == "=" and depth == 0:
            sides.append("")
        else:
            sides[-1] += character
    return sides


def scaling(folder):
    text = PAGE.read_text("utf-8") + "\n"
    for copies in (10, 100):
        book = folder / str(copies)
        book.mkdir()
        for number in range(copies):
            (book / f"{number}.md").write_text(text, "utf-8")
        long = book.with_suffix(".md")
        long.write_text(text * copies, "utf-8")
        show(f"{copies} pages, as files", *measure(DERIVATIONS, "check", book, runs=1)[:2])
        show(f"{copies} pages, as one file", *measure(DERIVATIONS, "check", long, runs=1)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--answer-as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.answer_as_peer:
        return answer_as_peer()
    show("--help", *measure(DERIVATIONS, "--help")[:2])
    show("one page", *measure(DERIVATIONS, "check", PAGE)[:2])
    for jobs in ("1", "2"):
        score(
            f"claims, --jobs {jobs}", *measure(DERIVATIONS, "check", CLAIMS, "--format=jsonl", "--jobs", jobs)
        )
    if options.peer:
        score("claims, Math-Verify", *measure(options.peer, __file__, "--answer-as-peer", runs=1))
    with tempfile.TemporaryDirectory() as scratch:
        return scaling(Path(scratch))


if __name__ == "__main__":
    main()
