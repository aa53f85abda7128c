"""`rejectwidgets app`, from a wheel that is built and installed here, with no network."""

import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import rejectwidgets as rw
from tests.browser import lab
from tests.browser.test_deployment import filled
from tests.browser.test_files import download, press, save_link, upload
from tests.data.saved_forms import loans

FRAME = loans(400)
PAST, WEEK = FRAME[:300], FRAME[300:].drop(columns="outcome").iloc[:, ::-1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The folder that the wheel is installed in. Its dependencies are this environment's."""
    lab.require_chromium()
    folder, project = tmp_path_factory.mktemp("wheel"), Path(__file__).parents[2]
    pip, alone = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-index"]
    build = ["wheel", *alone, "--no-build-isolation", "--wheel-dir", folder, project]
    subprocess.run([*pip, *build], check=True)
    [wheel] = folder.glob("*.whl")
    subprocess.run([*pip, "install", *alone, "--target", folder / "site", wheel], check=True)
    return folder / "site"


@contextmanager
def served(site, folder, *arguments):
    """Run the installed command in `folder`, and yield the address that it prints."""
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(places, str(folder / ".jupyter"))
    where = {"cwd": folder, "env": environment | {"PYTHONPATH": str(site)}, "text": True}
    found = [sys.executable, "-c", "import rejectwidgets; print(rejectwidgets.__file__)"]
    assert subprocess.check_output(found, **where).startswith(str(site))
    command = [site / "bin" / "rejectwidgets", "app", *arguments]
    command += ["--no-browser", f"--port={lab.free_port()}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **where) as process:
        try:
            yield process.stdout.readline().split()[-1]  # printed once it listens
        finally:
            process.terminate()
            process.wait(lab.SECONDS)


def turn_to(page, title):
    page.get_by_role("tab", name=title).click()


def decided(page, folder, name):
    upload(page, page, folder / name, "Decide a file")
    return save_link(page, page, "decided", folder)


def test_from_a_spreadsheet_to_decisions_and_back_after_a_restart(installed, tmp_path):
    PAST.to_excel(tmp_path / "loans.xlsx", index=False)
    WEEK.to_excel(tmp_path / "week.xlsx", index=False)
    with lab.browser_page() as page:
        with served(installed, tmp_path) as address:
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=\w{32,}", address)
            page.goto(address[:-1])  # with a wrong token
            expect(page).to_have_url(re.compile("/login"))
            page.goto(address)
            upload(page, page, tmp_path / "loans.xlsx")
            expect(page.get_by_label("Test by")).to_have_value("5 folds")
            press(page, "Open")
            press(page, "Settings")
            page.get_by_role("combobox", name="Model").select_option("Gradient boosting")
            press(page, "Train")
            expect(page.get_by_text("Trained on")).to_be_visible()
            turn_to(page, "Export")
            sheet = pd.read_excel(decided(page, tmp_path, "week.xlsx"))
            rule = rw.load(download(page, page, "model", tmp_path))
            study = download(page, page, "study", tmp_path)
        expected = rule.decide(WEEK)
        assert type(rule.classifier).__name__ == "HistGradientBoostingClassifier"
        assert sheet["case"].tolist() == WEEK["case"].tolist()
        assert sheet["decision_confidence"].tolist() == pytest.approx(list(expected["confidence"]))
        assert 0 < sheet["decision_rejected"].sum() == expected["rejected"].sum()

        with served(installed, tmp_path, study.name) as address:
            page.goto(address)
            turn_to(page, "Export")
            pd.testing.assert_frame_equal(
                pd.read_excel(decided(page, tmp_path, "week.xlsx")), sheet
            )


def test_a_saved_model_decides_an_upload_of_100_megabytes(installed, tmp_path):
    rule = rw.Study(PAST, "outcome", model=rw.lecture_classifiers()["LDA"]).train().model
    rw.save(rule, tmp_path / "model.rw")
    large = pd.concat([WEEK] * 100).assign(remarks="x" * 10_000)
    large.to_csv(tmp_path / "large.csv", index=False)
    assert (tmp_path / "large.csv").stat().st_size > 100e6
    with served(installed, tmp_path, "model.rw") as address, lab.browser_page() as page:
        page.goto(address)
        result = pd.read_csv(decided(page, tmp_path, "large.csv"))
    assert result["remarks"].tolist() == large["remarks"].tolist()
    assert result["decision_rejected"].tolist() == rule.decide(large)["rejected"].tolist()


def test_two_reviewers_and_the_monitor_of_a_deployment(installed, tmp_path):
    deployment = filled(tmp_path / "desk.db")
    order = deployment.queue().index
    with lab.browser_page() as page, served(installed, tmp_path, "desk.db") as address:
        other = page.context.browser.new_page()
        for reviewer, case in zip((page, other), order, strict=False):
            reviewer.goto(address, timeout=lab.SECONDS * 1000)
            expect(reviewer.locator(".rw-Review")).to_contain_text(f"Case {case} of")
        expect(page.locator(".rw-Review")).to_have_attribute("tabindex", "-1")
        page.get_by_text("The model says").click()
        page.keyboard.press("2")
        expect(page.locator(".rw-Review")).to_contain_text(f"Case {order[2]} of")
        assert deployment.answers()["label"][order[0]] == "good"
        turn_to(page, "Monitor")
        expect(page.locator(".rw-Monitor")).to_contain_text(f"waiting: {len(order) - 1}")
        expect(page.get_by_role("alert")).to_contain_text("The risk is above")
        other.goto("about:blank")  # which stops its kernel, and so frees its case
        lab.until(lambda: first_free_case(deployment) == order[1], "the case to be free")


def first_free_case(deployment):
    session = deployment.review()
    session.start()
    with closing(session):
        return session.case.id
