"""Clicks on charts, as events."""

import numpy as np
import streamlit as st


def just_picked(*charts: str) -> list[int]:
    """The numbers in the `customdata` of the marks clicked in these charts since the last run."""
    clicked = st.session_state.get("_clicked", {})
    return [number for chart in charts for number in clicked.pop(chart, [])]


def hear_click(chart: str) -> None:
    """The callback of a chart that can be clicked."""
    points = st.session_state[chart]["selection"]["points"]
    marks = [point["customdata"] for point in points if "customdata" in point]
    numbers = [int(np.ravel(list(m.values()) if isinstance(m, dict) else m)[0]) for m in marks]
    st.session_state.setdefault("_clicked", {})[chart] = numbers
    st.session_state[f"_clicks_{chart}"] = clicks(chart) + 1


def clicks(chart: str) -> int:
    return st.session_state.get(f"_clicks_{chart}", 0)
