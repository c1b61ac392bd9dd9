from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfs_core as tfs
from tfs_core.problem.class_scores import nonconformity

few_scores = st.lists(st.integers(0, 6), min_size=1, max_size=6)
many_scores = st.lists(st.integers(0, 9), min_size=1, max_size=30)


def enumerated_set_p(target, source):
    sums = [sum(subset) for subset in combinations(target + source, len(source))]
    return sum(total >= sum(source) for total in sums) / len(sums)


def plain_p(target, score, weight):
    above = sum(t > score for t in target)
    return (above + weight * target.count(score) + 1) / Fraction(len(target) + 1)


def test_the_papers_worked_example():
    found = [tfs.set_p_value([1, 4, 5], [2, 3, 6][:size]) for size in (1, 2, 3)]
    assert found == [0.75, 0.8, 0.5]
    assert {p.method for p in found} == {"exact"}
    cut = tfs.pass_cut([1, 4, 5], [6, 3, 2])
    assert cut.order.tolist() == [2, 1, 0]
    assert cut.p.tolist() == [0.75, 0.75, 0.25]
    assert cut.mean_p.tolist() == pytest.approx([0.75, 0.75, 1.75 / 3])
    assert cut.set_p.tolist() == [0.75, 0.8, 0.5]


def test_a_tie_counts_half_or_in_full():
    assert tfs.p_values([1, 1, 1], [1]).tolist() == [0.625]
    assert tfs.p_values([1, 1, 1], [1], ties="paper").tolist() == [1.0]


@given(few_scores, few_scores)
def test_set_p_equals_enumeration_whatever_the_rounding(target, source):
    tenths = tfs.set_p_value(np.array(target) / 10, np.array(source) / 10)
    assert tenths == pytest.approx(enumerated_set_p(target, source))


@pytest.mark.parametrize(
    ("n_target", "n_source", "method"), [(12, 15, "permutation"), (80, 600, "normal")]
)
@pytest.mark.parametrize("offset", [-0.04, 0.0, 0.04])
def test_estimated_set_p_agrees_with_plain_sampling(n_target, n_source, method, offset):
    rng = np.random.default_rng(1)
    target, source = rng.beta(0.5, 1, n_target), rng.beta(0.5, 1, n_source) + offset
    pools = rng.permuted(np.tile(np.concatenate([target, source]), (8000, 1)), axis=1)
    p = tfs.set_p_value(target, source)
    assert p.method == method
    assert p == pytest.approx(np.mean(pools[:, :n_source].sum(axis=1) >= source.sum()), abs=0.03)
    assert tfs.pass_cut(target, source).set_p[-1] == pytest.approx(p)


@given(many_scores, many_scores, st.sampled_from([0, 3, 5, 7, 10]), st.booleans(), st.booleans())
def test_pass_equals_a_plain_implementation(target, source, tenths, paper, correction):
    weight = Fraction(1) if paper else Fraction(1, 2)
    level = Fraction(tenths, 10) + correction * Fraction(1, 2 * (len(target) + 1))
    prefix = sorted(range(len(source)), key=source.__getitem__)
    while prefix and sum(plain_p(target, source[i], weight) for i in prefix) < level * len(prefix):
        prefix.pop()
    cut = tfs.pass_cut(
        target, source, "paper" if paper else "mid", threshold=tenths / 10, correction=correction
    )
    assert cut.kept.tolist() == sorted(prefix)


def test_pass_may_keep_none_or_all():
    assert tfs.pass_cut([1, 2, 3], [8, 9]).kept.tolist() == []
    assert tfs.pass_cut([1, 2, 3], [0, 0]).kept.tolist() == [0, 1]
    assert tfs.pass_cut([1, 2, 3], []).kept.tolist() == []


def test_the_cut_by_set_p_takes_the_longest_prefix_though_the_curve_dips():
    cut = tfs.pass_cut([1, 4, 5], [2, 3, 6], threshold=0.78, cut_by="set_p")
    assert cut.kept.tolist() == [0, 1]


def test_scores_keep_tiny_values_apart_and_equal_sums_tied():
    shares = np.array([[1, 1e-30, 0], [1, 1e-40, 0], [0.4, 0.2, 0.4], [0.4, 0.6, 0.0]])
    scores = nonconformity(shares, np.zeros(4, dtype=int))
    assert scores[0] > scores[1] > 0
    assert scores[2] == scores[3] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tfs.p_values([], [1]), "no target scores"),
        (lambda: tfs.p_values([1], [np.nan]), "finite"),
        (lambda: tfs.p_values([1], ["a"]), "numbers"),
        (lambda: tfs.p_values([1], [1], ties="full"), "mid, paper"),
        (lambda: tfs.set_p_value([1], []), "source score"),
        (lambda: tfs.pass_cut([1], [1], threshold=2), "from 0 to 1"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(tfs.InputError, match=words):
        call()
