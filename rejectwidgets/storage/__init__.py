"""Saved models: one versioned file of JSON and arrays."""

from rejectwidgets.storage.models import load, save

__all__ = ["load", "save"]
