"""Clicks on charts, as events."""

from typing import Any

import streamlit as st


def just_picked(*charts: str) -> list[int]:
    """The numbers in the `customdata` of the marks clicked in these charts since the last run."""
    clicked = st.session_state.get("_clicked", {})
    return [clicked.pop(chart) for chart in charts if chart in clicked]


def hear_click(chart: str, gesture: dict[str, Any]) -> None:
    st.session_state.setdefault("_clicked", {})[chart] = int(gesture["clicked"])
