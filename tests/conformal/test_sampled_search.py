import pytest
from numpy.testing import assert_array_equal

import tfs_core as tfs
from tfs_core.conformal.wrapper import search_score

D = tfs.make_planted(600, 80, n_features=4, flipped_labels=0.2).domains


def test_a_sample_scores_the_subsets_and_every_row_is_cut():
    found = tfs.run_wrapper(D, max_rows=200)
    assert found.history["n_kept"].max() <= 160 < len(found.kept)
    assert_array_equal(found.kept, tfs.select_source(D, features=found.features).kept)
    assert "seeded sample of 40 target and 160 source rows" in " ".join(found.notes)
    assert search_score(D, found.features, **found.settings) == (found.score, len(found.kept))


def test_a_limit_above_the_rows_changes_nothing():
    found, exact = tfs.run_wrapper(D, max_rows=680), tfs.run_wrapper(D)
    assert found.history.equals(exact.history)
    assert found.notes == exact.notes


def test_too_small_a_sample_is_refused():
    with pytest.raises(tfs.InputError, match="max_rows"):
        tfs.run_wrapper(D, max_rows=5)


def test_a_tall_table_is_sampled_alike_by_the_function_and_the_method():
    d = tfs.make_planted(3200, 60, n_features=3).domains
    found, exact = (tfs.run_wrapper(d, "knn", exact=way) for way in (False, True))
    assert "2,940 source rows" in found.notes[0]
    assert exact.notes == []
    details = tfs.make_method("cfswit", "knn").fit_problem(d.problem).details_
    assert (details["features"], details["source_rows"]) == (found.features, len(found.kept))
