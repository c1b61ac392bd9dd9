import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tfs_core import InputError, evaluate_swarm, load_task
from tfs_core.papers.claims import FAILS, HOLDS, UNTOLD, swarm_claims
from tfs_core.papers.stored import CELL, Reproduction, published, stored
from tfs_core.papers.swarm import (
    SWARM_METHODS,
    SWARM_TASKS,
    TIMINGS,
    mean_and_interval,
    reproduce_swarm,
)

SHORT = {"max_iterations": 3, "particles": 6}


def test_a_stored_run_comes_out_again(data_dir):
    kept = stored("swarm")
    again = reproduce_swarm("tox171", None, "swarm_f3", 1, kept.settings["seed"], timed=False)
    samples = kept.table.set_index(CELL)["samples"]
    assert len(again.table) == 12
    for cell, value in again.table.set_index(CELL)["value"].items():
        # Another processor may round the SVM's plane to the other side of one of the 26 rows.
        assert value == pytest.approx(samples[cell][0], abs=0.04 if cell[1] == "svm" else 1e-5)


def test_the_stored_results_cover_the_paper_and_state_their_cuts():
    kept = stored("swarm")
    cells = kept.table.set_index(CELL)
    assert kept.finished
    assert set(published("swarm").set_index(CELL).index) <= set(cells.index)
    for task in SWARM_TASKS:
        for method in SWARM_METHODS:
            runs, cell = kept.settings["runs"][task][method], cells.loc[(task, "knn", method)]
            assert len(cell["samples"]) == runs
            assert (f"{runs} of the paper's 25 runs" in cell["note"]) == (runs < 25)
            assert cells.loc[(task, TIMINGS[1], method), "value"] > 0


def test_a_gas_cell_is_the_mean_over_batches_of_what_users_run(data_dir, tmp_path):
    asked = {"batches": [4, 5], "options": SHORT, "resume": tmp_path}
    found = reproduce_swarm("gas", "nb", "swarm_f2", 2, **asked)
    pairs = [load_task("gas", batch).replace(group_duplicates=False) for batch in (4, 5)]
    tables = [evaluate_swarm(d, "f2", 2, preset="gas", gamma=1, **SHORT).table["nb"] for d in pairs]
    cells = found.table.set_index(CELL).loc["gas"]
    assert cells.loc["nb", "value"][["swarm_f2", "all_features", "random_f2"]].tolist() == (
        pytest.approx(np.mean(tables, axis=0))
    )
    assert set(found.table["classifier"]) == {"nb", "percent_features", *TIMINGS}
    note = cells.loc[("nb", "swarm_f2"), "note"]
    assert all(cut in note for cut in ("2 of the paper's 25", "At most 3", "not the paper's mean"))
    # Even the times are the same, so nothing was run again.
    assert reproduce_swarm(**found.settings, resume=tmp_path).table.equals(found.table)

    stopped = reproduce_swarm("gas", "nb", "swarm_f2", 3, progress=lambda s: s.done == 6, **asked)
    assert not stopped.finished
    assert stopped.table.equals(found.table)


def test_scaling_over_all_batches_changes_what_is_measured(data_dir):
    asked = {"runs": 1, "batches": [4, 8], "timed": False, "options": SHORT}
    apart, together = (
        reproduce_swarm("gas", None, "swarm_f1", scale_together=way, **asked).table["value"]
        for way in (False, True)
    )
    assert len(apart) == len(together)
    assert not apart.equals(together)


@pytest.mark.parametrize(
    "bad", [{"tasks": "wine"}, {"runs": 0}, {"runs": {"f1": 2}}, {"batches": [1]}]
)
def test_bad_filters_are_refused(bad):
    with pytest.raises(InputError):
        reproduce_swarm(**bad)


def test_the_interval_is_students():
    samples = [0.3, 0.5, 0.45, 0.6]
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    assert mean_and_interval(samples) == pytest.approx((0.4625, *expected))


def verdicts(gaps_on_gas, gaps_on_tox):
    """Each gap is what complexity fitness adds to every figure of the classifiers, run by run."""
    rows = []
    for task, gaps in zip(SWARM_TASKS, (gaps_on_gas, gaps_on_tox), strict=True):
        for column in ("knn", "svm", "nb", "percent_features", *TIMINGS):
            for method in SWARM_METHODS if len(gaps) else []:
                samples = 0.5 + np.array(gaps) * method.startswith("swarm_f")
                rows.append((task, column, method, *mean_and_interval(samples), list(samples)))
    table = pd.DataFrame(rows, columns=[*CELL, "value", "low", "high", "samples"])
    return [c.verdict for c in swarm_claims(Reproduction(paper="swarm", table=table, settings={}))]


def test_the_claims_follow_the_figures():
    lower, higher, noisy = [-0.1, -0.11, -0.12], [0.1, 0.11, 0.12], [-0.2, 0.0, 0.1]
    assert verdicts(lower, lower) == [HOLDS, HOLDS, FAILS]
    assert verdicts(higher, higher) == [FAILS, FAILS, HOLDS]
    assert verdicts(lower, higher) == [FAILS, FAILS, FAILS]
    assert verdicts(lower, noisy) == verdicts(lower, []) == [UNTOLD, UNTOLD, FAILS]
    assert verdicts([-0.1], [-0.1]) == [UNTOLD] * 3
