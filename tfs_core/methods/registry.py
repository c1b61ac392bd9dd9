"""Every transfer method by name."""

from typing import Any

from tfs_core.errors import InputError, check_choice
from tfs_core.learners.registry import DEFAULT_LEARNER
from tfs_core.methods.auto import Auto
from tfs_core.methods.base import TransferMethod
from tfs_core.methods.baselines import Coral, Pooled, Reweight, SourceOnly, TargetOnly
from tfs_core.methods.blend import Blend
from tfs_core.methods.cdtit import CDTIT
from tfs_core.methods.ensembles import DoubleBootstrap, DynamicTrAdaBoost, TrAdaBoost, TrBagg
from tfs_core.methods.mmd import FMMD, MMDE, TCA
from tfs_core.methods.selecting import CFSWIT, Pass, Swarm

METHODS: dict[str, type[TransferMethod]] = {
    "target_only": TargetOnly,
    "source_only": SourceOnly,
    "pooled": Pooled,
    "pass": Pass,
    "cfswit": CFSWIT,
    "cdtit": CDTIT,
    "swarm": Swarm,
    "mmde": MMDE,
    "tca": TCA,
    "fmmd": FMMD,
    "tradaboost": TrAdaBoost,
    "dynamic_tradaboost": DynamicTrAdaBoost,
    "trbagg": TrBagg,
    "double_bootstrap": DoubleBootstrap,
    "reweight": Reweight,
    "coral": Coral,
    "blend": Blend,
    "auto": Auto,
}


def make_method(
    name: str,
    classifier: Any = DEFAULT_LEARNER,
    seed: int = 0,
    *,
    outcome: str = "class",
    **options: Any,
) -> TransferMethod:
    """A transfer method as a scikit-learn classifier or regressor.

    Parameters
    ----------
    name : str
        The method, such as "auto", "pooled" or "pass".
    classifier : str or estimator
        Its learner: a name such as "nb", or any scikit-learn classifier or regressor.
    seed : int
        The seed of its inner splits and samples.
    outcome : {"class", "number"}
        What it predicts.
    **options
        The method's own options.

    Returns
    -------
    TransferMethod
        Unfitted. Its `fit` also takes `source=(X_source, y_source)`.

    Examples
    --------
    >>> import tfs_core as tfs
    >>> source = [[0], [1], [8], [9]], ["no", "no", "yes", "yes"]
    >>> model = tfs.make_method("pooled").fit([[2], [7]], ["no", "yes"], source=source)
    >>> model.predict([[0.5], [8.5]]).tolist()
    ['no', 'yes']
    """
    check_choice("method", name, METHODS)
    method = METHODS[name](classifier, seed, outcome=outcome)
    options = (method.number_defaults if outcome == "number" else {}) | options
    known = sorted(method.get_params(deep=False).keys() - {"classifier", "seed", "outcome"})
    for option in options:
        if option not in known:
            cure = f"choose among {', '.join(known)}" if known else "it takes none"
            raise InputError(f"The method {name} has no option {option!r}: {cure}.")
    method.set_params(**options).check_options()
    return method
