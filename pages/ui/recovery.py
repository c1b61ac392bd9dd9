"""On planted data, how well a method found what was planted."""

from collections.abc import Iterable

import streamlit as st

from pages.ui.text import plain
from tfs_core.wording import counted


def recovery(
    found: Iterable[object], planted: Iterable[object], verb: str, noun: str, what: str
) -> None:
    """Says "5 {noun}s were {what}", then how many of those, and of others, were `verb`."""
    found, planted = set(found), set(planted)
    if not planted:
        return
    hits = len(found & planted)
    precision = f"precision {hits / len(found):.0%}, " if found else ""
    sentence = (
        f"{counted(len(planted), noun)} {'was' if len(planted) == 1 else 'were'} {what}. "
        f"Of the {len(found):,} {verb}, {hits:,} {'is' if hits == 1 else 'are'} among them: "
        f"{precision}recall {hits / len(planted):.0%}."
    )
    st.info(f"**The planted truth.** {plain(sentence)}", icon=":material/psychiatry:")
