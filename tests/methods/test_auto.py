import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from tfs_core import Domains, InputError, make_method, make_planted, predict
from tfs_core.borrowing.source_models import fit_sources


def pair(rows, seed, **dials):
    table = make_planted(rows, seed=seed, **dials)[0].source
    return table.drop(columns="y"), table["y"]


FRESH = pair(1500, 99)


def gain(source, labels=30, draws=4):
    def auc(seed, source):
        model = make_method("auto").fit(*pair(labels, 50 + seed), source=source)
        return roc_auc_score(FRESH[1], model.predict_proba(FRESH[0])[:, 1])

    return np.mean([auc(seed, source) - auc(seed, None) for seed in range(draws)])


@pytest.mark.parametrize(
    ("dials", "least"),
    [({}, 0.03), ({"flipped_labels": 1.0}, 0.02), ({"shuffled_labels": 1.0}, -0.01)],
)
def test_it_gains_from_a_source_that_knows_something_and_loses_by_none(dials, least):
    assert gain(pair(400, 1, **dials)) > least


def test_each_source_is_weighed_by_its_own_evidence():
    sources = {"good": pair(300, 1), "flipped": pair(300, 2, flipped_labels=1.0)}
    assert gain(sources) > 0.02
    model = make_method("auto").fit(*pair(60, 3), source=sources)
    assert model.details_["conflicts"] == ["source is flipped"]


@pytest.mark.parametrize("labelled", [8, 0])
def test_the_source_supplies_the_classes_that_the_labels_lack(labelled):
    X, y = pair(60, 3)
    y = y.where((y == 0) & ((y == 0).cumsum() <= labelled))
    model = make_method("auto").fit(X, y, source=pair(300, 1))
    assert model.classes_.tolist() == [0, 1]
    assert roc_auc_score(FRESH[1], model.predict_proba(FRESH[0])[:, 1]) > 0.85
    with pytest.raises(InputError, match="two classes"):
        make_method("auto").fit(X, y)


def test_its_probabilities_follow_the_targets_balance_and_are_those_of_predict():
    rare = {"balance": [85, 15]}
    (X, y), (X_new, y_new), source = pair(100, 3, **rare), pair(1500, 4, **rare), pair(400, 1)
    model = pickle.loads(pickle.dumps(make_method("auto").fit(X, y, source=source)))
    p = model.predict_proba(X_new)[:, 1]
    for part in (p < 0.1, p >= 0.1):
        assert p[part].mean() == pytest.approx(y_new[part].mean(), abs=0.05)
    d = Domains(source[0].assign(y=source[1]), X.assign(y=y))
    assert_allclose(predict(d, X_new[:20], method="auto").table["p(1)"], p[:20])


def test_large_tables_are_sampled_with_a_note_and_keep_a_small_source_whole(monkeypatch):
    monkeypatch.setattr("tfs_core.borrowing.source_models._MOST_ROWS", 300)
    monkeypatch.setattr("tfs_core.borrowing.model._LADDER", ((20, None), (40, 3)))
    monkeypatch.setattr("tfs_core.borrowing.model._MOST_LABELS", 40)
    sources = {"noise": pair(3000, 1, shuffled_labels=1.0), "good": pair(140, 2)}
    model = make_method("auto").fit(*pair(90, 3), source=sources)
    assert [("300 of the 3,140" in n, "40 of 90" in n) for n in model.notes_[-2:]] == [
        (True, False),
        (False, True),
    ]
    assert roc_auc_score(FRESH[1], model.predict_proba(FRESH[0])[:, 1]) > 0.86


def test_a_shuffled_source_with_a_hint_of_signal_by_chance_changes_next_to_nothing():
    problem = make_planted(400, 30)[0].problem
    placebos = (problem.with_placebo(np.random.default_rng(seed)) for seed in range(60))
    lucky = next(p for p in placebos if 0.5 < fit_sources(p, 0).together.ridge.evidence < 3)
    found = [make_method("auto").fit_problem(p) for p in (lucky, problem.without_source())]
    assert_allclose(*(model.predict_encoded(problem.target.X) for model in found), atol=0.005)
