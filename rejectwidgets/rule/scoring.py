"""Write a table's file again, a chunk at a time, with a rule's decisions beside its cells."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rejectwidgets.analysis.decisions import Decisions
from rejectwidgets.analysis.shortlist import shortlist_text
from rejectwidgets.core.labels import listed
from rejectwidgets.data.limits import check_size
from rejectwidgets.data.reading.cells import Chunk
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.inference import infer_types
from rejectwidgets.data.reading.source import TableSource
from rejectwidgets.data.writing import DECISION_PREFIX, CsvWriter, separator_for, write_workbook
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.rule.decision_rule import DecisionRule
from rejectwidgets.rule.explanation import reason_table

TEXT_KINDS = (".csv", ".tsv", ".txt")
KINDS = (*TEXT_KINDS, ".xlsx", ".parquet")

Scored = tuple[Chunk, pd.DataFrame]  # cells as they were written; the columns to add
WholeBatch = Callable[[Chunk, pd.DataFrame], pd.DataFrame]  # from cells and rows to decisions
Extra = Callable[[DecisionRule, pd.DataFrame, pd.DataFrame], pd.DataFrame]


@dataclass
class Tally:
    """What was decided so far. `counts` is the sum of `Columns.count`."""

    n_rows: int = 0
    n_rejected: int = 0
    counts: Any = 0

    def add(self, other: "Tally") -> None:
        self.n_rows += other.n_rows
        self.n_rejected += other.n_rejected
        self.counts = self.counts + other.counts


@dataclass(frozen=True)
class Scorer:
    """A rule, and the columns to add to each row.

    Each of `extras` makes further columns from the rule, the rows and their decisions.
    `whole` decides the table as one batch, as a capacity or a deployment needs.
    """

    rule: DecisionRule
    prefix: str = DECISION_PREFIX
    extras: Sequence[Extra] = ()
    whole: WholeBatch | None = None

    def write(
        self,
        table: TableSource,
        file: BinaryIO,
        kind: str,
        *,
        verbatim: bool = False,
        chunks: Iterable[Chunk] | None = None,
    ) -> Tally:
        """Write a table with its decisions, in the format that a suffix names.

        `chunks` are the table's own, for a caller who watches them pass.
        """
        tally = Tally()
        streams = self.whole is None and (self.rule.schema.are_typed or table.parquet)
        scored = self.score(
            (chunks or table) if streams else [table.whole()], table.converter, tally
        )
        if kind in TEXT_KINDS:
            _write_text(scored, table, file, kind, verbatim)
        elif kind == ".parquet" and table.parquet:
            write_parquet(scored, file, table.parquet.metadata())
        else:
            _write_whole(scored, table, file, kind)
        return tally

    def score(
        self, chunks: Iterable[Chunk], converter: Converter, tally: Tally
    ) -> Iterator[Scored]:
        """Decide each chunk, and add it to the tally."""
        rule = self.rule
        for chunk in chunks:
            rows = rule.schema.read_chunk(chunk, converter)
            added = self.whole(chunk, rows) if self.whole else rule.decisions(rows).frame()
            added = added.set_axis(rows.index)
            tally.add(Tally(len(rows), int(added["rejected"].sum()), rule.schema.count(rows)))
            added = pd.concat([added, *(extra(rule, rows, added) for extra in self.extras)], axis=1)
            added = added.add_prefix(self.prefix)
            if taken := [name for name in added.columns if name in chunk.names]:
                cause = f"The table already has the columns {listed(taken)}."
                remedy = "Rename or remove them. Or give another {prefix}."
                raise InputError(Notice("names taken", cause, remedy, {"prefix": None}))
            del rows
            yield chunk, added
            del chunk

    def departures(self, tally: Tally) -> list[Notice]:
        """Name the columns of all the tallied rows that are unlike the train rows."""
        return self.rule.schema.departures(tally.counts, tally.n_rows)


def rule_columns(rule: DecisionRule, rows: pd.DataFrame, decided: pd.DataFrame) -> pd.DataFrame:
    """The rule's id, and the θ that each row was held to."""
    theta: Any = rule.theta_
    if isinstance(theta, Mapping):
        theta = decided["label"].map(theta)
    return pd.DataFrame({"rule": rule.id, "theta": theta}, index=rows.index)


def reason_columns(rule: DecisionRule, rows: pd.DataFrame, decided: pd.DataFrame) -> pd.DataFrame:
    """Each row's reasons, and the shortlist of a rejected one: an `Extra` of a `Scorer`."""
    decisions = rule.decisions(rows)
    return reason_table(rule.predictor, rows, decisions).assign(
        **shortlist_columns(rule, decisions)
    )


def shortlist_columns(
    rule: DecisionRule, decisions: Decisions, confidence: float = 0.9
) -> dict[str, pd.Series]:
    if rule.shortlist_calibration is None:
        return {}
    lists = rule.shortlist_calibration.shortlists(decisions, confidence)
    return {"shortlist": lists.map(shortlist_text).where(decisions.rejected, "")}


def _write_text(
    scored: Iterator[Scored], table: TableSource, file: BinaryIO, kind: str, verbatim: bool
) -> None:
    """Write in the table's own dialect, so that the program that made it can open the result."""
    writer = CsvWriter(
        file,
        separator=separator_for(kind, table.separator),
        decimal=table.converter.usual_decimal or ".",
        byte_order_mark=table.parquet is None and table.encoding != "utf-8",
        verbatim=verbatim,
    )
    for cells, added in scored:
        names = [*(table.written_names or cells.names), *added.columns]
        writer.write_columns(names, [*cells.columns, *(column for _, column in added.items())])
        del cells
    if writer.note:
        remedy = f"{writer.note.remedy} So it does with {{verbatim}}."
        table.notes.add("formulas", writer.note.cause, remedy, verbatim=True)


def write_parquet(scored: Iterator[Scored], file: BinaryIO, metadata: Any) -> None:
    """Copy columns that have their types already."""
    tables = (
        pa.table([*cells.columns, *_in_arrow(added)], [*cells.names, *added], metadata=metadata)
        for cells, added in scored
    )
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _in_arrow(added: pd.DataFrame) -> list[pa.Array]:
    """Give each column a type that is the same for every chunk, even an empty one."""
    return [
        pa.array(column.astype("string") if column.dtype.kind == "O" else column)
        for _, column in added.items()
    ]


def _write_whole(scored: Iterator[Scored], table: TableSource, file: BinaryIO, kind: str) -> None:
    """Write a format that has types, which only a whole column settles."""
    check_size(table.size)
    chunks, added = zip(*scored, strict=True)
    cells = Chunk.joined(chunks)
    if table.parquet is None:
        frame = infer_types(cells, table.converter)
    else:
        frame = pa.table(list(cells.columns), cells.names).to_pandas(types_mapper=pd.ArrowDtype)
    frame = pd.concat([frame.rename(columns=str), pd.concat(added, ignore_index=True)], axis=1)
    if kind == ".xlsx":
        write_workbook(frame, file)
    else:
        frame.to_parquet(file, index=False)
