"""How steady the cut is."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

import tfs_core as tfs
from tfs_core.conformal.recutting import recut


@pytest.fixture(scope="module")
def flipped():
    return tfs.make_planted(300, 300, flipped_labels=0.3)


@pytest.mark.parametrize("rule", [{}, {"threshold": 0.7, "correction": True, "ties": "paper"}])
def test_a_share_is_what_plain_cuts_of_the_resampled_scores_give(flipped, rule):
    selection = recut(
        tfs.select_source(flipped.domains, "knn", resamples=5, per_class=False), **rule
    )
    kept = np.zeros((5, 300))
    pairs = zip(selection.resampled_target, selection.resampled_source[0], strict=True)
    for marks, (target, source) in zip(kept, pairs, strict=True):
        marks[selection.tie_order[tfs.pass_cut(target[target >= 0], source, **rule).kept]] = 1
    np.testing.assert_allclose(selection.rows["kept_share"], kept.mean(axis=0))
    np.testing.assert_array_equal(selection.kept_counts, kept.sum(axis=1))


def test_resampled_scores_come_from_a_model_of_the_other_half(flipped):
    source, target = (
        f.assign(y=f["x1"] ** 2) for f in (flipped.domains.source, flipped.domains.target)
    )
    selection = tfs.select_source(tfs.Domains(source, target), "knn", ["x1"], resamples=2)
    for ours, theirs in zip(selection.resampled_target, selection.resampled_source[0], strict=True):
        learned = target[np.isnan(ours)]
        assert len(learned) == 150
        model = KNeighborsRegressor().fit(learned[["x1"]], learned["y"])
        for rows, scores in (
            (target[ours >= 0], ours[ours >= 0]),
            (source.iloc[selection.tie_order], theirs),
        ):
            np.testing.assert_allclose(scores, (rows["y"] - model.predict(rows[["x1"]])).abs())


def test_many_labels_steady_the_cut_and_few_do_not(flipped):
    d, wrong = flipped.domains, ~flipped.truth.conforming
    steady, shaky = tfs.select_source(d), tfs.select_source(d.replace(target=d.target[:16]))
    assert (steady.is_unsteady, shaky.is_unsteady) == (False, True)
    assert "too unsteady" in shaky.summary
    assert steady.steadiness in steady.findings
    assert (
        steady.rows["kept_share"][wrong].mean()
        < 0.5
        < 0.9
        < steady.rows["kept_share"][~wrong].mean()
    )


def test_resampling_leaves_the_cut_alone_and_says_when_it_is_skipped(flipped):
    d = flipped.domains
    plain, stopped = (
        tfs.select_source(d, resamples=0),
        tfs.select_source(d, progress=lambda _: True),
    )
    for other in (tfs.select_source(d), stopped):
        np.testing.assert_array_equal(other.kept, plain.kept)
    assert plain.rows["kept_share"].isna().all()
    assert (plain.finished, plain.steadiness, stopped.finished) == (True, "", False)
    assert "not measured" in tfs.select_source(d.replace(target=d.target[:8])).notes[-1]
    with pytest.raises(tfs.InputError, match="resamples"):
        tfs.select_source(d, resamples=-1)
