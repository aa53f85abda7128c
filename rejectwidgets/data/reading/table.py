"""Read a table from a file."""

from typing import Any

import pandas as pd


def read_table(source: Any) -> pd.DataFrame:
    """Read a delimited text file."""
    return pd.read_csv(source, sep=None, engine="python")
