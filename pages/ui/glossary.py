"""The glossary, which also supplies the controls' help texts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    name: str
    meaning: str
    """Markdown."""


TERMS = {
    "target": Term("Target", "The domain that you care about. It has few labelled rows."),
    "source": Term(
        "Source",
        "A related domain with many labelled rows: another hospital, last year's batch. It only "
        "ever trains, and is never tested on.",
    ),
    "negative_transfer": Term(
        "Negative transfer", "Doing worse with the source than with the target's rows alone."
    ),
    "classifier": Term(
        "Classifier",
        "The learner that scores rows and feature subsets.",
    ),
    "seed": Term(
        "Seed",
        "Fixes every random draw: samples, folds, permutations and the swarm. The same seed gives "
        "the same result. If another seed changes the answer, the data does not settle it.",
    ),
    "shift": Term(
        "Shift",
        "A difference between the domains: in where a feature's values lie, in how common each "
        "class is, or in what a feature says about the label.",
    ),
    "size": Term(
        "Size of a shift",
        "How far the source's values must move to become the target's, in standard deviations (the "
        "Wasserstein distance). It sees place, spread and shape. Below 0.1 it is negligible, "
        "however small its p.",
    ),
    "reliance": Term(
        "Reliance",
        "How much the predictions of a model of the source move with a feature, from 0 to 1. It "
        "needs no target label. A shift in a feature that the model ignores cannot mislead it.",
    ),
    "relatives": Term(
        "Relatives",
        "A target row has none if it lies far from every source row, or where hardly any do. A "
        "model of the source can only guess there.",
    ),
    "mmd": Term(
        "MMD",
        "Maximum mean discrepancy: a distance between two samples that is near 0 when they come "
        "from one distribution. It sees changes of place, spread and shape, but not of labels.",
    ),
    "gamma": Term(
        "Kernel width (γ)",
        "MMD counts two rows as alike by exp(−γ · distance²). A large γ sees only fine detail, and "
        "a small one only the means.",
    ),
    "permutations": Term(
        "Permutation test",
        "Deal the rows between the domains at random, many times. The p-value is how often chance "
        "alone gives a difference as large as the real one.",
    ),
    "q": Term(
        "q-value",
        "A p-value corrected for testing many features (Benjamini-Hochberg). Among the features "
        "with q under 0.05, at most about 5% should be false alarms.",
    ),
    "nonconformity": Term(
        "Nonconformity score",
        "How strange a row's label is to the target's model: the summed score of all the other "
        "classes. 0 is typical and 1 is a flat contradiction.",
    ),
    "p_value": Term(
        "Conformal p-value",
        "Roughly the share of target rows that are stranger than this row. Rows like the "
        "target's have p-values spread evenly from 0 to 1, so they average ½.",
    ),
    "set_p": Term(
        "Set p-value",
        "Of all the sets of this size that the target's rows and these together could form, the "
        "share whose summed score is at least this set's.",
    ),
    "pass": Term(
        "PASS cut",
        "Sort the source from most to least conforming, and keep the longest run whose mean "
        "p-value is at least the threshold.",
    ),
    "threshold": Term(
        "Threshold",
        "The least mean p-value that the kept rows may have. Rows like the target's average ½; a "
        "higher threshold keeps fewer.",
    ),
    "ties": Term(
        "Ties",
        "How a target row with exactly the same score counts. The paper counts it in full, which "
        "lets bad rows in when kNN or a tree ties often. Our default counts half.",
    ),
    "per_class": Term(
        "Cut per class",
        "Cut each class on its own. One cut for all tends to drop a rare class first, because the "
        "target's model finds it strange.",
    ),
    "wrapper": Term(
        "Wrapper (CFSWIT)",
        "A search over feature subsets that redoes the PASS cut for each, and so chooses features "
        "and source rows together.",
    ),
    "patience": Term(
        "Patience", "How many expansions in a row may find nothing better before the search ends."
    ),
    "max_evaluations": Term(
        "Evaluation limit", "The search ends after scoring this many subsets, with its best so far."
    ),
    "search_score": Term(
        "Search score",
        "The cross-validated score that steers a search: AUC for classes, R² for a number. It "
        "flatters, because the kept rows are the easy ones and the best of many tries is partly "
        "luck. It is not performance.",
    ),
    "swarm": Term(
        "Sticky swarm",
        "Binary particle swarm optimisation. Each particle is a feature subset, whose bits flip "
        "toward its own best and the swarm's best.",
    ),
    "stickiness": Term(
        "Stickiness",
        "A bit that has just flipped does not flip back at random. The effect fades, until the bit "
        "is free to explore again.",
    ),
    "fitness": Term(
        "Fitness",
        "What the swarm minimises: a weighted sum of a penalty on the source, one on the target, "
        "and the MMD between them. Lower is better.",
    ),
    "f1": Term(
        "F1 (Fisher's ratio)",
        "How far the class means lie apart, against the spread within classes, on the best single "
        "feature. Lower is easier. It is not the F1 score of precision and recall.",
    ),
    "f2": Term(
        "F2 (overlap)",
        "The share of each feature's range in which the classes overlap, summed over the "
        "features. Lower is easier.",
    ),
    "f3": Term(
        "F3 (feature efficiency)",
        "The share of rows inside the classes' overlap, on the best single feature. Lower is "
        "easier.",
    ),
    "auc": Term(
        "AUC",
        "The chance that a random row of a class scores higher for it than a random row of "
        "another. 0.5 is guessing and 1 is perfect.",
    ),
    "nested": Term(
        "Nested testing",
        "Hold target rows out, redo the whole method without them, search included, and only then "
        "test on them.",
    ),
    "placebo": Term(
        "Placebo",
        "The same source with its labels shuffled. It has the same rows and knows nothing, so "
        "whatever it gives too is not the source's doing.",
    ),
    "relatedness": Term(
        "Relatedness",
        "How far the source's rule is the target's: 1 is the same rule, 0 none of it, and −1 its "
        "opposite. Wrong labels lower it. A source is *related* if it agrees with the target's "
        "labels better than a placebo does.",
    ),
    "borrowing": Term(
        "Borrowing",
        "One model, auto, on held-out target rows: with the source, against itself without. Few "
        "labels can often show that a source is related, but not that it helps.",
    ),
    "labels_worth": Term(
        "Labels' worth",
        "How many more target labels auto would need, at least, to do as well without the source. "
        "It is given only where the source helps.",
    ),
    "gain": Term("Gain", "A method's held-out score minus that of auto without the source."),
    "verdict": Term(
        "Verdict",
        "*Helps* or *hurts* when the 95% interval of the gain lies on one side of zero, and "
        "otherwise *unclear*, which is common with few target labels. To help, a method must also "
        "beat itself on a placebo.",
    ),
    "blend": Term(
        "Blend",
        "Averages several ways of using the source, and of ignoring it, weighted by how each does "
        "on the target's own rows.",
    ),
    "group": Term(
        "Group",
        "Rows that belong together, such as one patient's visits. They stay on one side of every "
        "split, so that no model is tested on a near copy of what it learned.",
    ),
}

HELP = {key: term.meaning for key, term in TERMS.items()}
