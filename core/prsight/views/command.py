"""The command, and the Python call, that draw a view again."""

import inspect
import json
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from prsight.analyses.selection import Selection
from prsight.errors import InputError
from prsight.exports import file_stem
from prsight.study.files import to_json
from prsight.views.panel import View, all_views


def shell_command(
    study: str, view: View, selection: Selection, options: Mapping[str, Any], suffix: str
) -> str:
    flags = [word for choice in _chosen(selection).items() for word in _flags(*choice)]
    for name, value in _changed(view, options).items():
        flags += ["--set", f"{name}={value if _is_text(view, name) else to_json(value)}"]
    return shlex.join(
        ["prsight", "view", study, view.name, *flags, "--out", f"{file_stem(view.name)}{suffix}"]
    )


def python_call(study: str, view: View, selection: Selection, options: Mapping[str, Any]) -> str:
    choices = {**_chosen(selection), **json.loads(to_json(_changed(view, options)))}
    keywords = (f"{name}={value!r}" for name, value in choices.items())
    return f"prsight.view({', '.join([repr(study), repr(view.name), *keywords])})"


def view_list() -> pd.DataFrame:
    rows = [
        (name, view.title.format(outcome="the outcome"), " ".join(view.asks), " ".join(own_options(view)))
        for name, view in sorted(all_views().items())
    ]
    return pd.DataFrame(rows, columns=["view", "title", "takes", "options"])


def own_options(view: View) -> dict[str, inspect.Parameter]:
    parameters = inspect.signature(view.build).parameters.values()
    return {each.name: each for each in parameters if each.kind == each.KEYWORD_ONLY}


def check_options(view: View, options: Mapping[str, Any]) -> None:
    known = own_options(view)
    for name, value in options.items():
        if name not in known and not inspect.getfullargspec(view.build).varkw:
            own = f" Its own are {', '.join(known)}." * bool(known)
            raise InputError(f"The view '{view.name}' has no choice '{name}'.{own}")
        wanted = known[name].annotation if name in known else object
        if not (isinstance(value, wanted) or (isinstance(value, int | float) and isinstance(0.0, wanted))):
            raise InputError(
                f"{value!r} is no value for {name}, which is {getattr(wanted, '__name__', wanted)}."
            )
    if lacking := [
        name for name, each in known.items() if each.default is each.empty and name not in options
    ]:
        raise InputError(f"The view '{view.name}' needs {lacking[0]}.")


def typed_option(view: View, text: str) -> tuple[str, Any]:
    """From NAME=VALUE, as `shell_command` writes it."""
    name, _, value = text.partition("=")
    name = name.strip().replace("-", "_")
    try:
        return name, value if _is_text(view, name) else json.loads(
            {"True": "true", "False": "false"}.get(value, value)
        )
    except ValueError:
        return name, value


def _is_text(view: View, name: str) -> bool:
    return name in own_options(view) and isinstance("", own_options(view)[name].annotation)


def _changed(view: View, options: Mapping[str, Any]) -> dict[str, Any]:
    known = own_options(view)
    return {
        name: value for name, value in options.items() if name not in known or value != known[name].default
    }


def _chosen(selection: Selection) -> dict[str, Any]:
    chosen = {name: value for name, value in asdict(selection).items() if value != getattr(Selection, name)}
    if beside := chosen.pop("beside", None):
        chosen["score"] = [selection.score or beside[0], *beside]
    return {name: list(value) if isinstance(value, tuple) else value for name, value in chosen.items()}


def _flags(name: str, value: Any) -> Iterator[str]:
    if name == "with_apoe":
        yield "--without-apoe"
        return
    for each in value if isinstance(value, list) else [value]:
        yield from [f"--{name}={each}"] if str(each).startswith("-") else [f"--{name}", str(each)]
