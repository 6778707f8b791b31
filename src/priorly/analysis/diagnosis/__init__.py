"""A table examined: which columns matter, the discriminant tables, and the assumptions."""
