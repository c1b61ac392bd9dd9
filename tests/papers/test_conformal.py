"""The conformal paper's experiments, and the command that runs them."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import tfs_core as tfs
from tfs_core.catalogue import tasks
from tfs_core.cli import main
from tfs_core.evaluation import cross_validation
from tfs_core.evaluation.cross_validation import plan_folds
from tfs_core.papers.conformal import (
    CONFORMAL_CLASSIFIERS,
    CONFORMAL_METHODS,
    CONFORMAL_TASKS,
    LONG_SEARCH,
    corrected_margin,
    reproduce_conformal,
)
from tfs_core.papers.readings import READINGS
from tfs_core.papers.stored import CELL, published, stored

CHEAP = {"tasks": ["wine"], "classifiers": ["nb"], "methods": ["pooled"], "repeats": 2}
CHEAP_FLAGS = ["--task", "wine", "--classifier", "nb", "--method", "pooled", "--repeats", "2"]


def stored_cell(*cell):
    return stored("conformal").table.set_index(CELL).loc[cell]


def test_the_stored_table_has_every_cell_and_states_every_cut():
    table = stored("conformal").table
    assert set(table.loc[table["method"] != LONG_SEARCH, CELL].itertuples(index=False)) == {
        (task, classifier, method)
        for task in CONFORMAL_TASKS
        for classifier in CONFORMAL_CLASSIFIERS
        for method in CONFORMAL_METHODS.keys() - {LONG_SEARCH}
        if method != "cdtit" or classifier == "c45"
    }
    assert len(table.query("method == @LONG_SEARCH and classifier == 'nb'")) == len(CONFORMAL_TASKS)
    for cell in table.itertuples():
        assert len(cell.samples) == 10 * cell.repeats
        assert cell.value == pytest.approx(np.mean(cell.samples), abs=1e-4)
        assert cell.note.startswith(f"{cell.repeats}×10") == (cell.repeats < 10)


def test_every_published_score_is_set_beside_ours_but_those_of_the_private_task():
    beside = stored("conformal").beside_published
    assert beside["published"].count() == (published("conformal")["task"] != "time_chf").sum()
    assert beside.loc[beside["task"] == "heart", "published"].isna().all()


def test_a_stored_cell_comes_out_again(data_dir):
    again = reproduce_conformal(["landmine"], ["nb"], ["cfswit"]).table.set_index(CELL)
    for cell, row in again.iterrows():
        kept = stored_cell(*cell)
        # A near tie in one fold's search may fall the other way on another processor.
        assert np.isclose(row["samples"], kept["samples"], atol=1e-4).mean() >= 0.97
        for column in ("value", "low", "high", "gain", "our_gain", "our_low", "our_high"):
            assert row[column] == pytest.approx(kept[column], abs=0.005)
        assert row["our_test"] == kept["our_test"]


def test_a_cell_is_the_mean_of_fold_aucs_with_the_plain_paired_t(data_dir):
    d = tfs.load_task("landmine").replace(group_duplicates=False)
    folds = plan_folds(d.problem, 10, 1, 0).numbers[0]
    aucs = {"target_only": [], "pooled": []}
    for fold in range(10):
        training, test = d.problem.hold_out(folds == fold)
        for name, found in aucs.items():
            scores = tfs.make_method(name, "nb").fit_problem(training).predict_encoded(test.X)
            found.append(roc_auc_score(test.y, scores[:, 1]))
    cell = reproduce_conformal(["landmine"], ["nb"], ["pooled"], repeats=1).table.iloc[1]
    assert cell["value"] == pytest.approx(np.mean(aucs["pooled"]))
    assert cell["t_test_p"] == pytest.approx(stats.ttest_rel(*aucs.values()).pvalue)
    assert cell["note"] == "1×10 folds in place of the paper's 10×10."


def test_the_interval_allows_for_shared_rows():
    samples = np.random.default_rng(0).normal(size=100)
    plain = stats.t.ppf(0.975, 99) * stats.sem(samples)
    assert corrected_margin(samples, 10) / plain == pytest.approx(np.sqrt(1 + 100 / 9))


def test_a_resumed_run_repeats_no_fold_and_its_settings_make_it_again(
    data_dir, tmp_path, monkeypatch
):
    first = reproduce_conformal(**CHEAP, resume=tmp_path)
    monkeypatch.setattr(cross_validation, "_fit_fold", lambda *_: 1 / 0)
    assert reproduce_conformal(**first.settings, resume=tmp_path).table.equals(first.table)
    failed = reproduce_conformal(**first.settings)
    assert set(failed.table["repeats"]) == {0}
    assert "pooled failed on wine" in failed.notes[-1]


@pytest.mark.parametrize(("stage", "left"), [("1 of 2", []), ("2 of 2", ["landmine"] * 2)])
def test_a_stop_keeps_what_is_complete(data_dir, stage, left):
    settings = CHEAP | {"tasks": ["landmine", "wine"], "repeats": 1}
    result = reproduce_conformal(**settings, progress=lambda step: stage in step.stage)
    assert not result.finished
    assert result.table["task"].tolist() == left
    assert result.summary


def test_cdtit_has_cells_among_trees_only(data_dir):
    table = reproduce_conformal(["student1"], methods=["cdtit"], quick=True).table
    assert table[["classifier", "method", "folds"]].to_numpy().tolist() == [
        ["c45", "target_only", 3],
        ["c45", "cdtit", 3],
    ]


@pytest.mark.parametrize("name", READINGS)
def test_a_reading_changes_its_cells(data_dir, name):
    reading = READINGS[name]
    classifier = (reading.classifiers or ["c45" if name == "half_ties" else "nb"])[0]
    method = {"mean_probability": "trbagg", "half_ties": "cdtit"}.get(name)
    cell = ["landmine"], [classifier], [method or (reading.methods or ["pooled"])[0]]
    ours, other = (
        reproduce_conformal(*cell, quick=True, reading=choice).table.iloc[1]
        for choice in (None, name)
    )
    assert len(other["samples"]) == 3
    assert other["samples"] != ours["samples"]
    assert (other["our_test"] == "optimistic") == (name == "select_once")


def test_the_command_prints_and_saves_the_functions_table(data_dir, tmp_path, capsys):
    main(["reproduce", "conformal", *CHEAP_FLAGS, "--json", "--out", str(tmp_path / "run.json")])
    expected = reproduce_conformal(**CHEAP).table["value"].tolist()
    for text in (capsys.readouterr().out, (tmp_path / "run.json").read_text(encoding="utf-8")):
        found = json.loads(text)
        assert [cell["value"] for cell in found["table"]] == pytest.approx(expected, abs=1e-6)
        assert (found["settings"]["seed"], found["versions"]["numpy"]) == (0, np.__version__)
    main(["reproduce", "conformal", *CHEAP_FLAGS])
    assert {"published", "0.72", "t_test", "our_test"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("conformal --task gas", "Unknown task 'gas'"),
        ("conformal --classifier knn", "Unknown classifier 'knn'"),
        ("conformal --method cdtit --classifier nb", "c45 only"),
        ("conformal --repeats 0", "repeats must be"),
        ("conformal --reading mine", "Unknown reading 'mine'"),
        ("swarm --out .", "Cannot write"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["reproduce", *arguments.split()])
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("conformal --task landmine", "--download"),
        ("conformal --task landmine --download", "fetching landmine/LandmineData.mat"),
        ("swarm --task gas --batch 4 --download", "gas_drift/batch4.dat"),
    ],
)
def test_missing_data_is_fetched_only_on_request(arguments, said, tmp_path, monkeypatch, capsys):
    def fetch(names, _):
        raise tfs.InputError(f"fetching {' '.join(names)}")

    monkeypatch.setenv("TFS_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("tfs_core.catalogue.downloads.cache_folder", lambda: tmp_path)
    monkeypatch.setattr(tasks, "download_files", fetch)
    with pytest.raises(SystemExit, match="2"):
        main(["reproduce", *arguments.split()])
    assert said in capsys.readouterr().err
