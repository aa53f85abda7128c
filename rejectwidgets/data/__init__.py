"""Tables: reading them, encoding them, and example data."""
