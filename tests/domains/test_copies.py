"""No copy of a held-out row, exact or near, stays in training, and honest rows are left alone."""

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import said, table
from tfs_core import Domains

SOURCE, TARGET = table(200, 0), table(100, 1)


def test_copies_of_target_rows_leave_the_source_with_their_twin():
    d = Domains(pd.concat([SOURCE, TARGET[:10]]), TARGET)
    assert said(d, "10 target rows also in the source")
    training, _ = d.problem.hold_out(np.arange(100) < 4)
    assert set(range(210)) - set(training.source.positions) == {200, 201, 202, 203}
    loose = d.replace(group_duplicates=False)
    assert said(loose, "flatters")
    assert len(loose.problem.hold_out(np.arange(100) < 4)[0].source) == 210


def test_equal_rows_of_a_few_categories_are_chance_and_no_copies():
    d = Domains(*(f.assign(a=f["a"] > 0, b=f["b"] > 0) for f in (SOURCE, TARGET)))
    assert d.advice == []
    assert len(set(d.problem.target.groups)) == 100
    assert len(d.problem.hold_out(np.arange(100) < 10)[0].source) == 200


def yes_or_no(rows, columns, share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    answers = pd.DataFrame(rng.random((rows, columns)) < share).add_prefix("q")
    return answers.assign(y=rng.integers(0, 2, rows))


def twins_left_in_training(d, twins):
    """With the first ten target rows held out. `twins` are their positions in the source."""
    training, _ = d.problem.hold_out(np.arange(len(d.target)) < 10)
    return set(twins) & set(training.source.positions)


@pytest.mark.parametrize(("columns", "share"), [(10, 0.5), (15, 0.5), (25, 0.2)])
def test_copies_are_told_from_chance_twins_among_yes_or_no_answers(columns, share):
    source = yes_or_no(500, columns, share)
    copied = Domains(source, source[:100])
    assert said(copied, "also in the source")
    assert not twins_left_in_training(copied, range(10))
    for seed in range(1, 11):
        assert not said(Domains(source, yes_or_no(100, columns, share, seed)), "copies")


def test_one_hot_columns_of_a_few_categories_hold_no_copies():
    rng = np.random.default_rng(0)
    rows = pd.get_dummies(pd.DataFrame(rng.choice(list("abc"), (160, 3))))
    rows["y"] = rng.integers(0, 2, 160)
    assert len(set(Domains(rows[:60], rows[60:]).problem.target.groups)) == 100


def test_copies_are_found_in_single_precision_and_in_a_source_that_lacks_a_column():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)).round(2)).add_prefix("q")
    rows["y"] = np.arange(300) % 2
    partial = {"A": rows[:200].drop(columns="q3"), "B": rows[200:]}
    for source in (rows.astype("float32"), partial):
        d = Domains(source, rows[:100])
        assert said(d, "100 target rows also in the source")
        assert twins_left_in_training(d, range(20)) == set(range(10, 20))


@pytest.mark.parametrize("column", ["q0", "q3"])
@pytest.mark.parametrize("alter", [lambda x: x + 0.5, lambda x: 2.2 * x, lambda x: x.values[::-1]])
def test_copies_are_found_though_one_column_was_altered(column, alter):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)).round(2)).add_prefix("q")
    rows["y"] = np.arange(300) % 2
    source = rows[:200].assign(**{column: alter(rows[column][:200])})
    assert said(Domains(source, rows[:60]), "60 target rows also in the source")
    assert not said(Domains(source, rows[200:]), "also in the source")


def test_a_column_that_a_source_lacks_still_tells_target_rows_apart():
    target = pd.concat([TARGET, TARGET[:1].assign(b=9.5)], ignore_index=True)
    d = Domains({"A": SOURCE[:100].drop(columns="b"), "B": SOURCE[100:]}, target)
    assert len(set(d.problem.target.groups)) == 101


def measured(rows, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, columns))
    return pd.DataFrame(values).add_prefix("q").assign(y=np.arange(rows) % 2)


SAVED_OTHERWISE = {
    "rounded twice": lambda source, target: (source.round(3), target.round(4)),
    "one decimal": lambda source, target: (source, target.round(1)),
    "three digits": lambda source, target: (source.map(lambda v: float(f"{v:.3g}")), target),
    "a site": lambda source, target: (source.assign(site="A"), target.assign(site="B")),
    "sites and rounding": lambda source, target: (
        source.round(2).assign(site=np.resize(["A", "C"], len(source))),
        target.assign(site=np.resize(["B", "D"], len(target))),
    ),
    "a later year": lambda source, target: (source.assign(year=2020), target.assign(year=2021)),
}


@pytest.mark.parametrize("columns", [5, 40])
@pytest.mark.parametrize("alter", SAVED_OTHERWISE.values(), ids=SAVED_OTHERWISE)
def test_near_copies_leave_with_their_twin_and_other_rows_are_none(alter, columns):
    source = measured(200, columns)
    d = Domains(*alter(source, source[:60]))
    assert said(d, "60 target rows also in the source")
    assert twins_left_in_training(d, range(20)) == set(range(10, 20))
    honest = Domains(*alter(source, measured(60, columns, seed=1)))
    assert len(honest.problem.hold_out(np.ones(60, bool))[0].source) == 200


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_rows_that_lie_close_by_chance_are_no_copies(columns):
    for seed in range(5):
        d = Domains(measured(300, columns, seed), measured(100, columns, seed + 9))
        assert len(d.problem.hold_out(np.ones(100, bool))[0].source) == 300


@pytest.mark.parametrize("columns", [6, 7])
def test_among_few_possible_rows_every_equal_leaves_if_copies_are_likely(columns):
    source = yes_or_no(200, columns)
    d = Domains(source.assign(site="A"), source[:60].assign(site="B"))
    kinds = source.drop(columns="y").apply(tuple, axis=1)
    assert twins_left_in_training(d, range(200)) == set(kinds.index[~kinds.isin(kinds[:10])])


def test_copies_that_cannot_be_singled_out_are_suspected():
    source = yes_or_no(200, 6)
    assert said(Domains(source, source.sample(60, random_state=0)), "seem to stand in the source")
    assert not any(Domains(source, yes_or_no(60, 6, seed=n)).seems_copied for n in range(1, 11))


@pytest.mark.parametrize("columns", [4, 5, 6])
def test_among_few_possible_rows_honest_data_keeps_its_source(columns):
    d = Domains(yes_or_no(200, columns), yes_or_no(60, columns, seed=1))
    assert len(d.problem.hold_out(np.ones(60, bool))[0].source) == 200
