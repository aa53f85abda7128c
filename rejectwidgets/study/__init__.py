"""The observable state that the widgets share. Nothing here draws."""
