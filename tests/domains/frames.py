"""Small tables for the tests of matching."""

import numpy as np
import pandas as pd

from tfs_core import Domains


def table(n_rows, seed, classes=("no", "yes"), **columns):
    """Two weakly useful features `a` and `b`, the label `y`, and any further columns."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.arange(n_rows) % len(classes))
    frame = pd.DataFrame(rng.normal(size=(n_rows, 2)) + 0.7 * codes[:, None], columns=["a", "b"])
    return frame.assign(y=[classes[code] for code in codes], **columns)


def with_column(in_source, in_target, **options):
    """Domains with the further column `c`."""
    source, target = table(len(in_source), 0, c=in_source), table(len(in_target), 1, c=in_target)
    return Domains(source, target, **options)


def said(d, words):
    return any(words in note for note in d.notes)


def assert_same_problem(d, other):
    ours, theirs = d.problem, other.problem
    assert (ours.features, ours.classes) == (theirs.features, theirs.classes)
    np.testing.assert_array_equal(ours.schema.levels, theirs.schema.levels)
    for left, right in ((ours.target, theirs.target), (ours.source, theirs.source)):
        for part in ("X", "y", "groups"):
            np.testing.assert_array_equal(getattr(left, part), getattr(right, part))
