import pytest
from numpy.testing import assert_array_equal

import tfs_core as tfs
from tfs_core.conformal.wrapper import mean_p_curve, search_score

D = tfs.make_planted(600, 80, n_features=4, flipped_labels=0.2).domains


def test_a_sample_scores_the_subsets_and_every_row_is_cut():
    found = tfs.run_wrapper(D, max_rows=200)
    assert found.history["n_kept"].max() <= 160 < len(found.kept)
    assert_array_equal(found.kept, tfs.select_source(D, features=found.features).kept)
    assert "seeded sample of 40 target and 160 source rows" in " ".join(found.notes)
    assert search_score(D, found.features, **found.settings) == (found.score, len(found.kept))


@pytest.mark.parametrize("rule", [{}, {"per_class": False, "cut_by": "set_p", "threshold": 0.3}])
def test_a_subsets_curve_is_that_of_its_cut_on_every_row(rule):
    found = tfs.run_wrapper(D, "knn", max_rows=200, max_evaluations=1, **rule)
    curve = mean_p_curve(D, ["x1", "x3"], **found.settings)
    rows = tfs.select_source(D, "knn", ["x1", "x3"], resamples=0, **rule).rows
    rows = rows.sort_values(["rank"] if rule else ["label", "rank"])
    assert curve["mean_p"].tolist() == pytest.approx(rows["mean_p"].tolist())
    assert_array_equal(curve["kept"], rows["status"] == "kept")
    assert curve["kept"].sum() == search_score(D, ["x1", "x3"], **found.settings)[1]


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
