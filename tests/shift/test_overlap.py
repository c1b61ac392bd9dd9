"""The domain classifier, the importance weights and the coverage, on planted shifts."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from tfs_core import Domains
from tfs_core.shift.overlap import effective_size, overlap


def normal(rows, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4)), columns=list("abcd"))


def measured(source, target):
    problem = Domains(source, target, label=None).problem
    return overlap(problem), problem


def test_like_domains_are_covered_and_keep_their_rows():
    found, _ = measured(normal(800, 0), normal(400, 1))
    assert found.share_covered > 0.97
    assert found.auc == pytest.approx(0.5, abs=0.06)
    assert found.effective_rows > 760


def test_a_shifted_mean_gives_the_auc_and_the_weights_of_theory():
    found, problem = measured(normal(2000, 0), normal(1000, 1).eval("a = a + 0.8"))
    assert found.auc == pytest.approx(norm.cdf(0.8 / np.sqrt(2)), abs=0.03)
    assert np.corrcoef(np.log(found.weights), problem.source.X[:, 0])[0, 1] > 0.95
    assert np.average(problem.source.X[:, 0], weights=found.weights) == pytest.approx(0.8, abs=0.15)
    assert found.effective_rows == pytest.approx(2000 * np.exp(-0.64), rel=0.2)


def test_strangers_are_marked_by_their_position_among_labelled_and_unlabelled_rows():
    source, target = normal(600, 0).eval("y = a > 0"), normal(200, 1).eval("y = a > 0")
    strange = np.arange(200) % 5 == 0
    target.loc[strange, "b"] += 9
    target["y"] = target["y"].where(np.arange(200) % 3 == 1)
    covered = overlap(Domains(source, target, label="y").problem).covered
    assert not covered[strange].any()
    assert covered[~strange].mean() > 0.95


def test_a_new_category_has_no_relatives():
    source = normal(500, 0).assign(ward=["x", "y"] * 250)
    target = normal(200, 1).assign(ward=["x", "y", "x", "new"] * 50)
    covered = measured(source, target)[0].covered
    assert not covered[3::4].any()
    assert covered[::2].mean() > 0.95


@pytest.mark.parametrize(("n_source", "n_target"), [(1, 30), (30, 1), (2, 2)])
def test_a_few_rows_with_gaps_give_finite_answers(n_source, n_target):
    source, target = normal(n_source, 0), normal(n_target, 1)
    source.loc[0, "a"] = np.nan
    found, _ = measured(source, target)
    assert len(found.covered) == n_target
    assert found.weights.mean() == pytest.approx(1)


def test_the_effective_size_counts_rows_of_equal_weight():
    assert effective_size(np.array([2.0, 2, 2, 0, 0])) == 3
