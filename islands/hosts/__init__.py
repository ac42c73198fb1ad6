"""Where islands run: in this process, or on Ray. The result is the same."""
