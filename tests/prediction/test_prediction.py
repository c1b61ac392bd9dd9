import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import precision_score, recall_score

from tfs_core import Domains, InputError, make_planted, predict
from tfs_core.prediction.calibration import Calibration


@pytest.fixture(scope="module")
def rare():
    """A tenth of the target is positive, and most of the source. Odd rows have lost their label."""
    whole = make_planted(1000, 400, balance=[9, 1], source_balance=[2, 8], separation=0.7).domains
    target = whole.target.assign(y=whole.target["y"].where(np.arange(400) % 2 == 0))
    return Domains(whole.source, target), whole.target


@pytest.fixture(scope="module")
def result(rare):
    return predict(rare[0], method="pooled")


@pytest.mark.parametrize(
    ("method", "classifier"),
    [("source_only", "nb"), ("pooled", "knn"), ("pooled", "c45"), ("blend", "nb")],
)
def test_probabilities_follow_the_targets_balance(rare, method, classifier):
    found = predict(rare[0], method=method, classifier=classifier)
    share = rare[0].target["y"].mean()
    assert_array_equal(found.rows, np.arange(1, 400, 2))
    assert found.probabilities[:, 1].mean() == pytest.approx(share, abs=0.04)
    assert found.out_of_fold[:, 1].mean() == pytest.approx(share, abs=0.01)
    truth = rare[1]["y"].to_numpy()[found.rows]
    assert np.mean((found.probabilities[:, 1] - truth) ** 2) < np.mean((share - truth) ** 2)


def test_a_later_table_is_matched_by_name(rare, result):
    later = rare[1].iloc[1::2, ::-1].drop(columns="y").rename(columns=str.upper)
    again = predict(rare[0], later, **result.settings)
    assert_array_equal(again.probabilities, result.probabilities)
    assert list(again.table.columns[:5]) == ["row", "predicted", "p(0)", "p(1)", "unfamiliar"]
    assert_array_equal(again.table["row"], np.arange(200))
    assert again.summary.startswith("Predicted 200 rows")
    assert result.later is None
    assert again.later.equals(later)


@pytest.mark.parametrize(("positive", "threshold"), [(0, 0.8), (1, 0.2)])
def test_a_threshold_decides_for_the_positive_class(rare, positive, threshold):
    d = Domains(rare[0].source, rare[0].target, positive=positive)
    found = predict(d, method="pooled", threshold=threshold)
    flagged = found.table[f"p({positive})"] >= threshold
    assert (flagged != (found.table[f"p({positive})"] >= 0.5)).any()
    assert_array_equal(found.table["predicted"] == positive, flagged)
    assert f"{flagged.sum()} as {positive}" in found.summary
    assert f"threshold of {threshold}" in found.summary
    assert predict(d, **found.settings).table.equals(found.table)


def test_out_of_fold_probabilities_do_not_flatter():
    noise = make_planted(100, 200, n_informative=0).domains
    found = predict(noise, method="target_only", classifier="c45")
    assert np.mean(found.out_of_fold.argmax(axis=1) == found.truth) < 0.6
    assert np.abs(found.out_of_fold - 0.5).max() < 0.25
    assert found.table.empty
    assert "give a later table" in found.summary


@pytest.mark.parametrize("threshold", [0.05, 0.3])
def test_the_threshold_measures_agree_with_scikit_learn(result, threshold):
    flagged = (result.out_of_fold[:, 1] >= threshold).astype(int)
    expected = [recall_score(result.truth, flagged, pos_label=label) for label in (1, 0)]
    measures = result.at_threshold(threshold)
    assert_allclose(measures["value"], [*expected, precision_score(result.truth, flagged)])
    assert (measures["low"] < measures["value"]).all()
    assert (measures["value"] <= measures["high"]).all()
    assert_allclose(result.thresholds().set_index("threshold").loc[threshold], expected)
    decided = result.decisions(threshold)["predicted"] == 1
    assert_array_equal(decided, result.probabilities[:, 1] >= threshold)


def test_the_reliability_curve_accounts_for_every_row(result):
    curve = result.reliability(label=0, bins=4)
    assert curve["rows"].tolist() == [50] * 4
    assert curve["predicted"].is_monotonic_increasing
    assert curve["observed"].mean() == pytest.approx(np.mean(result.truth == 0))


def test_a_stop_keeps_the_predictions_and_says_what_they_lack(rare):
    stopped = predict(rare[0], method="pooled", progress=lambda step: step.done >= 3)
    assert not stopped.finished
    assert len(stopped.table) == 200
    assert "before the probabilities were calibrated" in stopped.summary
    assert stopped.reliability().empty
    assert stopped.at_threshold()["value"].isna().all()


def test_bad_requests_are_refused(rare, result):
    d = rare[0]
    one_group = Domains(d.source.assign(site="a"), d.target.assign(site="b"), group="site")
    for request, message in [
        (lambda: predict(d, d.target.iloc[:0]), "nothing to predict"),
        (lambda: predict(d, method="best"), "Unknown method"),
        (
            lambda: predict(Domains(d.source, d.target.assign(y=np.nan)), None, "pass"),
            "auto.* can do",
        ),
        (lambda: predict(one_group), "one group"),
        (lambda: predict(d, threshold=2), "from 0 to 1"),
        (lambda: predict(make_planted(n_classes=3).domains, threshold=0.3), "positive class"),
        (lambda: result.at_threshold(1.5), "threshold"),
        (lambda: result.reliability("mine"), "Unknown class"),
    ]:
        with pytest.raises(InputError, match=message):
            request()


def test_calibration_undoes_overconfidence_and_a_wrong_prior():
    rng = np.random.default_rng(0)
    logit = rng.normal(-0.5, 1, 4000)
    y, distorted = (rng.random(4000) < expit(logit)).astype(np.int64), expit(2 * logit + 1)
    scores = np.column_stack([1 - distorted, distorted])
    p = Calibration.of(scores, y).apply(scores)[:, 1]
    assert np.abs(p - expit(logit)).mean() < 0.03 < 0.1 < np.abs(distorted - expit(logit)).mean()
    assert p.mean() == pytest.approx(y.mean(), abs=1e-3)
    assert_array_equal(np.argsort(p), np.argsort(logit))


def test_calibration_stays_modest_on_a_few_separable_rows_and_keeps_an_absent_class():
    scores = np.eye(3)[[0, 0, 2, 2]]
    p = Calibration.of(scores, np.array([0, 0, 2, 2])).apply(scores)
    assert 0.7 < p[0, 0] < 0.97
    assert 0 < p[:, 1].min() <= p[:, 1].max() < 0.2
