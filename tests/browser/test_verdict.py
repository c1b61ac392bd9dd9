"""From a source picked by a click to an honest verdict, and from a later file to a download."""

import pandas as pd

from tfs_core import load_task, predict


def test_a_source_clicked_in_the_ranking_is_used_and_then_tested_fairly(visit):
    tab = visit("relevance?task=penguins")
    names = tab.keyed("relevance_sources").locator(".ytick").all_text_contents()
    mark = tab.keyed("relevance_sources").locator(".scatterlayer .point").last
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    tab.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    tab.keyed("ranking_choice").get_by_text(names[-1]).wait_for()
    tab.idle().press("ranking_use")
    tab.keyed("ranking_all").wait_for()

    tab.open("compare?task=own&methods=pooled&folds=3")
    assert tab.answer.startswith("No verdict")
    tab.press("ranking_test")
    tab.keyed("compare_sources").wait_for()
    assert "held-out target rows" in tab.idle().answer


def test_a_later_file_comes_back_with_its_columns_and_predictions(visit):
    later = load_task("tour").source.drop(columns="y")[:5].assign(name=list("abcde"))
    tab = visit("predict?task=tour&method=pooled&threshold=0")
    tab.press("later")
    content = later.to_csv(index=False).encode()
    tab.page.locator("input[type=file]").set_input_files(
        {"name": "later.csv", "mimeType": "text/csv", "buffer": content}
    )
    tab.page.get_by_text("Predicted 5 rows").wait_for()
    with tab.idle().page.expect_download() as download:
        tab.page.get_by_role("button", name="Download predictions").click()
    found = pd.read_csv(download.value.path())
    assert found["name"].tolist() == list("abcde")
    assert found["predicted"].tolist() == [1] * 5


def test_the_thresholds_line_follows_the_hand_and_the_calls_its_rest(visit):
    tab = visit("predict?task=tour&method=pooled")
    slider, mouse = tab.page.get_by_role("slider", name="Threshold"), tab.page.mouse
    slider.hover()
    track = slider.bounding_box()
    mouse.down()
    mouse.move(track["x"] + 0.2 * track["width"], track["y"] + 20, steps=3)
    threshold = float(slider.get_attribute("aria-valuetext"))
    plot = tab.keyed("trade_off").locator(f'[data-value="{threshold}"]')
    assert plot.evaluate("plot => plot.layout.shapes[0].x0") == threshold < 0.25
    assert "threshold=" not in tab.page.url
    mouse.up()
    tab.page.wait_for_url(f"**threshold={threshold}*")
    rates = predict(load_task("tour"), method="pooled").at_threshold(threshold)["value"]
    shown = tab.idle().page.get_by_test_id("stMetricValue").all_inner_texts()
    assert shown == [f"{rate:.0%}" for rate in rates]
