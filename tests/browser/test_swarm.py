def test_scrubbing_the_replay_moves_through_the_search(visit):
    tab = visit("swarm?view=replay&max_iterations=9&runs=1")
    tab.page.get_by_text("Best by iteration 1 ").wait_for()
    tab.keyed("swarm_iteration").get_by_role("slider").press("End")
    tab.page.get_by_text("Best by iteration 9 ").wait_for()
    assert "limit of 9 iterations" in tab.idle().answer
