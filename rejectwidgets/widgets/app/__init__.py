"""The page of `rejectwidgets app`: a screen a file."""
