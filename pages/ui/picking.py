"""Clicks and lassos on charts, as events."""

from pathlib import Path

import numpy as np
import streamlit as st

from pages.ui.widgets import selected


def just_picked(*charts: str) -> list[int]:
    """The numbers in the `customdata` of marks chosen in any of these charts since the last run.

    A chart's selection lingers from run to run, and would overrule every later choice made by
    other means.
    """
    fresh: list[int] = []
    for chart in charts:
        marks = [point["customdata"] for point in selected(chart) if "customdata" in point]
        numbers = [int(np.ravel(list(m.values()) if isinstance(m, dict) else m)[0]) for m in marks]
        if numbers != st.session_state.get(f"_picked_{chart}", []):
            fresh += numbers
        st.session_state[f"_picked_{chart}"] = numbers
    return fresh


def allow_click_in_lasso() -> None:
    script = Path(__file__).with_name("click_in_lasso.js").read_text(encoding="utf-8")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
