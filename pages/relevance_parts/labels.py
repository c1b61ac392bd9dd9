"""Before there are labels enough: what is known, which rows to label, and the way back."""

from functools import partial

import streamlit as st

from pages.server.visitor import workspace
from pages.ui import controls, widgets
from pages.ui.analysis import analysis
from pages.ui.data import Current, add_step
from pages.ui.text import plain
from tfs_core.borrowing import MOST_PICKS, Relevance, next_labels
from tfs_core.domains import Domains, add_labels, label_sheet
from tfs_core.errors import InputError
from tfs_core.export import csv_bytes, xlsx_bytes
from tfs_core.files import Table, read_table
from tfs_core.wording import counted

_SHOWN_COLUMNS = 40


def outlook(result: Relevance) -> None:
    known = result.outlook
    figures = [
        (
            "Target rows covered",
            f"{known['covered']:.0%}",
            "have relatives in the source",
            "About 99% would, were the target drawn as the source is.",
        ),
        (
            "Domains told apart",
            f"AUC {known['domain_auc']:.2f}",
            "0.5 is alike, 1 is apart",
            "How well a classifier names a row's domain from its features, on rows it never saw.",
        ),
        (
            "Effective source rows",
            f"{known['effective_rows']:,.0f}",
            f"of {known['source_rows']:,.0f}",
            "What the source is worth once its rows are weighted to resemble the target's.",
        ),
    ]
    if "expected_score" in known:
        figures += [
            (
                "If the same rule holds",
                f"{result.score_name} {known['expected_score']:.2f}",
                f"{known['source_score']:.2f} in the source itself",
                "What the source's model would score on the target's rows, were their labels made "
                "as the source's are.",
            )
        ]
    with st.container(horizontal=True):
        for label, value, detail, explanation in figures:
            st.metric(label, value, delta_description=detail, help=explanation, border=True)
    if result.hope_in_words:
        st.markdown(plain(result.hope_in_words))


def to_label(now: Current) -> None:
    """The panel, wherever the target has rows without a label."""
    d = now.domains
    if joined := st.session_state.pop("_sheet_joined", None):
        st.toast(joined, icon=":material/check:")
    if not len(d.problem.unlabelled):
        return
    widgets.section(
        "Which rows to label next?",
        "These say the most about the others, the most useful first. Fill in as many as you can."
        + (" Then upload the sheet, and every answer moves." if d.label else ""),
    )
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar, st.container(width=130):
        count = controls.number("Rows", "label_count", 1, MOST_PICKS, 50, step=10)
    refusal = st.container()
    run = analysis("next_labels", next_labels, d, {"count": count, "seed": now.seed}, label="pick")
    if run is not None and not run.stale:
        sheet = label_sheet(d, run.result.rows)
        with bar:
            widgets.download(
                "Sheet for Excel",
                lambda: xlsx_bytes({"Rows to label": sheet}),
                "rows_to_label.xlsx",
            )
            widgets.download("As CSV", lambda: csv_bytes(sheet), "rows_to_label.csv")
        shown = sheet.iloc[:, :-1].iloc[:, :_SHOWN_COLUMNS]
        st.dataframe(shown, hide_index=True, height=250, placeholder="", key="rows_to_label")
        widgets.notes(run.result.notes)
    if d.label is not None:
        with bar:
            _upload(now)
    with refusal:
        widgets.refusal("sheet")


def _upload(now: Current) -> None:
    # A new key closes the popover.
    key = f"open_sheet_{widgets.uploads_so_far('sheet')}"
    with st.popover("Upload the filled-in sheet", icon=":material/upload:", key=key):
        widgets.uploader("Rows left empty stay without a label.", "sheet", partial(_take, now))


def _take(now: Current, files: list[tuple[str, bytes]]) -> None:
    ((name, content),) = files
    add_step(
        f"Labels from {name}", partial(_label, now.domains.label, read_table(content, name=name))
    )
    total = len((workspace().own or now.domains).problem.target)
    added = counted(total - len(now.domains.problem.target), "new label")
    st.session_state["_sheet_joined"] = f"{added} joined the target, which now has {total:,}."


def _label(label: str | None, sheet: Table, d: Domains) -> Domains:
    if d.label != label:
        raise InputError(f"The sheet holds labels for {label!r}, which is no longer the label.")
    return add_labels(d, sheet)
