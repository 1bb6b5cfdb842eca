import io

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from prsight.exports import file_stem, marked, to_csv


def test_formulas_stay_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=id": ["=1+1", "@x", "+cmd", "-2+3", "-4", "a=b"], "x": [-1 / 3] * 6})
    back = pd.read_csv(io.StringIO(to_csv(frame)), float_precision="round_trip")
    assert back["'=id"].tolist() == ["'=1+1", "'@x", "'+cmd", "'-2+3", "-4", "a=b"]
    assert back["x"].tolist() == [-1 / 3] * 6


@given(st.text())
def test_any_text_makes_a_plain_file_name(text):
    stem = file_stem(text)
    assert stem
    assert not set(stem) & set("/\\.:\0\"'<> ")


def test_an_export_says_that_it_is_simulated_or_as_published():
    frame = pd.DataFrame({"x": [1]})
    assert list(marked(frame, simulated=False, protocol="held-out")) == ["x"]
    assert marked(frame, simulated=True, protocol="as-published").iloc[0].tolist() == [
        1,
        "simulated",
        "as-published",
    ]
