"""The page that `write_page` makes, opened as a file with no network."""

from playwright.sync_api import expect

import rejectwidgets as rw
from rejectwidgets.export.summary import verdict
from rejectwidgets.widgets.page import sliders
from tests.browser.lab import browser_page, require_chromium

ODD = "<img src=x>"


def test_the_sliders_move_the_regions_and_the_answer_offline(tmp_path, monkeypatch):
    require_chromium()
    monkeypatch.setattr(sliders, "MOST_STEPS", 2)
    frame = rw.example("blobs", n_rows=200).replace({"a": ODD})
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=8, random_state=0)
    study = rw.Study(frame, "label", model=model).train()
    rw.write_page(study, tmp_path / "page.html")
    with browser_page() as page:
        errors = []
        page.on("pageerror", errors.append)
        page.context.set_offline(True)
        page.goto((tmp_path / "page.html").as_uri())
        answer, regions = page.locator("h1"), page.locator("#plane g")
        expect(answer).to_have_text(verdict(study.evaluate()))
        expect(page.locator("#key")).to_contain_text(ODD)
        before = regions.inner_html()
        page.get_by_label("A review costs").press("Home")
        study.costs = rw.Costs(reject=0.025)
        expect(answer).to_have_text(verdict(study.evaluate()))
        assert regions.inner_html() != before
        page.get_by_role("button", name="Play").click()
        expect(page.locator("output").last).to_contain_text("step")
        expect(page.locator("output").last).to_have_text("done")
        assert not errors and not page.locator("img").count()
