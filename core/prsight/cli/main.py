"""Runs a command. Results go to stdout; progress and messages to stderr."""

import atexit
import gc
import os
import shlex
import stat
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from prsight.cli.parser import build_parser
from prsight.errors import NotComputed, OutputError, PRSightError

_COMMAND_FOR_JOB = {
    "train": "train",
    "compare": "compare",
    "importance": "compare",
    "train_ml_score": "compare",
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    # Searching the libraries' own objects for garbage, as they load and again at exit, slows short commands.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from prsight.cli import commands  # After parsing, so that --help is instant.

    began_empty = _is_empty_file(sys.stdout)
    try:
        commands.run(options.pop("command"), options)
    except PRSightError as error:
        if isinstance(error, OutputError):
            _abandon_output(remove=began_empty)
        print(f"prsight: {error}{_remedy(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("prsight: stopped. Run the same command to go on from what was stored.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`
        _abandon_output(remove=False)
    return 0


def _is_empty_file(stream: TextIO) -> bool:
    with suppress(OSError):
        status = os.fstat(stream.fileno())
        return stat.S_ISREG(status.st_mode) and not status.st_size
    return False


def _abandon_output(*, remove: bool) -> None:
    """`remove` the file that the shell made with `>`, since part of a result would pass for all of it."""
    if remove:
        with suppress(OSError):
            Path(f"/proc/self/fd/{sys.stdout.fileno()}").readlink().unlink()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _remedy(error: PRSightError) -> str:
    if not (isinstance(error, NotComputed) and error.job in _COMMAND_FOR_JOB):
        return ""
    protocol = error.params.get("protocol", "held-out")
    flag = "" if protocol == "held-out" else f" --protocol {protocol}"
    if (name := error.params.get("name", "train")) not in _COMMAND_FOR_JOB.values():
        flag += f" --name {shlex.quote(name)}"
    return f" Run `prsight {_COMMAND_FOR_JOB[error.job]} STUDY{flag}` first."
