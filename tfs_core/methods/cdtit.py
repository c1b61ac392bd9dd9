"""Conformal decision trees for instance transfer, as section 2.3 of Zhou et al. describes them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from tfs_core.arrays import Bools, Floats, Ints
from tfs_core.conformal.cut import CutRule
from tfs_core.conformal.scoring import RowScorer
from tfs_core.learners.c45 import C45, Tree, best_split
from tfs_core.learners.kernels.c45.induction import SIMPLER_WINS, expected_errors
from tfs_core.learners.kernels.c45.layout import NODE
from tfs_core.learners.kernels.c45.splits import LEAF_ROWS, TINY, pick_feature
from tfs_core.learners.protocol import Learner
from tfs_core.methods.base import Fit, TransferMethod, source_limit
from tfs_core.problem.problem import Prepared
from tfs_core.progress import ProgressCallback, should_stop


@dataclass(eq=False, repr=False, kw_only=True)
class CDTIT(TransferMethod):
    """C4.5 in which every node lets each feature choose its own source rows by PASS.

    It is its own tree, so `classifier` has no effect.
    """

    needs_classes = "it grows a tree that parts them"
    many_fits = True
    source_in_leaves: ClassVar[bool] = True
    """False lets the source choose the tests only: the target alone prunes and fills the leaves."""

    classifier: Any = field(default="c45", kw_only=False)
    ties: str = "mid"

    def check_options(self) -> None:
        super().check_options()
        CutRule(ties=self.ties)

    @property
    def learner_name(self) -> str:
        return "c45"

    def _learner(self) -> Learner:
        return C45()

    def _source_limit(self) -> int | None:
        return source_limit("c45", self.many_fits)

    def _transfer(
        self, prepared: Prepared, learner: Learner, progress: ProgressCallback | None
    ) -> Fit:
        rule = CutRule(ties=self.ties, per_class=False)
        grower = _Grower(prepared, rule, self.seed, self.source_in_leaves, progress)
        nodes = grower.grow()
        for node in reversed(nodes):
            node.prune()
        nodes = nodes[0].descendants()
        tests = [node for node in nodes if node.children]
        details = {
            "source_rows": len(np.unique([row for node in tests for row in node.kept])),
            "features": prepared.feature_names(np.unique([node.feature for node in tests])),
            "tests": len(tests),
        }
        return Fit(_as_tree(nodes), details, finished=not grower.stopped)


@dataclass(eq=False)
class _Node:
    rows: Ints
    """Every row that reaches it, kept or not: the target's, then the source's."""
    weights: Floats
    counts: Floats
    """Per class, the weight of the target rows and of the source rows that its parent kept."""
    feature: int = 0
    threshold: float = np.nan
    kept: Ints = field(default_factory=lambda: np.arange(0))
    children: list[_Node] = field(default_factory=list)
    error_rate: float = 0.0

    def prune(self) -> None:
        """C4.5's test against a leaf, in rates because each level has kept other source rows."""
        if self.children:
            pooled = np.sum([child.counts for child in self.children], axis=0)
            as_tree = sum(child.counts.sum() * child.error_rate for child in self.children)
            if _errors(pooled) > as_tree + SIMPLER_WINS:
                self.error_rate = as_tree / pooled.sum()
                return
        self.children = []
        self.error_rate = _errors(self.counts) / max(self.counts.sum(), TINY)

    def descendants(self) -> list[_Node]:
        """Level by level, from itself."""
        nodes = [self]
        for node in nodes:
            nodes.extend(node.children)
        return nodes


class _Grower:
    def __init__(
        self,
        prepared: Prepared,
        rule: CutRule,
        seed: int,
        source_in_leaves: bool,
        progress: ProgressCallback | None,
    ) -> None:
        self._source_in_leaves = source_in_leaves
        self._problem, self._rule, self._seed, self._progress = prepared, rule, seed, progress
        self._table = prepared.target.joined(prepared.source)
        self._n_target, self._n_classes = len(prepared.target), prepared.schema.n_classes
        self._cuts_made = 0
        self.stopped = False

    def grow(self) -> list[_Node]:
        """The nodes, each before its children. Only the target decides whether one is split."""
        rows, weights = np.arange(len(self._table)), np.ones(len(self._table))
        nodes = [_Node(rows, weights, self._count(rows, weights * (rows < self._n_target)))]
        for node in nodes:
            counts = self._count(node.rows, node.weights * (node.rows < self._n_target))
            if counts.sum() >= 2 * LEAF_ROWS - TINY and counts.sum() - counts.max() > TINY:
                self._split(node)
                nodes.extend(node.children)
        return nodes

    def _split(self, node: _Node) -> None:
        """Score each feature on the target and the rows that PASS keeps on that feature alone."""
        levels, in_target = self._problem.schema.levels, node.rows < self._n_target
        here = replace(
            self._problem,
            target=self._table.take(node.rows[in_target]),
            source=self._table.take(node.rows[~in_target]),
        )
        scorer = RowScorer(here, C45(), self._seed) if len(here.source) else None
        features = np.arange(len(levels))
        splits, tests = [], []
        for feature in features:
            self.stopped = self.stopped or should_stop(self._progress, "Growing", self._cuts_made)
            if self.stopped:
                return
            self._cuts_made += 1
            used = in_target.copy()
            if scorer is not None:
                used[~in_target] = scorer.scores(np.array([feature])).kept(self._rule, self._seed)
            x, y = self._table.X[node.rows[used], feature], self._table.y[node.rows[used]]
            split, threshold = best_split(
                x, levels[feature], y, self._n_classes, node.weights[used]
            )
            splits.append(split)
            tests.append((threshold, used))
        best = pick_feature(np.concatenate(splits), features, levels, len(self._table))
        if best >= 0:
            node.feature, (node.threshold, used) = int(best), tests[best]
            node.kept = node.rows[used & ~in_target]
            node.children = self._children(node, used)

    def _children(self, node: _Node, used: Bools) -> list[_Node]:
        """Dropped rows go down too, as another feature may keep them. A gap goes down every way."""
        x, levels = self._table.X[node.rows, node.feature], self._problem.schema.levels
        if levels[node.feature]:
            ways = x == np.arange(levels[node.feature])[:, None]
        else:
            ways = np.array([x <= node.threshold, x > node.threshold])
        sizes = ways @ (node.weights * used)
        counted = used if self._source_in_leaves else node.rows < self._n_target
        children = []
        for way, share in zip(ways, sizes / sizes.sum(), strict=True):
            weights = node.weights * np.where(np.isnan(x), share, way)
            counts = self._count(node.rows, weights * counted)
            children.append(_Node(node.rows[weights > 0], weights[weights > 0], counts))
        return children

    def _count(self, rows: Ints, weights: Floats) -> Floats:
        return np.bincount(self._table.y[rows], weights, self._n_classes).astype(np.float64)


def _errors(counts: Floats) -> float:
    return expected_errors(counts.sum(), counts.sum() - counts.max())


def _as_tree(nodes: list[_Node]) -> Tree:
    """`nodes` stand level by level."""
    records, counts = np.zeros(len(nodes), dtype=NODE), np.array([node.counts for node in nodes])
    records["feature"] = [node.feature for node in nodes]
    records["threshold"] = [node.threshold for node in nodes]
    records["branches"] = [len(node.children) for node in nodes]
    records["first"] = 1 + np.cumsum(records["branches"]) - records["branches"]
    records["weight"] = counts.sum(axis=1)
    return Tree(records, counts)
