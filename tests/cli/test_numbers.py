"""The commands, and what is taken away from them, where the label is a number."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import tfs_core as tfs
from tfs_core.cli import tfs as commands
from tfs_core.export.report import make_report
from tfs_core.export.tables import all_tables
from tfs_core.shift.projection import project

DATA = ["--task", "diabetes", "--outcome", "number", "--log"]


@pytest.fixture(scope="module")
def d():
    return tfs.load_task("progression").replace(log=True)


@pytest.fixture(scope="module")
def results(d):
    quick = {"fitness": "linear", "max_iterations": 3}
    return {
        "shift": tfs.feature_shift(d),
        "pass": tfs.select_source(d, "linear", remove_offset=True),
        "wrapper": tfs.run_wrapper(d, "linear", max_evaluations=12),
        "swarm": tfs.run_swarm(d, **quick),
        "held out": tfs.evaluate_swarm(d, **quick),
        "predict": tfs.predict(d, d.source[:3], "pooled", "linear", coverage=0.9),
        "diagnosis": tfs.diagnose(d),
        "projection": project(d),
    }


@pytest.mark.parametrize(
    ("command", "options", "field"),
    [
        ("shift", "", "label_shift"),
        ("pass", "--classifier linear --remove-offset", "kept"),
        ("wrapper", "--classifier linear --max-evaluations 12", "score"),
        ("swarm", "--fitness linear --max-iterations 3", "fitness"),
    ],
)
def test_a_command_gives_what_its_function_gives(results, command, options, field):
    ran = CliRunner().invoke(commands, [command, *DATA, *options.split(), "--json"])
    assert ran.exit_code == 0, ran.output
    assert json.loads(ran.stdout)[field] == np.asarray(getattr(results[command], field)).tolist()


def test_results_are_saved_reported_and_exported(d, results, tmp_path):
    tfs.save_project(tmp_path / "study.tfs", d, results)
    opened = tfs.open_project(tmp_path / "study.tfs")
    assert opened.domains.outcome == d.outcome
    assert [r.summary for r in opened.results.values()] == [r.summary for r in results.values()]
    pd.testing.assert_frame_equal(opened.results["pass"].rows, results["pass"].rows)
    assert "R² of ridge" in make_report(opened.domains, opened.results, rows=True)
    kept, selection = all_tables(d, results["pass"])["kept_rows"], results["pass"]
    ratios = np.log(kept["progression"] / kept["predicted"]) - selection.offsets["sex 1"]
    np.testing.assert_allclose(abs(ratios), kept["score"], atol=1e-9)
