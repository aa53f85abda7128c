"""Score a table in a file or a folder, and leave the output whole or not at all."""

import os
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from rejectwidgets.cli.cluster import map_on_cluster
from rejectwidgets.data.atomic import new_folder, replacing
from rejectwidgets.data.reading.cells import Chunk
from rejectwidgets.data.reading.conversion import Converter
from rejectwidgets.data.reading.options import Notes, Options
from rejectwidgets.data.reading.parquet import ParquetTable
from rejectwidgets.data.reading.source import TableSource, chunk_rows, open_table
from rejectwidgets.estimators.threads import one_thread
from rejectwidgets.notices import InputError, Notice
from rejectwidgets.rule.scoring import Scorer, Tally, write_parquet


def score_file(
    scorer: Scorer,
    source: Path,
    out: Path | None,
    options: Options,
    *,
    verbatim: bool,
    strict: bool,
) -> list[str | Notice]:
    """Write a table with its decisions to one file, and return notes for the user."""
    notes = Notes()
    with open_table(source, options, notes) as table, one_thread():
        if out is None:  # a deployment records the batch, which is all that was asked
            list(scorer.score([table.whole()], table.converter, tally := Tally()))
            return [*notes.all, *(f"Warning: {notice}" for notice in scorer.departures(tally))]
        with replacing(out) as file, closing(_with_progress(table)) as chunks:
            tally = scorer.write(table, file, out.suffix.lower(), verbatim=verbatim, chunks=chunks)
            summary = _summary(scorer, tally, out, strict)
    return [*notes.all, *summary]


def _with_progress(table: TableSource) -> Generator[Chunk, None, None]:
    total = table.parquet.n_rows if table.parquet else table.size
    with _bar(total, " rows" if table.parquet else "B") as bar:
        for chunk in table:
            yield chunk
            bar.update(len(chunk.rows) if table.parquet else max(0, table.position - bar.n))
            del chunk


def score_folder(
    scorer: Scorer,
    source: Path,
    out: Path,
    options: Options,
    *,
    scheduler: str | None,
    strict: bool,
) -> list[str | Notice]:
    """Write a Parquet file for each of a folder's, here or on the workers of a Dask scheduler."""
    tally, notes = Tally(), Notes()
    table = ParquetTable(source.expanduser().resolve(), notes)
    with new_folder(out) as draft:
        parts = [(part, draft / f"part-{i:06}.parquet") for i, part in enumerate(table.parts())]
        task = partial(_score_part, scorer, options)
        done = map_on_cluster(task, parts, scheduler) if scheduler else (task(p) for p in parts)
        with closing(done), _bar(table.n_rows, " rows") as bar:
            for part_tally, part_notes in done:
                tally.add(part_tally)
                notes.update(part_notes)
                bar.update(part_tally.n_rows)
        written = {path for _, path in parts}
        if not all(path.is_file() for path in written):
            raise OSError(f"The workers' files are not in {out.parent}. Write to a shared folder.")
        for path in set(draft.iterdir()) - written:  # what a killed worker had begun
            path.unlink()
        summary = _summary(scorer, tally, out, strict)
    return [*notes.all, *summary]


def _score_part(
    scorer: Scorer, options: Options, part: tuple[ParquetTable, Path]
) -> tuple[Tally, Notes]:
    (table, path), tally, notes = part, Tally(), Notes()
    scored = scorer.score(
        table.chunks(chunk_rows(len(table.schema))), Converter(options, notes), tally
    )
    try:
        with replacing(path) as file, one_thread():
            write_parquet(scored, file, table.metadata())
    except ValueError as error:
        notice = error.notice if isinstance(error, InputError) else Notice("part", str(error))
        cause = f"In {os.path.basename(table.files[0])}: {notice.cause}"
        raise InputError(replace(notice, cause=cause)) from None
    return tally, notes


def _bar(total: int, unit: str) -> tqdm:
    return tqdm(desc="Deciding", total=total, unit=unit, unit_scale=True, leave=False, disable=None)


def check_strictly(departures: list[Notice], strict: bool) -> None:
    if strict and departures:
        cause = " ".join(map(str, departures))
        raise InputError(Notice("strict", cause, "Nothing was written, because of --strict."))


def _summary(scorer: Scorer, tally: Tally, out: Path, strict: bool) -> list[str]:
    warnings, rule = scorer.departures(tally), scorer.rule
    check_strictly(warnings, strict)
    saved = f", saved {rule.saved_at}" if rule.saved_at else ""
    return [
        *(f"Warning: {warning}" for warning in [*warnings, *rule.notices]),
        f"Wrote {out}: {tally.n_rows:,} rows, {tally.n_rejected:,} of them for review. "
        f"Rule {rule.id}{saved}.",
    ]
