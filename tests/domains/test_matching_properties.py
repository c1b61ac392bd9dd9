"""Whatever the spelling and the order, the same data makes the same problem."""

import json

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from tests.domains.frames import assert_same_problem, table
from tfs_core import Domains, InputError
from tfs_core.domains.overview import column_table, describe
from tfs_core.domains.spelling import value_key
from tfs_core.shift.projection import project

WORDS = st.text("abcdefgé", min_size=2, max_size=5)
CASES = st.sampled_from([str, str.upper, str.title])
PADS = st.sampled_from(["", " ", "\u00a0", "\t", "\ufeff"])
NUMBER_FORMS = st.sampled_from([int, float, str, "{:.2f}".format, " {}".format])
CELLS = st.sampled_from(
    [
        st.floats(-1e6, 1e6) | st.sampled_from([np.nan, np.inf, 0, -9, 999]),
        st.integers(0, 3),
        st.booleans() | st.none(),
        st.sampled_from(["a", "A ", "b", "", "?", "1", "1.0", None]),
        st.sampled_from([1, "1", 2.5, "x", True, None]),
        st.sampled_from(["2024-01-31", "3/4/2020", "31.31.31", None]),
        st.dates(pd.Timestamp("1990").date(), pd.Timestamp("2030").date()),
        st.text(max_size=3),
        st.none(),
    ]
)


@given(st.data(), st.lists(WORDS, min_size=7, max_size=7, unique=True))
def test_another_persons_spelling_and_order_change_nothing(data, words):
    def respelled(text):
        return data.draw(PADS) + data.draw(CASES)(text) + data.draw(PADS)

    names = {"a": f"{words[0]} one", "b": f"{words[1]} two", "c": f"{words[2]} three"}
    classes = data.draw(st.sampled_from([words[3:5], [0, 1, 2]]))
    source, target = (table(24, seed, classes, c=words[5:] * 12) for seed in (0, 1))

    messy = source.assign(c=[respelled(word) for word in words[5:]] * 12)
    spell = respelled if isinstance(classes[0], str) else data.draw(NUMBER_FORMS)
    messy["y"] = source["y"].map({name: spell(name) for name in classes})
    joint = data.draw(st.sampled_from([" ", "_", "", ".", "-"]))
    messy = messy.rename(columns={k: respelled(v.replace(" ", joint)) for k, v in names.items()})
    messy = messy.iloc[data.draw(st.permutations(range(24))), data.draw(st.permutations(range(4)))]

    source, target = source.rename(columns=names), target.rename(columns=names)
    d = Domains(messy, target)
    assert_same_problem(d, Domains(source, target))
    np.testing.assert_array_equal(d.encode(messy)[d.problem.source.positions], d.problem.source.X)


@given(st.integers(), st.integers(), st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_different_numbers_are_never_one_value(first, second, third, fourth):
    assert (value_key(first) == value_key(second)) == (first == second)
    assert (value_key(third) == value_key(fourth)) == (third == fourth)
    assert value_key(first) == value_key(f" {first}.0")


@st.composite
def odd_domains(draw):
    kinds = {name: draw(CELLS) for name in "abcy"}

    def frame():
        n_rows = draw(st.integers(1, 12))
        return pd.DataFrame(
            {
                name: draw(st.lists(cells, min_size=n_rows, max_size=n_rows))
                for name, cells in kinds.items()
            }
        )

    source, target = frame(), frame()
    if draw(st.integers(0, 3)):
        source["y"], target["y"] = source.index % 3, target.index % 2
    forced = st.sampled_from(["numeric", "categorical", "exact", "drop"])
    options = {draw(forced): ["a"], "group": draw(st.sampled_from([None, "c"]))}
    return source, target, options


@given(odd_domains())
def test_any_two_tables_give_sound_domains_or_one_sentence(case):
    source, target, options = case
    try:
        d = Domains(source, target, **options)
    except InputError:
        return
    usable = d.problem.source.positions.tolist()
    assert sorted([*usable, *d.set_aside]) == list(range(len(source)))
    assert len(d.problem.target) + len(d.problem.unlabelled) == len(target)
    assert sorted(column_table(d)["column"]) == sorted(source.columns)
    assert describe(d)
    assert np.isfinite(project(d).table[["x", "y"]]).all(axis=None)
    assert Domains(source, target, **json.loads(json.dumps(d.options))).digest == d.digest
