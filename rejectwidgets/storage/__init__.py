"""Saved models and studies: one versioned file, with no pickle in it."""

from rejectwidgets.storage.models import load, load_rule, save, to_bytes

__all__ = ["load", "load_rule", "save", "to_bytes"]
