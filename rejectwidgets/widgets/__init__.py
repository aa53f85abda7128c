"""Views on a Study, drawn with ipywidgets and bqplot. They hold no mathematics."""
