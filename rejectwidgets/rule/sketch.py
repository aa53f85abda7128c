"""Recognise a table's rows later, from a few of their hashes (a bottom-k sketch)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

N_HASHES = 256


@dataclass(frozen=True)
class RowSketch:
    """The smallest hashes of some rows, and the share of the rows that have a duplicate."""

    hashes: list[int]
    duplicate_share: float

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "RowSketch":
        hashes, counts = np.unique(_hashes(rows), return_counts=True)
        return cls(hashes[:N_HASHES].tolist(), float(counts[counts > 1].sum() / len(rows)))

    def overlap(self, rows: pd.DataFrame) -> tuple[int, int]:
        """Of a random sample of the distinct `rows`, return the number known, and its size."""
        hashes = np.unique(_hashes(rows))
        if len(self.hashes) == N_HASHES:
            hashes = hashes[hashes <= self.hashes[-1]]
        return int(np.isin(hashes, self.hashes).sum()), len(hashes)


def _hashes(rows: pd.DataFrame) -> np.ndarray:
    # Single precision, so that numbers hash alike after a trip through a text file.
    alike = {
        position: column.astype("float32")
        if pd.api.types.is_numeric_dtype(column)
        else column.astype(object).map(str, na_action="ignore").fillna("")
        for position, (_, column) in enumerate(rows.reset_index(drop=True).items())
    }
    hashes = pd.util.hash_pandas_object(pd.DataFrame(alike), index=False).to_numpy()
    return (hashes >> np.uint64(12)).astype(np.int64)  # 52 bits, which any JSON reader keeps
