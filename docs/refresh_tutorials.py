"""Run tutorials and store their outputs: python docs/refresh_tutorials.py notebooks/*.ipynb"""

import sys

import nbformat
from nbclient import NotebookClient

# Stored, this would show as a broken widget until the cell is run. Without it, the picture shows.
LIVE_WIDGET = "application/vnd.jupyter.widget-view+json"

for path in sys.argv[1:]:
    notebook = nbformat.read(path, as_version=4)
    options = {"store_widget_state": False, "record_timing": False, "coalesce_streams": True}
    NotebookClient(notebook, **options).execute()
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(LIVE_WIDGET, None)
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)
