"""The claims follow the data: each verdict is reached on tables made up for it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tfs_core.papers.claims import FAILS, HOLDS, UNTOLD, conformal_claims, mean_lead
from tfs_core.papers.conformal import RIVALS, corrected_margin
from tfs_core.papers.stored import Reproduction

TASKS = ("landmine", "wine", "heart", "student1", "student2")


def made_up(gain, noise=0.02):
    """Trees whose AUC is `gain(task, method)` above the baseline's."""
    rng, rows = np.random.default_rng(0), []
    for task in TASKS:
        baseline = rng.uniform(0.5, 0.7, 100)
        for method in ("target_only", "cfswit", "cdtit", *RIVALS):
            scatter = rng.normal(0, noise, 100)
            gains = (gain(task, method) + scatter - scatter.mean()) * (method != "target_only")
            p = stats.ttest_1samp(gains, 0).pvalue if gains.any() else np.nan
            rows.append(
                {"task": task, "classifier": "c45", "method": method, "folds": 10, "repeats": 10}
                | {"samples": list(baseline + gains), "value": np.mean(baseline + gains)}
                | {"gain": gains.mean(), "t_test_p": p, "t_test": "", "our_test": ""}
                | {"our_low": gains.mean() - noise}
            )
    return pd.DataFrame(rows)


def verdicts(table):
    claims = conformal_claims(Reproduction(paper="conformal", table=table, settings={}))
    return [claim.verdict for claim in claims]


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ({"cfswit": 0.05, "cdtit": 0.1}, [HOLDS, HOLDS, HOLDS, HOLDS]),
        ({"cfswit": -0.05, "cdtit": -0.1}, [FAILS, FAILS, FAILS, FAILS]),
        ({"cfswit": 0.001, "cdtit": 0.002}, [UNTOLD, UNTOLD, UNTOLD, UNTOLD]),
        ({"cfswit": 0.05, "cdtit": 0.1, "trbagg": 0.2}, [HOLDS, HOLDS, FAILS, FAILS]),
        ({"cfswit": 0.05, "cdtit": 0.05}, [HOLDS, HOLDS, HOLDS, UNTOLD]),
    ],
)
def test_each_verdict(gains, expected):
    assert verdicts(made_up(lambda _, method: gains.get(method, 0))) == expected


@pytest.mark.parametrize(("task", "verdict"), [("wine", FAILS), ("heart", HOLDS)])
def test_one_loss_refutes_never_unless_it_is_on_the_stand_in(task, verdict):
    assert verdicts(made_up(lambda name, _: -0.03 if name == task else 0.1))[:2] == [HOLDS, verdict]


def test_missing_cells_prove_nothing():
    table = made_up(lambda _, method: 0.1 * (method in ("cfswit", "cdtit")))
    assert verdicts(table[table["method"] == "target_only"]) == [UNTOLD] * 4
    assert verdicts(table[table["method"] != "mmde"])[2] == UNTOLD


def test_two_tasks_with_one_target_are_not_twice_the_evidence():
    one = made_up(lambda *_: 0.01).query("task == 'student1'")
    alone = mean_lead(one, "cfswit", "target_only")
    assert alone.margin == pytest.approx(corrected_margin(np.subtract(*one["samples"][:2]), 10))
    for task, factor in (("student2", 1), ("wine", np.sqrt(0.5))):
        both = mean_lead(pd.concat([one, one.assign(task=task)]), "cfswit", "target_only")
        assert (both.value, both.margin) == pytest.approx((0.01, alone.margin * factor))


def test_a_cell_with_fewer_repeats_is_compared_on_its_own_folds():
    cells = made_up(lambda *_: 0.01, noise=1e-9).query("task == 'wine'")
    cut = [s[:10] if m == "cfswit" else s for m, s in zip(cells.method, cells.samples, strict=True)]
    assert mean_lead(cells.assign(samples=cut), "cfswit", "target_only").value == pytest.approx(
        0.01
    )
