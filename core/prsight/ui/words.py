"""Text on a page. It may hold users' column names and IDs, so it is never read as Markdown or HTML."""

import html
import re

import streamlit as st


def _paragraph(style: str, words: str) -> None:
    st.html(f'<p class="prs-{style}">{html.escape(words)}</p>')


def answer(words: str) -> None:
    _paragraph("answer", words)


def text(words: str) -> None:
    _paragraph("text", words)


def caption(words: str) -> None:
    _paragraph("caption", words)


def notice(words: str) -> None:
    """Why there is nothing to show."""
    _paragraph("notice", words)


def problem(words: str) -> None:
    _paragraph("problem", words)


def escape(words: str) -> str:
    """For the labels of Streamlit's own elements, which are always Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", words)
