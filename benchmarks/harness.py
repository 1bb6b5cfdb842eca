"""What every benchmark shares: timing a command, and a row of the results table."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PRSIGHT = str(Path(sys.executable).with_name("prsight"))


@dataclass(frozen=True)
class Measurement:
    task: str
    seconds: float | None = None
    reference: str = ""
    reference_seconds: float | None = None
    peak_gb: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_gb: float
    output: str


def timed(command: Sequence[object], cwd: Path | None = None) -> Timing:
    """Run a command to its end. Memory is the peak resident size of it and all its children together."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = psutil.Popen([str(word) for word in command], cwd=cwd, stdout=output, stderr=messages)
        peak = 0
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.05)
        seconds = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{output.read()[-2000:]}\n{messages.read()[-2000:]}")
        return Timing(seconds, peak / 1e9, output.read())


def resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    return 0
