"""A new user's way from published files to a verdict."""

import re


def test_one_file_is_split_by_school_cured_and_tested(visit, data_dir):
    tab = visit()
    assert tab.keyed("view").get_by_role("radio", name="Overview").is_checked()
    tab.page.get_by_text("Use your own data").click()
    file = data_dir / "student_performance" / "student-mat.csv"
    tab.keyed("upload_source").locator("input").set_input_files(file)

    tab.page.get_by_text("By a column").click()
    tab.keyed("answer").get_by_text("From school GP (349 rows) to school MS (46 rows)").wait_for()
    tab.idle(jobs=False).choose("option_cuts", "11")
    tab.page.keyboard.press("Escape")
    tab.keyed("answer").get_by_text("G3 (2 classes)").wait_for()
    assert "'G2' alone nearly gives the label away" in tab.idle().text
    tab.keyed("warnings").get_by_role("button", name="Leave it out").last.click()
    tab.keyed("answer").get_by_text("from 30 features").wait_for()

    tab.page.reload()
    assert "student-mat.csv" in tab.idle().text
    assert "G3" not in tab.page.url
    tab.press("evidence_relevance")
    tab.keyed("relevance_placebo").wait_for()
    tab.open("compare?task=own&methods=auto,pooled")
    verdict, offer = tab.keyed("compare_gains"), tab.keyed("run_comparison")
    verdict.or_(offer).first.wait_for()
    # The time estimate is measured, so on a busy machine the page asks before it starts.
    if offer.count():
        tab.press("run_comparison")
    verdict.wait_for()
    assert re.search(r"[+−-]0\.\d+", tab.idle().answer)
    assert "AUC" in tab.answer
