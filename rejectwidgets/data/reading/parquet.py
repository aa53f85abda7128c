"""A Parquet file, or a folder of them."""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from rejectwidgets.core.labels import listed
from rejectwidgets.data.limits import check_size, check_width
from rejectwidgets.data.reading.cells import Chunk
from rejectwidgets.data.reading.options import Notes, file_error
from rejectwidgets.data.values import ROW

_HIDDEN = re.compile(r"(^|/)_([^/=]*/|[^/]*$)")  # _SUCCESS and _temporary/, but not _key=value/
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]{0,8}|__HIVE_DEFAULT_PARTITION__")  # 007 is text
_DASK_INDEX = "__null_dask_index__"


def _files(folder: Path, notes: Notes) -> list[str]:
    """List a folder's Parquet files, with part.2 before part.10."""
    inside = (Path(name).as_posix() for name in glob.glob("**", root_dir=folder, recursive=True))
    shown = {name for name in inside if (folder / name).is_file() and not _HIDDEN.search(name)}
    if not (names := set(filter(lambda name: _is_parquet(folder / name), shown))):
        remedy = "Give the path of a file."
        raise FileNotFoundError(f"The folder {str(folder)!r} holds no Parquet files. {remedy}")
    if others := sorted(shown - names):
        cause = f"The files {listed(others)} are not Parquet, and were left out."
        notes.add("other files", cause, doubt=True)
    return sorted(sorted(names), key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:  # the suffix counts too, so that a damaged file is an error
        return file.read(4) == b"PAR1" or path.suffix.lower() in (".parquet", ".parq", ".pq")


def _dataset(folder: Path, notes: Notes) -> ds.Dataset:
    names = _files(folder, notes)
    paths = [(folder / name).as_posix() for name in names]
    schemas = list(map(pq.read_schema, paths))
    keys: dict[str, pa.DataType] = {}
    for name, schema in zip(names, schemas, strict=True):
        for key, value in re.findall("([^/=]+)=([^/]*)/", name):
            if (key := unquote(key)) not in schema.names:  # polars keeps it in the file too
                is_whole = _WHOLE_NUMBER.fullmatch(value) and keys.get(key) != pa.string()
                keys[key] = pa.int32() if is_whole else pa.string()
    # The first file's schema alone would drop a column that later ones added.
    joined = pa.unify_schemas([schemas[0], pa.schema(keys), *schemas], promote_options="permissive")
    hive = ds.partitioning(pa.schema(map(joined.field, keys)), flavor="hive")
    return ds.dataset(paths, joined, partitioning=hive, partition_base_dir=folder.as_posix())


class ParquetTable:
    """One file, or those of a folder, where a subfolder named year=2025 adds a column."""

    def __init__(self, source: BinaryIO | Path | ds.Dataset, notes: Notes | None = None) -> None:
        with _as_parquet():
            self._file = None
            if isinstance(source, Path):
                source = _dataset(source, notes or Notes())
            self._dataset: ds.Dataset = source
            if isinstance(self._dataset, ds.Dataset):
                self.schema, self.n_rows = self._dataset.schema, self._dataset.count_rows()
                self.files = self._dataset.files
            else:
                self._file = pq.ParquetFile(source)
                self.schema, self.n_rows = self._file.schema_arrow, self._file.metadata.num_rows
        check_width(len(self.schema))
        row_counter = pa.field(_DASK_INDEX, pa.int64())
        self._kept = [j for j, field in enumerate(self.schema) if field != row_counter]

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
            table = self._file.read() if self._file else self._dataset.to_table()
            return table.select(self._kept).to_pandas()

    def chunks(self, n_rows: int) -> Iterator[Chunk]:
        done, counter = 0, self._named_range()
        with _as_parquet():
            for batch in self._batches(n_rows):
                batch = batch.select(self._kept)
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
