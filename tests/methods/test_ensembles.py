"""Boosting and bagging, worked by hand on learners that follow a script."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from tests.methods.cases import held_out_auc, planted, prepared
from tfs_core import make_method
from tfs_core.learners.registry import get_learner
from tfs_core.methods import ensembles
from tfs_core.methods.ensembles import filter_voters


@dataclass
class Answers:
    """Names a class for each row. A row's only feature is its number, standardised."""

    labels: list
    numbers: np.ndarray

    def predict_proba(self, X):
        rows = np.abs(X - self.numbers).argmin(axis=1)
        return np.eye(3)[np.array(self.labels)[rows]]


@dataclass
class Scripted:
    script: list
    seen: list = field(default_factory=list)
    takes_gaps = False

    def fit(self, X, y, schema, weights):
        order = np.argsort(X[:, 0])
        self.seen.append(weights[order] / weights.sum())
        return Answers(self.script[len(self.seen) - 1], X[order, 0])


X, TRUTH = np.arange(9.0)[:, None], [0, 0, 1, 1, 2, 2, 0, 1, 2]


def missing(*rows):
    return [(label + 1) % 3 if row in rows else label for row, label in enumerate(TRUTH)]


def boost(name, script):
    """Six target rows and three source rows, of three classes."""
    method, learner = make_method(name, rounds=len(script)), Scripted(script)
    method._learner = lambda: learner
    return method.fit(X[:6], TRUTH[:6], source=(X[6:], TRUTH[6:])), learner.seen


@pytest.mark.parametrize(("name", "factor"), [("tradaboost", 1), ("dynamic_tradaboost", 2.5)])
def test_one_round_of_weights(name, factor):
    _, seen = boost(name, [missing(0, 8), missing()])
    # ε = 1/6, so β_t = (1/6) / (5/6 · 2) = 1/10 and K(1 − ε) = 2.5.
    beta = 1 / (1 + np.sqrt(2 * np.log(3) / 2))
    expected = np.array([10, 1, 1, 1, 1, 1, factor, factor, factor * beta])
    assert_allclose(seen, [np.full(9, 1 / 9), expected / expected.sum()])


def test_the_later_half_votes_with_log_of_one_over_beta():
    method, _ = boost("tradaboost", [missing(0), missing(1), missing(2), missing(3)])
    # The target's weights sum to 6, 15, 42 and 123, and each round misses a row of weight 1.
    third, fourth = np.log(41 * 2), np.log(122 * 2)
    expected = np.array([[1, 0, 0], [0, fourth, third]]) / [[1], [third + fourth]]
    assert_allclose(method.predict_proba(X[[0, 2]]), expected)


def test_a_perfect_learner_leaves_a_perfect_vote():
    method, _ = boost("tradaboost", [missing()] * 4)
    assert_array_equal(method.predict(X), TRUTH)


def test_a_round_below_chance_has_no_vote_but_still_weighs_the_source_down():
    method, seen = boost("dynamic_tradaboost", [missing(0), missing(*range(7))] * 2)
    assert method.details_["voters"] == 1
    assert_array_equal(method.predict(X), missing(0))
    ratios = seen[2] / seen[1]
    assert_allclose(np.delete(ratios, 6), ratios[0])
    assert ratios[6] < ratios[0]


def test_no_round_above_chance_still_leaves_a_model():
    method, _ = boost("tradaboost", [missing(*range(9))] * 3)
    assert_allclose(method.predict_proba(X).sum(axis=1), 1)


def test_trbagg_adds_the_best_voters_first_and_only_those_that_do_no_harm():
    y = np.array([0, 0, 1, 1])
    said = [[1, 0, 1, 1], [1, 1, 0, 0], [0, 1, 1, 1], [0, 0, 1, 1]]
    # Mistakes: 1 alone; ½ with the perfect voter (a tie); 0 with voter 2; 1 with the worst.
    assert filter_voters([np.eye(2)[labels] for labels in said], y) == [0, 3, 2]


def test_trbagg_keeps_only_the_target_model_when_the_source_is_flipped():
    problem, test = planted(flipped_labels=1.0, separation=2.0)
    method = make_method("trbagg", rounds=20).fit_problem(problem)
    alone = make_method("target_only").fit_problem(problem).predict_encoded(test.X)
    assert_allclose(method.predict_encoded(test.X), alone)


def test_double_bootstrap_keeps_the_source_rows_with_true_labels():
    task = planted(flipped_labels=0.6, separation=5.0)
    method = make_method("double_bootstrap", rounds=20)
    assert held_out_auc(method, *task) == 1
    assert method.details_["source_rows"] == 80
    shares = make_method("double_bootstrap", rounds=20, voting="hard").fit_problem(planted()[0])
    votes = shares.predict_encoded(planted()[1].X) * 20
    assert_allclose(votes, votes.round())
    assert len(np.unique(votes.round())) > 10


def test_soft_votes_rank_a_rare_class_better_than_hard_ones():
    problem, test = planted(balance=[9, 1], separation=1.0)
    soft, hard = (
        held_out_auc(make_method("trbagg", rounds=10, voting=voting), problem, test)
        for voting in ("soft", "hard")
    )
    assert soft > hard + 0.05


@pytest.mark.parametrize("classifier", ["svm", "c45"])
def test_bootstraps_by_weights_equal_those_by_repeated_rows(classifier, monkeypatch):
    problem, learner = prepared(), get_learner(classifier)

    def third_draw():
        draws = ensembles.bootstraps(
            learner, problem.source, problem.schema, np.random.default_rng(0)
        )
        return [next(draws) for _ in range(3)][-1].predict_proba(problem.target.X)

    fast = third_draw()
    monkeypatch.setattr(ensembles, "_MOST_REUSED_ROWS", 0)
    assert_allclose(fast, third_draw(), atol=2e-3)


@pytest.mark.parametrize("classifier", ["nb", "logistic"])
def test_a_rare_third_class_does_not_spoil_boosting_on_the_other_two(classifier):
    def auc(seed, rare):
        rng, y = np.random.default_rng(seed), np.arange(960) % 2
        X = rng.normal(size=(960, 5)) + y[:, None] * [1.2, 0.8, 0.5, 0, 0]
        y[:rare] = 2
        method = make_method("tradaboost", classifier)
        method.fit(X[:60], y[:60], source=(X[60:460], y[60:460]))
        return roc_auc_score(y[460:], method.predict_proba(X[460:])[:, 1])

    assert np.mean([auc(seed, 2) - auc(seed, 0) for seed in range(4)]) > -0.05
