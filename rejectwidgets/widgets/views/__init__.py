"""The public widgets, one a file."""
