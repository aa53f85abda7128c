import datetime
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import rejectwidgets as rw
from tests.deployment.streams import cases, rule, rule_for_scores


def test_it_decides_as_the_rule_does_and_keeps_it_all(deployment):
    rows = cases(500)[0].assign(note="=1+1", seen=pd.Timestamp("2026-03-02"))
    decided = deployment.decide(rows, batch=datetime.date(2026, 3, 2), audit=0.1)
    assert_frame_equal(decided.drop(columns="audit"), rule().decide(rows))
    kept = rw.Deployment(deployment.path).decisions("2026-03-02")
    assert kept[rows.columns].astype(object).equals(rows.astype(object))
    assert kept["decision_label"].tolist() == decided["label"].tolist()
    assert kept["decision_chance"].tolist() == np.where(decided["rejected"], 1, 0.1).tolist()
    assert deployment.summary()["rule"].tolist() == [deployment.rule.id]
    assert [file.name for file in deployment.path.parent.iterdir()] == ["desk.db"]


def test_a_repeat_changes_nothing_even_under_another_rule(deployment):
    rows = cases(300)[0]
    first = deployment.decide(rows, "a", audit=0.1)
    deployment.adopt(rule(0.08))
    before = deployment.path.read_bytes()
    assert_frame_equal(deployment.decide(rows, "a", audit=0.1), first)
    assert deployment.path.read_bytes() == before


@pytest.mark.parametrize(
    ("rows", "batch", "words"),
    [
        (cases(50, 1000)[0], "a", "already recorded"),
        (cases(50, 90)[0], "b", "already hold 10 of these case ids"),
        (cases(50, 90)[0].rename(index=str), "b", "already hold 10"),
        (cases(50, 90)[0].rename(index=float), "b", "already hold 10"),
        (cases(3)[0].set_axis([200, 201, 200]), "b", "200.* repeat"),
        (cases(2)[0].set_axis([200, None]), "b", "no id"),
        (cases(2, 200)[0].drop(columns="x"), "b", "lack the columns .*x"),
        (cases(2, 200)[0], " ", "Give a name"),
    ],
)
def test_a_bad_batch_is_refused_whole(deployment, rows, batch, words):
    deployment.decide(cases(100)[0], "a")
    before = deployment.path.read_bytes()
    with pytest.raises(ValueError, match=words):
        deployment.decide(rows, batch)
    assert deployment.path.read_bytes() == before


def test_the_capacity_goes_to_the_most_doubtful_and_the_result_says_what_it_forced(tmp_path):
    deployment, rows = rw.Deployment(tmp_path / "d.db", rule=rule(0.12)), cases(1000)[0]
    wanted = rule(0.12).decide(rows)
    with pytest.warns(UserWarning, match="guarantee .*doesn't cover this batch"):
        decided = deployment.decide(rows, capacity=50, audit=0.02)
    n_rejected = decided["rejected"].sum()
    assert n_rejected + decided["audit"].sum() == len(deployment.queue()) in (49, 50)
    assert set(decided.index[decided["rejected"]]) == {*wanted["doubt"].nlargest(n_rejected).index}
    forced = wanted["rejected"].sum() - n_rejected
    assert decided.attrs["forced"] == deployment.summary()["forced"].item() == forced
    assert "No guarantee covers" in deployment.warnings[-1]


def test_audits_are_seeded_and_fall_on_other_rows_in_each_batch(tmp_path):
    rows = cases(1000)[0]

    def audits(name, rows, **seed):
        deployment = rw.Deployment(tmp_path / name, rule=rule())
        decided = deployment.decide(rows, "a", audit=0.1, **seed)
        assert not (decided["audit"] & decided["rejected"]).any()
        assert abs(decided["audit"].sum() - 0.1 * (~decided["rejected"]).sum()) < 1
        return decided["audit"].tolist()

    assert audits("1", rows) == audits("2", rows) != audits("3", rows, random_state=1)
    assert audits("1", rows) != audits("4", rows.rename(index=lambda case: case + 1000))


def test_the_queue_is_by_value_and_nothing_in_it_marks_an_audit(deployment):
    decided = deployment.decide(cases(2000)[0], "a", audit=0.1)
    queue = deployment.queue()
    assert list(queue.columns) == [
        "answer",
        "note",
        "decision_batch",
        "decision_label",
        "x",
        "size",
        "shop",
    ]
    decided = decided.loc[queue.index]
    assert decided["doubt"][decided["rejected"]].is_monotonic_decreasing
    places = np.flatnonzero(decided["audit"]) / len(queue)
    assert 0.4 < places.mean() < 0.6
    assert "decision_label" not in deployment.queue(blind=True)
    assert_frame_equal(deployment.queue(limit=7), queue.head(7), check_categorical=False)


@pytest.mark.parametrize("name", ["p", " P"])
def test_a_models_scores_stay_out_of_the_queue_and_its_sheet(tmp_path, name):
    deployment = rw.Deployment(tmp_path / "scores.db", rule=rule_for_scores())
    scores = pd.DataFrame({name: np.linspace(0, 1, 100), "shop": "web"})
    scores.to_csv(tmp_path / "week.csv", index=False)
    deployment.decide(tmp_path / "week.csv", audit=0.2)
    deployment.write_queue(tmp_path / "queue.csv")
    for queue in (deployment.queue(), pd.read_csv(tmp_path / "queue.csv", index_col=0)):
        assert list(queue) == ["answer", "note", "decision_batch", "decision_label", "shop"]
    assert list(deployment.decisions("week").iloc[:, 0]) == pytest.approx(scores[name].tolist())


def test_a_file_and_an_arrow_table_are_read_like_a_frame(deployment, tmp_path):
    rows = cases(60)[0]
    rows.head(20).to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    rows.iloc[20:40].to_parquet(tmp_path / "b.parquet")
    batches = tmp_path / "a.csv", tmp_path / "b.parquet", pa.table(rows.tail(20).reset_index())
    decided = pd.concat(deployment.decide(batch, id_column="ticket") for batch in batches)
    assert_frame_equal(decided.drop(columns="audit"), rule().decide(rows))
    assert deployment.summary().index[:2].tolist() == ["a", "b"]


def test_a_files_cases_without_ids_are_named_by_their_row_and_not_counted_twice(
    deployment, tmp_path
):
    cases(2)[0].to_csv(tmp_path / "monday.csv", index=False)
    decided = deployment.decide(tmp_path / "monday.csv")
    assert decided.index.str[10:].tolist() == [" row 2", " row 3"]
    with pytest.raises(ValueError, match="already hold 2"):
        deployment.decide(tmp_path / "monday.csv", "tuesday")


def test_nothing_yet_and_an_empty_batch(deployment):
    for n_batches in (0, 1):
        assert len(deployment.summary()) == len(deployment.drift()) == n_batches
        assert deployment.alarms().empty and deployment.queue().empty
        assert deployment.answers().empty
        assert deployment.decide(cases(0)[0], "holiday", capacity=5, audit=0.1).empty
    assert deployment.decisions("holiday").empty


def test_a_rule_for_scores_keeps_the_other_columns_for_the_reviewer(tmp_path):
    deployment = rw.Deployment(tmp_path / "d.db", rule=rule_for_scores())
    deployment.decide(pd.DataFrame({"p": [0.5, 0.99], "text": ["hm", 7]}, ["a", "b"]))
    assert deployment.queue()["text"].to_dict() == {"a": "hm"}


@pytest.mark.parametrize(
    ("column", "kept"),
    [
        (pd.cut([1, 1], [0, 2]), pd.Interval(0, 2)),
        ([{}, {}], {}),
        ([range(2)] * 2, "range(0, 2)"),
        (pd.PeriodIndex(["2026-03"] * 2, freq="M"), pd.Period("2026-03")),
        ([2**70, 2**70], 2**70),
        (pd.arrays.SparseArray([3, 3]), 3),
        (pd.array([2**60 + 1] * 2, "Int64"), 2**60 + 1),
        (pd.to_timedelta([1, 1], "D"), pd.Timedelta(days=1)),
    ],
)
def test_a_column_of_any_type_can_be_read_back(deployment, column, kept, tmp_path):
    deployment.decide(cases(2)[0].assign(other=column), audit=1)
    assert deployment.queue()["other"].tolist() == [kept, kept]
    for suffix in ("csv", "xlsx"):
        deployment.write_queue(tmp_path / f"queue.{suffix}")


def test_opening(deployment, tmp_path):
    assert rw.Deployment(deployment.path, rule=rule()).rule.id == deployment.rule.id
    with pytest.raises(ValueError, match=r"another rule.*adopt"):
        rw.Deployment(deployment.path, rule=rule(0.08))
    with pytest.raises(FileNotFoundError, match="rule="):
        rw.Deployment(tmp_path / "typo.db")
    with pytest.raises(TypeError, match="model"):
        rw.Deployment(tmp_path / "typo.db", rule="model.rw")
    assert not (tmp_path / "typo.db").exists()
    with closing(sqlite3.connect(deployment.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(ValueError, match="Upgrade"):
        rw.Deployment(deployment.path)


def test_another_file_is_left_as_it_is(tmp_path):
    rw.save(rule(), tmp_path / "model.rw")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE orders (id)")
    for path in tmp_path.iterdir():
        before = path.read_bytes()
        with pytest.raises(ValueError, match="not a deployment"):
            rw.Deployment(path, rule=rule())
        assert path.read_bytes() == before


def test_the_same_cases_in_another_order_or_spelling_count_once(deployment, tmp_path):
    rows = cases(30)[0].assign(visits=np.arange(30), size=5.0)
    rows.to_csv(tmp_path / "first.csv", index=False)
    deployment.decide(tmp_path / "first.csv")
    for again in (rows.sort_values("x"), rows.astype({"visits": float, "size": int}).iloc[:, ::-1]):
        again.to_csv(tmp_path / "again.csv", index=False)
        with pytest.raises(ValueError, match="'first' has the same rows"):
            deployment.decide(tmp_path / "again.csv")
    rows.assign(visits=rows["visits"][::-1].to_numpy()).to_csv(tmp_path / "new.csv", index=False)
    deployment.decide(tmp_path / "new.csv")
    deployment.decide(rows, "named")
    rows.rename(index=float).to_csv(tmp_path / "floats.csv")
    with pytest.raises(ValueError, match="already hold 30"):
        deployment.decide(tmp_path / "floats.csv", id_column="ticket")
    assert deployment.summary()["cases"].sum() == 90


def test_numbers_too_large_for_sqlite(deployment):
    with pytest.raises(ValueError, match="too large to store"):
        deployment.decide(cases(5)[0], 2**63)
    deployment.decide(cases(5)[0], 2**63 - 1, audit=1)
    assert len(deployment.queue(limit=2**63)) == 5
