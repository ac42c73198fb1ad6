"""Whether time and memory grow any faster than the job does."""
