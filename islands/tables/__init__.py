"""Users' tables, from a file as people save it to columns of numbers and words."""
