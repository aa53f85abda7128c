"""Windows' conditions, as far as they can be made on any machine."""

import io
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import rejectwidgets as rw
from rejectwidgets.cli import main
from rejectwidgets.data import atomic
from rejectwidgets.deployment.database import uri_of
from tests.deployment.streams import rule, table


def printed(monkeypatch, code_page, *words):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), code_page))
    status = 0
    with suppress(SystemExit):
        status = main(words)
    output.seek(0)
    return status, output.read()


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize("code_page", ["cp1252", "cp850"])
def test_what_a_code_page_lacks_is_spelled_out(tmp_path, monkeypatch, code_page):
    frame = table(400).rename(columns={"size": "Δ pressure"})
    model = rw.Study(frame, "outcome", model=LogisticRegression()).train().model
    deployment = rw.Deployment(tmp_path / "desk.db", model)
    deployment.decide(frame.assign(**{"Δ pressure": np.nan}))
    status, said = printed(monkeypatch, code_page, "status", str(deployment.path))
    assert status == 3 and r"\u0394 pressure" in said
    status, said = printed(monkeypatch, code_page, "decide", "-h")
    assert status == 0 and "--with-rule" in said


def test_sqlite_takes_the_address_of_a_share(tmp_path):
    assert uri_of(PureWindowsPath(r"\\server\share\a #1.db")) == "file:////server/share/a%20%231.db"
    assert uri_of(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
    if sys.platform != "win32":  # here //tmp/a is the folder a of /tmp, and no server's share
        share = PureWindowsPath(f"/{rw.Deployment(tmp_path / 'a.db', rule()).path}")
        with closing(sqlite3.connect(f"{uri_of(share)}?mode=rw", uri=True)) as connection:
            assert connection.execute("SELECT count(*) FROM rules").fetchone() == (1,)


def test_a_file_that_is_open_elsewhere_is_waited_for_and_then_left_as_it_was(tmp_path, monkeypatch):
    path, replace, refusals = tmp_path / "out.xlsx", Path.replace, [1, 1]

    def as_on_windows(old, new):
        if refusals and refusals.pop():
            raise PermissionError(13, "Access is denied", str(old))
        return replace(old, new)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with atomic.replacing(path) as file:
        file.write(b"first")
    refusals += [1] * 1000
    monkeypatch.setattr(atomic, "PATIENCE_SECONDS", 0.1)
    with pytest.raises(OSError, match="has it open, close it"), atomic.replacing(path) as file:
        file.write(b"second")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"first"
