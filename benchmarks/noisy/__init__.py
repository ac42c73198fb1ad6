"""Search quality under noise, and whether the reported error is honest."""
