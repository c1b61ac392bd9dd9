"""The tables of a comparison, from its trials."""

from typing import Any

import numpy as np
import pandas as pd

from tfs_core.evaluation.candidates import BASELINE
from tfs_core.evaluation.delong import OutOfFold
from tfs_core.evaluation.judges import judge_for
from tfs_core.evaluation.metrics import plain_paired_t
from tfs_core.evaluation.sentences import score_of
from tfs_core.evaluation.trials import Trials
from tfs_core.evaluation.verdicts import Gain, holm
from tfs_core.problem.problem import Problem

_TEST = ["gain", "low", "high", "p", "p_holm", "verdict"]
PLACEBO_COLUMNS = ["placebo_gain", "source_gain"]


def would_help(trials: Trials, problem: Problem, family: int = 1) -> list[str]:
    """The methods that beat the baseline, and so must beat their placebo too."""
    table = verdict_table(trials, problem, dict.fromkeys([*trials.attempts, BASELINE], ""), family)
    return table.index[table["low"] > 0].tolist()


def verdict_table(
    trials: Trials,
    problem: Problem,
    notes: dict[str, str],
    family: int = 1,
    optimistic: bool = False,
) -> pd.DataFrame:
    """A row for each label in `notes`. The intervals hold for `family` rows at once."""
    judge, key = judge_for(problem.outcome, problem.target, trials.folds), problem.outcome.score_key
    predictions = {label: trials.scores(label) for label in trials.attempts}
    scores = {label: judge.score(found) for label, found in predictions.items()}

    def judged(label: str) -> dict[str, Any]:
        if label == BASELINE:
            return {"gain": 0.0, "low": 0.0, "high": 0.0, "verdict": "baseline"}
        if BASELINE in trials.errors:
            return {"verdict": "failed", "note": f"The baseline failed: {trials.errors[BASELINE]}"}
        difference = scores[label].value - scores[BASELINE].value
        # Stopping when the figures please would be no fair test, however many rows were tested.
        if not trials.finished:
            return {"gain": difference, "verdict": "unfinished"}
        if not judge.can_score:
            return {"verdict": "failed", "note": "No fold held two classes: use fewer folds."}
        if optimistic:
            return {"gain": difference, "verdict": "optimistic"}
        gain = Gain.of(judge, scores[label], scores[BASELINE])
        low, high = gain.interval(family)
        return {
            "gain": gain.value,
            "low": low,
            "high": high,
            "p": gain.p,
            "verdict": gain.verdict(family),
            "more_labels": gain.more_labels(len(problem.target)),
        } | beside_placebo(label, gain)

    def beside_placebo(label: str, gain: Gain) -> dict[str, Any]:
        helps = gain.verdict(family) == "helps"
        if (shuffled := trials.placebo_scores(label)) is None:
            failure = trials.placebos.errors.get(label) if trials.placebos else None
            why = f"Its placebo failed: {failure}" if failure else "It was not tried on a placebo."
            untested = {"verdict": "unclear", "note": notes[label] or why}
            # A gain that no placebo has checked gets no p, by which it could be named the winner.
            return untested | {"p": np.nan} if helps else {}
        placebo = judge.score(shuffled)
        over, own = Gain.of(judge, scores[label], placebo), placebo.value - scores[BASELINE].value
        found = {"placebo_gain": own, "source_gain": gain.value - max(own, 0)}
        if gain.value > 0:
            found["p"] = max(gain.p, over.p if over.value > 0 else 1.0)
        return (
            found | {"verdict": "unclear"} if helps and over.verdict(family) != "helps" else found
        )

    rows = [
        {"verdict": "failed", "note": trials.errors[label]}
        if label in trials.errors
        else {key: scores[label].value, "note": note}
        | judge.other_measures(predictions[label])
        | judged(label)
        for label, note in notes.items()
    ]
    columns = [key, *_TEST, *judge.measures, "more_labels", "note", *PLACEBO_COLUMNS]
    table = pd.DataFrame(rows, pd.Index(list(notes), name="method"), columns)
    return table.assign(p_holm=holm(table["p"].to_numpy(dtype=float)))


def fold_table(trials: Trials, problem: Problem) -> pd.DataFrame:
    """A row for each method and fold."""
    judge, rows, baseline = judge_for(problem.outcome, problem.target, trials.folds), [], {}
    for label, attempts in trials.attempts.items():
        for (repeat, fold), attempt in attempts.items():
            score = judge.of_fold(trials.folds[repeat] == fold, attempt.record["scores"])
            if label == BASELINE:
                baseline[repeat, fold] = score
            gain = score - baseline.get((repeat, fold), np.nan)
            rows.append((label, repeat, fold, score, gain, attempt.seconds))
    kinds: dict[str, type] = {"method": str, "repeat": int, "fold": int}
    kinds |= dict.fromkeys([problem.outcome.score_key, "gain", "seconds"], float)
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def paper_table(folds: pd.DataFrame) -> pd.DataFrame:
    """The mean of the per-fold scores and the plain paired t-test, as papers often give them."""
    key = score_of(folds)[0]
    rows = {
        label: (own[key].mean(), own["gain"].mean(), *plain_paired_t(own["gain"].to_numpy()))
        for label, own in folds.groupby("method", sort=False)
    }
    index = pd.Index(list(rows), name="method")
    return pd.DataFrame(list(rows.values()), index, [key, "gain", "t", "p"], dtype=float)


def roc_table(trials: Trials, problem: Problem) -> pd.DataFrame:
    """True positive rates: a column for each method, a row for each false positive rate."""
    if not problem.classes:
        return pd.DataFrame()
    judge = OutOfFold(problem.target.y, problem.target.groups, trials.folds, trials.width)
    rates = np.linspace(0, 1, 201)
    curves = {label: judge.roc(trials.scores(label), rates) for label in trials.attempts}
    return pd.DataFrame(curves, pd.Index(rates, name="false_positive_rate"))
