import threading

import pytest
from pandas.testing import assert_frame_equal

import tfs_core as tfs
from tfs_core.conformal import subsets
from tfs_core.conformal.wrapper import search_score


@pytest.fixture
def domains(monkeypatch):
    monkeypatch.setattr(subsets, "_LEAST_SECONDS", -1)
    return tfs.make_planted(120, 40, n_features=6, flipped_labels=0.3)[0]


@pytest.mark.parametrize("classifier", ["nb", "knn", "svm", "c45"])
def test_threads_change_nothing(domains, classifier):
    one, three = (tfs.run_wrapper(domains, classifier, 2, n_jobs=n) for n in (1, 3))
    assert_frame_equal(one.history, three.history, check_exact=True)
    assert one.kept.tolist() == three.kept.tolist()


def test_a_stop_leaves_no_thread_behind(domains):
    before, during = threading.active_count(), []

    def stop_at_three(progress):
        during.append(threading.active_count())
        return len(progress.snapshot().history) == 3

    result = tfs.run_wrapper(domains, n_jobs=2, progress=stop_at_three)
    assert (len(result.history), result.finished) == (3, False)
    assert during[-1] > before == threading.active_count()


def test_n_jobs_is_checked(domains):
    with pytest.raises(tfs.InputError, match="n_jobs"):
        tfs.run_wrapper(domains, n_jobs=0)


def test_a_subset_scored_alone_gets_the_searchs_score(domains):
    result = tfs.run_wrapper(domains, patience=1, n_jobs=2, score_on="target")
    last = result.history.iloc[-1]
    assert search_score(domains, last.features, **result.settings) == (last.score, last.n_kept)
