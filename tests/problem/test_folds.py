import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfs_core.problem.folds import FoldDealer, stratified_folds, stratified_share

sizes = {"seed": st.integers(0, 999), "n": st.integers(1, 120), "n_folds": st.integers(2, 10)}


@given(**sizes)
def test_single_rows_of_any_subset_are_spread_evenly(seed, n, n_folds):
    rng = np.random.default_rng(seed)
    y, rows = rng.integers(3, size=n), np.flatnonzero(rng.random(n) < 0.7)
    for folds in FoldDealer(y, np.arange(n), n_folds, 2, rng).deal(rows):
        for members in [folds, *(folds[y[rows] == label] for label in range(3))]:
            assert np.ptp(np.bincount(members, minlength=n_folds)) <= 1


@given(**sizes)
def test_groups_stay_together_and_leave_no_fold_empty_needlessly(seed, n, n_folds):
    rng = np.random.default_rng(seed)
    groups = rng.integers(n, size=n)
    y = rng.integers(2, size=n)
    for folds in stratified_folds(y, groups, n_folds, 2, rng):
        assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
        assert len(set(folds)) == min(n_folds, len(set(groups)))


def test_single_rows_even_out_what_groups_left_uneven():
    groups = np.concatenate([np.zeros(12, dtype=int), np.arange(1, 189)])
    y = np.arange(200) // 100
    folds = stratified_folds(y, groups, 5, 3, np.random.default_rng(0))
    for repeat in folds:
        assert np.bincount(repeat * 2 + y).tolist() == [20] * 10
    assert (folds[0] != folds[1]).mean() > 0.5


def test_a_share_takes_whole_groups_of_each_class():
    groups = np.arange(200) // 2
    y = (groups >= 80).astype(int)
    chosen = stratified_share(y, groups, 0.3, np.random.default_rng(0))
    assert np.bincount(y[chosen]).tolist() == [48, 12]
    assert (chosen[::2] == chosen[1::2]).all()
