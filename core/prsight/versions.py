"""Which code is running: for the record of a run, and for the keys of cached results."""

import hashlib
import platform
from contextlib import suppress
from functools import cache
from pathlib import Path

from prsight import __version__

_LIBRARIES = (
    *("numpy", "scipy", "pandas", "numba", "duckdb", "scikit-learn", "statsmodels", "lifelines", "shap"),
    *("xgboost", "xgboost-cpu"),
)


@cache
def versions() -> dict[str, str]:
    from importlib.metadata import PackageNotFoundError, version

    found = {"PRSight": __version__, "Python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(PackageNotFoundError):  # XGBoost goes by either of two names.
            found[library] = version(library)
    return found


@cache
def code_digest() -> str:
    """Changes with any line of PRSight, and with the version of any library that computes for it."""
    digest = hashlib.sha256(repr(versions()).encode())
    for file in sorted(map(str, Path(__file__).parent.rglob("*.py"))):
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()
