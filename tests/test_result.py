"""A result knows what it came from."""

import pytest

import tfs_core as tfs
from tfs_core.result import Result


@pytest.fixture(scope="module")
def d():
    return tfs.make_planted(60, 30, n_features=4).domains


def test_a_stopped_result_and_its_snapshots_say_how_much_was_done(d):
    snapshots = []

    def stop_at_twelve(step):
        if step.done == 6:
            snapshots.append(step.snapshot())
        return step.done >= 12

    result = tfs.compare(d, ["pooled"], folds=5, repeats=20, progress=stop_at_twelve)
    assert (result.data_digest, result.share_done) == (d.digest, 0.06)
    assert "(60 rows)" in result.data_name
    assert result.shortfall == "Stopped early at “Comparing”, with 12 of 200 steps done (6%)."
    assert set(result.marked(result.table)["tfs_unfinished"]) == {result.shortfall}
    assert (snapshots[0].data_digest, snapshots[0].share_done) == (d.digest, 0.03)


def test_a_finished_result_has_no_shortfall(d):
    result = tfs.feature_shift(d=d, progress=lambda step: False)
    assert (result.share_done, result.shortfall, result.stopped_at) == (1, "", {})
    assert result.marked(result.table) is result.table


def test_a_stopped_result_of_an_old_project_still_says_so():
    old = Result(settings={}, finished=False)
    assert (old.share_done, old.shortfall) == (None, "Stopped early.")
