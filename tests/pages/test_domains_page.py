"""The first page: its diagnosis, the catalogue and the visitor's own files."""

import io

import pandas as pd
import pytest

from pages.domains_parts import editing, overview
from pages.domains_parts.choices import NO_LABEL
from pages.domains_parts.editing import NONE
from pages.server.inputs import AS_SOURCE, AS_TARGET, AT_RANDOM, AT_THRESHOLD, BY_VALUE, UNUSED
from tests.domains.frames import table
from tests.pages.harness import data_menu, open_page, settle, words, workspace_of
from tfs_core import Domains, InputError
from tfs_core.catalogue import tasks

ONE_FILE = table(150, 0, site=["east", "north", "west"] * 50).assign(
    day=pd.date_range("2024-01-01", periods=150)
)


@pytest.fixture
def controls_only(monkeypatch):
    """Diagnosis and pictures take most of each run, and the controls need neither."""
    for part in ("diagnosis", "pictures"):
        monkeypatch.setattr(overview, part, lambda now: None)


def upload(app, role, **contents):
    (uploader,) = [each for each in app.file_uploader if each.key.startswith(f"upload_{role}")]
    given = [
        (f"{name}.csv", f if isinstance(f, bytes) else f.to_csv(index=False).encode(), "text/csv")
        for name, f in contents.items()
    ]
    return settle(uploader.set_value(given if role == AS_SOURCE else given[0]).run())


def uploaded(source, target):
    return upload(
        upload(open_page("domains", view="upload"), AS_SOURCE, s=source), AS_TARGET, t=target
    )


def choose(app, key, value):
    return settle(app.get_by_key(key).set_value(value).run())


def press(app, label):
    return settle(next(button for button in app.button if button.label == label).click().run())


def own(app):
    return workspace_of(app).own


def test_it_opens_on_a_diagnosis_whose_lines_lead_to_their_evidence():
    app = open_page("domains")
    assert "1 of 10 features moved: 'x2'" in words(app)
    assert "though the histogram does not, in 'x1'" in words(app)
    app = settle(app.button(key="evidence_meaning").click().run())
    assert app.title[0].value == "Where do they differ?"
    assert app.selectbox(key="feature").value == "x1"


def test_a_sample_opens_from_the_catalogue_with_its_sources_judged():
    app = settle(open_page("domains", view="samples").button(key="open_penguins").click().run())
    assert "From Adelie + Gentoo (276 rows) to Chinstrap" in words(app)
    assert "The 2 sources together are related" in words(app)


def test_a_task_that_is_not_at_hand_is_downloaded_only_on_request(monkeypatch):
    present, asked = {"gas_drift/batch1.dat", "gas_drift/batch2.dat"}, []

    def download(names, _):
        asked.extend(names)
        if "wine" in asked[-1]:
            raise InputError("No connection.")
        present.update(names)

    monkeypatch.setattr(tasks, "find_file", lambda name: name if name in present else None)
    monkeypatch.setattr(tasks, "download_files", download)
    app = open_page("domains", view="samples")
    assert asked == []
    press(app, "Download 8 more targets")
    assert asked == [f"gas_drift/batch{number}.dat" for number in range(3, 11)]
    assert "fetch_gas" not in {button.key for button in app.button}
    assert "No connection." in words(app.button(key="fetch_wine").click().run())


@pytest.mark.parametrize(
    ("code", "gaps", "presses"),
    [
        (0, [0, 9, 0], ["Treat it as missing", "weight: 0 is missing"]),
        (999, [9, 0, 9], ["Take it back", "weight: as it is"]),
    ],
)
def test_a_cure_is_asked_for_or_made_and_can_be_taken_back(controls_only, code, gaps, presses):
    source = table(90, 0, weight=[code] * 9 + list(range(50, 131)))
    app = uploaded(source.sample(frac=1, random_state=0), table(40, 1, weight=[70.5, 90] * 20))
    assert f"{code} in 9 rows" in words(app)
    seen = [own(app), *(own(press(app, label)) for label in presses)]
    assert [each.source["weight"].isna().sum() for each in seen] == gaps


def test_a_group_that_was_found_is_shown_and_can_be_declined(controls_only):
    source, target = (
        table(120, s, patient_id=[f"p{s}-{n // 3}" for n in range(120)]) for s in (0, 1)
    )
    app = uploaded(source, target)
    assert app.selectbox("option_group").value == own(app).group == "patient_id"
    assert ":material/check:" in words(app)
    assert own(choose(app, "option_group", NONE)).group is None
    assert own(press(app, "patient\\_id: as it is")).group == "patient_id"
    assert own(press(app, "Take it back")).group is None


def test_an_old_project_is_cured_only_on_request(controls_only):
    source, target = (table(120, s, patient=[f"p{s}-{n // 3}" for n in range(120)]) for s in (0, 1))
    app = open_page("domains", Domains(source, target, as_is=True), view="upload")
    assert own(choose(app, "option_drop", ["b"])).group is None
    assert own(press(app, "Nothing is mended unasked, as when this was saved")).group == "patient"


def test_a_split_at_a_date_sets_the_time_which_can_be_declined(controls_only):
    app = upload(open_page("domains", view="upload"), AS_TARGET, all=ONE_FILE)
    assert choose(app, "split", AT_THRESHOLD).selectbox("option_time").value == "day"
    assert own(choose(app, "option_time", NONE)).time is None
    assert own(choose(app, "option_time", "day")).time == "day"


def test_a_former_value_that_a_poll_brings_takes_no_choice_back(controls_only, monkeypatch):
    app = choose(uploaded(table(60, 0), table(60, 1)), "option_drop", ["b"])
    monkeypatch.setattr(editing, "is_partial_run", lambda: True)
    assert own(choose(app, "option_drop", [])).features == ["a"]
    assert app.multiselect("option_drop").value == ["b"]


def test_label_cut_positive_class_group_and_types(controls_only):
    source, target = (table(60, s, grade=[4, 5, 6] * 20, ward=range(60)) for s in (0, 1))
    app = uploaded(source, target)
    assert own(app).label == "y"
    choose(app, "option_positive", "no")
    assert own(app).positive == "no"
    choose(app, "option_label", "grade")
    choose(app, "option_cuts", [6.0])
    assert own(app).classes == ["≤ 5", "≥ 6"]
    choose(app, "option_group", "ward")
    choose(app, "option_categorical", ["a"])
    choose(app, "option_numeric", ["a"])
    choose(app, "option_drop", ["b"])
    assert (own(app).group, own(app).features) == ("ward", ["a", "y"])
    assert own(app).encoding.levels.tolist() == [0, 2]
    choose(app, "option_label", "ward")
    assert own(app).group is None


def test_columns_and_classes_are_matched_by_hand(controls_only):
    app = uploaded(table(60, 0, (0, 1)).rename(columns={"a": "first"}), table(30, 1))
    assert "no class in common" in words(app)
    assert own(app) is None
    for option, old, new in (
        ("match_classes", 0, "no"),
        ("match_classes", 1, "yes"),
        ("match_columns", "first", "a"),
    ):
        app.selectbox(key=f"{option}_old").set_value(old)
        choose(app, f"{option}_new", new)
        settle(app.button(key=f"{option}_apply").click().run())
        (panel,) = [e for e in app.expander if e.label == "Column types and matching"]
        assert panel.proto.expanded == (new == "no")
    assert (own(app).features, own(app).set_aside) == (["a", "b"], {})


def mend(app, table, column, **fields):
    choose(choose(app, "mend_table", table), "mend_column", column)
    for key, value in fields.items():
        choose(app, f"mend_{key}", value)
    return app


def test_one_of_several_sources_is_mended_in_the_editor(controls_only):
    north, south, target = (table(40, seed).round(2) for seed in range(3))
    theirs = south.assign(a=[-999, *((south.a[1:] - 1) * 4)], y=(south.y == "yes") + 1)
    app = upload(
        uploaded(north, target), AS_SOURCE, u=theirs.rename(columns={"y": "ill", "a": "x"})
    )
    mend(app, "u.csv", "x", factor="0,25", name="a", offset="1", missing=["-999"])
    mend(app, "u.csv", "ill", name="y", value_0="no")
    choose(app, "mend_value_1", "yes")
    clean = pd.concat([north, south.assign(a=[None, *south.a[1:]])], ignore_index=True)
    pd.testing.assert_frame_equal(own(app).source, clean, check_dtype=False)
    press(app, "a: × 0.25 +1 in u.csv")
    assert own(app).options["rescale"] == {}
    assert "Did you mean 1" in mend(app, "s.csv", "b", factor="0").toast[0].value
    assert (app.text_input("mend_factor").value, list(app.error)) == ("1", [])
    assert "could be 3.6 or 3600" in choose(app, "mend_factor", "3,600").toast[0].value
    for typed, factor in (("38,67", 38.67), ("2.205", 2.205)):
        rescale = own(choose(app, "mend_factor", typed)).options["rescale"]
        assert rescale == {"s.csv": {"b": [factor, 0]}}


def test_a_warning_without_a_cure_opens_the_editor_at_its_column(controls_only):
    source, target = (table(100, s).assign(c=lambda f: 50 + 10 * f.a) for s in (0, 1))
    app = uploaded(source.assign(c=source.c * 12).rename(columns={"c": "C"}), target)
    press(choose(app, "view", "overview"), "Mend it")
    assert app.selectbox(key="mend_column").value == "C"
    assert "other units" not in words(choose(app, "mend_factor", str(1 / 12)))


def test_a_namesake_replaces_a_file_only_if_it_corrects_it(controls_only):
    source = table(60, 0).round(2)
    app = mend(
        uploaded(source.assign(a=source.a * 12), table(30, 1)), "s.csv", "a", factor=str(1 / 12)
    )
    mend(app, "s.csv", "b", offset="1")
    assert "were taken back" in words(upload(app, AS_SOURCE, s=source))
    pd.testing.assert_frame_equal(own(app).source, source.assign(b=source.b + 1))
    assert "this one is s.csv (2)" in words(upload(app, AS_SOURCE, s=table(20, 2)))
    assert own(app).source_names == ["s.csv", "s.csv (2)"]


def test_the_label_is_asked_for_and_can_be_a_number_classes_or_none(controls_only):
    rows = [table(60, s).assign(cost=lambda f: 2e5 * 1.2**f.a).drop(columns="y") for s in (0, 1)]
    app = uploaded(*rows)
    assert "Which column do you want to predict?" in words(app)
    assert not app.error
    assert own(choose(app, "option_label", NO_LABEL)).features == ["a", "b", "cost"]
    assert own(choose(app, "option_label", "cost")).outcome.kind == "number"
    assert own(choose(app, "option_log", True)).outcome.log
    assert own(choose(app, "option_cuts", ["180,000"])).classes == ["< 180000", "≥ 180000"]
    assert own(choose(app, "option_outcome", "number")).outcome.kind == "number"
    assert "no class in common" in words(choose(app, "option_outcome", "class"))
    assert not choose(app, "option_outcome", "number").error


@pytest.mark.parametrize("split", [BY_VALUE, AT_THRESHOLD])
def test_a_split_follows_a_change_of_sheet(controls_only, split):
    book = io.BytesIO()
    later = ONE_FILE.assign(site=["p", "q"] * 75, day=ONE_FILE.day + pd.Timedelta(days=999))
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        ONE_FILE.to_excel(writer, sheet_name="one", index=False)
        later[:100].to_excel(writer, sheet_name="two", index=False)
    app = upload(open_page("domains", view="upload"), AS_SOURCE, all=book.getvalue())
    choose(app, "split", split)
    app.session_state["preview_0"] = True
    assert not choose(settle(app.run()), "sheet_0", "two").error
    assert len(own(app).source) + len(own(app).target) == 100


def test_a_bad_file_or_choice_gets_a_sentence_and_the_data_stays(controls_only):
    app = uploaded(table(60, 0), table(30, 1))
    before = own(app)
    assert "Cannot read 'broken.csv'" in words(upload(app, AS_TARGET, broken=b"PK\x03\x04 torn"))
    assert own(app).digest == before.digest
    assert "No column can serve" in words(choose(app, "option_drop", ["a", "b"]))
    assert own(app).digest == before.digest


def test_one_file_is_split_in_each_way(controls_only):
    app = upload(open_page("domains", view="upload"), AS_TARGET, all=ONE_FILE)
    assert own(app) is None
    choose(app, "split", BY_VALUE)
    assert own(app).target_name == "site west"
    choose(app, "split_sources", ["north"])
    choose(app, "split_target", "north")
    assert len(own(app).source_names) == 2
    choose(app, "split", AT_THRESHOLD)
    assert len(own(app).target) == 38
    assert "give a date" in words(choose(app, "split_split_at", "soon"))
    choose(app, "split", AT_RANDOM)
    choose(app, "split_target_share", 0.2)
    assert len(own(app).target) == 30


def test_roles_can_be_traded_and_files_removed(controls_only):
    app = uploaded(table(60, 0), table(30, 1))
    choose(app, "role_0", AS_TARGET)
    assert own(app).source_names == ["t.csv"]
    upload(app, AS_SOURCE, u=table(20, 2))
    choose(app, "role_1", UNUSED)
    assert own(app).source_names == ["u.csv"]
    settle(app.button(key="remove_0").click().run())
    assert own(app).target_name == "s.csv"


def test_a_sheet_can_be_chosen(controls_only):
    book = io.BytesIO()
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        table(50, 0).to_excel(writer, sheet_name="2023", index=False)
        table(40, 2).to_excel(writer, sheet_name="2024", index=False)
    app = uploaded(book.getvalue(), table(30, 1))
    assert "one of 2 sheets" in words(app)
    app.session_state["preview_0"] = True
    choose(settle(app.run()), "sheet_0", "2024")
    assert len(own(app).source) == 40


def test_domains_from_elsewhere_can_be_worked_on_and_found_again_after_a_sample(controls_only):
    d = Domains(table(60, 0), table(30, 1), positive="no")
    app = choose(open_page("domains", own=d, view="upload"), "option_drop", ["b"])
    assert (own(app).features, own(app).positive) == (["a"], "no")
    assert "planted source" in words(settle(data_menu(app).select("tour").run()))
    assert "From source (60 rows)" in words(press(app, "Work on these files"))


def test_names_stay_text():
    name = "<b>x</b> *a*"
    source, target = (table(40, s).rename(columns={"y": name}) for s in (0, 1))
    app = open_page("domains", own=Domains(source, target, name))
    (answer,) = [each.value for each in app.markdown if each.value.startswith("From ")]
    assert name not in answer
    assert f"predicting {name} " in words(app)


def test_the_opening_screen_names_the_example_and_the_way_to_upload():
    app = open_page("domains")
    assert "This is an example: A bit of everything." in words(app)
    assert "**Values.** 1 of 10 features moved" in words(app)
    assert len(press(app, "Upload your files").file_uploader) == 2
