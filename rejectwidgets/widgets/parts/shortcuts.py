"""Keys for a panel's buttons, which take one press at a time."""

from collections.abc import Hashable, Mapping, Sequence

import ipywidgets as w
import traitlets

from rejectwidgets.widgets.parts.scripted import Scripted, asset


class Shortcuts(Scripted):
    """While its panel has the focus, a key presses a button.

    After a press, by key or by mouse, the page takes no other until `turn` changes.
    """

    _esm = asset("shortcuts.js")
    shortcuts = traitlets.List(traitlets.Unicode()).tag(sync=True)
    turn = traitlets.Int().tag(sync=True)

    def bind(self, buttons: Mapping[str, w.Button]) -> None:
        """Give each button its key: a small letter, or digits."""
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
