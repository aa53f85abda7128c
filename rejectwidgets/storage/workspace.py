"""The app's folder: a folder for each study and deployment, and the uploads that they came from."""

import json
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path

from rejectwidgets.data.atomic import move, replacing
from rejectwidgets.data.names import made_unique

_KEY, _CARD, _PLACE = "key", "card.json", "place.txt"
_DELETED = ".deleted"


@dataclass
class Card:
    """What is known of a study or a deployment without opening it."""

    kind: str  # "study" or "deployment"
    title: str
    about: str = ""
    uploads: list[str] = field(default_factory=list)  # the names of their folders
    file: str = ""  # the command's FILE that it came from
    made_for: str = ""  # of a study: the key of the deployment that it retrains
    made_from: str = ""  # of a deployment: the key of the study that started it
    settings: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class Entry:
    """A study or a deployment. Nothing is on disk until it is written."""

    folder: Path
    card: Card

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def last_used(self) -> datetime:
        return datetime.fromtimestamp(self.folder.stat().st_mtime)

    def write(self) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(self.folder / _CARD) as file:
            file.write(json.dumps(asdict(self.card)).encode())


class Workspace:
    """Makes the folder, which only its owner can read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().absolute()
        self.uploads = self.folder / "uploads"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        key = self.folder / _KEY
        if not key.exists() and any(not p.name.startswith(".") for p in self.folder.iterdir()):
            raise FileExistsError(
                f"{str(self.folder)!r} holds other files, and the app keeps its folder private. "
                "Give --folder a new or an empty one."
            )
        self.folder.chmod(0o700)
        if not key.exists():
            with replacing(key) as file:
                file.write(secrets.token_bytes(32))
        self.secret = key.read_bytes()  # signs the browser's cookie, which so outlasts a restart

    @property
    def place(self) -> str:
        """Where the page was last, as the query of its address."""
        path = self.folder / _PLACE
        return path.read_text("utf-8", "replace") if path.exists() else ""

    @place.setter
    def place(self, query: str) -> None:
        with suppress(OSError), replacing(self.folder / _PLACE) as file:  # no work is in it
            file.write(query.encode())

    def entries(self) -> list[Entry]:
        """Return them all, the last used first."""
        found = map(_read, self.folder.glob(f"[!.]*/{_CARD}"))
        return sorted(found, key=lambda entry: entry.last_used, reverse=True)

    def find(self, key: str) -> Entry | None:
        return next((entry for entry in self.entries() if entry.key == key), None)

    def new(self, card: Card) -> Entry:
        titles = [entry.card.title for entry in self.entries() if entry.card.kind == card.kind]
        card.title = str(made_unique([*titles, card.title])[-1])
        name = "-".join(re.findall("[a-z0-9]+", card.title.lower()))[:30]
        return Entry(self.folder / f"{card.kind}-{name}-{secrets.token_hex(3)}", card)

    def uploads_named_in(self, code: str) -> list[str]:
        return [path.name for path in self.uploads.glob("*") if f"/{path.name}/" in code]

    def delete(self, entry: Entry) -> None:
        """Delete it whole or not at all, with the uploads that nothing else came from."""
        with suppress(FileNotFoundError):  # another tab was first
            move(entry.folder, self.folder / f".{entry.key}{_DELETED}")
        needed = {name for other in self.entries() for name in other.card.uploads}
        unneeded = (path for path in self.uploads.glob("*") if path.name not in needed)
        uploads = [path for path in unneeded if path.name in entry.card.uploads]
        for folder in [*uploads, *self.folder.glob(f".*{_DELETED}")]:
            shutil.rmtree(folder)


def _read(path: Path) -> Entry:
    try:
        card = Card(**json.loads(path.read_bytes()))
    except (TypeError, ValueError):  # its work may well be sound
        card = Card(path.parent.name.partition("-")[0], path.parent.name)
    return Entry(path.parent, card)
