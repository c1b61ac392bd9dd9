from dataclasses import replace
from pathlib import Path

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

from pages.ui import navigation
from pages.ui.text import duration
from tests.pages.harness import address_of, data_menu, open_page, sent, settle, words, workspace_of
from tfs_core.catalogue.planted import make_planted


@pytest.fixture(autouse=True)
def sample_page(monkeypatch):
    file = str(Path(__file__).with_name("sample_page.py"))
    for name in ("shift", "compare"):
        monkeypatch.setitem(navigation.PAGES, name, replace(navigation.PAGES[name], file=file))


@pytest.fixture(scope="module")
def own():
    return make_planted(33, 12).domains


def test_the_address_sets_the_controls_and_follows_them():
    app = open_page("shift", task="penguins", seed=3, strict="true", ways="b%2Cc,d")
    assert app.number_input(key="seed").value == 3
    assert app.toggle(key="strict").value is True
    assert app.multiselect(key="ways").value == ["b,c", "d"]
    app.toggle(key="strict").set_value(False)
    app.selectbox(key="column").select_index(1)
    app.slider(key="share").set_value(0.3).run()
    assert address_of(app) == {
        "task": "penguins",
        "seed": "3",
        "ways": "b%2Cc,d",
        "share": "0.3",
    }


@pytest.mark.parametrize(
    ("key", "text", "default"),
    [
        ("effort", "101", 1),
        ("share", "nan", 0.5),
        ("seed", "1.5", 0),
        ("strict", "maybe", False),
        ("ways", "a,z", ["a"]),
        ("task", "../data", "body_fat_miscoded"),
    ],
)
def test_a_bad_value_in_the_address_falls_back_with_a_note(key, text, default):
    app = open_page("shift", **{key: text})
    assert (data_menu(app).value if key == "task" else app.session_state[key]) == default
    assert f"{key}={text}" in app.toast[0].value
    assert address_of(app) == {"task": default if key == "task" else "tour"}


def test_a_link_to_own_data_shows_a_stranger_the_example(own):
    assert "Counted 33 rows" in words(open_page("shift", own))
    stranger = open_page("shift", task="own")
    assert "Counted 1500 rows" in words(stranger)
    assert "stays with the browser" in words(stranger)
    workspace_of(stranger).own = own
    data_menu(stranger.run()).select("own").run()
    assert "stays with the browser" not in words(stranger)


def test_a_task_without_its_files_leaves_the_data_as_it_was(own, monkeypatch, tmp_path):
    monkeypatch.setenv("TFS_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    app = open_page("shift", own, seed=4242)
    data_menu(app).select("tox171").run()
    assert "TOX" in app.sidebar.error[0].value
    assert "download it on Domains" in app.sidebar.error[0].value
    assert "Counted 33 rows" in words(app)


def test_cheap_work_starts_by_itself_and_is_not_done_again(own):
    app = open_page("shift", own)
    first = workspace_of(app).runs["count"].result
    assert "effort 2." in words(settle(app.slider(key="effort").set_value(2).run()))
    assert "effort 1." in words(app.slider(key="effort").set_value(1).run())
    assert workspace_of(app).runs["count"].result is first


def test_long_work_waits_with_an_estimate_and_marks_the_old_result_stale(own):
    app = open_page("shift", own).slider(key="effort").set_value(60).run()
    assert all(
        part in words(app)
        for part in ("with effort 1. The", "Made with other settings", "about 2 minutes")
    )
    settle(app.button(key="run_count").click().run())
    assert "effort 60." in words(app)
    assert "Stale" not in words(app)
    data_menu(app).select("tour").run()
    assert "Counted" not in words(app)
    settle(app.button(key="cheaper_count_Try less").click().run())
    assert "Counted 500 rows with effort 2." in words(app)


def test_stop_keeps_the_best_so_far_and_nothing_restarts_it(own):
    app = open_page("shift", own, effort=100).button(key="run_count").click().run()
    app.run()
    assert app.button(key="halt_count")
    job = workspace_of(app).attempts["count"].job
    app.button(key="stop_count").click().run()
    assert job.ended.wait(30)
    assert all(part in words(app.run()) for part in ("Stopped early", "effort 100."))
    assert workspace_of(app).attempts["count"].job is job


def test_a_stopped_run_on_own_data_outlasts_a_look_at_a_sample(own, monkeypatch):
    monkeypatch.setattr("pages.server.runs.BUDGET_BYTES", 0)
    app = open_page("shift", own, effort=100).button(key="run_count").click().run()
    settle(app.button(key="stop_count").click().run())
    app.slider(key="effort").set_value(1)
    assert "Counted 500 rows" in words(settle(data_menu(app).select("tour").run()))
    app.slider(key="effort").set_value(100)
    text = words(data_menu(app).select("own").run())
    assert all(part in text for part in ("Stopped early", "Counted 33 rows with effort 100."))


def test_a_refusal_is_a_sentence(own):
    app = open_page("shift", own, effort=13)
    assert app.error[0].value == r"Thirteen is \*unlucky\*: choose another."


def test_a_pinned_run_stands_beside_the_next(own):
    app = open_page("shift", own).button(key="pin_count").click().run()
    text = words(settle(app.slider(key="effort").set_value(3).run()))
    assert "**Pinned** · effort 1" in text
    assert "**Current** · effort 3" in text


def test_a_pin_names_its_data(own):
    app = open_page("shift", own).button(key="pin_count").click().run()
    text = words(settle(data_menu(app).select("penguins").run()))
    assert "source (33 rows) → target (12 rows)" in text


def test_a_step_of_history_sets_the_controls(monkeypatch):
    app = open_page("shift").slider(key="share").set_value(0.3).run()
    monkeypatch.setattr("pages.ui.address.came_by_history", lambda: True)
    app.query_params.pop("share")
    app.query_params["strict"] = "true"
    assert (app.run().slider(key="share").value, app.toggle(key="strict").value) == (0.5, True)


def test_an_address_that_lags_behind_the_hand_changes_nothing():
    app = open_page("shift").slider(key="share").set_value(0.3).run()
    app.query_params.pop("share")
    assert address_of(app.run()) == {"task": "tour", "share": "0.3"}


def test_does_it_help_sends_the_settings(own):
    app = open_page("shift", own).button(key="help_pass").click().run()
    assert sent(app) == {"pass": {"threshold": 0.7}}


def test_forgetting_erases_the_data_and_ends_the_jobs(own):
    app = open_page("shift", own, effort=100).button(key="run_count").click().run()
    before = workspace_of(app)
    job = before.attempts["count"].job
    settle(app.button(key="forget").click().run())
    assert job.ended.wait(30)
    assert before.own is None
    assert workspace_of(app).own is None
    assert "Counted 1500 rows" in words(app)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.2, "1 second"), (43, "45 seconds"), (200, "3 minutes"), (7200, "2 hours")],
)
def test_durations_are_rounded(seconds, text):
    assert duration(seconds) == text


def test_the_menu_is_grouped_and_its_link_to_this_page_cannot_undo_a_setting():
    app = open_page("shift")
    assert [caption.value for caption in app.sidebar.caption][:3] == list(navigation.GROUPS)
    links = [link.proto for link in app.sidebar.get("page_link")]
    assert [link.label for link in links] == [page.title for page in navigation.PAGES.values()]
    assert [link.label for link in links if link.disabled] == ["Shift"]


@pytest.mark.parametrize(
    ("page", "query", "following"),
    [("shift", {}, "export"), ("domains", {"view": "upload"}, "relevance")],
)
def test_a_page_leads_on_with_the_same_data_even_if_it_stops_early(page, query, following):
    link = open_page(page, task="penguins", **query).main.get("page_link")[-1].proto
    assert (link.page, link.query_string) == (following, "task=penguins")


def test_a_message_from_before_an_upload_does_not_choose_the_example_again(own):
    app = open_page("shift", own, task="tour")
    under_way = app._tree.get_widget_states()
    app.session_state["_tab"].values["", "task"] = "own"  # As an upload does.
    assert "Counted 33 rows" in words(settle(app.run()))
    assert "Counted 33 rows" in words(settle(app._run(under_way)))


def test_a_run_that_starts_keeps_the_address_that_an_upload_waits_for():
    queue, answer = ForwardMsgQueue(), ForwardMsg()
    answer.file_urls_response.response_id = "1"
    queue.enqueue(answer)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [answer]
