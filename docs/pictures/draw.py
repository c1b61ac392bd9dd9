"""Draw the manual's pictures: `make pictures`, or `python -m docs.pictures.draw PAGE...`.

A picture of an example takes its data from that page's own code, so the two cannot disagree.
"""

import sys
from collections.abc import Callable
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from PIL import Image

import tfs_core as tfs
from benchmarks import _browser
from docs.examples import ROOT, run
from tfs_core.arrays import Floats, Ints
from tfs_core.methods.baselines import aligned
from tfs_core.plots.theme import ACCENT, DROPPED, KEPT, NEUTRAL, SOURCE, TARGET
from tfs_core.problem.preparation import prepare
from tfs_core.shift.overlap import CLIP, importance_weights

HERE = Path(__file__).parent
INK, PALE = "#2B3240", "#EEF0F4"
STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": NEUTRAL,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tfs",
} | dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK)


def example(page: str) -> SimpleNamespace:
    return SimpleNamespace(**run(f"{page}.md").names)


def panels(*titles: str, height: float = 2.9, **options: Any) -> list[Axes]:
    size = (8.4, height)
    _, [row] = plt.subplots(
        1, len(titles), figsize=size, layout="constrained", squeeze=False, **options
    )
    for axes, title in zip(row, titles, strict=True):
        axes.set_title(title)
    return list(row)


def legend(axes: Axes, note: str | None = None) -> None:
    plt.gcf().legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=5, title=note
    )


def plane(axes: Axes, reach: float = 4) -> None:
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set(visible=True, color=PALE)


def clouds(count: int, degrees: float, seed: int) -> tuple[Floats, Ints]:
    """Two classes whose means lie along this direction."""
    y, turn = np.arange(count) % 2, np.radians(degrees)
    means = np.outer(2 * y - 1, [np.cos(turn), np.sin(turn)]) * 1.2
    return means + np.random.default_rng(seed).normal(size=(count, 2)) * 0.9, y


def dots(
    axes: Axes, X: Floats, y: Ints, colour: str, size: float = 4, marker: str = "o", label: str = ""
) -> None:
    """Class 1 is filled, and class 0 hollow."""
    axes.plot(*X[y == 0].T, marker, color=colour, markersize=size, markerfacecolor="white")
    axes.plot(*X[y == 1].T, marker, color=colour, markersize=size, label=label)


def boundary(axes: Axes, model: Any) -> None:
    grid = np.meshgrid(*[np.linspace(-4, 4, 90)] * 2)
    risk = model.predict_proba(np.reshape(grid, (2, -1)).T)[:, 1]
    axes.contour(*grid, risk.reshape(90, 90), [0.5], colors=INK, linewidths=1.6)


def basics() -> None:
    target, fresh = clouds(10, 0, seed=0), clouds(4000, 0, seed=1)
    sources = {
        "The target alone": None,
        "Pooled with a like source": clouds(80, 0, seed=2),
        "Pooled with an unlike source": clouds(80, 90, seed=2),
    }
    for axes, source in zip(panels(*sources, height=3.4), sources.values(), strict=True):
        model = tfs.make_method("pooled", "logistic").fit(*target, source=source)
        if source:
            dots(axes, *source, SOURCE, label="Source")
        dots(axes, *target, TARGET, 6, marker="D", label="Target")
        boundary(axes, model)
        plane(axes)
        axes.set_xlabel(f"Right on {model.score(*fresh):.0%} of new target rows")
    legend(axes, "Filled and hollow are the two classes; the line is the model's boundary")


def pass_cut() -> None:
    page = example("pass")
    cut, names = page.cut, list("ABCDEF")
    colours = [KEPT if row in cut.kept else DROPPED for row in cut.order]
    scores, curve = panels(
        "Rank each source row among the target's", "Keep rows while the mean p is ½ or more"
    )
    scores.vlines(page.target_scores, 0, 1, TARGET, ":", linewidth=1)
    scores.scatter(page.target_scores, [1] * 4, 50, TARGET, marker="D")
    scores.scatter(page.source_scores, [0] * 6, 50, colours, zorder=3)
    for name, score in zip(names, page.source_scores, strict=True):
        scores.text(score, -0.28, name, ha="center")
    for low, high in pairwise([0, *page.target_scores, 1]):
        [p] = tfs.p_values(page.target_scores, [(low + high) / 2])
        scores.text((low + high) / 2, 0.5, f"{p * 5:.0f}/5", ha="center", va="center")
    scores.set_yticks([0, 0.5, 1], ["Source", "p here", "Target"])
    scores.set(xlim=(0, 1), ylim=(-0.5, 1.3), xlabel="Score (0 is ordinary, 1 is strange)")
    curve.bar(names, cut.p, 0.6, color=colours, alpha=0.45, label="The row's p")
    curve.plot(names, cut.mean_p, "o-", color=INK, label="Mean p so far")
    curve.axhline(0.5, color=NEUTRAL, linestyle="--", linewidth=1)
    edge = len(cut.kept) - 0.5
    curve.vlines(edge, 0, 0.75, INK, linewidth=1)
    curve.text(edge - 0.1, 0.68, "kept", ha="right", color=KEPT, weight="bold")
    curve.text(edge + 0.1, 0.68, "dropped", color=DROPPED, weight="bold")
    curve.set(yticks=[0, 0.5, 1], xlabel="Source rows, most ordinary first")
    curve.legend(loc="upper right", borderaxespad=0)


def wrapper() -> None:
    search = example("wrapper").search
    history, [axes] = search.history, panels("", height=3.3)
    in_step = history.groupby("step")["step"]
    x, y = in_step.cumcount() - (in_step.transform("size") - 1) / 2, -history["step"]
    for number, visit in history.iterrows():
        if visit["parent"] >= 0:
            x[number] += x[visit["parent"]]
            ends = [visit["parent"], number]
            axes.plot(x[ends], y[ends], color=NEUTRAL, linewidth=1)
            axes.text(
                x[ends].mean(),
                y[ends].mean(),
                f"drop {visit['change']}",
                ha="center",
                va="center",
                backgroundcolor="white",
            )
        edge = KEPT if visit["features"] == search.features else PALE
        box = {"boxstyle": "round,pad=0.5", "facecolor": PALE, "edgecolor": edge, "linewidth": 2}
        words = (
            f"{', '.join(visit['features'])}\n{visit['n_kept']} rows, score {visit['score']:.3f}"
        )
        axes.text(x[number], y[number], words, ha="center", va="center", bbox=box)
    axes.set_yticks([0, -1, -2], ["Step 0", "Step 1", "Step 2"])
    axes.set(xlim=(-1.5, 2), ylim=(-2.3, 0.3), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set(visible=False)


def swarm() -> None:
    page = example("swarm")
    iterations = page.result.replay_iterations.tolist()
    shown = [iterations[0], iterations[2], iterations[-1]]
    row = panels(*(f"Iteration {each}" for each in shown), height=3.2, gridspec_kw={"wspace": 0.12})
    for axes, iteration in zip(row, shown, strict=True):
        bits = page.result.particles_at(iterations.index(iteration))
        axes.imshow(bits, ListedColormap([PALE, ACCENT]), aspect="auto", interpolation="none")
        axes.set_xticks([1, 4, 8.5], ["x1–x3\nreversed", "x4–x6\nsound", "x7–x12\nnoise"])
        axes.vlines([2.5, 5.5], -0.5, len(bits) - 0.5, "white", linewidth=3)
        axes.tick_params(length=0, labelleft=False)
        axes.spines[:].set(visible=False)
    row[0].set_ylabel("A line for each particle;\nviolet is a feature that it holds")


def shift() -> None:
    d = tfs.make_planted(
        1000, 1000, separation=2.5, mirrored_features=1, shifted_features=1
    ).domains
    views = {
        "x2: its values moved": ("x2", [0, 1]),
        "x1: alike over all rows…": ("x1", [0, 1]),
        "…but not within class 1": ("x1", [1]),
    }
    row = panels(*views, height=2.7, sharey=True)
    for axes, (feature, classes) in zip(row, views.values(), strict=True):
        for name, rows, colour in ("Source", d.source, SOURCE), ("Target", d.target, TARGET):
            values = rows.loc[rows["y"].astype(int).isin(classes), feature]
            shares = np.histogram(values, edges := np.arange(-5, 7.1, 0.5))[0] / len(values)
            axes.stairs(shares, edges, fill=True, color=colour, alpha=0.55, label=name)
        axes.set_xlabel(feature)
    row[0].set_ylabel("Share of rows")
    legend(row[0])


def relevance() -> None:
    tasks = {"Other penguins: related": "penguins", "A useless source: unrelated": "useless_source"}
    results = {title: tfs.relevance(tfs.load_task(name)) for title, name in tasks.items()}
    row = panels(*results, height=2.6, sharex=True, sharey=True)
    for axes, result in zip(row, results.values(), strict=True):
        edges = np.arange(-0.6, 0.9, 0.05)
        counts = np.histogram(result.placebo, edges)[0]
        axes.stairs(counts, edges, fill=True, color=NEUTRAL, alpha=0.6, label="Placebos")
        axes.axvline(result.together["agreement"], color=SOURCE, linewidth=3, label="The source")
        axes.set(yticks=[], xlabel="Agreement with the target's labels (a correlation)")
        axes.spines["left"].set(visible=False)
    legend(row[0])


def auto() -> None:
    rng, grid = np.random.default_rng(0), np.linspace(-3, 3, 60)
    x, source_x = np.linspace(-2.8, 2.8, 8), rng.uniform(-3, 3, 120)
    y, noise = np.sin(1.5 * x) + 2.5 + rng.normal(0, 0.25, 8), rng.normal(0, 0.25, 120)
    shape = np.sin(1.5 * source_x) + noise
    sources = {
        "The same rule, at another level": shape,
        "The opposite rule": -shape,
        "Noise": rng.permutation(shape),
    }
    for axes, labels in zip(panels(*sources, height=3, sharey=True), sources.values(), strict=True):
        model = tfs.make_method("auto", outcome="number")
        model.fit(x[:, None], y, source=(source_x[:, None], labels))
        axes.plot(source_x, labels, ".", color=SOURCE, markersize=4, label="Source")
        axes.plot(x, y, "D", color=TARGET, markersize=5, label="Target", zorder=3)
        axes.plot(grid, model.predict(grid[:, None]), color=INK, label="What auto predicts")
        axes.set(xticks=[], yticks=[], xlabel="Feature")
    plt.gcf().axes[0].set_ylabel("Label")
    legend(axes)


def blend() -> None:
    models = {}
    for title, mirrored in ("A sound source", 0), ("Two features reversed", 2):
        problem = tfs.make_planted(400, 60, mirrored_features=mirrored).domains.problem
        models[title] = tfs.make_method("blend", "nb").fit_problem(problem)
    row = panels(*models, height=2.8, sharex=True, sharey=True)
    for axes, model in zip(row, models.values(), strict=True):
        weights = pd.Series(model.details_["weights"])[::-1]
        axes.bar_label(axes.barh(weights.index, weights, color=ACCENT), fmt="{:.0%}", padding=3)
        axes.set(xticks=[], xlim=(0, 0.5), xlabel="Weight in the blend")


def transfer_methods() -> None:
    (X, y), (source, labels) = clouds(40, 0, seed=0), clouds(70, 0, seed=2)
    X, source = X * [1, 0.7] - [0, 1.1], source + np.array([0, 1])
    labels[:10] = 1 - labels[:10]
    theirs, ours = (
        pd.DataFrame(rows, columns=["a", "b"]).assign(y=classes)
        for rows, classes in ((source, labels), (X, y))
    )
    d = tfs.Domains(theirs, ours, label="y")
    kept = np.isin(np.arange(len(source)), tfs.select_source(d, features=["a"]).kept)
    weights = np.empty(len(source))
    weights[d.problem.source.positions] = importance_weights(prepare(d.problem)[0], 0, CLIP)[0]
    row = panels("Pool", "Choose rows", "Weigh rows", "Change features", height=3.2)
    pool, choose, weigh, move = row
    dots(pool, source, labels, SOURCE, 3.5)
    dots(choose, source[kept], labels[kept], SOURCE, 3.5, label="Source")
    choose.plot(*source[~kept].T, "x", color=DROPPED, markersize=5, label="Dropped")
    for one, weight in enumerate(weights / weights.mean()):
        dots(weigh, source[[one]], labels[[one]], SOURCE, 1 + 3 * np.sqrt(weight))
    dots(move, aligned(source, X), labels, SOURCE, 3.5)
    for axes, name in zip(row, ("pooled", "pass", "reweight", "coral"), strict=True):
        dots(axes, X, y, TARGET, 3, marker="D", label="Target")
        plane(axes, 3.5)
        axes.set_xlabel(name, family="monospace")
    legend(choose, "Filled and hollow are the two classes")


def learners() -> None:
    X, y = clouds(50, 0, seed=3)
    X[:, 0] += 0.5 * X[:, 1] ** 2 - 0.5
    _, grid = plt.subplots(2, 3, figsize=(6.6, 4.6), layout="constrained")
    for axes, name in zip(
        grid.flat, ("nb", "logistic", "knn", "svm", "c45", "forest"), strict=True
    ):
        dots(axes, X, y, TARGET)
        boundary(axes, tfs.make_method("target_only", name).fit(X, y))
        plane(axes, 3.2)
        axes.set_title(name, family="monospace")


def prediction() -> None:
    misses, predicted = [1, 2, 2, 3, 4, 5, 6, 8, 12], 50
    ranks, interval = panels(
        "How far the model missed held-out rows",
        "So a new prediction gets that much room",
        height=2.5,
    )
    ranks.bar_label(ranks.bar(range(1, 10), misses, color=[NEUTRAL] * 7 + [ACCENT, TARGET]))
    ranks.set(xticks=range(1, 10), yticks=[], ylim=(0, 14), xlabel="Rank")
    for place, (rank, colour) in enumerate([(8, ACCENT), (9, TARGET)]):
        room = misses[rank - 1]
        interval.errorbar(
            predicted, -place, xerr=room, fmt="o", color=colour, capsize=6, linewidth=2.5
        )
        interval.text(predicted, 0.2 - place, f"{rank / 10:.0%} coverage: ± {room}", ha="center")
    interval.set(xticks=[38, 42, 50, 58, 62], yticks=[], ylim=(-1.5, 0.7), xlabel="Label")
    for axes in ranks, interval:
        axes.spines["left"].set(visible=False)


def evaluation() -> None:
    [axes] = panels("", height=2.4)
    for fold in range(5):
        colours = [INK if part == fold else TARGET for part in range(5)]
        parts = axes.barh([-fold] * 5, 0.94, 0.8, left=range(5), color=colours)
        words = ["test" if part == fold else "train" for part in range(5)]
        axes.bar_label(parts, words, label_type="center", color="white")
        source = axes.barh(-fold, 7, 0.8, left=5.3, color=SOURCE)
        axes.bar_label(source, ["train"], label_type="center")
    axes.set_xticks([2.5, 8.8], ["The target's labelled rows", "The source, or its placebo"])
    axes.set_yticks(-np.arange(5), [f"Fold {fold}" for fold in range(1, 6)])
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set(visible=False)


def no_labels() -> None:
    centres = np.repeat([[-4.5, 0], [0, 0.8], [4.5, -0.5]], [40, 25, 15], axis=0)
    X = centres + np.random.default_rng(0).normal(0, 0.55, centres.shape)
    target = pd.DataFrame(X, columns=["a", "b"])
    picks = tfs.next_labels(tfs.Domains(target + 0.5, target, label=None), count=3).rows
    [axes] = panels("", height=2.4)
    axes.plot(*X.T, "D", color=TARGET, markersize=4, alpha=0.45, label="Unlabelled target rows")
    axes.plot(*X[picks].T, "o", color=ACCENT, markersize=16, label="Picks, in order")
    for number, (a, b) in enumerate(X[picks], 1):
        axes.text(a, b, str(number), ha="center", va="center", color="white", weight="bold")
    axes.set(aspect="equal", ylim=(-2.2, 2.6))
    axes.axis("off")
    legend(axes)


def walkthrough() -> None:
    """The dashboard's own pictures."""
    with _browser.serve(TFS_WARM_UP="0") as server, _browser.chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 810})

        def photograph(name: str) -> None:
            _browser.wait_idle(page)
            page.mouse.move(0, 0)
            picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
            picture.quantize(128, Image.Quantize.FASTOCTREE).save(
                HERE / f"{name}.png", optimize=True
            )

        page.goto(f"{server.url}/conflicts")
        photograph("conflicts")
        page.goto(f"{server.url}/?view=upload")
        for role, stem in ("source", "body_fat_miscoded_source"), ("target", "body_fat_target"):
            _browser.wait_idle(page)
            file = ROOT / "sample_data" / f"{stem}.csv"
            page.locator(f".st-key-upload_{role} input").set_input_files(file)
        page.get_by_text("body_fat_target", exact=False).first.wait_for()
        photograph("walkthrough-upload")


DRAWINGS: dict[str, Callable[[], None]] = {
    "basics": basics,
    "pass": pass_cut,
    "wrapper": wrapper,
    "swarm": swarm,
    "shift": shift,
    "relevance": relevance,
    "auto": auto,
    "blend": blend,
    "transfer-methods": transfer_methods,
    "learners": learners,
    "prediction": prediction,
    "evaluation": evaluation,
    "no-labels": no_labels,
    "walkthrough": walkthrough,
}

if __name__ == "__main__":
    plt.rcParams.update(STYLE)
    for name in sys.argv[1:] or DRAWINGS:
        DRAWINGS[name]()
        if plt.get_fignums():
            plt.savefig(HERE / f"{name}.svg", metadata={"Date": None, "Creator": None})
            plt.close()
