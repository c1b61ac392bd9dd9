"""What the evidence settles is cured by default, said, and can be taken back. Honest data stays."""

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import said, table, with_column
from tfs_core import Domains, InputError, add_labels, label_sheet, make_method

RNG = np.random.default_rng(0)
WEIGHTS, FEVER = RNG.normal(75, 12, 300).round(1), RNG.normal(37.5, 1, 300)


def priced(n_rows, seed, price=lambda linear, rng: 50 + 9 * linear):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["a", "b", "c"])
    return frame.assign(y=price(0.85 * frame.a + 0.4 * frame.b + rng.normal(0, 0.3, n_rows), rng))


def cures(d):
    return [(advice.kind, advice.column) for advice in d.advice if advice.done]


def taken_back(d):
    (advice,) = [each for each in d.advice if each.done]
    assert advice.text in d.notes
    plain = d.replace(**advice.options)
    assert not cures(plain)
    return plain


def with_named(name, in_source, in_target, **options):
    source = table(len(in_source), 0, **{name: in_source})
    return Domains(source, table(len(in_target), 1, **{name: in_target}), **options)


@pytest.mark.parametrize("name", ["patient", "PatientID", "subject_no", "store_id", "mrn"])
@pytest.mark.parametrize("spell", [int, "P-{}".format])
def test_an_identifier_that_repeats_is_the_group(name, spell):
    ids = [spell(7 * (n // 4)) for n in range(300)]
    d = with_named(name, ids[:200], ids[200:])
    assert (d.group, d.features, len(set(d.problem.target.groups))) == (name, ["a", "b"], 25)
    assert d.replace(drop=[name]).group == name
    assert taken_back(d).group is None


def test_a_patient_who_is_once_in_each_table_leaves_the_source_with_the_test():
    d = with_named("patient_id", np.arange(200) * 13, np.arange(60) * 13)
    assert len(d.problem.hold_out(np.arange(60) < 10)[0].source) == 190


def test_rows_that_are_alike_make_a_group_of_a_name_but_a_town_stays_a_feature():
    def visits(first, noise):
        rng = np.random.default_rng(first)
        X = np.repeat(rng.normal(size=(20, 4)), 5, axis=0) + noise * rng.normal(size=(100, 4))
        names = [f"K{first + n // 5}" for n in range(100)]
        return pd.DataFrame(X).add_prefix("x").assign(tag=names, y=np.arange(100) % 2)

    assert Domains(visits(0, 0.1), visits(50, 0.1)).group == "tag"
    assert "tag" in Domains(visits(0, 2), visits(50, 2)).features

    def numbered(frame):
        return frame.assign(tag=frame["tag"].str[1:].astype(int))

    source, target = numbered(visits(0, 0.5)), numbered(visits(50, 0.5))
    assert Domains(source, target).group == "tag"
    trends = [
        f.assign(**{f"x{n}": f["tag"] + f[f"x{n}"] for n in range(4)}) for f in (source, target)
    ]
    assert "tag" in Domains(*trends).features


def test_an_identifier_in_the_index_is_the_group():
    frame = table(300, 0, patient_id=np.arange(300) // 4).set_index("patient_id")
    assert Domains(frame[:200], frame[200:]).group == "patient_id"


def test_an_identifier_that_never_repeats_is_no_feature():
    d = with_named("PatientID", np.arange(200) * 7919 % 1009, 2000 + np.arange(60) * 7919 % 1009)
    assert (d.group, d.features) == (None, ["a", "b"])
    assert "PatientID" in taken_back(d).features


@pytest.mark.parametrize(
    ("name", "spell"), [("shop", "shop {}".format), ("shop_id", int), ("Store", int)]
)
def test_hundreds_of_values_that_both_tables_share_are_a_category(name, spell):
    shops = [spell(n * 7 % 300) for n in range(3000)]
    d = with_named(name, shops, [str(shop).title() for shop in shops[:60]])
    assert (d.group, d.encoding.levels.tolist()) == (None, [0, 0, 300])


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        *((WEIGHTS, [code]) for code in (-1, -2, -9, 999, -200, 12345, -999.25, 1e30)),
        (WEIGHTS, [-999, 999]),
        (WEIGHTS, [997, 998, 999]),
        (WEIGHTS / 12 - 6, [-99]),
        (RNG.lognormal(10, 1, 300), [-1]),
        (RNG.integers(1, 6, 300), [99]),
        (RNG.integers(0, 2, 300), [-9]),
        (np.arange(300) // 7 % 2, [9]),
        (np.arange(300) % 7 + 1, [255]),
        (WEIGHTS - 70, [-300]),
        (np.arange(300) // 3 * 250, [-1]),
    ],
)
@pytest.mark.parametrize("column", ["c", "y"])
def test_a_code_for_missing_is_a_gap(values, codes, column):
    coded = np.where(np.arange(300) % 10, values, np.resize(np.repeat(codes, 10), 300))
    frame = table(300, 0).assign(**{column: coded})
    d = Domains(frame[:200], frame[200:])
    assert np.flatnonzero(d.target[column].isna()).tolist() == list(range(0, 100, 10))
    assert taken_back(d).target[column].notna().all()


def test_a_value_that_lies_apart_in_several_columns_is_a_code_in_later_rows_too():
    frame = table(300, 0, c=WEIGHTS, e=WEIGHTS[::-1])
    frame.loc[::9, "c"] = frame.loc[::7, "e"] = 250
    assert not cures(Domains(frame[:200], frame[200:], drop=["e"]))
    d = Domains(frame[:200], frame[200:])
    assert cures(d) == [("missing code", "c"), ("missing code", "e")]
    later = pd.DataFrame({"a": [250, 1], "b": [1, -999], "c": [250, 99], "e": [70, 70]})
    assert np.isnan(d.encode(later)).tolist() == [[1, 0, 1, 0], [0, 1, 0, 0]]


def test_a_zero_is_a_code_only_where_it_cannot_be():
    values = np.where(np.arange(300) % 10, WEIGHTS * 3, 0)
    assert cures(with_named("chol", values[:200], values[200:])) == [("missing code", "chol")]
    assert not cures(with_named("spent", values[:200], values[200:]))


def test_nine_in_several_answers_of_a_survey_is_a_code():
    answers = np.resize([1, 2, 3, 4, 5, 9], 300)
    frame = table(300, 0, c=answers, e=answers[::-1])
    assert cures(Domains(frame[:200], frame[200:])) == [("missing code", name) for name in "ce"]


@pytest.mark.parametrize("word", ["Unknown", "-999"])
def test_a_word_for_no_answer_is_no_class(word):
    classes = ("none", "some", word)
    assert Domains(table(90, 0, classes), table(30, 1, classes)).classes == ["none", "some"]


@pytest.mark.parametrize(
    "values",
    [
        RNG.choice([0, 1, 2, 3, 9], 300),
        RNG.choice([1, 2, 5, 100], 300),
        RNG.integers(-1, 30, 300),
        RNG.choice([199, 299, 499, 999], 300),
        np.where(RNG.random(300) < 0.1, 52, RNG.uniform(3, 20, 300)),
        np.minimum(RNG.lognormal(6, 0.8, 300), 999),
        np.log(np.where(RNG.random(300) < 0.3, 0, WEIGHTS) + 1e-6),
        np.where(RNG.random(300) < 0.9, 999, RNG.integers(0, 25, 300)),
        np.resize([*2 ** np.arange(1, 11), 8192], 300),
        np.resize([9, 19, 29, 49, 99, 999], 300),
        np.resize([4.99, 9.99, 19.99, 99.99], 300),
        np.where(np.arange(300) % 5, np.arange(300) % 49, 365),
        np.arange(300) % 7 - 2,
        np.arange(300) % 19 - 9,
        np.append(-1, np.arange(299) % 60 / 2),
    ],
    ids=[
        *("count", "dose", "floor", "price", "flat fare", "capped", "log of zero", "never called"),
        *("memory", "tariffs", "cents", "a whole year", "basements", "differences", "halves"),
    ],
)
def test_an_honest_value_that_repeats_is_no_code(values):
    frame = table(300, 0, c=values)
    assert not cures(Domains(frame[:200], frame[200:]))


@pytest.mark.parametrize("factor", [100, 10, 0.01, -1])
def test_a_few_wild_labels_are_named_and_move_nothing(factor):
    source, target = priced(300, 0), priced(60, 1)

    def with_labels(change):
        return Domains(
            source.assign(y=source.y.mask(source.index.isin([3, 90, 200]), change(source.y))),
            target.assign(y=target.y.mask(target.index == 7, change(target.y))),
        )

    d, blank = with_labels(lambda y: y * factor), with_labels(lambda y: np.nan)
    assert said(d, "target row 7 (")
    assert d.set_aside == dict.fromkeys([3, 90, 200], "a wild label")
    for ours, theirs in (
        (d.problem.source, blank.problem.source),
        (d.problem.target, blank.problem.target),
    ):
        np.testing.assert_array_equal(ours.y, theirs.y)
    assert len(taken_back(d).problem.target) == 60


def test_an_estimator_cures_codes_and_wild_labels_too():
    def predicted(code, slip):
        source, target = (
            f.assign(a=f.a.mask(f.index % 9 == 0, code)) for f in (priced(300, 0), priced(60, 1))
        )
        y = target.y.mask(target.index == 7, slip).mask(target.index > 55, code)
        model = make_method("pooled", outcome="number")
        model.fit(target[["a", "b"]], y, source=(source[["a", "b"]], source.y))
        return model.predict(target[["a", "b"]])

    with pytest.warns(UserWarning, match="as missing"):
        np.testing.assert_allclose(predicted(-999, 5000), predicted(np.nan, np.nan))


def test_a_wild_label_is_found_in_a_long_tail():
    source, target = (priced(n, n, lambda x, _: np.exp(12 + 0.7 * x)) for n in (300, 60))
    target.loc[7, "y"] *= 100
    assert np.flatnonzero(Domains(source, target).target["y"].isna()).tolist() == [7]


@pytest.mark.parametrize(
    "price",
    [
        lambda x, rng: np.exp(2 * x),
        lambda x, rng: 1 + rng.pareto(1.1, len(x)),
        lambda x, rng: x + rng.standard_t(2, len(x)),
        lambda x, rng: (rng.random(len(x)) < 0.08) * rng.lognormal(7, 1.5, len(x)),
        lambda x, rng: rng.poisson(np.exp(1.5 * x)),
    ],
    ids=["lognormal", "power law", "heavy noise", "claims", "counts"],
)
def test_a_real_long_tail_stays(price):
    for seed in range(5):
        d = Domains(priced(300, seed, price), priced(60, seed + 9, price), outcome="number")
        assert not cures(d)


def test_far_labels_that_their_features_explain_stay():
    source, target = priced(300, 0), priced(60, 1)
    mansion = source.copy()
    mansion.loc[5, ["a", "y"]] = 40, 500
    assert not cures(Domains(mansion, target))
    penthouse = source.index % 60 == 0
    source = source.assign(top=penthouse * 1.0, y=source.y * np.where(penthouse, 8, 1))
    assert not cures(Domains(source, target.assign(top=0.0)))


def test_letter_case_is_kept_for_symbols_and_where_the_label_differs():
    d = with_column(["AA", "Aa", "aa"] * 30, ["AA", "Aa", "aa"] * 20)
    assert d.encoding.categories[-1] == ("AA", "Aa", "aa")
    assert d.match(table(1, 0, c="aa"))[0]["c"].tolist() == ["aa"]
    assert d.replace(as_is=["c"]).encoding.levels[-1] == 1
    source, target = (
        f.assign(c=f.y.map({"no": "b", "yes": "B"})) for f in (table(90, 0), table(30, 1))
    )
    assert Domains(source, target).encoding.levels[-1] == 2


def test_careless_case_is_merged_though_it_stands_side_by_side():
    typed = ["Male", "male", "MALE", "F", "f", "No", "no"]
    assert with_column(typed * 30, typed * 10).encoding.levels[-1] == 3


@pytest.mark.parametrize(("true", "factor", "offset"), [(WEIGHTS, 1000, 0), (FEVER, 1.8, 32)])
def test_a_sure_conversion_is_made_in_the_one_source_that_needs_it(true, factor, offset):
    sources = {
        "same": table(200, 0, c=true[:200]),
        "other": table(200, 2, c=true[:200] * factor + offset),
    }
    d = Domains(sources, table(100, 1, c=true[200:]))
    np.testing.assert_allclose(d.source["c"], np.tile(true[:200], 2))
    assert taken_back(d).source["c"].max() > 1.5 * true.max()


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("not fire", "fire"),
        ("notckd", "ckd"),
        ("normal", "abnormal"),
        ("healthy", "not healthy"),
        ("tested_negative", "tested_positive"),
        ("no-recurrence-events", "recurrence-events"),
        ("<=50K", ">50K"),
        ("survived", "died"),
        (0, 1),
    ],
)
def test_the_positive_class_follows_its_meaning_even_if_it_is_common(negative, positive):
    classes = (negative, positive, positive)
    assert Domains(table(90, 0, classes), table(30, 1, classes)).classes == [negative, positive]


@pytest.mark.parametrize(("common", "rare"), [("stayed", "left"), ("left", "stayed"), (2, 1)])
def test_else_the_rarer_class_is_positive(common, rare):
    d = Domains(table(90, 0, (common, common, rare)), table(30, 1, (common, rare)))
    assert d.positive == rare
    assert said(d, "as it is the rarer")


def test_a_declared_order_is_kept():
    def graded(frame):
        grades = pd.Categorical(frame.y, ["low", "middle", "high"])
        return frame.assign(y=grades, c=grades[::-1])

    d = Domains(*(graded(table(n, n, ("low", "middle", "high"))) for n in (90, 30)))
    assert d.classes == list(d.encoding.categories[-1]) == ["low", "middle", "high"]


def test_grades_are_a_number_and_codes_of_classes_are_not():
    grades = RNG.integers(0, 21, 600)
    frame = pd.DataFrame({"a": grades + RNG.normal(0, 3, 600), "y": grades})
    assert Domains(frame[:500], frame[500:]).outcome.kind == "number"
    codes = frame.assign(y=RNG.permutation(21)[grades])
    assert Domains(codes[:500], codes[500:]).outcome.kind == "class"
    bell = frame.assign(y=RNG.binomial(20, 0.5, 600))
    assert Domains(bell[:500], bell[500:]).outcome.kind == "number"


def test_a_class_that_few_labels_miss_is_kept_and_one_that_many_lack_is_not():
    source = table(300, 0, ("mild", "fair") * 4 + ("severe",))
    d = Domains(source, table(20, 1, ("mild", "fair")))
    assert (d.classes, d.set_aside) == (["fair", "mild", "severe"], {})
    assert len(taken_back(d).set_aside) == 33
    assert len(Domains(source, table(200, 1, ("mild", "fair"))).set_aside) == 33
    foreign = pd.concat([source, table(300, 2, ["other"])])
    assert Domains(foreign, table(20, 1, ("mild", "fair"))).classes == d.classes


def test_a_sheet_may_bring_a_class_but_not_a_slip():
    classes = ("stage 1", "benign")
    target = table(40, 1, classes)
    d = Domains(table(90, 0, classes), target.assign(y=target.y.where(target.index > 2)))
    sheet = label_sheet(d, np.arange(3))
    more = add_labels(d, sheet.assign(y=["stage 2", "Stage 2", "cyst"]))
    assert more.classes == ["benign", "cyst", "stage 1", "stage 2"]
    assert said(more, "new class 'stage 2' and 'cyst'")
    with pytest.raises(InputError, match="holds 'bengin'"):
        add_labels(d, sheet.assign(y="bengin"))


@pytest.mark.parametrize(
    ("classes", "new"),
    [((0, 1), 2), (("no", "yes"), "maybe"), (("grade I", "grade II"), "grade III")],
)
def test_a_new_class_may_resemble_the_others(classes, new):
    d = Domains(table(90, 0, classes), table(40, 1, classes))
    assert new in add_labels(d, label_sheet(d, [0]).assign(y=new)).classes


def test_a_word_among_later_numbers_is_told_from_a_blank():
    later = pd.DataFrame({"a": ["1", "broken", None, "2"], "b": 1.0})
    d = Domains(table(90, 0), table(30, 1))
    assert d.match(later, keep_new=True)[0]["a"].notna().tolist() == [True, True, False, True]
    assert d.match(later)[0]["a"].notna().tolist() == [True, False, False, True]


def test_fewer_sources_keep_the_positive_class():
    sources = {"p": table(300, 0, ("u", "u", "v")), "q": table(60, 2, ("u", "v", "v"))}
    d = Domains(sources, table(30, 1, ("u", "v")))
    assert d.positive == d.with_sources(["q"]).positive == "v"
