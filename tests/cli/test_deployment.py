import numpy as np
import pandas as pd
import pytest

import rejectwidgets as rw
from rejectwidgets.cli import main
from tests.deployment.streams import cases, rule


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rw.save(rule(0.12), "model.rw")
    cases(600)[0].to_csv("monday.csv", sep=";", decimal=",")

    def run(line, status=0):
        found, said = main(line.split()), "".join(capsys.readouterr())
        assert found == status, said
        return said

    run("deploy desk.db model.rw")
    return run


def read(name):
    return pd.read_csv(name, sep=";", decimal=",", index_col="ticket")


def test_a_nightly_job_from_the_batch_to_the_alarm(run):
    line = "decide desk.db monday.csv --id ticket --audit 0.3 -o out.csv"
    assert "Batch monday is recorded: 600 cases" in run(line)
    first = read("out.csv")
    assert "already recorded" in run(line) and read("out.csv").equals(first)
    expected = rw.Deployment("other.db", rule(0.12)).decide(cases(600)[0], audit=0.3)
    for name in ("label", "rejected", "audit"):
        assert first[f"decision_{name}"].tolist() == expected[name].tolist()
    assert "Audits with no answer" in run("status desk.db")

    run("queue desk.db -o queue.xlsx --blind")
    sheet = pd.read_excel("queue.xlsx")
    sheet.assign(answer="good").to_excel("queue.xlsx", index=False)
    assert f"{len(sheet)} new" in run("record desk.db queue.xlsx --reviewer night")
    assert "ALARM in batch monday: The risk is above the bound of 12%" in run("status desk.db", 3)

    rw.save(rule(), "next.rw")
    run("deploy desk.db next.rw")
    assert "0 active, 1 earlier" in run("status desk.db")
    assert "earlier rule" in run(f"{line} --with-rule", 1)
    run("deploy desk.db --take-back")
    run("status desk.db", 3)


@pytest.mark.filterwarnings("ignore:.*lack of capacity")
@pytest.mark.parametrize("model", ["model.rw", "desk.db"])
def test_a_capacity_holds_over_all_the_chunks_of_a_file(run, monkeypatch, model):
    monkeypatch.setattr("rejectwidgets.data.reading.source.chunk_rows", lambda width: 100)
    said = run(f"decide {model} monday.csv --capacity 10 -o out.csv")
    assert said.count("doesn't cover this batch") == 1
    expected = rule(0.12).decide(cases(600)[0], capacity=10)["rejected"]
    assert read("out.csv")["decision_rejected"].tolist() == expected.tolist()
    assert expected.sum() == 10


def test_cases_with_no_id_get_one_in_the_output(run):
    run("decide desk.db monday.csv -o out.csv")
    out = read("out.csv")
    assert {*out["decision_case"][out["decision_rejected"]]} == {
        *rw.Deployment("desk.db").queue().index
    }


def test_a_broken_column_is_an_alarm_or_with_strict_no_batch(run):
    cases(300)[0].assign(size=np.nan).to_csv("blank.csv")
    assert "--strict" in run("decide desk.db blank.csv --strict", 1)
    assert rw.Deployment("desk.db").summary().empty
    assert run("decide desk.db blank.csv -o out.csv").count("Column 'size' has no value") == 1
    assert "Column 'size' has no value" in run("status desk.db", 3)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("decide model.rw monday.csv -o out.csv --audit 0.1", "--audit is for a deployment"),
        ("decide model.rw monday.csv", "-o decided.csv"),
        ("decide desk.db monday.csv --audit 2", "audit"),
        ("decide desk.db monday.csv --capacity -1", "capacity is -1"),
        ("decide desk.db monday.csv --id tiket", "no column 'tiket'"),
        ("decide desk.db monday.csv -o out.pdf", "End its name"),
        ("deploy model.rw desk.db", "not a deployment"),
        ("deploy desk.db", "either MODEL"),
        ("deploy desk.db --take-back", "no earlier rule"),
        ("record desk.db monday.csv", "no column 'answer'"),
        ("queue desk.db -o monday.csv", "may hold answers"),
        ("status dsek.db", "no deployment"),
    ],
)
def test_a_mistake_gets_one_line_and_records_nothing(run, line, words):
    said = run(line, 1)
    assert words in said and said.count("\n") == 1
    assert rw.Deployment("desk.db").summary().empty


def test_outcomes_from_a_file_and_the_status_that_follows(run):
    run("decide desk.db monday.csv --id ticket -o out.csv")
    cases(600, flip=0.4)[1].rename("outcome").to_csv("truth.csv")
    assert "Outcomes: 600 new, 0 corrected" in run("outcomes desk.db truth.csv")
    said = run("status desk.db", 3)
    assert "accepted cases" in said and "can't fire" not in said
    assert "no column 'outcome'" in run("outcomes desk.db monday.csv", 1)
