import numpy as np
import pytest
from numpy.testing import assert_allclose

from tfs_core import InputError, make_method
from tfs_core.conformal.scoring import RowScorer


def test_a_stump_worked_by_hand():
    # Left out, each of the 24 target rows is still classed rightly, so all score 0. The 6 source
    # rows that agree score 0 too (p = 1), and the 20 that do not score 1 (p = 1/25). The mean p of
    # the first 6 + k is at least 1/2 up to k = 6, so the left leaf has 12 + 3 against 6.
    x, y = np.repeat([0.0, 1.0], 12)[:, None], np.repeat([0, 1], 12)
    source = np.repeat([0.0, 1.0, 0.0], [3, 3, 20])[:, None], np.repeat([0, 1, 1], [3, 3, 20])
    model = make_method("cdtit", ties="paper").fit(x, y, source=source)
    assert model.details_["source_rows"] == 12
    scores = model.predict_proba(np.array([[0.0], [1.0], [np.nan]]))
    assert_allclose(scores[:, 1], [6 / 21, 1, 21 / 36])


def two_causes(n_rows, seed):
    X = np.random.default_rng(seed).integers(2, size=(n_rows, 2))
    return X.astype(float), X[:, 0] | X[:, 1]


def test_each_node_and_feature_gets_its_own_pass_cut(monkeypatch):
    asked, scores = [], RowScorer.scores

    def spy(scorer, features):
        asked.append((features.tolist(), len(scorer.target_rows), len(scorer.source_rows)))
        return scores(scorer, features)

    monkeypatch.setattr(RowScorer, "scores", spy)
    (X, y), (X_source, y_source) = two_causes(60, 0), two_causes(200, 1)
    model = make_method("cdtit").fit(X, y, source=(X_source, y_source))
    root = model.model_.nodes["feature"][0]
    below = ((X[:, root] == 0).sum(), (X_source[:, root] == 0).sum())
    assert asked == [([feature], *sizes) for sizes in [(60, 200), below] for feature in (0, 1)]
    assert (model.predict(X) == y).all()


def test_a_feature_that_is_mirrored_in_the_source_keeps_the_targets_meaning():
    (X, y), (X_source, y_source) = two_causes(60, 0), two_causes(600, 1)
    X_source[:, 1] = 1 - X_source[:, 1]
    accuracy = {
        name: make_method(name, "c45").fit(X, y, source=(X_source, y_source)).score(X, y)
        for name in ("cdtit", "pooled")
    }
    assert accuracy["cdtit"] == 1
    assert accuracy["pooled"] < 0.7


def test_a_bad_tie_rule_is_refused():
    with pytest.raises(InputError, match="ties"):
        make_method("cdtit", ties="half")
