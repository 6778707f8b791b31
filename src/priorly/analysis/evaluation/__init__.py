"""How good a model's probabilities and decisions are, added up a block of rows at a time."""
