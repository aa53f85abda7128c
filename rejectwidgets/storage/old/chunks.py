"""The rows of a deployment's early batches, whose names were kept apart from their cells."""

import json

import pyarrow as pa

from rejectwidgets.storage.tables import LAYOUT, Coding


def with_layout(table: pa.Table, column_names: str) -> pa.Table:
    """`column_names` is the batch's list of them, as JSON."""
    layout = {
        "columns": [str(n) if isinstance(n, list) else n for n in json.loads(column_names)],
        "column_levels": [None],
        "index_levels": [None],
        "codings": [Coding(None, False, None)] * table.num_columns,
        "attrs": {},
    }
    return table.replace_schema_metadata({LAYOUT: json.dumps(layout)} | table.schema.metadata)
