"""How good an answer each optimiser gives for a budget. No figure here depends on the clock."""
