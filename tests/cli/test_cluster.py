"""Decisions on Dask, with worker processes that these tests start on this machine."""

import os
import signal
from dataclasses import dataclass
from pathlib import Path

import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import rejectwidgets as rw
from rejectwidgets.cli import main
from rejectwidgets.rule import scoring
from tests.data.saved_forms import loans

N_PARTS, PART_ROWS = 8, 50
TABLE = loans(N_PARTS * PART_ROWS).drop(columns="outcome")


@pytest.fixture(scope="module")
def rule():
    model = rw.RejectClassifier(n_prototypes=1, max_epochs=3, random_state=0)
    return rw.Study(loans(400), "outcome", model=model).train().model


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as started:
        yield started


@pytest.fixture
def command(rule, tmp_path, monkeypatch, capsys):
    """Score a table as a folder of Parquet files; return the exit status and what was said."""
    monkeypatch.chdir(tmp_path)
    rw.save(rule, "rule.rw")
    Path("week").mkdir()

    def run(table, *options):
        for k in range(N_PARTS):
            table[k * PART_ROWS :][:PART_ROWS].to_parquet(f"week/part.{k}.parquet", index=False)
        return main(["decide", "rule.rw", "week", "-o", "out", *options]), capsys.readouterr().err

    return run


def assert_whole(rule):
    expected = TABLE.join(rule.decide(TABLE).add_prefix("decision_"))
    assert len(os.listdir("out")) == N_PARTS
    pd.testing.assert_frame_equal(pd.read_parquet("out"), expected, check_dtype=False)


def assert_nothing_written():
    assert sorted(os.listdir()) == ["rule.rw", "week"]


@dataclass
class Crash(WorkerPlugin):
    """Makes a worker kill itself in the middle of writing one part: once, or whenever it tries."""

    part: str
    witness: Path
    always: bool = False
    name = "crash"

    def setup(self, worker):
        self.write_table = write_table = scoring.pq.ParquetWriter.write_table

        def write_and_die(writer, table):
            write_table(writer, table)
            if self.part in writer.where.name and (self.always or not self.witness.exists()):
                self.witness.touch()
                os.kill(os.getpid(), signal.SIGKILL)

        scoring.pq.ParquetWriter.write_table = write_and_die

    def teardown(self, worker):
        scoring.pq.ParquetWriter.write_table = self.write_table


@pytest.fixture
def crash(cluster, tmp_path_factory):
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)

        def arrange(**options):
            witness = tmp_path_factory.mktemp("crash") / "happened"
            client.register_plugin(Crash(f"{N_PARTS // 2:06}", witness, **options))
            return witness

        yield arrange
        client.unregister_worker_plugin("crash")


def test_a_dask_frame_gets_lazy_decisions(rule, cluster):
    lazy = rule.decide(dd.from_pandas(TABLE.iloc[:, ::-1], npartitions=N_PARTS))
    assert isinstance(lazy, dd.DataFrame)
    with Client(cluster, set_as_default=False) as client:
        found = client.compute(lazy).result()
    pd.testing.assert_frame_equal(found, rule.decide(TABLE), check_dtype=False)
    assert found.dtypes.equals(lazy.dtypes)


def test_a_dask_frame_that_lacks_a_column_is_refused_at_once(rule):
    with pytest.raises(ValueError, match=r"lack the columns \['age'\]"):
        rule.decide(dd.from_pandas(TABLE.drop(columns="age"), npartitions=2))


def test_whatever_else_is_given_a_dask_frame_says_what_to_call(rule):
    lazy = dd.from_pandas(loans(), npartitions=2)
    for use in (rule.predict_proba, lambda rows: rw.Study(rows, "outcome")):
        with pytest.raises(TypeError, match=r"\.compute\(\)"):
            use(lazy)


def test_the_name_of_a_file_that_is_not_written_does_not_become_a_folder(command):
    status, said = command(TABLE, "-o", "out.csv.gz")
    assert status == 1 and "End its name in" in said
    assert_nothing_written()


def test_a_folder_is_scored_without_a_cluster(rule, command):
    assert command(TABLE)[0] == 0
    assert_whole(rule)
    assert "is there already" in command(TABLE)[1]
    assert_whole(rule)


def test_a_bad_cell_names_its_file_and_leaves_no_output(cluster, command):
    table = TABLE.assign(age=TABLE["age"].astype(str).where(TABLE.index != 160, "old"))
    status, said = command(table, "--scheduler", cluster.scheduler_address)
    assert status == 1
    assert "In part.3.parquet: Column 'age' holds 'old' in row 11" in said
    assert_nothing_written()


def test_the_warnings_count_the_rows_of_all_workers(cluster, command):
    table = TABLE.assign(amount=TABLE["amount"][::2])
    status, said = command(table, "--scheduler", cluster.scheduler_address, "--strict")
    assert status == 1 and "'amount' has no value in 200 of 400 rows" in said
    assert_nothing_written()


def test_a_worker_that_is_killed_half_way_changes_nothing(rule, cluster, command, crash):
    witness = crash()
    status, said = command(TABLE, "--scheduler", cluster.scheduler_address)
    assert witness.exists()
    assert status == 0 and f"{len(TABLE)} rows" in said
    assert_whole(rule)


def test_a_part_that_kills_every_worker_leaves_no_output(cluster, command, crash, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    crash(always=True)
    status, said = command(TABLE, "--scheduler", cluster.scheduler_address)
    assert status == 1 and "nothing was written" in said
    assert_nothing_written()
