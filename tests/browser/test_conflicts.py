"""From an uploaded table with a spoiled part to mended predictions."""

import pandas as pd
from sklearn.metrics import r2_score

from tests.borrowing.test_conflicts import SOURCE, reversed_in, table
from tests.browser.test_export import download
from tests.browser.test_own_data import give, loaded


def test_a_spoiled_upload_goes_from_finding_to_mended_predictions(visit, tmp_path):
    spoiled, target = SOURCE["frontal"] == 0, table(360, 1)
    tab = visit("?view=upload")
    give(tab, "source", reversed_in(SOURCE, spoiled))
    give(tab, "target", target.assign(y=target["y"][:60]))
    loaded(tab, f"{len(SOURCE):,} rows").goto("Conflicts")
    assert "rows where frontal is 0 mislead" in tab.answer
    tab.keyed("conflict_0").locator(".plot-container").wait_for()

    tab.press("conflicts_use")
    loaded(tab, f"{(~spoiled).sum():,} rows").idle()
    assert "No part of the source was found to mislead" in tab.answer
    predicted = pd.read_csv(download(tab.goto("Predict"), "predictions.csv", tmp_path))
    rows = target.iloc[predicted["row"]].assign(predicted=predicted["predicted"].to_numpy())
    # Taken on trust, the source would have this very side backwards.
    side = rows[rows["frontal"] == 0]
    assert r2_score(side["y"], side["predicted"]) > 0.7
