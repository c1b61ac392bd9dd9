"""A click on a cell of the papers' tables."""


def test_a_mark_opens_its_task_and_method_and_the_way_back_stays_open(visit, data_dir):
    tab = visit("papers?table=nb")
    chart = tab.keyed("conformal_student1_nb")
    chart.scroll_into_view_if_needed()
    row = chart.locator(".ytick").all_text_contents().index("f-MMD")
    mark = chart.locator(".trace").first.locator(".point").nth(row)
    mark.hover(force=True)
    chart.locator(".hovertext").wait_for()
    mark.click(force=True)
    tab.page.wait_for_url("**/compare?*methods=fmmd*")
    assert "maths at MS" in tab.idle().keyed("domains").inner_text()
    assert "AUC" in tab.answer

    assert "published scores" in tab.goto("Papers").answer
    assert "/papers" in tab.page.url
