"""Is this source relevant: is it related, does it help, and what should be done?"""

import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from tfs_core.arrays import Floats
from tfs_core.borrowing import effects
from tfs_core.borrowing.agreement import agreement
from tfs_core.borrowing.answer import COLUMNS, PLACEBO_QUANTILES, Relevance
from tfs_core.borrowing.gain import HeldOut, labels_worth, p_of_gain, p_of_loss
from tfs_core.borrowing.likelihoods import label_columns
from tfs_core.borrowing.model import borrow, label_notes
from tfs_core.borrowing.outlook import outlook
from tfs_core.borrowing.source_models import Ridge, SourceFit, SourceModels, fit_sources
from tfs_core.domains.domains import Domains, check_domains, was_picked
from tfs_core.domains.sheet import picked_notes
from tfs_core.errors import check_count
from tfs_core.problem.problem import Problem, Rows
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.randomness import stream
from tfs_core.result import ERROR_RATE, traced
from tfs_core.running.threads import one_thread
from tfs_core.wording import counted

_FEWEST_LABELS = 8
_FEWEST_DRAWS, _DRAWS_PER_SOURCE, _MOST_DRAWS = 999, 200, 19_999
# A source is shown to be unrelated if its whole interval lies this close to 0.
_SLIGHT = 0.3
_LEAST_GAIN, _LEAST_LOSS = 0.005, 0.01
# Sources can cancel, so this share of the error rate of all together goes to the best single one.
_SINGLE_SHARE = 0.15
_LINKED = ("related", "opposite")


class _Obstacle(NamedTuple):
    reason: str
    cure: str


@traced
def relevance(d: Domains, seed: int = 0, *, progress: ProgressCallback | None = None) -> Relevance:
    """For all sources together and for each: the relation, the gain, and the features' effects.

    A source is `related` if its model agrees with the target's labels better than a placebo does.
    It `helps` if, besides, `auto` predicts held-out target rows better with it than without.
    With too few labels for that, `outlook` holds what the features alone can tell.
    """
    check_domains(d, needs_label=False)
    check_count("seed", seed, least=0)
    start = time.perf_counter()
    # Source rows that belong with a labelled row would give that row's label away.
    problem, target = d.problem, d.problem.target
    apart = ~np.isin(problem.source.groups, target.groups)
    problem = problem.with_source(problem.apart_from(target) if d.seems_copied else apart)
    shared = len(d.problem.source) - len(problem.source)
    note = (
        f"The test leaves out {counted(shared, 'source row')} that may be a labelled target row's "
        "copy, or of its group."
    )
    lack = _lack_of_labels(d)
    with one_thread():
        if obstacle := lack or _obstacle(d, problem):
            found = _unanswered(problem, obstacle)
        else:
            found = _examine(problem, was_picked(d), seed, progress)
        if lack:
            found["outlook"] = outlook(d.problem, seed)
        else:
            score = problem.outcome.score_name
            found["notes"] += picked_notes(
                d, f"The tests hold all the same, but the {score} is that of such rows."
            )
    return Relevance(
        **found | {"notes": [note] * bool(shared) + found["notes"]},
        relation=found["together"]["relation"],
        verdict=found["together"]["verdict"],
        labels=len(problem.target),
        score_name=problem.outcome.score_name,
        settings={"seed": int(seed)},
        seconds=time.perf_counter() - start,
    )


def _lack_of_labels(d: Domains) -> _Obstacle | None:
    target, needs = d.problem.target, f"and a test needs {_FEWEST_LABELS}"
    groups, first_labels = _groups(target), "Label 30 to 60 target rows, and ask again."
    if d.label is None:
        return _Obstacle(
            "the data was loaded without a label",
            "To learn more, name a label that the source has, and label some target rows.",
        )
    if not len(target):
        return _Obstacle("the target has no labelled rows", first_labels)
    if groups < min(_FEWEST_LABELS, len(target)):
        few = f"{len(target):,} labelled rows are of {counted(groups, 'group')}"
        return _Obstacle(
            f"the target's {few}, {needs}",
            "Label rows of other groups, and ask again.",
        )
    if groups < _FEWEST_LABELS:
        few = counted(groups, "labelled row")
        return _Obstacle(f"the target has {few}, {needs}", first_labels)
    if not d.outcome.has_enough(target.y):
        return _Obstacle(
            "all the target's labelled rows have the same label",
            "Label rows that may have another, and ask again.",
        )
    return None


def _obstacle(d: Domains, problem: Problem) -> _Obstacle | None:
    """Why nothing can be told though there are labels enough, if so."""
    target, source = problem.target, problem.source
    if not len(source):
        return _Obstacle(
            "every source row may be a labelled target row's copy, or is of its group",
            "Compare methods instead: each fold leaves out only what belongs with its test rows.",
        )
    if d.seems_copied and not d.problem.copies.hiding.all():
        return _Obstacle(
            "target rows seem to stand in the source too, and cannot be singled out",
            "Remove them from the source, and ask again.",
        )
    if pd.Series(source.y).groupby(problem.source_numbers).nunique().max() < 2:
        if problem.outcome.has_enough(source.y):
            return _Obstacle(
                "the rows within each source have the same label",
                "If they are parts of one study, join them into one table.",
            )
        return _Obstacle(
            "all the source's rows have the same label", "Add source rows with other labels."
        )
    if not np.logical_and(*(_varies(pd.DataFrame(rows.X)) for rows in (target, source))).any():
        return _Obstacle(
            "no feature varies in both the source and the target's labelled rows",
            "Check which columns are in use, and how they are matched.",
        )
    return None


def _groups(rows: Rows) -> int:
    return len(np.unique(rows.groups))


def _group_notes(source: Rows) -> list[str]:
    groups = _groups(source)
    note = (
        f"The source's rows are of only {counted(groups, 'group')}. The placebo shuffles groups "
        "whole, so the relation may stay unclear however many target rows are labelled."
    )
    return [note] * (groups < min(_FEWEST_LABELS, len(source)))


def _varies(frame: pd.DataFrame) -> pd.Series:
    return (frame.max() > frame.min()) | (frame.isna().any() & frame.notna().any())


def _unanswered(problem: Problem, obstacle: _Obstacle) -> dict[str, Any]:
    nothing = dict.fromkeys(COLUMNS, np.nan) | {"relation": "unclear", "verdict": "unclear"}
    sizes = np.bincount(problem.source_numbers, minlength=len(problem.source_names))
    rows = [nothing | {"rows": int(size)} for size in sizes]
    features = pd.DataFrame(np.nan, pd.Index(problem.features, name="feature"), effects.COLUMNS)
    return {
        "together": nothing | {"rows": len(problem.source)},
        "table": pd.DataFrame(rows, pd.Index(problem.source_names, name="source")),
        "features": features.assign(differs=False, effect="unclear", contrast=""),
        "obstacle": obstacle.reason,
        "cure": obstacle.cure,
        "notes": [],
    }


def _examine(
    problem: Problem, picked: bool, seed: int, progress: ProgressCallback | None
) -> dict[str, Any]:
    target, outcome, names = problem.target, problem.outcome, problem.source_names
    fits = fit_sources(problem, seed)
    models = fits.models
    alone = HeldOut.of(borrow(problem, None, seed), outcome)
    design, labels = models.design(target.X), label_columns(outcome, target.y)
    design, labels = design - design.mean(axis=0), labels - labels.mean(axis=0)
    spread = np.where(labels.std(axis=0) > 0, labels.std(axis=0), 1.0)
    labels = labels / spread
    draws = int(np.clip(_DRAWS_PER_SOURCE * len(names) - 1, _FEWEST_DRAWS, _MOST_DRAWS))

    def measure(fit: SourceFit, taught: SourceModels, rows: int) -> tuple[dict[str, Any], Floats]:
        carried = alone.fitted.terms.likelihood.relative(fit.ridge.spread)
        rng = stream(seed, "placebo")
        agreed = agreement(fit, design, labels, target.groups, carried, draws, rng)
        helped = alone if taught.are_faint else HeldOut.of(borrow(problem, taught, seed), outcome)
        worth = labels_worth(helped, alone, rows)
        figures = {
            "relatedness": agreed.relatedness,
            "low": agreed.low,
            "high": agreed.high,
            "p": agreed.p,
            "agreement": agreed.correlation,
            "score": helped.score,
            "gain": helped.score - alone.score,
            "p_gain": p_of_gain(helped, alone),
            "p_loss": p_of_loss(helped, alone),
            "rows": rows,
            "empty": fit.ridge.is_empty,
        } | dict(zip(("labels_worth", "worth_low", "worth_high"), worth, strict=True))
        return figures, np.quantile(agreed.placebo, PLACEBO_QUANTILES)

    together, placebo = measure(fits.together, models, len(problem.source))
    each: dict[str, dict[str, Any]] = {}
    sizes, placebos = np.bincount(problem.source_numbers), {}
    for number, fit in fits.each.items():
        if should_stop(progress, "Testing each source", len(each), len(fits.each)):
            stopped = _unanswered(problem, _Obstacle("the work was stopped", "Run it again."))
            return stopped | {"finished": False}
        each[names[number]], placebos[names[number]] = (
            (together, placebo)
            if fit is fits.together
            else measure(fit, models.only(number), int(sizes[number]))
        )
    table = _with_verdicts(_with_relations(pd.DataFrame(each.values(), list(each))), picked)
    overall = table if len(each) == 1 else _judged_together(together, table, picked)
    return {
        "together": overall[COLUMNS].to_dict("records")[0],
        "table": _ranked(table, names),
        "features": effects.feature_effects(problem, fits, design, labels),
        "placebo": placebo,
        "placebos": placebos,
        "notes": fits.notes + label_notes(problem) + _group_notes(problem.source),
    } | _scored(problem, fits.together.ridge, design)


def _with_relations(table: pd.DataFrame) -> pd.DataFrame:
    """Like the verdicts, they allow for the number of rows in `table`."""
    q = false_discovery_control(table["p"])
    slight = table["empty"] | (np.maximum(-table["low"], table["high"]) < _SLIGHT)
    found = q < ERROR_RATE
    conditions = [found & (table["agreement"] > 0), found, slight]
    return table.assign(q=q, relation=np.select(conditions, [*_LINKED, "unrelated"], "unclear"))


def _with_verdicts(table: pd.DataFrame, picked: bool) -> pd.DataFrame:
    linked, gain = table["relation"].isin(_LINKED), table["gain"]
    helps = linked & (gain > _LEAST_GAIN) & (false_discovery_control(table["p_gain"]) < ERROR_RATE)
    hurts = (gain < -_LEAST_LOSS) & (false_discovery_control(table["p_loss"]) < ERROR_RATE)
    verdict = np.select([helps, hurts], ["helps", "hurts"], "unclear")
    nothing = table["relation"] == "unrelated"
    return table.assign(
        verdict="optimistic" if picked else verdict,
        labels_worth=table["labels_worth"].mask(nothing, 0),
        worth_low=table["worth_low"].where(helps, 0),
    )


def _judged_together(together: dict[str, Any], each: pd.DataFrame, picked: bool) -> pd.DataFrame:
    pooled = min(1.0, together["p"] / (1 - _SINGLE_SHARE))
    single = each["q"].min() / _SINGLE_SHARE
    row = _with_relations(pd.DataFrame([together | {"p": pooled}]))
    relations, relation = set(each["relation"]), row["relation"].iloc[0]
    if relation not in _LINKED and relations & set(_LINKED):
        best = "related" if "related" in relations else "opposite"
        relation = best if single < ERROR_RATE else "unclear"
    p = min(pooled, single)
    return _with_verdicts(pd.DataFrame([together | {"p": p, "q": p, "relation": relation}]), picked)


def _ranked(table: pd.DataFrame, names: tuple[str, ...]) -> pd.DataFrame:
    """Related sources first, then by agreement. One without a usable row comes last."""
    order = np.lexsort([-table["agreement"], table["relation"] != "related"])
    index = pd.Index(dict.fromkeys([*table.index[order], *names]), name="source")
    blanks = {"relation": "unclear", "verdict": "unclear", "rows": 0}
    return table[COLUMNS].reindex(index).fillna(blanks).astype({"rows": int})


def _scored(problem: Problem, ridge: Ridge, design: Floats) -> dict[str, Any]:
    """What the sources' model says of each labelled row, for the class that it knows best."""
    target, classes, column = problem.target, problem.classes, int(ridge.unexplained.argmin())
    scored = {"row": target.positions, "score": design @ ridge.weights[:, column]}
    return {
        "scored": pd.DataFrame(scored | {"label": problem.outcome.decode(target.y)}),
        "scored_class": str(classes[column + (len(classes) == 2)]) if classes else "",
    }
