import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tfs_core import Domains, compare, diagnose, load_task, make_method, make_planted, relevance
from tfs_core.borrowing import find_conflicts
from tfs_core.cli import main
from tfs_core.domains.domains import pick_sources

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
TARGET = make_planted(n_target=80)[0].target


def source(seed, rows=300, **dials):
    return make_planted(rows, seed=seed, **dials)[0].source


@pytest.fixture(scope="module")
def several():
    sources = {
        "south": source(1, shuffled_labels=1.0),
        "west": source(2, flipped_labels=1.0),
        "north": source(3),
        "blank": source(4).assign(y=np.nan),
    }
    return Domains(sources, TARGET)


def test_each_source_gets_what_was_planted_though_together_they_cancel(several):
    result = relevance(several)
    assert list(result.table["relation"].items()) == [
        ("north", "related"),
        ("south", "unrelated"),
        ("west", "opposite"),
        ("blank", "unclear"),
    ]
    table = result.table.dropna(subset="relatedness")
    assert table["relatedness"].between(table["low"], table["high"]).all()
    assert table["relatedness"].tolist() == pytest.approx([1, 0, -1], abs=0.3)
    assert ((table["low"] > 0) | (table["high"] < 0)).tolist() == (table["p"] < 0.05).tolist()
    assert result.relation == "related"
    assert "north is related; west is opposite; south is unrelated" in result.finding
    assert result.advice.startswith("Check how the label is coded in west.")
    assert "effect" not in result.finding


def test_it_repeats_by_its_seed_can_be_stopped_and_doubts_picked_sources(several):
    two = several.with_sources(["north", "west"])
    pd.testing.assert_frame_equal(relevance(two, 3).table, relevance(two, 3).table)
    stopped = relevance(two, progress=lambda step: step.done > 0)
    assert (stopped.finished, stopped.relation) == (False, "unclear")
    assert relevance(pick_sources(two, ["north"])).verdict == "optimistic"


def test_a_rich_source_helps_and_is_worth_labels():
    result = relevance(make_planted(1500, 60, n_features=40)[0])
    assert (result.relation, result.verdict) == ("related", "helps")
    assert result.gain > 0.03
    assert 0 < result.labels_worth < result.table["labels_worth"].iloc[0] <= 1500
    assert f"as {result.worth_in_words} more" in result.summary
    assert "more labels probably would" in result.summary


def test_a_source_with_signal_about_something_else_is_not_related():
    said = []
    for seed in range(8):
        d = make_planted(300, 60, seed=seed)[0]
        other = d.source.rename(columns={f"x{n + 1}": f"x{(n + 4) % 8 + 1}" for n in range(8)})
        result = relevance(Domains(other, d.target), seed)
        said.append(result.relation in ("related", "opposite") or result.verdict == "helps")
    assert sum(said) <= 1


def test_only_the_reversed_effect_is_called_different():
    planted = make_planted(600, 150, mirrored_features=1)
    features = relevance(planted.domains).features
    assert features.index[features["differs"]].tolist() == list(planted.truth.mirrored)
    assert features["effect"].value_counts().to_dict() == {
        "unclear": 4,
        "carries over": 3,
        "reverses": 1,
    }
    plain = planted.domains.target.corr()["y"].drop("y")
    assert features["target"].to_dict() == pytest.approx(plain.to_dict(), abs=0.03)


def test_a_category_is_named_with_its_class():
    rng = np.random.default_rng(0)
    colour = rng.choice(["red", "green", "blue"], 400)
    y = np.where(colour == "red", "b", rng.choice(["a", "b", "c"], 400, p=[0.45, 0.1, 0.45]))
    rows = pd.DataFrame({"colour": colour, "x": rng.normal(size=400), "y": y})
    assert relevance(Domains(rows[60:], rows[:60])).features.loc["colour", "contrast"] == "red → b"


def test_repeating_each_row_in_a_group_adds_no_certainty():
    d = make_planted(300, 30, separation=0.5)[0]
    rows = d.target.assign(person=np.arange(30)).loc[np.repeat(np.arange(30), 4)]
    grouped = Domains(d.source.assign(person=np.arange(100, 400)), rows, group="person")
    once, repeated = (relevance(each) for each in (d, grouped))
    assert repeated.placebo.std() == pytest.approx(once.placebo.std(), rel=0.15)
    assert repeated.together["score"] < once.together["score"] + 0.05


def test_copies_of_the_target_in_a_noise_source_are_left_out():
    noise = make_planted(120, separation=0, n_features=30)[0].source
    result = relevance(Domains(noise, noise[:30]))
    assert result.relation not in ("related", "opposite")
    assert "leaves out 30 source rows" in result.notes[0]


@pytest.mark.parametrize(
    ("target", "why"),
    [
        (TARGET[:5], "5 labelled rows"),
        (TARGET.assign(y=1), "the same label"),
        (TARGET.drop(columns="y"), "no labelled rows"),
        (TARGET.assign(**{f"x{n}": 1.0 for n in range(1, 9)}), "no feature varies"),
    ],
)
def test_what_cannot_be_told_is_unclear_with_its_reason(target, why):
    result = relevance(Domains(source(1), target, group_duplicates=False))
    assert (result.relation, result.verdict) == ("unclear", "unclear")
    assert why in result.summary
    assert result.table["relation"].tolist() == ["unclear"]


@pytest.mark.parametrize(
    "sources",
    [lambda rows: rows[rows["y"] == 1], lambda rows: dict(list(rows.groupby(rows["y"].map(str))))],
)
def test_sources_of_one_class_teach(sources):
    result = relevance(Domains(sources(source(1)), TARGET))
    assert result.relation == "related"
    assert result.gain > 0


def test_where_groups_are_the_obstacle_more_labels_are_not_the_cure():
    def with_groups(theirs, ours):
        tables = source(1).assign(site=theirs), TARGET.assign(site=ours)
        return relevance(Domains(*tables, group="site"))

    theirs, ours = np.arange(300), np.arange(80)
    assert with_groups(theirs % 10, ours % 10).advice.startswith("Check the group column")
    few = with_groups(theirs + 100, ours % 4)
    assert "80 labelled rows are of 4 groups" in few.finding
    assert "other groups" in few.advice
    assert "only 2 groups" in with_groups(theirs % 2 + 100, ours).notes[0]


def linear(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=2 * frame["a"] + frame["b"] + rng.normal(size=rows))


@pytest.mark.parametrize(
    "sources",
    [
        {"without": linear(400, 0).drop(columns="a"), "with": linear(150, 2)},
        linear(400, 0).assign(a=lambda rows: rows["a"].where(rows.index % 3 == 0)),
        linear(400, 0).assign(a=lambda rows: rows["a"] + 50),
    ],
)
def test_gaps_and_offsets_do_not_change_an_effect(sources):
    effect = relevance(Domains(sources, linear(100, 1))).features.loc["a"]
    assert effect["effect"] == "carries over"
    assert [effect["source"], effect["target"]] == pytest.approx([2 / np.sqrt(6)] * 2, abs=0.08)


def test_one_wild_label_does_not_drown_a_source():
    rows = linear(300, 0)
    rows.loc[0, "y"] = 1e4
    assert relevance(Domains(rows, linear(50, 1))).relation == "related"


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_auto_borrows_for_a_single_labelled_number_in_any_units(unit):
    theirs, ours = (
        (rows[list("abc")], unit * rows["y"]) for rows in (linear(300, 0), linear(99, 1))
    )
    model = make_method("auto", outcome="number").fit(ours[0][:1], ours[1][:1], source=theirs)
    assert np.polyfit(ours[1], model.predict(ours[0]), 1)[0] > 0.4


@pytest.mark.parametrize(
    ("factor", "relation"), [(1, "related"), (100, "related"), (-1, "opposite")]
)
def test_a_number_in_any_units(factor, relation):
    d = load_task("progression")
    result = relevance(d.replace(source=d.source.assign(**{d.label: factor * d.source[d.label]})))
    assert (result.relation, result.score_name) == (relation, "R²")
    assert abs(result.relatedness) > 0.7


def test_it_leads_the_diagnosis_and_the_command_gives_the_same(tmp_path, capsys):
    d = Domains(source(1), TARGET)
    assert diagnose(d).summary.startswith(relevance(d).summary)
    files = [str(tmp_path / f"{name}.csv") for name in ("source", "target")]
    for frame, file in zip((d.source, d.target), files, strict=True):
        frame.to_csv(file, index=False)
    arguments = ["relevance", "--source", files[0], "--target", files[1], "--label", "y"]
    main([*arguments, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["relation"], found["verdict"]) == ("related", relevance(d).verdict)
    assert found["table"][0]["gain"] == pytest.approx(relevance(d).gain)
    main(arguments)
    assert "carries over" in capsys.readouterr().out


def test_where_borrowing_hurts_the_advice_is_not_to(several):
    result = replace(relevance(several.with_sources(["north"])), verdict="hurts")
    assert "Borrowing hurts" in result.finding
    assert result.advice.startswith("Do not borrow")


def test_no_advice_to_use_a_source_stands_above_a_loss():
    result = relevance(Domains(source(1), TARGET, label=make_planted()[0].label))
    for gain, advice in ((0.01, "Use it. "), (-0.01, "No gain shows: ")):
        together = result.together.copy()
        together["gain"] = gain
        assert replace(result, together=together).advice.startswith(advice)


def test_worth_is_given_only_where_the_source_helps(several):
    table = relevance(several).table
    assert table["worth_low"].notna().tolist() == (table["verdict"] == "helps").tolist()
    assert table["worth_low"].isna().any()


def test_wrong_labels_and_a_source_of_noise_lower_relatedness():
    mixed = relevance(load_task("mixed_source")).together
    assert mixed["low"] < 1 - 2 * 0.35 < mixed["high"] < 0.7
    real, noise = source(1), source(2, shuffled_labels=1.0)
    alone, both = (relevance(Domains(s, TARGET)) for s in (real, {"real": real, "noise": noise}))
    assert both.relatedness == pytest.approx(alone.relatedness / 2, abs=0.1)
    assert both.together["high"] - both.together["low"] > 0.1


def test_a_correlation_too_slight_to_matter_does_not_reverse():
    rows, target = linear(20_000, 0), linear(150, 1)
    rows["y"] += 0.1 * rows["c"]
    target["y"] -= 1.5 * target["c"]
    effect = relevance(Domains(rows, target)).features.loc["c"]
    assert 0.02 < effect["source"] < 0.07
    assert effect["effect"] == "differs"


def test_a_useless_source_seldom_hurts_a_target_with_a_rare_class():
    def rare(rows, signal, rng):
        X = pd.DataFrame(rng.normal(size=(rows, 6))).add_prefix("x")
        cause = X[signal] + rng.normal(0, 0.8, rows)
        return X.assign(y=cause > cause.quantile(0.92))

    draws = [np.random.default_rng(seed) for seed in range(12)]
    said = [relevance(Domains(rare(200, "x5", rng), rare(60, "x0", rng))).verdict for rng in draws]
    assert said.count("unclear") >= 11


@pytest.mark.parametrize(("signal", "relation"), [(2.0, "related"), (0.0, "unclear")])
def test_a_source_of_the_same_people_is_tested_without_giving_their_labels_away(signal, relation):
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(60, 6))
    ill = signal * traits[:, 0] + rng.normal(size=60) > 0

    def visits(each):
        person = np.repeat(np.arange(60), each)
        X = pd.DataFrame(traits[person] + rng.normal(0, 0.1, (len(person), 6))).add_prefix("x")
        return X.assign(person=person, y=ill[person])

    d = Domains(visits(4), visits(1), "y", group="person")
    result = relevance(d)
    assert (result.relation, result.obstacle) == (relation, "")
    assert (result.together["score"] > 0.7) == bool(signal)
    assert compare(d, ["auto"]).table.loc["auto", "gain"] == result.gain


def test_one_mistyped_target_label_moves_no_verdict():
    theirs, ours = linear(300, 0), linear(60, 1)
    wild = ours.assign(y=ours["y"].mask(ours.index == 7, 5000))
    clean, found = (relevance(Domains(theirs, rows)) for rows in (ours.drop(7), wild))
    assert (found.relation, found.verdict) == (clean.relation, clean.verdict)
    assert found.gain == pytest.approx(clean.gain, abs=0.005)


def test_a_source_mended_by_the_labels_gets_no_verdict_and_the_reason():
    mended = find_conflicts(load_task("flipped_feature")).mended
    found = relevance(mended)
    assert found.verdict == "optimistic"
    assert "mended by looking at these labels" in found.summary
