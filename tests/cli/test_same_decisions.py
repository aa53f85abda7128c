"""However next week's rows reach a rule, it decides as it would on their true values."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pyarrow.parquet
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rejectwidgets as rw
from rejectwidgets.cli import main
from rejectwidgets.data.reading import source
from tests.data.generated_tables import (
    CATEGORIES,
    FORMATS,
    MARK,
    Locale,
    draw_kinds,
    draw_values,
    save,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
N_TRAIN = 150


def trained_rule(rng, kinds, locale, folder):
    """Train on a file, with a model whose probabilities move with every cell."""
    values = draw_values(rng, kinds, N_TRAIN).assign(outcome=rng.choice(["bad", "good"], N_TRAIN))
    table = rw.read_table(
        save(values, locale, rng.choice(FORMATS[:4]), folder / "train"), extra_missing=[MARK]
    )
    if rng.random() < 0.25 and "date" not in kinds:  # a model that was fitted on the raw columns
        raw = table[kinds].astype({k: "category" if k in CATEGORIES else float for k in kinds})
        model = LGBMClassifier(
            n_estimators=20, min_child_samples=3, min_data_per_group=3, verbose=-1
        )
        study = rw.Study(table.assign(**raw), "outcome", model=model.fit(raw, table["outcome"]))
    else:
        model = make_pipeline(StandardScaler(), LogisticRegression())
        study = rw.Study(table, "outcome", model=model, columns=kinds).train()
    rw.save(study.model, folder / "rule.rw")
    return rw.load(folder / "rule.rw")


def other_readers(path, form, locale):
    """The tables that a user would get of a file, each reader guessing at the types."""
    if form == "xlsx":
        return {"pandas": lambda: pd.read_excel(path)}
    if form == "folder":
        return {}  # they sort its files in another order
    if form == "parquet":
        readers = {"pandas": pd.read_parquet, "polars": pl.scan_parquet}
        readers["Arrow"] = pyarrow.parquet.read_table
        return {name: lambda read=read: read(path) for name, read in readers.items()}
    sep = "\t" if form == "tsv" else locale.separator
    return {
        "pandas": lambda: pd.read_csv(path, sep=sep, decimal=locale.decimal),
        "pandas, as text": lambda: pd.read_csv(path, sep=sep, dtype=str, keep_default_na=False),
        "polars": lambda: pl.read_csv(path, separator=sep, infer_schema_length=None),
        "Arrow": lambda: pyarrow.csv.read_csv(path, None, pyarrow.csv.ParseOptions(delimiter=sep)),
    }


def by_command(path, folder, capsys):
    out = folder / "out.tsv"
    if main(["decide", str(folder / "rule.rw"), str(path), "-o", str(out)]):
        raise ValueError(capsys.readouterr().err)
    added = pd.read_csv(out, sep="\t", dtype=str).iloc[:, -5:]
    added = added.rename(columns=lambda name: name.removeprefix("decision_"))
    return added.assign(
        rejected=added["rejected"] == "True",
        confidence=added["confidence"].str.replace(",", ".").astype(float),
    )


@pytest.mark.parametrize("seed", range(24))
def test_every_way_in_gives_the_same_decisions(seed, tmp_path, monkeypatch, capsys):
    rng, form = np.random.default_rng(seed), FORMATS[seed % len(FORMATS)]
    kinds, locale = draw_kinds(rng), Locale.drawn(rng)
    rule = trained_rule(rng, kinds, locale, tmp_path)
    values = draw_values(rng, kinds, rng.choice([1, 4, 130]), narrow=rng.random() < 0.7)
    expected = rule.decide(values)
    values = values.assign(note="a remark").sample(frac=1, axis=1, random_state=seed)
    path = save(values, locale, form, tmp_path / "week")

    def in_chunks(n_rows):
        with monkeypatch.context() as patch:
            patch.setattr(source, "chunk_rows", lambda _: n_rows)
            return by_command(path, tmp_path, capsys)

    ways = {
        "path": lambda: rule.decide(path),
        "read_table": lambda: rule.decide(rw.read_table(path)),
    }
    ways |= {f"chunks of {n}": lambda n=n: in_chunks(n) for n in (int(rng.integers(5, 40)), 1000)}
    for name, read in other_readers(path, form, locale).items():
        ways[name] = lambda read=read: rule.decide(read())
    for name, decide in ways.items():
        try:
            found = decide()
        except ValueError as error:
            # Only a few rows can leave a file ambiguous, as 3,028 and 04/05/2024 are.
            assert len(values) < 5, f"{name}: {error}"
            assert re.search(r"Column '(small|date)' .*(decimal|day.first)", str(error))
            continue
        np.testing.assert_allclose(found["confidence"], expected["confidence"], 1e-9, err_msg=name)
        for column in ("label", "rejected"):
            assert found[column].tolist() == expected[column].tolist(), name
