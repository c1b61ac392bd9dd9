import tfs_core as tfs


def test_the_replay_follows_its_slider_and_a_link_keeps_the_place(visit):
    result = tfs.run_swarm(tfs.load_task("tour"), max_iterations=9)
    tab = visit("swarm?task=tour&view=replay&max_iterations=9&runs=1&iteration=4")
    tab.page.get_by_text("Best by iteration 4 ").wait_for()
    tab.page.get_by_role("slider", name="Iteration").press("End")
    tab.page.get_by_text("Best by iteration 9 ").wait_for()
    tab.page.wait_for_url("**iteration=9*")
    plot = tab.keyed("swarm_particles").locator('[data-value="9"]')
    held = plot.evaluate("plot => plot._fullData[0].z.map(row => row.reduce((a, b) => a + b))")
    assert sorted(held) == sorted(result.particles_at(-1).sum(axis=1))
    assert "limit of 9 iterations" in tab.idle().answer
    tab.page.go_back()
    tab.page.get_by_text("Best by iteration 4 ").wait_for()
