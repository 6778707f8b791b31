"""How AutoBayes chooses its parts and their weights, on a sample of the rows."""
