"""Classes matched by name, and the rows that are set aside."""

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import assert_same_problem, said, table
from tfs_core import Domains, InputError, feature_shift, make_planted, run_wrapper, select_source


def labelled(in_source, in_target, **options):
    return Domains(table(60, 0, in_source), table(30, 1, in_target), **options)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (("NO", " yes"), ("No", "Yes")),
        ((0.0, 1.0), (0, 1)),
        (("0", "1.0"), (0, 1)),
        ((False, True), (0, 1)),
        ((0, 1), (False, True)),
        (("FALSE", "TRUE"), (False, True)),
        (("non_smoker", "Smoker."), ("non-smoker", "smoker")),
        (("not  ill", "mu\u0308de"), ("not ill", "müde")),
    ],
)
def test_spellings_of_a_class_are_matched_to_the_targets(theirs, ours):
    d = labelled(theirs, ours)
    assert_same_problem(d, labelled(ours, ours))
    assert set(map(str, d.source["y"])) == set(map(str, ours))


def test_classes_that_differ_by_a_sign_or_a_digit_stay_apart():
    classes = ("A", "A-", "A+", "1-2", "1 2", "12", "1.2")
    assert sorted(labelled(classes, classes).classes) == sorted(classes)


def test_a_source_class_that_the_target_lacks_is_set_aside_by_name():
    d = labelled(("a", "b", "c"), ("c", "b"))
    assert d.classes == ["b", "c"]
    assert list(d.set_aside) == list(np.flatnonzero(d.source["y"] == "a"))
    assert said(d, "20 source rows with a class that the target lacks ('a')")
    rows = d.problem.source
    assert [d.classes[code] for code in rows.y] == d.source["y"][rows.positions].tolist()


def test_a_target_class_that_the_source_lacks_keeps_its_column():
    d = labelled(("b", "c"), ("a", "b", "c"))
    assert (d.classes, d.set_aside) == (["a", "b", "c"], {})
    assert said(d, "no row of class 'a' in source")
    assert select_source(d).beliefs.shape == (60, 3)


def test_no_class_in_common_lists_both_sides_and_can_be_matched_by_hand():
    with pytest.raises(InputError, match=r"target has 'no' and 'yes'.*source has 0 and 1"):
        labelled((0, 1), ("no", "yes"))
    d = labelled((0, 1), ("no", "yes"), match_classes={0: "no", "1.0": "yes"})
    assert_same_problem(d, labelled(("no", "yes"), ("no", "yes")))


def test_classes_can_be_swapped_or_merged_by_hand():
    swapped = labelled((1, 0), (0, 1), match_classes={0: 1, 1: 0})
    assert_same_problem(swapped, labelled((0, 1), (0, 1)))
    merged = labelled((0, 1, 2), (0, 1), match_classes={2: 1})
    assert np.bincount(merged.problem.source.y).tolist() == [20, 40]


def test_classes_stand_in_natural_order_with_the_positive_last():
    stages = ("stage 10", "stage 2", "stage 1")
    assert labelled(stages, stages).classes == ["stage 1", "stage 2", "stage 10"]
    d = labelled(("ill", "well"), ("ill", "well"), positive="ILL")
    assert (d.classes, d.positive) == (["well", "ill"], "ill")
    against_rest = labelled((*stages, "other"), stages, positive="stage 2")
    assert against_rest.classes == ["not stage 2", "stage 2"]
    assert np.bincount(against_rest.problem.source.y).tolist() == [45, 15]


@pytest.mark.parametrize(
    ("values", "cuts", "classes", "counts"),
    [
        ((4, 5, 6, 7, 8), [7, 6], ["≤ 5", "6", "≥ 7"], [12, 6, 12]),
        ((4, 5, 6, 7, 8), [5, 8], ["≤ 4", "5 to 7", "≥ 8"], [6, 18, 6]),
        ((0.5, 1.0, 2.5), [1, 2.5], ["< 1", "1 to < 2.5", "≥ 2.5"], [10, 10, 10]),
    ],
)
def test_a_cut_is_the_lowest_value_of_its_class(values, cuts, classes, counts):
    d = labelled(values, values, cuts=cuts)
    assert d.classes == classes
    assert np.bincount(d.problem.target.y).tolist() == counts


@pytest.mark.parametrize(
    ("classes", "options", "words"),
    [
        (("a",), {}, "the one class 'a'"),
        ((1, 2), {"cuts": [5]}, "cut it elsewhere"),
        (("a", "b"), {"cuts": [5]}, "cannot be cut"),
        (("a", "b"), {"positive": "c"}, "choose among 'a' and 'b'"),
        ((None,), {}, "No source row has a value"),
        (([1], [2]), {}, "neither numbers nor text"),
    ],
)
def test_an_unusable_label_names_its_cause(classes, options, words):
    with pytest.raises(InputError, match=words):
        labelled(classes, classes, **options)


def test_unlabelled_target_rows_are_kept_apart():
    d = labelled(("no", "yes"), ("no", "yes", "?", None, -9), missing={"y": [-9]})
    assert (d.classes, len(d.problem.target), len(d.problem.unlabelled)) == (["no", "yes"], 12, 18)
    assert list(d.problem.target.positions) == list(np.flatnonzero(d.target["y"].notna()))
    assert said(d, "18 rows without a label")


@pytest.mark.parametrize("target", [table(30, 1).drop(columns="y"), table(30, 1, [None])])
def test_without_target_labels_shift_works_and_pass_says_what_it_needs(target):
    d = Domains(table(60, 0), target)
    assert d.classes == ["no", "yes"]
    assert feature_shift(d).table["p"].notna().all()
    with pytest.raises(InputError, match="label a few rows of each class"):
        select_source(d)


@pytest.mark.parametrize("select", [select_source, run_wrapper])
def test_kept_points_at_the_users_rows_when_some_are_set_aside(select):
    planted = make_planted(80, 40, n_features=2, n_informative=2, flipped_labels=0.5).domains
    clean, target = (f.set_axis(list("aby"), axis=1) for f in (planted.source, planted.target))
    unusable = pd.concat([table(4, 2, ["other"]), table(4, 3, [None]), clean[["y"]][:3]])
    mixed = pd.concat([clean, unusable]).sample(frac=1, random_state=0)
    d = Domains({"first": mixed[:50], "second": mixed[50:]}, target)
    reasons = pd.Series(d.set_aside).value_counts().to_dict()
    assert reasons == {
        "a class that the target lacks": 4,
        "no label": 4,
        "no value for any feature": 3,
    }
    kept, expected = select(d).kept, select(Domains(clean, target)).kept
    assert len(d.source) == 91
    assert 0 < len(expected) < 80
    assert list(kept) == sorted(kept)
    assert sorted(mixed["a"].iloc[kept]) == sorted(clean["a"].iloc[expected])
