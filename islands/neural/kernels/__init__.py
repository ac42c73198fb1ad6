"""Compiled passes of networks over a table, 64 rows at a time in single precision."""
