"""The first rows of a table."""

from typing import Any

import pandas as pd
import streamlit as st

from tfs_core.wording import counted

_MOST_ROWS, _MOST_COLUMNS = 100, 60


def preview(frame: pd.DataFrame, height: int = 320, **options: Any) -> None:
    """Of a wide table, the first and the last columns, where labels usually stand."""
    shown = frame.head(_MOST_ROWS)
    if frame.shape[1] > _MOST_COLUMNS:
        shown = shown.iloc[:, [*range(_MOST_COLUMNS - 5), *range(-5, 0)]]
    mixed = [name for name, dtype in shown.dtypes.items() if dtype.name == "object"]
    st.dataframe(
        shown.astype(dict.fromkeys(mixed, "str")),
        height=height if len(shown) > 5 else "auto",
        placeholder="",
        **options,
    )
    if shown.shape != frame.shape:
        columns = f" and {shown.shape[1]} of {frame.shape[1]:,} columns"
        cut = shown.shape[1] < frame.shape[1]
        st.caption(f"Showing {len(shown)} of {counted(len(frame), 'row')}{columns if cut else ''}.")
