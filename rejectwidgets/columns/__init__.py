"""One class for each kind of column, which recognises, reads, profiles and encodes it."""
