"""Calling the user's objective and constraints, and comparing what they return."""
