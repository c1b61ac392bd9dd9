"""Both searches retain the features that the user names."""

import pytest

import tfs_core as tfs

D = tfs.make_planted(80, 50, n_features=6, shifted_features=1).domains
BRIEF = {"max_iterations": 15, "particles": 8}


@pytest.mark.parametrize("direction", ["backward", "forward"])
def test_every_subset_of_the_wrapper_holds_them(direction):
    free = tfs.run_wrapper(D, direction=direction, patience=1)
    unwanted = sorted(set(D.features) - set(free.features))[:2]
    found = tfs.run_wrapper(D, direction=direction, patience=1, keep=unwanted)
    assert unwanted
    assert all(set(unwanted) <= set(subset) for subset in found.history["features"])
    assert found.history["features"][0] == (unwanted if direction == "forward" else D.features)
    assert tfs.run_wrapper(D, **found.settings).features == found.features
    assert tfs.run_wrapper(D, direction=direction, keep=D.features).features == D.features


def test_every_particle_holds_them_and_the_fitness_is_theirs():
    assert "x1" not in tfs.run_swarm(D, "f2", **BRIEF).features
    found = tfs.run_swarm(D, "f2", keep="x1", **BRIEF)
    assert all(found.particles_at(frame)[:, 0].all() for frame in range(len(found.replay_values)))
    bits = [[name in found.features for name in D.features]]
    assert tfs.swarm_fitness(D, "f2")(bits)[0] == pytest.approx(found.fitness)
    assert tfs.run_swarm(D, **found.settings).features == found.features


def test_a_constant_stays_if_asked_for():
    d = tfs.Domains(D.source.assign(x2=1.0), D.target.assign(x2=1.0))
    assert tfs.run_swarm(d, "f2", keep=d.features, **BRIEF).features == d.features
    table = tfs.evaluate_swarm(d, "f2", keep=d.features, **BRIEF).table
    assert table["share_of_features"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("outcome", ["class", "number"])
@pytest.mark.parametrize(("method", "options"), [("swarm", BRIEF), ("cfswit", {"patience": 1})])
def test_the_methods_retain_them(method, options, outcome):
    source, target = (
        (f[D.features], f["y" if outcome == "class" else "x2"]) for f in (D.source, D.target)
    )
    model = tfs.make_method(method, keep=["x1", "x6"], outcome=outcome, **options)
    assert {"x1", "x6"} <= set(model.fit(*target, source=source).details_["features"])


@pytest.mark.parametrize("search", [tfs.run_swarm, tfs.run_wrapper])
@pytest.mark.parametrize(
    ("keep", "words"), [(["x9"], "'x9' is not a feature"), (3, "list of names")]
)
def test_a_wrong_name_is_refused(search, keep, words):
    with pytest.raises(tfs.InputError, match=words):
        search(D, keep=keep)
