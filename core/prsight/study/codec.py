"""Results as bytes: a zip of JSON, Arrow and NumPy parts.

Not pickle, because opening a colleague's study must not run their code. The zip's checksums reveal damage.
"""

import dataclasses
import io
import json
import zipfile
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


def encode(result: Any) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("result.json", json.dumps(_describe(result, archive)))
    return buffer.getvalue()


def decode(content: bytes, *, as_mappings: bool = False) -> Any:
    """`as_mappings` gives each class's fields without the class, which may since have changed."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return _rebuild(json.loads(archive.read("result.json")), archive, as_mappings)


def _attach(content: bytes, archive: zipfile.ZipFile) -> str:
    name = str(len(archive.filelist))
    archive.writestr(name, content)
    return name


def _describe(value: Any, archive: zipfile.ZipFile) -> Any:
    """Scalars stand for themselves; anything else is a list that starts with its kind."""
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case bytes():
            return ["bytes", _attach(value, archive)]
        case np.ndarray() if value.dtype == object:
            return ["objects", _describe(value.tolist(), archive)]
        case np.ndarray():
            buffer = io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            return ["array", _attach(buffer.getvalue(), archive)]
        case pd.Series():
            return ["series", _describe(value.to_frame(), archive), _describe(value.name, archive)]
        case pd.DataFrame():
            table = pa.Table.from_pandas(value.set_axis([f"c{i}" for i in range(value.shape[1])], axis=1))
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
            columns = _describe(value.columns.tolist(), archive)
            return ["frame", _attach(sink.getvalue().to_pybytes(), archive), columns]
        case list() | tuple():
            kind = "list" if isinstance(value, list) else "tuple"
            return [kind, *(_describe(item, archive) for item in value)]
        case Mapping():
            return ["dict", *(_describe(pair, archive) for pair in value.items())]
        case _ if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            return ["result", type(value).__module__, type(value).__name__, _describe(fields, archive)]
    raise TypeError(f"A result cannot hold a {type(value).__name__}")


def _rebuild(node: Any, archive: zipfile.ZipFile, as_mappings: bool) -> Any:
    def part(inner: Any) -> Any:
        return _rebuild(inner, archive, as_mappings)

    match node:
        case ["bytes", name]:
            return archive.read(name)
        case ["objects", items]:
            return np.array(part(items), dtype=object)
        case ["array", name]:
            return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        case ["series", frame, name]:
            return part(frame).iloc[:, 0].rename(part(name))
        case ["frame", name, columns]:
            frame = pa.ipc.open_stream(archive.read(name)).read_pandas()
            return frame.set_axis(pd.Index(part(columns)), axis=1)
        case ["list", *items]:
            return [part(item) for item in items]
        case ["tuple", *items]:
            return tuple(part(item) for item in items)
        case ["dict", *pairs]:
            return dict(part(pair) for pair in pairs)
        case ["result", module, name, fields]:
            return part(fields) if as_mappings else _result_class(module, name)(**part(fields))
    return node


def _result_class(module: str, name: str) -> type:
    if module.startswith("prsight."):
        found = getattr(import_module(module), name)
        if isinstance(found, type) and dataclasses.is_dataclass(found) and found.__module__ == module:
            return found
    raise TypeError(f"{module}.{name} is not one of PRSight's results")
