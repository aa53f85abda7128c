"""A Parquet file, or a folder of them."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from rejectwidgets.data.limits import check_size, check_width
from rejectwidgets.data.reading.cells import Chunk
from rejectwidgets.data.reading.options import file_error
from rejectwidgets.data.values import ROW


def _dataset(folder: Path) -> ds.Dataset:
    """Join a folder's Parquet files, with part.2 before part.10."""
    inside = (path for path in folder.rglob("*") if path.suffix in (".parquet", ".parq", ".pq"))
    shown = [
        path
        for path in inside
        if path.is_file() and not any(part[0] in "._" for part in path.relative_to(folder).parts)
    ]
    if not shown:
        raise FileNotFoundError(
            f"The folder {str(folder)!r} holds no Parquet files. Give the path of a file."
        )
    paths = sorted(map(str, shown), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path))
    dataset = partial(ds.dataset, paths, partitioning="hive", partition_base_dir=str(folder))
    # The first file's schema alone would drop a column that later ones added.
    schemas = [dataset().schema, *map(pq.read_schema, paths)]
    return dataset(schema=pa.unify_schemas(schemas, promote_options="permissive"))


class ParquetTable:
    """One file, or those of a folder, where a subfolder named year=2025 adds a column."""

    def __init__(self, source: BinaryIO | Path | ds.Dataset) -> None:
        with _as_parquet():
            self._file = None
            self._dataset: Any = _dataset(source) if isinstance(source, Path) else source
            if isinstance(self._dataset, ds.Dataset):
                self.schema, self.n_rows = self._dataset.schema, self._dataset.count_rows()
                self.files = self._dataset.files
            else:
                self._file = pq.ParquetFile(source)
                self.schema, self.n_rows = self._file.schema_arrow, self._file.metadata.num_rows
        check_width(len(self.schema))

    def parts(self) -> Iterator["ParquetTable"]:
        """Yield each file of a folder as a table, with the columns of them all."""
        whole = self._dataset
        for file in whole.get_fragments():
            yield ParquetTable(
                ds.FileSystemDataset([file], whole.schema, whole.format, whole.filesystem)
            )

    def read(self) -> pd.DataFrame:
        """Read it whole, with the types and the index that it was saved with."""
        check_size(8 * len(self.schema) * self.n_rows)
        with _as_parquet():
            return (self._file.read() if self._file else self._dataset.to_table()).to_pandas()

    def chunks(self, n_rows: int) -> Iterator[Chunk]:
        done, counter = 0, self._named_range()
        with _as_parquet():
            for batch in self._batches(n_rows):
                names, columns = batch.schema.names, batch.columns
                places = np.arange(done, done := done + batch.num_rows)
                if counter:
                    names.insert(0, counter["name"])
                    columns.insert(0, pa.array(counter["start"] + counter["step"] * places))
                yield Chunk(names, columns, pd.Index(places + 1, name=ROW))

    def _batches(self, n_rows: int) -> Iterator[pa.RecordBatch]:
        if not self.n_rows:
            yield pa.RecordBatch.from_pylist([], self.schema)
        elif self._file:
            yield from self._file.iter_batches(n_rows)
        else:  # a row group at a time, or Arrow would read ahead of us without limit
            for file in self._dataset.get_fragments():
                for group in file.split_by_row_group():
                    yield from group.to_batches(self.schema, batch_size=n_rows, use_threads=False)

    def _named_range(self) -> dict | None:
        """Of ids that count up evenly, pandas saves only the start and the step."""
        if not self._file:
            return None  # each file of a folder has its own, and the schema shows the first
        for index in (self.schema.pandas_metadata or {}).get("index_columns", ()):
            if isinstance(index, dict) and index["name"] not in (None, *self.schema.names):
                n_ids = len(range(index["start"], index["stop"], index["step"]))
                return index if n_ids == self.n_rows else None
        return None

    def metadata(self) -> dict[str, str] | None:
        """What lets pandas restore the columns' types in a copy, whose index is a column."""
        if about := self.schema.pandas_metadata:
            return {"pandas": json.dumps(about | {"index_columns": [], "column_indexes": []})}
        return None


@contextmanager
def _as_parquet() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except (pa.ArrowException, OSError) as error:
        cause = f"The Parquet file is damaged, or unlike the others of its folder ({error})."
        raise file_error("damaged", cause, "Save or copy it again.") from None
