"""The app's tie to its browser tab."""

import traitlets

from rejectwidgets.widgets.parts.scripted import Scripted, asset


class Connection(Scripted):
    """Keeps `place` in the address, for a reload, and covers the page while the server is gone."""

    _esm = asset("connection.js")
    place = traitlets.Unicode().tag(sync=True)
    title = traitlets.Unicode().tag(sync=True)
    pending = traitlets.Bool().tag(sync=True)  # a change is not on disk yet
    unsaved = traitlets.Bool().tag(sync=True)  # and saving it failed, so leaving asks first
