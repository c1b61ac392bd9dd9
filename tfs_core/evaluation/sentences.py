"""What a row of a comparison's table says, in plain words."""

import numpy as np
import pandas as pd

from tfs_core.evaluation.verdicts import NEGLIGIBLE_GAIN

BEFORE_PLACEBOS = "This saved result was not tried on a placebo: run it again to be sure."

_LEAST_SHOWN = 0.0005


def score_of(table: pd.DataFrame | pd.Series) -> tuple[str, str]:
    """The name of its score's column, and the score's name in a sentence."""
    return ("r2", "R²") if "r2" in table else ("auc", "AUC")


def in_words(name: str, row: pd.Series, labels: int, doubt: str = "", cause: str = "") -> str:
    """`doubt` is why it is no test of transfer, and `cause` what keeps any interval wide."""
    if row["verdict"] == "failed":
        return f"No verdict, as {name} failed: {row['note']}"
    if row["verdict"] == "unfinished":
        return f"No verdict on {name} yet: the test has not run to its end."
    key, score = score_of(row)
    change = f"from {row[key] - row['gain']:.3f} to {row[key]:.3f}"
    if row["verdict"] == "optimistic":
        return (
            f"No verdict: {name} takes the {score} {change}, but that figure is optimistic, as the "
            "features or sources were picked by looking at the rows that test them."
        )
    change = f"the {score} on held-out target rows {change}"
    interval = f"({row['gain']:+.3f}; 95% interval {row['low']:+.3f} to {row['high']:+.3f})"
    if doubt:
        return f"No test of transfer: {name} takes {change} {interval}. {doubt}"
    if row["verdict"] == "hurts":
        return f"Transfer hurts: {name} lowers {change} {interval}."
    if row["verdict"] == "helps" and "placebo_gain" not in row:
        return f"Transfer helps: {name} raises {change} {interval}. {BEFORE_PLACEBOS}"
    if row["verdict"] == "helps":
        return f"Transfer helps: {name} raises {change} {interval}.{_parts(row)}"
    if row["low"] > 0:
        luck = " That part could be luck." * bool(row.get("source_gain", 0) >= _LEAST_SHOWN)
        why = _parts(row) + luck if _parts(row) else f" {row['note']}"
        return f"Not shown to be the source's doing: {name} raises {change} {interval}.{why}"
    if max(-row["low"], row["high"]) <= 2 * NEGLIGIBLE_GAIN:
        cause = "Either way, the difference is too small to matter much."
    return (
        f"Unclear: {name} takes {change} ({row['gain']:+.3f}), and {labels:,} labels still allow "
        f"anything from {row['low']:+.3f} to {row['high']:+.3f}.{_parts(row)} {cause}"
    ).rstrip()


def _parts(row: pd.Series) -> str:
    own = row.get("placebo_gain", np.nan)
    if np.isnan(own):
        return ""
    if own <= 0 and row["gain"] <= 0:
        return ""
    if own <= 0:
        return " With the source's labels shuffled it gains nothing, so all that is the source's."
    left = f"{row['source_gain']:+.3f}" if row["source_gain"] >= _LEAST_SHOWN else "nothing"
    return (
        f" With the source's labels shuffled it still gains {own:+.3f}, which leaves {left} for "
        "the source."
    )
