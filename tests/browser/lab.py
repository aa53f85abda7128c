"""A real JupyterLab in a real Chromium, for the browser tests and the browser benchmark."""

import ast
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

SECONDS = 90  # the longest wait for anything; a busy machine is slow, not wrong
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
IMPORTS = "import numpy as np, pandas as pd, rejectwidgets as rw"
NOTEBOOK = "window.jupyterapp.shell.currentWidget"


def require_chromium():
    if CHROMIUM is None:
        reason = "The browser tests need chromium on the PATH, such as Debian's package of it."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextmanager
def server(folder, python=sys.executable, app="jupyterlab"):
    """Serve `folder` on the loopback interface, with settings of its own; yield URL and token."""
    private, token = folder / ".jupyter", secrets.token_hex(16)
    for name, values in SETTINGS.items():
        file = private / "lab" / "user-settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(places, str(private)) | {"JUPYTER_TOKEN": token}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    options += ["--LabApp.extension_manager=readonly", f"--port={free_port()}"]
    with (private / "log").open("w") as log:
        process = subprocess.Popen(
            [python, "-m", app, *options], cwd=folder, env=environment, stdout=log, stderr=log
        )
    try:
        yield started_server(private)["url"], token
    finally:
        process.terminate()
        process.wait(SECONDS)


def free_port():
    """One that the system picks: servers that start together would all pick 8888."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def started_server(runtime_folder):
    """Wait until the server listens, and return what it says of itself."""
    # It writes its JSON file, then this page, and only then binds its port.
    until(lambda: any(runtime_folder.glob("jpserver-*-open.html")), f"a server: {runtime_folder}")
    about = json.loads(next(runtime_folder.glob("jpserver-*.json")).read_text())
    until(lambda: listens(about["port"]), "the server's port")
    return about


def listens(port):
    try:
        socket.create_connection(("localhost", port)).close()
    except OSError:
        return False
    return True


@contextmanager
def browser_page():
    expect.set_options(timeout=SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(SECONDS * 1000)
        yield page
        browser.close()


@contextmanager
def open_notebook(folder):
    """Yield an empty `Notebook` in `folder`, with `rw`, `np` and `pd` imported."""
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    empty = {"cells": [], "metadata": kernel, "nbformat": 4, "nbformat_minor": 5}
    (folder / "empty.ipynb").write_text(json.dumps(empty))
    with server(folder) as (url, token), browser_page() as page:
        page.goto(f"{url}lab/tree/empty.ipynb?token={token}")
        notebook = Notebook(page, folder)
        notebook.wait_for_kernel()
        page.evaluate("jupyterapp.shell.collapseLeft()")
        notebook.execute(IMPORTS)
        yield notebook


def until(condition, what):
    deadline = time.monotonic() + SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.1)


def button(view, words):
    return view.get_by_role("button", name=words, exact=True)


def enter(view, label, typed):
    """Type into a labelled field, key by key, and press Enter."""
    field = view.get_by_label(label, exact=True)
    field.clear()
    field.press_sequentially(typed)
    field.press("Enter")


def costs_by_class(view):
    """Turn the cost editor to its matrix, and fold its options again."""
    button(view, "More costs").click()
    view.get_by_label("costs differ by class").check()
    button(view, "More costs").click()


def set_speed(view, speed):
    """Set the Trainer's speed, and leave its settings as folded as they were."""
    toggle, field = button(view, "Settings"), view.get_by_label("Speed")
    folded = "mod-active" not in toggle.get_attribute("class")
    if folded:
        toggle.click()
    field.select_option(speed)
    if folded:
        toggle.click()
        expect(field).to_be_hidden()


def open_tab(bench, title):
    """Turn to a Workbench's tab, and return its page once the view is there."""
    bench.get_by_role("tab", name=title).click()
    page = bench.locator(".widget-tab-contents").first.locator("> :visible")
    expect(page.locator(".rw").first).to_be_visible()
    return page


class Notebook:
    """The notebook on show: act on its `page`, and ask its kernel."""

    def __init__(self, page, folder):
        self.page, self.folder, self.script_errors = page, folder, []
        page.on("pageerror", self._note_error)

    def _note_error(self, error):
        # Said of any script that takes two seconds to load; `Scripted` works all the same.
        if str(error) != "[anywidget] Failed to initialize model.":
            self.script_errors.append(str(error))

    def wait_for_kernel(self):
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.connectionStatus == 'connected'")

    def restart(self):
        """Go on in an empty notebook with a new kernel."""
        self.clear()
        self.page.evaluate(f"async () => {{ await {NOTEBOOK}.sessionContext.restartKernel() }}")
        self.wait_for_kernel()
        self.execute(IMPORTS)

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, options]) => { await jupyterapp.commands.execute(name, options) }",
            [name, arguments],
        )

    def run(self, code):
        """Run code in a new last cell, and return the locator of its output."""
        index = self.page.evaluate(
            f"""source => {{
                const notebook = {NOTEBOOK}.content, last = notebook.widgets.length
                notebook.model.sharedModel.insertCell(last, {{cell_type: 'code', source}})
                return last
            }}""",
            code,
        )
        return self.run_cell(index)

    def run_cell(self, index):
        self.page.evaluate(f"index => {{ {NOTEBOOK}.content.activeCellIndex = index }}", index)
        self.command("notebook:run-cell")
        output = self.page.locator(".jp-Notebook .jp-Cell").nth(index).locator(".jp-OutputArea")
        errors = output.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        assert not errors.count(), errors.all_inner_texts()
        return output

    def execute(self, code, expression="None"):
        """Run code in the kernel, out of sight, and return the text of an expression."""
        reply = self.page.evaluate(
            f"""async ([code, value]) => {{
                const kernel = {NOTEBOOK}.sessionContext.session.kernel
                const request = {{code, user_expressions: {{value}}, store_history: false}}
                return (await kernel.requestExecute(request).done).content
            }}""",
            [code, f"__import__('json').dumps({expression})"],
        )
        reply = reply["user_expressions"]["value"] if reply["status"] == "ok" else reply
        assert reply["status"] == "ok", f"{reply.get('ename')}: {reply.get('evalue')}"
        return ast.literal_eval(reply["data"]["text/plain"])

    def value(self, expression):
        """Return the value in the kernel of an expression that JSON can hold."""
        return json.loads(self.execute("", expression))

    def wait_until(self, expression):
        until(lambda: self.value(f"bool({expression})"), expression)

    def look(self, *, theme="Light", width=1366, height=768):
        self.page.set_viewport_size({"width": width, "height": height})
        body, name = self.page.locator("body"), f"JupyterLab {theme}"
        if body.get_attribute("data-jp-theme-name") != name:
            self.command("apputils:change-theme", theme=name)
            expect(body).to_have_attribute("data-jp-theme-name", name)
            self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def clear(self):
        """Close every widget and remove every cell."""
        self.execute(
            "from ipywidgets.widgets.widget import _instances as _open\n"
            "for _widget in list(_open.values())[::-1]: _widget.close()"
        )
        self.command("notebook:select-all")
        self.command("notebook:delete-cell")
        self.script_errors.clear()
        self.look()
