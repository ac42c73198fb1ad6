"""The recipes behind the presets. They fit themselves to the problem and the budget, and restart when stuck."""
