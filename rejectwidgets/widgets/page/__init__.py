"""`write_page`: a study as one HTML file, whose sliders pick among frames made in Python."""
