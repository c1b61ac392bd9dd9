"""Sentences that reach pages count rightly, and use none of the API's names."""

import re

import tfs_core as tfs
from pages.ui.origin import in_words
from tfs_core.catalogue import make_planted
from tfs_core.evaluation import diagnose
from tfs_core.evaluation.titles import method_in_words


def test_one_feature_and_one_try_are_singular():
    d = make_planted(60, 24, n_features=1, shifted_features=1, shift=3).domains
    results = [
        tfs.feature_shift(d),
        tfs.run_wrapper(d, max_evaluations=1),
        tfs.run_swarm(d, "f1", max_iterations=1),
        tfs.compare(d, ["source_only"], folds=2, repeats=1),
    ]
    said = [line for result in results for line in (result.summary, *result.notes)]
    said += diagnose(d).table["text"].tolist()
    said.append(in_words({"max_evaluations": 1, "particles": 1}, outcome=d.outcome))
    text = " ".join(said)
    assert text.count("1 of 1 feature") == 4
    assert not re.findall(r"\b1 (?:feature|subset|iteration|particle|row)s|\w+_\w+", text)


def test_methods_are_named_as_in_a_sentence():
    labels = ["source_only", "pass (strict)", "fmmd", "dynamic_tradaboost", "My_own"]
    assert list(map(method_in_words, labels)) == [
        "source only",
        "PASS (strict)",
        "f-MMD",
        "Dynamic TrAdaBoost",
        "My_own",
    ]
