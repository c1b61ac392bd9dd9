"""A time column, and folds that never learn from their future."""

import io

import numpy as np
import pandas as pd
import pytest

from tests.domains.frames import said, table
from tfs_core import Domains, InputError, Table, open_project, save_project
from tfs_core.domains import Recipe, build_domains
from tfs_core.randomness import stream


def timed(source_times, target_times, **options):
    source = table(len(source_times), 0, when=source_times)
    return Domains(source, table(len(target_times), 1, when=target_times), time="when", **options)


def splits(d):
    folds = d.problem.folds(5, 3, stream(0, "test"))
    tests = [dealt == fold for dealt in folds.numbers for fold in range(dealt.max() + 1)]
    return folds, [d.problem.hold_out(test, folds.in_order) for test in tests]


def test_a_date_is_no_feature_and_has_words():
    days = pd.date_range("2017-01-01", periods=160)
    d = timed(days[:100].strftime("%d.%m.%Y"), days[100:])
    assert d.features == ["a", "b"]
    in_file_order = d.problem.source.times[np.argsort(d.problem.source.positions)]
    assert (d.problem.clock.values(in_file_order) == days[:100]).all()
    assert [*map(d.problem.clock.words, in_file_order[59:61])] == ["March 2017", "2 March 2017"]


def test_no_fold_learns_from_its_future_in_either_table():
    rng = np.random.default_rng(0)
    folds, parts = splits(timed(rng.integers(40, size=200), rng.integers(20, 40, size=80)))
    assert folds.in_order
    assert len(parts) == 5
    assert sum(len(test) for _, test in parts) >= 55
    for training, test in parts:
        assert training.target.joined(training.source).times.max() <= test.times.min()
        assert min(len(training.target), len(training.source)) >= 10


def test_rows_of_one_time_train_each_other():
    folds, parts = splits(timed(np.arange(100), [50] * 60))
    assert folds.numbers.shape == (3, 60)
    assert {(len(training.target), len(training.source)) for training, _ in parts} == {(48, 51)}
    assert splits(timed(np.arange(100), [50] * 12))[0].in_order


def test_rows_with_no_time_only_train():
    d = timed([None, *range(99)], [None] * 5 + list(range(100, 155)))
    folds, parts = splits(d)
    assert (folds.numbers[0, :5] == -1).all()
    assert all(len(training.source) == 100 for training, _ in parts)
    assert said(d, "blank in 6 rows")


def test_a_group_stays_whole():
    target = table(120, 1, when=np.arange(120) + 100, who=np.arange(120) // 3)
    d = Domains(table(50, 0, when=range(50)), target, time="when", group="who")
    folds, parts = splits(d)
    assert folds.in_order
    assert not any(np.isin(test.groups, training.target.groups).any() for training, test in parts)


def test_a_source_later_than_the_target_is_used_whole():
    d = timed(np.arange(59, 159), np.arange(60))
    assert all(len(training.source) == 100 for training, _ in splits(d)[1])
    assert said(d, "whole source is later")


def test_too_few_labels_for_the_order_get_a_note():
    folds, parts = splits(timed(np.arange(100), np.arange(100, 114)))
    assert not folds.in_order
    assert "too few" in folds.notes[0]
    assert sum(len(test) for _, test in parts) == 3 * 14


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        (["early"] * 30, ["late"] * 30, "neither dates nor numbers"),
        (["2020-01-01"] * 30, range(30), "dates in one table"),
        ([None] * 30, range(30), "source has no values"),
    ],
)
def test_what_is_no_time_is_refused(source, target, words):
    with pytest.raises(InputError, match=words):
        timed(source, target)


def test_a_split_at_a_date_sets_the_time_unless_declined():
    tables = {"all": Table(table(120, 0, day=pd.date_range("2024-01-01", periods=120)), [], "all")}
    split = {"split_by": "day", "split_at": "2024-04-01"}
    assert build_domains(tables, Recipe(**split)).time == "day"
    declined = build_domains(tables, Recipe(**split, options={"time": None}))
    assert (declined.time, declined.features) == (None, ["a", "b"])


@pytest.mark.parametrize(
    "spell", [lambda day: f"{day:%b-%y}", lambda day: f"Q{day.quarter} {day.year}"]
)
def test_months_and_quarters_are_times_and_a_vague_threshold_is_refused(spell):
    days = pd.date_range("2024-01-01", periods=120)
    tables = {"all": Table(table(120, 0, due=[*map(spell, days)]), [], "all")}
    d = build_domains(tables, Recipe(split_by="due", split_at="2024-04-01"))
    assert (d.time, len(d.target)) == ("due", 29)
    with pytest.raises(InputError, match="day first or month first"):
        build_domains(tables, Recipe(split_by="due", split_at="04/01/2024"))


def test_a_code_is_no_time():
    d = timed([9999] * 9 + [2020, 2021, 2022] * 30, [2023] * 30)
    assert np.isnan(d.problem.source.times).sum() == 9


def test_a_season_is_no_other_unit_but_cents_are():
    def priced(months, seed):
        noise = np.random.default_rng(seed).lognormal(0, 0.15, len(months))
        level = 60 + 130 * np.exp(-((months % 12 - 7.0) ** 2) / 1.5)
        return table(len(months), seed, when=months).assign(y=level * noise)

    def warns(d):
        return any(advice.kind == "other units" for advice in d.advice)

    source, target = priced(np.arange(600) % 12 + 7, 0), priced(np.full(80, 19), 1)
    source = source[source["when"] != 18]
    assert not warns(Domains(source, target, time="when"))
    assert warns(Domains(source.assign(y=source["y"] * 100), target, time="when"))


def test_the_time_and_the_mark_of_picking_are_saved():
    d = timed(np.arange(100), np.arange(100, 160)).picked_by_labels("source rows")
    save_project(file := io.BytesIO(), d)
    opened = open_project(file.getvalue()).domains
    assert (opened.time, opened.picked) == ("when", ["source rows"])
    assert said(opened, "source rows were picked")
