"""Score a table in a file, a chunk at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from tqdm import tqdm

from rejectwidgets.core.labels import listed
from rejectwidgets.data.atomic import replacing
from rejectwidgets.data.columns import select_columns
from rejectwidgets.data.limits import check_size
from rejectwidgets.data.opening import opened
from rejectwidgets.data.reading.options import Options
from rejectwidgets.data.reading.source import TableSource
from rejectwidgets.data.values import measured
from rejectwidgets.data.writing import CsvWriter, write_workbook
from rejectwidgets.estimators.decision_rule import DecisionRule
from rejectwidgets.storage import load

_TEXT = (".csv", ".tsv", ".txt")
_WHOLE = (".xlsx", ".parquet")

Scored = tuple[pd.DataFrame, pd.DataFrame]  # a chunk's cells as they were written; its decisions


def score_file(
    model_path: Path, table_path: Path, out: Path, options: Options, prefix: str, verbatim: bool
) -> list[str]:
    """Write a table with its decisions, and return notes for the user."""
    kind = out.suffix.lower()
    if kind not in _TEXT + _WHOLE:
        raise ValueError(
            f"The output is {out.name!r}. End its name in one of {listed(_TEXT + _WHOLE)}."
        )
    model = load(model_path)
    with opened(table_path) as file:
        if out.exists() and any(map(out.samefile, (model_path, table_path))):
            raise ValueError(f"The output would replace {out.name!r}. Give -o another name.")
        table = TableSource(file, options)
        size = table_path.expanduser().stat().st_size
        tally = {"rows": 0, "rejected": 0}
        bar = tqdm(
            desc="Deciding", total=size, unit="B", unit_scale=True, leave=False, disable=None
        )

        def scored() -> Iterator[Scored]:
            for cells in table:
                decisions = model.decide(_inputs(model, cells, table))
                tally["rows"] += len(cells)
                tally["rejected"] += int(decisions["rejected"].sum())
                yield cells, _renamed(decisions, prefix, cells)
                bar.update(max(0, file.tell() - bar.n))

        with bar, replacing(out) as output:
            if kind in _TEXT:
                _write_text(scored(), table, output, kind, verbatim)
            else:
                check_size(size)
                _write_whole(scored(), table, output, kind)
    summary = f"Wrote {out}: {tally['rows']:,} rows, {tally['rejected']:,} of them for review."
    return [*table.notes.all, summary]


def _inputs(model: Any, cells: pd.DataFrame, table: TableSource) -> pd.DataFrame:
    """Read the columns that the model needs, each as what it was in training."""
    encoder = getattr(model, "encoder", None)
    kinds = {} if encoder is None else {feature.name: feature.kind for feature in encoder.features}
    complete = [name for name in _plain_columns(model, cells) if name not in kinds]
    kinds |= dict.fromkeys(complete, "number")
    inputs = select_columns(cells, list(kinds))
    if table.parquet is None:
        columns = [table.converter.convert(column, kinds[name]) for name, column in inputs.items()]
        inputs = pd.concat(columns, axis=1).set_axis(inputs.columns, axis=1)
    for place, name in enumerate(kinds):  # by place, as a name such as False can't index
        if name not in complete:
            continue
        inputs.isetitem(place, measured(inputs.iloc[:, place], "number"))
        if (column := inputs.iloc[:, place]).hasnans:
            raise ValueError(
                f"Column {name!r} has no value in row {column.isna().idxmax()}, "
                "and this model can't do without one. Fill the cell."
            )
    by_name = isinstance(model, DecisionRule) or hasattr(model, "feature_names_in_")
    return inputs if by_name else inputs.set_axis(range(len(kinds)), axis=1)


def _plain_columns(model: Any, cells: pd.DataFrame) -> list[Any]:
    """Name the columns that reach the model as numbers, with nothing filled in."""
    if isinstance(model, DecisionRule):
        return [*(model.columns if model.encoder is None else ()), *(model.stakes or {}).values()]
    if hasattr(model, "feature_names_in_"):
        return list(model.feature_names_in_)
    if cells.shape[1] != model.n_features_in_:
        raise ValueError(
            f"The model was fitted on {model.n_features_in_} columns with no names, and the table "
            f"has {cells.shape[1]}. Give just those columns, in their order."
        )
    return list(cells.columns)


def _renamed(decisions: pd.DataFrame, prefix: str, cells: pd.DataFrame) -> pd.DataFrame:
    decisions = decisions.add_prefix(prefix)
    if taken := [name for name in decisions.columns if name in cells.columns]:
        raise ValueError(
            f"The table already has the columns {listed(taken)}. Give another --prefix."
        )
    return decisions


def _write_text(
    scored: Iterator[Scored], table: TableSource, output: BinaryIO, kind: str, verbatim: bool
) -> None:
    """Write in the table's own dialect, so that the program that made it can open the result."""
    first = next(scored)  # it shows the decimal mark
    separator = "\t" if kind == ".tsv" else ","
    if (kind, table.separator) in ((".csv", ";"), (".txt", ";"), (".txt", "\t"), (".txt", "|")):
        separator = table.separator or separator
    writer = CsvWriter(
        output,
        separator=separator,
        decimal=table.converter.usual_decimal() or ".",
        byte_order_mark=table.parquet is None and table.encoding not in ("ascii", "utf-8"),
        verbatim=verbatim,
    )
    for cells, decisions in chain([first], scored):
        named = cells.set_axis(table.written_names or cells.columns, axis=1)
        writer.write(pd.concat([named, decisions], axis=1))
    if writer.note:
        table.notes.add("formulas", f"{writer.note} So it does with --verbatim.")


def _write_whole(scored: Iterable[Scored], table: TableSource, output: BinaryIO, kind: str) -> None:
    """Write a format that has types, which only a whole column settles."""
    cells, decisions = (pd.concat(chunks) for chunks in zip(*scored, strict=True))
    if table.parquet is None:
        cells = table.converter.convert_all(cells)
    frame = pd.concat([cells.rename(columns=str), decisions], axis=1)
    if kind == ".xlsx":
        write_workbook(frame, output)
    else:
        frame.to_parquet(output, index=False)
