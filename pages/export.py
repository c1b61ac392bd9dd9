"""What do I take away?"""

import pandas as pd
import streamlit as st

from pages.export_parts import projects
from pages.server.cache import cached
from pages.ui import controls, navigation, origin, widgets
from pages.ui.analysis import analysis, results, stale_results
from pages.ui.data import Current, current
from pages.ui.preview import preview
from pages.ui.text import plain
from tfs_core.domains import Domains
from tfs_core.export import (
    PROJECT_FILE,
    all_tables,
    csv_bytes,
    distinct_results,
    fits_a_sheet,
    make_report,
    make_script,
    project_bytes,
    result_tables,
    xlsx_bytes,
)
from tfs_core.prediction import scorecard
from tfs_core.result import Result
from tfs_core.wording import counted

WORKBOOK_CELLS = 1_000_000
"""More would take longer to write than a browser waits for a download."""
AS_GIVEN = ("kept_rows", "dropped_rows")
MAIN_KINDS = ("relevance", "conflicts", "shift")
"""Each has a page of its name."""


def mark_stale(now: Current, made: dict[str, Result]) -> None:
    """Name the results that the seed, or the settings on their pages, have left behind."""
    stale, lines = stale_results(now.domains), []
    for name, result in made.items():
        if (seed := result.settings.get("seed", now.seed)) != now.seed:
            stale.setdefault(name, f"seed {seed}")
        if name in stale:
            lines.append(f"- {result.question} :gray[{plain(stale[name])}]")
    if lines:
        intro = "Stale: the settings have changed since these were made. They are exported as they "
        intro += "are, unless you open their pages and run them again."
        st.warning("\n".join([intro, *lines]), icon=":material/history:")


def report_card(d: Domains, made: dict[str, Result]) -> None:
    widgets.section("Report", "One HTML file that opens offline, with the verdict first.")
    rows = controls.toggle(
        "Include single rows",
        "rows",
        help="Lists kept, dropped and predicted rows. Without it, the report holds only summaries.",
        linked=False,
    )
    st.space("stretch")
    widgets.download(
        "Download report", lambda: make_report(d, made, rows=rows), "report.html", type="primary"
    )


def script_card(now: Current, made: dict[str, Result]) -> str:
    data = "" if now.task else f" Save {PROJECT_FILE} beside it: the rows come from there."
    widgets.section("Script", f"Python that repeats these analyses with the same seeds.{data}")
    script = make_script(now.domains, made, task=now.task, target=now.target, seed=now.seed)
    st.space("stretch")
    widgets.download("Download script", lambda: script, "analysis.py")
    return script


def project_card(d: Domains, made: dict[str, Result]) -> None:
    widgets.section("Project", "Data, settings and results, to open here later or to predict from.")
    st.markdown(":small[:orange[:material/warning:] **The file holds all rows of your data.**]")
    settings = projects.dashboard_settings()
    st.space("stretch")
    widgets.download("Save project", lambda: project_bytes(d, made, settings), PROJECT_FILE)


def scorecard_section(now: Current) -> None:
    widgets.section(
        "Scorecard",
        "The model as points for each feature, to hand over. It holds no training row, and no "
        "category of fewer than five rows.",
    )
    settings = {"seed": now.seed}
    run = analysis("scorecard", scorecard, now.domains, settings, label="scorecard", auto=False)
    if run is None:
        return
    card = run.result
    st.markdown(plain(card.summary))
    with st.container(horizontal=True):
        widgets.download("Scorecard file", card.to_json, "scorecard.json")
        widgets.download("Printable page", card.to_html, "scorecard.html")
    st.caption("A colleague opens the file on Predict, or runs:")
    st.code("tfs predict --scorecard scorecard.json --rows new.csv --out predictions.csv", "sh")


def table_of(d: Domains, result: Result, part: str) -> pd.DataFrame:
    return result_tables(d, result)[part]()


def if_it_fits(rows: int, columns: int, copies: int = 1) -> dict[str, object]:
    """The options of a workbook's button."""
    if fits_a_sheet(rows, columns) and copies * rows * columns <= WORKBOOK_CELLS:
        return {}
    return {"disabled": True, "help": "This is too large for a workbook: take it as CSV."}


def tables_section(d: Domains, made: dict[str, Result]) -> None:
    widgets.section("Tables")
    questions = {name: result.question for name, result in made.items()}
    asked = list(questions.values())
    for name, question in questions.items():
        if asked.count(question) > 1:
            questions[name] = f"{question} ({name.replace('_', ' ')})"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=300):
            first = next((name for name in ("wrapper", "pass") if name in made), None)
            name = controls.choice("Analysis", "analysis", questions, first, linked=False)
        parts = {p: p.replace("_", " ").capitalize() for p in result_tables(d, made[name])}
        part = controls.choice("Table", "table", parts, style="buttons", linked=False)
    result = made[name]
    st.caption(plain(f"{widgets.summary_of(result)} Made with {origin.in_words(result.settings)}."))
    if part in AS_GIVEN:
        st.caption(
            "These rows stand as in your files, unmended: without the renaming, rescaling and "
            "missing codes of the Domains page. The training table has the mended values."
        )
    with st.spinner("Making the table"):
        frame = cached(table_of, d, result, part)
    preview(frame, height=250, hide_index=frame.index.name is None)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.download("CSV", lambda: csv_bytes(frame), f"{part}.csv")
        widgets.download(
            "xlsx", lambda: xlsx_bytes({part: frame}), f"{part}.xlsx", **if_it_fits(*frame.shape)
        )
        tables = [title for result in made.values() for title in result_tables(d, result)]
        copies = sum(title in ("kept_rows", "training_table") for title in tables)
        widgets.download(
            "Every table in one workbook",
            lambda: xlsx_bytes(all_tables(d, made)),
            "tables.xlsx",
            **if_it_fits(len(d.source) + len(d.target), d.source.shape[1] + 6, copies),
        )


answer = widgets.title("What do I take away?")
now = current()
made = distinct_results(results(now.domains))
kinds = {result.kind for result in made.values()}
if not made:
    answer("Nothing has been run on this data yet. Each analysis that you open is added here.")
else:
    verdicts = {result.conclusion.verdict for result in made.values() if result.conclusion}
    judged = verdicts & {"helps", "hurts", "unclear"}
    verdict = "with a verdict" if judged else "but no verdict on whether it helps"
    answer(f"{counted(len(made), 'result')} on this data, {verdict}.")
    mark_stale(now, made)
if missing := [kind for kind in MAIN_KINDS if kind not in kinds]:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Not yet run on this data:", width="content")
        for page in missing:
            navigation.link(page)

report, code, project = (
    column.container(height="stretch") for column in st.columns(3, border=True)
)
with report:
    report_card(now.domains, made)
with code:
    script = script_card(now, made)
with project:
    project_card(now.domains, made)
st.expander("See the script", type="compact").code(script)

if now.domains.label is not None:
    scorecard_section(now)

if made:
    with widgets.guard():
        tables_section(now.domains, made)

widgets.section(
    "Open a project",
    "It takes the place of your own data, settings and results. A bad file changes nothing.",
)
projects.uploader()
