"""What the borrowing model says of rows: as a whole, in its parts, and by posterior draws."""

from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve

from tfs_core.arrays import Floats
from tfs_core.borrowing.model import Blocks, Borrowing, BorrowingModel
from tfs_core.randomness import stream

TARGET, BORROWED, SOURCE, DRAWS = range(4)
_DRAWS, _CELLS_AT_ONCE = 50, 2_000_000


def predict_parts(fitted: Borrowing, model: BorrowingModel, X: Floats, seed: int) -> Floats:
    """Predictions (rows, parts, outcome's width), where `model` is `fitted.model`.

    The parts are the model; the model without the target's own terms; the likeliest account of the
    source at full trust; and from `DRAWS` on, functions drawn from the posterior.
    """
    advice, likelihood = fitted.terms.advice, fitted.terms.likelihood
    probabilities = fitted.accounts
    likeliest = max(advice, key=lambda account: probabilities.get(account, 0), default=None)
    needed = {n: each for n, each in advice.items() if n in model.terms.advice or n == likeliest}
    terms = replace(fitted.terms, advice=needed)
    draws = _draws(fitted, model, stream(seed, "posterior draws"))

    def predict(rows: Floats) -> Floats:
        latent = []
        for blocks, mean, drawn in zip(terms.blocks(rows), model.coefficients, draws, strict=True):
            each = {key: blocks[key] @ values for key, values in mean.items()}
            whole = np.sum(list(each.values()), axis=0)
            own = sum(values for (_, account), values in each.items() if account not in advice)
            source = whole[:, :1] * 0 if likeliest is None else blocks["together", likeliest]
            sampled = sum(blocks[key] @ values for key, values in drawn.items())
            latent.append(np.hstack([whole, whole - own, source, sampled]))
        said = likelihood.predictions(np.stack(latent, axis=-1) + likelihood.level)
        whole, borrowed, rest = np.split(said, np.array([1, 2]) * len(model.weights), axis=1)
        means = np.stack([model.weights @ whole, model.weights @ borrowed], axis=1)
        return np.concatenate([means, rest], axis=1)

    width = terms.width + (2 * len(model.weights) + _DRAWS) * len(draws)
    parts = np.array_split(X, 1 + len(X) * width // _CELLS_AT_ONCE)
    return np.concatenate([predict(part) for part in parts])


def label_noise(fitted: Borrowing) -> float:
    """The variance of what one label says of the number, or of the log odds."""
    precision = np.mean([1 / posterior.variances for posterior in fitted.posteriors(1)[0]])
    return float(fitted.terms.likelihood.unit**2 / precision)


def _draws(fitted: Borrowing, model: BorrowingModel, rng: np.random.Generator) -> list[Blocks]:
    """Coefficients by Matheron's rule: the mean, plus a prior draw less its own fit."""
    chosen = model.weights.cumsum().searchsorted((np.arange(_DRAWS) + 0.5) / _DRAWS)
    draws = [{key: mean[key][:, chosen] for key in mean} for mean in model.coefficients]
    posteriors = fitted.posteriors(len(model.weights))
    for number in np.unique(chosen):
        places = np.flatnonzero(chosen == number)
        sizes = fitted.hypotheses[number].variances(fitted.terms.level_variance)
        for drawn, blocks, fit in zip(draws, fitted.blocks, posteriors[number], strict=True):
            prior = {
                key: rng.normal(0, np.sqrt(size), (blocks[key].shape[1], len(places)))
                for key, size in sizes.items()
            }
            seen = rng.normal(0, np.sqrt(fit.variances), (len(places), len(fit.variances))).T
            seen += sum(blocks[key] @ values for key, values in prior.items())
            dual = cho_solve((fit.cholesky, True), seen)
            for key, size in sizes.items():
                drawn[key][:, places] += prior[key] - size * blocks[key].T @ dual
    return draws
