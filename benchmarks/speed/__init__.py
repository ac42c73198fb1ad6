"""How fast Islands is beside its peers, with equal populations and budgets."""
