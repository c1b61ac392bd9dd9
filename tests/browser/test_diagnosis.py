"""Gestures on the linked pictures, which only a browser can make."""

import re

import tfs_core as tfs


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


def test_the_threshold_the_lasso_and_a_click(visit):
    d = tfs.load_task("tour")
    tab = visit("pass?threshold=0.6")
    kept = tfs.select_source(d, threshold=0.6).kept
    assert sorted(point["id"] for point in trace(tab, "pass_projection", "kept")) == kept.tolist()

    slider = tab.keyed("threshold")
    thumb, track = slider.get_by_role("slider").bounding_box(), slider.bounding_box()
    level = thumb["y"] + thumb["height"] / 2
    tab.page.mouse.move(track["x"] + 0.6 * track["width"], level)
    tab.page.mouse.down()
    tab.page.mouse.move(track["x"] + 0.45 * track["width"], level, steps=3)
    tab.page.mouse.up()
    tab.page.wait_for_url(lambda url: "threshold=0.6&" not in url + "&")
    threshold = float((re.findall(r"threshold=([\d.]+)", tab.page.url) or [0.5])[0])
    selection = tfs.select_source(d, threshold=threshold)
    assert len(selection.kept) > len(kept)
    assert tab.idle().answer == selection.summary
    for chart in ("pass_curves", "pass_projection"):
        assert sorted(point["id"] for point in trace(tab, chart, "kept")) == selection.kept.tolist()

    corners = [
        pixel(tab, "pass_curves", x, y)
        for x, y in [(330, 0.9), (510, 0.9), (510, -0.02), (330, -0.02)]
    ]
    tab.page.mouse.move(*corners[0])
    tab.page.mouse.down()
    for corner in corners[1:]:
        tab.page.mouse.move(*corner, steps=3)
    tab.page.mouse.up()
    tab.keyed("pass_clear").wait_for()
    ranks = [point["x"] for point in trace(tab.idle(), "pass_curves", "picked")]
    # A pixel spans about one rank.
    assert abs(min(ranks) - 330) <= 3
    assert sorted(ranks) == list(range(min(ranks), 501))
    assert len(trace(tab, "pass_projection", "picked")) == len(ranks)
    assert f"{len(ranks)} picked" in tab.keyed("pass_picked").inner_text()

    outermost = max(trace(tab, "pass_projection", "dropped"), key=lambda point: point["x"])
    click(tab, "pass_projection", outermost)
    why = tab.keyed("pass_why")
    why.get_by_text("model believes").wait_for()
    assert f"Source row {outermost['id']} is dropped" in why.inner_text()
    assert len(trace(tab.idle(), "pass_curves", "picked")) == 1


def test_a_click_on_a_bar_and_on_a_step(visit):
    tab = visit("shift")
    last = trace(tab, "shift_bars", "differs (q < 0.05)")[-1]
    other = max(trace(tab, "shift_bars", "differs within a class"), key=lambda point: point["y"])
    for point in (other, last | {"x": last["x"] / 2}):
        click(tab, "shift_bars", point)
        axis = tab.keyed("shift_distributions").get_by_text(point["id"][1], exact=True)
        axis.wait_for()
        assert f"feature={point['id'][1]}" in tab.idle().page.url or point["y"] == 0

    history = tfs.run_wrapper(tfs.load_task("tour")).history
    worst = history.loc[history["score"].idxmin()]
    click(tab.goto("Wrapper"), "wrapper_steps", {"x": int(worst["step"]), "y": worst["score"]})
    tab.keyed("wrapper_back").wait_for()
    shown = tab.idle().keyed("wrapper_subset").inner_text()
    assert f"{len(worst['features'])} of 10" in shown
    assert f"{worst['score']:.3f}" in shown
