"""Several objectives: the default's fronts beside pymoo's and pygmo's, and NSGA-II's agreement and speed."""
