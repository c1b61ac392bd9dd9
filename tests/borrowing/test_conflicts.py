"""Each kind of planted fault is found, named and mended, and a sound source is left alone."""

import io
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import tfs_core as tfs
from benchmarks import natural_tasks
from tests.needs import need
from tfs_core.borrowing.accounts import Accounts, Shortlist
from tfs_core.borrowing.gain import AutoValidation
from tfs_core.borrowing.mends import Recodings, windows
from tfs_core.borrowing.ridges import RidgeFit, centred_within
from tfs_core.borrowing.seams import Part, _Search, markers
from tfs_core.borrowing.source_models import fit_sources

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
KINDS = ["two classes", "three classes", "number"]


def table(rows, seed, kind="number"):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, rows))
    b = 0.5 * a + b
    weight, belted = np.exp(4.2 + 0.1 * a + 0.12 * rng.normal(size=rows)), rng.random(rows) < 0.3
    y = a + b - 1.5 * belted + 0.8 * rng.normal(size=rows)
    if kind != "number":
        edges = [0] if kind == "two classes" else [-1.2, 0.5]
        y = np.array(["low", "high", "top"])[np.digitize(y, edges)]
    features = {"a": a, "b": b, "c": c, "weight": weight, "frontal": rng.integers(2, size=rows)}
    colour = rng.choice(["red", "green", "blue"], rows)
    frame = pd.DataFrame(features).round(2)
    return frame.assign(belt=np.where(belted, "yes", "no"), colour=colour, y=y)


def reversed_in(frame, rows):
    if frame["y"].dtype.kind == "f":
        return frame.assign(y=frame["y"].mask(rows, -frame["y"]))
    names = sorted(frame["y"].unique())
    turned = frame["y"].map(dict(zip(names, np.roll(names, 1), strict=True)))
    return frame.assign(y=frame["y"].mask(rows, turned))


def shuffled_in(frame, rows):
    y = frame["y"].copy()
    y[rows] = np.random.default_rng(0).permutation(y[rows].to_numpy())
    return frame.assign(y=y)


def conflicts(source, kind="number", target=None, **options):
    target = table(60, 1, kind) if target is None else target
    return tfs.find_conflicts(tfs.Domains(source, target, **options))


def said(result):
    return result.table[["kind", "feature", "rule", "action"]].to_numpy().tolist()


def overlap(result, truth):
    left_out = ~np.isin(np.arange(len(truth)), result.kept)
    return np.sum(left_out & truth) / np.sum(left_out | truth)


SOURCE = table(600, 0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("moved", [0, 1.5])
def test_a_sound_source_is_left_alone_also_where_its_features_moved(kind, moved):
    source = table(600, 0, kind)
    result = conflicts(source.assign(a=source["a"] + moved, c=source["c"] * (1 + moved)), kind)
    assert result.table.empty
    assert_array_equal(result.kept, np.arange(600))
    assert result.summary == "No part of the source was found to mislead."
    assert result.mended is result.domains


@pytest.mark.parametrize("kind", KINDS)
def test_a_reversed_subgroup_is_named_and_left_out(kind):
    source = table(600, 0, kind)
    result = conflicts(reversed_in(source, source["frontal"] == 0), kind)
    assert said(result) == [["subgroup", "frontal", "frontal is 0", "leave out"]]
    assert_array_equal(result.kept, np.flatnonzero(source["frontal"] == 1))
    assert set(result.rows["finding"][source["frontal"] == 0]) == {"frontal is 0"}
    assert result.scores["auto"] > result.scores["as_given"]
    assert len(result.mended.source) == len(result.kept)


@pytest.mark.parametrize(
    ("rows", "rule"),
    [(SOURCE["colour"] == "red", "colour is red"), (SOURCE["c"] > 0.4, "c is above 0.4")],
)
def test_a_subgroup_of_noise_is_named_in_the_users_words(rows, rule):
    result = conflicts(shuffled_in(SOURCE, rows))
    assert result.table["rule"][0].startswith(rule[:13])
    assert overlap(result, rows.to_numpy()) > 0.95


def test_a_bend_that_the_target_shares_is_no_conflict():
    bent = [reversed_in(each, each["frontal"] == 0) for each in (SOURCE, table(60, 1))]
    assert conflicts(bent[0], target=bent[1]).table.empty


def test_the_target_chooses_the_side():
    source, target = reversed_in(SOURCE, SOURCE["frontal"] == 0), table(60, 1)
    assert (
        conflicts(source, target=target.assign(y=-target["y"])).table["rule"][0] == "frontal is 1"
    )


def test_a_run_is_named_by_its_rows_and_by_its_date_if_there_is_one():
    rows = (np.arange(600) >= 200) & (np.arange(600) < 420)
    [(kind, feature, rule, _)] = said(result := conflicts(reversed_in(SOURCE, rows)))
    first, last = map(int, rule.removeprefix("rows ").split(" to "))
    assert (kind, feature) == ("run", None)
    assert [first, last] == pytest.approx([200, 419], abs=3)
    assert overlap(result, rows) > 0.97

    months = pd.date_range("2016-01-01", periods=30, freq="MS").repeat(20)
    source = (
        reversed_in(SOURCE, months < "2017-03-01")
        .assign(when=months)
        .sample(frac=1, random_state=0)
    )
    target = table(60, 1).assign(when=pd.Timestamp("2018-08-01"))
    assert conflicts(source, target=target, time="when").table["rule"][0] == "before March 2017"


def test_a_sources_name_is_one_more_column():
    sources = {
        "north": SOURCE[:200],
        "south": reversed_in(SOURCE[200:400], [True] * 200),
        "west": SOURCE[400:],
    }
    result = conflicts(sources)
    assert said(result) == [["subgroup", "source", "source is south", "leave out"]]
    assert result.mended.source_names == ["north", "west"]


@pytest.mark.parametrize(
    ("column", "wrong", "rule"),
    [
        ("b", -SOURCE["b"], "b is reversed"),
        ("belt", SOURCE["belt"].map({"yes": "no", "no": "yes"}), "belt is coded the other way"),
    ],
)
def test_a_reversed_column_is_mirrored_back(column, wrong, rule):
    result = conflicts(SOURCE.assign(**{column: wrong}))
    assert said(result) == [["reversed feature", column, rule, "mirror"]]
    assert result.mended.source[column].tolist() == SOURCE[column].tolist()


def test_a_column_is_mirrored_only_in_the_source_that_has_it_reversed():
    south = SOURCE[400:].assign(B=-SOURCE["b"]).drop(columns="b")
    result = conflicts({"north": SOURCE[:400], "south": south})
    assert result.table["rule"].tolist() == ["b is reversed in south"]
    assert_allclose(result.mended.source["b"], SOURCE["b"])


@pytest.mark.parametrize(
    ("factor", "action"), [(2.20462, "divide by 2.20462"), (0.01, "multiply by 100")]
)
def test_rows_in_other_units_are_rescaled_and_kept(factor, action):
    rows = np.arange(600) % 3 == 0
    result = conflicts(SOURCE.assign(weight=SOURCE["weight"].mask(rows, SOURCE["weight"] * factor)))
    assert result.table[["kind", "feature", "action"]].to_numpy().tolist() == [
        ["units", "weight", action]
    ]
    assert len(result.kept) == 600
    assert np.isclose(result.mended.source["weight"], SOURCE["weight"]).mean() > 0.99


def test_values_that_auto_rescaled_are_not_familiar_and_get_no_curve():
    weight = SOURCE["weight"].mask(np.arange(600) % 4 == 0, SOURCE["weight"] * 100)
    d = tfs.Domains(SOURCE.assign(weight=weight), table(30, 1))
    new, card = table(2, 2).assign(weight=[70, 7_000]), tfs.scorecard(d)
    for predicted in tfs.predict(d, new).table, card.predict(new):
        assert predicted["unfamiliar_column"].tolist() == ["", "weight"]
    assert tfs.explain(d).curves.query("feature == 'weight'")["value"].max() < 200


def test_two_true_heaps_are_not_two_units():
    def heaped(frame):
        return frame.assign(weight=frame["weight"] * np.where(frame["a"] > 0.3, 10, 1))

    assert conflicts(heaped(SOURCE), target=heaped(table(60, 1))).table.empty


def test_it_goes_on_until_nothing_is_left_and_each_mend_can_be_taken_alone():
    source = reversed_in(SOURCE, SOURCE["colour"] == "red")
    weight = source["weight"].mask(np.arange(600) % 4 == 0, source["weight"] * 1000)
    result = conflicts(source.assign(b=-source["b"], weight=weight))
    assert set(result.table["kind"]) == {"subgroup", "reversed feature", "units"}
    assert result.table["kind"].iloc[-1] == "units"
    only = result.mend(result.domains, result.table.index[result.table["feature"] == "b"])
    assert_allclose(only.source[["b", "weight"]], np.c_[SOURCE["b"], weight])
    assert tfs.find_conflicts(result.mended).table.empty


@pytest.mark.parametrize("kind", ["two classes", "number"])
def test_wrong_labels_are_ranked_first(kind):
    source, wrong = table(600, 0, kind), np.arange(600) % 10 == 0
    if kind == "number":
        source = source.assign(y=source["y"] + wrong * np.resize([5, 5, -5], 600))
    else:
        source = reversed_in(source, wrong)
    result = conflicts(source, kind)
    assert roc_auc_score(wrong, result.rows["doubt"]) > 0.9
    assert wrong[result.labels_to_check(result.domains, 10)["row"]].mean() >= 0.8
    assert len(result.kept) == 600


def test_many_wrong_labels_are_a_finding_that_changes_nothing():
    result = tfs.find_conflicts(tfs.make_planted(600, 150, flipped_labels=0.3).domains)
    assert result.table[["kind", "action"]].to_numpy().tolist() == [["labels", "check"]]
    assert result.mended is result.domains


def test_groups_stay_whole_and_repeated_visits_feign_no_seam():
    patients = np.arange(600) // 7
    source = reversed_in(SOURCE, (np.arange(600) >= 200) & (np.arange(600) < 420)).assign(
        id=patients
    )
    result = conflicts(source, target=table(60, 1).assign(id=np.arange(1000, 1060)), group="id")
    kept = pd.Series(np.isin(np.arange(600), result.kept)).groupby(patients).mean()
    assert set(kept) == {0, 1}

    chance = shuffled_in(table(60, 3), np.ones(60, bool)).loc[np.arange(600) // 10]
    visits = chance.assign(c=SOURCE["c"].to_numpy(), id=np.arange(600) // 10)
    assert conflicts(
        visits, target=table(60, 1).assign(id=np.arange(1000, 1060)), group="id"
    ).table.empty


def test_a_date_cuts_through_groups_that_span_it():
    panel = SOURCE.assign(id=np.arange(600) % 30, week=np.arange(600) // 30)
    target = table(60, 1).assign(id=np.arange(1000, 1060), week=20)
    source = reversed_in(panel, panel["week"] < 8)
    result = conflicts(source, target=target, group="id", time="week")
    assert result.table["rule"].tolist() == ["before week 8"]
    assert_array_equal(result.kept, np.arange(240, 600))
    assert (result.time, result.past) == ("week", "The rest of the source's time is worth using.")


def test_a_sources_column_is_mirrored_in_its_own_rows_though_groups_span_the_sources():
    rows = SOURCE.assign(id=np.arange(600) % 200)
    sources = {"north": rows[:400], "south": rows[400:].assign(b=-rows["b"])}
    result = conflicts(sources, target=table(60, 1).assign(id=np.arange(1000, 1060)), group="id")
    assert_allclose(result.mended.source["b"], SOURCE["b"])


def test_rows_without_a_label_are_mended_with_the_others():
    rows = np.arange(600)
    source = SOURCE.assign(y=SOURCE["y"].mask(rows % 10 == 0))
    weight = source["weight"].mask(rows % 3 == 0, source["weight"] * 100)
    mended = conflicts(source.assign(b=-source["b"], weight=weight)).mended
    assert_allclose(mended.source[["b", "weight"]], SOURCE[["b", "weight"]])
    source = reversed_in(source, rows >= 400)
    assert conflicts({"north": source[:400], "south": source[400:]}).mended.source_names == [
        "north"
    ]


@pytest.mark.parametrize("column", ["c", "colour"])
@pytest.mark.parametrize("harm", [reversed_in, shuffled_in])
@pytest.mark.parametrize("in_target", [True, False])
def test_rows_with_a_blank_can_be_the_part_that_misleads(column, harm, in_target):
    source, target = table(900, 0), table(60, 1)
    rows = np.random.default_rng(5).random(900) < 0.3
    source[column] = source[column].mask(rows)
    target[column] = target[column].mask(rows[-60:] & in_target)
    assert conflicts(source, target=target).table.empty
    result = conflicts(harm(source, rows), target=target)
    assert said(result) == [["subgroup", column, f"{column} is blank", "leave out"]]
    assert_array_equal(result.kept, np.flatnonzero(~rows))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("harm", [reversed_in, shuffled_in])
def test_a_source_that_lacks_a_column_goes_by_its_name(seed, harm):
    bad = harm(table(300, seed + 20), np.ones(300, dtype=bool)).assign(c=np.nan)
    sources = {"A": table(300, seed + 30), "B": bad, "C": table(300, seed + 10)}
    assert conflicts(sources).table["rule"].tolist() == ["source is B"]


def test_a_part_that_only_blanks_mark_is_named_so():
    rows = np.arange(600) % 3 == 0
    source = reversed_in(SOURCE, rows)
    result = conflicts(source.assign(c=source["c"].where(rows)))
    assert result.table["rule"].tolist() == ["c is not blank"]
    source = source.assign(week=np.where(rows, np.nan, np.arange(600) // 10))
    result = conflicts(source, target=table(60, 1).assign(week=60), time="week")
    assert result.table["rule"].tolist() == ["without a value for week"]


def test_a_feature_of_dates_is_named_and_mended_in_dates():
    def dated(frame, name):
        days = pd.to_timedelta((100 * frame[name]).round(), "D")
        return frame.assign(**{name: pd.Timestamp("2020-01-01") + days})

    source = dated(reversed_in(SOURCE, SOURCE["c"] > 0.4), "c")
    [rule] = conflicts(source, target=dated(table(60, 1), "c"), numeric=["c"]).table["rule"]
    assert rule.startswith("c is from ")
    assert rule.endswith(" February 2020 on")
    source = dated(SOURCE.assign(b=-SOURCE["b"]), "b")
    mended = conflicts(source, target=dated(table(60, 1), "b"), numeric=["b"]).mended
    assert "b" in mended.features
    assert mended.source["b"].corr(SOURCE["b"]) == pytest.approx(1)


def test_a_recent_past_of_one_class_is_no_window():
    source = table(600, 0, "two classes").assign(week=np.arange(600))
    source.loc[440:, "y"] = "low"
    d = tfs.Domains(source, table(60, 1, "two classes").assign(week=600), time="week")
    assert [int(np.sum(~mend.rows(d.problem))) for mend, _ in windows(d.problem)] == [301]


def test_trees_do_without_a_column_that_only_one_group_has():
    source = table(1_000, 0).assign(id=np.arange(1_000) // 10)
    source = source.assign(
        y=source["y"] + 3 * np.sign(source["a"] * source["c"]),
        b=source["b"].where(source["id"] < 1),
    )
    d = tfs.Domains(source, table(60, 1).assign(id=np.arange(1000, 1060)), group="id")
    trees = fit_sources(d.problem, 0).trees
    assert set(d.features) - set(np.compress(trees.features, d.features)) == {"b"}


@pytest.mark.parametrize("labels", [0, 3])
def test_without_labels_a_seam_is_reported_but_no_side_chosen(labels):
    source = reversed_in(SOURCE, SOURCE["colour"] == "red").assign(b=lambda rows: -rows["b"])
    target = table(200, 1)
    result = conflicts(source, target=target.assign(y=target["y"][:labels]), outcome="number")
    assert sorted(result.table["action"]) == ["check", "mirror"]
    assert "the side that suits the target cannot be chosen" in result.summary
    assert len(result.kept) == 600


def test_too_few_rows_get_a_sentence():
    result = conflicts(SOURCE[:12])
    assert result.table.empty
    assert "only 12 usable rows" in result.summary


def test_labels_that_miss_a_class_do_not_blame_its_rows():
    target = table(200, 1, "three classes").query("y != 'top'")[:24]
    source = table(300, 0, "three classes")
    source = source[(source["y"] != "top") | (source["a"] > 0.8)]
    assert len(conflicts(source, target=target).kept) == len(source)


def test_auto_and_relevance_follow_and_the_mended_source_earns_no_verdict():
    d = tfs.Domains(reversed_in(SOURCE, SOURCE["frontal"] == 0), table(60, 1))
    result, answer, new = tfs.find_conflicts(d), tfs.relevance(d), table(1000, 2)
    assert "but for the rows where frontal is 0." in answer.summary
    assert (answer.relation, answer.together["score"]) == ("related", result.scores["auto"])
    by_itself, told = (tfs.predict(each, new).table["predicted"] for each in (d, result.mended))
    assert np.abs(by_itself - told).mean() < 0.05 * new["y"].std()
    assert tfs.relevance(result.mended).verdict == "optimistic"


def test_held_out_rows_leave_no_trace_in_a_refit():
    problem = tfs.Domains(SOURCE.assign(b=-SOURCE["b"]), table(60, 1)).problem
    training, test = problem.hold_out(np.arange(60) < 20)
    refit = tfs.make_method("auto", outcome="number").fit_problem(problem).refitted(training)
    fresh = tfs.make_method("auto", outcome="number").fit_problem(training)
    assert_array_equal(refit.predict_encoded(test.X), fresh.predict_encoded(test.X))


def test_a_project_keeps_the_findings_and_can_mend_again():
    result, file = conflicts(SOURCE.assign(b=-SOURCE["b"])), io.BytesIO()
    tfs.save_project(file, result.domains, {"found": result})
    opened = tfs.open_project(file).results["found"]
    assert opened.summary == result.summary
    assert opened.mended.digest == result.mended.digest


def test_auto_leans_on_the_recent_past_where_the_rule_drifts():
    def at(times, seed):
        rows = table(len(times), seed)
        return rows.assign(when=times, y=rows["y"] + rows["c"] * (times / 40 - 1))

    source, target, new = (
        at(np.arange(900) // 9, 0),
        at(np.full(30, 100), 1),
        at(np.full(800, 100), 2),
    )
    timed, untimed = (
        tfs.Domains(source, target, time="when"),
        tfs.Domains(source, target, drop=["when"]),
    )
    errors = [
        np.mean((tfs.predict(d, new).table["predicted"] - new["y"]) ** 2) for d in (timed, untimed)
    ]
    noise = 0.8**2
    assert errors[0] - noise < 0.8 * (errors[1] - noise)
    assert tfs.find_conflicts(timed).past.startswith("The rows from when ")


@pytest.mark.parametrize("sources", [None, [0]])
def test_a_rows_label_has_no_part_in_the_search_for_its_own_mends(sources, monkeypatch):
    source = table(800, 0)
    d = tfs.Domains(reversed_in(source, source["frontal"] == 0), table(40, 1))
    plain_search, witness = Accounts.search, d.problem.target.positions[7]

    def found_only_by_the_witness(self, problem):
        found = plain_search(self, problem)
        return found if witness in problem.target.positions else Shortlist(((),), (1.0,))

    unmended = AutoValidation.of(d, 0).held_out(mends=False).predictions
    monkeypatch.setattr(Accounts, "search", found_only_by_the_witness)
    is_unmended = np.isclose(AutoValidation.of(d, 0).held_out(sources).predictions, unmended)
    assert is_unmended[7]
    assert is_unmended.sum() == 8


def test_held_out_predictions_are_those_of_plain_refits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 4))
    y = X[:, :1] + rng.normal(size=(30, 1))
    fit = RidgeFit.of(X, y)
    ridge = Ridge(1 / fit.gains[0] - np.linalg.eigvalsh(X.T @ X)[0], fit_intercept=False)
    plain = [ridge.fit(np.delete(X, n, 0), np.delete(y, n)).predict(X[[n]])[0] for n in range(30)]
    assert_allclose(fit.held_out(np.arange(30), np.zeros(30, int))[:, 0], plain)


def test_a_held_out_group_leaves_no_trace_through_the_centring():
    rng, groups = np.random.default_rng(0), np.arange(60) // 5
    levels = groups % 2
    X, y = (centred_within(rng.normal(size=(12, width))[groups], levels) for width in (20, 1))
    fit = RidgeFit.of(X, y)
    moved = centred_within(y + 9 * (groups == 0)[:, None], levels)
    weights = fit.directions @ (fit.gains[:, None] * (fit.directions.T @ X.T @ moved))
    other = replace(fit, labels=moved, weights=weights)
    assert_allclose(other.held_out(groups, levels)[:5], fit.held_out(groups, levels)[:5])


def test_the_screen_scores_each_part_as_a_plain_loop_does():
    problem = tfs.Domains(SOURCE, table(60, 1)).problem
    fit = fit_sources(problem, 0).together
    search = _Search(problem, markers(problem), fit.labels, fit.held_out, fit.design[:, :5])
    for found in search.candidates:
        plain = []
        for rows in (Part.holds(part, search.columns) for part in found.parts):
            fits = [np.corrcoef(fit.labels[s, 0], fit.held_out[s, 0])[0, 1] for s in (rows, ~rows)]
            plain.append(np.ptp(np.arctanh(fits)) * np.sqrt(rows.sum() * (1 - rows.mean())))
        assert_allclose(search._scores(found)[:, 0], plain, atol=1e-8)


@pytest.mark.parametrize("in_one_table", [False, True])
def test_a_correlation_that_only_pooling_turns_round_is_no_reversed_feature(in_one_table):
    """Simpson's paradox: across two species deep bills go with small birds, within each not."""
    d = tfs.load_task("penguins")
    if in_one_table:
        d = tfs.Domains(pd.concat(d.given_sources.values()), d.given_target, label="sex")
    assert tfs.find_conflicts(d).table.empty
    assert tfs.find_conflicts(d.replace(target=d.given_target.drop(columns="sex"))).table.empty


def test_a_miscoded_subgroup_is_not_blamed_on_the_features_effects():
    assert not tfs.relevance(tfs.load_task("body_fat_miscoded")).features["differs"].any()


def test_the_bends_of_an_interaction_hide_no_reversed_subgroup():
    def crossed(frame):
        return frame.assign(y=frame["y"] + 3 * np.sign(frame["a"] * frame["c"]))

    source = crossed(table(1_600, 0))
    result = conflicts(reversed_in(source, source["colour"] == "red"), target=crossed(table(60, 1)))
    assert result.table["rule"].tolist() == ["colour is red"]


def test_a_subgroup_is_named_in_the_unit_that_its_column_is_mended_to():
    heavy, in_tenths = SOURCE["weight"] > 70, np.arange(len(SOURCE)) % 5 < 2
    source = reversed_in(SOURCE, heavy).assign(weight=SOURCE["weight"] * np.where(in_tenths, 10, 1))
    result = conflicts(source)
    assert sorted(result.table["kind"]) == ["subgroup", "units"]
    assert np.mean(heavy.to_numpy() == np.isin(SOURCE.index, result.kept)) < 0.03


@pytest.mark.parametrize("offset", [0, 3])
def test_a_numbers_level_is_borrowed_only_where_it_is_the_targets(offset):
    fresh, errors = table(2_000, 99), []
    auto = tfs.make_method("auto", outcome="number")
    for seed in range(1, 13):
        d = tfs.Domains(SOURCE.assign(y=SOURCE["y"] + offset), table(20, seed), outcome="number")
        auto = auto.refitted(d.problem) if errors else auto.fit_problem(d.problem)
        errors.append(np.mean(auto.predict_encoded(d.encode(fresh))[:, 0] - fresh["y"]))
    by_labels_alone = 0.8 / np.sqrt(20)
    assert np.sqrt(np.mean(np.square(errors))) < by_labels_alone * (1.5 if offset else 0.6)


def test_a_target_that_lacks_one_of_two_true_heaps_shows_no_other_units():
    """Customers without internet pay a quarter as much, and this target has none of them."""
    need(os.environ.get("TFS_DATA_DIR"), "TFS_DATA_DIR is not set")
    problem = natural_tasks.with_few_labels("telecom", 0).problem
    assert not [mend for mend, _ in Recodings(problem, (), 0).rivals(problem)]
