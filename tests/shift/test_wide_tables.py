"""The fast paths for many columns and few rows, each against its plain form."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tfs_core import Domains
from tfs_core.problem import grouping
from tfs_core.shift import mmd, overlap


def gappy(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((rows, columns)).round(1)
    return np.where(rng.random(X.shape) < 0.2, np.nan, X)


def test_columns_are_binned_in_blocks_as_one_by_one(monkeypatch):
    monkeypatch.setattr(mmd, "_CELLS_AT_ONCE", 100)
    X = gappy(50, 8)
    X[:, 2], X[:, 5] = np.nan, np.arange(50) % 3
    found = mmd.bin_features(X, np.array([0, 0, 0, 0, 0, 3, 0, 0]))
    assert (found.bins.T == 0).tolist() == np.isnan(X).tolist()
    assert found.n_bins[[2, 5]].tolist() == [1, 4]
    for feature in (0, 1, 3, 4, 6, 7):
        values = pd.Series(X[:, feature]).dropna()
        ordered = np.sort(values)
        z = (values - ordered[len(ordered) // 2]) / mmd.bandwidth(ordered)
        cells = np.rint(64 * np.arcsinh(z / 8)).clip(-400, 400)
        assert found.bins[feature, values.index].tolist() == cells.rank(method="dense").tolist()
        means = z.groupby(cells).mean().tolist()
        assert found.places[feature, 1 : found.n_bins[feature]] == pytest.approx(means)


@pytest.mark.parametrize("n_rows", [45, 255, 256])
def test_draws_counted_by_the_byte_give_the_plain_mmd(n_rows):
    X = gappy(n_rows, 4)
    X[:, 0] = 1.0
    binned, rng = mmd.bin_features(X, np.zeros(4, int)), np.random.default_rng(1)
    draws = [rng.permutation(n_rows)[:size] for size in [n_rows, *rng.integers(9, n_rows - 9, 130)]]
    totals = np.array([np.bincount(b, minlength=binned.places.shape[1]) for b in binned.bins])
    mmd2, weight = np.zeros((2, 4, len(draws)))
    rows, starts = np.concatenate(draws).astype(np.uint32), np.cumsum([0, *map(len, draws)])
    tables = binned.bins, binned.places, totals.astype(float)
    mmd._binned_mmd2(*tables, np.arange(4), rows, starts, mmd2, weight)
    assert not weight[:, 0].any(), "a draw of every row leaves nothing to compare with"
    for feature, bins in enumerate(binned.bins):
        at = binned.places[feature, bins[bins > 0]]
        kernel = np.exp(-0.5 * (at[:, None] - at) ** 2)
        for number, draw in list(enumerate(draws))[1:]:
            inside = np.isin(np.arange(n_rows), draw)[bins > 0]
            contrast = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
            assert mmd2[feature, number] == pytest.approx(contrast @ kernel @ contrast, abs=1e-10)


def test_the_domain_classifier_is_the_same_in_the_span_of_the_rows():
    rng = np.random.default_rng(0)
    source, target = (
        pd.DataFrame(rng.normal(size=(40, 60))),
        pd.DataFrame(rng.normal(size=(30, 60))),
    )
    pool = overlap._ScaledRows.of(Domains(source, target + 0.4, label=None).problem)
    folds = overlap._folds(pool, overlap.stream(0, "domain classifier"))
    terms, plain = pool.terms(np.arange(70)), np.zeros(70)
    for fold in range(5):
        model = LogisticRegression(C=0.3, class_weight="balanced", tol=1e-8, max_iter=1000)
        model.fit(terms[folds != fold], pool.in_target[folds != fold])
        plain[folds == fold] = model.decision_function(terms[folds == fold])
    assert np.corrcoef(overlap._log_odds(pool, 0)[0], plain)[0, 1] > 0.999


def test_rows_hash_as_splitmix64_does_whatever_the_blocks(monkeypatch):
    monkeypatch.setattr(grouping, "_CELLS_AT_ONCE", 10)
    X = gappy(5, 7)
    X[0, 0] = -0.0
    for row, found in zip(X, grouping.hash_rows(X, (None,) * 7).tolist(), strict=True):
        state = 0
        for bits in np.where(np.isnan(row), np.inf, row + 0.0).view(np.uint64).tolist():
            state = (state * 0x9E3779B97F4A7C15 + bits + 1) % 2**64
            state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
            state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
            state ^= state >> 31
        assert found == state
