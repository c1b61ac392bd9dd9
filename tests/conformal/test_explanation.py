import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

import tfs_core as tfs
from tfs_core.conformal.reasons import (
    CONFLICTS,
    UNLIKE,
    WEAK,
    nearest_target_rows,
    rule_for_dropped,
)
from tfs_core.conformal.recutting import recut
from tfs_core.conformal.selection import with_rule


@pytest.fixture(scope="module")
def wines():
    """In the target, strong wine is good. The source has 100 strong wines labelled bad."""
    rng = np.random.default_rng(0)

    def rows(count, alcohol, label):
        columns = {"alcohol": rng.normal(alcohol, 0.5, count), "acid": rng.normal(size=count)}
        return pd.DataFrame(columns).assign(y=label)

    source = pd.concat([rows(50, 10, "bad"), rows(50, 14, "good"), rows(100, 14, "bad")])
    return tfs.Domains(source, pd.concat([rows(30, 10, "bad"), rows(30, 14, "good")]))


def test_the_rule_names_the_planted_conflict_and_its_fit_is_counted_right(wines):
    selection = tfs.select_source(wines)
    rule = rule_for_dropped(wines, selection)
    assert rule.clauses[0] in selection.dropped_rule
    assert selection.dropped_rule in selection.findings
    (clause,) = rule.clauses
    assert clause.startswith("class bad with alcohol above")
    described = wines.source.eval(f"y == 'bad' and alcohol > {clause.split()[5]}").to_numpy()
    dropped = (selection.rows["status"] == "dropped").to_numpy()
    assert rule.coverage == pytest.approx(described[dropped].mean(), abs=0.02)
    assert rule.precision == pytest.approx(dropped[described].mean(), abs=0.02)
    assert rule.coverage > 0.9


@pytest.mark.parametrize("flipped", [0, 0.3])
def test_wrong_labels_that_lie_at_random_get_no_rule(flipped):
    for seed in range(5):
        d = tfs.make_planted(600, 60, flipped_labels=flipped, seed=seed).domains
        selection = tfs.select_source(d, threshold=0.65, resamples=0)
        assert selection.share < 0.95
        assert selection.dropped_rule == ""


def test_there_is_no_rule_when_nothing_is_dropped(wines):
    everything = recut(tfs.select_source(wines), threshold=0)
    assert everything.dropped_rule == with_rule(wines, everything).dropped_rule == ""


@pytest.mark.parametrize("outcome", ["class", "number"])
def test_a_wrong_label_is_told_from_a_row_far_away(outcome):
    rng = np.random.default_rng(0)
    source, target = (
        pd.DataFrame(rng.uniform(-1, 1, (n, 2)), columns=["a", "b"]) for n in (200, 80)
    )
    source.loc[:19, ["a", "b"]] = rng.uniform([0.5, -0.5], [0.8, 0.5], (20, 2))
    source.loc[10:19, "b"] += 4
    for rows in (source, target):
        rows["y"] = rows["a"] + 0.1 * rng.normal(size=len(rows))
    source.loc[:19, "y"] *= -1
    if outcome == "class":
        source, target = (rows.assign(y=rows["y"] > 0) for rows in (source, target))
    selection = tfs.select_source(tfs.Domains(source, target, outcome=outcome), threshold=0.8)
    reasons = selection.rows["reason"]
    assert reasons[:20].tolist() == [CONFLICTS] * 10 + [UNLIKE] * 10
    assert reasons[20:][selection.rows["status"] == "dropped"].mode()[0] == WEAK
    assert f"{(reasons == CONFLICTS).sum()} for a label that conflicts" in selection.reasons


def test_nearest_target_rows_equal_scikit_learns(wines):
    X = wines.target[wines.features]
    row = ((wines.source[wines.features] - X.mean()) / X.std(ddof=0)).iloc[[150]]
    distances, rows = NearestNeighbors().fit((X - X.mean()) / X.std(ddof=0)).kneighbors(row)
    found = nearest_target_rows(wines, wines.features, 150)
    assert found.index.tolist() == rows[0].tolist()
    assert found["distance"].to_numpy() == pytest.approx(distances[0])
    assert set(found["y"]) == {"good"}
