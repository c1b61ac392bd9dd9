import numpy as np
import pandas as pd
import pytest
from scipy.stats import dirichlet_multinomial, multinomial

import tfs_core as tfs
from tfs_core.shift.screening import Screening


def test_the_evidence_is_a_dirichlet_multinomial_bayes_factor():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"c": rng.choice(list("uvw"), 90), "y": rng.integers(2, size=90)})
    rows.loc[:19, ["c", "y"]] = ["u", 1]
    counts = np.insert(pd.crosstab(rows["y"], rows["c"]).to_numpy(), 0, 0, axis=1)
    shares = (counts.sum(axis=0) + 0.1) / (90 + 0.4)

    def over_chance(row):
        both = dirichlet_multinomial(20 * shares, row.sum()), multinomial(row.sum(), shares)
        return both[0].logpmf(row) - both[1].logpmf(row)

    expected = sum(map(over_chance, counts)) - over_chance(counts.sum(axis=0))
    found = Screening(tfs.Domains(rows, rows[:30], label="y").problem).in_source
    assert found.tolist() == pytest.approx([expected])


@pytest.mark.parametrize("outcome", ["class", "number"])
def test_only_a_feature_that_carries_over_gets_a_high_chance(outcome):
    def draw(rows, sign, seed):
        X = np.random.default_rng(seed).normal(size=(rows, 4))
        y = X[:, 0] + sign * X[:, 1] + X[:, 2] ** 2
        frame = pd.DataFrame(X, columns=["sound", "reversed", "bent", "noise"])
        frame.loc[::10, "sound"] = np.nan
        return frame.assign(y=y > 1 if outcome == "class" else y)

    d = tfs.Domains(draw(800, 1, 0), draw(300, -1, 1), label="y", outcome=outcome)
    assert Screening(d.problem).chances().round().tolist() == [1, 0, 1, 0]
