"""Each command: a call of the Python function of the same purpose, and a word on what came of it."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import prsight
from prsight.bundled import APP_ROOT
from prsight.errors import Damaged, OutputError


def run(command: str, options: dict[str, Any]) -> None:
    study = options.pop("study")
    if command == "app":
        _app(study, **options)
        return
    with prsight.workers(options.pop("workers", None), options.pop("scheduler", None)):
        _COMMANDS[command](study, **options)


def _say(*sentences: str) -> None:
    print(*sentences, sep="\n", file=sys.stderr, flush=True)


class _Progress:
    """A line now and then, which reads as well in a log as on a terminal."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, fraction: float, message: str) -> None:
        if time.monotonic() - self._last > 2:
            self._last = time.monotonic()
            _say(f"{fraction:4.0%}  {message}")


def _print(text: str) -> None:
    try:
        rest = memoryview(text.encode())
        while rest:  # Unbuffered, it takes what fits and fails only at the next write.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise OutputError(f"Cannot write the result: {error.strerror}.") from error


def _app(study: Path | None, port: int | None = None, scheduler: str | None = None) -> None:
    from streamlit.web.cli import main as streamlit

    if study is not None:
        os.environ["PRSIGHT_STUDY"] = str(prsight.Study.open(study).path)
    if scheduler is not None:
        os.environ["PRSIGHT_SCHEDULER"] = scheduler
    os.environ["PRSIGHT_OPEN_BROWSER"] = "yes"
    streamlit(["run", str(APP_ROOT / "app.py"), *([f"--server.port={port}"] if port else [])])


def _describe(study: Any) -> None:
    from prsight.analyses.quality import import_notes
    from prsight.analyses.summary import describe

    _say(describe(study), *import_notes(study), *study.facts.get("genotypes", {}).get("notes", []))
    _say(f"Open it with: prsight app {study.path}")


def _demo(study: Path, **options: Any) -> None:
    _describe(prsight.demo(study, **options, progress=_Progress()))


def _import(study: Path, **options: Any) -> None:
    _describe(prsight.import_study(study, **options, progress=_Progress()))


def _score(study: Path, **options: Any) -> None:
    from prsight.study.scores import model_named

    scored = prsight.score(study, **options, progress=_Progress())
    _say(*model_named(scored, options["name"].strip()).run.details["summary"])


def _train(study: Path, **options: Any) -> None:
    from prsight.analyses.training.results import trained_run
    from prsight.labels import format_threshold

    trained = prsight.train(study, **options, progress=_Progress())
    run = trained_run(trained, options.get("protocol", "held-out"), options.get("name", "train").strip())
    chosen = format_threshold(run.chosen_threshold)
    _say(
        *run.record.details["notes"],
        f"Trained {', '.join(run.record.scores)}. The chosen threshold is p ≤ {chosen}.",
    )


def _compare(study: Path, **options: Any) -> None:
    from prsight.study.records import COMPARISON
    from prsight.study.runs import runs_of

    compared = prsight.compare(study, **options, progress=_Progress())
    own = (options.get("name", "compare").strip(), options.get("protocol", "held-out"))
    runs = [run for run in runs_of(compared, COMPARISON) if (run.name, run.protocol) == own]
    notes = dict.fromkeys(note for run in runs for note in run.details["notes"])
    _say(*notes, f"Done. See the result with: prsight table {study} ladder")


def _explain(study: Path, **options: Any) -> None:
    prsight.explain(study, **options, progress=_Progress())
    _say(f"Done. See the result with: prsight app {study}")


def _table(study: Path, **options: Any) -> None:
    from prsight.analyses.tables import table_parts
    from prsight.exports import to_csv

    for place, part in enumerate(table_parts(study, **options)):
        _print(to_csv(part, header=place == 0))
        for note in part.attrs.get("notes", ()):
            _say(note)


def _view(
    study: Path,
    name: str | None = None,
    out: Path | None = None,
    settings: Sequence[str] = (),
    **choices: Any,
) -> None:
    from prsight.exports import to_csv
    from prsight.views.command import typed_option, view_list
    from prsight.views.panel import view_named

    if name is None:
        _print(to_csv(view_list()))
        return
    own = dict(typed_option(view_named(name), text) for text in settings)
    shown = prsight.view(study, name, **(choices | own))
    shown.save(out) if out else _print(shown.as_csv())
    _say(shown.answer, *shown.notes)


def _list(study: Path) -> None:
    from prsight.exports import marked, to_csv

    is_simulated = bool(prsight.Study.open(study).simulated)
    _print(to_csv(marked(prsight.list(study), simulated=is_simulated, protocol="held-out")))


def _remove(study: Path, **options: Any) -> None:
    if "participants" in options:
        _withdraw(study, **options)
    elif "table" in options:
        _describe(prsight.remove(study, **options))
    else:
        _remove_runs(study, **options)


def _withdraw(study: Path, **options: Any) -> None:
    from prsight.removal import leftovers, plan_withdrawal

    plan = plan_withdrawal(prsight.Study.open(study), options["participants"])
    after = prsight.remove(study, **options, progress=_Progress())
    _say(f"People withdrawn: {len(plan.found):,}.", *plan.remarks, *leftovers(after))


def _remove_runs(study: Path, **options: Any) -> None:
    shown = ["name", "protocol", "outcome"]
    before = prsight.list(study)[shown].drop_duplicates()
    after = prsight.list(prsight.remove(study, **options))[shown].drop_duplicates()
    gone = before.merge(after, how="left", indicator=True).query("_merge == 'left_only'")
    _say(*(f"Removed {', '.join(filter(None, row))}." for row in gone[shown].to_numpy()))


def _export(study: Path, out: Path | None = None, **options: Any) -> None:
    from prsight.exports import write_out

    text = prsight.scoring_file(prsight.Study.open(study), prsight.Selection(**options))
    write_out(out, text) if out else _print(text)


def _check(study: Path) -> None:
    from prsight.exports import to_csv

    findings = prsight.check(study, progress=_Progress())
    _print(to_csv(findings[findings["status"] != "sound"]))
    if damaged := (findings["status"] == "damaged").sum():
        raise Damaged(f"{damaged:,} of {len(findings):,} files are damaged.")
    _say(f"Checked {len(findings):,} files. None is damaged.")


def _report(study: Path, **options: Any) -> None:
    _say(f"Wrote {prsight.write_report(study, **options, progress=_Progress())}")


_COMMANDS: dict[str, Any] = {
    "demo": _demo,
    "import": _import,
    "score": _score,
    "train": _train,
    "compare": _compare,
    "explain": _explain,
    "table": _table,
    "view": _view,
    "check": _check,
    "list": _list,
    "remove": _remove,
    "export": _export,
    "report": _report,
}
