"""Take the README's picture in a real JupyterLab: python -m docs.take_screenshot"""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import open_notebook

with tempfile.TemporaryDirectory() as folder, open_notebook(Path(folder)) as notebook:
    notebook.look(height=900)
    notebook.execute("costs = rw.Costs.from_matrix([[0, 1], [10, 0]], reject=0.3)")
    view = notebook.run('rw.Workbench(rw.example("breast_cancer"), "diagnosis", costs=costs)')
    view.get_by_role("button", name="Train").click()
    expect(view).to_contain_text("Trained on")
    notebook.page.mouse.move(0, 0)
    notebook.page.wait_for_timeout(1500)  # the marks fade in
    view.locator(".rw-Workbench").screenshot(path=Path(__file__).with_name("workbench.png"))
