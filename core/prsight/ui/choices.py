"""Widgets whose values live in the URL, so that a link restores a view, and last from page to page.

Streamlit's own binding puts labels in the URL and leaves out defaults, which change as scores are trained.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from prsight.ui.words import escape

T = TypeVar("T")

SHARED_KEYS = (
    *("study", "score", "threshold", "apoe", "subset", "protocol", "sample", "ancestry", "beside"),
    *("about", "sign", "cut", "covariates", "pcs", "where", "by"),
)


def enter_page(page: str) -> None:
    """The URL is read on opening a link and on going back; otherwise it follows the session.

    A quick second click arrives with the URL from before the first, and must not undo it.
    """
    st.session_state["page"] = page
    run = get_script_run_ctx()
    if "choices" not in st.session_state or (run and run.is_history_navigation):
        st.session_state["choices"] = {_slot(key): value for key, value in st.query_params.items()}
    # Streamlit clears the URL between pages.
    shared = {key: value for key, value in st.session_state["choices"].items() if key in SHARED_KEYS}
    if any(st.query_params.get(key) != value for key, value in shared.items()):
        st.query_params.update(shared)


def _slot(key: str) -> str:
    return key if key in SHARED_KEYS else f"{st.session_state['page']}/{key}"


def recall(key: str) -> str | None:
    value: str | None = st.session_state["choices"].get(_slot(key))
    if value is not None:
        set_choice(key, value)
    return value


def set_choice(key: str, value: object) -> None:
    """Takes effect for a widget that is drawn after this call."""
    written = ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
    written = json.dumps(value) if isinstance(value, list) else written
    st.session_state["choices"][_slot(key)] = written
    if st.query_params.get(key) != written:
        st.query_params[key] = written


def forget_choices() -> None:
    st.session_state["choices"] = {}
    st.query_params.clear()


def _bound(key: str, value: object, resets: Sequence[str] = ()) -> dict[str, Any]:
    widget = f"widget/{_slot(key)}"
    st.session_state[widget] = value

    def remember() -> None:
        set_choice(key, st.session_state[widget])
        for other in resets:
            st.session_state["choices"].pop(_slot(other), None)
            st.query_params.pop(other, None)

    return {"key": widget, "on_change": remember}


def choice(
    label: str,
    options: Sequence[T],
    *,
    key: str,
    default: T | None = None,
    names: Callable[[T], str] = str,
    buttons: bool = False,
    resets: Sequence[str] = (),
    **widget: Any,
) -> T:
    """A drop-down list, or a row of buttons. `key` is its name in the URL; a change `resets` those others."""
    by_text = {str(option): option for option in options}
    wanted = next(text for text in (recall(key), str(default), *by_text) if text in by_text)
    widget.update(_bound(key, wanted, resets), options=list(by_text))
    if buttons:
        st.segmented_control(
            label, format_func=lambda text: escape(names(by_text[text])), required=True, **widget
        )
    else:
        st.selectbox(label, format_func=lambda text: names(by_text[text]), **widget)
    return by_text[wanted]


def several(
    label: str, options: Sequence[str], *, key: str, names: Callable[[str], str], **widget: Any
) -> tuple[str, ...]:
    """Any number of the options. They are in the URL as JSON, since a name may hold any character."""
    written = recall(key) or ""
    chosen = sorted(
        (name for name in options if json.dumps(name) in written),
        key=lambda name: written.index(json.dumps(name)),
    )
    st.multiselect(label, options, format_func=names, **_bound(key, chosen), **widget)
    return tuple(chosen)


def sections(titles: dict[str, str], *, key: str = "view") -> str:
    """A row of a page's views, by short name and title. Only the chosen one need be computed."""
    return choice(
        "View", list(titles), key=key, names=titles.__getitem__, buttons=True, label_visibility="collapsed"
    )


def switch(label: str, *, key: str, default: bool = False, **widget: Any) -> bool:
    value = {"True": True, "False": False}.get(recall(key) or "", default)
    st.toggle(label, **_bound(key, value), **widget)
    return value


def typed(label: str, *, key: str, default: str = "", **widget: Any) -> str:
    written = recall(key)
    st.text_input(label, **_bound(key, value := default if written is None else written), **widget)
    return value.strip()


def _recalled_numbers(key: str, low: float, high: float) -> list[float]:
    try:
        numbers = [type(low)(float(part)) for part in (recall(key) or "").split(",")]
    except (ValueError, OverflowError):
        return []
    return numbers if all(low <= number <= high for number in numbers) else []


def number(label: str, low: float, high: float, *, key: str, default: float, **widget: Any) -> float:
    """A slider. It gives whole numbers when `low` is one."""
    value = (_recalled_numbers(key, low, high) or [default])[0]
    st.slider(label, low, high, **_bound(key, value), **widget)
    return value


def span(label: str, low: float, high: float, *, key: str, **widget: Any) -> tuple[float, float]:
    """A slider with two ends, which start at its limits."""
    ends = _recalled_numbers(key, low, high) or [low, high]
    value = (min(ends), max(ends))
    st.slider(label, low, high, **_bound(key, value), **widget)
    return value
