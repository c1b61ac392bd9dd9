"""Source rows with their fate, as a table and one at a time."""

import numpy as np
import pandas as pd
import streamlit as st

from pages.pass_parts.pictures import ROW
from pages.ui import address, widgets
from pages.ui.text import plain
from tfs_core.arrays import Ints
from tfs_core.conformal import SET_ASIDE, Selection, nearest_target_rows
from tfs_core.domains import Domains
from tfs_core.export import csv_bytes, result_tables
from tfs_core.plots import conformal as conformal_plots
from tfs_core.problem import rounded
from tfs_core.wording import counted, joined

_MOST_ROWS = 2000
_MOST_FEATURES = 30
_OWN_COLUMNS = ["status", "label", "predicted", "score", "p", "kept_share", "reason"]


def row_table(domains: Domains, selection: Selection, picked: Ints) -> None:
    """The strangest rows first. Ticking one explains it."""
    rows = selection.rows.iloc[picked] if len(picked) else selection.rows
    rows = rows.sort_values("score", ascending=False, kind="stable")
    columns = ["source"] if len(domains.source_names) > 1 else []
    columns += [name for name in _OWN_COLUMNS if name in rows and rows[name].notna().any()]

    def with_values(part: pd.DataFrame, features: list[str]) -> pd.DataFrame:
        values = domains.source[features].iloc[part.index]
        values = values.rename(columns={name: f"{name} (data)" for name in columns})
        return pd.concat([part[columns], values], axis=1).rename_axis("source position")

    shown = with_values(rows.head(_MOST_ROWS), domains.features[:_MOST_FEATURES])
    figures = st.column_config.NumberColumn(format="%.3f")
    about = "The share of the resampled targets that keep this row."
    share = st.column_config.ProgressColumn(
        "kept in", help=about, format="percent", max_value=1, step=0.01
    )
    key = f"pass_rows_{hash(shown.index.to_numpy().tobytes())}"

    def tick() -> None:
        ticked = shown.index[st.session_state[key]["selection"]["rows"]].tolist()
        st.session_state["_pass_ticked"] = True
        address.put(ROW, ticked[0] if ticked else None)

    st.dataframe(
        shown,
        key=key,
        height="auto" if len(shown) < 8 else 320,
        column_config={"score": figures, "p": figures, "kept_share": share},
        on_select=tick,
        selection_mode="single-row",
    )
    cut_short = len(shown) < len(rows) or len(domains.features) > _MOST_FEATURES
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download(
            "Download CSV",
            lambda: csv_bytes(with_values(rows, domains.features)),
            "source_rows.csv",
            type="tertiary",
        )
        more = " Only the first rows and columns show; the download has all." if cut_short else ""
        st.caption(f"Strangest first. Tick a row to see why.{more}")


def download_kept(domains: Domains, selection: Selection) -> None:
    widgets.download(
        f"Download the {counted(len(selection.kept), 'row')} kept",
        lambda: csv_bytes(result_tables(domains, selection)["kept_rows"]()),
        "kept_rows.csv",
        type="tertiary",
        help="Unmended, as they stand in your files. Export also has the mended training table.",
    )


def _against_the_model(selection: Selection, position: int) -> str:
    row = selection.rows.iloc[position]
    if not selection.outcome.classes:
        actual, predicted = rounded(row["actual"]), rounded(row["predicted"])
        if selection.settings["remove_offset"]:
            moved = conformal_plots.as_cut(selection)["actual"][position]
            actual += f", or {rounded(moved)} without the offset"
        return f"Its label is {actual}. The target's model predicts {predicted}."
    classes, beliefs = selection.by_class["label"], selection.beliefs[position]
    likeliest = np.argsort(-beliefs, kind="stable")[:3]
    chances = joined(f"class {classes[code]} a chance of {beliefs[code]:.0%}" for code in likeliest)
    return f"Its label is {row['label']}. The target's model gives {chances}."


def _against_the_target(selection: Selection, position: int) -> str:
    """Counts the target rows that its p-value counts: in a cut per class, those of its class."""
    row, peers, among = selection.rows.iloc[position], selection.target_rows, ""
    if selection.settings["per_class"]:
        column = selection.stratum_column
        peers = peers[peers[column] == row[column]]
        among = f" in its {'class' if selection.outcome.classes else 'band'}"
    stranger, tied = (peers["score"] > row["score"]).sum(), (peers["score"] == row["score"]).sum()
    return (
        f"It is compared with {counted(len(peers), 'target row')}{among}: {stranger:,} stranger"
        f"{f' and {tied:,} just as strange' if tied else ''}, so p = {row['p']:.3f}."
    )


def explain_row(domains: Domains, selection: Selection, position: int) -> None:
    row = selection.rows.iloc[position]
    with st.container(border=True, key="pass_why"):
        st.markdown(f"**Source row {position} is {row['status']}:** {plain(row['reason'])}")
        if row["status"] == SET_ASIDE:
            return
        reasons = _against_the_model(selection, position), _against_the_target(selection, position)
        st.markdown(plain(" ".join(reasons)))
        if len(selection.kept_counts):
            st.markdown(f"It is kept in {row['kept_share']:.0%} of the resampled targets.")
        near = nearest_target_rows(domains, selection.features, position)
        near = near.iloc[:, : _MOST_FEATURES + 2]
        own = domains.source.iloc[[position]][near.columns[1:]].set_axis(["this row"])
        together = pd.concat([own, near.rename(index="target row {}".format)])
        st.dataframe(together[near.columns].rename_axis("nearest in the target"), placeholder="")
