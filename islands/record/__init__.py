"""The record of a run: its result, its tables, and its folder on disk."""

FORMAT = 2
"""The version of a run's folder and of its checkpoint."""
