"""What a page says in place of its work when the labels for that are lacking."""

from collections.abc import Callable

import streamlit as st

from pages.ui import navigation
from tfs_core.domains import Domains
from tfs_core.errors import InputError


def labels(answer: Callable[[str], None], d: Domains, work: str) -> None:
    """End the page, with the ways on, unless the target has labels enough for `work`."""
    try:
        d.problem.require_labels(work)
    except InputError as error:
        answer(str(error))
        if d.label is None:
            navigation.link("domains", "Name the label")
        else:
            navigation.link("relevance", "See what is known so far, and which rows to label")
        navigation.link("shift", "See where the domains differ, which needs no labels")
        st.stop()
