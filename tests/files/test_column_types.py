"""A column has one type, whichever way it comes in."""

import numpy as np
import pandas as pd
import pytest

import tfs_core as tfs

VALUES = 1000 + 7.5 * np.random.default_rng(0).permutation(40)
CLEAN = pd.DataFrame({"a": VALUES, "b": VALUES % 11, "y": np.where(VALUES > 1140, "up", "down")})


def typed(form, word, every):
    return CLEAN.assign(a=CLEAN["a"].map(form.format).mask(CLEAN.index % every == 0, word))


def predictions(target, source, later):
    model = tfs.make_method("pooled").fit(
        target[["a", "b"]], target["y"], source=(source[["a", "b"]], source["y"])
    )
    return model.predict_proba(later[["a", "b"]])


@pytest.mark.filterwarnings("ignore:.*'a'")
@pytest.mark.parametrize(
    ("form", "word", "every"),
    [("{}", "unknown", 3), ("{}", " N/A", 3), ("{}", "pending", 20), ("{:,} mg", "Missing", 4)],
)
def test_numbers_with_a_word_are_numbers_everywhere(form, word, every):
    frame = typed(form, word, every)
    right = CLEAN.assign(a=CLEAN["a"].mask(CLEAN.index % every == 0))
    for given in (frame, tfs.read_table(frame.to_csv(index=False).encode()).frame):
        d = tfs.Domains(given, given)
        np.testing.assert_array_equal(d.source["a"], right["a"])
        np.testing.assert_array_equal(d.match(given)[0]["a"], right["a"])
        np.testing.assert_allclose(
            predictions(given, given, given), predictions(right, right, right)
        )
        np.testing.assert_allclose(
            predictions(CLEAN, given, given), predictions(CLEAN, right, right)
        )


def test_fit_warns_of_the_gaps_and_refuses_a_column_of_words():
    with pytest.warns(UserWarning, match="14 cells holding 'unknown'"):
        predictions(CLEAN, typed("{}", "unknown", 3), CLEAN)
    with pytest.raises(tfs.InputError, match="'a' should hold numbers, and holds 'high'"):
        predictions(CLEAN, CLEAN, CLEAN.assign(a="high"))


def test_words_for_gaps_alone_are_categories():
    frame = CLEAN.assign(a=["none", "unknown"] * 20)
    assert tfs.Domains(frame, frame).encoding.categories[0] == ("none", "unknown")


@pytest.mark.parametrize(
    ("other", "first", "noted"),
    [
        ("03/04/2024", "2024-02-01", True),
        ("13/04/2024", "2024-02-01", False),
        ("04/13/2024", "2024-01-02", False),
    ],
)
def test_the_order_of_a_date_is_proved_or_noted(other, first, noted):
    frame = CLEAN.assign(day=["01/02/2024", other] * 20)
    d = tfs.Domains(frame, frame, numeric=["day"])
    assert d.target["day"][0] == (pd.Timestamp(first) - pd.Timestamp(0)).days
    assert any("day first or month first" in note for note in d.notes) == noted
    assert "were read day first" in d.match(frame[:1])[1][0]
