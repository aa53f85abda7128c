import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from rejectwidgets.cli import tutorials
from tests.browser.lab import SECONDS, free_port, started_server

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / tutorials.FIRST).write_text("mine")
    others = sorted(p.name for p in NOTEBOOKS.glob("*.ipynb") if p.name != tutorials.FIRST)
    assert tutorials.copy_tutorials(tmp_path) == others
    assert (tmp_path / tutorials.FIRST).read_text() == "mine"
    assert all((tmp_path / name).read_bytes() == (NOTEBOOKS / name).read_bytes() for name in others)
    assert tutorials.copy_tutorials(tmp_path) == []


def test_a_wheel_has_them_inside_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(tutorials, "_PACKAGE", tmp_path / "package")
    with pytest.raises(FileNotFoundError, match="no tutorials"):
        tutorials.copy_tutorials(tmp_path)
    shutil.copytree(NOTEBOOKS, tmp_path / "package" / "tutorials")
    assert tutorials.FIRST in tutorials.copy_tutorials(tmp_path)


def test_the_command_opens_the_first_tutorial_behind_a_token(tmp_path):
    folder, private = tmp_path / "work", tmp_path / "private"
    folder.mkdir()
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    path = [place for place in os.get_exec_path() if place != sysconfig.get_path("scripts")]
    environment = os.environ | dict.fromkeys(places, str(private)) | {"PATH": os.pathsep.join(path)}
    command = [sys.executable, "-m", "rejectwidgets", "--no-browser", "--allow-root"]
    command += ["--LabApp.extension_manager=readonly", f"--port={free_port()}"]
    with subprocess.Popen(command, cwd=folder, env=environment) as process:
        try:
            about = started_server(private)
            get = build_opener(ProxyHandler({})).open
            with pytest.raises(HTTPError, match="403"):
                get(f"{about['url']}api/contents")
            with get(f"{about['url']}api/contents?token={about['token']}") as listing:
                assert tutorials.FIRST in [file["name"] for file in json.load(listing)["content"]]
            first_page = next(private.glob("jpserver-*-open.html")).read_text()
            assert f"/lab/tree/{tutorials.FIRST}?token={about['token']}" in first_page
        finally:
            process.terminate()
            process.wait(SECONDS)
