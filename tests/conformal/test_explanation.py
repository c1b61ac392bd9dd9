import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors

import tfs_core as tfs
from tfs_core.conformal.explanation import describe_dropped, nearest_target_rows
from tfs_core.conformal.selection import recut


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
    rule = describe_dropped(wines, selection)
    (clause,) = rule.clauses
    assert clause.startswith("class bad with alcohol above")
    described = wines.source.eval(f"y == 'bad' and alcohol > {clause.split()[5]}").to_numpy()
    dropped = (selection.rows["status"] == "dropped").to_numpy()
    assert rule.coverage == pytest.approx(described[dropped].mean(), abs=0.02)
    assert rule.precision == pytest.approx(dropped[described].mean(), abs=0.02)
    assert rule.coverage > 0.9


def test_there_is_no_rule_when_nothing_is_dropped(wines):
    assert describe_dropped(wines, recut(tfs.select_source(wines), threshold=0)) is None


def test_nearest_target_rows_equal_scikit_learns(wines):
    X = wines.target[wines.features]
    row = ((wines.source[wines.features] - X.mean()) / X.std(ddof=0)).iloc[[150]]
    distances, rows = NearestNeighbors().fit((X - X.mean()) / X.std(ddof=0)).kneighbors(row)
    found = nearest_target_rows(wines, tfs.select_source(wines), 150)
    assert found.index.tolist() == rows[0].tolist()
    assert found["distance"].to_numpy() == pytest.approx(distances[0])
    assert set(found["y"]) == {"good"}
