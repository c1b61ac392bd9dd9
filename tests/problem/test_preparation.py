"""What is learned before a learner starts, and from which rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.domains.frames import table
from tfs_core import Domains
from tfs_core.problem.preparation import prepare

SOURCE = table(60, 0, c=["red", "green", None] * 20)
TARGET = table(30, 1, c=["red", "red", "green"] * 10).assign(a=lambda f: f["a"].mask(f.index < 9))
HELD_OUT = np.arange(30) >= 24


def test_numbers_are_treated_as_by_scikit_learn_fitted_on_the_target():
    problem = Domains(SOURCE.assign(a=SOURCE["a"].mask(SOURCE.index < 5)), TARGET).problem
    reference = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    reference.fit(problem.target.X[:, :2])
    prepared, _ = prepare(problem)
    for given, ready in ((problem.target, prepared.target), (problem.source, prepared.source)):
        np.testing.assert_allclose(ready.X[:, :2], reference.transform(given.X[:, :2]), atol=1e-12)


def test_a_missing_category_is_the_targets_commonest_unless_gaps_are_kept():
    problem = Domains(SOURCE, TARGET).problem
    gaps = np.isnan(problem.source.X[:, 2])
    assert set(prepare(problem)[0].source.X[gaps, 2]) == {1}
    assert np.isnan(prepare(problem, keep_gaps=True)[0].source.X[gaps, 2]).all()


@pytest.mark.parametrize("keep_gaps", [False, True])
def test_held_out_rows_leave_no_trace(keep_gaps):
    changed = TARGET.copy()
    changed.loc[HELD_OUT, ["a", "b", "c"]] = [1e6, np.nan, "amber"]
    changed.loc[HELD_OUT, "y"] = TARGET["y"].map({"no": "yes", "yes": "no"})
    first, second = (
        prepare(Domains(SOURCE, target).problem.hold_out(HELD_OUT)[0], keep_gaps)[0]
        for target in (TARGET, changed)
    )
    np.testing.assert_array_equal(first.schema.levels, second.schema.levels)
    for ours, theirs in ((first.target, second.target), (first.source, second.source)):
        for part in ("X", "y", "positions"):
            np.testing.assert_array_equal(getattr(ours, part), getattr(theirs, part))


@pytest.mark.parametrize("constant", [0, 0.1, np.nan])
def test_the_source_cannot_scale_a_feature_that_is_constant_on_the_training_rows(constant):
    target = TARGET.assign(b=np.where(HELD_OUT, TARGET["b"], constant))
    first, second = (
        prepare(Domains(source, target).problem.hold_out(HELD_OUT)[0])
        for source in (SOURCE, SOURCE.assign(a=SOURCE["a"] * 1000, b=SOURCE["b"] * 1000))
    )
    assert set(first[0].target.X[:, 1]) == {0}
    np.testing.assert_array_equal(first[0].target.X, second[0].target.X)
    np.testing.assert_array_equal(first[1].scale, second[1].scale)


def test_groups_and_copies_link_rows_through_one_another():
    target = TARGET.assign(patient=[f"p{n // 2}" for n in range(30)])
    twin = target[:1].assign(patient="other")
    source = pd.concat([SOURCE.assign(patient=["other", "P1 "] + [None] * 58), twin])
    problem = Domains(source, target, group="patient").problem

    def leaving_with(row):
        return set(range(61)) - set(problem.hold_out(np.arange(30) == row)[0].source.positions)

    assert [leaving_with(row) for row in (1, 2, 4)] == [{0, 60}, {1}, set()]
