"""Which rows to label next, the sheet, and the way back."""

import json

import numpy as np
import pandas as pd
import pytest

import tfs_core as tfs
from tfs_core.borrowing.labelling import most_telling
from tfs_core.cli import main
from tfs_core.domains.sheet import picked_labels
from tfs_core.export.tables import csv_bytes, xlsx_bytes


def table(rows, seed):
    """Three clumps along `a`."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    frame = pd.DataFrame({"a": np.arange(rows) % 3 * 20 + a, "b": b})
    frame["ward"] = np.array(["x", "y", "z"])[np.arange(rows) % 3]
    ids = [f"P{seed}-{n:03}" for n in range(rows)]
    return frame.assign(patient=ids, ill=np.where(b + a / 3 > 0, "yes", "no"))


SOURCE, TRUTH = table(150, 0), table(90, 1)
D = tfs.Domains(SOURCE, TRUTH.drop(columns="ill"), "ill")
ROWS = tfs.next_labels(D, 30).rows
FILLED = tfs.label_sheet(D, ROWS).assign(ill=TRUTH["ill"].to_numpy()[ROWS])


def labels_of(d):
    return d.target["ill"].dropna().to_dict()


def test_each_pick_is_that_of_a_refit_for_every_candidate():
    candidates, labelled = np.split(np.random.default_rng(0).normal(size=(45, 6)), [40])

    def doubt(rows):
        known = np.vstack([labelled, candidates[rows]])
        return np.trace(candidates @ np.linalg.inv(np.eye(6) + known.T @ known / 5) @ candidates.T)

    picks = []
    for _ in range(8):
        picks.append(min({*range(40)} - {*picks}, key=lambda row: doubt([*picks, row])))
    assert list(most_telling(candidates, labelled, 8)) == picks


def test_picks_spread_out_and_go_where_labels_are_lacking():
    assert {*ROWS[:6] % 3} == {0, 1, 2}
    assert tfs.next_labels(D, 5).rows.tolist() == ROWS[:5].tolist()
    some = TRUTH.assign(ill=TRUTH["ill"].where((TRUTH["ward"] != "z") & (TRUTH.index < 70)))
    assert {*tfs.next_labels(D.replace(target=some), 4).rows % 3} == {2}


def test_no_label_steers_the_picks():
    as_number = tfs.Domains(SOURCE.assign(ill=SOURCE["b"]), D.given_target, "ill")
    for d in (as_number, D.replace(label=None)):
        assert tfs.next_labels(d, 30).rows.tolist() == ROWS.tolist()


def test_the_limits_of_count():
    everything = tfs.next_labels(D, 200)
    assert sorted(everything.rows) == list(range(90))
    assert everything.notes == ["Only 90 rows can still be labelled."]
    for d, count, words in ((D, 0, "at least 1"), (D, 1001, "At most"), (None, 5, "has a label")):
        with pytest.raises(tfs.InputError, match=words):
            tfs.next_labels(d or D.replace(target=TRUTH), count)
    stopped = tfs.next_labels(D, 30, progress=lambda step: step.done == 2)
    assert (stopped.finished, stopped.rows.tolist()) == (False, ROWS[:2].tolist())


def test_the_sheet_leads_with_the_ids_and_an_empty_label():
    sheet = tfs.label_sheet(D, ROWS)
    assert list(sheet) == ["patient", "ill", "a", "b", "ward", "tfs_row", "tfs_chosen"]
    assert sheet["patient"].tolist() == TRUTH["patient"][ROWS].tolist()
    assert sheet["ill"].isna().all()


@pytest.mark.parametrize(
    "saved",
    [
        lambda s: s,
        lambda s: s.sort_values("a").drop(columns="patient"),
        lambda s: s[["patient", "ill"]].rename(columns=str.upper),
        lambda s: s.assign(ill=" " + s["ill"].str.upper(), remark="seen"),
        lambda s: tfs.read_table(csv_bytes(s), name="s.csv"),
        lambda s: tfs.read_table(xlsx_bytes({"s": s}), name="s.xlsx"),
        lambda s: tfs.read_table(s.round(5).to_csv(sep=";", decimal=",").encode(), name="s.csv"),
    ],
)
def test_a_sheet_comes_back_however_it_was_saved(saved):
    d = tfs.add_labels(D, saved(FILLED))
    assert labels_of(d) == TRUTH["ill"][ROWS].to_dict()
    assert d.features == D.features


def test_ids_find_their_rows_in_a_target_that_was_sorted_since():
    d = tfs.add_labels(D.replace(target=D.given_target[::-1]), FILLED)
    assert labels_of(d) == {89 - row: TRUTH["ill"][row] for row in ROWS}


def test_rounds_add_up_and_a_correction_is_noted():
    half = tfs.add_labels(D, FILLED.assign(ill=FILLED["ill"][:12]))
    assert picked_labels(half).tolist() == [True] * 12
    assert not {*tfs.next_labels(half, 20).rows} & {*ROWS[:12]}
    whole = tfs.add_labels(half, FILLED)
    assert whole.digest == tfs.add_labels(D, FILLED).digest
    wrong = FILLED[:1].replace({"ill": {"yes": "no", "no": "yes"}})
    assert "A sheet replaced 1 earlier label." in tfs.add_labels(whole, wrong).notes


def test_numbers_come_back_as_numbers():
    d = tfs.Domains(SOURCE.assign(ill=SOURCE["b"]), D.given_target, "ill")
    sheet = FILLED[:3].assign(ill=["1.5", None, "2"])
    assert labels_of(tfs.add_labels(d, sheet)) == {ROWS[0]: 1.5, ROWS[2]: 2.0}
    with pytest.raises(tfs.InputError, match=r"'no'.*where numbers are wanted"):
        tfs.add_labels(d, FILLED)


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        (FILLED.assign(ill=None), "is empty"),
        (FILLED.drop(columns="ill"), "no column 'ill'"),
        (FILLED.replace({"yes": "yse"}), "holds 'yse', and the classes are"),
        (FILLED[["ill", "ward"]], "which row is which"),
        (FILLED[["ill"]].assign(patient="nobody"), "has no 'patient' of 'nobody'"),
        (FILLED.drop(columns="patient").assign(tfs_row=range(30)), "are not those"),
        (FILLED.iloc[[0, 0]].assign(ill=["yes", "no"]), "two different labels"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(sheet, words):
    with pytest.raises(tfs.InputError, match=words):
        tfs.add_labels(D, sheet)


def test_the_round_trip_on_the_command_line_moves_the_answer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    SOURCE.to_csv("old.csv", index=False)
    D.given_target.assign(patient=[f"{n:04}" for n in range(90)]).to_csv("new.csv", index=False)
    files = ["--source", "old.csv", "--target", "new.csv", "--label", "ill"]

    def answer(*more):
        capsys.readouterr()
        main(["relevance", *files, *more, "--json"])
        return json.loads(capsys.readouterr().out)

    assert answer()["relation"] == "unclear"
    main(["next-labels", *files, "--count", "30", "--out", "sheet.csv"])
    sheet = pd.read_csv("sheet.csv", dtype={"patient": str})
    assert sheet["patient"].tolist() == [f"{row:04}" for row in sheet["tfs_row"]]
    sheet.assign(ill=TRUTH["ill"].to_numpy()[sheet["tfs_row"]]).to_csv("sheet.csv", index=False)
    after = answer("--add-labels", "sheet.csv")
    assert (after["relation"], after["labels"]) == ("related", 30)
    assert any("30 of the labelled rows were picked" in note for note in after["notes"])
    with pytest.raises(SystemExit, match="2"):
        main(["next-labels", *files, "--add-labels", "sheet.csv", "--out", "sheet.csv"])
    assert "also an input" in capsys.readouterr().err


def test_a_sheet_made_before_the_label_was_named_comes_back():
    sheet = tfs.label_sheet(D.replace(label=None), ROWS).assign(label=FILLED["ill"])
    assert labels_of(tfs.add_labels(D, sheet)) == TRUTH["ill"][ROWS].to_dict()


@pytest.mark.parametrize("label", ["ill", "b"])
def test_picked_rows_feign_no_shift_and_scores_say_whose_they_are(label):
    blank = tfs.Domains(SOURCE, TRUTH.drop(columns=label), label)
    rows = np.argsort((TRUTH["a"] + 30 * TRUTH["b"]).to_numpy())[[*range(21), 88, 89]]
    sheet = tfs.label_sheet(blank, rows).assign(**{label: TRUTH[label].to_numpy()[rows]})
    as_random = tfs.feature_shift(tfs.add_labels(blank, sheet.drop(columns="tfs_chosen")))
    assert as_random.balance_p < 0.05
    d = tfs.add_labels(blank, sheet)
    shift = tfs.feature_shift(d)
    assert shift.by_class.empty
    assert np.isnan(shift.balance_p)
    assert "balance" not in tfs.diagnose(d).table["topic"].tolist()
    for result in (shift, tfs.predict(d, method="pooled"), tfs.compare(d, ["pooled"], repeats=1)):
        assert any("23 of the labelled rows were picked" in note for note in result.notes)


def test_a_target_that_is_labelled_throughout_is_no_picked_sample():
    sheet = tfs.label_sheet(D, np.arange(90)).assign(ill=TRUTH["ill"])
    assert not picked_labels(tfs.add_labels(D, sheet)).any()


def test_predictions_say_which_classes_the_labels_so_far_lack():
    some = TRUTH.assign(ward=TRUTH["ward"].where((TRUTH["ward"] != "z") & (TRUTH.index < 9)))
    notes = tfs.predict(tfs.Domains(SOURCE, some, "ward", as_is="ward"), method="pooled").notes
    assert any(note.startswith("No prediction or set can name 'z',") for note in notes)
