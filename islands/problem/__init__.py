"""What is searched: spaces, the objective and its failures, constraints, and how candidates compare."""
