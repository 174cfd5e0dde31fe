"""Score `derivations check` on our own notes: as they should be, and with one slip planted at a time.

python -m tests.benchmarks.notes
"""

import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from derivations import Verdict
from tests.cases.notes import NOTES, marks, mended
from tests.checking.notes import check_page


def score(note):
    with tempfile.TemporaryDirectory() as scratch:
        tally = Counter(str(step.verdict) for step in check_page(Path(scratch), mended(note)))
        for start, text in marks(note):
            if text:
                tally[outcome(check_page(Path(scratch), text), start)] += 1
    return tally


def outcome(report, start):
    """A slip breaks the sign before it, or the one after it if it stands on that sign's left."""
    before = [step for step in report if step.offset <= start][-1:]
    after = [step for step in report if step.offset > start and step.left and step.left[0] <= start][:1]
    if any(step.verdict is Verdict.REFUTED for step in before + after):
        return "slip refuted"
    return "slip accepted" if all(step.verdict.holds for step in before + after) else "slip missed"


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for name, count in sorted(sum(pool.map(score, NOTES.values()), Counter()).items()):
            print(f"{name:14} {count:4}")
