"""Equal fits are made once within a piece of work, and change no result."""

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

import tfs_core as tfs
from tfs_core.running.reuse import reusing_fits


def test_a_second_analysis_reuses_the_trees_and_answers_the_same(monkeypatch):
    d, fits, fit = tfs.make_planted(1000, 40).domains, [], HistGradientBoostingClassifier.fit
    monkeypatch.setattr(
        HistGradientBoostingClassifier, "fit", lambda *given: fits.append(1) or fit(*given)
    )
    with reusing_fits():
        tfs.find_conflicts(d)
        first = len(fits)
        reused = tfs.relevance(d)
        assert len(fits) == first > 0
    pd.testing.assert_frame_equal(reused.table, tfs.relevance(d).table)
    assert len(fits) > first
