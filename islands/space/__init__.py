"""Variables, and the spaces that they span."""
