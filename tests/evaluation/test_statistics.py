import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from tfs_core.borrowing.gain import Gain
from tfs_core.evaluation.verdicts import holm, in_words
from tfs_core.problem.scorers import AucScorer, Estimate, side_metrics


def scored(n_classes, seed, per_class=12, repeats=3):
    """Labels, equal folds, and two methods' scores with plenty of ties."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(n_classes), per_class)
    deal = np.arange(per_class) % 4
    folds = np.array(
        [np.concatenate([rng.permutation(deal) for _ in range(n_classes)]) for _ in range(repeats)]
    )
    chances = (np.eye(n_classes)[y] + 2) / (1 + 2 * n_classes)
    first, second = rng.multinomial(4, chances, size=(2, repeats, len(y))) / 4
    return y, folds, first, second


def textbook_delong(y, first, second):
    """DeLong, DeLong and Clarke-Pearson (1988), from the table of all pairs."""
    wins = np.array([np.sign(s[y == 1, None] - s[y == 0]) / 2 + 0.5 for s in (first, second)])
    m, n = wins.shape[1:]
    covariance = np.cov(wins.mean(axis=2)) / m + np.cov(wins.mean(axis=1)) / n
    return wins.mean(axis=(1, 2)), np.sqrt([1, -1] @ covariance @ [1, -1])


@pytest.mark.parametrize("seed", range(5))
def test_equal_folds_give_the_textbook_delong_test(seed):
    y, folds, first, second = scored(2, seed)
    scorer = AucScorer(y, np.arange(len(y)), folds, 2)
    a, b = scorer.score(first), scorer.score(second)
    aucs, error = textbook_delong(y, first.mean(axis=0)[:, 1], second.mean(axis=0)[:, 1])
    assert [a.value, b.value] == pytest.approx(aucs)
    assert scorer.error_of(a.components - b.components)[0] == pytest.approx(error)


def test_one_auc_has_the_error_and_freedom_of_brunner_and_munzel():
    y, folds, scores, _ = scored(2, 0)
    scorer = AucScorer(y, np.arange(len(y)), folds, 2)
    area = scorer.score(scores)
    error, freedom = scorer.error_of(area.components)
    mean = scores.mean(axis=0)[:, 1]
    t, p = stats.brunnermunzel(mean[y == 0], mean[y == 1])
    assert (area.value - 0.5) / error == pytest.approx(t)
    assert 2 * stats.t.sf(abs(t), freedom) == pytest.approx(p)


def test_several_classes_match_scikit_learn_and_the_jackknife():
    y, folds, scores, _ = scored(3, 0, per_class=24)
    mean = scores.mean(axis=0)
    scorer = AucScorer(y, np.arange(len(y)), folds, 3)
    area = scorer.score(scores)
    assert area.value == pytest.approx(metrics.roc_auc_score(y, mean, multi_class="ovr"))
    left_out = [
        metrics.roc_auc_score(np.delete(y, row), np.delete(mean, row, 0), multi_class="ovr")
        for row in range(len(y))
    ]
    jackknife = np.sqrt((len(y) - 1) * np.var(left_out))
    assert scorer.error_of(area.components)[0] == pytest.approx(jackknife, rel=0.02)


def test_copies_in_a_group_add_no_certainty():
    y, folds, scores, _ = scored(2, 0)

    def error(rows):
        scorer = AucScorer(y[rows], rows, folds[:, rows], 2)
        return scorer.error_of(scorer.score(scores[:, rows]).components)

    assert error(np.tile(np.arange(len(y)), 5)) == pytest.approx(error(np.arange(len(y))))


def test_uneven_folds_are_ranked_apart_worked_by_hand():
    # Fold 0 has one row of each class and an AUC of 1; fold 1 has one and two, and ½.
    y, folds = np.array([0, 1, 0, 1, 1]), np.array([[0, 0, 1, 1, 1]])
    positive = np.array([[0.8, 0.9, 0.2, 0.1, 0.3]])
    scorer = AucScorer(y, np.arange(5), folds, 2)
    scores = np.stack([1 - positive, positive], axis=-1)
    expected = np.average([1, 1 / 2], weights=[1 * 1 / 2, 1 * 2 / 3])
    assert scorer.score(scores).value == pytest.approx(expected)
    rates = np.linspace(0, 1, 1001)
    assert np.trapezoid(scorer.roc(scores, rates), rates) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_other_metrics_match_scikit_learn(n_classes):
    y, folds, scores, _ = scored(n_classes, 1, repeats=1)
    given = scores[0][:, 1] if n_classes == 2 else scores[0]
    assert side_metrics(y, scores, folds) == pytest.approx(
        {
            "balanced_accuracy": metrics.balanced_accuracy_score(y, scores[0].argmax(axis=1)),
            "average_precision": metrics.average_precision_score(y, given),
            "brier": metrics.brier_score_loss(y, given),
        }
    )


def test_holm_worked_by_hand():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6])


def gain_of(baseline, value, error=0.02):
    method, alone = (Estimate(auc, 0.05, 50) for auc in (baseline + value, baseline))
    return Gain(Estimate(value, error, 30), method, alone, rarest=30)


@pytest.mark.parametrize("baseline", [0.35, 0.5, 0.85])
def test_verdict_interval_and_p_agree(baseline):
    for value in np.linspace(-0.15, 0.15, 61):
        gain = gain_of(baseline, value)
        low, high = gain.interval()
        assert low < value < high
        assert (gain.verdict() != "unclear") == (gain.p < 0.05)
        assert (gain.verdict(family=10) != "unclear") == (gain.p < 0.005)


def test_beating_an_unlucky_baseline_is_no_help_unless_it_beats_guessing():
    assert gain_of(0.3, 0.22).verdict() == "unclear"
    assert gain_of(0.6, 0.22).verdict() == "helps"


def test_a_perfect_ranking_of_six_rows_proves_nothing():
    y = np.repeat([0, 1], 3)
    scorer = AucScorer(y, np.arange(6), np.array([[0, 1, 2, 0, 1, 2]]), 2)
    perfect, blind = scorer.score(np.eye(2)[y][None]), scorer.score(np.full((1, 6, 2), 0.5))
    gain = Gain(*map(scorer.estimate, (perfect - blind, perfect, blind)), scorer.rarest)
    assert (gain.value, gain.verdict()) == (pytest.approx(0.5), "unclear")


def test_the_variance_is_unbiased_where_delong_counts_pairs_twice():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 15)
    scorer = AucScorer(y, np.arange(30), np.zeros((1, 30), dtype=int), 2)
    gains, ours, textbook = [], [], []
    for _ in range(1500):
        first = rng.normal(size=(1, 30, 2))
        difference = scorer.score(first + rng.normal(0, 0.15, first.shape)) - scorer.score(first)
        gains.append(difference.value)
        ours.append(scorer.estimate(difference).error ** 2)
        textbook.append(scorer.error_of(difference.components)[0] ** 2)
    assert np.mean(ours) == pytest.approx(np.var(gains), rel=0.12)
    assert np.mean(textbook) > 1.3 * np.var(gains)


def test_more_labels_is_what_a_gain_that_stayed_would_need():
    gain = gain_of(0.85, 0.02)
    more = gain.more_labels(60)
    errors = [0.02 * (60 / (60 + share * more)) ** 0.5 for share in (0.7, 1.3)]
    assert [gain_of(0.85, 0.02, error).verdict() for error in errors] == ["unclear", "helps"]
    low, high = gain.interval()
    row = {"auc": 0.87, "gain": gain.value, "low": low, "high": high, "more_labels": more}
    words = in_words(pd.DataFrame([row | {"verdict": "unclear"}], ["blend"]), "blend", "", 60)
    assert f"from {low:+.3f} to {high:+.3f}" in words
    assert "settle" not in words


def test_a_gain_just_short_of_a_verdict_still_needs_labels():
    """2.02 errors: past the normal quantile, and short of Student's at 20 degrees of freedom."""
    gain = Gain(Estimate(0.143, 0.05, 20), Estimate(0.9, 0.02, 20), Estimate(0.8, 0.02, 20), 20)
    assert gain.verdict() == "unclear"
    assert gain.more_labels(50) == 4
