"""An exported script runs, and finds what the analysis found."""

import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from sklearn.naive_bayes import GaussianNB

import tfs_core as tfs
from tests.export.analyses import awkward_domains, every_result
from tfs_core.export.script import make_script


def run(script, folder, monkeypatch, *arguments):
    path = folder / "analysis.py"
    path.write_text(script, encoding="utf-8")
    monkeypatch.setattr(sys, "argv", [str(path), *map(str, arguments)])
    return runpy.run_path(str(path), run_name="__main__")


def test_every_kind_of_result_is_made_again(tmp_path, monkeypatch):
    d, results = awkward_domains(), dict(every_result())
    tfs.save_project(tmp_path / "data" / "it's.tfs", d)
    names = run(make_script(d, results, project="data/it's.tfs"), tmp_path, monkeypatch)
    del results["papers"]
    assert names["d"].digest == d.digest
    assert list(names["results"]) == list(results)
    for name, again in names["results"].items():
        assert (again.summary, again.settings) == (results[name].summary, results[name].settings)
        for part in ("features", "kept"):
            assert list(getattr(again, part, [])) == list(getattr(results[name], part, []))


def test_a_tasks_script_runs_by_itself_and_prints_rows_and_features():
    d = tfs.load_task("penguins", "Gentoo", 4)
    result = tfs.run_wrapper(d, patience=1, seed=4, per_class=True)
    script = make_script(d, result, task="penguins", target="Gentoo", seed=4)
    command = [sys.executable, "-"]
    root = Path(tfs.__file__).parents[1]
    done = subprocess.run(command, input=script, capture_output=True, text=True, cwd=root)
    assert done.stdout.splitlines()[-2:] == [
        f"  features: {result.features}",
        f"  kept source rows: {result.kept.tolist()}",
    ], done.stderr
    assert d.notes
    assert all(f"note: {note}" in done.stdout for note in (*d.notes, *result.notes))


def test_names_are_only_ever_literals(tmp_path, monkeypatch):
    name = 'a"""\'\n{x}\u2028raise SystemExit # \\'
    d = awkward_domains().replace(target_name=name)
    tfs.save_project(tmp_path / "other.tfs", d)
    methods = {name: {"method": "pass", "threshold": 0.6}, "ours": tfs.make_method("pooled")}
    result = tfs.compare(d, methods, folds=2, repeats=1)
    names = run(make_script(d, {name: result}), tmp_path, monkeypatch, tmp_path / "other.tfs")
    assert names["d"].target_name == name
    assert names["results"][name].table["auc"].equals(result.table["auc"])


def test_what_cannot_be_repeated_is_said_and_the_rest_runs(tmp_path, monkeypatch):
    d = awkward_domains()
    tfs.save_project(tmp_path / "project.tfs", d)
    results = {
        "own": tfs.select_source(d, GaussianNB()),
        "later": tfs.predict(d, d.target.head(2), "pooled"),
        "stopped": replace(every_result()["pass"], finished=False),
    }
    script = make_script(d, results)
    assert list(run(script, tmp_path, monkeypatch)["results"]) == ["stopped"]
    for remark in ("estimator of your own", "a later file", "stopped early"):
        assert remark in script
