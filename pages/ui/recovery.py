"""On planted data, how well a method found what was planted."""

from collections.abc import Iterable

import streamlit as st

from pages.ui.text import plain


def recovery(found: Iterable[object], planted: Iterable[object], verb: str, what: str) -> None:
    """Says "5 {what}", then how many of those, and how many others, were `verb`."""
    found, planted = set(found), set(planted)
    if not planted:
        return
    hits = len(found & planted)
    precision = f"precision {hits / len(found):.0%}, " if found else ""
    sentence = (
        f"{len(planted):,} {what}. Of the {len(found):,} {verb}, {hits:,} are among them: "
        f"{precision}recall {hits / len(planted):.0%}."
    )
    st.info(f"**The planted truth.** {plain(sentence)}", icon=":material/psychiatry:")
