"""Runs a command. Results go to stdout; progress and messages to stderr."""

import atexit
import gc
import os
import shlex
import sys
from collections.abc import Sequence

from prsight.cli.parser import build_parser
from prsight.errors import NotComputed, PRSightError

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

    try:
        commands.run(options.pop("command"), options)
    except PRSightError as error:
        print(f"prsight: {error}{_remedy(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("prsight: stopped. Run the same command to go on from what was stored.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _remedy(error: PRSightError) -> str:
    if not (isinstance(error, NotComputed) and error.job in _COMMAND_FOR_JOB):
        return ""
    protocol = error.params.get("protocol", "held-out")
    flag = "" if protocol == "held-out" else f" --protocol {protocol}"
    if (name := error.params.get("name", "train")) not in _COMMAND_FOR_JOB.values():
        flag += f" --name {shlex.quote(name)}"
    return f" Run `prsight {_COMMAND_FOR_JOB[error.job]} STUDY{flag}` first."
