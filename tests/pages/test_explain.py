import json

import numpy as np
from scipy.special import logit

from tests.pages.harness import charts, open_page, settle, turn_to, words, workspace_of
from tfs_core import load_task, make_planted, predict, scorecard


def shown(app):
    return workspace_of(app).runs["explanation"].result


def upload(app, place, name, text):
    return settle(app.file_uploader[place].set_value((name, text.encode(), "text/plain")).run())


def test_any_class_feature_and_later_row_is_explained():
    d = make_planted(90, 40, n_features=4, n_classes=3).domains
    app = open_page("explain", d)
    settle(app.selectbox("of_class").set_value("0").run())
    settle(app.selectbox("feature").set_value("x4").run())
    assert charts(app)["explain_curve"]["layout"]["xaxis"]["title"]["text"] == "x4"
    later = d.source[:3]
    e = shown(upload(app, 0, "later.csv", later.to_csv(index=False)))
    assert np.allclose(e.base + e.reasons.sum(axis=1), logit(predict(d, later).table["p(0)"]))
    assert "This row" in json.dumps(charts(app)["explain_reasons"])
    settle(app.button("predict_remove").click().run())
    assert len(shown(app).reasons) == 40


def test_a_scorecard_is_made_on_export_and_applied_beside_other_data():
    d = make_planted(90, 30, n_features=3).domains
    app = open_page("export", d)
    settle(app.button("run_scorecard").click().run())
    card = workspace_of(app).runs["scorecard"].result
    assert card.to_json() == scorecard(d).to_json()
    assert card.summary in words(turn_to(app, "export"))

    app = open_page("predict", load_task("progression"), method="pooled")
    assert "no scorecard" in upload(app, 1, "card.json", card.to_json()[:-9]).error[0].value
    upload(app, 1, "card.json", card.to_json())
    upload(app, 0, "rows.csv", d.source[:4].to_csv(index=False))
    assert np.allclose(app.dataframe[0].value["p(1)"], card.predict(d.source[:4])["p(1)"])
    settle(app.button("scorecard_remove").click().run())
    assert app.selectbox("method").value == "pooled"
