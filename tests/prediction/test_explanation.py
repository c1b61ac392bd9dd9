import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import tfs_core as tfs


def planted(rule, rows=(600, 100), classes=False, seed=0, **options):
    """`rule(X, is_target)` gives the number, or the log odds."""
    rng, tables = np.random.default_rng(seed), []
    for is_target, size in enumerate(rows):
        X = pd.DataFrame(rng.normal(size=(size, 4)), columns=["bent", "shared", "own", "nothing"])
        X["ward"] = rng.choice(["north", "south", "east"], size)
        y = rule(X, is_target) + rng.normal(0, 0.5, size)
        tables.append(X.assign(y=y > 0 if classes else y))
    return tfs.Domains(*tables, **options)


def four_effects(X, is_target):
    return X.bent**2 - 1.5 + 1.2 * X.shared + 1.5 * is_target * X.own + 2 * (X.ward == "east")


LABELS = {
    "two": lambda y: y > 0,
    "three": lambda y: pd.cut(y, [-99, -1, 1, 99], labels=["a", "b", "c"]).astype(str),
    "log": lambda y: np.exp(y / 4),
    "bounded": lambda y: y.clip(lower=0),
}


def relabelled(d, kind):
    tables = (table.assign(y=LABELS[kind](table.y)) for table in (d.source, d.target))
    return tfs.Domains(*tables, log=kind == "log")


def totals(e):
    return (e.base + e.reasons.sum(axis=1)).to_numpy()


@pytest.mark.parametrize("classes", [False, True])
def test_planted_effects_are_told_apart(classes):
    e = tfs.explain(planted(four_effects, classes=classes))
    table = e.table
    assert table.index[-1] == "nothing"
    assert table.loc[["bent", "shared", "ward"], "borrowed"].min() > 0.6
    assert table.loc["own", "borrowed"] < 0.2
    assert table.loc[["own", "nothing"], "origin"].tolist() == [
        "the target's own",
        "slight or unsure",
    ]
    curves = dict(list(e.curves.groupby("feature")))
    for side in ("source", "target"):
        assert np.corrcoef(curves["bent"][side], curves["bent"]["value"] ** 2)[0, 1] > 0.85
    assert np.ptp(curves["own"]["source"]) < np.ptp(curves["own"]["target"]) / 4
    assert curves["ward"].set_index("category")["target"].idxmax() == "east"
    assert np.allclose(e.curves["borrowed"] + e.curves["changed"], e.curves["target"])


def test_intervals_hold_the_truth_and_narrow_with_labels():
    widths = []
    for labels in (30, 300):
        d = planted(four_effects, (600, labels))
        own = tfs.explain(d).curves.query("feature == 'own'")
        truth = 1.5 * (own["value"] - d.target["own"].mean())
        assert own["share"] @ truth.between(own["low"], own["high"]) > 0.7
        widths.append(own["share"] @ (own["high"] - own["low"]))
    assert widths[1] < 0.7 * widths[0]


def test_a_rule_of_two_columns_is_laid_at_both():
    d = planted(lambda X, _: 2 * np.sign(X.bent * X.own) + X.shared, (1500, 60))
    e = tfs.explain(d)
    assert e.table.loc[["bent", "own"], "acts_with"].tolist() == ["own", "bent"]
    assert e.table.loc[["bent", "own"], "borrowed"].min() > 0.8
    for name in ("bent", "own"):
        assert np.corrcoef(e.reasons[name], np.sign(d.target.bent * d.target.own))[0, 1] > 0.8
    assert e.table.loc["nothing", "importance"] < e.table.loc["own", "importance"] / 3


def test_nothing_is_borrowed_from_noise_and_all_without_labels():
    d = planted(lambda X, is_target: is_target * 2 * X.shared, (200, 60))
    assert tfs.explain(d).table.loc["shared", "borrowed"] < 0.05
    d = planted(four_effects, (200, 60))
    e = tfs.explain(d := d.replace(target=d.target.drop(columns="y")))
    assert np.allclose(e.table["borrowed"], 1)
    assert np.allclose(totals(e), tfs.predict(d).table["predicted"])


def test_an_opposite_effect_is_not_called_borrowed():
    d = planted(lambda X, is_target: (2 - 4 * is_target) * X.own + X.shared + X.bent, (300, 150))
    e = tfs.explain(d.replace(as_is=True))
    assert e.conflicts or e.table.loc["own", "origin"] == "reversed"
    assert any("'own'" in finding or "mended" in finding for finding in e.findings)


@pytest.mark.parametrize("kind", LABELS)
def test_reasons_add_up_to_the_prediction(kind):
    d = relabelled(planted(four_effects, (150, 30)), kind)
    rows = d.source.head(40).assign(ward=["west", None, *d.source.ward[2:40]])
    table = tfs.predict(d, rows, seed=3).table
    e = tfs.explain(d, rows, seed=3, of_class="b" if kind == "three" else None)
    expected = logit(table[f"p({e.of_class})"]) if d.classes else table["predicted"]
    assert np.allclose(totals(e), expected)
    assert list(e.reasons.columns) == d.features
    if kind == "bounded":
        assert (expected == 0).any()
    alone = tfs.explain(d, rows[5:6], seed=3, of_class=e.of_class)
    assert np.allclose(alone.reasons, e.reasons[5:6])


def test_reasons_add_up_with_trees_a_mended_conflict_and_two_sources():
    d = planted(lambda X, _: np.sign(X.bent * X.own) + 3 * X.shared, (1700, 40))
    source = d.source.assign(y=d.source.y.mask(d.source.ward == "east", -d.source.y))
    d = tfs.Domains({"a": source[:900], "b": source[900:]}, d.target)
    rows = d.target.assign(bent=d.target.bent.mask(d.target.index < 5))
    e = tfs.explain(d, rows)
    assert "east" in e.conflicts[0]
    assert np.corrcoef(e.reasons["own"][5:], np.sign(rows.bent * rows.own)[5:])[0, 1] > 0.5
    assert np.allclose(totals(e), tfs.predict(d, rows).table["predicted"])


def test_odd_columns_and_an_unknown_class():
    d = planted(four_effects, (60, 12), classes=True)
    odd = [
        t.assign(same=1.0, rare=(t.index == 0) * 1.0, huge=t.own * 1e12)
        for t in (d.source, d.target)
    ]
    e = tfs.explain(tfs.Domains(*odd))
    assert np.isfinite(e.reasons).all(axis=None)
    assert e.table.loc["same", "importance"] < 1e-3
    assert len(e.figures(d)) == 5
    with pytest.raises(tfs.InputError, match="Unknown class 'maybe'"):
        tfs.explain(d, of_class="maybe")
