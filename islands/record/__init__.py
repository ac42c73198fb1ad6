"""The record of a run: its result, its tables, and its folder on disk."""
