"""What every figure can do, as all are drawn by `pages.ui.animated`."""


def x_range(tab, chart):
    return tab.keyed(chart).locator(".tfs-figure").evaluate("plot => plot._fullLayout.xaxis.range")


def test_a_figure_zooms_saves_and_gives_way_to_the_next(visit):
    tab = visit("shift?task=tour")
    whole = x_range(tab, "shift_distributions")
    area = tab.keyed("shift_distributions").locator(".nsewdrag").first.bounding_box()
    tab.page.mouse.move(area["x"] + 50, area["y"] + 20)
    tab.page.mouse.down()
    tab.page.mouse.move(area["x"] + 150, area["y"] + 20, steps=3)
    tab.page.mouse.up()
    tab.page.wait_for_function(
        "low => document.querySelector('.st-key-shift_distributions .tfs-figure')"
        "._fullLayout.xaxis.range[0] > low",
        arg=whole[0],
    )
    zoomed = x_range(tab, "shift_distributions")

    tab.page.get_by_role("button", name="Settings").click()
    tab.keyed("figures").get_by_text("SVG").click()
    tab.page.keyboard.press("Escape")
    assert x_range(tab.idle(), "shift_distributions") == zoomed
    with tab.page.expect_download() as saved:
        tab.keyed("shift_distributions").locator(".modebar-btn").first.click()
    assert saved.value.suggested_filename == "shift_distributions.svg"

    tab.choose("feature", "x1")
    tab.keyed("shift_distributions").get_by_text("x1", exact=True).wait_for()
    low, high = x_range(tab, "shift_distributions")
    assert high - low > 2 * (zoomed[1] - zoomed[0])

    # The map is below the window's edge, and is brought up to date for the printer.
    titles = tab.keyed("shift_map").locator(".ytitle")
    before = titles.text_content()
    tab.keyed("against").locator("button").last.evaluate("button => button.click()")
    tab.page.wait_for_url("**against=**")
    tab.idle().page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert titles.text_content() != before
