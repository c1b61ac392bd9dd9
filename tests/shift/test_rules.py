"""A rule's words must select the rows that it counts."""

import numpy as np
import pandas as pd
import pytest

import tfs_core as tfs
from tfs_core.shift.rules import find_rule

STEPS = np.arange(120) % 12.0
GAPPY = np.where(np.arange(120) < 24, np.nan, STEPS)


@pytest.mark.parametrize(
    ("values", "marked", "words"),
    [
        (STEPS, STEPS > 7, "x above 7.5"),
        (STEPS + 2000, STEPS <= 7, "x at most 2007.5"),
        (STEPS / 1000 + 42.041, STEPS > 5, "x above 42.046"),
        (GAPPY, np.isnan(GAPPY), "x blank"),
        (GAPPY, ~np.isnan(GAPPY), "x not blank"),
        (GAPPY, ~(GAPPY <= 2), "x blank or above 2.5"),
        (GAPPY, GAPPY > 8, "x above 8.5"),
        (pd.Series(GAPPY % 3).map({0: "a", 1: "b", 2: "c"}), np.isnan(GAPPY), "x blank"),
    ],
)
def test_a_rule_tells_of_blanks_and_keeps_the_digits_that_count(values, marked, words):
    frame = pd.DataFrame({"x": values, "y": np.arange(120) % 2})
    d = tfs.Domains(frame, frame, numeric=["x"] if frame["x"].dtype == float else [])
    rule = find_rule(d, d.encode(frame), marked, ["x"])
    assert (rule.clauses, rule.coverage, rule.precision) == ([f"those with {words}"], 1, 1)
