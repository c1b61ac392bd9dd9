"""Predicting by a colleague's scorecard, which needs none of the data in the sidebar."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.predict_parts import views
from pages.server.visitor import workspace
from pages.ui import widgets
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.files import read_table
from tfs_core.prediction import Scorecard, read_scorecard

_CARD, _PREDICTED = "scorecard", "scorecard_prediction"


def offer() -> None:
    with st.popover("Use a scorecard", icon=":material/checklist:", key="scorecard"):
        widgets.uploader("A scorecard.json, saved on Export", "scorecard", _take_card)


def show_if_given(answer: Callable[[str], None], d: Domains) -> None:
    """With a scorecard, this is the whole page."""
    stash = workspace().stash
    widgets.refusal("scorecard")
    if _CARD not in stash:
        return
    name, card = stash[_CARD]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/checklist: {plain(name)}", width="content")
        st.button("Remove", "scorecard_remove", type="tertiary", on_click=_remove)
        widgets.download("Printable page", card.to_html, "scorecard.html", type="tertiary")
    widgets.uploader("The rows to predict", "scorecard_rows", partial(_take_rows, card))
    widgets.refusal("scorecard_rows")
    if (result := stash.get(_PREDICTED)) is None:
        answer(f"{card.summary} Give it a file of rows.")
        st.dataframe(card.table, hide_index=True)
    else:
        answer(result.summary)
        views.predictions(d, result)
        widgets.notes(result.notes)
    st.stop()


def _take_card(files: list[tuple[str, bytes]]) -> None:
    [(name, content)] = files
    workspace().stash[_CARD] = name, read_scorecard(content)


def _take_rows(card: Scorecard, files: list[tuple[str, bytes]]) -> None:
    [(name, content)] = files
    workspace().stash[_PREDICTED] = card.apply(read_table(content, name=name))


def _remove() -> None:
    for key in (_CARD, _PREDICTED):
        workspace().stash.pop(key, None)
