"""Take the pictures of docs/app.md in the real app: python -m docs.pictures.app"""

import sys
import tempfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import expect
from scipy.special import expit

from tests.browser import lab
from tests.browser.test_app import served, turn_to
from tests.browser.test_files import press, upload

HERE = Path(__file__).parent
# The temporary folder stands for a home folder.
TIDY = r"""() => {
    document.activeElement.blur()
    for (const note of document.querySelectorAll("div.rw-note"))
        note.innerHTML = note.innerHTML.replace(/\S+(?=.rejectwidgets-work)/, "~")
}"""


def loans(n_rows, first):
    """Made-up loans, with a model's score."""
    rng = np.random.default_rng(first)
    income = rng.lognormal(10.5, 0.4, n_rows).astype(int)
    amount, late = rng.lognormal(9, 0.6, n_rows).astype(int), rng.poisson(0.8, n_rows)
    score = expit(2.5 * np.log(amount / income) + 1.6 * late + 1.2)
    outcome = np.where(rng.random(n_rows) < score, "defaulted", "repaid")
    columns = {"income": income, "amount": amount, "late payments": late, "score": score.round(3)}
    ids = pd.Index([f"L-{first + n}" for n in range(n_rows)], name="loan")
    return pd.DataFrame(columns | {"outcome": outcome}, ids)


def take(page, name, height):
    page.mouse.move(0, 0)
    page.evaluate(TIDY)
    page.wait_for_timeout(1500)  # the marks fade in
    shot = page.screenshot(clip={"x": 0, "y": 0, "width": 1000, "height": height})
    picture = Image.open(BytesIO(shot)).convert("RGB").quantize(96, Image.Quantize.FASTOCTREE)
    picture.save(HERE / f"app-{name}.png", optimize=True)


def send_week(page, folder, week):
    rows = loans(400, 10_000 * week)
    rows.drop(columns="outcome").to_csv(folder / f"week {week}.csv")
    upload(page, page, folder / f"week {week}.csv", "Send new cases…")
    expect(page.get_by_text(f"week {week}.csv: 400 rows")).to_be_visible()
    return rows["outcome"]


def tour(page, folder):
    loans(2000, 1000).to_csv(folder / "loans.csv")
    press(page, "Use my model's scores")
    upload(page, page, folder / "loans.csv")
    expect(lab.button(page, "Open")).to_be_visible()
    take(page, "data", 510)
    press(page, "Open")
    expect(page.get_by_text("cheaper than")).to_be_visible()
    take(page, "study", 680)
    press(page, "Put this rule to use")
    outcomes = []
    for week in (1, 2, 3):
        outcomes.append(send_week(page, folder, week))
        if week == 2:
            lab.enter(page, "Most cases to review", "200")
            take(page, "new-cases", 392)
        press(page, "Decide and record")
        expect(page.get_by_text(f"Batch week {week} is recorded")).to_be_visible()
    press(page, "Go to Review")
    lab.enter(page, "Reviewer", "day shift")
    page.get_by_text("The model says").click()
    take(page, "review", 375)
    turn_to(page, "Monitor")
    pd.concat(outcomes).to_csv(folder / "outcomes.csv")
    upload(page, page, folder / "outcomes.csv", "Send outcomes…")
    expect(page.get_by_text("1,200 new")).to_be_visible()
    take(page, "monitor", 778)
    press(page, "My work")
    expect(page.get_by_text("Your work")).to_be_visible()
    take(page, "first-page", 420)


with tempfile.TemporaryDirectory(prefix="home-") as home, lab.browser_page() as page:
    command = [sys.executable, "-m", "rejectwidgets"]
    with served(HERE.resolve().parents[1], Path(home), command=command) as (address, _):
        page.set_viewport_size({"width": 1000, "height": 900})
        page.goto(address)
        tour(page, Path(home))
