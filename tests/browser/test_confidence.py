from playwright.sync_api import expect

from tests.browser.lab import enter, open_tab

LOG = """
rng = np.random.default_rng(0)
ease = rng.normal(size=1000)
small, large = (rng.logistic(size=1000) < skill + 2 * ease for skill in (1, 4))
study = rw.Study.from_confidence(small, pd.Series(ease, name="margin"), reviewer=large)
"""


def test_the_cutoff_and_the_cascade_follow_the_costs(notebook):
    bench = notebook.run(f"{LOG}rw.Workbench(study)")
    before = notebook.value("study.cutoff")
    enter(bench, "review", "0.4")
    notebook.wait_until(f"study.cutoff < {before}")
    expect(bench).to_contain_text(f"Accept where margin ≥ {notebook.value('study.cutoff')}.")
    page = open_tab(bench, "Reviewer")
    expect(page).to_contain_text(f"Passes on {1 - notebook.value('study.evaluate().coverage'):.0%}")
    expect(page.locator("path.line[d*='L']")).to_have_count(7)


def test_a_comparison_with_fees_shows_each_interval_whole(notebook):
    rival = "{'a larger model': rw.Study.from_confidence(large, ease)}"
    view = notebook.run(f"{LOG}rw.Comparison(study, {rival}, fees={{'a larger model': 0.0123}})")
    expect(view).to_contain_text("This study wins below")
    for width in (1000, 1280, 1400):
        notebook.look(width=width)
        scroller = view.locator(".rw-models .rw-scroll")
        assert scroller.evaluate("box => box.scrollWidth <= box.clientWidth")
