"""Pinned views, kept with the study for a talk or a report."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from filelock import FileLock

from prsight.analyses.selection import Selection
from prsight.errors import StudyError
from prsight.study.files import to_json, write_atomically
from prsight.study.store import Study


@dataclass(frozen=True)
class Pin:
    """All that it takes to draw a view again."""

    view: str
    selection: Selection
    options: dict[str, Any]


def pin_of(view: str, selection: Selection, options: dict[str, Any]) -> Pin:
    # Through JSON, so that it equals the same pin read back from the file.
    return Pin(view, selection, json.loads(to_json(options)))


def read_pins(study: Study) -> list[Pin]:
    file = study.pins_file
    if not file.exists():
        return []
    try:
        return [
            Pin(pin["view"], Selection(**pin["selection"]), pin["options"])
            for pin in json.loads(file.read_bytes())
        ]
    except (ValueError, TypeError, KeyError) as error:
        raise StudyError(f"The pinned views in {file} cannot be read. Mend or delete that file.") from error


def toggle_pin(study: Study, pin: Pin) -> None:
    with _editing(study) as pins:
        if pin in pins:
            pins.remove(pin)
        else:
            pins.append(pin)


def move_pin(study: Study, pin: Pin, places: int) -> None:
    with _editing(study) as pins:
        if pin in pins:
            place = pins.index(pin)
            pins.insert(max(place + places, 0), pins.pop(place))


@contextmanager
def _editing(study: Study) -> Iterator[list[Pin]]:
    with FileLock(study.path / "scratch" / "pins"):
        pins = read_pins(study)
        yield pins
        write_atomically(study.pins_file, to_json(pins).encode(), sync=True)
