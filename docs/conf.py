"""The documentation site: sphinx-build -W -c docs . build/site

The sources are read from the repository's root, so that a link which works there works here.
"""

from pathlib import Path

import rejectwidgets as rw

project = "rejectwidgets"
root_doc = "docs/index"
include_patterns = ["docs/**.md", "notebooks/*.ipynb", "CHANGELOG.md"]
exclude_patterns = [".*", "build"]
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "sphinx_design",
]

myst_enable_extensions = ["colon_fence"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the tutorials are stored with their outputs, which nbval checks

default_role = "py:obj"
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_extra_path = ["_root"]
html_show_copyright = html_copy_source = False
html_show_search_summary = False  # it fetches pages, which a browser refuses for local files
copybutton_exclude = ".linenos, .gp, .go"


def write_live_page(app):
    study = rw.Study(rw.example("blobs", n_rows=600), "label").train()
    folder = Path(app.outdir, "docs")
    folder.mkdir(parents=True, exist_ok=True)
    rw.write_page(study, folder / "live.html")


def setup(app):
    app.connect("builder-inited", write_live_page)
