"""Models of the objective and the constraints, and the searches that they steer."""
