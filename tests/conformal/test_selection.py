import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import tfs_core as tfs
from tfs_core.conformal.recutting import recut


@pytest.fixture(scope="module")
def mixed():
    return tfs.make_planted(300, 60, separation=2.0, flipped_labels=0.5)


def test_scores_and_cut_equal_a_plain_scikit_learn_loop(mixed):
    d, _ = mixed
    X, y = d.target[d.features], d.target["y"]
    scaled, source = ((frame[d.features] - X.mean()) / X.std(ddof=0) for frame in (X, d.source))
    model = LogisticRegression()
    left_out = cross_val_predict(model, scaled, y, cv=LeaveOneOut(), method="predict_proba")
    classes = model.fit(scaled, y).classes_
    target_scores = left_out[y.to_numpy()[:, None] != classes]
    source_scores = model.predict_proba(source)[d.source["y"].to_numpy()[:, None] != classes]

    found = tfs.select_source(d, LogisticRegression(), per_class=False)
    assert found.rows["score"].to_numpy() == pytest.approx(source_scores)
    assert found.rows["p"].to_numpy() == pytest.approx(tfs.p_values(target_scores, source_scores))
    assert found.kept.tolist() == tfs.pass_cut(target_scores, source_scores).kept.tolist()
    assert found.settings["classifier"] == "LogisticRegression()"


@pytest.mark.parametrize("classifier", ["nb", "knn", "svm"])
def test_it_recovers_the_rows_planted_to_conform(mixed, classifier):
    d, truth = mixed
    kept = tfs.select_source(d, classifier).kept
    assert truth.conforming[kept].mean() > 0.7
    assert truth.conforming[kept].sum() / truth.conforming.sum() > 0.85


@pytest.mark.parametrize("classifier", ["nb", "knn", "c45"])
def test_shuffling_the_source_changes_no_selection(mixed, classifier):
    d, _ = mixed
    order = np.random.default_rng(3).permutation(len(d.source))
    shuffled = tfs.Domains(d.source.iloc[order], d.target)
    first, second = (tfs.select_source(each, classifier) for each in (d, shuffled))
    assert sorted(order[second.kept]) == first.kept.tolist()
    assert second.shuffled_share == first.shuffled_share
    first, second = (tfs.run_wrapper(each, classifier, 1, 20) for each in (d, shuffled))
    assert sorted(order[second.kept]) == first.kept.tolist()
    assert second.history.equals(first.history)


def test_rows_tied_at_the_cut_are_marked_and_the_seed_settles_them(mixed):
    d, _ = mixed
    found = tfs.select_source(d, "knn", per_class=False)
    tied = found.rows[found.rows["reason"] == "tied at the cut"]
    assert tied["score"].nunique() == 1
    assert set(tied["status"]) == {"kept", "dropped"}
    other = tfs.select_source(d, "knn", seed=1, per_class=False)
    assert set(found.kept) != set(other.kept)
    assert set(found.kept) ^ set(other.kept) <= set(tied.index)


def test_kept_points_at_the_right_rows_when_some_are_set_aside(mixed):
    d, _ = mixed
    strangers = d.source.iloc[:7].assign(y=["other"] * 4 + [None] * 3)
    source = pd.concat([strangers, d.source]).set_axis(range(1000, 1307))
    wider = tfs.Domains(source, d.target)
    found = tfs.select_source(wider)
    assert found.kept.tolist() == (tfs.select_source(d).kept + 7).tolist()
    assert np.flatnonzero(found.rows["status"] == "kept").tolist() == found.kept.tolist()
    assert (found.rows["status"][:7] == "set aside").all()
    assert found.rows["reason"].notna().all()
    search, wider_search = (tfs.run_wrapper(each, "nb", patience=1) for each in (d, wider))
    assert wider_search.kept.tolist() == (search.kept + 7).tolist()


@pytest.mark.parametrize(
    "rule", [{"threshold": 0.7}, {"per_class": False}, {"cut_by": "set_p"}, {"correction": True}]
)
def test_recut_equals_a_fresh_selection_and_the_wrappers_own_cut(mixed, rule):
    d, _ = mixed
    default = tfs.select_source(d, "knn")
    again = recut(default, **rule)
    fresh = tfs.select_source(d, **again.settings)
    assert again.rows.equals(fresh.rows)
    assert again.kept.tolist() != default.kept.tolist()
    assert tfs.run_wrapper(d, "knn", max_evaluations=1, **rule).kept.tolist() == fresh.kept.tolist()


@pytest.mark.parametrize("classifier", ["logistic", "nb", "svm"])
def test_the_positives_stay_when_only_the_class_balance_differs(classifier):
    ours, papers = [], []
    for seed in range(5):
        d = tfs.make_planted(400, 100, balance=(9, 1), source_balance=(1, 1), seed=seed).domains
        selection = tfs.select_source(d, classifier, resamples=0)
        one_cut = recut(selection, per_class=False)
        assert "of class 1 but" in one_cut.summary
        ours.append(selection.by_class["share"][1])
        papers.append(one_cut.by_class["share"][1])
    assert np.mean(ours) > 0.9 > 0.5 > np.mean(papers)


def test_the_summary_says_so_when_a_whole_class_goes():
    d = tfs.make_planted(200, 100, separation=4).domains
    source = d.source[d.source["y"] == 0].reset_index(drop=True)
    source.loc[:29, "y"] = 1
    selection = tfs.select_source(tfs.Domains(source, d.target))
    assert selection.by_class["kept"][1] == 0
    assert "It drops every row of class 1." in selection.summary


def test_a_large_target_is_scored_in_folds_with_a_note():
    d, _ = tfs.make_planted(100, 2001)
    assert "10 folds" in tfs.select_source(d).notes[0]


def test_bad_choices_are_named(mixed):
    d, _ = mixed
    with pytest.raises(tfs.InputError, match="'height' is not a feature"):
        tfs.select_source(d, features=["height"])
    with pytest.raises(tfs.InputError, match="Unknown classifier 'oracle'"):
        tfs.select_source(d, "oracle")


def test_numbered_columns_are_chosen_by_their_numbers():
    d = tfs.make_planted(60, 30, n_features=4).domains
    frames = (
        frame[[*d.features, "y"]].set_axis(range(5), axis=1) for frame in (d.source, d.target)
    )
    found = tfs.select_source(tfs.Domains(*frames, label=4), features=[0, 1])
    assert found.kept.tolist() == tfs.select_source(d, features=d.features[:2]).kept.tolist()


def test_the_summary_counts_the_rows_set_aside():
    d = tfs.make_planted(300, 100, balance=[9, 1], source_balance=[1, 1]).domains
    source = d.source.assign(y=d.source["y"].mask(d.source.index < 5))
    summary = tfs.select_source(tfs.Domains(source, d.target)).summary
    assert "of 295 source rows" in summary
    assert "5 more had to be set aside" in summary
    assert "of 295 source rows" in tfs.run_wrapper(tfs.Domains(source, d.target), "nb").summary
