"""Keys for a panel's buttons, which take one press at a time."""

from collections.abc import Hashable, Mapping, Sequence

import ipywidgets as w
import traitlets

from rejectwidgets.widgets.parts.scripted import Scripted, asset


class Shortcuts(Scripted):
    """While its panel has the focus, a key presses a button or enters a field.

    After a press, by key or by mouse, the page takes no other until `turn` changes. A press
    tells what the page showed as it was made: the panel's first ``data-shown`` attribute.
    """

    _esm = asset("shortcuts.js")
    shortcuts = traitlets.List(traitlets.Unicode()).tag(sync=True)
    turn = traitlets.Int().tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._shown: str | None = None
        self.on_msg(lambda _, press, __: setattr(self, "_shown", press["shown"]))

    def was_too_late(self, current: str) -> bool:
        """Tell whether the latest press was made while the page showed something else."""
        shown, self._shown = self._shown, None
        return shown not in (None, current)

    def bind(self, buttons: Mapping[str, w.Button | w.Text]) -> None:
        """Give each button or field its key: a small letter, or digits."""
        for key, button in buttons.items():
            button.add_class("rw-press").add_class(f"rw-press-{key}")
        self.shortcuts = list(buttons)


def digit_keys(labels: Sequence[Hashable]) -> list[str]:
    """Number some labels, in keys of one length. Labels that are small numbers keep their own."""
    own = [str(label) for label in labels]
    if not all(text.isascii() and text.isdigit() and str(int(text)) == text for text in own):
        own = []
    counted = [str(number) for number in range(1, len(labels) + 1)]
    keys = own if own and max(map(len, own)) <= len(counted[-1]) else counted
    return [key.zfill(max(map(len, keys))) for key in keys]
