"""Runs the benchmarks and prints the table of docs/performance.md."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Measurement

TOPICS = (
    "importing",
    "scoring",
    "training",
    "outcomes",
    "trajectories",
    "questions",
    "ml",
    "pages",
    "scale",
    "steadiness",
)
HEADER = (
    "| task | PRSight | reference | its time | times faster | peak memory | note |\n" + "| --- " * 7 + "|"
)


def row(measured: Measurement) -> str:
    ours, theirs = measured.seconds, measured.reference_seconds
    cells = (
        measured.task,
        _duration(ours),
        measured.reference,
        _duration(theirs),
        f"{theirs / ours:.1f}×" if ours and theirs else "",
        f"{measured.peak_gb:.1f} GB" if measured.peak_gb else "",
        measured.note,
    )
    return f"| {' | '.join(cells)} |"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", default=TOPICS, help=f"default: {' '.join(TOPICS)}")
    parser.add_argument("--quick", action="store_true", help="small sizes, to check that the scripts work")
    parser.add_argument("--work", type=Path, help="keep the generated files in this folder")
    arguments = parser.parse_args()
    print(HEADER, flush=True)
    for topic in arguments.topics:
        with tempfile.TemporaryDirectory() as temporary:
            work = (arguments.work or Path(temporary)).resolve() / topic
            work.mkdir(parents=True, exist_ok=True)
            for measured in import_module(f"benchmarks.{topic}").run(work, arguments.quick):
                print(row(measured), flush=True)


if __name__ == "__main__":
    main()
