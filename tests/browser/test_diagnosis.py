"""Gestures on the linked pictures, which only a browser can make."""

import re

import pandas as pd

import tfs_core as tfs
from tfs_core.export.project import project_bytes


def trace(tab, chart, name):
    """The points of one trace, as the browser has drawn them."""
    return (
        tab.keyed(chart)
        .locator(".js-plotly-plot")
        .evaluate(
            """(plot, name) => plot._fullData.filter(t => t.name === name).flatMap(
            t => Array.from(t.x, (x, i) => ({x, y: t.y[i], id: t.customdata?.[i]})))""",
            name,
        )
    )


def pixel(tab, chart, x, y):
    plot = tab.keyed(chart).locator(".js-plotly-plot")
    plot.scroll_into_view_if_needed()
    return plot.evaluate(
        """(plot, [x, y]) => {
            const box = plot.getBoundingClientRect(), {xaxis, yaxis} = plot._fullLayout;
            return [box.x + xaxis._offset + xaxis.d2p(x), box.y + yaxis._offset + yaxis.d2p(y)];
        }""",
        [x, y],
    )


def click(tab, chart, point):
    place = pixel(tab, chart, point["x"], point["y"])
    tab.page.mouse.move(*place)
    tab.keyed(chart).locator(".hovertext").first.wait_for()
    tab.page.mouse.click(*place)


def lasso(tab, chart, corners):
    places = [pixel(tab, chart, x, y) for x, y in corners]
    tab.page.mouse.move(*places[0])
    tab.page.mouse.down()
    for place in places[1:]:
        tab.page.mouse.move(*place, steps=3)
    tab.page.mouse.up()
    tab.keyed("pass_clear").wait_for()


def downloaded(tab, name):
    with tab.page.expect_download() as saved:
        tab.page.get_by_role("button", name=name).click()
    return pd.read_csv(saved.value.path())


def kept_marks(tab, chart, threshold):
    tab.keyed(chart).locator(f'[data-value="{threshold}"]').wait_for()
    return sorted(point["id"] for point in trace(tab, chart, "kept"))


def test_the_page_follows_a_drag_without_the_server_and_agrees_at_rest(visit):
    d = tfs.load_task("tour")
    tab = visit("pass?task=tour&threshold=0.6")
    slider, mouse = tab.page.get_by_role("slider", name="Threshold"), tab.page.mouse
    assert not tab.page.locator("iframe").count()
    track = slider.bounding_box()
    mouse.move(track["x"] + 0.6 * track["width"], level := track["y"] + track["height"] / 2)
    mouse.down()
    for share in (0.8, 0.45):
        mouse.move(track["x"] + share * track["width"], level, steps=3)
        threshold = float(slider.get_attribute("aria-valuetext"))
        assert abs(threshold - share) < 0.02
        selection = tfs.select_source(d, threshold=threshold)
        assert tab.answer == selection.summary
        for chart in ("pass_curves", "pass_projection"):
            assert kept_marks(tab, chart, threshold) == selection.kept.tolist()
        assert "threshold=0.6" in tab.page.url
    mouse.up()
    tab.page.wait_for_url(f"**threshold={threshold}*")
    kept = downloaded(tab.idle(), f"Download the {len(selection.kept)} rows kept")
    assert kept["row"].tolist() == selection.kept.tolist()

    for _ in range(12):
        slider.press("ArrowRight")
    later = round(threshold + 0.12, 2)
    tab.page.wait_for_url(f"**threshold={later}*")
    selection = tfs.select_source(d, threshold=later)
    assert tab.idle().answer == selection.summary
    tab.keyed("pass_classes").scroll_into_view_if_needed()
    tab.keyed("pass_classes").get_by_text(f"{selection.by_class['kept'][0]} kept").first.wait_for()

    tab.page.go_back()
    before = re.search(r"threshold=([\d.]+)", tab.page.url)
    before = float(before[1]) if before else 0.5
    tab.page.locator(f'[aria-valuetext="{before:.2f}"]').wait_for()
    assert before < later
    assert tab.idle().answer == tfs.select_source(d, threshold=before).summary


def test_a_lasso_takes_the_rows_that_are_not_drawn_too(visit):
    d = tfs.make_planted(5000, 60, n_features=3, flipped_labels=0.2).domains
    tab = visit("export?task=tour")
    file = {"name": "tall.tfs", "mimeType": "application/zip", "buffer": project_bytes(d)}
    tab.keyed("open_project").locator("input").set_input_files(file)
    tab.keyed("domains").get_by_text("5,000 rows").wait_for()
    tab.idle().open("pass?task=own&per_class=false")
    lasso(tab, "pass_curves", [(2500, 1.05), (5100, 1.05), (5100, -0.025), (2500, -0.025)])
    rows = downloaded(tab.idle(), "Download CSV")["source position"]
    ranks = sorted(tfs.select_source(d, per_class=False).rows["rank"][rows])
    # A pixel spans about a dozen ranks.
    assert abs(ranks[0] - 2500) <= 30
    assert ranks == list(range(ranks[0], 5001))
    assert f"{len(ranks):,} picked" in tab.keyed("pass_picked").inner_text()


def test_the_lasso_and_a_click(visit):
    tab = visit("pass?task=tour")
    lasso(tab, "pass_curves", [(330, 0.9), (510, 0.9), (510, -0.02), (330, -0.02)])
    ranks = [point["x"] for point in trace(tab.idle(), "pass_curves", "picked")]
    # A pixel spans about one rank.
    assert abs(min(ranks) - 330) <= 3
    assert sorted(ranks) == list(range(min(ranks), 501))
    assert len(trace(tab, "pass_projection", "picked")) == len(ranks)
    assert f"{len(ranks)} picked" in tab.keyed("pass_picked").inner_text()

    outermost = max(trace(tab, "pass_projection", "dropped"), key=lambda point: point["x"])
    for _ in range(2):
        click(tab, "pass_projection", outermost)
        why = tab.keyed("pass_why")
        why.get_by_text("model gives class").wait_for()
        assert f"Source row {outermost['id']} is dropped" in why.inner_text()
        assert len(trace(tab.idle(), "pass_curves", "picked")) == 1
        assert f"row={outermost['id']}" in tab.page.url
        tab.press("pass_clear")
        why.wait_for(state="detached")
        tab.idle()


def test_a_click_on_a_bar_and_on_a_step(visit):
    tab = visit("shift?task=tour")
    first = trace(tab, "shift_bars", "differs")[0]
    other = max(trace(tab, "shift_bars", "in a class"), key=lambda point: point["y"])
    # The top bar is the default, which an address leaves out.
    assert (first["y"], other["y"] > 0) == (0, True)
    for point, linked in ((other, [other["id"][1]]), (first | {"x": first["x"] / 2}, [])):
        click(tab, "shift_bars", point)
        tab.keyed("shift_distributions").get_by_text(point["id"][1], exact=True).wait_for()
        assert re.findall(r"feature=(\w+)", tab.idle().page.url) == linked

    history = tfs.run_wrapper(tfs.load_task("tour")).history
    worst = history.loc[history["score"].idxmin()]
    tab.goto("Wrapper")
    for _ in range(2):
        click(tab, "wrapper_steps", {"x": int(worst["step"]), "y": worst["score"]})
        tab.keyed("wrapper_back").wait_for()
        shown = tab.idle().keyed("wrapper_subset").inner_text()
        assert f"{len(worst['features'])} of 10" in shown
        assert f"{worst['score']:.3f}" in shown
        tab.press("wrapper_back")
        tab.keyed("wrapper_back").wait_for(state="detached")
        tab.idle()
