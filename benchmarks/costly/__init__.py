"""Few evaluations: search quality beside model-based peers, alone and on a simulated clock."""
