"""What people look at: the live display, figures, and text that is safe to show."""
