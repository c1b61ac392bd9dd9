"""The methods that learn from the source's labels and the target's features."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import fractional_matrix_power

from tests.methods.cases import blobs
from tfs_core import Domains, InputError, make_method
from tfs_core.methods.baselines import aligned

both = pytest.mark.parametrize("name", ["reweight", "coral"])
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def gaps(X):
    return np.full(len(X), np.nan)


@pytest.mark.parametrize(("rows", "features"), [(200, 5), (12, 30)])
def test_the_alignment_is_that_of_the_plain_formula(rows, features):
    rng = np.random.default_rng(0)
    source, target = (
        rng.normal(size=(rows, features)) @ rng.normal(size=(features, features)) + mean
        for mean in (0, 3)
    )
    theirs, ours = (np.corrcoef(X.T) + features / rows * np.eye(features) for X in (source, target))
    plain = (source - source.mean(0)) / source.std(0) @ fractional_matrix_power(theirs, -0.5)
    plain = plain @ fractional_matrix_power(ours, 0.5) * target.std(0) + target.mean(0)
    assert_allclose(aligned(source, target), plain, atol=1e-8)


def test_coral_undoes_a_sensors_drift():
    X, y = blobs(300, 0)
    X = 2 * X + 5
    coral, plain = (
        make_method(name).fit(X, gaps(X), source=blobs(300, 1)).score(X, y)
        for name in ("coral", "source_only")
    )
    assert coral > 0.9 > 0.6 > plain


def test_reweight_fits_a_line_to_the_part_of_a_curve_where_the_target_lies():
    rng = np.random.default_rng(0)
    source, X = rng.normal(size=(1500, 1)), rng.normal(1.2, 0.4, size=(400, 1))
    weighted, plain = (
        make_method(name, "linear", outcome="number").fit(X, gaps(X), source=(source, source**2))
        for name in ("reweight", "source_only")
    )
    assert weighted.score(X, X**2) > 0.8 > 0 > plain.score(X, X**2)
    assert 200 < weighted.details_["effective_rows"] < 600


@both
def test_it_sees_the_unlabelled_rows_but_no_label_and_no_held_out_row(name):
    (X, y), (X_source, y_source) = blobs(120, 0), blobs(80, 1)
    source = pd.DataFrame(X_source, columns=list("abc")).assign(y=y_source)
    place = np.arange(120)

    def scores(moved, labels=y):
        target = pd.DataFrame(X + 2.0 * moved[:, None], columns=list("abc"))
        d = Domains(source, target.assign(y=np.where(place < 40, labels, np.nan)))
        training, _ = d.problem.hold_out(place[:40] < 10)
        return make_method(name).fit_problem(training).predict_encoded(X)

    unmoved = scores(place < 0)
    assert_array_equal(scores(place < 10), unmoved)
    assert_array_equal(scores(place < 0, 1 - y), unmoved)
    assert not np.allclose(scores(place >= 40), unmoved, atol=0.01)


@pytest.mark.parametrize("clip", [0.5, "10", np.nan])
def test_a_bad_clip_is_refused(clip):
    with pytest.raises(InputError, match="clip must be a number of at least 1"):
        make_method("reweight", clip=clip)
