"""The map: a TOML file that says what a study's columns and codes mean, and which measures are markers."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import tomli_w

from prsight.errors import InputError
from prsight.readers import limits
from prsight.readers.text import read_text
from prsight.schema import Marker

CODED_FIELDS = ("sex", "diagnosis", "apoe")
_CHOICES = {"decimal": (".", ","), "repeated_visits": ("refuse", "first", "last")}
_MARKER_SETTINGS = {"domain": str, "lower_is_worse": bool, "log10": bool, "adjust_for": str}


@dataclass(frozen=True)
class ColumnMap:
    decimal: str | None = None
    repeated_visits: str = "refuse"
    columns: Mapping[str, str] = field(default_factory=dict)  # their name: a field, a measure or "ignore"
    codes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # field: their code: its meaning
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # their column: codes for no value
    cohorts: Mapping[str, str] = field(default_factory=dict)  # file name: cohort
    sheets: Mapping[str, str] = field(default_factory=dict)  # file name: worksheet
    markers: tuple[Marker, ...] = ()

    def to_toml(self) -> str:
        settings = asdict(self)
        settings["markers"] = {
            marker.pop("measure"): {key: value for key, value in marker.items() if value}
            for marker in settings["markers"]
        }
        return tomli_w.dumps({key: value for key, value in settings.items() if value and value != "refuse"})


def read_map(path: str | Path) -> ColumnMap:
    return parse_map(read_text(path, limits.MAX_MAP_BYTES), Path(path).name)


def parse_map(text: str, name: str = "The map") -> ColumnMap:
    try:
        return _from_settings(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{name} is not valid TOML: {error}. Its lines look like "Age at visit" = "age", under [columns].'
        ) from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _from_settings(settings: dict[str, Any]) -> ColumnMap:
    _check_keys(settings, [setting.name for setting in fields(ColumnMap)], "setting")
    for key, choices in _CHOICES.items():
        if settings.get(key, choices[0]) not in choices:
            raise InputError(f"{key} must be one of {', '.join(map(repr, choices))}.")
    codes = _section(settings, "codes", dict)
    _check_keys(codes, list(CODED_FIELDS), "coded field")
    return ColumnMap(
        decimal=settings.get("decimal"),
        repeated_visits=settings.get("repeated_visits", "refuse"),
        columns=_section(settings, "columns", str),
        codes={name: _section(codes, name, str) for name in codes},
        missing={
            name: tuple(map(str, listed)) for name, listed in _section(settings, "missing", list).items()
        },
        cohorts=_section(settings, "cohorts", str),
        sheets=_section(settings, "sheets", str),
        markers=tuple(_marker(name, entry) for name, entry in _section(settings, "markers", dict).items()),
    )


def _section(settings: dict[str, Any], name: str, kind: type) -> dict[str, Any]:
    section = settings.get(name, {})
    if not isinstance(section, dict):
        raise InputError(f"{name} must be a section that starts with [{name}].")
    expected = {"str": "text in quotes", "list": "a list such as [-9]", "dict": "a table in braces"}[
        kind.__name__
    ]
    for key, value in section.items():
        if not isinstance(value, kind):
            raise InputError(
                f'under [{name}], "{key}" needs {expected}. Put a name that has a dot in quotes.'
            )
    return section


def _marker(measure: str, entry: dict[str, Any]) -> Marker:
    if any(isinstance(value, dict) for value in entry.values()):
        raise InputError(f'under [markers], put the name that starts with "{measure}." in quotes.')
    _check_keys(entry, list(_MARKER_SETTINGS), "marker setting")
    if not entry.get("domain"):
        raise InputError(f'the marker "{measure}" needs a domain, as in {{ domain = "A" }}.')
    for key, value in entry.items():
        if not isinstance(value, _MARKER_SETTINGS[key]):
            expected = "true or false" if _MARKER_SETTINGS[key] is bool else "text in quotes"
            raise InputError(f'{key} of the marker "{measure}" must be {expected}.')
    return Marker(measure, **entry)


def _check_keys(section: Mapping[str, Any], known: list[str], kind: str) -> None:
    for key in section:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            hint = f'Did you mean "{close[0]}"?' if close else f"There are: {', '.join(known)}."
            raise InputError(f'"{key}" is not a {kind}. {hint}')
