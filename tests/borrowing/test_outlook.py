"""What `relevance` tells of a target without labels."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import tfs_core as tfs
from tfs_core.export.report import make_report


def table(rows, spread, kind, seed):
    """One rule, which explains the less, the narrower `a` is."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    a *= spread
    y = 2 * a + noise if kind == "number" else rng.random(rows) < expit(3 * a)
    return pd.DataFrame({"a": a, "b": b, "y": y})


def test_under_one_rule_the_expected_score_is_the_targets_not_the_sources():
    source, target = table(400, 1, "class", 0), table(2000, 0.4, "class", 1)
    result = tfs.relevance(tfs.Domains(source, target.drop(columns="y")))
    truth, known = roc_auc_score(target["y"], 2 * target["a"]), result.outlook
    assert (result.relation, result.verdict) == ("unclear", "unclear")
    assert known["expected_score"] == pytest.approx(truth, abs=0.05)
    assert known["source_score"] > truth + 0.1
    assert known["covered"] > 0.95
    assert 0.6 < known["domain_auc"] < 0.85
    assert 150 < known["effective_rows"] < 330
    assert "Only labels can test that “if”" in result.summary


def test_a_number_gets_no_expected_score_as_its_level_may_differ_unseen():
    source, target = (table(200, 1, "number", seed) for seed in (0, 1))
    known = tfs.relevance(tfs.Domains(source, target.drop(columns="y"))).outlook
    assert known["source_score"] == pytest.approx(0.8, abs=0.07)
    assert "expected_score" not in known


def test_a_few_labels_do_not_enter_it_and_enough_replace_it():
    source, target = table(80, 1, "class", 0), table(60, 1, "class", 1)

    def known(labels):
        return tfs.relevance(tfs.Domains(source, target.assign(y=labels))).outlook

    assert known(target["y"][:5]) == known(~target["y"][:5]) != {}
    assert known(target["y"][:30]) == {}


def test_without_any_label_there_is_no_score_and_the_rest_is_reported_and_saved(tmp_path):
    source, target = (table(80, 1, "class", seed).drop(columns="y") for seed in (0, 1))
    d = tfs.Domains(source, target, label=None)
    result = tfs.relevance(d)
    assert set(result.outlook) == {"covered", "domain_auc", "effective_rows", "source_rows"}
    assert "loaded without a label" in result.finding
    assert "rows have relatives in the source" in make_report(d, result)
    tfs.save_project(tmp_path / "p.tfs", d, result)
    assert tfs.open_project(tmp_path / "p.tfs").results["relevance"].outlook == result.outlook
