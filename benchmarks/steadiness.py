"""Whether one target's resamples show how far the cut moves between fresh draws of the labels."""

import numpy as np
import pandas as pd

from tfs_core import make_planted
from tfs_core.conformal.selection import cut_source


def run(quick: bool) -> pd.DataFrame:
    draws, lines = 20 if quick else 100, []
    for flipped, labels in ((0.0, 80), (0.3, 30), (0.3, 80), (0.3, 300)):
        d = make_planted(500, draws * labels, flipped_labels=flipped).domains
        targets = (d.target[start::draws] for start in range(draws))
        cuts = [cut_source(d.replace(target=target), resamples=30) for target in targets]
        fresh = np.quantile([1 - cut.share for cut in cuts], [0.1, 0.9])
        own = np.mean([np.quantile(1 - cut.kept_counts / 500, [0.1, 0.9]) for cut in cuts], axis=0)
        lines.append(
            {
                "wrong labels": f"{flipped:.0%}",
                "target labels": labels,
                "dropped, fresh draws": "{:.0%} to {:.0%}".format(*fresh),
                "dropped, resamples": "{:.0%} to {:.0%}".format(*own),
                "called unsteady": f"{np.mean([cut.is_unsteady for cut in cuts]):.0%}",
            }
        )
    return pd.DataFrame(lines)
