"""Every transfer method by name."""

from typing import Any

from tfs_core.errors import InputError, check_choice
from tfs_core.methods.auto import Auto
from tfs_core.methods.bagging import DoubleBootstrap, TrBagg
from tfs_core.methods.base import TransferMethod
from tfs_core.methods.baselines import Pooled, SourceOnly, TargetOnly
from tfs_core.methods.blend import Blend
from tfs_core.methods.boosting import DynamicTrAdaBoost, TrAdaBoost
from tfs_core.methods.cdtit import CDTIT
from tfs_core.methods.conformal import CFSWIT, Pass
from tfs_core.methods.coral import Coral
from tfs_core.methods.fmmd import FMMD
from tfs_core.methods.mmde import MMDE
from tfs_core.methods.reweight import Reweight
from tfs_core.methods.swarm import Swarm
from tfs_core.methods.tca import TCA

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
    name: str, classifier: Any = "nb", seed: int = 0, *, outcome: str = "class", **options: Any
) -> TransferMethod:
    """A transfer method as a scikit-learn classifier or, with `outcome="number"`, a regressor.

    Fit it with `fit(X, y, source=(X_source, y_source))`. `classifier` is a name such as "nb",
    or any scikit-learn classifier or regressor; `options` are the method's own.
    """
    check_choice("method", name, METHODS)
    METHODS[name].check_outcome(outcome)
    method = METHODS[name](classifier=classifier, seed=seed)
    method.outcome = outcome
    options = (method.number_defaults if outcome == "number" else {}) | options
    known = sorted(method.get_params(deep=False).keys() - {"classifier", "seed", "outcome"})
    for option in options:
        if option not in known:
            cure = f"choose among {', '.join(known)}" if known else "it takes none"
            raise InputError(f"The method {name} has no option {option!r}: {cure}.")
    method.set_params(**options).check_options()
    return method
