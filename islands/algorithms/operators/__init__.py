"""The operators of the textbook recipes, each written once. A recipe compiles only those that it names."""
