"""Bits, orders and mixed spaces, beside peers."""
