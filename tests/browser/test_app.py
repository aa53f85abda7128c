"""`rejectwidgets app`, from a wheel that is built and installed here, with no network."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect
from scipy.special import expit

import rejectwidgets as rw
from rejectwidgets.storage.archive import unpack
from tests.browser import lab
from tests.browser.test_deployment import filled
from tests.browser.test_desk import first_free_case
from tests.browser.test_files import download, press, save_link, upload
from tests.data.saved_forms import loans
from tests.deployment.streams import cases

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
def served(site, folder, *arguments, port=None, command=None, **variables):
    """Run the installed command with `folder` as its home; yield its address and its process."""
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(places, str(folder / ".jupyter")) | variables
    environment |= {"HOME": str(folder), "USERPROFILE": str(folder), "PYTHONPATH": str(site)}
    where = {"cwd": folder, "env": environment, "text": True}
    found = [sys.executable, "-c", "import rejectwidgets; print(rejectwidgets.__file__)"]
    assert subprocess.check_output(found, **where).startswith(str(site))
    command = [*(command or [site / "bin" / "rejectwidgets"]), "app", *arguments]
    command += ["--no-browser", f"--port={port or lab.free_port()}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **where) as process:
        try:
            yield process.stdout.readline().split()[-1], process  # printed once it listens
        finally:
            process.terminate()
            process.wait(lab.SECONDS)


def set_review_cost(page, folder, cost):
    def on_disk():
        heads = (unpack(BytesIO(path.read_bytes())) for path in folder.glob("*/*/head.zip"))
        return [head["study"]["policy"]["costs"]["reject"] for head in heads]

    lab.enter(page, "review", str(cost))
    lab.until(lambda: cost in on_disk(), "the cost to be saved")
    expect(page.locator(".rw-top")).to_contain_text("Saved")


def turn_to(page, title):
    page.get_by_role("tab", name=title).click()


def answer(page, case):
    expect(page.locator(".rw-Review")).to_contain_text(f"Case {case} of")
    expect(page.locator(".rw-Review")).to_have_attribute("tabindex", "-1")
    page.get_by_text(f"Case {case} of").click()
    page.keyboard.press("2")


def decided(page, folder, name):
    upload(page, page, folder / name, "Decide a file")
    return save_link(page, page, "decided", folder)


def test_a_study_outlasts_a_reload_a_second_tab_and_a_killed_server(installed, tmp_path):
    PAST.to_excel(tmp_path / "loans.xlsx", index=False)
    WEEK.to_excel(tmp_path / "week.xlsx", index=False)
    (long := tmp_path / "a temporary folder whose path is as long as a Mac's").mkdir()
    same = {"port": lab.free_port(), "TMPDIR": str(long)}
    with lab.browser_page() as page:
        review_cost = page.get_by_label("review", exact=True)
        with served(installed, tmp_path, **same) as (address, server):
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=\w{32,}", address)
            page.goto(address[:-1])  # with a wrong token
            expect(page.get_by_text("This address is out of date")).to_be_visible()
            page.goto(address)
            press(page, "Learn from my table")
            upload(page, page, tmp_path / "loans.xlsx")
            press(page, "Open")
            press(page, "Settings")
            page.get_by_role("combobox", name="Model").select_option("LDA")
            press(page, "Train")
            expect(lab.button(page, "Put this rule to use")).to_be_enabled()
            set_review_cost(page, tmp_path, 0.15)
            page.reload()
            expect(review_cost).to_have_value("0.15")

            other = page.context.browser.new_page()
            other.goto(address, timeout=lab.SECONDS * 1000)
            expect(other.get_by_label("review", exact=True)).to_have_value("0.15")
            set_review_cost(page, tmp_path, 0.12)
            set_review_cost(other, tmp_path, 0.3)
            expect(other.get_by_text("this tab goes on in “loans.xlsx, a copy”")).to_be_visible()
            other.close()

            turn_to(page, "Export")
            sheet = pd.read_excel(decided(page, tmp_path, "week.xlsx"))
            server.kill()
            expect(page.get_by_role("alertdialog")).to_contain_text("The app has stopped")
        with served(installed, tmp_path, **same):
            expect(page.get_by_role("alertdialog")).to_have_count(0)  # with no token, and no click
            again = pd.read_excel(decided(page, tmp_path, "week.xlsx"))
            rule = rw.load(download(page, page, "model", tmp_path))
    pd.testing.assert_frame_equal(again, sheet)
    expected = rule.decide(WEEK)
    assert rule.costs.reject == 0.12 and sheet["case"].tolist() == WEEK["case"].tolist()
    assert sheet["decision_confidence"].tolist() == pytest.approx(list(expected["confidence"]))
    assert 0 < sheet["decision_rejected"].sum() == expected["rejected"].sum()
    assert len(list(tmp_path.glob("rejectwidgets-work/uploads/*/loans.xlsx"))) == 1


def test_from_scores_to_a_desk_that_takes_no_answer_while_the_server_is_gone(installed, tmp_path):
    for name, first in (("past", 0), ("week", 1000)):
        rows, truth = cases(300, first)
        rows = rows.assign(score=expit(2 * rows["x"]))
        (rows if first else rows.assign(outcome=truth)).to_csv(tmp_path / f"{name}.csv")
    port = lab.free_port()
    with lab.browser_page() as page:
        desk = page.locator(".rw-Review")
        with served(installed, tmp_path, port=port) as (address, server):
            page.goto(address)
            press(page, "Use my model's scores")
            upload(page, page, tmp_path / "past.csv")
            press(page, "Open")
            lab.button(page, "Put this rule to use").dblclick()
            upload(page, page, tmp_path / "week.csv", "Send new cases…")
            lab.enter(page, "Most cases to review", "40")
            expect(page.get_by_text("There is no room for")).to_be_visible()
            lab.button(page, "Decide and record").dblclick()
            result = pd.read_csv(save_link(page, page, "week-decided", tmp_path))
            [deployment] = map(rw.Deployment, tmp_path.glob("rejectwidgets-work/*/deployment.db"))
            order = deployment.queue().index
            assert (
                len(order) == (result["decision_rejected"] | result["decision_audit"]).sum() == 40
            )
            press(page, "Go to Review")
            lab.enter(page, "Reviewer", "day shift")
            answer(page, order[0])
            expect(desk).to_contain_text(f"Case {order[1]} of")
            server.kill()
            expect(page.get_by_role("alertdialog")).to_be_visible()
            page.keyboard.press("Escape")
            page.keyboard.press("1")
            expect(page.get_by_role("alertdialog")).to_be_visible()
        with served(installed, tmp_path, port=port):
            expect(page.get_by_role("alertdialog")).to_have_count(0)
            expect(desk).to_contain_text(re.compile(r"Case \d+ of"))
            assert deployment.answers().index.tolist() == [order[0]]


def test_a_dead_kernel_is_replaced_and_one_whose_page_has_gone_is_culled(installed, tmp_path):
    sooner = "from rejectwidgets.cli import main, server; server.CULL_SECONDS = 20; main()"
    command = [sys.executable, "-c", sooner]
    with (
        served(installed, tmp_path, command=command) as (address, server),
        lab.browser_page() as page,
    ):
        kernels = psutil.Process(server.pid).children
        page.goto(address)
        press(page, "Use my model's scores")
        expect(page).to_have_url(re.compile("start=scores"))
        with page.expect_navigation():
            kernels()[0].kill()
        expect(page.get_by_text("your model's score.")).to_be_visible()
        page.close()  # which sends no farewell
        lab.until(lambda: not kernels(), "the kernels to be culled")


def test_a_saved_model_decides_an_upload_of_100_megabytes(installed, tmp_path):
    rule = rw.Study(PAST, "outcome", model=rw.lecture_classifiers()["LDA"]).train().model
    rw.save(rule, tmp_path / "model.rw")
    large = pd.concat([WEEK] * 100).assign(remarks="x" * 10_000)
    large.to_csv(tmp_path / "large.csv", index=False)
    assert (tmp_path / "large.csv").stat().st_size > 100e6
    with served(installed, tmp_path, "model.rw") as (address, _), lab.browser_page() as page:
        page.goto(address)
        result = pd.read_csv(decided(page, tmp_path, "large.csv"))
    assert result["remarks"].tolist() == large["remarks"].tolist()
    assert result["decision_rejected"].tolist() == rule.decide(large)["rejected"].tolist()


def test_two_reviewers_and_the_monitor_of_a_deployment(installed, tmp_path):
    deployment = filled(tmp_path / "desk.db")
    order = deployment.queue().index
    with lab.browser_page() as page, served(installed, tmp_path, "desk.db") as (address, _):
        other = page.context.browser.new_page()
        for reviewer, case in zip((page, other), order, strict=False):
            reviewer.goto(address, timeout=lab.SECONDS * 1000)
            turn_to(reviewer, "Review")
            expect(reviewer.locator(".rw-Review")).to_contain_text(f"Case {case} of")
        lab.enter(page, "Reviewer", "day shift")
        answer(page, order[0])
        expect(page.locator(".rw-Review")).to_contain_text(f"Case {order[2]} of")
        assert deployment.answers()["label"][order[0]] == "good"
        page.get_by_label("Hide the model's label").check()
        expect(page.locator(".rw-Review")).not_to_contain_text("The model says")
        page.reload()
        turn_to(page, "Review")
        expect(page.get_by_label("Reviewer", exact=True)).to_have_value("day shift")
        expect(page.get_by_label("Hide the model's label")).to_be_checked()
        expect(page.locator(".rw-Review")).to_contain_text(f"Case {order[2]} of")
        turn_to(page, "Monitor")
        expect(page.locator(".rw-Monitor")).to_contain_text(f"waiting: {len(order) - 1}")
        expect(page.get_by_role("alert")).to_contain_text("The risk is above")
        other.goto("about:blank")  # which stops its kernel, and so frees its case
        lab.until(lambda: first_free_case(deployment) == order[1], "the case to be free")
