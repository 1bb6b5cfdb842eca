"""A fitted model as bytes: an .npz of its arrays, and JSON that says how they fit together.

Never a pickle, because applying a colleague's model must not run their code.
"""

import dataclasses
import io
import json
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from prsight.errors import InputError

FORMAT = 1
# Files hold these short names and the classes' field names. A module is imported only if a file needs it.
KINDS = {
    "genetic_score": ("score", "GeneticScore"),
    "layout": ("cohort", "Layout"),
    "scaling": ("predictors", "Scaling"),
    "standardised": ("predictors", "Standardised"),
    "blend": ("predictors", "Blend"),
    "linear": ("predictors", "Linear"),
    "gaussians": ("predictors", "Gaussians"),
    "network": ("predictors", "Network"),
    "tree": ("predictors", "DecisionTree"),
    "forest": ("learners.forests", "Forest"),
    "adaboost": ("learners.forests", "WeightedTrees"),
    "boosted": ("learners.boosting", "Boosted"),
    "knn": ("learners.neighbours", "Neighbours"),
    "svm": ("learners.neighbours", "SupportVectors"),
}
_KIND_OF_CLASS = {name: kind for kind, (_, name) in KINDS.items()}


def pack(model: object) -> bytes:
    arrays: list[NDArray[Any]] = []
    header = json.dumps({"format": FORMAT, "model": _describe(model, arrays)})
    buffer = io.BytesIO()
    np.savez_compressed(buffer, *arrays, header=np.array(header.encode()))
    return buffer.getvalue()


def unpack(content: bytes) -> Any:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].item())
            if header["format"] != FORMAT:
                raise ValueError("unknown format")
            return _rebuild(header["model"], arrays)
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # zipfile, zlib, NumPy and XGBoost each have their own
        raise InputError("The stored model is damaged, or comes from a newer PRSight.") from error


def _describe(value: Any, arrays: list[NDArray[Any]]) -> Any:
    """Scalars stand for themselves; anything else is a pair of its kind and its content."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case np.generic():
            return value.item()
        case np.ndarray():
            arrays.append(value)
            return ["array", len(arrays) - 1]
        case tuple():
            return ["tuple", [_describe(item, arrays) for item in value]]
        case dict():
            return ["dict", {key: _describe(item, arrays) for key, item in value.items()}]
        case _ if dataclasses.is_dataclass(value):
            return [_KIND_OF_CLASS[type(value).__name__], _describe(vars(value), arrays)]
    return ["xgboost", _describe(np.frombuffer(value.save_raw("ubj"), np.uint8), arrays)]


def _rebuild(node: Any, arrays: Any) -> Any:
    match node:
        case ["array", position]:
            return arrays[f"arr_{position}"]
        case ["tuple", items]:
            return tuple(_rebuild(item, arrays) for item in items)
        case ["dict", items]:
            return {key: _rebuild(item, arrays) for key, item in items.items()}
        case ["xgboost", raw]:
            from xgboost import Booster

            return Booster({"nthread": 1}, model_file=bytearray(_rebuild(raw, arrays)))
        case [kind, fields]:
            module, name = KINDS[kind]
            return getattr(import_module(f"prsight.ml.{module}"), name)(**_rebuild(fields, arrays))
    return node
