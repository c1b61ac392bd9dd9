"""What an account of the sources says of target rows, as columns for the borrowing model."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from tfs_core.arrays import Floats
from tfs_core.borrowing.likelihoods import Likelihood, latent_of, steepness
from tfs_core.borrowing.seams import Part
from tfs_core.borrowing.source_models import SourceModels
from tfs_core.problem.outcome import Outcome


@dataclass(frozen=True, eq=False)
class AccountModel:
    models: SourceModels
    within: SourceModels | None = None
    """Where the last of `steps` has a rule of its own, the models of its rows."""
    steps: tuple[Part, ...] = ()
    """Subgroups whose level the target may set anew."""
    may_oppose: bool = True

    @property
    def are_faint(self) -> bool:
        return self.models.are_faint


@dataclass(frozen=True, eq=False)
class Piece:
    """One source model, centred on the labelled rows: only the level carries an offset."""

    models: SourceModels
    outcome: Outcome
    likelihood: Likelihood
    centre: Floats
    trees_centre: Floats

    @classmethod
    def of(cls, models: SourceModels, outcome: Outcome, likelihood: Likelihood, X: Floats) -> Piece:
        rule, design = models.together, models.basis.design(X)
        offset = design.mean(axis=0) - rule.centre
        if outcome.width > 2:
            # Each of many classes would get an offset, so only one beyond chance is taken out.
            chance = (design @ rule.weights).var(axis=0).sum() / len(X)
            offset *= max(0, 1 - 2 * chance / max(np.sum((offset @ rule.weights) ** 2), 1e-12))
        piece = cls(models, outcome, likelihood, rule.centre + offset, np.zeros(1))
        lead = piece.views(X, (design - piece.centre) @ rule.weights)[1]
        return replace(piece, trees_centre=lead.mean(axis=0))

    @property
    def carried(self) -> Floats:
        return self.likelihood.carried(self.models.together.spread)

    @property
    def level(self) -> Floats:
        """The latent value that the source gives the centre."""
        rule = self.models.together
        level = logit(rule.level.clip(0.005, 0.995)) if self.outcome.classes else rule.level
        moved = latent_of(self.outcome, rule, (self.centre - rule.centre)[None] @ rule.weights)[0]
        share = self.models.trees.share if self.models.trees else 0.0
        # Trees learn a number less its level, and classes as they are.
        by_trees = self.trees_centre + (0 if self.outcome.classes else level * self.carried)
        return (1 - share) * (level + moved) * self.carried + share * by_trees

    def views(self, X: Floats, predicted: Floats) -> tuple[Floats, Floats]:
        """The regression's latent values, and how far the trees' lie from them."""
        rule, trees, carried = self.models.together, self.models.trees, self.carried
        ridge = latent_of(self.outcome, rule, predicted) * carried
        if trees is None:
            return ridge, np.zeros_like(ridge)
        return ridge, trees.latent(X) * carried - ridge - self.trees_centre

    def blocks(self, X: Floats) -> dict[str, Floats]:
        """Arrays (label columns, rows, the block's columns)."""
        models = self.models
        rules = [models.together, *(models.each.values() or [models.together])]
        factors = [steepness(self.outcome, r) * self.likelihood.carried(r.spread) for r in rules]
        slopes, *singly = (r.weights * factor for r, factor in zip(rules, factors, strict=True))
        weights = np.hstack([models.together.weights, models.together.bent * factors[0], *singly])
        lines, said = models.basis.apply(X, weights)
        predicted, bent, *sources = np.hsplit(said - self.centre @ weights, 2 + len(singly))
        ridge, lead = self.views(X, predicted)
        together = ridge + (models.trees.share if models.trees else 0) * lead
        tamed = models.basis.landmarks.shape[1]
        return {
            "together": together.T[:, :, None],
            "bent": bent.T[:, :, None],
            "trees": lead.T[:, :, None],
            "sources": np.stack(sources).T / np.sqrt(len(singly)),
            "features": (lines[:, :tamed] - self.centre[:tamed]) * slopes[:tamed].T[:, None],
        }


@dataclass(frozen=True, eq=False)
class SourceTerms:
    pieces: list[Piece]
    steps: tuple[Part, ...]
    shares: Floats
    """Of the labelled rows, in each of `steps`."""
    centre: Floats

    @classmethod
    def of(
        cls, account: AccountModel, outcome: Outcome, likelihood: Likelihood, X: Floats
    ) -> SourceTerms:
        sides = [account.models, account.within] if account.within else [account.models]
        pieces = [Piece.of(models, outcome, likelihood, X) for models in sides]
        shares = np.array([part.holds(X).mean() for part in account.steps])
        advice = cls(pieces, account.steps, shares, np.zeros(len(likelihood.level)))
        if account.within is None:
            return advice
        return replace(advice, centre=np.array([b["together"].mean() for b in advice.blocks(X)]))

    def blocks(self, X: Floats) -> list[dict[str, Floats]]:
        """For each label column."""
        found = self.pieces[0].blocks(X)
        steps = np.array([part.holds(X) for part in self.steps]).reshape(len(self.steps), len(X)).T
        if self.pieces[1:]:
            inside, within = steps[:, -1:], self.pieces[1].blocks(X)
            levels = [(piece.level - self.centre)[:, None, None] for piece in self.pieces]
            together = np.where(
                inside, within["together"] + levels[1], found["together"] + levels[0]
            )
            found = {
                name: np.concatenate([block * ~inside, within[name] * inside], axis=2)
                for name, block in found.items()
            } | {"together": together}
        return [
            {name: block[column] for name, block in found.items()} | {"steps": steps - self.shares}
            for column in range(len(self.centre))
        ]

    @property
    def level(self) -> Floats:
        """The mean latent value that the source gives the labelled rows."""
        return self.centre if self.pieces[1:] else self.pieces[0].level

    @property
    def width(self) -> int:
        return sum(piece.models.basis.width for piece in self.pieces)
