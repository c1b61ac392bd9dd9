import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from tests.swarm import plain
from tfs_core import Domains, InputError, load_task, swarm_fitness
from tfs_core.swarm.fitness import Memoised
from tfs_core.swarm.registry import FITNESSES
from tfs_core.swarm.space import scale_to_unit

# One block of features and several; one tile of rows and several.
SHAPES = [(40, 30, 5), (90, 70, 12), (70, 130, 300)]


@pytest.mark.parametrize("name", ["f1", "f2", "f3"])
def test_complexity_penalties_match_their_definition(name):
    domains, source, target = plain.clouds()
    subsets = plain.random_subsets(20, 12)
    scale = 12 if name == "f2" else 1
    expected = [
        [plain.measure(X[:, subset], y, name) / scale for X, y in (source, target)]
        for subset in subsets
    ]
    found = swarm_fitness(domains, name, (0.3, 2, 0))(subsets)
    assert found == pytest.approx(np.array(expected) @ [0.3, 2])


@pytest.mark.parametrize("shape", SHAPES)
def test_knn_matches_scikit_learn(shape):
    domains, (X, y), (X_target, y_target) = plain.clouds(*shape)
    subsets = plain.random_subsets(8, shape[2])
    parts = swarm_fitness(domains, "knn", (1, 1, 0)).parts(subsets)
    for subset, (source, target, _) in zip(subsets, parts, strict=True):
        model = KNeighborsClassifier(1).fit(X[:, subset], y)
        assert source == pytest.approx(np.mean(model.predict(None) != y))
        assert target == pytest.approx(1 - model.score(X_target[:, subset], y_target))


def test_knn_tells_apart_rows_that_an_outlier_squeezes_together():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 3)), np.arange(120) % 2
    X += y[:, None]
    X[0] = 1e6
    domains = Domains(plain.frame(X[:80], y[:80]), plain.frame(X[80:], y[80:]))
    scaled = X / np.ptp(X, axis=0)
    nearest = cdist(scaled[80:], scaled[:80]).argmin(axis=1)
    found = swarm_fitness(domains, "knn", (0, 1, 0))(np.ones((1, 3), bool))
    assert found == pytest.approx(np.mean(y[nearest] != y[80:]))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ["nb", "svm"])
def test_nb_and_svm_match_scikit_learn(name, shape):
    domains, (X, y), target = plain.clouds(*shape)
    space = scale_to_unit(domains.problem)[0]
    spread = np.vstack([X, target[0]]).std(axis=0) if name == "nb" else 1
    subsets = plain.random_subsets(4, shape[2])
    parts = swarm_fitness(domains, name, (1, 1, 0)).parts(subsets)

    def wrong(subset, train, X_test, y_test):
        model = SVC(kernel="linear") if name == "svm" else GaussianNB(var_smoothing=0)
        model.fit((X / spread)[train][:, subset], y[train])
        if name == "nb":
            model.var_ += 0.01
        return np.sum(model.predict((X_test / spread)[:, subset]) != y_test)

    folds = space.splits("source", 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(y)))
    # Two SVM solvers stop at slightly different planes.
    slack = 1.01 if name == "svm" else 1e-9
    for subset, found in zip(subsets, parts, strict=True):
        crossed = sum(wrong(subset, train, X[test], y[test]) for train, test in folds)
        assert found[0] * shape[0] == pytest.approx(crossed, abs=slack)
        assert found[1] * shape[1] == pytest.approx(wrong(subset, slice(None), *target), abs=slack)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("gamma", [None, 0.05, 1, 1000])
def test_mmd_matches_three_kernel_matrices(shape, gamma):
    domains, (source, _), (target, _) = plain.clouds(*shape)
    subsets = plain.random_subsets(4, shape[2])
    found = swarm_fitness(domains, "f1", (0, 0, 1), gamma, mmd_rows=None)(subsets)
    for subset, value in zip(subsets, found, strict=True):
        both = np.vstack([source, target])[:, subset]
        width = gamma or min(1, 1 / cdist(both, both, "sqeuclidean").mean())
        expected = plain.mmd(source[:, subset], target[:, subset], width)
        assert value == pytest.approx(expected, rel=2e-6)


def test_svm_penalties_are_the_same_together_as_apart_where_the_domains_share_groups():
    domains = plain.clouds()[0]
    source = domains.source.assign(patient=np.arange(90))
    target = domains.target.assign(patient=np.arange(70) * 2)
    domains, subsets = Domains(source, target, group="patient"), plain.random_subsets(6, 12)
    together, of_source, of_target = (
        swarm_fitness(domains, "svm", weights).parts(subsets)
        for weights in ((1, 1, 0), (1, 0, 0), (0, 1, 0))
    )
    assert together.tolist() == (of_source + of_target).tolist()


@pytest.mark.parametrize("name", ["knn", "nb", "svm"])
def test_a_source_of_one_class_always_predicts_it(name):
    domains = plain.clouds(n_target=60)[0]
    domains = Domains(domains.source[domains.source["y"] == 1], domains.target)
    errors = swarm_fitness(domains, name, (0, 1, 0))(plain.random_subsets(2, 12))
    assert errors == pytest.approx(2 / 3)


def test_gas_matches_scikit_learn(data_dir):
    domains = load_task("gas", 4)
    space = scale_to_unit(domains.problem)[0]
    source, target = space.source, space.target
    subsets = plain.random_subsets(3, 128)
    for name, model in (("knn", KNeighborsClassifier(1)), ("svm", SVC(kernel="linear"))):
        right = [
            model.fit(source.X[:, s], source.y).score(target.X[:, s], target.y) for s in subsets
        ]
        assert 1 - swarm_fitness(domains, name, (0, 1, 0))(subsets) == pytest.approx(
            right, abs=0.01
        )


def mixed_domains():
    rng = np.random.default_rng(1)
    y = np.arange(150) % 2
    colours = np.where(rng.random(150) < 0.3, "grey", np.array(["red", "blue"])[y])
    frame = pd.DataFrame({"size": rng.normal(y), "colour": colours, "y": y})
    return Domains(frame[:90], frame[90:])


def test_a_mismatch_counts_as_a_typical_numeric_difference():
    domains = mixed_domains()
    source, target = domains.problem.source, domains.problem.target
    size, colour = np.vstack([source.X, target.X]).T
    size = size / np.ptp(size)
    X = np.column_stack([size, np.eye(3)[colour.astype(int)] * size.std()])
    both = np.ones((1, 2), bool)
    for name, model in (("knn", KNeighborsClassifier(1)), ("svm", SVC(kernel="linear"))):
        parts = swarm_fitness(domains, name, (0, 1, 1), gamma=3).parts(both)[0]
        assert parts[1] == pytest.approx(1 - model.fit(X[:90], source.y).score(X[90:], target.y))
        assert parts[2] == pytest.approx(plain.mmd(X[:90], X[90:], 3), rel=1e-5)


def test_nb_counts_categories():
    domains = mixed_domains()
    source, target = domains.problem.source, domains.problem.target
    right = CategoricalNB().fit(source.X[:, 1:], source.y).score(target.X[:, 1:], target.y)
    assert swarm_fitness(domains, "nb", (0, 1, 0))([[False, True]]) == pytest.approx(1 - right)


@pytest.mark.parametrize("name", ["knn", "nb", "svm"])
def test_a_row_is_never_predicted_from_its_own_group(name):
    """Labels are noise, but each patient's rows are near copies, in both domains."""
    rng = np.random.default_rng(0)
    patient = np.tile(np.arange(60), 3)
    X = rng.normal(size=(60, 200))[patient] + rng.normal(scale=0.01, size=(180, 200))
    frame = plain.frame(X, patient % 2)
    everything = np.ones((1, 200), bool)
    leaky = swarm_fitness(Domains(frame[:120], frame[120:]), name, (1, 1, 0))
    frame["patient"] = patient
    grouped = swarm_fitness(Domains(frame[:120], frame[120:], group="patient"), name, (1, 1, 0))
    assert leaky.parts(everything)[0, :2].max() < 0.15
    assert grouped.parts(everything)[0, :2].min() > 0.3


@pytest.mark.parametrize("name", FITNESSES)
def test_a_value_depends_on_neither_company_nor_cache_nor_threads(name):
    domains = plain.clouds(70, 70, 200)[0]
    subsets = plain.random_subsets(9, 200)
    fitness = swarm_fitness(domains, name, (1, 1, 1), mmd_rows=40)
    alone = [fitness(subset[None])[0] for subset in subsets]
    assert fitness(subsets).tolist() == alone
    for n_jobs in (1, 2):
        fresh = swarm_fitness(domains, name, (1, 1, 1), mmd_rows=40, n_jobs=n_jobs)
        assert fresh(subsets).tolist() == alone


@pytest.mark.parametrize("zero", [0, 0.0])
@pytest.mark.parametrize("name", FITNESSES)
def test_a_constant_feature_changes_nothing_and_alone_is_worst(name, zero):
    domains = plain.clouds(n_features=3)[0]
    padded = Domains(domains.source.assign(zero=zero), domains.target.assign(zero=zero))
    if "zero" not in padded.features:
        pytest.fail("Domains is expected to keep a constant column")
    subsets = plain.random_subsets(5, 3)
    # The fitness of the source alone rests on folds, which follow the rows' content.
    weights = (0, 1, 1)
    fitness = swarm_fitness(padded, name, weights)
    values = fitness(np.column_stack([subsets, np.ones(5, bool)]))
    assert values == pytest.approx(swarm_fitness(domains, name, weights)(subsets), abs=1e-6)
    worst = fitness([[0, 0, 0, 1], [0, 0, 0, 0]])
    assert worst == pytest.approx(1 + np.sqrt(2))


def test_identical_domains_have_no_mmd():
    target = plain.clouds()[0].target
    values = swarm_fitness(Domains(target, target), "f1", (0, 0, 1))(plain.random_subsets(5, 12))
    assert values == pytest.approx(0, abs=1e-7)


def test_large_domains_are_sampled_and_it_is_said():
    domains = plain.clouds(300, 60)[0]
    notes = " ".join(swarm_fitness(domains, "knn", (1, 1, 1), max_rows=100).notes)
    assert "100 of the 300 source rows" in notes
    assert "150 rows per domain" in notes
    assert swarm_fitness(domains, "knn", (1, 1, 1), mmd_rows=None).notes == []


def test_the_cache_scores_a_subset_once_and_forgets_old_ones():
    asked = []

    def count(subsets):
        asked.append(len(subsets))
        return subsets.sum(axis=1).astype(float)

    remembered = Memoised(count, worst=99, room=3000)
    first = np.eye(64, dtype=bool)[[0, 1, 1, 0]]
    assert remembered(first).tolist() == remembered(first).tolist() == [1] * 4
    assert asked == [2]
    for seed in range(3):
        remembered(plain.random_subsets(20, 64, seed))
    assert remembered(first).tolist() == [1] * 4
    assert asked == [2, 20, 20, 20, 2]


@pytest.mark.parametrize(
    "subsets", [np.ones(12, bool), np.ones((2, 11), bool), np.full((2, 12), 2)]
)
def test_bad_subsets_are_refused(subsets):
    with pytest.raises(InputError, match=r"\(particles, 12\)"):
        swarm_fitness(plain.clouds()[0], "f1")(subsets)
