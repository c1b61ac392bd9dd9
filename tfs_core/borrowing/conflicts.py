"""Which part of the source misleads? What `auto` found, named, with the evidence to draw."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.borrowing.accounts import FEWEST_LABELS, Weighed
from tfs_core.borrowing.doubt import Doubts, is_noisier
from tfs_core.borrowing.gain import AutoValidation
from tfs_core.borrowing.mends import Mend, recoded
from tfs_core.borrowing.naming import name_mends, past_in_words
from tfs_core.borrowing.profiles import ALONG_COLUMNS, CURVE_COLUMNS, Profiles
from tfs_core.borrowing.seams import FEWEST_IN_PART, TIME
from tfs_core.domains.domains import Domains, check_domains
from tfs_core.domains.handout import source_table, with_mended_source
from tfs_core.errors import InputError, check_count
from tfs_core.problem.encoding import category_name
from tfs_core.problem.problem import Problem
from tfs_core.progress import ProgressCallback
from tfs_core.result import UNSAVED, Result, Tables, traced
from tfs_core.running.threads import one_thread
from tfs_core.wording import counted

COLUMNS = ["kind", "feature", "rule", "rows", "action", "sure", "why", "by"]
_LISTED = 20
_SURE_OF_SEAM = 0.8
_OTHER_DATA = "These findings are of other data: find the conflicts again."
_WHY = {
    "noise": "their labels follow no rule",
    "reversed": "their labels run against the target's rule",
    "another rule": "they follow another rule than the target's",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Conflicts(Result):
    kind = "conflicts"
    row_tables = ("labels_to_check",)
    bulky = ("marks", "curves", "along", "domains")

    table: pd.DataFrame
    """A row for each finding, the gravest first.

    - kind: subgroup, run, reversed feature, units or labels.
    - feature, rule, rows: the column that marks the part or is itself wrong, the part in words,
      and its size.
    - action: leave out, mirror, divide by, multiply by, or check where nothing is changed.
    - sure: its probability, allowing for the whole search. NaN for labels, which are a test's.
    - why, by: the fault in words, and the number to divide by or to subtract a value from.
    """
    rows: pd.DataFrame
    """For each source row: its finding's rule, doubt from 0 to 1, and the label expected."""
    marks: Bools
    """(findings, source rows): the rows of each."""
    curves: pd.DataFrame
    """By finding and side: the label's mean (y, low, high) over `rows` rows at about x."""
    along: pd.DataFrame
    """By stretch of the file or of time: how well its labels fit the rule, as a correlation."""
    target_fit: list[float] = field(default_factory=list)
    """The same correlation for the target's labels, with the ends of its interval."""
    scores: dict[str, float] = field(default_factory=dict)
    """Where something was mended, held out: `alone`, with the source `as_given`, and by `auto`."""
    time: str = ""
    """The column of time, if there is one."""
    past: str = ""
    """With a time, how far back the source is worth using, as a sentence."""
    labels: int = 0
    drawn_label: str = ""
    """What the curves' y is."""
    score_name: str = ""
    obstacle: str = ""
    domains: Domains | None = field(default=None, repr=False, metadata=UNSAVED)

    @property
    def kept(self) -> Ints:
        """Ascending positions in `d.source`, without the parts to leave out."""
        left_out = self.marks[(self.table["action"] == "leave out").to_numpy(bool)]
        return np.flatnonzero(~left_out.any(axis=0))

    @property
    def mended(self) -> Domains:
        """The domains with every finding applied."""
        if self.domains is None:
            raise InputError(_OTHER_DATA)
        return self.mend(self.domains)

    @property
    def mendable(self) -> list[int]:
        """The findings that change the source."""
        return self.table.index[self.table["action"] != "check"].tolist()

    def mend(self, d: Domains, findings: Collection[int] | None = None) -> Domains:
        """`d` with those rows of `table` applied, and marked if the target's labels chose them."""
        if not self.is_of(d):
            raise InputError(_OTHER_DATA)
        chosen = [n for n in self.mendable if findings is None or n in findings]
        if not chosen:
            return d
        kept, columns = np.ones(len(d.source), dtype=bool), dict[str, pd.Series]()
        # A column is brought into one unit before it is mirrored.
        for finding in self.table.loc[chosen].sort_values("kind", ascending=False).itertuples():
            rows, name = self.marks[finding.Index], finding.feature
            if finding.action == "leave out":
                kept &= ~rows
            else:
                values = columns.get(name, d.source[name])
                columns[name] = _recoded(d, values, rows, finding.action, finding.by)
        for name in columns.keys() & d.conventions.dates:
            columns[name] = pd.to_datetime(columns[name], unit="D").dt.round("s")
        found = with_mended_source(d, kept, columns)
        return found.picked_by_labels("mends of the source") if self.labels else found

    @property
    def summary(self) -> str:
        if self.obstacle:
            return self.obstacle
        return " ".join(filter(None, [self._findings_in_words(), self.gain_in_words, self.past]))

    def sentence(self, finding: int) -> str:
        """One finding, with its size and what to do."""
        row = self.table.loc[finding]
        rows, rule = counted(int(row["rows"]), "row"), row["rule"]
        if row["kind"] == "labels":
            return f"{rule.capitalize()} stray from the source's own rule: check them."
        if row["kind"] == "reversed feature":
            return f"In the source, {rule}: mirror it."
        if row["kind"] == "units":
            return f"In {rows}, {rule}: {row['action']}."
        part, verb = f"The {rows} where {rule}", "mislead"
        if row["kind"] == "run":
            part, verb = f"The run of {rows} ({rule})", "misleads"
        if row["action"] == "check":
            return f"{part} and the other rows do not follow one rule."
        return f"{part} {verb}, as {row['why']}: leave them out."

    def beside_cut(self, kept: Ints) -> str:
        """How the rows that a PASS cut drops compare with those found here."""
        usable = np.flatnonzero(self.rows["doubt"].notna())
        dropped, misleads = ~np.isin(usable, kept), ~np.isin(usable, self.kept)
        if not misleads.any():
            return ""
        found, others = dropped[misleads], dropped[~misleads]
        return (
            f"PASS drops {found.mean():.0%} of the {len(found):,} rows that mislead, and "
            f"{others.mean():.0%} of the {len(others):,} others."
        )

    def is_of(self, d: Domains) -> bool:
        return len(d.source) == len(self.rows)

    def overview(self) -> list[pd.DataFrame]:
        return [self.table[COLUMNS[:6]].round(2)] if len(self.table) else []

    def printed(self, d: Domains) -> list[pd.DataFrame]:
        if self.obstacle:
            return []
        return [*self.overview(), self.labels_to_check(d, 5).iloc[:, :4].round(2)]

    def labels_to_check(self, d: Domains, count: int = _LISTED) -> pd.DataFrame:
        """The most doubted labels among the rows that stay, with each row's features."""
        top = self.rows.iloc[self.kept].dropna(subset="doubt").nlargest(count, "doubt")
        found = pd.DataFrame(
            {"row": top.index, "label": d.source[d.label].iloc[top.index]}, top.index
        )
        features = d.source[d.features].iloc[top.index].set_axis(top.index)
        own = features.rename(columns=lambda name: f"{name} " if name in (*found, *top) else name)
        return pd.concat([found, top[["expected", "doubt"]], own], axis=1).reset_index(drop=True)

    def tables(self, d: Domains) -> Tables:
        return {
            "conflicts": self.table.copy,
            "source_rows": lambda: source_table(d, self.rows),
            "labels_to_check": lambda: self.labels_to_check(d),
            "mended_source": lambda: pd.concat(
                self.mend(d).given_sources.values(), ignore_index=True
            ),
        }

    def _findings_in_words(self) -> str:
        said = [self.sentence(finding) for finding in self.table.index[:3]]
        if len(self.table) > 3:
            said.append(f"The table has {counted(len(self.table) - 3, 'more finding')}.")
        undecided = (self.table["action"] == "check") & (self.table["kind"] != "labels")
        if self.target_fit:
            return " ".join(said) or "No part of the source was found to mislead."
        lack = "With no target labels"
        if self.labels:
            alike = ", all alike" if self.labels >= FEWEST_LABELS else ""
            lack = f"With only {counted(self.labels, 'target label')}{alike}"
        if undecided.any():
            return " ".join([*said, f"{lack}, the side that suits the target cannot be chosen."])
        said = said or ["The source shows no seam, and its features no miscoding."]
        return " ".join([*said, f"{lack}, a rule that differs from the target's cannot be seen."])

    @property
    def gain_in_words(self) -> str:
        if not self.scores:
            return ""
        given, auto = self.scores["as_given"], self.scores["auto"]
        change = f"the held-out {self.score_name} from {given:.3f} to {auto:.3f}"
        if auto > given:
            return f"Auto mends this by itself, which raises {change}."
        return f"Auto mends this by itself, though on these few labels that takes {change}."


@traced
def find_conflicts(
    d: Domains, seed: int = 0, *, progress: ProgressCallback | None = None
) -> Conflicts:
    """Find, name and mend the parts of a source that mislead.

    The source's many labels find its seams, and the target's few choose the side. It looks for
    subgroups and runs of rows with another rule or none, reversed features and rows in other units,
    until nothing is left, and ranks single labels by doubt. `auto` does the same inside its fit.

    Parameters
    ----------
    d : Domains
        One source or many, and the target, which may have no labels.
    seed : int
        Of any sampling.
    progress : callable, optional
        Taken as by every analysis. The search is too short to report on.

    Returns
    -------
    Conflicts
        `.table` of findings, `.kept` positions, `.rows` with each label's doubt, and the `.mended`
        domains.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> tfs.find_conflicts(tfs.load_task("flipped_feature")).table["rule"].tolist()
    ['x1 is reversed']
    """
    check_domains(d)
    check_count("seed", seed, least=0)
    problem = d.problem
    found: dict[str, Any] = {
        "table": _table([]),
        "rows": pd.DataFrame(
            {"finding": "", "doubt": np.nan, "expected": None}, range(len(d.source))
        ),
        "marks": np.zeros((0, len(d.source)), dtype=bool),
        "curves": pd.DataFrame(columns=CURVE_COLUMNS),
        "along": pd.DataFrame(columns=ALONG_COLUMNS),
    }
    if obstacle := _obstacle(problem):
        found["obstacle"] = obstacle
    else:
        with one_thread():
            found |= _examine(d, seed)
    return Conflicts(
        **found,
        time=problem.clock.name if problem.clock else "",
        labels=len(problem.target),
        score_name=d.outcome.score_name,
        domains=d,
        settings={"seed": int(seed)},
    )


def score_as_it_stands(d: Domains, seed: int) -> float:
    """The held-out score of `auto` if it takes this source on trust, and looks for no conflict."""
    with one_thread():
        return AutoValidation.of(d, seed).held_out(mends=False).score.value


def _obstacle(problem: Problem) -> str:
    source = problem.source
    if len(source) < FEWEST_IN_PART:
        return (
            f"The source has only {counted(len(source), 'usable row')}, too few to look for "
            f"conflicts in: that takes {FEWEST_IN_PART}."
        )
    if not np.ptp(source.y):
        return (
            "All the source's rows have the same label, so no part of it can follow another rule."
        )
    return ""


class _Finding(NamedTuple):
    line: dict[str, Any]
    """Of the table."""
    marks: Bools
    """Among all of the user's source rows."""
    curves: pd.DataFrame
    gravity: float


def _examine(d: Domains, seed: int) -> dict[str, Any]:
    problem, validation = d.problem, AutoValidation.of(d, seed)
    source, target, weighed = problem.source, problem.target, validation.weighed(problem)
    is_tested = len(target) >= FEWEST_LABELS and d.outcome.has_enough(target.y)
    picture = Profiles.of(problem, weighed)
    findings = list(_findings(d, weighed, picture, is_tested))
    doubts = Doubts.of(d.outcome, picture.scores, source.y, problem.source_levels, picture.sound)
    theirs = picture.scores[picture.sound], source.y[picture.sound]
    if is_tested and is_noisier(d.outcome, theirs, (picture.target_scores, target.y)):
        doubted = np.zeros(len(d.source), dtype=bool)
        doubted[source.positions] = picture.sound & (doubts.doubt > 0.5)
        rule = counted(int(doubted.sum()), "scattered label")
        line = {"kind": "labels", "feature": None, "rule": rule, "action": "check", "why": ""}
        findings.append(_Finding(line, doubted, picture.noise(), -1.0))
    findings.sort(key=lambda finding: -finding.gravity)

    marks = np.array([finding.marks for finding in findings], bool).reshape(-1, len(d.source))
    lines = [finding.line | {"rows": finding.marks.sum()} for finding in findings]
    rules = np.array([*(line["rule"] for line in lines), ""], dtype=object)
    rows = pd.DataFrame(
        {"doubt": doubts.doubt, "expected": d.outcome.decode(d.outcome.decide(doubts.expected))},
        source.positions,
    ).reindex(range(len(d.source)))
    rows.insert(0, "finding", rules[np.vstack([marks, np.ones(len(rows), bool)]).argmax(axis=0)])
    found = {
        "table": _table(lines),
        "rows": rows,
        "marks": marks,
        "along": picture.along(weighed.window),
        "drawn_label": picture.drawn_label(str(d.label)),
        "notes": weighed.source.notes,
    }
    if findings:
        curves = [finding.curves.assign(finding=n) for n, finding in enumerate(findings)]
        found["curves"] = pd.concat(curves, ignore_index=True)
    if is_tested:
        found |= {
            "target_fit": picture.target_fit(),
            "past": past_in_words(weighed, problem),
        }
    if is_tested and weighed.found:
        found["scores"] = {
            "alone": validation.held_out([]).score.value,
            "as_given": validation.held_out(mends=False).score.value,
            "auto": validation.held_out().score.value,
        }
    return found


def _findings(
    d: Domains, weighed: Weighed, picture: Profiles, is_tested: bool
) -> Iterator[_Finding]:
    """What `auto` mends and, where the labels cannot choose a side, the seams that remain."""
    sure = {mend: weighed.sureness(mend) for mend in weighed.found}
    for seam in [] if is_tested else weighed.source.seams(weighed.found):
        if seam.sureness > _SURE_OF_SEAM:
            sure[Mend("check", seam.part, why=seam.kind)] = seam.sureness
    problem, mends = d.problem, tuple(sure)
    # Rows that were set aside, as for lack of a label, are mended with the others.
    every = np.arange(len(d.source))
    columns = np.c_[d.encoding.encode(d.source), problem.origin, every * np.nan, every]
    for place, (mend, name) in enumerate(zip(mends, name_mends(mends, problem), strict=True)):
        before = recoded(problem, mends[:place])
        rows = mend.rows(before)
        marks = _marks(mend, columns, problem.source.positions, rows)
        if mend.recodes:
            columns[marks, mend.feature] = mend.recode(columns[marks, mend.feature])
        line = name._asdict() | {
            "sure": sure[mend],
            "why": _WHY.get(mend.why, ""),
            "by": mend.by if mend.recodes else np.nan,
        }
        yield _Finding(line, marks, picture.curves(mend, before, rows), picture.gravity(mend, rows))


def _marks(mend: Mend, columns: Floats, usable: Ints, rows: Bools) -> Bools:
    """From the mend's `rows` among the `usable` ones to its rows among all."""
    if mend.action == "divide":  # A value is in the unit of the usable one nearest to it.
        sizes = np.abs(columns[:, mend.feature])
        order = np.argsort(sizes[usable])[: np.count_nonzero(~np.isnan(sizes[usable]))]
        marks = (np.interp(sizes, sizes[usable[order]], rows[order]) > 0.5) & (sizes > 0)
    elif mend.part is None:
        marks = np.ones(len(columns), dtype=bool)
    else:  # Only usable rows have a time.
        marks = mend.part.holds(columns) & (mend.part.column != TIME)
    marks[usable] = rows
    return marks


def _table(lines: list[dict[str, Any]]) -> pd.DataFrame:
    types = dict.fromkeys(COLUMNS, "str") | {"rows": int, "sure": float, "by": float}
    table = pd.DataFrame(lines, columns=COLUMNS).astype(types)
    return table.assign(feature=pd.Series([line["feature"] for line in lines], dtype=object))


def _recoded(d: Domains, values: pd.Series, rows: Bools, action: str, by: float) -> pd.Series:
    categories = d.encoding.categories[d.features.index(str(values.name))]
    if categories is None:
        numbers = values.astype(np.float64)
        return numbers.mask(rows, by - numbers if action == "mirror" else numbers / by)
    swapped = {name: categories[int(by) - code] for code, name in enumerate(categories)}
    return values.astype(object).mask(rows, values.map(category_name, "ignore").map(swapped))
