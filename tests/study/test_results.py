import io
import json
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prsight.analyses.selection import Selection
from prsight.study import codec, results
from prsight.study.draft import Draft


def with_visits(path, values):
    with Draft(path) as draft:
        draft.put_frame("visits", pd.DataFrame({"x": values}))
    return draft.study


def counted_total(**options):
    calls = []

    @results.cached(**options)
    def total(study, factor=1):
        calls.append(factor)
        time.sleep(0.01)
        return study.table("visits") * factor

    return total, calls


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
nests = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(scalars, inner)
)


@given(nests)
def test_any_nest_comes_back_as_it_went(value):
    assert codec.decode(codec.encode(value)) == value


def test_frames_arrays_and_results_come_back():
    frame = pd.DataFrame({0.001: [1.5, np.nan], "a": ["x", None]}, index=pd.Index(["p", "q"], name="id"))
    back = codec.decode(codec.encode((frame, frame["a"], np.eye(2, dtype="f4"), Selection(subset="e4"))))
    pd.testing.assert_frame_equal(back[0], frame)
    pd.testing.assert_series_equal(back[1], frame["a"])
    np.testing.assert_array_equal(back[2], np.eye(2, dtype="f4"), strict=True)
    assert back[3] == Selection(subset="e4")


def test_a_stored_result_cannot_name_foreign_code():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("result.json", json.dumps(["result", "prsight.study.store", "Path", ["dict"]]))
    with pytest.raises(TypeError, match="not one of PRSight's results"):
        codec.decode(content.getvalue())


def test_many_askers_share_one_computation(tmp_path):
    study, (total, calls) = with_visits(tmp_path / "s", [1]), counted_total()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda factor: total(study, factor)["x"][0], [2, 3] * 8))
    assert answers == [2, 3] * 8
    assert sorted(calls) == [2, 3]


def test_one_changed_cell_gives_a_new_result(tmp_path):
    total, _ = counted_total()
    values = np.zeros(200_000)
    assert total(with_visits(tmp_path / "s", values))["x"].sum() == 0
    values[123_456] = 1
    assert total(with_visits(tmp_path / "s", values))["x"].sum() == 1


@pytest.mark.parametrize("damage", ["cut", "flip", "empty"])
def test_a_damaged_result_is_recomputed(tmp_path, damage):
    study, (total, calls) = with_visits(tmp_path / "s", np.arange(500.0)), counted_total(durable=True)
    expected = total(study)
    (file,) = study.path.glob("results/*/*")
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes({"cut": content[:-40], "flip": content, "empty": b""}[damage])
    pd.testing.assert_frame_equal(total(study), expected)
    assert len(calls) == 2


def test_quick_results_are_bounded_and_long_ones_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "DISK_FILES", 5)
    study = with_visits(tmp_path / "s", [1])
    (quick, _), (long, _) = counted_total(), counted_total(durable=True)
    long(study)
    for factor in range(12):
        quick(study, factor)
    assert len(list(study.path.glob("results/*/*.view"))) == 5
    assert long.peek(study) is not None
