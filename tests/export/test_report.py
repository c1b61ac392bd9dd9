"""What a report says, and what it keeps back."""

import base64
import json
import re
from functools import cache
from html import unescape

import numpy as np
import pytest

import tfs_core as tfs
from tests.export.analyses import LABEL, analyse, awkward_domains, every_result
from tfs_core.export.report import make_report

SCRIPTS = re.compile(r"<script( type=\"application/json\")?>(.*?)</script>", re.S)


@cache
def report(rows=False):
    return make_report(awkward_domains(), every_result(), rows=rows)


def markup(html):
    return SCRIPTS.sub("", html).split("<body>")[1]


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", markup(html))).split())


def figures(html):
    return [json.loads(text) for is_data, text in SCRIPTS.findall(html) if is_data]


def longest_series(value):
    """The most values that stand in one list anywhere in a figure's JSON."""
    if isinstance(value, dict) and "bdata" in value:
        return len(base64.b64decode(value["bdata"])) // np.dtype(value["dtype"]).itemsize
    if isinstance(value, dict):
        return max(map(longest_series, value.values()), default=0)
    return max([len(value), *map(longest_series, value)]) if isinstance(value, list) else 0


def test_the_verdict_comes_first_and_the_settings_last():
    text, results = words(report()), every_result()
    order = [
        f"Verdict {results['relevance'].summary}",
        f"{results['compare'].summary} Learner: {results['compare'].settings['classifier']}.",
        "Gain over the baseline",
        "Notes on the data",
        awkward_domains().notes[0],
        "Settings, seed and versions",
        "seed 1 threshold 0.55",
        f"Versions tfs {tfs.__version__}",
    ]
    places = [text.index(part) for part in order]
    assert places == sorted(places)
    blend = results["compare"].table.loc["blend"]
    assert f"Blend {blend.verdict} {blend.auc:.3f} {blend.gain:.3f} {blend.low:.3f}" in text


@pytest.mark.parametrize(
    "name",
    [
        "compare",
        "curve",
        "rank",
        "shift",
        "pass",
        "wrapper",
        "swarm",
        "held out",
        "survey",
        "predict",
    ],
)
def test_each_result_has_its_answer_and_pictures(name):
    result = every_result()[name]
    [section] = [
        part
        for part in report().split("<section")
        if f"<h2>{result.question}</h2>" in unescape(part)
    ]
    assert result.summary in unescape(section)
    assert figures(section)
    assert all(figure["data"] for figure in figures(section))


def test_without_a_comparison_no_verdict_is_claimed():
    for results in ({}, every_result()["pass"]):
        assert "Verdict There is none yet" in words(make_report(awkward_domains(), results))


def test_names_stay_text():
    html = report(rows=True)
    for name in ("<b>x</b>", "*a*", "<u>a</u>", "<i>yes</i>", LABEL):
        assert name in words(html)
    assert not re.search(r"<[biu]>|</script>", markup(html))
    assert not re.search(r"<b>x|<u>a|<i>yes", json.dumps(figures(html)))


def test_single_rows_are_there_only_when_asked_for():
    assert "S-secret" not in report()
    assert "T-secret" not in report()
    asked = words(report(rows=True))
    assert all(f"S-secret-{row} " in asked for row in range(80))
    assert "T-secret-3" in asked


def test_no_figure_hides_a_value_for_each_row():
    d = awkward_domains(600, 300)
    results = analyse(d)
    # The ROC curves have the most, on a grid of their own.
    assert max(map(longest_series, figures(make_report(d, results)))) < 250
    assert max(map(longest_series, figures(make_report(d, results["projection"], rows=True)))) > 500


def test_work_that_was_stopped_says_so():
    d, stop = awkward_domains(), {"progress": lambda _: True}
    stopped = [
        tfs.compare(d, ["pooled"], folds=3, repeats=1, **stop),
        tfs.gain_by_labels(d, "pooled", **stop),
        tfs.rank_sources(d, **stop),
        tfs.run_wrapper(d, **stop),
        tfs.run_swarm(d, "f1", **stop),
        tfs.evaluate_swarm(d, "f1", **stop),
        tfs.survey_swarms(d, ["f1"], **stop),
        tfs.predict(d, method="pooled", **stop),
    ]
    html = make_report(d, {str(n): result for n, result in enumerate(stopped)}, rows=True)
    assert html.count("<strong>Stopped early at “") == len(stopped)
    assert "with 0 of 6 steps done (0%)" in words(html)


def test_a_target_without_labels_gets_a_report():
    d = awkward_domains()
    d = d.replace(target=d.given_target.drop(columns=LABEL))
    results = {"shift": tfs.feature_shift(d), "diagnosis": tfs.diagnose(d)}
    assert "40 target rows, 0 with a label" in words(make_report(d, results))
