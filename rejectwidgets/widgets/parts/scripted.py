"""The base of a widget that is drawn by a script of ours."""

from pathlib import Path

import anywidget
import ipywidgets as w
import traitlets

_FILL = {"flex": "1 1 auto", "min_width": "0"}


def asset(name: str) -> str:
    return (Path(__file__).parent / name).read_text("utf-8")


class Scripted(w.Box):
    """Like `anywidget.AnyWidget`: `_esm` exports a `render`, which sees the traits and messages.

    An AnyWidget that takes over two seconds to load, as on a busy machine, drops every later
    message from the kernel. So the traits are a plain Box's, and an AnyWidget only runs the script.
    """

    _esm: str

    def __init__(self, **traits: object) -> None:
        super().__init__(**traits)
        self.children = [_Runner(script=self._esm, owner=self.model_id, layout=_FILL)]


class _Runner(anywidget.AnyWidget):
    _esm = """
    async function render({ model, el }) {
      const owner = await model.widget_manager.get_model(model.get("owner"));
      const url = URL.createObjectURL(new Blob([model.get("script")], { type: "text/javascript" }));
      const script = await import(url);
      URL.revokeObjectURL(url);
      return script.default.render({ model: owner, el });
    }
    export default { render };
    """
    script = traitlets.Unicode().tag(sync=True)
    owner = traitlets.Unicode().tag(sync=True)
