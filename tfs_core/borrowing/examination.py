"""Is this source relevant: is it related, does it help, and what should be done?"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from tfs_core.borrowing import effects
from tfs_core.borrowing.accounts import FEWEST_LABELS
from tfs_core.borrowing.agreement import FEWEST_TO_POOL, Agreement, Rules
from tfs_core.borrowing.answer import COLUMNS, PLACEBO_QUANTILES, Relevance
from tfs_core.borrowing.gain import (
    AutoValidation,
    HeldOut,
    beats,
    measure_gain,
    unshared,
    with_verdicts,
)
from tfs_core.borrowing.labelling import outlook
from tfs_core.borrowing.likelihoods import class_of_column
from tfs_core.borrowing.model import label_notes
from tfs_core.borrowing.naming import name_mends, past_in_words
from tfs_core.domains.domains import Domains, check_domains, was_picked
from tfs_core.domains.sheet import picked_notes
from tfs_core.errors import InputError, check_count
from tfs_core.problem.folds import stratified_share
from tfs_core.problem.problem import Problem, Rows
from tfs_core.progress import ProgressCallback
from tfs_core.randomness import stream
from tfs_core.result import ERROR_RATE, traced
from tfs_core.running.runner import Runner
from tfs_core.running.threads import one_thread
from tfs_core.running.units import Record, Unit
from tfs_core.wording import counted

# A source is shown to be unrelated if its whole interval lies this close to 0.
_SLIGHT = 0.3
# Sources can cancel, so this share of the error rate of all together goes to the best single one.
_SINGLE_SHARE = 0.15
_LINKED = ("related", "opposite")
_JUST_ABOVE_ZERO = 0.01


class Obstacle(NamedTuple):
    reason: str
    cure: str


@dataclass(frozen=True, eq=False)
class Assessment:
    """The verdict on all sources together, which `relevance` and `compare` both report."""

    together: dict[str, Any]
    relations: pd.DataFrame
    """By source number, the closest first."""
    helped: HeldOut
    alone: HeldOut
    rules: Rules
    validation: AutoValidation
    placebo: Agreement
    placebos: dict[int, Agreement]
    notes: list[str]


@traced
def relevance(d: Domains, seed: int = 0, *, progress: ProgressCallback | None = None) -> Relevance:
    """Is the source related to the target, does it help, and what should be done?

    A source is `related` if its model agrees with the target's labels better than a placebo does.
    It `helps` if, besides, `auto` predicts held-out target rows better with it than without.
    With too few labels for that, `outlook` holds what the features alone can tell.

    Parameters
    ----------
    d : Domains
        One source or many, and the target.
    seed : int
        Of the placebos, and of any sampling.
    progress : callable, optional
        Called with a `Progress` for each source. Returning True stops the work.

    Returns
    -------
    Relevance
        `.relation`, `.verdict` and `.advice` for all sources together, `.table` by source, the
        closest first, and `.features`.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> tfs.relevance(tfs.make_planted(200, 40).domains).relation
    'related'
    """
    return examine(d, seed, Runner(), progress)


def examine(d: Domains, seed: int, runner: Runner, progress: ProgressCallback | None) -> Relevance:
    """`relevance`, with the sources' own gains as units of work for `runner`."""
    check_domains(d, needs_label=False)
    check_count("seed", seed, least=0)
    with one_thread():
        assessment = assess(d, seed)
        if isinstance(assessment, Obstacle):
            found = _unanswered(d, assessment)
        else:
            found = _in_detail(d, assessment, seed, runner, progress)
        if _lack_of_labels(d):
            found["outlook"] = outlook(d.problem, seed)
        else:
            score = d.outcome.score_name
            found["notes"] += picked_notes(
                d, f"The tests hold all the same, but the {score} is that of such rows."
            )
    return Relevance(
        **found,
        relation=found["together"]["relation"],
        verdict=found["together"]["verdict"],
        labels=len(d.problem.target),
        score_name=d.outcome.score_name,
        settings={"seed": int(seed)},
    )


def assess(d: Domains, seed: int) -> Assessment | Obstacle:
    if obstacle := _lack_of_labels(d):
        return obstacle
    problem, notes = _for_the_relation(d, seed)
    if obstacle := _obstacle(d, problem):
        return obstacle
    validation = AutoValidation.of(d, seed)
    weighed = validation.weighed(problem)
    rules = Rules.of(problem, weighed.by_source)
    fits = rules.sources
    placebos = {number: rules.agreement(fit, seed) for number, fit in fits.each.items()}
    several = len(placebos) > 1
    placebo = rules.agreement(fits.together, seed) if several else next(iter(placebos.values()))
    if fits is not weighed.source.fits(()):
        # The labels chose these mends, so the test gets only their share of the error rate.
        placebo, *singly = (
            replace(each, p=min(1.0, each.p / weighed.prior))
            for each in (placebo, *placebos.values())
        )
        placebos = dict(zip(placebos, singly, strict=True))
    together, relations = _relations(rules, placebo, placebos)

    helped, alone = validation.held_out(), validation.held_out([])
    gain = measure_gain(helped, alone, len(problem.source), family=1)
    row = with_verdicts(pd.DataFrame([together | gain]), was_picked(d)).to_dict("records")[0]
    notes += validation.notes + fits.notes + label_notes(d.problem) + _group_notes(problem.source)
    return Assessment(row, relations, helped, alone, rules, validation, placebo, placebos, notes)


def _for_the_relation(d: Domains, seed: int) -> tuple[Problem, list[str]]:
    """Labelled rows, and source rows that are apart from them. Half, if all would leave too few."""
    whole, target = d.problem, d.problem.target
    apart = unshared(d, target)
    if 2 * apart.sum() >= len(apart):
        return whole.with_source(apart), []
    strata = whole.outcome.strata(target.y)
    half = target.take(stratified_share(strata, target.groups, 0.5, stream(seed, "half")))
    if half.n_groups < FEWEST_LABELS or not whole.outcome.has_enough(half.y):
        return whole.with_source(apart), []
    note = (
        "Most source rows are copies of labelled target rows, or of their groups. So the relation "
        f"is tested on {len(half):,} of the labels, without the source rows that belong with them."
    )
    return replace(whole.with_source(unshared(d, half)), target=half), [note]


def _relations(
    rules: Rules, placebo: Agreement, placebos: dict[int, Agreement]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The relation and relatedness of all sources together, and of each."""
    fits = rules.sources
    each = rules.relatedness(fits.each)
    sizes = np.bincount(rules.problem.source_numbers)
    each = each.assign(
        p=[placebos[number].p for number in each.index],
        agreement=[placebos[number].correlation for number in each.index],
        empty=[rules.is_empty(fits.each[number]) for number in each.index],
        rows=sizes[each.index],
    )
    each = _tested(each)
    if len(each) == 1:
        each = _with_fitting_intervals(each)
        return each.to_dict("records")[0], each

    pooled = _tested(
        rules.relatedness({0: fits.together}).assign(
            # As a mean over the rows, it cannot rise when a source of noise is added.
            relatedness=np.average(each["relatedness"], weights=each["rows"]),
            p=min(1.0, placebo.p / (1 - _SINGLE_SHARE)),
            agreement=placebo.correlation,
            empty=rules.is_empty(fits.together),
            rows=sizes.sum(),
        )
    )
    together = _with_fitting_intervals(pooled).to_dict("records")[0]
    single, found = each["q"].min() / _SINGLE_SHARE, set(each["relation"])
    together["p"] = together["q"] = min(together["p"], single)
    if together["relation"] in _LINKED and len(each) >= FEWEST_TO_POOL:
        # A small source may prove little alone, and enough with what the others show.
        sure = each["low"] > 0 if together["relation"] == "related" else each["high"] < 0
        each.loc[sure & (each["relation"] == "unclear"), "relation"] = together["relation"]
    elif together["relation"] not in _LINKED and found & set(_LINKED):
        best = "related" if "related" in found else "opposite"
        together["relation"] = best if single < ERROR_RATE else "unclear"
    return together, _with_fitting_intervals(each)


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    """With each row's relation, which allows for the number of rows."""
    q = false_discovery_control(table["p"])
    slight = table["low"].between(-_SLIGHT, 0) & table["high"].between(0, _SLIGHT)
    # A site of two rows teaches nothing either, but that does not show it to be unlike the target.
    empty = table["empty"] & (table["relatedness"].abs() < _SLIGHT)
    found = q < ERROR_RATE
    conditions = [found & (table["agreement"] > 0), found, slight | empty]
    return table.assign(q=q, relation=np.select(conditions, [*_LINKED, "unrelated"], "unclear"))


def _with_fitting_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """The placebo has the last word on whether an interval takes in 0."""
    related, opposite = (table["relation"] == relation for relation in _LINKED)
    low = np.where(related, np.maximum(table["low"], _JUST_ABOVE_ZERO), np.minimum(table["low"], 0))
    high = np.where(
        opposite, np.minimum(table["high"], -_JUST_ABOVE_ZERO), np.maximum(table["high"], 0)
    )
    estimate = table["relatedness"]
    return table.assign(low=np.minimum(low, estimate), high=np.maximum(high, estimate))


def _in_detail(
    d: Domains, found: Assessment, seed: int, runner: Runner, progress: ProgressCallback | None
) -> dict[str, Any]:
    """The fields of a `Relevance`, with each source's own gain and each feature's effect."""
    rules, names, each = found.rules, d.problem.source_names, found.relations
    if len(each) == 1:
        table = pd.DataFrame([found.together], each.index)
    else:
        units = [
            Unit(["source gain", d.digest, int(seed), number], partial(_own_gain, number))
            for number in each.index.tolist()
        ]
        attempts = runner.run(units, found, "Testing each source", progress)
        if not all(attempts):
            stopped = _unanswered(d, Obstacle("the work was stopped", "Run it again."))
            return stopped | {"finished": False}
        gains = []
        for attempt in filter(None, attempts):
            if attempt.error:
                raise InputError(f"A source could not be tested: {attempt.error}")
            gains.append(attempt.record)
        table = with_verdicts(each.join(pd.DataFrame(gains, each.index)), was_picked(d))
    table = table.assign(mmd2=pd.Series(rules.feature_distances(seed)))
    mmd2 = float(np.average(table["mmd2"], weights=table["rows"]))

    # A source without a usable row comes last.
    table = table[COLUMNS].rename(index=dict(enumerate(names)))
    table = table.reindex(pd.Index(dict.fromkeys([*table.index, *names]), name="source"))
    table = table.fillna({"relation": "unclear", "verdict": "unclear", "rows": 0})
    weighed = found.validation.weighed(rules.problem)
    conflicts = tuple(mend for mend in weighed.found if not mend.is_of_a_source)
    # A column's effect is that of its values as given, in the rows that do not mislead.
    recoded = {mend.feature for mend in conflicts if mend.recodes}
    cuts = [m for m in conflicts if m.part and not m.recodes and m.part.column not in recoded]
    unmended = Rules.of(rules.problem, weighed.source.fits(tuple(cuts)))
    # Of all source rows, as `auto` and the conflicts have it, and not only of those in the test.
    past = "" if d.time is None else past_in_words(found.validation.weighed(d.problem), d.problem)
    return {
        "together": {name: (found.together | {"mmd2": mmd2})[name] for name in COLUMNS},
        "table": table.astype({"rows": int}),
        "features": effects.feature_effects(
            rules.problem, unmended.sources, unmended.target.design, unmended.target.labels
        ),
        "conflicts": [each._asdict() for each in name_mends(conflicts, rules.problem)],
        "past": past,
        "placebo": np.quantile(found.placebo.placebo, PLACEBO_QUANTILES),
        "placebos": {
            names[number]: np.quantile(agreed.placebo, PLACEBO_QUANTILES)
            for number, agreed in found.placebos.items()
        },
        "leave_out": [names[number] for number in _better_left_out(found)],
        "notes": found.notes,
    } | _scored(rules)


def _own_gain(number: int, found: Assessment, progress: ProgressCallback | None) -> Record:
    rows = int(found.relations["rows"][number])
    helped = found.validation.held_out([number])
    return measure_gain(helped, found.alone, rows, family=len(found.relations))


def _better_left_out(found: Assessment) -> list[int]:
    """The sources shown to be far from the target, if `auto` does clearly better without them."""
    each = found.relations
    far = each["relation"].isin(["opposite", "unrelated"]) | (each["high"] < _SLIGHT)
    if far.all() or not far.any():
        return []
    fewer = found.validation.held_out(each.index[~far].tolist())
    return each.index[far].tolist() if beats(fewer, found.helped) else []


def _scored(rules: Rules) -> dict[str, Any]:
    """What the sources' model says of each labelled row, for the class that it knows best."""
    problem, source = rules.problem, rules.sources.together
    target, classes, column = problem.target, problem.classes, source.ridge.unexplained.argmin()
    scored = {"row": target.positions, "score": rules.predicted(source)[:, column]}
    return {
        "scored": pd.DataFrame(scored | {"label": problem.outcome.decode(target.y)}),
        "scored_class": str(class_of_column(problem.outcome, int(column))) if classes else "",
    }


def _unanswered(d: Domains, obstacle: Obstacle) -> dict[str, Any]:
    problem = d.problem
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


def _lack_of_labels(d: Domains) -> Obstacle | None:
    target, needs = d.problem.target, f"and a test needs {FEWEST_LABELS}"
    groups, first_labels = target.n_groups, "Label 30 to 60 target rows, and ask again."
    if d.label is None:
        return Obstacle(
            "the data was loaded without a label",
            "To learn more, name a label that the source has, and label some target rows.",
        )
    if not len(target):
        return Obstacle("the target has no labelled rows", first_labels)
    if groups < min(FEWEST_LABELS, len(target)):
        few = f"{len(target):,} labelled rows are of {counted(groups, 'group')}"
        return Obstacle(
            f"the target's {few}, {needs}",
            "Label rows of other groups, and ask again.",
        )
    if groups < FEWEST_LABELS:
        few = counted(groups, "labelled row")
        return Obstacle(f"the target has {few}, {needs}", first_labels)
    if not d.outcome.has_enough(target.y):
        return Obstacle(
            "all the target's labelled rows have the same label",
            "Label rows that may have another, and ask again.",
        )
    return None


def _obstacle(d: Domains, problem: Problem) -> Obstacle | None:
    """Why nothing can be told though there are labels enough, if so."""
    target, source = problem.target, problem.source
    if not len(source):
        return Obstacle(
            "every source row may be a labelled target row's copy, or is of its group",
            "Check the group column, or add source rows of other groups.",
        )
    if d.seems_copied and not d.problem.copies.hiding.all():
        return Obstacle(
            "target rows seem to stand in the source too, and cannot be singled out",
            "Remove them from the source, and ask again.",
        )
    if not problem.classes and not np.ptp(source.y):
        return Obstacle(
            "all the source's rows have the same label", "Add source rows with other labels."
        )
    if not np.logical_and(*(_varies(pd.DataFrame(rows.X)) for rows in (target, source))).any():
        return Obstacle(
            "no feature varies in both the source and the target's labelled rows",
            "Check which columns are in use, and how they are matched.",
        )
    return None


def _group_notes(source: Rows) -> list[str]:
    groups = source.n_groups
    note = (
        f"The source's rows are of only {counted(groups, 'group')}. The placebo shuffles groups "
        "whole, so the relation may stay unclear however many target rows are labelled."
    )
    return [note] if groups < min(FEWEST_LABELS, len(source)) else []


def _varies(frame: pd.DataFrame) -> pd.Series:
    return (frame.max() > frame.min()) | (frame.isna().any() & frame.notna().any())
