"""A label that is a number: the guess, the logarithm, and advice."""

import numpy as np
import pandas as pd
import pytest

from tfs_core import Domains, InputError, load_task
from tfs_core.domains.overview import class_balance, describe

RNG = np.random.default_rng(0)
PRICES = np.exp(RNG.normal(5, 1, 400)).round(2)


def labelled(labels, **options):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=len(labels)), "y": labels})
    return Domains(frame.iloc[::2], frame.iloc[1::2], **options)


def advice_of(d, kind):
    return [advice for advice in d.advice if advice.kind == kind]


@pytest.mark.parametrize(
    ("labels", "options", "kind"),
    [
        (PRICES, {}, "number"),
        (PRICES.astype(str), {}, "number"),
        (RNG.integers(18, 90, 3000), {}, "number"),
        (RNG.integers(5, 45, 400) * 1000, {}, "number"),
        ([1.5, 2.25, 3.1, 4.7, 0.2, 9.9], {}, "number"),
        (RNG.integers(3, 10, 400), {}, "class"),
        (RNG.integers(1, 41, 400), {}, "class"),
        (RNG.integers(2, 10, 400) / 2, {}, "class"),
        (pd.Categorical(RNG.integers(5, 45, 400) * 1000), {}, "class"),
        (PRICES, {"cuts": [150]}, "class"),
        (RNG.integers(18, 90, 3000), {"positive": 40}, "class"),
        (RNG.integers(18, 90, 3000), {"outcome": "class"}, "class"),
        (RNG.integers(3, 10, 400), {"outcome": "number"}, "number"),
    ],
)
def test_the_kind_of_a_label(labels, options, kind):
    d = labelled(labels, **options)
    assert (d.outcome.kind, d.problem.outcome.kind) == (kind, kind)
    assert any("taken as a number" in note for note in d.notes) == (
        kind == "number" and not options
    )


def test_numbers_keep_every_labelled_row_in_the_users_units():
    labels = PRICES.astype(object)
    labels[[0, 1, 2, 4]] = ["unknown", None, -999, np.inf]
    d = labelled(labels, missing={"y": [-999]}, log=True)
    assert d.set_aside == dict.fromkeys([0, 1, 2], "no label")
    assert (len(d.problem.target), len(d.problem.unlabelled)) == (199, 1)
    rows = d.problem.source
    np.testing.assert_allclose(rows.y, np.log(PRICES[::2][rows.positions]))
    np.testing.assert_allclose(d.outcome.decode(rows.y), d.source["y"][rows.positions])
    assert "a number" in describe(d)
    assert class_balance(d)[["source_rows", "target_rows"]].sum().tolist() == [197, 199]


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (PRICES, {"outcome": "numeric"}, "Unknown outcome"),
        (PRICES, {"outcome": "number", "cuts": [100]}, "one of the two"),
        (PRICES, {"outcome": "class", "log": True}, "one of the two"),
        (np.append(PRICES, 0), {"log": True}, "0 or less in 1 row"),
        (["yes", "no", "no", "yes"], {"outcome": "number"}, "holds text"),
        ([4.0] * 6, {"outcome": "number"}, "4 in every row"),
    ],
)
def test_what_cannot_be_a_number_is_refused(labels, options, cause):
    with pytest.raises(InputError, match=cause):
        labelled(labels, **options)


def test_the_logarithm_is_offered_for_a_skewed_positive_label_only():
    (advice,) = advice_of(labelled(PRICES), "skewed label")
    cured = labelled(PRICES).replace(**advice.options)
    assert cured.outcome.log
    for d in (cured, labelled(np.log(PRICES)), labelled(PRICES - 100)):
        assert not advice_of(d, "skewed label")


def test_a_label_in_other_units_is_found_and_cured():
    d = labelled(np.log(PRICES) * np.tile([1000, 1], 200))
    rows = d.problem.source
    np.testing.assert_allclose(rows.y, np.log(PRICES)[::2][rows.positions])


def test_a_missing_code_and_a_giveaway_are_found():
    assert advice_of(labelled(np.append(PRICES, -999)), "missing code")
    d = labelled(PRICES)
    leaky = Domains(*(frame.assign(tax=frame["y"] / 5) for frame in (d.source, d.target)))
    assert [advice.column for advice in advice_of(leaky, "gives the label away")] == ["tax"]


def test_fewer_sources_keep_the_guess():
    grades = pd.DataFrame({"x": PRICES[:40], "y": np.arange(40) % 4})
    d = Domains({"a": grades, "b": labelled(PRICES).source}, grades.assign(x=PRICES[40:80]))
    assert d.with_sources(["a"]).outcome.kind == "number"


def test_one_sample_is_a_number():
    assert [load_task(name).outcome.kind for name in ("diabetes", "progression")] == [
        "class",
        "number",
    ]
