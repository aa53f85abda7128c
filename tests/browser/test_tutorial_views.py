"""nbval has no browser, so it can't see whether the views that tutorials build are drawn."""

import re
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

TUTORIALS = Path(__file__).parents[2] / "notebooks"


@pytest.mark.parametrize(
    ("name", "view"), [("02-linear-classifiers", "Fisher"), ("08-your-own-view", "Doubts")]
)
def test_the_view_is_drawn_and_follows_its_slider(notebook, name, view):
    for cell in nbformat.read(TUTORIALS / f"{name}.ipynb", as_version=4).cells:
        if cell.cell_type == "code":
            notebook.run(cell.source)
    shown = notebook.page.locator(f".rw-{view}")
    line = shown.locator("path.line").nth(0 if view == "Fisher" else 2)
    expect(line).to_have_attribute("d", re.compile(r"M.*L"))
    before = line.get_attribute("d")
    shown.get_by_role("slider").press("PageUp")
    expect(line).not_to_have_attribute("d", before)
