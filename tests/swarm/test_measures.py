import numpy as np
import pandas as pd
import pytest

from tests.swarm import plain
from tfs_core import InputError, complexity

X, Y = np.array([[0], [1], [2], [3], [2], [3], [4], [5]]), list("aaaabbbb")
BY_HAND = {"f1": 5 / 9, "f2": 0.2, "f3": 0.5}
each_measure = pytest.mark.parametrize("name", BY_HAND)


@each_measure
def test_two_overlapping_classes_worked_by_hand(name):
    assert complexity(X, Y, name) == pytest.approx(BY_HAND[name])


@each_measure
def test_constant_features_and_unlabelled_rows_are_ignored(name):
    padded = np.column_stack([np.append(X, 99), np.full(9, 0.1)])
    assert complexity(padded, [*Y, None], name) == pytest.approx(BY_HAND[name])
    assert complexity(np.ones((8, 2)), Y, name) == 1


@each_measure
def test_several_classes_match_the_definition(name):
    rows, labels = plain.clouds(n_classes=4)[1]
    assert complexity(rows, labels, name) == pytest.approx(plain.measure(rows, labels, name))


@each_measure
def test_a_feature_that_is_the_label_is_easiest(name):
    assert complexity([[0], [0], [7], [7]], list("aabb"), name) == 0
    assert complexity(pd.DataFrame({"kind": list("uuvv")}), list("aabb"), name) == 0


def test_classes_overlap_in_the_categories_that_both_hold():
    colours = pd.DataFrame({"colour": ["red"] * 3 + ["grey"] * 2 + ["blue"] * 3})
    assert complexity(colours, Y, "f2") == pytest.approx(1 / 3)
    assert complexity(colours, Y, "f3") == pytest.approx(2 / 8)
    # Over the indicator columns, the scatter within is 2 × 1.5, of 8 - 22 / 8 in all.
    assert complexity(colours, Y, "f1") == pytest.approx(3 / 5.25)


def test_a_gap_takes_the_median():
    gappy, filled = (np.append(X, value)[:, None] for value in (np.nan, 2.5))
    assert complexity(gappy, [*Y, "a"]) == complexity(filled, [*Y, "a"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, Y, "f4"), "Unknown measure"),
        ((X, Y[1:]), "one label for each row"),
        ((X, ["a"] * 8), "two classes"),
        ((np.zeros((8, 2, 2)), Y), "must be a table"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        complexity(*arguments)
