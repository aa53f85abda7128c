"""What the user says about a file, and what the reader says back."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rejectwidgets.core.labels import listed


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `read_table`. None leaves a matter to the reader."""

    sheet: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    separator: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    missing: Sequence[str] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("header", "day_first"):
            if not isinstance(getattr(self, name), bool | None):
                raise ValueError(f"{name} is {getattr(self, name)!r}. Give True or False.")
        if not isinstance(self.skip_rows, int | None) or (self.skip_rows or 0) < 0:
            raise ValueError(f"skip_rows is {self.skip_rows!r}. Give a number of rows, 0 or more.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"separator is {self.separator!r}. Give one character, such as ';'.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal is {self.decimal!r}. Give '.' or ','.")
        if self.missing is not None:
            marks = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
            object.__setattr__(self, "missing", [str(mark) for mark in marks])
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"There is no encoding {self.encoding!r}. Give one such as 'utf-8' or 'cp1250'."
            ) from None


@dataclass
class Notes:
    """What the reader did that the user should know, once for each topic."""

    by_topic: dict[object, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)  # those notes where it may have been wrong
    _columns_by_mark: dict[str, list[Any]] = field(default_factory=dict)

    def add(self, topic: object, text: str, *, doubt: bool = False) -> None:
        """Keep a note, unless there is one on that topic."""
        if topic not in self.by_topic:
            self.by_topic[topic] = text
            if doubt:
                self.doubts.append(text)

    def add_missing(self, mark: str, column: Any) -> None:
        """Note that a mark in a column was read as a missing value."""
        columns = self._columns_by_mark.setdefault(mark, [])
        if column not in columns:
            columns.append(column)
        self.by_topic["missing", mark] = (
            f"{mark!r} was read as a missing value in {listed(columns)}. If it is a real value, "
            "list the true marks, if there are any, in missing=."
        )

    @property
    def all(self) -> list[str]:
        """Every note, in order."""
        return list(self.by_topic.values())
