"""Where the dashboard and the bundled data are, in a clone and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app" / "pages").is_dir() else _PACKAGE.parents[1]
STATIC = _PACKAGE / "ui" / "static"


def bundled(name: str) -> Path:
    return APP_ROOT / "data" / name
