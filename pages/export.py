"""What do I take away?"""

from dataclasses import asdict
from typing import Any

import pandas as pd
import streamlit as st

from pages.common import address, controls, navigation, widgets
from pages.common.analysis import restore, results
from pages.common.cache import cached
from pages.common.data import Current, current, use_own
from pages.common.visitor import workspace
from pages.common.workspace import Proposal
from tfs_core.data.domains import Domains
from tfs_core.data.spelling import counted
from tfs_core.data.tasks import TASKS
from tfs_core.errors import InputError
from tfs_core.export.kinds import distinct_results, kind_of
from tfs_core.export.project import open_project, project_bytes
from tfs_core.export.report import make_report
from tfs_core.export.script import PROJECT_FILE, make_script
from tfs_core.export.spreadsheets import csv_bytes, xlsx_bytes
from tfs_core.export.tables import all_tables, result_tables
from tfs_core.result import Result

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 60
MAIN_STEPS = {
    "shift": "shift",
    "pass": "selection",
    "wrapper": "wrapper",
    "swarm": "swarm",
    "compare": "comparison",
}
"""Pages, and the kind of result that each adds."""


def dashboard_settings() -> dict[str, Any]:
    """The project brings its own data, so the choice of data is left out."""
    space = workspace()
    return {
        "controls": [
            [page, key, value]
            for (page, key), value in space.settings.items()
            if key not in ("task", "target")
        ],
        "proposals": {label: asdict(proposal) for label, proposal in space.proposals.items()},
    }


def take_project(uploader: str) -> None:
    """Nothing changes until all of the file has been read."""
    if (upload := st.session_state[uploader]) is None:
        return
    st.session_state["_export_uploads"] += 1
    try:
        project = open_project(upload.getvalue(), name=upload.name)
    except InputError as error:
        st.session_state["_export_refusal"] = error
        return
    try:
        values = {(page, key): value for page, key, value in project.settings.get("controls", [])}
        proposals = {k: Proposal(**v) for k, v in project.settings.get("proposals", {}).items()}
    except (TypeError, ValueError, AttributeError):  # Another program's settings.
        values, proposals = {}, {}
    for (page, key), value in values.items():
        address.put(key, value, page)
    workspace().proposals.update(proposals)
    use_own(project.domains)
    restore(project.domains, project.results)
    st.toast(f"Opened the project, with {counted(len(project.results), 'result')}.")


def report_card(domains: Domains, made: dict[str, Result]) -> None:
    widgets.section("Report", "One HTML file that opens offline, with the verdict first.")
    rows = controls.toggle(
        "Include single rows",
        "rows",
        help="Lists kept, dropped and predicted rows. Without it, the report holds only summaries.",
        linked=False,
    )
    widgets.download(
        "Download report",
        lambda: make_report(domains, made, rows=rows),
        "report.html",
        type="primary",
    )


def script_card(now: Current, made: dict[str, Result]) -> str:
    data = "" if now.task else f" Keep {PROJECT_FILE} beside it: the rows come from there."
    widgets.section("Script", f"Python that repeats these analyses with the same seeds.{data}")
    # The sidebar falls back on the default for a target that was chosen for another task.
    target = address.recall("target", None)
    target = target if now.task and target in TASKS[now.task].targets else None
    script = make_script(now.domains, made, task=now.task, target=target, seed=now.seed)
    widgets.download("Download script", lambda: script, "analysis.py")
    return script


def project_card(domains: Domains, made: dict[str, Result]) -> None:
    widgets.section("Project", "Data, settings and results, to open here later.")
    st.markdown(":small[:orange[:material/warning:] **The file holds all rows of your data.**]")
    settings = dashboard_settings()
    widgets.download("Save project", lambda: project_bytes(domains, made, settings), PROJECT_FILE)


def table_of(domains: Domains, result: Result, part: str) -> pd.DataFrame:
    return result_tables(domains, result)[part]()


def tables_section(domains: Domains, made: dict[str, Result]) -> None:
    widgets.section("Tables")
    questions = {name: kind_of(result).question for name, result in made.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=300):
            first = next((name for name in ("wrapper", "pass") if name in made), None)
            name = controls.choice("Analysis", "analysis", questions, first, linked=False)
        parts = {p: p.replace("_", " ").capitalize() for p in result_tables(domains, made[name])}
        part = controls.choice("Table", "table", parts, style="buttons", linked=False)
    frame = cached(table_of, domains, made[name], part)
    preview = frame.iloc[:PREVIEW_ROWS, -PREVIEW_COLUMNS:]
    mixed = {column: "str" for column, dtype in preview.dtypes.items() if dtype == "object"}
    st.dataframe(preview.astype(mixed), hide_index=frame.index.name is None, height=250)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download("CSV", lambda: csv_bytes(frame), f"{part}.csv")
        widgets.download("xlsx", lambda: xlsx_bytes({part: frame}), f"{part}.xlsx")
        widgets.download(
            "Every table in one workbook",
            lambda: xlsx_bytes(all_tables(domains, made)),
            "tables.xlsx",
        )
        size = f"{counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"
        st.caption(size + ("" if preview.shape == frame.shape else "; a part is shown."))


answer = widgets.title("What do I take away?")
now = current()
everything = results(now.domains)
made = distinct_results(everything)
kinds = {kind_of(result).name for result in made.values()}
if not made:
    answer("Nothing has been run on this data yet. Each analysis that you open is added here.")
else:
    verdict = (
        "with a verdict" if "comparison" in kinds else "but no verdict yet on whether it helps"
    )
    answer(f"{counted(len(made), 'result')} on this data, {verdict}.")
if missing := [page for page, kind in MAIN_STEPS.items() if kind not in kinds]:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Not yet run on this data:", width="content")
        for page in missing:
            navigation.link(page)

report, code, project = st.columns(3, border=True)
with report:
    report_card(now.domains, made)
with code:
    script = script_card(now, made)
with project:
    project_card(now.domains, everything)
st.expander("See the script", type="compact").code(script)

if made:
    with widgets.guard():
        tables_section(now.domains, made)

widgets.section(
    "Open a project", "It replaces your own data and results. A bad file changes nothing."
)
# A new key empties the uploader, so that the same file can be opened again.
uploader = f"project_{st.session_state.setdefault('_export_uploads', 0)}"
st.file_uploader(
    "A saved project",
    key=uploader,
    on_change=take_project,
    args=(uploader,),
    label_visibility="collapsed",
)
if (refusal := st.session_state.pop("_export_refusal", None)) is not None:
    widgets.refuse(refusal)
