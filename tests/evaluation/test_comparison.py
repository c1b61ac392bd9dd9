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
    relevance,
)
from tfs_core.evaluation.candidates import make_candidates
from tfs_core.evaluation.cross_validation import _fit_fold, plan_folds
from tfs_core.methods.registry import METHODS

QUICK = {"classifier": "nb", "folds": 5, "repeats": 2}


@pytest.fixture(scope="module")
def domains():
    return make_planted(150, 40)[0]


def rich_source():
    """Many weak features, which the target's own labels cannot sort out."""
    return make_planted(2000, 200, n_features=300, n_informative=300, separation=0.13)[0]


def test_a_flipped_source_hurts_and_a_rich_one_helps():
    flipped = compare(make_planted(400, 60, flipped_labels=1.0)[0], ["pooled"], **QUICK)
    assert flipped.table["verdict"].to_dict() == {
        "target_only": "baseline",
        "pooled": "hurts",
        "nb alone": "learner alone",
    }
    assert flipped.summary.startswith("Transfer hurts: pooled lowers")
    rich = compare(rich_source(), "pooled", **QUICK)
    row = rich.table.loc["pooled"]
    assert 0 < row["low"] < row["gain"] < row["high"]
    assert row["verdict"] == "helps"


def test_the_headline_is_named_beforehand_and_mentions_what_else_is_proven(domains):
    result = compare(domains, ["pooled", "blend"], "nb", folds=2, repeats=1)
    assert result.headline == "blend"
    assert compare(domains, ["blend", "auto"], "nb", folds=2, repeats=1).headline == "auto"

    def summary(pooled, p_holm=1.0, gain=0.1):
        columns = {"verdict": ["baseline", pooled, "unclear", ""], "p_holm": [1, p_holm, 1, 1]}
        return replace(result, table=result.table.assign(**columns, gain=gain)).summary

    assert "pooled" not in summary("helps", p_holm=0.06)
    assert "But pooled helps" in summary("helps", p_holm=0.04)
    assert "Beware: pooled does worse than the baseline (-0.200)" in summary("hurts", gain=-0.2)


@pytest.mark.parametrize("task", ["penguins", "shifted_features", "progression"])
def test_auto_and_the_baseline_have_the_figures_of_relevance_whatever_the_folds(task):
    d = load_task(task)
    answer, key = relevance(d, seed=2).together, d.outcome.score_key
    table = compare(d, ["auto", "pooled"], "nb", folds=3, seed=2).table
    assert table.loc["auto", [key, "gain", "low", "high", "verdict"]].tolist() == [
        answer[name] for name in ("score", "gain", "gain_low", "gain_high", "verdict")
    ]
    assert (table.loc["auto", "low"] > 0) == (answer["verdict"] == "helps")
    baseline = compare(d, ["pooled"], "knn", folds=4, seed=2).table.loc["target_only", key]
    assert (table[key] - table["gain"]).tolist() == pytest.approx([baseline] * 4)


def test_each_chosen_learner_is_shown_alone_and_methods_can_be_set_side_by_side(domains):
    methods = {"auto": "auto", "pooled": "pooled", "tree": "cdtit", "nb": make_method("pass", "nb")}
    result = compare(domains, methods, "nb", folds=3)
    assert result.alone == {"pooled": "nb alone", "tree": "c45 alone", "nb": "nb alone"}
    scores = result.table["auc"]
    own = compare(domains, {"target_only": {"method": "target_only"}}, "nb", folds=3)
    assert own.table["auc"].tolist() == [scores["nb alone"]]
    assert f"Naive Bayes alone reaches {scores['nb alone']:.3f}" in result.in_words("pooled")
    gain, low, high = result.difference("tree", "auto")
    assert low < gain == pytest.approx(scores["tree"] - scores["auto"])
    assert gain < high


def test_a_stopped_comparison_carries_on_and_loses_nothing(domains):
    def until(count, **options):
        steps = []

        def listen(step):
            steps.append(step.done)
            return step.done >= count

        return compare(domains, ["pooled"], progress=listen, **QUICK, **options), steps[0]

    first, _ = until(7)
    second, start = until(0, resume=first)
    assert start == 7
    pd.testing.assert_frame_equal(second.folds, first.folds)
    whole, _ = until(99, resume=second)
    pd.testing.assert_frame_equal(whole.table, until(99)[0].table)
    assert not whole.done
    assert until(0, resume=first, seed=1)[1] == 0


def test_the_placebo_runs_only_where_it_is_needed_and_changes_no_figure():
    def stages(d, **options):
        steps = []
        result = compare(d, "pooled", progress=steps.append, **QUICK, **options)
        return {step.stage for step in steps}, result.table.loc["pooled"]

    rich = rich_source()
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


def test_a_number_gets_r2_and_rmse_as_scikit_learn_gives_them():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(340, 30))).add_prefix("x")
    rows["y"] = 500 + 10 * (rows.sum(axis=1) + rng.normal(size=340))
    d = Domains(rows[:310], rows[310:])
    result = compare(d, {"mean": DummyRegressor(), "pooled": "pooled"}, folds=5, repeats=1)
    folds = PredefinedSplit(plan_folds(d.problem, 5, 1, 0).numbers[0])
    guessed = cross_val_predict(DummyRegressor(), d.target[d.features], d.target["y"], cv=folds)
    expected = [measure(d.target["y"], guessed) for measure in (r2_score, root_mean_squared_error)]
    assert result.table.loc["mean", ["r2", "rmse"]].tolist() == pytest.approx(expected)
    assert "auc" not in result.table
    assert compare(d, folds=5, repeats=1).table.index.tolist()[-2:] == ["pass", "linear alone"]
    assert result.table.loc["pooled", "verdict"] == "helps"
    assert "raises the R²" in result.in_words("pooled")
    assert "r2" in rank_sources(d).table
    assert gain_by_labels(d, "pooled", draws=2).table["gain"].iloc[0] > 0.2


@pytest.mark.parametrize("name", sorted(METHODS))
def test_held_out_labels_change_nothing_that_is_learned(name):
    domains = make_planted(40, 24, n_features=3)[0]
    held_out = plan_folds(domains.problem, 4, 1, seed=0).numbers[0] == 0
    candidate, target = make_candidates({"m": name}, "nb", 0)["m"], domains.problem.target

    def with_flipped(rows):
        flipped = replace(target, y=np.where(rows, 1 - target.y, target.y))
        shared = replace(domains.problem, target=flipped), domains.encoding
        return _fit_fold(candidate, None, None, None, held_out, False, shared, None)

    plain, changed = with_flipped(False), with_flipped(held_out)
    np.testing.assert_array_equal(changed["scores"], plain["scores"])
    assert changed["details"] == plain["details"]
    if name not in ("source_only", "reweight", "coral"):
        assert not np.array_equal(with_flipped(~held_out)["scores"], plain["scores"])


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
    assert len(Spy.calls) == 10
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
    assert table["auc"].tolist()[1:] == pytest.approx([0.5, 0.5])


def test_a_failure_stays_in_its_row(domains):
    table = compare(domains, {"broken": Broken(), "pooled": "pooled"}, **QUICK).table
    assert table.loc["broken", ["verdict", "note"]].tolist() == [
        "failed",
        "RuntimeError: out of luck",
    ]
    pd.testing.assert_frame_equal(table.drop("broken"), compare(domains, ["pooled"], **QUICK).table)


def test_a_failed_baseline_leaves_no_verdict(domains):
    methods = {"target_only": {"method": "target_only"}, "nb": make_method("pooled", "nb")}
    result = compare(domains, methods, Broken(), folds=3)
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
    assert first.loc["trees", "verdict"] == "learner alone"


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
    assert [len(shots[done].folds) for done in range(6)] == [0, 0, 3, 3, 6, 6]
    assert shots[9].table.loc["pooled", "verdict"] == "unfinished"
    assert "yet" in shots[0].summary
    assert not shots[10].finished
    one_repeat = compare(domains, ["pooled"], "nb", folds=5)
    pd.testing.assert_frame_equal(shots[10].folds.iloc[:, :5], one_repeat.folds.iloc[:, :5])
    assert shots[10].table["auc"].equals(one_repeat.table["auc"])
    assert shots[10].table.loc["pooled", "verdict"] == "unfinished"
    assert shots[10].table.loc["pooled", ["low", "high", "p", "p_holm"]].isna().all()
    assert not shots[10].has_verdict
    assert final.finished


def test_resume_reuses_only_what_is_the_same(domains, tmp_path):
    def reused(domains=domains, methods=("pooled",), **changes):
        steps = []
        settings = {"classifier": "nb", "folds": 3, "repeats": 1} | changes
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
    assert list(make_candidates(names, "nb", 0)) == ["pooled"]


def test_a_better_classifier_is_not_credited_to_a_useless_source():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(110, 3)), columns=["a", "b", "c"])
    rows = X.assign(y=X["a"] * X["b"] * X["c"] > 0)
    d = Domains(rows[:10].assign(y=rng.random(10) < 0.5), rows[10:])
    result = compare(d, {"svm": make_method("pooled", "svm"), "trees": ExtraTreesClassifier(20)})
    assert result.table["verdict"].tolist() == ["baseline", "unclear", *["learner alone"] * 2]
    row = result.table.loc["svm"]
    assert row["low"] > 0
    assert row["placebo_gain"] + row["source_gain"] == pytest.approx(row["gain"])
    assert abs(row["source_gain"]) < row["gain"] / 2
    assert result.summary.startswith("Not shown to be the source's doing")
    assert "shuffled it still gains" in result.summary
