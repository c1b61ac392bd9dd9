"""What the tasks, classifiers and methods of the papers' tables are called."""

from tfs_core.catalogue.tasks import TASKS
from tfs_core.evaluation.titles import method_title
from tfs_core.papers.conformal import LONG_SEARCH, STAND_IN
from tfs_core.swarm.registry import FITNESSES

MEASURES = {
    "conformal": {"c45": "C4.5", "svm": "SVM", "nb": "Naive Bayes"},
    "swarm": {
        "knn": "1-NN accuracy",
        "svm": "SVM accuracy",
        "nb": "Naive Bayes accuracy",
        "percent_features": "Features kept (%)",
        "seconds_per_iteration": "Seconds per iteration",
        "seconds_per_iteration_mmd": "Seconds with the MMD term",
    },
}
"""By paper, the values of a cell's `classifier`, which for the swarm may be another measure."""

ROWS = {
    LONG_SEARCH: "CFSWIT, patience 5",
    **{f"swarm_{name}": f"{kind.title} fitness" for name, kind in FITNESSES.items()},
    "all_features": "All features",
    **{f"random_{name}": f"Random, as {kind.title}" for name, kind in FITNESSES.items()},
}


def task_title(task: str) -> str:
    return "Heart (stand-in)" if task == STAND_IN else TASKS[task].title


def row_title(method: str) -> str:
    return ROWS.get(method) or method_title(method)
