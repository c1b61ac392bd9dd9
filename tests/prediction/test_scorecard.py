import json
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit
from sklearn.metrics import log_loss

import tfs_core as tfs
from tests.prediction.test_explanation import LABELS, four_effects, planted, relabelled
from tfs_core.cli import tfs as commands
from tfs_core.prediction.scorecards import _checksum


def untested(d):
    return tfs.read_scorecard(tfs.scorecard(d, progress=lambda _: True).to_json())


@pytest.fixture(scope="module")
def clinic():
    """With a unit, ticks, dates, whole numbers, a code for missing and a rare category."""
    d, tables = planted(four_effects, (200, 40), classes=True), []
    for table in (d.source, d.target):
        n = table.index
        tables.append(
            table.assign(
                shared=[f"{70 + 10 * x:.1f} kg" for x in table.shared],
                nothing=(50 + 15 * table.nothing).round().mask(n == 7, -5),
                smoker=np.where(n % 3 == 0, "x", None),
                seen=(pd.Timestamp("2020-01-01") + pd.to_timedelta(n * 7 % 300, "D")).strftime(
                    "%m/%d/%Y"
                ),
                ward=table.ward.mask(n < 2, "Dr Rare").replace("east", "<b>east</b>"),
            )
        )
    d = tfs.Domains(*tables, missing={"nothing": [-5]}, numeric=["seen"])
    return d, tfs.scorecard(d)


@pytest.mark.parametrize("kind", LABELS)
def test_it_predicts_nearly_as_the_model_does(kind):
    d = relabelled(planted(four_effects, (200, 30)), kind)
    rows = planted(four_effects, (9, 500), seed=1).target
    ours, full = untested(d).predict(rows), tfs.predict(d, rows).table
    assert list(ours.columns) == list(full.columns)
    truth = LABELS[kind](rows.y)
    if d.classes:
        losses = [log_loss(truth, table.filter(like="p(")) for table in (ours, full)]
    else:
        losses = [np.abs(table["predicted"] - truth).mean() for table in (ours, full)]
    assert losses[0] < 1.05 * losses[1]
    assert kind != "bounded" or ours["predicted"].min() == 0


def test_the_held_out_score_of_auto_is_that_of_predict():
    d = planted(four_effects, (150, 30))
    card = tfs.scorecard(d)
    assert card.test["auto"] == pytest.approx(tfs.predict(d).r2, abs=1e-4)
    assert 0 < abs(card.test["scorecard"] - card.test["auto"]) < 0.05
    assert f"{card.test['auto']:.3f}" in card.summary


def test_it_holds_no_rare_category_and_no_rare_value(clinic):
    d, card = clinic
    assert "Rare" not in card.to_json() + card.to_html()
    every = pd.concat([d.source, d.target])
    for feature, ends in zip(card.features, card.familiar["ranges"], strict=True):
        if feature["name"] in ("bent", "own"):
            values = every[feature["name"]]
            assert not values.isin([*feature["knots"], *ends]).any()
            assert feature["knots"][-1] < values.nlargest(5).min() + 0.11


def test_later_rows_are_read_and_marked_as_the_domains_do(clinic):
    d, card = clinic
    card, rows = tfs.read_scorecard(card.to_json()), d.given_target[3:11].assign(seen="02/03/2020")
    plain = d.match(rows)[0]
    other = rows.assign(
        shared=[f"{kg / 0.45359237:.6f} lb" for kg in plain["shared"]], ward=rows.ward.str.upper()
    )
    other = other.rename(columns=str.title).iloc[:, ::-1]
    assert np.allclose(card.predict(other)["p(True)"], card.predict(plain)["p(True)"], atol=1e-5)
    odd = plain.assign(own=[90, *plain.own[1:]], ward=["north", "west", *plain.ward[2:]])
    for table in (card.predict(odd), tfs.predict(d, odd).table):
        assert table["unfamiliar_column"].tolist()[:3] == ["own", "ward", ""]
    with pytest.raises(tfs.InputError, match="lacks 'own'"):
        card.predict(rows.drop(columns="own"))


def test_an_odd_combination_is_marked_but_not_one_of_many_rare_categories():
    d = planted(four_effects, (300, 30))
    source, target = (
        t.assign(own=t.shared + t.own / 10, shop=[f"shop {n % 100}" for n in t.index])
        for t in (d.source, d.target)
    )
    d = tfs.Domains(source, target, "y", categorical=["shop"])
    rows = target[:4].assign(shared=[1.5, 0, 0, 1], own=[-1.5, 0, 0, 1])
    card = untested(d)
    assert "shop 1" not in card.to_json()
    for table in (card.predict(rows), tfs.predict(d, rows).table):
        assert table["unfamiliar"].tolist() == [True, False, False, False]


def test_the_printed_points_add_up_by_hand(clinic):
    _, card = clinic
    page, row = card.to_html(), {}
    for feature in card.features:
        row[feature["name"]] = feature.get("knots", feature.get("categories"))[0]
    firsts = re.findall(r"</caption>\s*<tr>\s*<td>.*?</td>\s*<td>(.*?)</td>", page)
    printed = [re.search(r"<strong>(.*?)<", page)[1], *firsts]
    total = sum(float(text.replace("−", "-")) for text in printed)
    assert card.predict(pd.DataFrame([row]))["p(True)"][0] == pytest.approx(expit(total))
    assert "<b>" not in page
    assert "&lt;b&gt;east" in page


def test_a_damaged_one_is_refused(clinic):
    text = clinic[1].to_json()
    stored = json.loads(text)
    assert tfs.read_scorecard(json.dumps(stored, sort_keys=True).encode()).base == stored["base"]
    del stored["checksum"]
    misshapen = [
        stored | {name: wrong}
        for name in ("base", "features", "familiar", "reading")
        for wrong in ([], 3)
    ]
    damaged = [text[:-40], "", "[]", b"\x80\x04K.", text.replace("north", "forth"), "{" * 10**5]
    damaged += [json.dumps(each | {"checksum": _checksum(each)}) for each in misshapen]
    for each in damaged:
        with pytest.raises(tfs.InputError, match="no scorecard"):
            tfs.read_scorecard(each)
    with pytest.raises(tfs.InputError, match="later release"):
        tfs.read_scorecard(json.dumps(stored | {"version": 2}))


def test_the_commands_write_and_apply_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    d = planted(four_effects, (80, 12), classes=True)
    d.source.to_csv("source.csv", index=False)
    d.target.to_csv("target.csv", index=False)
    d.source.head(3).assign(id=["007", "008", "009"]).to_csv("new.csv", index=False)

    def run(line):
        return CliRunner().invoke(commands, line.split())

    data = "--source source.csv --target target.csv --label y"
    assert run(f"scorecard {data} --save card.json --page card.html").exit_code == 0
    applied = run("predict --scorecard card.json --rows new.csv --out said.csv")
    assert "007" in applied.stdout
    expected = tfs.read_scorecard("card.json").predict(d.source.head(3))
    assert np.allclose(pd.read_csv("said.csv").iloc[:, -4], expected.iloc[:, -4])
    for wrong in (
        "card.html --rows new.csv",
        "card.json",
        "card.json --rows new.csv --coverage 0.9",
    ):
        assert isinstance(run(f"predict --scorecard {wrong}").exception, tfs.InputError)
    assert len(json.loads(run(f"explain {data} --rows new.csv --json").stdout)["reasons"]) == 3
