import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import tfs_core as tfs
from tfs_core.conformal.subsets import best_first
from tfs_core.problem.folds import FoldDealer
from tfs_core.problem.preparation import prepare
from tfs_core.randomness import stream


def search(scores, n_features, direction="backward", patience=1, limit=99):
    def score_all(subsets):
        return [scores.get("".join(map(str, subset)), 0.0) for subset in subsets]

    visits = best_first(score_all, n_features, direction, patience, limit)
    return ["".join(map(str, visit.features)) for visit in visits]


def test_patience_1_is_the_papers_greedy_loop_and_more_crosses_a_dip():
    scores = {"012": 0.6, "12": 0.55, "02": 0.5, "2": 0.9}
    assert search(scores, 3) == ["012", "12", "02", "01"]
    assert search(scores, 3, patience=2) == ["012", "12", "02", "01", "2", "1", "0"]


def test_forward_search_starts_from_single_features():
    assert search({"1": 0.7}, 3, "forward") == ["0", "1", "2", "01", "12"]


def test_no_subset_is_scored_twice_and_none_is_empty():
    visited = search({}, 4, patience=99)
    assert len(visited) == len(set(visited)) == 15


def test_the_search_score_equals_a_plain_loop():
    d, _ = tfs.make_planted(60, 25, n_features=4, flipped_labels=0.4)
    result = tfs.run_wrapper(d, LogisticRegression(), max_evaluations=1)
    problem = prepare(d.problem)[0]
    rows = problem.target.joined(problem.source)
    used = np.flatnonzero([*[True] * 25, *np.isin(problem.source.positions, result.kept)])
    X, y, areas = rows.X[used], rows.y[used], []
    for folds in FoldDealer(rows.y, rows.groups, 5, 5, stream(0, "inner folds")).deal(used):
        for out in folds == np.arange(5)[:, None]:
            model = LogisticRegression().fit(X[~out], y[~out])
            areas.append(roc_auc_score(y[out], model.predict_proba(X[out])[:, 1]))
    assert result.score == pytest.approx(np.mean(areas))


def test_it_drops_a_feature_whose_meaning_flips():
    dropped = []
    for seed in range(10):
        d, truth = tfs.make_planted(400, 60, mirrored_features=1, seed=seed)
        dropped.append(
            truth.mirrored[0] not in tfs.run_wrapper(d, "nb", score_on="target").features
        )
    assert sum(dropped) >= 6


def test_the_result_is_the_best_of_its_history_with_that_subsets_rows():
    d, _ = tfs.make_planted(200, 50, shifted_features=2, flipped_labels=0.3)
    result = tfs.run_wrapper(d, "nb")
    best = result.history.loc[result.history["score"].idxmax()]
    assert (result.features, result.score) == (best["features"], best["score"])
    assert result.best_row == best.name
    for row, kept in zip(result.path, result.kept_on_path, strict=True):
        step = result.history.loc[row]
        expected = tfs.select_source(d, "nb", step["features"], resamples=0).kept
        assert np.flatnonzero(kept).tolist() == expected.tolist()
        assert step["n_kept"] == len(expected)
    assert tfs.run_wrapper(d, **result.settings).history.equals(result.history)


def test_stopping_keeps_the_best_so_far_marked_unfinished():
    d, _ = tfs.make_planted(200, 50)
    stopped = tfs.run_wrapper(
        d, "nb", progress=lambda now: now.snapshot().history["step"].max() == 2
    )
    assert not stopped.finished
    assert "unfinished" in stopped.summary
    assert stopped.score == stopped.history["score"].max()
    assert stopped.history.equals(tfs.run_wrapper(d, "nb").history.iloc[:10])


def test_reaching_the_limit_is_said():
    result = tfs.run_wrapper(tfs.make_planted(100, 40)[0], max_evaluations=4)
    assert (len(result.history), result.ended_by) == (4, "max_evaluations")
    assert "limit of 4 subsets" in result.notes[0]


def test_without_a_source_the_source_does_not_matter():
    plain, flipped = (tfs.make_planted(100, 40, flipped_labels=share)[0] for share in (0, 1))
    first, second = (tfs.run_wrapper(d, use_source=False) for d in (plain, flipped))
    assert first.history.equals(second.history)
    assert not len(first.kept)


def test_a_category_is_chosen_whole_and_by_name():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(200), "noise": rng.normal(size=200)})
    frame["colour"] = rng.choice(["red", "green", "blue"], 200)
    frame["y"] = frame["colour"] == "red"
    d = tfs.Domains(frame[:150], frame[150:], drop=["id"])
    assert tfs.run_wrapper(d, direction="forward").features == ["colour"]


def test_backward_search_refuses_a_very_wide_table_and_names_what_works():
    d, _ = tfs.make_planted(20, 20, n_features=1001)
    with pytest.raises(tfs.InputError, match="forward search or the swarm"):
        tfs.run_wrapper(d, exact=True)


def test_a_wide_table_is_screened_unless_the_search_is_exact():
    d, truth = tfs.make_planted(600, 100, n_features=120, flipped_labels=0.1)
    found = tfs.run_wrapper(d, "nb", keep=["x100"])
    start = found.history["features"][0]
    assert {*truth.informative, "x100"} <= set(start)
    assert f"Only the {len(start)} of 120 features" in found.notes[0]
    assert found.history["n_features"].max() == len(start) < 12
    exact = tfs.run_wrapper(d, "nb", max_evaluations=1, exact=True)
    assert exact.features == d.features
