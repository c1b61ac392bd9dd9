"""C4.5 as the textbook has it: recursive, sorting at every node, and sharing no code with ours."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import entr, ndtri

TINY = 1e-6


@dataclass
class Node:
    weights: np.ndarray
    """Of every training row; 0 for those that do not reach the node."""
    feature: int | None = None
    threshold: float | None = None
    children: list = field(default_factory=list)


def entropy(weights):
    return entr(weights / weights.sum()).sum() / np.log(2) if weights.sum() else 0.0


def added_errors(n, errors):
    if errors < 1:
        flawless = n * (1 - 0.25 ** (1 / n))
        return flawless + errors * (added_errors(n, 1) - flawless)
    if errors + 0.5 >= n:
        return max(n - errors, 0)
    z, f = ndtri(0.75), (errors + 0.5) / n
    spread = z * np.sqrt(f / n - f * f / n + z * z / (4 * n * n))
    return n * (f + z * z / (2 * n) + spread) / (1 + z * z / n) - errors


class ReferenceTree:
    def __init__(self, X, y, schema, weights=None):
        weights = np.ones(len(y)) if weights is None else weights / weights.mean()
        self.X, self.y = X[weights > 0], y[weights > 0]
        self.levels, self.n_classes = schema.levels, schema.n_classes
        self.raised = 0
        self.root = self.prune(self.collapse(self.grow(weights[weights > 0])))

    def counts(self, weights):
        return np.bincount(self.y, weights, self.n_classes)

    def wrong(self, node):
        return max(0, node.weights.sum() - self.counts(node.weights).max())

    def masks(self, feature, threshold):
        x = self.X[:, feature]
        if threshold is None:
            return [x == code for code in range(self.levels[feature])]
        return [x <= threshold, x > threshold]

    def divide(self, weights, feature, threshold):
        masks, gap = self.masks(feature, threshold), np.isnan(self.X[:, feature])
        known = weights[~gap].sum()
        shares = [weights[mask].sum() / known if known else 1 / len(masks) for mask in masks]
        return [weights * (mask + gap * share) for mask, share in zip(masks, shares, strict=True)]

    def gain(self, weights, feature, threshold, least):
        table = np.array([self.counts(weights * mask) for mask in self.masks(feature, threshold)])
        sizes = table.sum(axis=1)
        if (sizes >= least - TINY).sum() < 2:
            return None
        after = sum(row.sum() * entropy(row) for row in table)
        gain = (sizes.sum() * entropy(table.sum(axis=0)) - after) / weights.sum()
        gaps = weights[np.isnan(self.X[:, feature])].sum()
        return max(gain, 0), entropy(np.append(sizes, gaps)), threshold

    def best_split(self, weights, feature):
        if self.levels[feature]:
            return self.gain(weights, feature, None, 2)
        x = self.X[:, feature]
        here = (weights > 0) & ~np.isnan(x)
        values = np.unique(x[here])
        least = np.clip(0.1 * weights[here].sum() / self.n_classes, 2, 25)
        middles = (values[:-1] + values[1:]) / 2
        cuts = [self.gain(weights, feature, x[x <= middle].max(), least) for middle in middles]
        if not (cuts := [cut for cut in cuts if cut]):
            return None
        top = max(cut[0] for cut in cuts)
        gain, *rest = next(cut for cut in cuts if cut[0] > top - 1e-9)
        gain -= np.log2(len(cuts)) / weights.sum()
        return (gain, *rest) if gain > TINY else None

    def grow(self, weights):
        node = Node(weights)
        if weights.sum() < 4 - TINY or self.wrong(node) < TINY:
            return node
        splits = {f: s for f in range(len(self.levels)) if (s := self.best_split(weights, f))}
        many = self.levels >= 0.3 * len(self.y)
        gains = [split[0] for f, split in splits.items() if many.all() or not many[f]]
        best = 0
        for feature, (gain, information, threshold) in splits.items():
            if gains and gain >= np.mean(gains) - 1e-3 and gain / information > best + TINY:
                best, node.feature, node.threshold = gain / information, feature, threshold
        if best:
            parts = self.divide(weights, node.feature, node.threshold)
            node.children = [self.grow(part) for part in parts]
        return node

    def leaves(self, node):
        return [leaf for child in node.children for leaf in self.leaves(child)] or [node]

    def collapse(self, node):
        if sum(map(self.wrong, self.leaves(node))) >= self.wrong(node) - 1e-3:
            return Node(node.weights)
        node.children = [self.collapse(child) for child in node.children]
        return node

    def expected(self, node):
        leaves = [(leaf.weights.sum(), self.wrong(leaf)) for leaf in self.leaves(node)]
        return sum(errors + added_errors(n, errors) for n, errors in leaves if n > TINY)

    def refill(self, node, weights):
        if not node.children:
            return Node(weights)
        parts = self.divide(weights, node.feature, node.threshold)
        children = list(map(self.refill, node.children, parts))
        return Node(weights, node.feature, node.threshold, children)

    def prune(self, node):
        if not node.children:
            return node
        node.children = [self.prune(child) for child in node.children]
        largest = max(reversed(node.children), key=lambda child: round(child.weights.sum(), 6))
        leaf, branch = Node(node.weights), self.refill(largest, node.weights)
        if self.expected(leaf) <= min(self.expected(node), self.expected(branch)) + 0.1 + TINY:
            return leaf
        if self.expected(branch) <= self.expected(node) + 0.1 + TINY:
            self.raised += 1
            return self.prune(branch)
        return node

    def scores(self, node, x):
        if node.children and np.isnan(x[node.feature]):
            filled = [child for child in node.children if child.weights.any()]
            total = sum(child.weights.sum() * self.scores(child, x) for child in filled)
            return total / node.weights.sum()
        if node.children:
            value = x[node.feature]
            child = node.children[int(value if node.threshold is None else value > node.threshold)]
            if child.weights.any():
                return self.scores(child, x)
        return self.counts(node.weights) / node.weights.sum()

    def predict_proba(self, X):
        return np.array([self.scores(self.root, x) for x in X])
