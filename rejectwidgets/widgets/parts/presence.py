"""Whether a person is looking at a panel, and what their browser remembers for it."""

import traitlets

from rejectwidgets.widgets.parts.scripted import Scripted, asset


class Presence(Scripted):
    """Sends `{"looking": True}` every few seconds while its panel is in sight and in use.

    The first of a run has `anew`, and what was `kept` last in this browser. The last has False.
    """

    _esm = asset("presence.js")
    kept = traitlets.Dict().tag(sync=True)
