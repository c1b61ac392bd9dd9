import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from tests.evaluation.spies import Broken, Spy
from tfs_core import (
    Domains,
    InputError,
    compare,
    gain_by_labels,
    load_task,
    make_method,
    make_planted,
    rank_sources,
)
from tfs_core.evaluation.candidates import make_candidates
from tfs_core.evaluation.splits import plan_splits
from tfs_core.evaluation.trials import Entrant, Material, trial_units
from tfs_core.methods.registry import METHODS

QUICK = {"folds": 5, "repeats": 2}


@pytest.fixture(scope="module")
def domains():
    return make_planted(150, 40)[0]


def test_a_flipped_source_hurts_and_a_rich_one_helps():
    flipped = compare(make_planted(400, 60, flipped_labels=1.0)[0], ["pooled"], **QUICK)
    assert flipped.table["verdict"].to_dict() == {"target_only": "baseline", "pooled": "hurts"}
    assert flipped.summary.startswith("Transfer hurts: pooled lowers")
    rich = compare(make_planted(2000, 100, n_features=150, n_informative=4)[0], "pooled", **QUICK)
    row = rich.table.loc["pooled"]
    assert 0 < row["low"] < row["gain"] < row["high"]
    assert row["verdict"] == "helps"


def test_the_headline_is_named_beforehand_and_mentions_what_else_is_proven(domains):
    result = compare(domains, ["pooled", "blend"], folds=2, repeats=1)
    assert result.headline == "blend"
    assert compare(domains, ["blend", "auto"], folds=2, repeats=1).headline == "auto"

    def summary(pooled, p_holm=1.0, gain=0.1):
        columns = {"verdict": ["baseline", pooled, "unclear"], "p_holm": [np.nan, p_holm, 1]}
        return replace(result, table=result.table.assign(**columns, gain=gain)).summary

    assert "pooled" not in summary("helps", p_holm=0.06)
    assert "But pooled helps" in summary("helps", p_holm=0.04)
    assert "Beware: pooled hurts (-0.200)" in summary("hurts", gain=-0.2)


def test_what_a_placebo_gives_too_is_not_credited_to_the_source():
    d = load_task("useless_source")
    result = compare(d, ["blend"], "c45", repeats=1)
    row = result.table.loc["blend"]
    assert row["low"] > 0
    assert (row["verdict"], row["p"] > 0.05) == ("unclear", True)
    assert row["placebo_gain"] + row["source_gain"] == pytest.approx(row["gain"])
    assert abs(row["source_gain"]) < row["gain"] / 2
    assert result.summary.startswith("Not shown to be the source's doing")


def test_the_placebo_runs_only_where_it_is_needed_and_changes_no_figure():
    def stages(d, **options):
        steps = []
        result = compare(d, "pooled", progress=steps.append, **QUICK, **options)
        return {step.stage for step in steps}, result.table.loc["pooled"]

    rich = make_planted(2000, 100, n_features=150, n_informative=4)[0]
    (tried, row), (spared, untested) = stages(rich), stages(rich, placebo=False)
    assert tried - spared == {"Trying a placebo"}
    assert (row["verdict"], untested["verdict"]) == ("helps", "unclear")
    assert row[["auc", "gain", "low"]].equals(untested[["auc", "gain", "low"]])
    assert stages(make_planted(100, 40, flipped_labels=1.0)[0])[0] == spared
    stopped = compare(rich, "pooled", progress=lambda s: s.stage not in spared, **QUICK)
    assert stopped.table.loc["pooled", "verdict"] == "unfinished"


def test_a_placebo_shuffles_within_each_source():
    ones, mixed = (make_planted(40, seed=seed)[0].source for seed in (1, 2))
    problem = Domains({"ones": ones.assign(y=1), "mixed": mixed}, make_planted()[0].target).problem
    y = problem.with_placebo(np.random.default_rng(0)).source.y
    assert (y[problem.source_numbers == 0] == 1).all()
    assert y.sum() == problem.source.y.sum()
    assert (y != problem.source.y).any()


def test_a_placebo_mixes_sources_of_one_class_each():
    d = make_planted(100)[0]
    files = {f"class {label}": rows for label, rows in d.source.groupby("y")}
    problem = Domains(files, d.target).problem
    y = problem.with_placebo(np.random.default_rng(0)).source.y
    assert np.mean(y == problem.source.y) == pytest.approx(0.5, abs=0.15)


def test_a_result_saved_before_placebos_says_so_where_it_helps():
    result = compare(make_planted(100, 40)[0], "pooled", **QUICK)
    table = result.table.assign(verdict="helps")
    older = replace(result, table=table.drop(columns=["placebo_gain", "source_gain"]))
    assert "not tried on a placebo" in older.summary
    assert "not tried on a placebo" not in replace(result, table=table).summary


def test_a_number_gets_r2_and_rmse_as_scikit_learn_gives_them():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(340, 12))).add_prefix("x")
    rows["y"] = 500 + 10 * (rows.sum(axis=1) + rng.normal(size=340))
    d = Domains(rows[:310], rows[310:])
    result = compare(d, {"mean": DummyRegressor(), "pooled": "pooled"}, folds=5, repeats=1)
    folds = PredefinedSplit(plan_splits(d.problem, 5, 1, 0).folds[0])
    guessed = cross_val_predict(DummyRegressor(), d.target[d.features], d.target["y"], cv=folds)
    expected = [measure(d.target["y"], guessed) for measure in (r2_score, root_mean_squared_error)]
    assert result.table.loc["mean", ["r2", "rmse"]].tolist() == pytest.approx(expected)
    assert "auc" not in result.table
    assert compare(d, folds=5, repeats=1).table.index.tolist() == ["target_only", "pooled", "auto"]
    assert result.table.loc["pooled", "verdict"] == "helps"
    assert "raises the R²" in result.in_words("pooled")
    assert "r2" in rank_sources(d, repeats=1).table
    assert gain_by_labels(d, "pooled", draws=2).table["gain"].iloc[0] > 0.2


@pytest.mark.parametrize("name", sorted(METHODS))
def test_held_out_labels_change_nothing_that_is_learned(name):
    domains = make_planted(40, 24, n_features=3)[0]
    splits = plan_splits(domains.problem, 4, 1, seed=0)
    entrants = {name: Entrant(make_candidates([name], "nb", 0)[name])}
    unit, material = trial_units("", entrants, splits)[0], Material.of(domains)

    def with_flipped(rows):
        target = material.problem.target
        flipped = replace(target, y=np.where(rows, 1 - target.y, target.y))
        return unit.work(replace(material, problem=replace(material.problem, target=flipped)), None)

    plain, changed = unit.work(material, None), with_flipped(splits.held_out(0, 0))
    np.testing.assert_array_equal(changed["scores"], plain["scores"])
    assert changed["details"] == plain["details"]
    if name not in ("source_only", "reweight", "coral"):
        assert not np.array_equal(with_flipped(~splits.held_out(0, 0))["scores"], plain["scores"])


def test_a_group_is_never_on_both_sides_and_outsiders_get_the_rows_as_given():
    rng = np.random.default_rng(0)

    def visits(people):
        person = np.repeat(people, 3)
        return pd.DataFrame(
            {
                "person": person,
                "id": person + rng.uniform(0, 0.5, len(person)),
                "ward": rng.choice(["east", "west", None], len(person)),
                "y": np.where(person % 2, "ill", "well"),
            }
        )

    Spy.calls.clear()
    domains = Domains(visits(np.arange(10, 30)), visits(np.arange(20)), "y", group="person")
    compare(domains, {"spy": Spy()}, **QUICK)
    assert len(Spy.calls) == 20, "ten folds, and the same with a placebo"
    for X, y, (X_source, y_source), X_test in Spy.calls:
        tested = set(X_test["id"].astype(int))
        assert set(X["id"].astype(int)) == set(range(20)) - tested
        assert set(X_source["id"].astype(int)) == set(range(10, 30)) - tested
        assert set(y) == set(y_source) == {"ill", "well"}
        assert set(X["ward"].dropna()) == {"east", "west"}


def test_a_model_that_knows_only_the_prior_scores_a_half():
    """Pooling these uneven folds would give about 0.1, and a source would seem to help."""
    domains = make_planted(200, 46, balance=[0.7, 0.3])[0]
    table = compare(domains, ["source_only"], DummyClassifier()).table
    assert table["auc"].tolist() == pytest.approx([0.5, 0.5])
    assert table.loc["source_only", "verdict"] == "unclear"


def test_a_failure_stays_in_its_row(domains):
    table = compare(domains, {"broken": Broken(), "pooled": "pooled"}, **QUICK).table
    assert table.loc["broken", ["verdict", "note"]].tolist() == [
        "failed",
        "RuntimeError: out of luck",
    ]
    pd.testing.assert_frame_equal(table.drop("broken"), compare(domains, ["pooled"], **QUICK).table)


def test_a_failed_baseline_leaves_no_verdict(domains):
    result = compare(domains, {"nb": make_method("pooled")}, Broken(), **QUICK)
    assert set(result.table["verdict"]) == {"failed"}
    assert "The baseline failed" in result.summary


def test_settings_replay_as_json(domains):
    methods = {"mine": make_method("pooled", "knn", seed=3), "other": {"method": "source_only"}}
    first = compare(domains, methods, seed=np.int64(2), **QUICK)
    again = compare(domains, **json.loads(json.dumps(first.settings)))
    pd.testing.assert_frame_equal(first.table, again.table)


def test_a_plain_classifier_is_seeded_and_learns_from_the_target_alone(domains):
    methods = {"trees": ExtraTreesClassifier(3)}
    first, again = (compare(domains, methods, folds=3, repeats=1).table for _ in range(2))
    pd.testing.assert_frame_equal(first, again)
    assert "target alone" in first.loc["trees", "note"]


@pytest.mark.parametrize("picked", [{"features": ["x1", "x2"]}, {"sources": ["source"]}])
def test_what_was_picked_on_all_rows_is_optimistic(domains, picked):
    domains = Domains({"source": domains.source, "more": domains.source[:40]}, domains.target, "y")
    result, plain = (compare(domains, ["pooled"], **QUICK, **extra) for extra in (picked, {}))
    row = result.table.loc["pooled"]
    assert row["verdict"] == "optimistic"
    assert row[["low", "high", "p", "p_holm"]].isna().all()
    assert row["brier"] != plain.table.loc["pooled", "brier"]
    assert result.table.iloc[0].equals(plain.table.iloc[0])
    assert result.summary.startswith("No verdict")


def test_snapshots_fill_in_fold_by_fold(domains):
    shots = {}
    final = compare(
        domains, ["pooled"], progress=lambda s: shots.update({s.done: s.snapshot()}), **QUICK
    )
    assert [len(shots[done].folds) for done in range(6)] == [0, 0, 2, 2, 4, 4]
    assert shots[9].table.loc["pooled", "verdict"] == "unfinished"
    assert "yet" in shots[0].summary
    assert not shots[10].finished
    one_repeat = compare(domains, ["pooled"], folds=5, repeats=1)
    pd.testing.assert_frame_equal(shots[10].folds.iloc[:, :5], one_repeat.folds.iloc[:, :5])
    assert shots[10].table["auc"].equals(one_repeat.table["auc"])
    assert shots[10].table.loc["pooled", "verdict"] == "unfinished"
    assert shots[10].table.loc["pooled", ["low", "high", "p", "p_holm"]].isna().all()
    assert not shots[10].has_verdict
    assert final.finished


def test_resume_reuses_only_what_is_the_same(domains, tmp_path):
    def reused(domains=domains, methods=("pooled",), **changes):
        steps = []
        settings = {"folds": 3, "repeats": 1} | changes
        compare(domains, methods, resume=tmp_path, progress=steps.append, **settings)
        return steps[0].done

    edited = domains.source.copy()
    edited.loc[0, "x1"] += 1e-9
    assert reused() == 0
    assert reused(repeats=2) == 6
    assert reused(methods=["pooled", "source_only"]) == 6
    assert reused(features=["x1"]) == 3
    assert reused(Domains(edited, domains.target, "y")) == 0
    assert reused(seed=1) == reused(folds=4) == reused(classifier="knn") == 0
    assert reused(classifier=LogisticRegression(C=1)) == 0
    assert reused(classifier=LogisticRegression(C=2)) == 0
    assert reused(classifier=LogisticRegression(C=2)) == 6


def test_the_papers_figures_come_from_the_folds(domains):
    result = compare(domains, ["pooled"], **QUICK)
    aucs = result.folds.pivot(index=["repeat", "fold"], columns="method", values="auc")
    t, p = stats.ttest_rel(aucs["pooled"], aucs["target_only"])
    found = result.paper_table.loc["pooled", ["auc", "t", "p"]]
    assert found.tolist() == pytest.approx([aucs["pooled"].mean(), t, p])


def test_a_small_class_means_fewer_folds_and_a_single_row_is_refused(domains):
    def with_rare(count):
        first, rest = (rows for _, rows in domains.target.groupby("y"))
        return Domains(domains.source, pd.concat([first[:count], rest]), "y")

    result = compare(with_rare(3), ["pooled"], repeats=1)
    assert result.folds["fold"].nunique() == 3
    assert "3 folds in place of 10" in result.notes[0]
    assert "The cause is the class 0, which has only 3" in result.summary
    with pytest.raises(InputError, match="label more rows"):
        compare(with_rare(1), ["pooled"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"methods": ["poold"]}, "Unknown method"),
        ({"methods": [make_method("pooled")]}, "list of names"),
        ({"methods": {"target_only": "pooled"}}, "names the baseline"),
        ({"methods": {"x": 3}}, "not a classifier"),
        ({"folds": 1}, "folds"),
        ({"repeats": 0}, "repeats"),
        ({"seed": -1}, "seed"),
        ({"sources": ["nowhere"]}, "sources must name"),
    ],
)
def test_bad_arguments_are_named(domains, arguments, cause):
    with pytest.raises(InputError, match=cause):
        compare(domains, **{"methods": ["pooled"]} | arguments)


@pytest.mark.parametrize("names", [np.array(["pooled"]), {"pooled": 1}.keys(), iter(["pooled"])])
def test_names_may_come_in_any_collection(names):
    assert list(make_candidates(names, "nb", 0)) == ["target_only", "pooled"]


def test_a_better_classifier_is_not_credited_to_a_useless_source():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    rows = X.assign(y=X["a"] * X["b"] > 0)
    d = Domains(rows[:100].assign(y=rng.random(100) < 0.5), rows[100:])
    svm, trees = make_method("pooled", "svm"), ExtraTreesClassifier(20)
    for method, why in [(svm, "shuffled it still gains"), (trees, "the target alone")]:
        found = compare(d, {"m": method}, **QUICK)
        assert found.table.loc["m", "low"] > 0
        assert found.table.loc["m", "verdict"] == "unclear"
        assert why in found.summary
    assert "helps" not in compare(d, {"pooled": "pooled", "m": svm}, **QUICK).summary
    assert list(compare(d, {"m": svm, "tree": "cdtit"}, "svm", **QUICK).doubts) == ["tree"]
    assert not compare(d, ["cdtit"], "c45", **QUICK).doubts
