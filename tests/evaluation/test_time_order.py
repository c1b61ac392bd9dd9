"""With a time, no held-out figure learns from its future."""

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.spies import Spy
from tfs_core import Domains, compare, gain_by_labels, rank_sources, relevance
from tfs_core.borrowing.gain import AutoValidation


def rows(times, seed):
    """`clock` repeats the time as a feature, so that a spy can read it."""
    rng = np.random.default_rng(seed)
    a, noise = rng.normal(size=(2, len(times)))
    return pd.DataFrame({"a": a, "clock": times + 0.5, "when": times, "y": a + noise > 0})


SOURCE, TARGET = rows(np.arange(0.0, 160), 0), rows(np.arange(100.0, 160), 1)


def timed(source=SOURCE, target=TARGET):
    return Domains(source, target, "y", time="when", numeric=["clock"])


@pytest.mark.parametrize("analysis", [compare, gain_by_labels])
def test_a_method_sees_no_later_row_of_either_domain(analysis):
    Spy.calls.clear()
    result = analysis(timed(), {"spy": Spy()} if analysis is compare else Spy())
    assert len(Spy.calls) >= 4
    for X, _, (X_source, _), tested in Spy.calls:
        assert max(X["clock"].max(), X_source["clock"].max()) <= tested["clock"].min()
    assert "'when'" in result.notes[0]


def test_later_labels_change_no_earlier_prediction_of_auto():
    def flipped(frame):
        return frame.assign(y=frame["y"] ^ (frame["when"] > 140))

    plain, changed = (
        AutoValidation.of(d, 0).held_out().predictions
        for d in (timed(), timed(flipped(SOURCE), flipped(TARGET)))
    )
    np.testing.assert_array_equal(plain[:41], changed[:41])
    assert not np.allclose(plain[55:], changed[55:])


def test_relevance_compare_and_the_ranking_share_those_figures():
    d = timed()
    answer = relevance(d)
    assert answer.gain == compare(d, ["auto"]).table.loc["auto", "gain"]
    assert answer.gain == rank_sources(d, "nb").table.loc[0, "gain"]
    assert answer.gain != relevance(d.replace(time=None, drop=["when"])).gain
    assert any("no fold learns from its future" in note for note in answer.notes)


def test_too_few_labels_for_the_order_are_said_to_be():
    d = timed(target=TARGET[:16])
    for result in relevance(d), compare(d, ["pooled"], "nb", folds=3):
        assert sum("too few to test in the order" in note for note in result.notes) == 1
