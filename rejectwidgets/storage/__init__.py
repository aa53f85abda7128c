"""Saved models and studies: one versioned file, with no pickle in it."""

from rejectwidgets.storage.models import from_bytes, load, load_rule, save, to_bytes

__all__ = ["from_bytes", "load", "load_rule", "save", "to_bytes"]
