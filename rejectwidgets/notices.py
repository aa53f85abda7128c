"""What the product tells its user: one kind of notice, and the errors and warnings that bear it."""

import inspect
import re
import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

# An argument and its value, as one interface writes them; empty where it has no such thing.
Spelling = Callable[[str, object], str]


def as_keyword(argument: str, value: object) -> str:
    """Spell an argument for Python. A value of None is left to the user, and `code` is source."""
    if argument == "code":
        return str(value)
    return f"{argument}=" if value is None else f"{argument}={value!r}"


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, and what they can do about it.

    `kind` is a short fixed name for code to test, and `column` the column that it is about. The
    remedy has a `{name}` for each of `arguments`, so that Python, the command and the page can
    each name their own control, and leave out a sentence about one that they lack. A user's text
    belongs in `cause`, which is never formatted.

    >>> Notice("decimal", "'1,234' is ambiguous.", "Give {decimal}.", {"decimal": ","}).text()
    "'1,234' is ambiguous. Give decimal=','."
    """

    kind: str
    cause: str
    remedy: str = ""
    arguments: Mapping[str, object] = field(default_factory=dict, hash=False)
    column: Hashable | None = None

    def text(self, spelling: Spelling = as_keyword) -> str:
        """The cause and the remedy, with the arguments in one interface's spelling."""
        spelled = {name: spelling(name, value) for name, value in self.arguments.items()}
        lacking = [f"{{{name}}}" for name, words in spelled.items() if not words]
        sentences = re.split(r"(?<=\.) ", self.remedy)
        remedy = " ".join(one for one in sentences if not any(name in one for name in lacking))
        return f"{self.cause} {remedy.format_map(spelled) if spelled else remedy}".strip()

    def __str__(self) -> str:
        text = _Text(self.text())
        text.notice = self
        return text


class _Text(str):
    """A notice as Python spells it, such as one of a study's warnings. It can be spelled anew."""

    notice: Notice

    def __str__(self) -> str:
        return self


class _Bearer(Exception):
    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.notice = notice


class InputError(_Bearer, ValueError):
    """A table or an argument can't be used as it is. `notice` has the cause and the remedy.

    Examples
    --------
    >>> study = rw.Study(rw.example("blobs", n_rows=300), "label").train()
    >>> try:
    ...     study.model.decide(study.rows()[["x1"]])
    ... except rw.InputError as error:
    ...     print("x2" in error.notice.cause)
    True
    """


class FileError(InputError):
    """A file is damaged or ambiguous, or is not what it should be.

    Examples
    --------
    >>> with open("notes.rw", "w") as file:
    ...     print("not a rule", file=file)
    >>> try:
    ...     rw.load("notes.rw")
    ... except rw.FileError:
    ...     print("refused")
    refused
    """


class RejectWidgetsWarning(_Bearer, UserWarning):
    """The base of this package's warnings. `notice` has the cause and the remedy.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", rw.RejectWidgetsWarning)
    """

    def __str__(self) -> str:
        return self.notice.text()  # pytest-xdist can pass on only a plain str


class DataWarning(RejectWidgetsWarning):
    """Cells or rows may not be what they were taken for, or are unlike the train rows.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", rw.DataWarning)
    """


class EstimateWarning(RejectWidgetsWarning):
    """A figure, a model or a limit is less certain than it looks.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", rw.EstimateWarning)
    """


class FileWarning(RejectWidgetsWarning):
    """A file that is written or loaded holds, needs or changes something unexpected.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", rw.FileWarning)
    """


def warn(warning: RejectWidgetsWarning) -> None:
    """Raise a warning at the user's line that led to it."""
    package, frame, level = str(Path(__file__).parent), inspect.currentframe(), 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def message_of(said: BaseException | Notice | str, spelling: Spelling = as_keyword) -> str:
    """What an error, a warning or a note says, in one interface's spelling."""
    text = str(said.notice if isinstance(said, _Bearer) else said)
    return text.notice.text(spelling) if isinstance(text, _Text) else text
