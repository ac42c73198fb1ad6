"""One population: recipes, their operators and their kernels. No I/O, and no objective."""
