"""Do the published results hold?"""

import pandas as pd
import streamlit as st
from plotly.graph_objects import Figure

from pages.server.cache import shared
from pages.ui import controls, paper_cell, widgets
from pages.ui.picking import just_picked
from pages.ui.text import plain
from tfs_core.catalogue import TASKS
from tfs_core.papers import (
    CELL,
    CLOSE,
    FAILS,
    HOLDS,
    MEASURES,
    PAPERS,
    READINGS,
    STAND_IN,
    UNTOLD,
    Claim,
    Findings,
    findings_of,
    other_readings,
    row_title,
    task_title,
)
from tfs_core.plots import papers as plots

BADGES = {
    HOLDS: ":green-badge[:material/check: Holds]",
    FAILS: ":red-badge[:material/close: Does not hold]",
    UNTOLD: ":gray-badge[:material/question_mark: Cannot be told]",
}
HEADINGS = {
    "published": "Published",
    "value": "Reproduced",
    "low": "From",
    "high": "To",
    "significance": "Paper's t-test",
    "t_test": "The same, rerun",
    "our_test": "Our stricter test",
    "repeats": "Repeats",
    "note": "Note",
}


def show_claim(claim: Claim) -> None:
    st.markdown(f"**{plain(claim.statement)}** {BADGES[claim.verdict]}", help=claim.rule)
    st.caption(plain(claim.evidence))


def show_readings(found: Findings, classifier: str) -> None:
    table = shared(other_readings, found.reproduction)
    table = table[table["classifier"] == classifier].dropna(axis=1, how="all")
    widgets.section(
        "Where we differ",
        f"The AUCs that are more than {CLOSE} from the published ones, under other readings of "
        "what the paper leaves open. Point at a heading for its meaning.",
    )
    meanings = {name: reading.description for name, reading in READINGS.items()}
    meanings |= {"all_folds": "One AUC over the rows of all folds, as the Compare page gives it."}
    numbers = table.drop(columns=CELL).rename(columns=HEADINGS)
    formats = {
        name: st.column_config.NumberColumn(
            name.replace("_", " ").capitalize(), format="%.2f", help=meanings.get(name)
        )
        for name in numbers
    }
    shown = names_of(table).join(numbers)
    widgets.table(shown, f"readings_{classifier}", placeholder="", column_config=formats)


def names_of(cells: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {"Task": cells["task"].map(task_title), "Method": cells["method"].map(row_title)}
    )


def chart_by_task(paper: str, measure: str, task: str) -> Figure:
    cells = shared(findings_of, paper).cells
    among = cells[cells["classifier"] == measure]
    x_title = "AUC" if paper == "conformal" else MEASURES[paper][measure]
    return plots.cells_of_task(among[among["task"] == task], x_title, among)


def chart_of_all(paper: str) -> Figure:
    return plots.agreement(shared(findings_of, paper).cells, paper)


def open_cell(paper: str, cell: pd.Series) -> None:
    if TASKS[cell["task"]].at_hand():
        paper_cell.go(paper, cell)
    how_to_get(paper, cell)


@st.dialog("This task's data is not at hand")
def how_to_get(paper: str, cell: pd.Series) -> None:
    task = TASKS[cell["task"]]
    files = ", ".join(f"`{name}`" for name in task.missing_files())
    st.markdown(
        f"{plain(task.title)} needs {files}. Download it, or start the dashboard with "
        "`TFS_DATA_DIR` set to a folder that holds it."
    )
    st.caption(plain(task.credit))
    if st.button("Download and open", "fetch_cell", type="primary", icon=":material/download:"):
        with widgets.guard():
            with st.spinner("Downloading"):
                task.download(None)
            paper_cell.go(paper, cell)


answer = widgets.title("Do the published results hold?")
titles = {name: about.title for name, about in PAPERS.items()}
paper = controls.choice("Paper", "paper", titles, style="tabs")
found = shared(findings_of, paper)
answer(found.summary)
st.caption(f"{plain(PAPERS[paper].citation)} Rerun it with `tfs reproduce {paper}`.")

left, right = st.columns([3, 2], gap="large")
for claim in found.claims:
    with left.container(gap="xxsmall"):
        show_claim(claim)
with right:
    charts = [f"{paper}_agreement"]
    widgets.chart(shared(chart_of_all, paper), charts[0], clickable=True)
    st.caption(f"A mark for each published score. Those in the band are within {CLOSE} of ours.")

widgets.section("Published against reproduced")
label = "Classifier" if paper == "conformal" else "Measure"
measure = controls.choice(label, "table", MEASURES[paper], style="buttons")
st.caption(
    ":violet[●] Reproduced, with its 95% interval. ◇ Published. Click a mark, or select a row of "
    "the table, to try that task and method yourself."
)
cells = found.cells[found.cells["classifier"] == measure]
tasks = cells["task"].unique().tolist()
slots = [slot for _ in tasks[::2] for slot in st.columns(2, gap="medium")]
for task, slot in zip(tasks, slots, strict=False):
    with slot.container(gap=None):
        stand_in = "The paper's TIME-CHF is private, so there is nothing to set beside this task."
        st.markdown(f"**{task_title(task)}**", help=stand_in if task == STAND_IN else None)
        charts.append(f"{paper}_{task}_{measure}")
        widgets.chart(shared(chart_by_task, paper, measure, task), charts[-1], clickable=True)

shown = names_of(cells).join(cells.filter(list(HEADINGS)).rename(columns=HEADINGS))
number = st.column_config.NumberColumn(
    format="%.3g" if measure.startswith(("sec", "per")) else "%.3f"
)
table = widgets.table(
    shown,
    f"{paper}_{measure}",
    on_select="rerun",
    selection_mode="single-row",
    placeholder="",
    column_config=dict.fromkeys(shown.select_dtypes("float"), number),
)
if paper == "conformal":
    show_readings(found, measure)
widgets.notes(found.notes)

picked = just_picked(*charts)
rows = cells.index[table.selection.rows].tolist()
# A selected row lingers, and must not open the dialog again at every later click.
if rows != st.session_state.get("_papers_rows"):
    st.session_state["_papers_rows"], picked = rows, picked or rows
if picked:
    open_cell(paper, found.cells.loc[picked[0]])
