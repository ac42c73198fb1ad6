"""Constrained problems: CEC 2006 beside peers, and published designs."""
