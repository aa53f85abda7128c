"""What the user says about a file, and what the reader says back."""

import codecs
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace

from rejectwidgets.core.labels import listed
from rejectwidgets.notices import DataWarning, FileError, InputError, Notice, warn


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
            self._check(name, isinstance(getattr(self, name), bool | None), "True or False")
        n_rows, separator = self.skip_rows or 0, "," if self.separator is None else self.separator
        self._check("skip_rows", isinstance(n_rows, int) and n_rows >= 0, "a number of rows")
        self._check("separator", len(separator) == 1 and separator not in '"\r\n', "one character")
        self._check("decimal", self.decimal in (None, ".", ","), "'.' or ','")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            cause, remedy = f"There is no encoding {self.encoding!r}.", "Try {encoding}."
            raise InputError(Notice("option", cause, remedy, {"encoding": "cp1250"})) from None
        for name in ("missing", "extra_missing"):
            if (value := getattr(self, name)) is not None:
                marks = [value] if isinstance(value, str | int | float) else value
                object.__setattr__(self, name, [str(mark) for mark in marks])

    def _check(self, name: str, is_valid: bool, wanted: str) -> None:
        if not is_valid:
            cause, remedy = f"{getattr(self, name)!r} won't do.", f"Give {{{name}}} {wanted}."
            raise InputError(Notice("option", cause, remedy, {name: None}))

    @property
    def marks(self) -> list[str]:
        """The marks for a missing value that the user named."""
        return [*(self.missing or ()), *(self.extra_missing or ())]


OPTION_NAMES = [option.name for option in fields(Options)]


class Either(tuple[object, object]):
    """Two values for an argument in a remedy, of which only the user knows the right one."""

    def __repr__(self) -> str:
        return " or ".join(map(repr, self))


def file_error(kind: str, cause: str, remedy: str = "", **arguments: object) -> FileError:
    return FileError(Notice(kind, cause, remedy, arguments))


@dataclass
class Notes:
    """What the reader did that the user should know, once for each kind and column."""

    notices: dict[tuple[str, Hashable], Notice] = field(default_factory=dict)
    doubts: list[Notice] = field(default_factory=list)  # those where it may have been wrong
    sheets: list[str] = field(default_factory=list)  # of a workbook, even one that is refused
    columns_by_mark: dict[str, dict[Hashable, None]] = field(default_factory=dict)

    def add(
        self, kind: str, cause: str, remedy: str = "", doubt: bool = False, **arguments: object
    ) -> None:
        self.keep(Notice(kind, cause, remedy, arguments), doubt=doubt)

    def keep(self, notice: Notice, *, doubt: bool = False) -> None:
        if (topic := (notice.kind, notice.column)) not in self.notices:
            self.notices[topic] = notice
            if doubt:
                self.doubts.append(notice)

    def update(self, other: "Notes") -> None:
        """Add the notes on another part of the table."""
        for notice in other.notices.values():
            self.keep(notice, doubt=notice in other.doubts)
        for mark, columns in other.columns_by_mark.items():
            self.columns_by_mark.setdefault(mark, {}).update(columns)

    def warn(self) -> None:
        for doubt in self.doubts:
            warn(DataWarning(doubt))

    @property
    def all(self) -> list[Notice]:
        notices = list(self.notices.values())
        remedy = "If it is a real value, list the true marks, if there are any, in {missing}."
        for mark, columns in self.columns_by_mark.items():
            cause = f"{mark!r} was read as a missing value in {listed(columns)}."
            notices.append(Notice("missing mark", cause, remedy, {"missing": None}))
        return notices


@contextmanager
def in_read_table() -> Iterator[None]:
    """Where a remedy names an argument that the caller lacks, say whose argument it is."""
    try:
        yield
    except InputError as error:
        if error.notice.arguments.keys().isdisjoint(OPTION_NAMES):
            raise
        remedy = f"{error.notice.remedy} Do so in read_table, and pass on its result."
        raise type(error)(replace(error.notice, remedy=remedy)) from None
