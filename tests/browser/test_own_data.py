"""Nothing that a visitor gives is lost, and nothing is shown for other data or settings."""

import pytest

from tests.domains.frames import table
from tfs_core import load_task

EXAMPLE = "1,500 rows"


def give(tab, role, frame, name=None):
    content = frame.to_csv(index=False).encode()
    file = {"name": name or f"{role}.csv", "mimeType": "text/csv", "buffer": content}
    tab.keyed(f"upload_{role}").locator("input").set_input_files(file)


def loaded(tab, text):
    tab.keyed("domains").get_by_text(text).wait_for(timeout=120_000)
    return tab.idle(jobs=False)


def erase(tab):
    tab.page.get_by_role("button", name="Forget my data").click()
    tab.press("forget")
    return loaded(tab, EXAMPLE)


def with_a_picked_source(visit):
    tab = visit("relevance?task=penguins")
    tab.choose("ranking_choice", load_task("penguins").source_names[0])
    tab.page.keyboard.press("Escape")
    tab.idle().press("ranking_use")
    tab.keyed("step_0").wait_for()
    return tab


def test_uploads_that_end_together_or_meet_a_click_are_both_loaded(visit):
    tab, held = visit("?view=upload"), []
    tab.page.route(
        "**/upload_file/**",
        lambda route: held.append(route) if route.request.method == "PUT" else route.continue_(),
    )
    for turn, gap in enumerate((0, 30, 60, 200)):
        # Reading so many rows takes long enough for the next message to land in the middle.
        rows = 4000 + turn
        tab.page.get_by_role("button", name="Settings").click()
        give(tab, "source", table(rows, turn))
        give(tab, "target", table(rows - 2000, 99))
        while len(held) < 2:
            tab.page.wait_for_timeout(20)
        for _ in range(2):
            held.pop(-(turn % 2)).continue_()
            tab.page.wait_for_timeout(gap)
        tab.keyed("seed").get_by_test_id("stNumberInputStepUp").dispatch_event("click")
        loaded(tab, f"{rows:,} rows")
        assert f"{rows - 2000:,} rows" in tab.keyed("domains").inner_text()
        tab.page.keyboard.press("Escape")
        erase(tab).open("?view=upload", jobs=False)


def test_a_mend_stays_with_its_file_and_escape_clears_no_choice(visit):
    tab = visit("?view=upload")
    give(tab, "source", table(90, 0, ward=[n // 3 for n in range(90)]))
    give(tab, "target", table(60, 1, ward=[n // 3 for n in range(60)]))
    loaded(tab, "90 rows").choose("option_group", "ward")
    for key, choice in (("option_group", "ward"), ("option_label", "y")):
        menu = tab.idle(jobs=False).keyed(key).get_by_role("combobox")
        menu.click()
        for _ in range(2):
            menu.press("Escape")
        tab.idle(jobs=False).page.locator("h1").click()
        assert menu.input_value() == choice

    tab.page.get_by_text("Mend a column").click()
    tab.idle(jobs=False).choose("mend_column", "a")
    factor = tab.keyed("mend_factor").locator("input")
    factor.press("Control+a")
    factor.press_sequentially("38,67\n")
    mend = tab.page.get_by_role("button", name="a: × 38.67 in source.csv")
    mend.wait_for()
    for role, state in (("Not used", "detached"), ("Source", "visible")):
        tab.idle(jobs=False).keyed("role_0").get_by_text(role, exact=True).click()
        mend.wait_for(state=state)


def test_no_answer_is_shown_for_other_settings_or_other_data(visit):
    address = "swarm?task=tour&max_iterations=20"
    tab = visit(address)
    fresh = tab.answer
    tab.choose("keep", "x2")
    tab.page.keyboard.press("Escape")
    assert tab.idle().answer != fresh
    tab.keyed("keep").get_by_role("button", name="Clear all").click()
    assert tab.idle().answer == fresh

    # A comparison too long to start by itself.
    verdict = tab.open("compare?task=tour&methods=pooled&folds=3&classifier=nb").answer
    tab.open("?view=upload")
    give(tab, "source", table(90, 0))
    give(tab, "target", table(60, 1))
    loaded(tab, "90 rows").open("compare?task=own&methods=trbagg&folds=20&repeats=20")
    assert tab.keyed("run_comparison").count()
    assert verdict not in tab.text


def test_a_pick_keeps_its_caveat_and_erased_data_cannot_be_saved_from_another_tab(visit):
    tab = with_a_picked_source(visit)
    assert "gives no verdict" in tab.idle().text

    other = type(tab)(tab.context, tab.server).open("export?task=own")
    third = type(tab)(tab.context, tab.server).open("pass?task=own")
    erase(tab)
    with pytest.raises(Exception, match="Timeout"), other.page.expect_download(timeout=3000):
        other.press("download_project-tfs")
    # This slider redraws only its own part of the page.
    third.page.get_by_role("slider", name="Threshold").press("ArrowRight")
    assert "of 1,500 source rows" in loaded(third, EXAMPLE).idle().answer


def test_a_part_redrawn_alone_follows_data_that_another_tab_changed(visit):
    tab = with_a_picked_source(visit)
    other = type(tab)(tab.context, tab.server).open("predict?task=own")
    tab.press("step_0")
    tab.keyed("step_0").wait_for(state="detached")
    assert other.keyed("step_0").count()
    other.page.get_by_role("slider", name="Threshold").press("ArrowRight")
    other.keyed("step_0").wait_for(state="detached")


def test_a_selected_tab_can_be_read_in_the_dark(visit):
    tab = visit("learn?lesson=glossary", color_scheme="dark")
    selected = tab.page.get_by_role("radio", checked=True).first.locator("p")
    assert selected.evaluate("p => getComputedStyle(p).color") == "rgb(179, 164, 247)"
