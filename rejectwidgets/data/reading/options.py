"""What the user says about a file, and what the reader says back."""

import codecs
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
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
    extra_missing: Sequence[str] | None = None
    quoting: bool | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("header", "day_first", "quoting"):
            if not isinstance(getattr(self, name), bool | None):
                raise ValueError(f"{name} is {getattr(self, name)!r}. Give True or False.")
        if not isinstance(self.skip_rows, int | None) or (self.skip_rows or 0) < 0:
            raise ValueError(f"skip_rows is {self.skip_rows!r}. Give a number of rows, 0 or more.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"separator is {self.separator!r}. Give one character, such as ';'.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal is {self.decimal!r}. Give '.' or ','.")
        for name in ("missing", "extra_missing"):
            if (given := getattr(self, name)) is not None:
                marks = [given] if isinstance(given, str | int | float) else given
                object.__setattr__(self, name, [str(mark) for mark in marks])
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"There is no encoding {self.encoding!r}. Give one such as 'utf-8' or 'cp1250'."
            ) from None

    @property
    def marks(self) -> list[str]:
        """The marks for a missing value that the user named."""
        return [*(self.missing or ()), *(self.extra_missing or ())]


@dataclass
class Notes:
    """What the reader did that the user should know, once for each topic."""

    by_topic: dict[object, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)  # those notes where it may have been wrong
    sheets: list[str] = field(default_factory=list)  # of a workbook, even one that is refused
    columns_by_mark: dict[str, dict[Any, None]] = field(default_factory=dict)

    def add(self, topic: object, text: str, *, doubt: bool = False) -> None:
        """Keep a note, unless there is one on that topic."""
        if topic not in self.by_topic:
            self.by_topic[topic] = text
            if doubt:
                self.doubts.append(text)

    def add_missing(self, mark: str, column: Any) -> None:
        """Note that a mark in a column was read as a missing value."""
        self.columns_by_mark.setdefault(mark, {})[column] = None

    def update(self, other: "Notes") -> None:
        """Add the notes on another part of the table."""
        for topic, text in other.by_topic.items():
            self.add(topic, text, doubt=text in other.doubts)
        for mark, columns in other.columns_by_mark.items():
            self.columns_by_mark.setdefault(mark, {}).update(columns)

    def warn(self) -> None:
        """Raise each doubt as a warning."""
        for doubt in self.doubts:
            warnings.warn(doubt, stacklevel=3)

    @property
    def all(self) -> list[str]:
        """Every note."""
        marks = (
            f"{mark!r} was read as a missing value in {listed(columns)}. If it is a real value, "
            "list the true marks, if there are any, in missing=."
            for mark, columns in self.columns_by_mark.items()
        )
        return [*self.by_topic.values(), *marks]


@contextmanager
def in_read_table() -> Iterator[None]:
    """Where a message names an argument that the caller lacks, say whose argument it is."""
    try:
        yield
    except ValueError as error:
        if not any(f"{option.name}=" in str(error) for option in fields(Options)):
            raise
        raise ValueError(f"{error} Do so in read_table, and pass on its result.") from None
