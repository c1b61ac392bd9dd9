"""Which source rows conform to the target: score them, resample the target, and cut."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Ints
from tfs_core.conformal import resampling
from tfs_core.conformal.cut import THRESHOLD, CutRule
from tfs_core.conformal.reasons import rule_for_dropped, unlike_target
from tfs_core.conformal.recutting import recut
from tfs_core.conformal.result import Selection
from tfs_core.conformal.scoring import (
    RowScorer,
    check_removable,
    find_offsets,
    offsets_matter,
    scoring_notes,
)
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.errors import check_count
from tfs_core.learners.protocol import Learner
from tfs_core.learners.registry import (
    DEFAULT_LEARNER,
    describe_classifier,
    get_learner,
    learner_kind,
    learner_notes,
)
from tfs_core.problem.preparation import prepare
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback, should_stop
from tfs_core.result import traced


def select_rows(
    prepared: Prepared, learner: Learner, rule: CutRule | None = None, seed: int = 0
) -> Ints:
    """The rows of `prepared.source` that PASS keeps."""
    if not len(prepared.source):
        return np.arange(0)
    scores = RowScorer(prepared, learner, seed).scores(np.arange(len(prepared.features)))
    return np.flatnonzero(scores.kept(rule or CutRule(), seed))


@traced
def select_source(
    d: Domains,
    classifier: Any = DEFAULT_LEARNER,
    features: Sequence[str] | None = None,
    seed: int = 0,
    *,
    threshold: float = THRESHOLD,
    ties: str = "mid",
    correction: bool = False,
    per_class: bool = True,
    cut_by: str = "mean_p",
    remove_offset: bool | None = None,
    resamples: int | None = None,
    progress: ProgressCallback | None = None,
) -> Selection:
    """Score every source row by a model of the target, and keep those that conform.

    Parameters
    ----------
    d : Domains
        The source and a labelled target.
    classifier : str or estimator
        The learner that models the target.
    features : sequence of str, optional
        Score rows on these features only.
    seed : int
        Fixes every random draw.
    threshold : float
        The least mean p of the rows kept. Higher keeps fewer.
    ties : str
        A tied score counts half with mid, and in full with paper.
    correction : bool
        Add 1 / (2 (target rows + 1)) to the threshold.
    per_class : bool
        Cut each class, or band of a number, against the target's rows of it. The paper makes one
        cut, which drops a class for being rare in the target.
    cut_by : str
        The curve that must reach the threshold: mean_p or set_p.
    remove_offset : bool, optional
        First move each source's numbers to the target's level. By default that is done where it
        keeps 15 points more of the rows.
    resamples : int, optional
        Resampled targets, to tell how steady the cut is. By default up to 30, as the size allows.
    progress : callable, optional
        Gets a `Progress`. If it returns True, the resampling is skipped.

    Returns
    -------
    Selection
        The positions `kept`, and in `rows` each source row's score, p and fate.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> d, truth = tfs.make_planted(separation=2, flipped_labels=0.4)
    >>> kept = tfs.select_source(d).kept
    >>> bool(truth.conforming[kept].mean() > 0.8)
    True
    """
    rule = CutRule(threshold, ties, correction, per_class, cut_by)
    cut = cut_source(d, classifier, features, seed, rule, remove_offset, resamples, progress)
    return with_rule(d, cut)


def with_rule(d: Domains, selection: Selection) -> Selection:
    """The selection with the rule for the rows that it drops."""
    rule = rule_for_dropped(d, selection)
    sentence = rule.sentence("dropped rows", "were dropped") if rule else ""
    return replace(selection, dropped_rule=sentence)


def cut_source(
    d: Domains,
    classifier: Any = DEFAULT_LEARNER,
    features: Sequence[str] | None = None,
    seed: int = 0,
    rule: CutRule | None = None,
    remove_offset: bool | None = None,
    resamples: int | None = 0,
    progress: ProgressCallback | None = None,
) -> Selection:
    """`select_source` without the rule, and by default without resampling."""
    check_domains(d)
    if resamples is not None:
        check_count("resamples", resamples, least=0)
    learner = get_learner(classifier, seed, d.outcome.kind)
    check_removable(d.outcome, remove_offset)
    d.problem.require_labels("The PASS cut")
    should_stop(progress, "Scoring rows", 0)
    chosen = d.problem.with_features(d.problem.feature_indices(features))
    prepared, _ = prepare(chosen, keep_gaps=learner.takes_gaps)
    scorer = RowScorer(prepared, learner, seed)
    every_feature = np.arange(len(prepared.features))
    left_out, usable_beliefs = scorer.left_out(every_feature), scorer.beliefs(every_feature)
    scores = scorer.scores_of(left_out, usable_beliefs)
    if remove_offset is None:
        remove_offset = offsets_matter(scorer, left_out, usable_beliefs)

    outcome, positions = d.outcome, prepared.source.positions
    names = pd.Index(outcome.stratum_names(prepared.target.y))
    beliefs = np.full((len(d.source), outcome.width), np.nan)
    beliefs[positions] = usable_beliefs
    rows = pd.DataFrame({"source": d.origin, "label": d.source[d.label].to_numpy(dtype=object)})
    target_rows = pd.DataFrame(
        {"row": prepared.target.positions, "label": names[scores.target_y], "score": scores.target}
    )
    if outcome.classes:
        rows.loc[positions, "label"] = names[scores.source_y].to_numpy(dtype=object)
    else:
        actual = d.target[d.label].to_numpy()[prepared.target.positions]
        target_rows = target_rows.assign(
            label=actual,
            actual=actual,
            predicted=outcome.decode(left_out[:, 0]),
            band=names[scores.target_y],
        )
        predicted = outcome.decode(beliefs[:, 0])
        rows = rows.assign(actual=d.source[d.label].to_numpy(), predicted=predicted, band="")
    rows["label"] = rows["label"].infer_objects()
    rows["unlike_target"] = False
    rows.loc[positions, "unlike_target"] = unlike_target(prepared, seed)
    rows["reason"] = pd.Series(d.set_aside, dtype="str")

    count, notes = _resamples(prepared, classifier, resamples)
    resampled = resampling.resample(scorer, count, seed, progress) if count else None
    order = np.argsort(scores.tie_rank)
    uncut = Selection(
        settings={
            "classifier": describe_classifier(classifier),
            "features": None if features is None else list(prepared.features),
            "seed": seed,
            **asdict(rule or CutRule()),
            "remove_offset": bool(remove_offset),
            "resamples": None if resamples is None else int(resamples),
        },
        notes=learner_notes(classifier, outcome.kind) + scoring_notes(prepared) + notes,
        finished=resampled is not None or not count,
        kept=np.arange(0),
        features=list(prepared.features),
        rows=rows,
        target_rows=target_rows,
        by_class=pd.DataFrame({"label": names}),
        log=d.options["log"],
        offsets={} if outcome.classes else find_offsets(prepared, left_out, usable_beliefs),
        shuffled_share=0.0,
        beliefs=beliefs,
        tie_order=positions[order],
        resampled_target=None if resampled is None else resampled[0],
        resampled_source=None if resampled is None else resampled[1][..., order],
    )
    return recut(uncut)


def _resamples(prepared: Prepared, classifier: Any, asked: int | None) -> tuple[int, list[str]]:
    unknown = "How steady the cut is was not measured"
    if asked != 0 and len(prepared.target) < resampling.LEAST_LABELS:
        return 0, [f"{unknown}: so few target labels cannot be resampled. Expect it to be shaky."]
    if asked is not None:
        return asked, []
    kind = learner_kind(classifier, prepared.outcome.kind)
    count = resampling.affordable_resamples(prepared, kind)
    if not count:
        return 0, [f"{unknown}, as that is slow on so much data: ask for resamples."]
    return count, []
