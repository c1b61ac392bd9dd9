"""Saving and opening a project, and the downloads, as a visitor does it."""

import openpyxl
import pandas as pd

import tfs_core as tfs
from tests.export.analyses import awkward_domains, every_result
from tfs_core.export.report import make_report


def download(tab, name, folder):
    with tab.page.expect_download() as started:
        tab.press(f"download_{name.replace('.', '-')}")
    started.value.save_as(folder / name)
    return folder / name


def open_project(tab, path, outcome):
    tab.keyed("open_project").locator("input").set_input_files(path)
    tab.page.get_by_text(outcome).wait_for()
    return tab.idle()


def test_a_project_is_saved_and_opened_and_a_damaged_one_changes_nothing(visit, tmp_path):
    tab = visit("pass?task=penguins&threshold=0.62&seed=2")
    answer = tab.answer
    tab.goto("Export")
    project = download(tab, "project.tfs", tmp_path)
    saved = tfs.open_project(project).results["pass"]
    assert saved.summary == answer
    assert answer in download(tab, "report.html", tmp_path).read_text(encoding="utf-8")
    assert pd.read_csv(download(tab, "kept_rows.csv", tmp_path)).row.tolist() == list(saved.kept)
    book = openpyxl.load_workbook(download(tab, "tables.xlsx", tmp_path))
    (kept,) = (sheet for sheet in book if sheet.title.endswith("kept_rows"))
    assert kept.max_row == len(saved.kept) + 1

    tab = open_project(visit("export"), project, "results on this data")
    damaged = tmp_path / "damaged.tfs"
    damaged.write_bytes(project.read_bytes()[:-100])
    open_project(tab, damaged, "it is damaged")
    assert "'damaged.tfs'" in tab.text
    assert tab.goto("PASS cut").answer == answer
    assert "threshold=0.62" in tab.page.url
    assert "Stale" not in tab.text


def test_the_report_draws_offline_with_names_as_typed(browser, tmp_path):
    path, asked, errors = tmp_path / "report.html", [], []
    results = {name: every_result()[name] for name in ("compare", "shift")}
    path.write_text(make_report(awkward_domains(), results), encoding="utf-8")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(path.as_uri())
        page.wait_for_selector("body.drawn")
        assert page.locator("figure .plot-container").count() == page.locator("figure").count() > 5
        assert {"<b>x</b>", "*a*"} <= set(page.locator(".ytick text").all_text_contents())
        assert "<b>x</b>" in page.locator("td").all_text_contents()
    assert (asked, errors) == ([path.as_uri()], [])
