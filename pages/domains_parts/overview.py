"""The loaded domains: a diagnosis, two pictures, and the columns and rows."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.server.cache import cached
from pages.ui import address, controls, findings, navigation, widgets
from pages.ui.analysis import analysis
from pages.ui.data import Current
from pages.ui.preview import preview
from pages.ui.text import plain
from tfs_core.catalogue import Task
from tfs_core.domains import Domains, class_balance, column_table
from tfs_core.evaluation import diagnose
from tfs_core.plots import domains as plots
from tfs_core.shift import project

_FOUND, _NOT_FOUND = ":orange[:material/flag:]", ":gray[:material/check_circle:]"
_ANSWER = ":violet[:material/fact_check:]"
_TO_BALANCE = ":small[[:violet[See the labels]](#class-balance)]"
_TOPICS = {
    "relevance": "Relevance",
    "balance": "Labels",
    "moved": "Values",
    "meaning": "Meaning",
    "gaps": "Gaps",
    "reliance": "Impact",
    "conflict": "PASS",
}


def example(task: Task) -> None:
    """Say that this data is not the visitor's, and where theirs goes."""
    with st.container(horizontal=True, vertical_alignment="center", key="example"):
        st.markdown(
            f"**This is an example: {plain(task.title)}.** {plain(task.description)}  \n"
            ":small[The :blue[target] is the data that you care about, with few labels. The "
            ":orange[source] is related data to borrow from.]  \n"
            f":small[:gray[{plain(task.credit)}]]",
            width="stretch",
        )
        st.button(
            "Upload your files",
            key="to_upload",
            type="primary",
            icon=":material/upload:",
            on_click=address.put,
            args=("view", "upload"),
        )


def conflict(now: Current) -> None:
    """The gravest conflict, if there is one: nothing else here matters as much."""
    run = None if now.domains.label is None else findings.search(now)
    if run is None or run.stale or not run.result.mendable:
        return
    first = run.result.mendable[0]
    with st.container(border=True, key="first_conflict"):
        words, picture = st.columns([1, 2.3], gap="medium", vertical_alignment="center")
        with words:
            st.markdown(f"**{plain(run.result.sentence(first))}**")
            st.markdown(plain(run.result.gain_in_words))
            _way_to("conflicts", "See the conflicts", "conflicts")
        with picture:
            findings.picture(run.result, first, height=310)


def diagnosis(now: Current) -> None:
    st.subheader("What was found", anchor=False)
    settings = {"seed": now.seed}
    run = analysis("diagnosis", diagnose, now.domains, settings, label="diagnosis")
    if run is None or run.stale:
        return
    with st.container(gap="xxsmall", key="diagnosis"):
        for line in run.result.table.itertuples():
            mark = _FOUND if line.found else _NOT_FOUND
            with _line(_ANSWER if line.topic == "relevance" else mark, line.topic, line.text):
                if line.topic == "relevance":
                    _way_to("relevance", "See why", line.topic)
                elif line.topic == "balance":
                    st.markdown(_TO_BALANCE, width="content")
                elif line.topic == "conflict":
                    _way_to("pass", "See the cut", line.topic)
                else:
                    _way_to("shift", "See the shift", line.topic, feature=line.feature)
        if now.domains.label is None:
            unknown = "Without a label, nothing can say whether the source helps."
            _line(":gray[:material/help:]", "relevance", unknown)


def _line(mark: str, topic: str, text: str) -> DeltaGenerator:
    row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    row.markdown(f"{mark}&ensp;**{_TOPICS[topic]}.** {plain(text)}", width="stretch")
    return row


def _way_to(page: str, label: str, topic: str, **settings: str) -> None:
    """A button, as a link would put a user's column name into the address."""
    if st.button(f":violet[{label}]", key=f"evidence_{topic}", type="tertiary", size="small"):
        navigation.go(page, **settings)


def pictures(now: Current) -> None:
    domains = now.domains
    right = st.container()
    if domains.label is not None:
        left, right = right.columns([2, 3], gap="medium")
        left.subheader(plots.balance_title(domains), anchor="class-balance")
        with left:
            widgets.chart(cached(plots.balance_figure, domains), "class_balance")
    with right:
        st.subheader("Both on one plane", anchor=False)
        above = st.container()
        with st.container(horizontal=True, vertical_alignment="center"):
            text = "Colour by class" if domains.classes else "Colour by label"
            by_class = domains.label is not None and controls.toggle(text, "by_class")
            beside = st.container()
        projection = cached(project, domains, max_rows=2000, seed=now.seed)
        classes = cached(class_balance, domains)["label"].tolist() if by_class else None
        with above:
            widgets.chart(cached(plots.projection_figure, projection, classes), "projection")
        hollow = ["Source rows are hollow."] if by_class else []
        beside.caption(" ".join([projection.summary, *hollow, *projection.notes]))


def details(domains: Domains, notes: list[str]) -> None:
    widgets.section("The data")
    widgets.notes(notes)
    columns, source, target = st.tabs(
        ["Columns", "Source rows", "Target rows"], key="details", on_change="rerun"
    )
    if columns.open:
        share = partial(st.column_config.NumberColumn, format="percent", width=120, step=0.001)
        # The grid would size the column for all but its longest names.
        longest = max(len(str(name)) for name in ["Column", *domains.target.columns])
        headings = {
            "column": st.column_config.TextColumn("Column", width=min(24 + 7 * longest, 240)),
            "used_as": "Used as",
            "missing_source": share("Missing in source"),
            "missing_target": share("Missing in target"),
            "remark": st.column_config.TextColumn("Remark", width=900),
        }
        with columns:
            widgets.table(cached(column_table, domains), "columns", column_config=headings)
    for tab, frame in ((source, domains.source), (target, domains.target)):
        if tab.open:
            with tab:
                preview(frame)
