"""A rule in use: its decisions, the answers of people, and what they say about the rule."""
