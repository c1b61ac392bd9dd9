"""Warnings about single columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from tfs_core.arrays import Floats
from tfs_core.domains.advice import suspects, units
from tfs_core.domains.advice.rows import holds_classes
from tfs_core.domains.advice.warning import Advice, with_edit
from tfs_core.domains.features import ONLY_IN_SOURCE, ONLY_IN_TARGET
from tfs_core.domains.identifiers import IDENTIFIER, ROW_NUMBER, named_like_identifier
from tfs_core.domains.matched import Matched
from tfs_core.domains.spelling import column_key
from tfs_core.files.column_types import is_number_type
from tfs_core.problem.encoding import is_infinite
from tfs_core.problem.problem import Rows
from tfs_core.wording import counted, listing

# The statistics behind a warning need no more rows than this.
_MOST_ROWS = 5000


def unmatched_columns(d: Matched) -> Iterator[Advice]:
    ours = {column_key(name): name for name, why in d.left_out.items() if why == ONLY_IN_TARGET}
    theirs = [name for name, why in d.left_out.items() if why == ONLY_IN_SOURCE]
    theirs += [] if d.label is None or d.label in d.given_target else [d.label]
    for name in theirs if len(ours) * len(theirs) <= 2500 else []:
        for close in get_close_matches(column_key(name), ours, n=1, cutoff=0.7):
            yield Advice(
                "unmatched column",
                name,
                f"The source's {name!r} and the target's {ours[close]!r} may be the same column.",
                "Match them",
                {"match_columns": d.options["match_columns"] | {name: ours[close]}},
            )


def renamed_in_one_source(d: Matched) -> Iterator[Advice]:
    """A source lacks a feature or the label, and has a column of its own that could be it."""
    for source, names in d.matched_names.items():
        spare = {
            column_key(name): name
            for name, matched in names.items()
            if d.left_out.get(matched) == ONLY_IN_SOURCE
        }
        present = set(names.values())
        lacking = [
            name for name in (d.label, *d.features) if name is not None and name not in present
        ]
        for name in lacking if len(lacking) * len(spare) <= 2500 else []:
            close = [spare[key] for key in get_close_matches(column_key(name), spare, 1, 0.7)]
            if name == d.label:
                close += [c for c in spare.values() if holds_classes(d, d.given_sources[source][c])]
            if not close and len(lacking) == len(spare) == 1:
                close = list(spare.values())
            for own in close[:1]:
                text = f"{source} lacks {name!r}, and its {own!r} may be that column."
                cure = with_edit(d.options["edits"], source, own, name=name)
                yield Advice("unmatched column", name, text, "Match them", cure)


def identifiers(d: Matched) -> Iterator[Advice]:
    numeric = d.encoding.levels == 0
    chosen = {*d.options["numeric"], *d.options["categorical"]}
    first_source = d.source.iloc[: len(d.given_sources[d.source_names[0]])]
    heads = (d.encoding.encode(rows.head(_MOST_ROWS)) for rows in (d.target, first_source))
    counting = numeric & np.logical_or(*map(suspects.counts_rows, heads))
    candidates = [name for name, why in d.left_out.items() if why in (IDENTIFIER, ROW_NUMBER)]
    candidates += [
        name
        for name, is_number, counts in zip(d.features, numeric, counting, strict=True)
        if name not in chosen and (counts or (is_number and named_like_identifier(name)))
    ]
    for name in candidates:
        values = d.target[name].dropna()
        repeats = values.nunique() >= 5 and values.duplicated().mean() >= 0.05
        if repeats and d.group is None:
            yield Advice(
                "repeated identifier",
                name,
                f"{name!r} looks like an identifier that repeats. Rows of one person or thing must "
                "stay together, or a model is tested on what it has already seen.",
                "Use it as the group",
                {"group": name},
            )
        elif name not in d.left_out and is_number_type(values.dtype):
            text = f"{name!r} looks like a row number or an identifier, and is used as a feature."
            yield _leave_out(d, "identifier", name, text)
    if d.group is not None and 0 < (count := len(np.unique(d.problem.target.groups))) < 5:
        text = f"The target falls into only {counted(count, 'group')}, too few to test on."
        yield Advice("few groups", d.group, text, "Use no group", {"group": None})


def giveaways(d: Matched) -> Iterator[Advice]:
    if len(d.classes) > 100:
        return
    settles = suspects.settles_class if d.classes else suspects.settles_number
    (ours, sure_of_ours), (theirs, sure_of_theirs) = (
        settles(_thin(rows.X), _thin(rows.y), d.problem.schema.levels)
        for rows in (d.problem.target, d.problem.source)
    )
    # 0.85 is an AUC of 0.96. An honest feature reaches that too, but seldom in both domains at
    # once, unless there are several unordered classes that it only has to spread out, or a number.
    ordered = len(d.classes) == 2 or len(d.classes) > 10 or bool(d.options["cuts"])
    in_both = ordered & (np.fmin(ours, theirs) >= 0.85) & (sure_of_ours | sure_of_theirs)
    in_one = (sure_of_ours & (ours >= 0.97)) | (sure_of_theirs & (theirs >= 0.97))
    for index in np.flatnonzero(in_both | in_one):
        name = d.features[index]
        text = (
            f"{name!r} alone nearly gives the label away. If it would not be known "
            "when predicting, leave it out."
        )
        yield _leave_out(d, "gives the label away", name, text)


def missing_codes(d: Matched) -> Iterator[Advice]:
    numeric = np.flatnonzero(d.encoding.levels == 0)
    X = np.vstack([_target_rows(d), _thin(d.problem.source.X)])[:, numeric]
    for index, codes in sorted(suspects.missing_codes(X).items()):
        name, missing = d.features[numeric[index]], d.options["missing"]
        count = sum(int(frame[name].isin(codes).sum()) for frame in (d.target, d.source))
        yield Advice(
            "missing code",
            name,
            f"{name!r} is {listing(codes)} in {counted(count, 'row')}, far from its other values, "
            "which looks like a code for missing.",
            "Treat it as missing",
            {"missing": missing | {name: [*missing.get(name, []), *codes]}},
        )


def other_units(d: Matched) -> Iterator[Advice]:
    numeric = np.flatnonzero(d.encoding.levels == 0)
    target, names = _target_rows(d)[:, numeric], d.problem.feature_names(numeric)
    for source, rows in _rows_by_source(d):
        yield from units.advise(
            names, source, rows.X[:, numeric], rows.times, target, d.options["rescale"]
        )


def unshared_categories(d: Matched) -> Iterator[Advice]:
    target, sources = _target_rows(d), dict(_rows_by_source(d))
    for index in np.flatnonzero(d.encoding.levels):
        name, known = d.features[index], d.encoding.categories[index] or ()
        ours = _held(known, target[:, index])
        theirs = {source: _held(known, rows.X[:, index]) for source, rows in sources.items()}
        apart = [s for s, values in theirs.items() if values and set(values).isdisjoint(ours)]
        for source in apart[:1] if len(apart) == len(sources) else apart:
            text = (
                f"{name!r} has no value in common: the target has {listing(ours, 4)}, {source} "
                f"{listing(theirs[source], 4)}. If they mean the same, match them."
            )
            advice = _leave_out(d, "no value in common", name, text)
            yield replace(advice, source=source)


def _held(categories: Sequence[str], codes: Floats) -> list[str]:
    return [categories[int(code)] for code in np.unique(codes[~np.isnan(codes)])]


def letter_case(d: Matched) -> Iterator[Advice]:
    exact = d.options["exact"]
    for name in (d.label, *d.problem.feature_names(np.flatnonzero(d.encoding.levels))):
        if name is None or name in exact or name not in d.given_target:
            continue
        texts = {each.strip() for each in d.given_target[name].unique() if isinstance(each, str)}
        counts = Counter(text.casefold() for text in texts)
        if merged := sorted(text for text in texts if counts[text.casefold()] > 1):
            text = f"Letter case is ignored in {name!r}, where the target has {listing(merged)}."
            yield Advice("letter case", name, text, "Keep them apart", {"exact": [*exact, name]})


def empty_features(d: Matched) -> Iterator[Advice]:
    sides = [X for X in (d.problem.target.X, d.problem.unlabelled, d.problem.source.X) if len(X)]
    lowest = np.fmin.reduce([np.fmin.reduce(X) for X in sides])
    highest = np.fmax.reduce([np.fmax.reduce(X) for X in sides])
    if names := d.problem.feature_names(np.flatnonzero(lowest == highest)):
        column = names[0] if len(names) == 1 else None
        yield Advice("constant", column, f"The same in every row, so of no use: {listing(names)}.")
    numeric = d.problem.feature_names(np.flatnonzero(d.encoding.levels == 0))
    blocks = (f[numeric].to_numpy(np.float64, na_value=np.nan) for f in (d.target, d.source))
    if count := sum(int(is_infinite(block).sum()) for block in blocks):
        yield Advice("infinite", None, f"Counted as missing: {counted(count, 'infinite value')}.")
    for source, rows in _rows_by_source(d) if len(d.source_names) > 1 else ():
        if names := d.problem.feature_names(np.flatnonzero(np.isnan(rows.X).all(axis=0))):
            yield Advice("blank", names[0], f"{source} has no values for {listing(names)}.")


def _thin(rows: Any) -> Any:
    return rows[:: -(-len(rows) // _MOST_ROWS) or 1]


def _target_rows(d: Matched) -> Floats:
    return np.vstack([_thin(d.problem.target.X), _thin(d.problem.unlabelled)])


def _rows_by_source(d: Matched) -> Iterator[tuple[str, Rows]]:
    origin = pd.Series(d.origin[d.problem.source.positions])
    for source, rows in origin.groupby(origin).indices.items():
        yield str(source), d.problem.source.take(_thin(rows))


def _leave_out(d: Matched, kind: str, name: str, text: str) -> Advice:
    return Advice(kind, name, text, "Leave it out", {"drop": [*d.options["drop"], name]})
