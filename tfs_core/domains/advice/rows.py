"""Warnings about labels, classes and rows."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.domains.advice.warning import Advice
from tfs_core.domains.features import ONLY_IN_TARGET
from tfs_core.domains.matched import Matched
from tfs_core.domains.spelling import natural_order, value_key
from tfs_core.files.column_types import is_readable
from tfs_core.problem.encoding import category_name
from tfs_core.wording import counted, listing


def unlabelled(d: Matched) -> Iterator[Advice]:
    if not len(d.problem.target):
        state = "values for the label" if d.label in d.given_target else "column"
        text = (
            f"The target has no {state} {d.label!r}. The shift, the overlap, prediction from "
            "the source and the choice of rows to label work without labels; any test of the "
            "source needs a few labelled rows"
            f"{' of each class' if d.classes else ''}."
        )
        if (name := _label_by_another_name(d)) is None:
            yield Advice("unlabelled", d.label, text)
        else:
            text += f" Its column {name!r} holds the same classes, and may be the label."
            matched = {"match_columns": d.options["match_columns"] | {d.label: name}}
            yield Advice("unlabelled", d.label, text, "Use it as the label", matched)
    elif count := len(d.problem.unlabelled):
        yield Advice(
            "unlabelled",
            d.label,
            f"The target has {counted(count, 'row')} without a label. Such rows count in the shift "
            f"tests and can be predicted; models learn from the other {len(d.problem.target):,}.",
        )


def _label_by_another_name(d: Matched) -> str | None:
    if d.label in d.given_target or any(d.label not in f for f in d.given_sources.values()):
        return None
    spare = (name for name, why in d.left_out.items() if why == ONLY_IN_TARGET)
    return next((name for name in spare if holds_classes(d, d.target[name])), None)


def holds_classes(d: Matched, column: pd.Series) -> bool:
    classes = {*map(value_key, d.classes)}
    values = column.dropna().unique() if is_readable(column) else []
    return 2 <= len(values) <= 2 * len(classes) and {*map(value_key, values)} <= classes


def set_aside(d: Matched) -> Iterator[Advice]:
    for reason, count in Counter(d.set_aside.values()).items():
        rows = [row for row, why in d.set_aside.items() if why == reason]
        labels = d.source[d.label].iloc[rows].dropna().unique() if d.classes else np.zeros(0)
        strangers = {*map(category_name, labels)} - {*map(category_name, d.classes)}
        listed = listing(sorted(strangers, key=natural_order))
        which = f" ({listed})" if strangers and d.classes else ""
        text = f"Set aside: {counted(count, 'source row')} with {reason}{which}."
        if merged := _nearest_classes(d, labels.tolist()):
            text += " If the source has finer grades than the target, merge them."
            into = [*dict.fromkeys(merged.values())]
            cure = f"Count them as {into[0]}" if len(into) == 1 else "Merge into the nearest"
            options = {"match_classes": d.options["match_classes"] | merged}
            yield Advice("set aside", d.label, text, cure, options)
        else:
            yield Advice("set aside", d.label, text)


def _nearest_classes(d: Matched, labels: list[Any]) -> dict[str, Any]:
    """For each of these labels that is no class, the nearest class, if all are grades."""
    grades = [*d.classes, *labels]
    if (
        not d.classes
        or any(isinstance(grade, str) for grade in grades)
        or np.ptp(np.array(grades, float)) > 20
    ):
        return {}
    strangers = sorted(set(labels) - set(d.classes))
    return {
        category_name(old): min(d.classes, key=lambda new: abs(new - old))
        for old in strangers
        if old >= 0
    }


def classes(d: Matched) -> Iterator[Advice]:
    if not (n_classes := len(d.classes)):
        return
    in_target = np.bincount(d.problem.target.y, minlength=n_classes)
    if n_classes > (10 if _balanced_cut(d) else 30):
        text = f"The label {d.label!r} has {n_classes:,} values, and each counts as a class."
        yield _offer_cut(d, "many classes", text)
        return
    if single := [name for name, count in zip(d.classes, in_target, strict=True) if count == 1]:
        text = f"The target has only one row of class {listing(single)}, too few to learn and test."
        yield _offer_cut(d, "rare class", text)

    seen = pd.crosstab(d.origin[d.problem.source.positions], d.problem.source.y) > 0
    seen = seen.reindex(columns=range(n_classes), fill_value=False)
    for source, present in seen[~seen.all(axis=1)].iterrows():
        absent = [name for name, there in zip(d.classes, present, strict=True) if not there]
        text = f"There is no row of class {listing(absent)} in {source}."
        # Two classes against many suggests that one file holds grades and the other yes or no.
        graded = present.sum() == 2
        yield (
            _offer_cut(d, "absent class", text) if graded else Advice("absent class", d.label, text)
        )


def _balanced_cut(d: Matched) -> float | None:
    """The value that best halves a numeric label."""
    if len(d.classes) < 4 or isinstance(d.classes[0], str):
        return None
    counts = np.bincount(np.concatenate([d.problem.target.y, d.problem.source.y]))
    below = np.cumsum(counts)[:-1] / counts.sum()
    return d.classes[1 + int(np.abs(below - 0.5).argmin())] or None


def _offer_cut(d: Matched, kind: str, text: str) -> Advice:
    cut = _balanced_cut(d)
    if cut is None:
        return Advice(kind, d.label, text)
    text += " If the label is a grade or an amount, cut it into classes."
    return Advice(kind, d.label, text, f"Cut at {cut:g}", {"cuts": [cut]})


def copies(d: Matched) -> Iterator[Advice]:
    if d.seems_copied:
        text = (
            "Target rows seem to stand in the source too: more have an equal there, label and all, "
            "than chance allows. With so few possible rows there is no telling which, and copies "
            "flatter the source: take the target's rows out of it."
        )
        yield Advice("suspected copies", None, text)
    elif (
        not d.problem.copies.in_source
        and d.problem.copies.could_copy(
            d.problem.source.positions, d.problem.target.positions
        ).mean()
        > 0.5
    ):
        text = (
            "Few different rows are possible here, so most source rows equal a target row. In case "
            "one is the same record, they do not train the model that is tested on it, which can "
            "hide a true gain."
        )
        yield Advice(
            "few kinds of row", None, text, "None is the same", {"group_duplicates": False}
        )
    shared, repeated = d.problem.copies.in_source, d.problem.copies.repeated
    if not (shared or repeated):
        return
    found = [f"{counted(shared, 'target row')} also in the source"] if shared else []
    found += [f"{counted(repeated, 'target row')} equal to an earlier one"] if repeated else []
    text = f"Copies: {' and '.join(found)}. "
    if d.options["group_duplicates"]:
        yield Advice("copies", None, text + "No copy trains the fold that tests its twin.")
    else:
        text += "They may train the fold that tests their twin, which flatters every score."
        yield Advice("copies", None, text, "Keep copies together", {"group_duplicates": True})
