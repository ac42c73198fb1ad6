"""Network training beside scikit-learn, and population scoring beside NumPy, JAX and PyTorch."""
